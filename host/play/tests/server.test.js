// What the server refuses, and how much it sends.

import assert from "node:assert/strict";
import { once } from "node:events";
import { readdirSync } from "node:fs";
import { get } from "node:http";
import { test } from "node:test";
import { folderOf, play } from "./support.js";

const gridOf = (side) =>
  folderOf({
    "project.bsm": 'id = grid version = "1.0.0" tables = { cell = { x = int y = int } } globals = { made = int }',
    "common/hooks/start.bsm": `on_start = { scope = global effect = { while = { count = ${side} while = { count = ${side}
      create_cell = { set_x = { value = global.made modulo = ${side} } set_y = { value = global.made divide = ${side} } }
      add_made = 1
    } } } }`,
    "interface/map.bsm":
      "map = { scope = global place = main panel = { map = { of = cell x = x y = y layer = { value = x } } } }",
  });

test("only the printed address, from its own page, gets in", async (t) => {
  const { address } = await play(t, gridOf(2));
  const { origin, host, port } = new URL(address);
  const status = async (url, headers = {}) =>
    (await once(get(url, { headers, agent: false }), "response"))[0].resume().statusCode;

  assert.match(address, /^http:\/\/127\.0\.0\.1:\d+\/[0-9a-f]{32}\/$/);
  assert.equal(await status(address, { origin }), 200);
  assert.equal(await status(address, { host: `localhost:${port}` }), 200);
  for (const path of ["/", "/main.js", "/api/look", `/${"0".repeat(32)}/`])
    assert.equal(await status(origin + path), 403);
  for (const name of ["example.test", `localhost.example.test:${port}`])
    assert.equal(await status(address, { host: name }), 403);
  for (const from of ["null", "http://example.test", `http://${host}0`])
    assert.equal(await status(address, { origin: from }), 403);
  assert.equal(await status(`${address}..%2FCargo.toml`), 404);
});

test("saves go only to their own folder", async (t) => {
  const { act, saves } = await play(t, gridOf(2));
  for (const name of ["../out", "a/b", "a\\b", "/tmp/out", ".", "", "x".repeat(61), "NUL"]) {
    await assert.rejects(act({ save: name }), /a save/);
    await assert.rejects(act({ load: name }), /a save/);
  }
  await act({ save: "Žluť 1" });
  assert.deepEqual(readdirSync(saves), ["Žluť 1.save"]);
  await assert.rejects(act({ load: "absent" }), /can't load absent/);
});

test("requests that make no sense leave the game running", async (t) => {
  const { act, look, post } = await play(t, gridOf(2));
  const far = { table: "cell", row: 2 ** 32 - 1 };
  await assert.rejects(act({ play: far }), /does not exist/);
  await assert.rejects(act({ press: { panel: "map", widget: 0, rows: [] } }), /does not exist/);
  await assert.rejects(act({ press: { panel: "map", widget: 9, rows: [0] } }), /no widget/);
  await assert.rejects(post("ask", { viewer: {}, on: { ...far, row: 0 }, kind: "formula", text: "{{" }), /error/);
  const window = { left: -(2 ** 31), top: 2 ** 31 - 1, width: 2 ** 32 - 1, height: 0 };
  const frame = await look({ opened: far, maps: { "map/0": { layer: 99, formula: "z", window } } });
  assert.deepEqual(frame.main.panel.widgets[0].rows, [2, 3]);
  assert.match(frame.main.panel.widgets[0].fault, /`z`/);
  await act({ step: {} });
  assert.equal((await look()).step, 1);
});

test("what is sent follows what is shown, not the size of the world", async (t) => {
  const sizes = async (side) => {
    const { look } = await play(t, gridOf(side));
    const zoomed = { maps: { "map/0": { window: { left: 5, top: 5, width: 16, height: 10 } } } };
    const table = { tab: { kind: "tables" }, table: { sort: "y", descending: true } };
    return Promise.all([{}, zoomed, table].map(async (what) => JSON.stringify(await look(what)).length));
  };
  const [small, large] = [await sizes(80), await sizes(320)];
  for (const [at, size] of large.entries()) assert.ok(size < small[at] * 1.3, `${small} and ${large}`);
});
