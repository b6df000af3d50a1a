// A map, with its layers and legend. It is moved by dragging or with the arrows, and zoomed by wheel or keys.

import { button, isSame, plain } from "./cells.js";
import { GRADIENT } from "./colors.js";
import { h, typedIn } from "./dom.js";
import { act, look, redraw, see } from "./session.js";
import { colorOf, paint } from "./tiles.js";
import { hideTip, showTip } from "./tooltip.js";
import { say } from "./words.js";

/** @typedef {WidgetBase & TileMap} MapWidget */

const NARROWEST = 6;
const MAX_KEYS = 12;
/** @type {Record<string, [number, number]>} */
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/** @type {{ x: number, y: number, from: Area, hasMoved: boolean } | null} */
let drag = null;
/** The tile that the keyboard is on, in the map that has the focus. */
let cursor = 0;
/** @type {WeakMap<Element, string>} */
const painted = new WeakMap();

const keyOf = (/** @type {MapWidget} */ { address }) => `${address.panel}/${String(address.widget)}`;
const choiceOf = (/** @type {MapWidget} */ map) => look.maps[keyOf(map)] ?? {};
const linesOf = (/** @type {MapWidget} */ map) => map.rows.length / (map.columns || 1);

/**
 * @param {MapWidget} map
 * @param {MapChoice} changes
 */
function choose(map, changes) {
  see({ maps: { ...look.maps, [keyOf(map)]: { ...choiceOf(map), ...changes } } });
}

/** @param {MapWidget} map */
export function tileMap(map) {
  const { layer = 0, formula } = choiceOf(map);
  const layers = map.layers.map((title, at) =>
    button(title, () => choose(map, { layer: at, formula: null }), { "aria-pressed": !formula && at === layer }),
  );
  const change = (/** @type {Event} */ event) => choose(map, { formula: typedIn(event).trim() || null });
  const style = { "--ratio": String(map.columns / (linesOf(map) || 1) || 1) };
  return h(
    "div.map",
    {},
    h(
      "div.toolbar",
      {},
      h("div.segments", {}, layers),
      h("input.code", {
        value: formula ?? "",
        placeholder: say("formula"),
        "aria-label": say("formula"),
        spellcheck: "false",
        on: { change },
      }),
    ),
    map.fault && h("pre.fault", {}, map.fault),
    h("canvas", {
      tabindex: 0,
      role: "application",
      "aria-label": say("map"),
      style,
      on: handlers(map),
      drawn: (canvas) => draw(canvas, map),
    }),
    h(
      "div.toolbar",
      {},
      legend(map),
      h(
        "div.segments",
        {},
        button("−", () => zoom(map, 2), { "aria-label": say("zoomOut") }),
        button("+", () => zoom(map, 0.5), { "aria-label": say("zoomIn") }),
      ),
    ),
  );
}

/**
 * @param {HTMLElement} canvas
 * @param {MapWidget} map
 */
function draw(canvas, map) {
  const opened = map.rows.findIndex((row) => row !== null && isSame(look.opened, { table: map.table, row }));
  const marked = [opened, canvas.matches(":focus-visible") ? cursor : -1].filter((tile) => tile >= 0);
  const { color } = getComputedStyle(canvas);
  const picture = JSON.stringify([
    map.window,
    map.shades,
    map.regions,
    map.names,
    map.legend,
    marked,
    canvas.clientWidth,
    color,
  ]);
  if (painted.get(canvas) !== picture) paint(/** @type {HTMLCanvasElement} */ (canvas), map, marked);
  painted.set(canvas, picture);
}

/** @param {MapWidget} map */
function legend(map) {
  const { legend } = map;
  if (legend.kind === "range") {
    const ramp = h("span.ramp", { style: { background: GRADIENT } });
    return h("div.legend", {}, plain(legend.low, legend.format), ramp, plain(legend.high, legend.format));
  }
  const kinds = legend.kind === "kinds" ? legend.kinds.slice(0, MAX_KEYS) : [];
  return h(
    "div.legend",
    {},
    kinds.map(({ shade, value }) => h("span.key", { style: { "--color": colorOf(map, shade) ?? "" } }, plain(value))),
  );
}

/**
 * @param {MapWidget} map
 * @returns {import("./dom.js").Handlers}
 */
function handlers(map) {
  return {
    pointerdown: ({ clientX: x, clientY: y }) => (drag = { x, y, from: map.window, hasMoved: false }),
    pointermove: (event) => {
      if (!drag || event.buttons === 0) return tipOn(map, tileAt(map, event), event);
      const perPixel = drag.from.width / boxOf(event).width;
      const [right, down] = [drag.x - event.clientX, drag.y - event.clientY];
      drag.hasMoved ||= Math.hypot(right, down) > 5;
      if (drag.hasMoved) move(map, drag.from, right * perPixel, down * perPixel);
    },
    pointerup: (event) => {
      if (drag?.hasMoved === false) open(map, tileAt(map, event));
      drag = null;
    },
    wheel: (event) => {
      event.preventDefault();
      zoom(map, 2 ** Math.max(-0.5, Math.min(0.5, event.deltaY / 200)), ...shareOf(event));
    },
    keydown: (event) => {
      const arrow = ARROWS[event.key];
      if (arrow) walk(map, arrow, event);
      else if (event.key === "Enter") open(map, cursor);
      else if ("+=-".includes(event.key) && !event.ctrlKey && !event.metaKey) zoom(map, event.key === "-" ? 2 : 0.5);
      else return;
      event.preventDefault();
    },
    focus: redraw,
    blur: () => queueMicrotask(redraw),
  };
}

const boxOf = (/** @type {Event} */ event) => /** @type {Element} */ (event.currentTarget).getBoundingClientRect();

/**
 * How far across and down the pointer is, from 0 to 1.
 * @param {MouseEvent} event
 * @returns {[number, number]}
 */
function shareOf(event) {
  const box = boxOf(event);
  return [(event.clientX - box.left) / box.width, (event.clientY - box.top) / box.height];
}

/**
 * @param {MapWidget} map
 * @param {MouseEvent} event
 */
function tileAt(map, event) {
  const [across, down] = shareOf(event);
  return Math.floor(down * linesOf(map)) * map.columns + Math.floor(across * map.columns);
}

/**
 * @param {MapWidget} map
 * @param {number} row
 */
const addressOf = ({ address }, row) => ({ ...address, rows: [...address.rows, row] });

/**
 * @param {MapWidget} map
 * @param {number} tile
 */
function open(map, tile) {
  const row = map.rows[tile] ?? null;
  if (row === null) return;
  see({ opened: { table: map.table, row } });
  void act({ press: addressOf(map, row) });
}

/**
 * @param {MapWidget} map
 * @param {number} tile
 * @param {Event} event
 */
function tipOn(map, tile, event) {
  const [row, box] = [map.rows[tile] ?? null, boxOf(event)];
  if (row === null) return hideTip();
  const [width, height] = [box.width / map.columns, box.height / linesOf(map)];
  const place = new DOMRect(
    box.left + (tile % map.columns) * width,
    box.top + Math.floor(tile / map.columns) * height,
    width,
    height,
  );
  showTip(
    { widget: { address: addressOf(map, row), map: choiceOf(map) } },
    /** @type {Element} */ (event.currentTarget),
    place,
  );
}

/**
 * At the edge, the map moves in place of the cursor.
 * @param {MapWidget} map
 * @param {[number, number]} way
 * @param {Event} event
 */
function walk(map, [right, down], event) {
  cursor = Math.min(cursor, map.rows.length - 1);
  const [x, y] = [(cursor % map.columns) + right, Math.floor(cursor / map.columns) + down];
  if (x < 0 || y < 0 || x >= map.columns || y >= linesOf(map))
    return move(map, map.window, right * map.scale, down * map.scale);
  cursor = y * map.columns + x;
  tipOn(map, cursor, event);
  redraw();
}

/**
 * @param {MapWidget} map
 * @param {Area} from
 * @param {number} right
 * @param {number} down
 */
function move(map, from, right, down) {
  hideTip();
  choose(map, { window: { ...from, left: Math.round(from.left + right), top: Math.round(from.top + down) } });
}

/**
 * The place at `across` and `down` stays where it is.
 * @param {MapWidget} map
 * @param {number} factor
 */
function zoom(map, factor, across = 0.5, down = 0.5) {
  const { whole, window } = map;
  const width = Math.max(NARROWEST, (factor > 1 ? Math.ceil : Math.floor)(window.width * factor));
  if (width >= whole.width) return choose(map, { window: null });
  const height = Math.ceil((width * whole.height) / whole.width);
  move(map, { ...window, width, height }, (window.width - width) * across, (window.height - height) * down);
}
