// The strip along the top: who is played, the top panels, the clock and the menus.

import { button, numeral, value } from "./cells.js";
import { h, typedIn } from "./dom.js";
import { panel } from "./panels.js";
import { act, look, redraw, see } from "./session.js";
import { nativeName, say } from "./words.js";

export const SPEEDS = [1, 2, 3, 4, 5];

const ICONS = {
  run: "M4 2l10 6-10 6z",
  pause: "M3 2h4v12H3zM9 2h4v12H9z",
  step: "M2 3l8 5-8 5zM11 3h3v10h-3z",
  theme: "M8 1a7 7 0 100 14A7 7 0 008 1zm0 1.5v11a5.500 5.500 0 010-11z",
};

/** @param {keyof typeof ICONS} name */
const icon = (name) =>
  h("svg.icon", { viewBox: "0 0 16 16", "aria-hidden": true }, h("path", { d: ICONS[name], "fill-rule": "evenodd" }));

/**
 * @param {string} name
 * @param {string} key
 */
const named = (name, key) => ({ "aria-label": name, "aria-keyshortcuts": key, title: `${name} (${key})` });

/** @param {Frame} frame */
export function header(frame) {
  const { title, own, top, date, paused, speed } = frame;
  const way = paused ? "run" : "pause";
  const speeds = SPEEDS.map((it) =>
    button(null, () => act({ pace: { speed: it } }), {
      ...named(`${say("speed")} ${String(it)}`, String(it)),
      "aria-pressed": it === speed,
      class: it <= speed && "lit",
      style: { "--level": String(it) },
    }),
  );
  return h(
    "header.top",
    {},
    h("div.who", {}, h("span.caption", {}, title), h("h1", {}, own ? value(own) : say("watching"))),
    h("div.stats", {}, top.map(panel)),
    h(
      "div.clock",
      { class: paused && "paused" },
      h("time", {}, date),
      button(icon(way), () => act({ pace: { paused: !paused } }), { ...named(say(way), "P"), class: "primary" }),
      button(icon("step"), () => act({ step: {} }), { ...named(say("step"), "."), enabled: !frame.company }),
      h("div.speeds", {}, speeds),
    ),
  );
}

/** @param {Frame} frame */
export function navigation({ tabs, tab, languages, language, errors }) {
  const links = tabs.map(({ id, title }) =>
    button(title ?? say(id.kind === "commands" ? "commands" : "tables"), () => see({ tab: id }), {
      role: "tab",
      "aria-selected": id.kind === tab.kind && id.key === tab.key,
    }),
  );
  const change = (/** @type {Event} */ event) => {
    sessionStorage.setItem("language", typedIn(event));
    see({ viewer: { ...look.viewer, language: typedIn(event) } });
  };
  const options = languages.map((name) => h("option", { value: name }, nativeName(name)));
  const modding = h("span", {}, say("modding"), errors > 0 && h("span.badge", {}, numeral(errors)));
  return h(
    "nav",
    {},
    h("div.tabs", { role: "tablist" }, links),
    h("span.end"),
    languages.length > 1 &&
      h("select.quiet", { value: language, "aria-label": say("language"), on: { change } }, options),
    button(say("saves"), () => see({ saves: true }), { ...named(say("saves"), "S"), class: "quiet" }),
    button(modding, () => see({ drawer: !look.drawer }), {
      ...named(say("modding"), "D"),
      class: "quiet",
      "aria-expanded": look.drawer,
    }),
    button(icon("theme"), switchTheme, { ...named(say("theme"), "L"), class: "quiet" }),
  );
}

/** Until this is called, the page follows the system. */
export function switchTheme() {
  const { style } = document.documentElement;
  const isDark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = isDark ? "light" : "dark";
  redraw();
}
