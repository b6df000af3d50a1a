// Breakdowns, failing conditions and what-ifs.

import { andMore, exact, numeral, plain } from "./cells.js";
import { chart } from "./chart.js";
import { h } from "./dom.js";
import { say } from "./words.js";

/** @param {Tip} tip */
export function explanation({ title, text, value, format, breakdown, past, refusal, failing, effect }) {
  const isRefused = refusal !== null || failing.length > 0;
  return [
    (title || value) && h("header", {}, h("span", {}, title), value && h("b", {}, plain(value, format))),
    text && h("p", {}, text),
    breakdown.length > 0 && h("div.breakdown", {}, lines(breakdown)),
    isRefused && h("h4.bad", {}, say("needs")),
    refusal && h("p", {}, refusal),
    lines(failing),
    effect.length > 0 && h("h4", {}, say("effect")),
    lines(effect),
    past && past.steps.length > 1 && chart(past, "tip"),
  ].map((part) => part || null);
}

/**
 * @param {Line[]} all
 * @returns {import("./dom.js").Child}
 */
export function lines(all) {
  const item = (/** @type {Line} */ line) => {
    const [words, figure] = parts(line);
    return h("li", {}, h("div", {}, h("span", {}, words), h("span.figure", {}, figure)), lines(line.inner));
  };
  return all.length > 0 && h("ul.lines", {}, gathered(all).map(item));
}

/**
 * @param {Line} line
 * @returns {[import("./dom.js").Child[], import("./dom.js").Child]}
 */
function parts(line) {
  switch (line.kind) {
    case "condition": {
      const mark = line.holds ? h("span.good", {}, "✓ ") : h("span.bad", {}, "✗ ");
      return [[mark, line.text], line.values.map(exact).join(", ")];
    }
    case "step":
      if (line.operation === "multiply" && line.text && !nameOf(line)) return [[], `× ${line.text}`];
      return step(nameOf(line), line.operation, Number(line.before), Number(line.after));
    case "change":
      return [[line.row && h("span.faint", {}, `${line.row}: `), line.text], change(line.from, line.to)];
    case "odds":
      return [[numeral(Number(line.chance) / 100, { percent: true })], null];
    case "more":
      return [[andMore(line.count)], null];
    case "words":
      return [[line.text], null];
  }
}

/**
 * @param {string} text
 * @param {string | null} operation
 * @param {number} before
 * @param {number} after
 * @returns {[import("./dom.js").Child[], import("./dom.js").Child]}
 */
function step(text, operation, before, after) {
  switch (operation) {
    case "value":
      return [[text], numeral(after)];
    case "multiply":
    case "divide": {
      const [sign, over, under] = operation === "multiply" ? ["×", after, before] : ["÷", before, after];
      return [[text], under === 0 ? `${sign} …` : `${sign} ${numeral(over / under)}`];
    }
    case "modulo":
      return [[`mod ${text}`], `= ${numeral(after)}`];
    case "min":
    case "max":
      return [[`${say(operation)} ${text}`], `= ${numeral(after)}`];
    default:
      return [[text], numeral(after - before, { sign: true })];
  }
}

/**
 * @param {Cell} from
 * @param {Cell} to
 */
function change(from, to) {
  if (from.type !== "number" || to.type !== "number")
    return from.type === "empty" ? `→ ${plain(to)}` : `${plain(from)} → ${plain(to)}`;
  const by = Number(to.value) - Number(from.value);
  return h("span", {}, h("b", {}, numeral(by, { sign: true })), h("span.faint", {}, ` → ${plain(to)}`));
}

/**
 * A step with a written-out number needs no name, and one with a formula of its own goes by the first thing in that.
 * @param {Line | undefined} line
 * @returns {string}
 */
function nameOf(line) {
  if (!line) return "";
  return Number.isNaN(Number(line.text)) ? line.text : nameOf(line.inner[0]);
}

/**
 * The same change to many rows takes one line.
 * @param {Line[]} all
 */
function gathered(all) {
  const [first, ...rest] = all;
  const isAlike = (/** @type {Line} */ line) =>
    JSON.stringify({ ...line, row: "" }) === JSON.stringify({ ...first, row: "" });
  const others = rest.filter(isAlike);
  if (first?.kind !== "change" || others.length < 3) return all;
  return [{ ...first, row: `${first.row} +${others.length}` }, ...rest.filter((line) => !isAlike(line))];
}
