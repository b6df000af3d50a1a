// Starts `bsm play` and a browser for a test, and stops them after it.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { chromium } from "playwright-core";

export const ROOT = fileURLToPath(new URL("../../..", import.meta.url));
const BSM = resolve(ROOT, process.env.BSM ?? "target/debug/bsm");
const OPTIONS = { cwd: ROOT, env: { ...process.env, BSM_CACHE: join(ROOT, "target/tmp") } };
const PATIENCE_MS = 30_000;
const SCRATCH = mkdtempSync(join(tmpdir(), "bsm-play-"));

// After the hooks that stop the servers, which save as they go.
process.once("exit", () => rmSync(SCRATCH, { recursive: true, force: true }));

export function launchBrowser() {
  const executablePath = process.env.CHROMIUM ?? execFileSync("sh", ["-c", "command -v chromium"]).toString().trim();
  const quiet = ["gpu", "quic", "background-networking", "component-update", "sync"].map((it) => `--disable-${it}`);
  return chromium.launch({ executablePath, args: [...quiet, "--no-first-run"] });
}

/** The JSON of a `bsm` command. */
export const bsm = (...args) =>
  JSON.parse(execFileSync(BSM, [...args, "--json", "--quiet"], { ...OPTIONS, stdio: "pipe" }));

export function folderOf(files = {}) {
  const folder = mkdtempSync(join(SCRATCH, "folder-"));
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), text);
  }
  return folder;
}

export async function play(test, ...args) {
  const saves = folderOf();
  const server = spawn(BSM, ["play", ...args, "--saves", saves, "--quiet"], OPTIONS);
  let log = "";
  server.stderr.on("data", (text) => {
    log += text;
  });
  const ended = once(server, "close");
  const stop = async () => {
    server.kill("SIGINT");
    await ended;
  };
  test.after(stop);
  const failed = ended.then(() => Promise.reject(new Error(log)));
  const [address] = await Promise.race([once(createInterface(server.stdout), "line"), failed]);
  const post = async (path, body) => {
    const headers = { "content-type": "application/json" };
    const response = await fetch(`${address}api/${path}`, { method: "POST", headers, body: JSON.stringify(body) });
    return response.ok ? response.json() : Promise.reject(new Error(await response.text()));
  };
  const act = (action) => post("act", { viewer: {}, edition: 0, action });
  return { address, saves, stop, post, act, look: (what = {}) => post("look", what) };
}

/** The test fails if the page throws, or asks for anything outside its own address. */
export async function open(test, browser, { address }, options = {}) {
  const context = await browser.newContext({ viewport: { width: 1280, height: 760 }, locale: "en-US", ...options });
  const [page, faults] = [await context.newPage(), []];
  page.setDefaultTimeout(PATIENCE_MS);
  page.on("pageerror", (error) => faults.push(error.stack));
  page.on("request", (request) => request.url().startsWith(address) || faults.push(request.url()));
  page.on("console", (message) => /Content Security|Trusted/.test(message.text()) && faults.push(message.text()));
  test.after(async () => {
    await context.close();
    if (faults.length > 0) throw new Error(faults.join("\n"));
  });
  await page.goto(address);
  await page.locator("time").waitFor();
  return page;
}

/** Tries an assertion until it holds. */
export async function eventually(check) {
  for (const deadline = Date.now() + PATIENCE_MS; ; await sleep(25)) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
  }
}

export const click = (within, name) => within.getByRole("button", { name, exact: true }).first().click();

export const shows = (within, text) => within.getByText(text).first().waitFor();

/** From the modder's drawer, which has it while the game is paused. */
export async function checksumOn(page) {
  if ((await page.locator(".drawer").count()) === 0) await page.keyboard.press("d");
  return page.locator("[data-hash=checksum]").getAttribute("title");
}
