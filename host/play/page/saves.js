// The dialog for saving and loading.

import { button } from "./cells.js";
import { h, typedIn } from "./dom.js";
import { act, redraw, see, shown, toast } from "./session.js";
import { locale, say } from "./words.js";

let typed = "";
/** @type {WeakSet<Element>} */
const opened = new WeakSet();

const close = () => see({ saves: false });

/** @param {Frame} frame */
export function savesDialog({ saves, date }) {
  if (!saves) return null;
  const usual = date.replaceAll(".", "-");
  const name = typed.trim() || usual;
  const submit = async (/** @type {Event} */ event) => {
    event.preventDefault();
    if (!(await act({ save: name }))) return;
    toast(say("saved"));
    close();
  };
  const input = (/** @type {Event} */ event) => {
    typed = typedIn(event);
    redraw();
  };
  const load = async (/** @type {string} */ name) => (await act({ load: name })) && close();
  const line = (/** @type {{ name: string, written: number }} */ { name, written }) =>
    h(
      "tr",
      {},
      h("td", {}, name),
      h("td.faint", {}, new Date(written * 1000).toLocaleString(locale(), { dateStyle: "medium", timeStyle: "short" })),
      h(
        "td.number",
        {},
        button(say("load"), () => load(name), { class: "small" }),
      ),
    );
  const drawn = (/** @type {HTMLElement} */ dialog) => {
    if (!opened.has(dialog)) /** @type {HTMLDialogElement} */ (dialog).showModal();
    opened.add(dialog);
  };
  return h(
    "dialog.card",
    { "aria-label": say("saves"), on: { close }, drawn },
    h(
      "header",
      {},
      h("h2", {}, say("saves")),
      h("span.end"),
      button("×", close, { class: "quiet", "aria-label": say("close") }),
    ),
    h(
      "form.toolbar",
      { on: { submit } },
      h("input", { value: typed, placeholder: usual, "aria-label": say("name"), autofocus: true, on: { input } }),
      h("button.primary", {}, say(saves.some((it) => it.name === name) ? "replace" : "save")),
    ),
    h("table", {}, h("tbody", {}, saves.map(line))),
    shown.toasts.slice(-1).map(({ text }) => h("p.faint", {}, text)),
  );
}
