// What an open page costs the sample game with 100,000 provinces, at the top speed.
// Each round runs the same steps from one save, first with no page and then with each view open in Chromium.

import { setTimeout as sleep } from "node:timers/promises";
import { launchBrowser, open, play } from "./support.js";

const [STEPS, ROUNDS] = [process.env.STEPS ?? 3600, process.env.ROUNDS ?? 3].map(Number);
const WARM_UP = 365;
const tab = (page, name) => page.getByRole("tab", { name, exact: true }).click();
const VIEWS = {
  "no page": null,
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

const size = process.env.WORLD ?? "bench/large-realm";
const browser = await launchBrowser();

async function inTest(work) {
  const hooks = [];
  try {
    return await work({ after: (hook) => hooks.unshift(hook) });
  } finally {
    for (const hook of hooks) await hook();
  }
}

/** Asks for next to nothing, and seldom until the end is near. */
async function runToEnd(game, steps) {
  const look = () => game.look({ tab: { kind: "tables" }, table: { name: "global" } });
  const [{ step: first }, began] = [await look(), performance.now()];
  await game.act({ pace: { paused: false, speed: 5 } });
  for (let pause = 500; ; ) {
    await sleep(pause);
    const [{ paused, step }, took] = [await look(), performance.now() - began];
    if (paused) return took;
    pause = Math.max(20, Math.min(2000, (took * (first + steps - step)) / Math.max(1, step - first) / 2));
  }
}

const start = await inTest(async (t) => {
  const game = await play(t, "sample-game", "--mod", size, "--steps", `${WARM_UP}`);
  await runToEnd(game, WARM_UP);
  await game.act({ save: "start" });
  return `${game.saves}/start.save`;
});

async function measure(t, show) {
  const game = await play(t, "sample-game", "--mod", size, "--load", start, "--steps", `${STEPS}`);
  const frames = [];
  if (show) {
    const page = await open(t, browser, game);
    await show(page);
    await sleep(1000);
    page.on("response", (response) => frames.push(Number(response.headers()["content-length"])));
  }
  const seconds = (await runToEnd(game, STEPS)) / 1000;
  return { rate: STEPS / seconds, frames: frames.length / seconds, bytes: Math.max(0, ...frames) };
}

const results = Object.fromEntries(Object.keys(VIEWS).map((name) => [name, []]));
for (let round = 0; round < ROUNDS; round++) {
  for (const [name, show] of Object.entries(VIEWS)) results[name].push(await inTest((t) => measure(t, show)));
}
await browser.close();

const median = (runs) => runs.toSorted((a, b) => a.rate - b.rate)[Math.floor(runs.length / 2)];
const summary = (runs) => {
  const { rate, frames, bytes } = median(runs);
  return {
    "steps/s": Math.round(rate),
    "all rounds": runs.map((run) => Math.round(run.rate)).join(" "),
    "cost %": Math.round(100 - (100 * rate) / median(results["no page"]).rate),
    "frames/s": Number(frames.toFixed(1)),
    "kB a frame": Math.round(bytes / 1000),
  };
};
console.table(Object.fromEntries(Object.entries(results).map(([name, runs]) => [name, summary(runs)])));
