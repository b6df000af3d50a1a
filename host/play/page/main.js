// Lays the page out, and draws it again whenever anything changes.

import { commands } from "./commands.js";
import { h, patch } from "./dom.js";
import { drawer } from "./drawer.js";
import { eventWindows } from "./events.js";
import { header, navigation } from "./header.js";
import { listenToKeys } from "./keys.js";
import { panel } from "./panels.js";
import { savesDialog } from "./saves.js";
import { events, follow, redraw, shown } from "./session.js";
import { side } from "./side.js";
import { table } from "./table.js";
import { checkTip, tooltip } from "./tooltip.js";
import { locale, say } from "./words.js";

/** @param {Frame} frame */
function page(frame) {
  const { main, problem, tab } = frame;
  const body = "panel" in main ? panel(main.panel) : "table" in main ? table(main.table) : commands(main.commands);
  return [
    header(frame),
    navigation(frame),
    problem && h("pre.fault.banner", { role: "alert" }, problem),
    h(
      "div.middle",
      {},
      h("div.stage", {}, h("main", { key: JSON.stringify(tab) }, body), eventWindows(frame), toasts(frame)),
      side(frame),
    ),
    drawer(frame),
    savesDialog(frame),
  ];
}

/** @param {Frame} frame */
function toasts({ waiting, paused }) {
  const orders = paused ? waiting.filter(Boolean) : [];
  return h(
    "div.toasts",
    { role: "status" },
    orders.length > 0 && h("p", {}, `${say("waiting")} ${orders.join(", ")}`),
    shown.toasts.map(({ text }) => h("p", {}, text)),
  );
}

function draw() {
  const { frame, isLost } = shown;
  const lost = isLost && h("pre.fault.banner", { role: "alert" }, say("lost"));
  patch(document.body, [h("div.page", {}, lost, frame && page(frame), tooltip())]);
  document.documentElement.lang = locale();
  if (frame && document.title !== frame.title) document.title = frame.title;
  checkTip();
}

events.addEventListener("draw", draw);
addEventListener("resize", redraw);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", redraw);
listenToKeys();
await follow();
