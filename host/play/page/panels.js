// Draws the tree that a panel evaluates to.

import { andMore, button, tipped, value } from "./cells.js";
import { chart } from "./chart.js";
import { h } from "./dom.js";
import { tileMap } from "./map.js";
import { act } from "./session.js";

/** @param {Panel} panel */
export function panel({ key, widgets, fault }) {
  return h("div.column.panel", { key, "data-panel": key }, widgets.map(widget), fault && h("pre.fault", {}, fault));
}

/**
 * @param {Widget} it
 * @returns {import("./dom.js").Shape}
 */
function widget(it) {
  const tip = it.has_tooltip ? { widget: { address: it.address } } : null;
  const titled = (/** @type {import("./dom.js").Shape} */ body) =>
    it.text ? h("section.group", {}, h("h3", tipped(tip), it.text), body) : tip ? h("div", { tip }, body) : body;
  switch (it.kind) {
    case "row":
    case "column":
      return titled(h(`div.${it.kind}`, {}, it.children.map(widget)));
    case "list":
      return titled(list(it));
    case "chart":
      return titled(chart(it, JSON.stringify(it.address)));
    case "map":
      return h("section.group", {}, it.text && h("h3", {}, it.text), tileMap(it));
    case "label":
      return h(
        `div.label.${it.style}`,
        tipped(tip),
        it.text && h(it.value ? "span.caption" : "span", {}, it.text),
        it.value && value(it.value, it.format),
      );
    case "bar":
      return bar(it, tip);
    case "button":
      return button(it.text, () => act({ press: it.address }), {
        enabled: it.enabled,
        tip,
        "aria-pressed": it.chosen || null,
      });
  }
}

/**
 * @param {WidgetBase & Bar} it
 * @param {Subject | null} tip
 */
function bar({ text, value: cell, format, min, max }, tip) {
  const share = cell.type === "number" ? (Number(cell.value) - Number(min)) / (Number(max) - Number(min)) : 0;
  const width = `${String(100 * Math.max(0, Math.min(1, share || 0)))}%`;
  return h(
    "div.bar",
    tipped(tip),
    text && h("span.caption", {}, text),
    h("span.track", {}, h("span", { style: { width } })),
    value(cell, format),
  );
}

/** @param {List} it */
function list({ headings, items, total }) {
  const more = andMore(total - items.length);
  if (headings.length === 0 && items.every((item) => item.length === 1)) {
    return h(
      "div.list",
      {},
      items.flat().map((item) => item && widget(item)),
      more,
    );
  }
  const isNumber = (/** @type {Widget | null | undefined} */ item) =>
    item?.kind === "label" && item.value?.type === "number";
  const kind = (/** @type {number} */ column) => ({ class: items.some((item) => isNumber(item[column])) && "number" });
  const kinds = (items[0] ?? []).map((_, column) => kind(column));
  const line = (/** @type {(Widget | null)[]} */ item) =>
    h(
      "tr",
      {},
      item.map((it, column) => h("td", kinds[column], it && widget(it))),
    );
  const head =
    items.length > 0 &&
    h(
      "thead",
      {},
      headings.length > 0 &&
        h(
          "tr",
          {},
          headings.map((text, column) => h("th", kinds[column], text)),
        ),
    );
  return h("div.scroll", {}, h("table", {}, head, h("tbody", {}, items.map(line))), more);
}
