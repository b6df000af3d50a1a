// Shows single values.

import { h } from "./dom.js";
import { see } from "./session.js";
import { language, locale, say } from "./words.js";

/** @type {Map<string, Intl.NumberFormat>} */
const formats = new Map();

/**
 * A number from the game stays a string all the way, so that no digit is lost.
 * @param {string | number} value
 * @param {Format} format
 */
export function numeral(value, { decimals, sign = false, percent = false } = {}) {
  const size = Math.abs(Number(value));
  const most = decimals ?? (percent ? 1 : size >= 1000 ? 0 : size >= 100 ? 1 : size >= 0.1 ? 2 : 5);
  const key = [language(), decimals, most, sign, percent].join();
  const format =
    formats.get(key) ??
    new Intl.NumberFormat(locale(), {
      style: percent ? "percent" : "decimal",
      signDisplay: sign ? "exceptZero" : "negative",
      minimumFractionDigits: decimals ?? 0,
      maximumFractionDigits: most,
    });
  formats.set(key, format);
  return format.format(/** @type {number} */ (value)).replace("-", "−");
}

/**
 * @param {Cell} cell
 * @param {Format} [format]
 */
export function plain(cell, format) {
  switch (cell.type) {
    case "empty":
      return "–";
    case "number":
      return numeral(cell.value, format);
    case "bool":
      return say(cell.value ? "yes" : "no");
    case "row":
      return cell.value.name;
    default:
      return cell.value;
  }
}

/**
 * With every decimal, for where rounding could make a test look wrong.
 * @param {Cell} cell
 */
export const exact = (cell) =>
  plain(cell, cell.type === "number" ? { decimals: cell.value.split(".")[1]?.length ?? 0 } : {});

/**
 * A row is a link that opens it. A number with a sign is colored by it.
 * @param {Cell} cell
 * @param {Format} format
 * @param {Subject | null} tip
 */
export function value(cell, format = {}, tip = null) {
  if (cell.type === "row") {
    return h("button.link", { on: { click: () => see({ opened: cell.value.id }) } }, cell.value.name);
  }
  const sign = cell.type === "number" && format.sign ? Math.sign(Number(cell.value)) : 0;
  const tone = ["bad", "", "good"][sign + 1] ?? "";
  return h(`span.${cell.type}.${tone}`, tipped(cell.type === "number" ? tip : null), plain(cell, format));
}

/**
 * What has a tooltip can be reached by keyboard too.
 * @param {Subject | null} tip
 */
export const tipped = (tip) => (tip ? { tip, tabindex: 0, class: "tipped" } : {});

/**
 * Unlike a `disabled` one, a button that is not enabled can still be asked why.
 * @param {import("./dom.js").Child} text
 * @param {(event: Event) => unknown} press
 * @param {import("./dom.js").Props & { enabled?: boolean }} props
 */
export function button(text, press, { enabled = true, ...props } = {}) {
  const on = { click: (/** @type {Event} */ event) => enabled && press(event) };
  return h("button", { type: "button", "aria-disabled": !enabled, on, ...props }, text);
}

/** @param {number} count */
export const andMore = (count) => count > 0 && h("span.faint", {}, `+${numeral(count)} ${say("more")}`);

/**
 * @param {RowId | null | undefined} a
 * @param {RowId | null | undefined} b
 */
export const isSame = (a, b) => !!a && a.table === b?.table && a.row === b.row;
