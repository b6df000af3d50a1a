// Paints a map's tiles. Their corners are nudged, always alike, so that they look like land and not like cells.

import { kindColor, rampColor } from "./colors.js";

/** In pixels. Smaller tiles are plain squares. */
const SMALLEST_SHAPED = 14;
const SMALLEST_NAMED = 42;
const NUDGE = 0.3;

/** @typedef {[number, number]} Point */

/**
 * @param {TileMap} map
 * @param {number | null | undefined} shade
 */
export function colorOf({ legend }, shade) {
  if (shade === null || shade === undefined) return null;
  if (legend.kind !== "kinds") return rampColor(shade);
  return legend.kinds.find((kind) => kind.shade === shade)?.color ?? kindColor(shade);
}

/**
 * @param {HTMLCanvasElement} canvas
 * @param {TileMap} map
 * @param {number[]} marked Tiles to outline.
 */
export function paint(canvas, map, marked) {
  const pen = canvas.getContext("2d");
  if (!pen || map.rows.length === 0) return;
  const { clientWidth: width, clientHeight: height } = canvas;
  [canvas.width, canvas.height] = [width * devicePixelRatio, height * devicePixelRatio];
  pen.scale(devicePixelRatio, devicePixelRatio);
  const [theme, size] = [getComputedStyle(canvas), width / map.columns];
  const outlines = map.rows.map((_, tile) => corners(map, tile, width, height));
  const trace = (/** @type {Point[]} */ [first = [0, 0], ...rest]) => {
    pen.moveTo(...first);
    for (const point of rest) pen.lineTo(...point);
  };
  const stroke = (/** @type {Point[][]} */ lines, /** @type {string} */ color, /** @type {number} */ thickness) => {
    Object.assign(pen, { strokeStyle: color, lineWidth: thickness, lineJoin: "round", lineCap: "round" });
    pen.beginPath();
    lines.forEach(trace);
    pen.stroke();
  };
  const closed = (/** @type {number} */ tile) => (outlines[tile] ?? []).concat(outlines[tile]?.slice(0, 1) ?? []);
  const filled = map.rows.flatMap((row, tile) => (row === null ? [] : [tile]));

  // One path for each color, since a path for each tile is slow and shows seams.
  /** @type {Map<number | null | undefined, number[]>} */
  const byShade = new Map();
  for (const tile of filled) byShade.get(map.shades[tile])?.push(tile) ?? byShade.set(map.shades[tile], [tile]);
  for (const [shade, tiles] of byShade) {
    pen.fillStyle = colorOf(map, shade) ?? theme.caretColor;
    pen.beginPath();
    tiles.map(closed).forEach(trace);
    pen.fill();
  }
  if (size >= SMALLEST_SHAPED) stroke(filled.map(closed), "#0002", 1);
  if (map.scale === 1)
    stroke(
      filled.flatMap((tile) => borders(map, tile, closed(tile))),
      "#2a2118cc",
      Math.min(2.2, size / 8),
    );
  stroke(marked.map(closed), "#000a", 5.5);
  stroke(marked.map(closed), "#fff", 3);

  if (size < SMALLEST_NAMED) return;
  Object.assign(pen, {
    font: `500 ${String(Math.min(13, size / 5.2))}px ${theme.fontFamily}`,
    textAlign: "center",
    textBaseline: "middle",
  });
  for (const tile of filled) {
    const [shade, points] = [map.shades[tile] ?? null, outlines[tile] ?? []];
    const middle = (/** @type {0 | 1} */ axis) => points.reduce((sum, point) => sum + point[axis], 0) / points.length;
    pen.fillStyle = shade === null ? theme.color : map.legend.kind === "range" && shade > 62 ? "#fffd" : "#000b";
    pen.fillText(map.names[tile] ?? "", middle(0), middle(1), size * 0.9);
  }
}

/**
 * Clockwise from the top left.
 * @param {TileMap} map
 * @param {number} tile
 * @param {number} width
 * @param {number} height
 */
function corners({ columns, rows, window }, tile, width, height) {
  const lines = rows.length / columns;
  const [x, y] = [tile % columns, Math.floor(tile / columns)];
  /** @type {(x: number, y: number) => Point} */
  const corner = (x, y) => {
    if (width / columns < SMALLEST_SHAPED) return [Math.round((x * width) / columns), Math.round((y * height) / lines)];
    const nudge = (/** @type {number} */ salt) =>
      (((Math.abs(Math.sin((x + window.left) * 127.1 + (y + window.top) * 311.7 + salt)) * 43758.5) % 1) - 0.5) * NUDGE;
    return [((x + (x % columns && nudge(0))) * width) / columns, ((y + (y % lines && nudge(74.7))) * height) / lines];
  };
  return [corner(x, y), corner(x + 1, y), corner(x + 1, y + 1), corner(x, y + 1)];
}

/**
 * A tile's right and lower sides, where another region begins.
 * @param {TileMap} map
 * @param {number} tile
 * @param {Point[]} outline
 */
function borders({ columns, regions }, tile, outline) {
  const differs = (/** @type {number} */ other) => other < regions.length && regions[other] !== regions[tile];
  const right = (tile + 1) % columns > 0 && differs(tile + 1) ? [outline.slice(1, 3)] : [];
  return differs(tile + columns) ? [...right, outline.slice(2, 4)] : right;
}
