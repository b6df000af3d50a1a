// Event windows. Each option shows what it would do.

import { button } from "./cells.js";
import { h } from "./dom.js";
import { lines } from "./explanation.js";
import { act } from "./session.js";
import { say } from "./words.js";

/**
 * The second half of a double click would answer the next event unseen.
 * @param {Event} click
 */
const isFirst = (click) => !(click instanceof UIEvent && click.detail > 1);

/** @param {Frame} frame */
export function eventWindows({ events, asked }) {
  /** @param {string} option */
  const answer = async (option) => {
    // The game paused itself to ask, so it goes on with the last answer.
    if ((await act({ answer: option })) && asked && events.length === 1) await act({ pace: { paused: false } });
  };
  const option = (/** @type {GameEvent["options"][number]} */ { name, text, effect, enabled }) =>
    h(
      "div.option",
      {},
      button(text, (click) => isFirst(click) && answer(name), { enabled }),
      h("div.explanation", {}, lines(effect) || h("span.faint", {}, say("nothing"))),
    );
  const window = (/** @type {GameEvent} */ { title, desc, due, options }) =>
    h(
      "section.event",
      { key: title + due, role: "dialog", "aria-label": title },
      h("h2", {}, title),
      desc && h("p", {}, desc),
      options.map(option),
      h("footer.faint", {}, `${say("due")} ${due}`),
    );
  return h("div.events", { "aria-live": "polite" }, events.map(window));
}
