// Search over the entries that `entries.js` hands over. They are a mod's text, so they are only ever set as text.

/** @typedef {[name: string, kind: string, link: string, words: string]} Entry */

const MOST_SHOWN = 100;

const searchBox = /** @type {HTMLInputElement} */ (document.querySelector("#search"));
const found = /** @type {HTMLElement} */ (document.querySelector("#found"));
const page = /** @type {HTMLElement} */ (document.querySelector("main"));

/** @type {{ entry: Entry, name: string, all: string }[] | undefined} */
let index;

/**
 * Without case and accents.
 * @param {string} text
 * @returns {string}
 */
function folded(text) {
    return text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
}

/**
 * @param {Entry} entry
 * @returns {HTMLElement}
 */
function result([name, kind, link, words]) {
    const line = document.createElement("p");
    line.append(
        Object.assign(document.createElement("a"), { href: link, textContent: name }),
        " ",
        Object.assign(document.createElement("span"), { className: "label", textContent: kind }),
        " ",
        words.slice(0, 200),
    );
    return line;
}

/** @returns {void} */
function search() {
    const query = folded(searchBox.value).trim();
    found.hidden = query === "" || index === undefined;
    page.hidden = !found.hidden;
    if (found.hidden || index === undefined) return;
    const words = query.split(/\s+/);
    const rank = (/** @type {string} */ name) =>
        [name === query || name.endsWith(`.${query}`), name.startsWith(query), name.includes(query), true].indexOf(true);
    const matches = index.filter(({ all }) => words.every((word) => all.includes(word)));
    matches.sort((a, b) => rank(a.name) - rank(b.name));
    const heading = Object.assign(document.createElement("h1"), { textContent: `${matches.length} found` });
    found.replaceChildren(heading, ...matches.slice(0, MOST_SHOWN).map(({ entry }) => result(entry)));
}

window.addEventListener("entries", (event) => {
    index = /** @type {CustomEvent<Entry[]>} */ (event).detail.map((entry) => ({
        entry,
        name: folded(entry[0]),
        all: folded(`${entry[0]} ${entry[1]} ${entry[3]}`),
    }));
    search();
});

// The entries of a large game are megabytes, so they wait until someone searches.
searchBox.addEventListener(
    "focus",
    () => document.head.append(Object.assign(document.createElement("script"), { src: "entries.js" })),
    { once: true },
);
searchBox.addEventListener("input", search);
searchBox.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && !found.hidden) found.querySelector("a")?.click();
});
// A result may lie on this very page.
found.addEventListener("click", (event) => {
    if (!(event.target instanceof HTMLAnchorElement)) return;
    searchBox.value = "";
    search();
});
document.addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target === searchBox) return;
    event.preventDefault();
    searchBox.focus();
});
