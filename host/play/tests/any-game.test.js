// Games that were not made for the page: one with no panels, one whose text is HTML, one that is being edited.

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { after, test } from "node:test";
import { click, eventually, folderOf, launchBrowser, open, play, shows } from "./support.js";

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
