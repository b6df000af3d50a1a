// Plays the sample game in a browser, as a person would.

import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { after, test } from "node:test";
import { bsm, checksumOn, click, eventually, launchBrowser, open, play, shows } from "./support.js";

const browser = await launchBrowser();
after(() => browser.close());

const stat = (page, name) => page.locator(".stats .label").filter({ hasText: name });
const tab = (page, name) => page.getByRole("tab", { name, exact: true }).click();

test("a campaign: pick, command, read, run, answer, translate, save and load", async (t) => {
  const game = await play(t, "sample-game");
  const page = await open(t, browser, game);
  const tooltip = page.getByRole("tooltip");

  await click(page.getByRole("row", { name: /Brevia/ }), "Play");
  await shows(stat(page, "Gold"), "2,000");
  await page.keyboard.press(".");
  await shows(page.locator("time"), "1444.1.2");

  await tab(page, "Provinces");
  const develop = page.getByRole("button", { name: "Develop for 500" }).first();
  await develop.hover();
  await shows(tooltip, "−500 → 1,500");
  await develop.click();
  await shows(stat(page, "Gold"), "1,500");

  await tab(page, "Learning");
  const printing = page.getByRole("row", { name: /^Printing/ }).getByRole("button");
  assert.equal(await printing.getAttribute("aria-disabled"), "true");
  await printing.hover();
  await shows(tooltip, "Not possible");

  await page.keyboard.press("5");
  await click(page, "Run");
  const event = page.getByRole("dialog").first();
  await event.waitFor();
  await page.getByRole("button", { name: "Run" }).waitFor();

  await stat(page, "Each month").hover();
  for (const line of ["Taxes", "Tax rate", "Upkeep"]) await shows(tooltip, line);

  await page.keyboard.press("1");
  const asked = await event.innerText();
  assert.match(asked, /Gold|Stability/, "an option shows what it would do");
  await page.keyboard.press("e");
  await page.keyboard.press("Enter");
  await eventually(async () => assert.ok(!(await page.getByRole("dialog").allInnerTexts()).includes(asked)));
  await game.act({ pace: { paused: true } });
  await game.act({ step: {} });

  await page.getByLabel("Language").selectOption("tr");
  await shows(page.locator("h1"), "Brevya");
  await page.getByRole("tab", { name: "Harita" }).waitFor();
  assert.equal(await page.locator("html").getAttribute("lang"), "tr");

  await click(page, "Kayıtlar");
  await page.getByLabel("Ad", { exact: true }).fill("ilk kayıt");
  await click(page, "Kaydet");
  await page.locator("dialog").waitFor({ state: "detached" });
  const [date, saved] = [await page.locator("time").innerText(), await checksumOn(page)];
  assert.equal(bsm("run", "sample-game", "--load", `${game.saves}/ilk kayıt.save`, "--steps", "0").checksum, saved);

  await click(page, "Bir adım");
  await eventually(async () => assert.notEqual(await checksumOn(page), saved));
  await click(page, "Kayıtlar");
  await click(page.getByRole("row", { name: /ilk kayıt/ }), "Yükle");
  await eventually(async () => assert.equal(await checksumOn(page), saved));
  assert.equal(await page.locator("time").innerText(), date);

  await game.act({ step: {} });
  await game.stop();
  assert.ok(readdirSync(game.saves).includes("autosave.save"));
  await shows(page.getByRole("alert"), "bsm play");
});

test("browsing leaves the checksum after 1,000 steps as that of bsm run", async (t) => {
  const mods = ["--mods", "mods", "--mod", "examples/almanac"];
  const game = await play(t, "sample-game", ...mods, "--steps", "1000");
  const page = await open(t, browser, game);
  const steps = async (count) => {
    for (let step = 0; step < count; step++) await game.act({ step: {} });
  };

  await tab(page, "Map");
  await page.locator("canvas").click();
  await page.locator(".opened .bar").first().hover();
  await page.getByRole("tooltip").waitFor();
  await steps(40);
  await page.getByLabel("Field or formula…").fill("value = population divide = capacity");
  await page.keyboard.press("Enter");
  await page.locator(".ramp").waitFor();
  await tab(page, "Almanac");
  await click(page, "Wool");
  await shows(page, "Largest makers");
  await steps(40);

  await click(page, "Modding");
  await click(page, "What if");
  await page.getByLabel("Question").fill("every_country = { random = { chance = 100 add_gold = 7 } }");
  await page.keyboard.press("Enter");
  await shows(page.getByRole("log"), "+7");

  await click(page, "Speed 4");
  await click(page, "Run");
  for (const name of ["Economy", "Rivals", "Tables"]) await tab(page, name);
  await click(page, "Province");
  await click(page, "Population");
  await click(page, "Profile");
  await shows(page, "action grow");
  await click(page, "Speed 5");
  await shows(page, "step 1000");

  const run = bsm("run", "sample-game", "--mods", "mods", "--steps", "1000");
  assert.equal(await checksumOn(page), run.checksum);
  assert.equal(await page.locator("[data-hash=digest]").getAttribute("title"), run.digest);
  assert.equal(await page.locator(".fault").count(), 0);
});

test("two browsers play one lockstep game", async (t) => {
  const hosted = await play(t, "sample-game", "--host", "--listen", "127.0.0.1:0", "--name", "Ada", "--steps", "20");
  const host = await open(t, browser, hosted);
  const invite = await host.getByLabel("Invite").inputValue();

  await assert.rejects(play(t, "sample-game", "--mod", "mods/spices", "--join", invite, "--name", "Eve"), /spices/);
  await shows(host.locator(".fault"), /Eve[\s\S]*spices/);

  const name = "<b>Bo</b>";
  const joined = await play(t, "sample-game", "--mod", "examples/almanac", "--join", invite, "--name", name);
  const guest = await open(t, browser, joined);
  await shows(host.getByRole("region", { name: "Players" }), name);
  const isClipped = (list) => list.scrollWidth > list.clientWidth;
  assert.equal(await host.locator("main .scroll").evaluate(isClipped), false);
  await click(host.getByRole("row", { name: /Aldmark/ }), "Play");
  await click(guest.getByRole("row", { name: /Brevia/ }), "Play");
  await tab(guest, "Provinces");
  await click(guest, "Develop for 500");
  await shows(stat(guest, "Gold"), "1,500");

  await click(guest, "Run");
  for (const page of [host, guest]) await shows(page.locator("time"), "1444.1.21");
  assert.equal(await checksumOn(host), await checksumOn(guest));
  await click(host.getByRole("region", { name: "Players" }), "Brevia");
  await tab(host, "Rivals");
  await shows(host.getByRole("row", { name: /Brevia/ }), "1,500");

  await hosted.stop();
  await shows(guest, "You are on your own now");
  await click(guest, "One step");
  await shows(guest.locator("time"), "1444.1.22");
  await joined.act({ save: "mine" });
  await joined.act({ load: "mine" });
  assert.equal((await joined.look()).own.value.name, "Brevia");
});
