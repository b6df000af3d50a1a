// Colors for maps and charts. They read well on both themes.

const KINDS = [
  "#cf6259",
  "#5b8fc7",
  "#dba946",
  "#62a574",
  "#9a78bd",
  "#4fb0b0",
  "#d98cb0",
  "#a3a84f",
  "#d9854a",
  "#7f8fa6",
];
/** From low to high, ever darker, so that it also reads without its hues. */
const RAMP = ["#f3ecc3", "#b5d6a0", "#63b3a0", "#3a82a3", "#3b4a8c"];
const GOLDEN_ANGLE = 137.508;

export const GRADIENT = `linear-gradient(to right, ${RAMP.join()})`;

/** @param {number} index */
export const kindColor = (index) =>
  KINDS[index] ?? `hsl(${String((index * GOLDEN_ANGLE) % 360)} 42% ${String(52 + (index % 3) * 7)}%)`;

/** @param {number} shade From 0 to 100. */
export function rampColor(shade) {
  const along = (shade / 100) * (RAMP.length - 1);
  const [low = "", high = low] = RAMP.slice(Math.floor(along));
  return `color-mix(in srgb, ${low}, ${high} ${String(Math.round((along % 1) * 100))}%)`;
}
