// What an open page costs the sample game with 100,000 provinces, at the top speed.
// One server runs by turns with the page and without, for a moment each. A turn with the page is set against those
// just before and after it, so a slow spell of the machine is on both sides.

import { setTimeout as sleep } from "node:timers/promises";
import { launchBrowser, open, play } from "./support.js";

const [TURN_MS, ROUNDS] = [process.env.TURN_MS ?? 2000, process.env.ROUNDS ?? 9].map(Number);
const WARM_UP = 365;
const tab = (page, name) => page.getByRole("tab", { name, exact: true }).click();
const VIEWS = {
  "no page, as a control": null,
  "whole map": async (page) => {
    await tab(page, "Map");
    await page.getByRole("button", { name: "Population", exact: true }).click();
  },
  "sorted table": async (page) => {
    await tab(page, "Tables");
    await page.getByRole("button", { name: "Province", exact: true }).click();
    await page.getByRole("button", { name: "Prosperity", exact: true }).click();
  },
  "list and charts": (page) => tab(page, "Rivals"),
};

const browser = await launchBrowser();
const hooks = [() => browser.close()];
const bench = { after: (hook) => hooks.unshift(hook) };
const serve = (...args) => play(bench, "sample-game", "--mod", process.env.WORLD ?? "bench/large-realm", ...args);

/** Asks for next to nothing. */
const status = (game) => game.look({ tab: { kind: "tables" }, table: { name: "global" } });

async function warmSave() {
  const game = await serve("--steps", `${WARM_UP}`);
  await game.act({ pace: { paused: false, speed: 5 } });
  while ((await status(game)).step < WARM_UP) await sleep(200);
  await game.act({ save: "start" });
  return `${game.saves}/start.save`;
}

/** Steps a second. Afterwards the page has time to draw its last frame. */
async function turn(game) {
  const { step } = await status(game);
  await game.act({ pace: { paused: false, speed: 5 } });
  const began = performance.now();
  await sleep(TURN_MS);
  await game.act({ pace: { paused: true } });
  const seconds = (performance.now() - began) / 1000;
  await sleep(300);
  return ((await status(game)).step - step) / seconds;
}

async function measure(start, show) {
  const [game, frames, rates, ratios] = [await serve("--load", start), [], [], []];
  for (let [round, before] = [0, await turn(game)]; round < ROUNDS; round++) {
    const page = show && (await open(bench, browser, game));
    await show?.(page);
    await sleep(500);
    page?.on("response", (response) => frames.push(Number(response.headers()["content-length"])));
    const rate = await turn(game);
    await page?.context().close();
    await sleep(500);
    const after = await turn(game);
    rates.push(rate);
    ratios.push((2 * rate) / (before + after));
    before = after;
  }
  const cost = (share) => Math.round(100 - 100 * quantile(ratios, 1 - share));
  return {
    "steps/s": Math.round(quantile(rates, 0.5)),
    "cost %": cost(0.5),
    quartiles: `${cost(0.25)} to ${cost(0.75)}`,
    "frames/s": Number(((frames.length * 1000) / (ROUNDS * TURN_MS)).toFixed(1)),
    "kB a frame": Math.round(Math.max(0, ...frames) / 1000),
  };
}

const quantile = (values, share) => values.toSorted((a, b) => a - b)[Math.round((values.length - 1) * share)];

try {
  const [start, results] = [await warmSave(), {}];
  for (const [name, show] of Object.entries(VIEWS)) results[name] = await measure(start, show);
  console.table(results);
} finally {
  for (const hook of hooks) await hook();
}
