// Who else is in a lockstep game, and what has gone wrong between the machines.

import { value } from "./cells.js";
import { h } from "./dom.js";
import { say } from "./words.js";

/** @param {Frame} frame */
export function company({ company, seats }) {
  if (!company) return null;
  const { players, awaited, paused_by, invite, reports } = company;
  const lines = players.map(({ id, name, presence }, at) => {
    const note = presence !== "playing" ? say(presence) : id === paused_by && say("pausedIt");
    return h(
      "div.label",
      {},
      h("span", {}, name),
      h("span.faint.grow", {}, note),
      value(seats[at] ?? { type: "empty" }),
    );
  });
  const focus = (/** @type {Event} */ event) => /** @type {HTMLInputElement} */ (event.target).select();
  return h(
    "section.card",
    { "aria-label": say("players") },
    h("h3", {}, say("players")),
    h("div.column", {}, lines),
    awaited > 0 && h("p.faint", {}, `${say("awaited")} ${awaited}`),
    invite &&
      h(
        "label.label",
        {},
        h("span.caption", {}, say("invite")),
        h("input.code.grow", { readonly: true, value: invite, on: { focus } }),
      ),
    reports.map((report) => h("pre.fault", {}, report)),
  );
}
