// A form for each command.

import { button } from "./cells.js";
import { h, typedIn } from "./dom.js";
import { act, look, see } from "./session.js";
import { say } from "./words.js";

/** @param {CommandForm[]} forms */
export function commands(forms) {
  return h("div.forms", {}, forms.map(form));
}

/** @param {CommandForm} command */
function form({ name, title, inputs, enabled }) {
  const given = () => ({
    ...Object.fromEntries(inputs.map((input) => [input.name, input.value])),
    ...look.forms[name],
  });
  const labelled = inputs.map((input) => {
    const set = (/** @type {Cell} */ cell) =>
      see({ forms: { ...look.forms, [name]: { ...look.forms[name], [input.name]: cell } } });
    return h(
      "label",
      {},
      h("span.caption", {}, input.caption),
      field({ ...input, value: given()[input.name] ?? input.value }, set),
    );
  });
  const send = () => act({ command: { name, arguments: given() } });
  const tip = { command: { name, arguments: given() } };
  return h(
    "section.group.column",
    { key: name, "aria-label": title },
    h("h3", {}, title),
    labelled,
    button(say("send"), send, { enabled, tip }),
  );
}

/**
 * @param {Input} input
 * @param {(cell: Cell) => void} set
 */
function field({ value, choices }, set) {
  if (choices) return picker(value, choices, set);
  if (value.type === "bool") {
    return h("input", {
      type: "checkbox",
      checked: value.value,
      on: { change: () => set({ type: "bool", value: !value.value }) },
    });
  }
  if (value.type === "empty" || value.type === "row") return null;
  const input = (/** @type {Event} */ event) => set({ type: value.type, value: typedIn(event) });
  return h("input", {
    type: value.type === "number" ? "number" : "text",
    step: "any",
    value: value.value,
    on: { input },
  });
}

/**
 * @param {Cell} value
 * @param {NonNullable<Input["choices"]>} choices
 * @param {(cell: Cell) => void} set
 */
function picker(value, choices, set) {
  const slot = (/** @type {Cell} */ cell) => (cell.type === "row" ? String(cell.value.id.row) : "");
  const group = (/** @type {boolean} */ allowed) => {
    const options = choices
      .filter((it) => it.allowed === allowed)
      .map(({ cell }) => h("option", { value: slot(cell) }, cell.value.name));
    return options.length > 0 && h("optgroup", { label: say(allowed ? "allowed" : "needs") }, options);
  };
  const change = (/** @type {Event} */ event) =>
    set(choices.find((it) => slot(it.cell) === typedIn(event))?.cell ?? { type: "empty" });
  // Its options move as the game runs, so the choice is put back even while it has the focus.
  const drawn = (/** @type {HTMLElement} */ select) => Object.assign(select, { value: slot(value) });
  return h("select", { on: { change }, drawn }, h("option", { value: "" }, "–"), group(true), group(false));
}
