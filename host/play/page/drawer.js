// The modder's drawer. Like the language's own messages, it is in English.

import { button, numeral } from "./cells.js";
import { consolePane } from "./console.js";
import { h } from "./dom.js";
import { redraw, see } from "./session.js";

/** @type {Record<string, (drawer: Drawer, frame: Frame) => import("./dom.js").Shape>} */
const PANES = { Console: (_, frame) => consolePane(frame), Mods: mods, Errors: errors, Profile: profile };

let chosen = "Console";

/** @param {Frame} frame */
export function drawer(frame) {
  if (!frame.drawer) return null;
  const choose = (/** @type {string} */ name) => {
    chosen = name;
    redraw();
  };
  const tabs = Object.keys(PANES).map((name) => button(name, () => choose(name), { "aria-pressed": name === chosen }));
  const { digest, checksum } = frame.drawer;
  const hash = (/** @type {string} */ name, /** @type {string} */ hex) =>
    h("span.faint", { title: hex, "data-hash": name }, `${name} ${hex.slice(0, 12)}`);
  return h(
    "section.drawer",
    { "aria-label": "Modding", lang: "en" },
    h(
      "div.toolbar",
      {},
      h("div.segments", {}, tabs),
      h("span.faint.end", {}, `step ${String(frame.step)}`),
      hash("digest", digest),
      checksum && hash("checksum", checksum),
      button("×", () => see({ drawer: false }), { class: "quiet", "aria-label": "Close" }),
    ),
    h("div.pane", { key: chosen }, PANES[chosen]?.(frame.drawer, frame)),
  );
}

/**
 * @param {string[]} headings One that starts with `#` is of numbers.
 * @param {string[][]} rows
 * @param {string} ifNone
 */
function grid(headings, rows, ifNone) {
  if (rows.length === 0) return h("p.faint", {}, ifNone);
  const kind = (/** @type {number} */ at) => ({ class: headings[at]?.startsWith("#") && "number" });
  const head = h(
    "tr",
    {},
    headings.map((text, at) => h("th", kind(at), text.replace("#", ""))),
  );
  const body = rows.map((row) =>
    h(
      "tr",
      {},
      row.map((text, at) => h("td", kind(at), text)),
    ),
  );
  return h("table", {}, h("thead", {}, head), h("tbody", {}, body));
}

/** @param {Drawer} drawer */
function mods({ mods, conflicts }) {
  const order = mods.map((it) => [`${it.id} ${it.version}`, it.in_digest ? "yes" : "no", it.changes.join(", ")]);
  const clashes = conflicts.map((it) => [
    `${it.type}:${it.key}`,
    it.mods.join(", "),
    it.winner ? `${it.winner} overwrites` : "merged",
  ]);
  return h(
    "div.row",
    {},
    grid(["Load order", "In the digest", "Changes"], order, ""),
    grid(["Conflict", "Written by", "Outcome"], clashes, "No two mods write the same record."),
  );
}

/** @param {Drawer} drawer */
function errors({ errors }) {
  const rows = errors.map((it) => [it.severity, `${it.mod}: ${[it.file, it.line, it.column].join(":")}`, it.message]);
  return grid(["Kind", "Place", "Message"], rows, "No errors or warnings.");
}

/** @param {Drawer} drawer */
function profile({ profile }) {
  const total = profile.reduce((sum, it) => sum + it.microseconds, 0) || 1;
  const rows = profile.map((it) => [
    `${it.kind} ${it.name}`,
    it.place,
    numeral(it.microseconds / 1000, { decimals: 1 }),
    numeral(it.microseconds / total, { percent: true, decimals: 1 }),
    numeral(it.rows),
  ]);
  return grid(
    ["Script", "Place", "#ms", "#Share", "#Rows"],
    rows,
    "Run the game with this drawer open to see where its time goes.",
  );
}
