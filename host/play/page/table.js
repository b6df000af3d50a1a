// The rows of any table, a page at a time.

import { button, numeral, value } from "./cells.js";
import { h, typedIn } from "./dom.js";
import { act, look, see } from "./session.js";
import { say } from "./words.js";

/** @param {TableChoice} changes */
const choose = (changes) => see({ table: { ...look.table, page: 0, ...changes } });

/** @param {RowId} row */
export async function play(row) {
  if (await act({ play: row })) see({ tab: null, opened: null });
}

/** @param {TablePage} page */
export function table({ tables, name, columns, rows, page, pages, total }) {
  const heading = (/** @type {Named} */ column, /** @type {boolean} */ isNumber) => {
    const isSorted = look.table.sort === column.name;
    const descending = isSorted ? !look.table.descending : isNumber;
    const order = isSorted && (look.table.descending ? "descending" : "ascending");
    const sort = button(column.caption, () => choose({ name, sort: column.name, descending }), { class: "link" });
    return h("th", { "aria-sort": order || null, class: isNumber && "number" }, sort);
  };
  const line = (/** @type {TablePage["rows"][number]} */ { link, playable, cells }) =>
    h(
      "tr",
      {},
      h("td", {}, value(link)),
      h("td", {}, playable && button(say("play"), () => play(link.value.id), { class: "small" })),
      cells.map((cell, at) =>
        h(
          "td",
          { class: cell.type === "number" && "number" },
          value(cell, {}, { value: { on: link.value.id, formula: columns[at]?.name ?? "" } }),
        ),
      ),
    );
  const search = (/** @type {Event} */ event) => choose({ name, search: typedIn(event) });
  const tabs = tables.map((it) =>
    button(it.caption, () => see({ table: { name: it.name } }), { "aria-pressed": it.name === name }),
  );
  const headings = columns.map((column, at) => heading(column, rows[0]?.cells[at]?.type === "number"));
  return h(
    "div.column",
    {},
    h(
      "div.toolbar",
      {},
      h("div.segments", {}, tabs),
      h("input", {
        type: "search",
        value: look.table.search ?? "",
        placeholder: say("search"),
        "aria-label": say("search"),
        on: { input: search },
      }),
      h("span.faint.end", { role: "status" }, `${numeral(page + 1)} / ${numeral(pages)} · ${numeral(total)}`),
      h(
        "div.segments",
        {},
        button("‹", () => choose({ page: page - 1 }), { enabled: page > 0, "aria-label": say("previous") }),
        button("›", () => choose({ page: page + 1 }), { enabled: page + 1 < pages, "aria-label": say("next") }),
      ),
    ),
    h(
      "div.scroll",
      {},
      h(
        "table",
        {},
        h("thead", {}, h("tr", {}, heading({ name: "name", caption: say("name") }, false), h("td"), headings)),
        h("tbody", {}, rows.map(line)),
      ),
    ),
  );
}
