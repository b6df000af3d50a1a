// Asks for a formula, a condition or a what-if. It changes nothing.

import { button, isSame } from "./cells.js";
import { h } from "./dom.js";
import { explanation } from "./explanation.js";
import { look, messageOf, post, redraw } from "./session.js";

const KINDS = { formula: "Formula", condition: "Condition", what_if: "What if" };
const MAX_ANSWERS = 20;

let kind = "formula";
/** @type {RowId | null} */
let chosen = null;
/** @type {{ question: string, answer: Tip | string }[]} */
let answers = [];

/** @param {Frame} frame */
export function consolePane({ sheet, own }) {
  const global = { id: { table: "global", row: 0 }, name: "global" };
  const all = [sheet, own?.value, global].filter((it) => !!it);
  const rows = all.filter((it, at) => all.findIndex((other) => isSame(it.id, other.id)) === at);
  const on = rows.find((it) => isSame(it.id, chosen)) ?? rows[0] ?? global;
  const submit = async (/** @type {SubmitEvent} */ event) => {
    event.preventDefault();
    const text = /** @type {HTMLFormElement} */ (event.target).querySelector("input")?.value ?? "";
    const answer = /** @type {Tip | string} */ (
      await post("ask", { viewer: look.viewer, on: on.id, kind, text }).catch(messageOf)
    );
    answers = [{ question: `${on.name} › ${text}`, answer }, ...answers].slice(0, MAX_ANSWERS);
    redraw();
  };
  const option = (/** @type {string} */ text, /** @type {boolean} */ isChosen, /** @type {() => unknown} */ choose) =>
    button(text, () => [choose(), redraw()], { "aria-pressed": isChosen });
  return h(
    "div.column",
    {},
    h(
      "form.toolbar",
      { on: { submit } },
      h(
        "div.segments",
        {},
        Object.entries(KINDS).map(([name, text]) => option(text, kind === name, () => (kind = name))),
      ),
      h(
        "div.segments",
        {},
        rows.map((row) => option(row.name, row === on, () => (chosen = row.id))),
      ),
      h("input.code.grow", { "aria-label": "Question", spellcheck: "false", required: true }),
      h("button.primary", {}, "Ask"),
    ),
    h(
      "div.answers",
      { role: "log" },
      answers.map(({ question, answer }) => h("div.explanation", {}, h("code", {}, question), shown(answer))),
    ),
  );
}

/** @param {Tip | string} answer */
function shown(answer) {
  if (typeof answer === "string") return h("pre.fault", {}, answer);
  return answer.value || answer.effect.length > 0 ? explanation(answer) : h("p.faint", {}, "No change");
}
