// The column beside the tabs: the row that is opened, and then the other side panels.

import { andMore, button, isSame, value } from "./cells.js";
import { company } from "./company.js";
import { h } from "./dom.js";
import { panel } from "./panels.js";
import { look, see } from "./session.js";
import { play } from "./table.js";
import { say } from "./words.js";

/** @type {WeakSet<Element>} */
const revealed = new WeakSet();

/**
 * In a narrow window it lies below the fold.
 * @param {HTMLElement} card
 */
function reveal(card) {
  if (!revealed.has(card)) card.firstElementChild?.scrollIntoView({ block: "nearest" });
  revealed.add(card);
}

/** @param {Frame} frame */
export function side(frame) {
  const { sheet, side } = frame;
  const isOpened = (/** @type {Panel} */ it) => isSame(sheet?.id, it.on);
  const others = side
    .filter((it) => !isOpened(it))
    .map((it) => h("section.card", { key: it.key }, h("h2", {}, it.title), panel(it)));
  // A row that is newly opened starts at the top.
  const key = JSON.stringify(sheet?.id);
  return (
    (sheet !== null || side.length > 0 || frame.company !== null) &&
    h("aside", { key }, company(frame), sheet && opened(sheet, side.filter(isOpened)), others)
  );
}

/**
 * @param {Sheet} sheet
 * @param {Panel[]} panels
 */
function opened(sheet, panels) {
  const fold = () => see({ fields: !look.fields });
  return h(
    "section.card.opened",
    { "aria-label": sheet.name, drawn: reveal },
    h(
      "header",
      {},
      h("h2", {}, sheet.name),
      h("span.faint", {}, sheet.kind),
      h("span.end"),
      sheet.playable && button(say("play"), () => play(sheet.id), { class: "small" }),
      button("×", () => see({ opened: null }), { class: "quiet", "aria-label": say("close") }),
    ),
    panels.map((it) =>
      it.title === sheet.name ? panel(it) : h("section.group", { key: it.key }, h("h3", {}, it.title), panel(it)),
    ),
    panels.length > 0 && button(say("fields"), fold, { class: "link fold", "aria-expanded": look.fields }),
    fields(sheet),
  );
}

/** @param {Sheet} sheet */
function fields({ id, values, collections }) {
  const lines = values.map(({ name, caption, cell }) =>
    h("div.label", {}, h("span.caption", {}, caption), value(cell, {}, { value: { on: id, formula: name } })),
  );
  const groups = collections.map(({ caption, members, total }) => {
    const chips = members.map(([member, amount]) =>
      h("div.label", {}, value(member), amount.type !== "empty" && value(amount)),
    );
    return h("section.group", {}, h("h3", {}, caption), h("div.list", {}, chips, andMore(total - members.length)));
  });
  return lines.length + groups.length > 0 && h("div.column", {}, lines, groups);
}
