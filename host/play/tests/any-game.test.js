// Games that were not made for the page: one with no panels, one whose text is HTML, one that is being edited.

import assert from "node:assert/strict";
import { copyFileSync, existsSync, writeFileSync } from "node:fs";
import { after, test } from "node:test";
import { bsm, click, eventually, folderOf, launchBrowser, open, play, shows } from "./support.js";

const browser = await launchBrowser();
after(() => browser.close());

const towns = Array.from({ length: 60 }, (_, at) => `town${at} = { grain = ${(at * 37) % 60} }`).join("\n");
const BARE = {
  "project.bsm": 'id = bare version = "1.0.0" tables = { town = { name = text grain = fixed } }',
  "setup/town/towns.bsm": towns,
  "common/commands/commands.bsm": `give = {
    scope = town
    args = { to = { link = town } amount = { type = fixed default = 1 } }
    allowed = { exists = arg:to grain >= arg:amount }
    effect = { subtract_grain = arg:amount arg:to = { add_grain = arg:amount trigger_event = thanks } trigger_event = thanks }
  }`,
  "events/events.bsm": `thanks = {
    scope = town title = thanks desc = thanks
    option = { name = gamble effect = { random = { chance = 25 add_grain = 100 } } }
  }`,
  "localization/en.bsm": 'en = { thanks = "Thanks" gamble = "Gamble" }',
};

test("a game with no panels has tables, commands and events", async (t) => {
  const page = await open(t, browser, await play(t, folderOf(BARE)));
  const grain = () => page.locator("main td.number").allInnerTexts();
  const downFrom = (first, length) => Array.from({ length }, (_, at) => String(first - at));

  await click(page, "Grain");
  await eventually(async () => assert.deepEqual(await grain(), downFrom(59, 25)));
  await click(page, "Next");
  await eventually(async () => assert.deepEqual(await grain(), downFrom(34, 25)));
  await page.getByLabel("Search").fill("town11");
  await eventually(async () => assert.deepEqual(await grain(), ["47"]));
  await click(page, "Play");

  await page.getByRole("tab", { name: "Commands" }).click();
  await page.getByLabel("To").selectOption({ label: "town2" });
  await page.getByLabel("Amount").fill("48");
  await page.getByRole("button", { name: "Send" }).hover();
  await shows(page.getByRole("tooltip"), "Grain ≥ Amount");
  await page.getByLabel("Amount").fill("7.5");
  await click(page, "Send");
  await click(page, "One step");

  const event = page.getByRole("dialog", { name: "Thanks" });
  await shows(event, "25%");
  await shows(event, "+100 → 139.5");
  await click(event, "Gamble");
  await event.waitFor({ state: "detached" });
});

test("text that holds HTML shows as text", async (t) => {
  const html = "<img src=x onerror=alert(1)><script>alert(2)</script>";
  const mod = folderOf({
    "mod.bsm": 'id = loud version = "1.0.0"',
    "setup/town/towns.bsm": `town1.name = "${html}"`,
    "localization/en.bsm": `en = { ${["thanks", "gamble", "grain", "give", "bare"].map((key) => `${key} = "${html}"`).join(" ")} }`,
    "interface/loud.bsm": `loud = { scope = town place = main title = thanks panel = {
      label = { text = thanks tooltip = thanks value = name }
      button = { command = { name = give args = { to = this } } }
      map = { of = town layer = { text = thanks value = name } }
    } }`,
  });
  const page = await open(t, browser, await play(t, folderOf(BARE), "--mod", mod, "--as", "town:town1"));

  await page.locator("main .label").hover();
  await shows(page.getByRole("tooltip"), html);
  await click(page.locator("main"), html);
  await click(page, "One step");
  await shows(page.getByRole("dialog"), html);
  for (const part of ["h1", "[role=tab]", ".legend", "title"]) {
    assert.ok((await page.locator(part).first().textContent()).includes(html), part);
  }
  assert.equal(await page.locator("body img, body script").count(), 0);
});

test("--watch reloads into the running page, and shows mistakes", async (t) => {
  const panel = (value) => `stock = { scope = global place = top panel = { label = { value = ${value} } } }`;
  const folder = folderOf({ ...BARE, "interface/top.bsm": panel("town:town1.grain") });
  const page = await open(t, browser, await play(t, folder, "--watch"));
  await click(page, "One step");
  await shows(page.locator(".stats"), "37");

  writeFileSync(`${folder}/interface/top.bsm`, panel("town:town1.grian"));
  await shows(page.getByRole("alert"), /top\.bsm:1:/);
  writeFileSync(`${folder}/interface/top.bsm`, panel("town:town2.grain"));
  await shows(page.locator(".stats"), "14");
  assert.equal(await page.getByRole("alert").count(), 0);
  assert.equal(await page.locator("time").innerText(), "1.1.2");
});

test("Dynasty can be played by keyboard alone", async (t) => {
  const page = await open(t, browser, await play(t, "examples/dynasty"), { colorScheme: "dark", locale: "pl-PL" });
  const tabTo = (text) =>
    eventually(async () => {
      await page.keyboard.press("Tab");
      assert.equal(await page.locator(":focus").innerText({ timeout: 100 }), text);
    });

  await tabTo("Graj");
  await page.keyboard.press("Enter");
  await shows(page.locator("h1"), "Aldric");
  await tabTo("Buduj");
  await shows(page.getByRole("tooltip"), "Złoto");
  for (const name of ["Rodzina", "Dwór", "Królestwo"]) {
    await page.keyboard.press("t");
    await page.getByRole("tab", { name, selected: true }).waitFor();
    assert.equal(await page.locator(".fault").count(), 0);
  }
  for (const key of ["m", "ArrowRight", "Enter"]) await page.keyboard.press(key);
  await shows(page.locator(".opened"), "Posiadłość");
});

const number = (value) => ({ type: "number", value });
const townsOf = async (game, table) => (await game.look({ tab: { kind: "tables" }, table })).main.table.rows;

test("nothing that was played is lost to a load, a reload or Ctrl-C", async (t) => {
  const folder = folderOf({ ...BARE, "setup/town/towns.bsm": 'town1 = { name = "One" grain = 5 } town2 = { }' });
  const game = await play(t, folder, "--watch", "--as", "town:town1");
  const saved = (name, formula) =>
    bsm("eval", folderOf(BARE), "--load", `${game.saves}/${name}.save`, "--allow-loss", "--formula", formula).value;
  await game.act({ step: {} });
  await game.act({ save: "first" });
  copyFileSync(`${game.saves}/first.save`, `${game.saves}/v1.2 (copy).save`);
  await game.act({ step: {} });
  await game.act({ load: "v1.2 (copy)" });
  assert.equal(saved("before-load", "step"), "2");

  const project = BARE["project.bsm"];
  writeFileSync(`${folder}/setup/town/towns.bsm`, "town1 = { } town2 = { }");
  for (const [fields, name] of [
    ["grain = fixed", "before-reload"],
    ["grain = { type = fixed max = 4 }", "before-reload-2"],
  ]) {
    writeFileSync(`${folder}/project.bsm`, project.replace("name = text grain = fixed", fields));
    await eventually(async () => assert.ok((await game.look()).notices.some(({ text }) => text.endsWith(`${name}.`))));
    assert.ok(existsSync(`${game.saves}/${name}.save`));
  }
  assert.equal(saved("before-reload", "town:town1.name"), "One");

  const [{ edition }, [, { link }]] = [await game.look(), await townsOf(game, {})];
  await game.post("act", { viewer: {}, edition, action: { command: { name: "give", arguments: { to: link } } } });
  await game.stop();
  assert.equal(saved("autosave", "town:town1.grain"), "3");
});

test("a row that is gone is not taken for the next in its slot", async (t) => {
  const renew = "renew = { scope = global effect = { town:town0 = { destroy = yes } create_town = { } } }";
  const game = await play(t, folderOf({ ...BARE, "common/commands/more.bsm": renew }));
  const opened = (await townsOf(game, {}))[0].link.value.id;
  assert.notEqual((await game.look({ opened })).sheet, null);
  await game.act({ command: { name: "renew", arguments: {} } });
  await game.act({ step: {} });
  assert.equal((await townsOf(game, {}))[0].link.value.id.row, opened.row);
  assert.equal((await game.look({ opened })).sheet, null);
});

test("names are found and sorted whatever their accents, and a bad argument is named", async (t) => {
  const rows = ["Zile", "İzmir", "Çorum"].map((name, at) => `town${at} = { name = "${name}" }`).join(" ");
  const game = await play(t, folderOf({ ...BARE, "setup/town/towns.bsm": rows }), "--as", "town:town1");
  const names = async (table) => (await townsOf(game, table)).map(({ link }) => link.value.name);
  assert.deepEqual(await names({ sort: "" }), ["Çorum", "İzmir", "Zile"]);
  assert.deepEqual(await names({ search: "iz" }), ["İzmir"]);
  const [{ link }] = await townsOf(game, {});
  const command = { name: "give", arguments: { to: link, amount: number("1e3") } };
  await assert.rejects(game.act({ command }), /Amount must be a number/);
});
