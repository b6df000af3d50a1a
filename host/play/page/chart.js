// Lines over time. The legend reads them at the date under the pointer, or else today.

import { numeral } from "./cells.js";
import { kindColor } from "./colors.js";
import { h } from "./dom.js";
import { redraw } from "./session.js";
import { say } from "./words.js";

/** @type {{ key: string, share: number } | null} */
let probe = null;

/**
 * @param {Chart} chart
 * @param {string} key Tells it from other charts.
 */
export function chart({ dates, steps, lines }, key) {
  const [first = 0, last = 0] = [steps[0], steps.at(-1)];
  const shares = steps.map((step) => (step - first) / (last - first || 1));
  const numbers = lines.flatMap((line) => line.values.filter((value) => value !== null).map(Number));
  const [low, high] = roundEnds(numbers);
  const probed = probe?.key === key ? probe.share : 1;
  const distances = shares.map((share) => Math.abs(share - probed));
  const at = distances.lastIndexOf(Math.min(...distances));
  const color = (/** @type {number} */ index) => kindColor(lines[index]?.row ?? index + 1);

  const paths = lines.map((line, index) => {
    const point = (/** @type {string | null} */ value, /** @type {number} */ at) =>
      value === null ? [] : [[100 * (shares[at] ?? 0), (100 * (high - Number(value))) / (high - low)].join()];
    return h("polyline", { points: line.values.flatMap(point).join(" "), stroke: color(index) });
  });
  const grid = h("path.grid", { d: "M0 0H100M0 50H100M0 100H100" });
  const cursor = probe?.key === key && h("path.cursor", { d: `M${String(100 * (shares[at] ?? 0))} 0V100` });
  /** @type {import("./dom.js").Handlers} */
  const on = {
    pointermove: (event) => {
      const box = /** @type {Element} */ (event.currentTarget).getBoundingClientRect();
      probe = { key, share: (event.clientX - box.left) / box.width };
      redraw();
    },
    pointerleave: () => {
      probe = null;
      redraw();
    },
  };
  const format = { percent: lines[0]?.format.percent ?? false };
  const legend = lines.map(({ text, values, format }, index) =>
    text
      ? h(
          "span.key",
          { style: { "--color": color(index) } },
          text,
          h("b", {}, values[at] ? numeral(values[at], format) : "–"),
        )
      : null,
  );
  return h(
    "div.chart",
    {},
    h(
      "div.ticks",
      {},
      [high, (high + low) / 2, low].map((tick) => h("span", {}, numeral(tick, format))),
    ),
    h(
      "div.plot",
      { on },
      h("svg", { viewBox: "0 0 100 100", preserveAspectRatio: "none", "aria-hidden": true }, grid, cursor, paths),
      steps.length < 2 && h("span.faint", {}, say("noPast")),
    ),
    h("div.dates", {}, h("span", {}, dates[0]), h("span", {}, dates[at])),
    h("div.legend", {}, legend),
  );
}

/**
 * Round numbers, apart from each other, with all of these between them.
 * @param {number[]} numbers
 * @returns {[number, number]}
 */
function roundEnds(numbers) {
  if (numbers.length === 0) return [0, 1];
  const [low, high] = [numbers.reduce((a, b) => Math.min(a, b)), numbers.reduce((a, b) => Math.max(a, b))];
  const unit = 10 ** Math.floor(Math.log10(high - low || Math.abs(high) || 1)) / 2;
  const bottom = Math.floor(low / unit) * unit;
  return [bottom, Math.max(Math.ceil(high / unit) * unit, bottom + unit)];
}
