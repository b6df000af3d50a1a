// The keyboard.

import { SPEEDS, switchTheme } from "./header.js";
import { act, look, see, shown } from "./session.js";
import { hideTip } from "./tooltip.js";

const focus = (/** @type {string} */ selector) =>
  /** @type {HTMLElement | null} */ (document.querySelector(selector))?.focus();

/**
 * @param {Frame} frame
 * @param {number} by
 */
function turnTab({ tabs, tab }, by) {
  const at = tabs.findIndex(({ id }) => id.kind === tab.kind && id.key === tab.key);
  see({ tab: tabs.at((at + by) % tabs.length)?.id ?? null });
}

/** @type {Record<string, (frame: Frame, event: KeyboardEvent) => unknown>} */
const KEYS = {
  p: ({ paused }) => act({ pace: { paused: !paused } }),
  ".": () => act({ step: {} }),
  t: (frame, event) => turnTab(frame, event.shiftKey ? -1 : 1),
  e: () => focus(".event button"),
  m: () => focus("canvas"),
  o: () => focus("aside :is(button, [tabindex])"),
  s: () => see({ saves: true }),
  d: () => see({ drawer: !look.drawer }),
  l: switchTheme,
  escape: () => hideTip() || see(look.opened ? { opened: null } : { drawer: false }),
  ...Object.fromEntries(SPEEDS.map((speed) => [speed, () => act({ pace: { speed } })])),
};

export function listenToKeys() {
  document.addEventListener("keydown", (event) => {
    const target = /** @type {HTMLElement} */ (event.target);
    if (!shown.frame || event.ctrlKey || event.metaKey || event.altKey || target.closest("dialog")) return;
    if (target.matches("input, select")) return void (event.key === "Escape" && target.blur());
    const action = KEYS[event.key === " " && !target.matches("button") ? "p" : event.key.toLowerCase()];
    if (!action) return;
    event.preventDefault();
    action(shown.frame, event);
  });
  // After a click, the space bar should pause the game and not press that button again.
  document.addEventListener("click", ({ detail, target }) => {
    if (detail > 0 && target instanceof Element && !target.closest("dialog")) target.closest("button")?.blur();
  });
}
