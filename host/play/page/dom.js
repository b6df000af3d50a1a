// Describes elements as plain data, and brings the document in line with them. Elements stay in place from
// frame to frame, and so do the focus and the pointer. Text can only ever become a text node.

/**
 * @typedef {{ [K in keyof HTMLElementEventMap]?: (event: HTMLElementEventMap[K]) => unknown }} Handlers
 * @typedef {object} Special
 * @property {string} [key] An element with another key is never reused for this one.
 * @property {Handlers} [on]
 * @property {Record<string, string>} [style]
 * @property {string} [value] Left alone while the player types.
 * @property {Subject | null} [tip]
 * @property {(element: HTMLElement) => void} [drawn] Called after each frame.
 * @typedef {Special & Record<string, unknown>} Props
 * @typedef {{ tag: string, props: Props, children: (Shape | string)[] }} Shape
 * @typedef {Shape | string | null | undefined | false} Child
 */

const SVG = "http://www.w3.org/2000/svg";
const SPECIAL = new Set(["key", "on", "style", "tip", "drawn"]);

/** @type {WeakMap<Node, Shape>} */
const shapes = new WeakMap();

/**
 * A child that is left out keeps its place, so that those after it keep their elements.
 * @param {string} tag With its classes: `div.card.wide`.
 * @param {Props} props
 * @param {...(Child | Child[])} children
 * @returns {Shape}
 */
export function h(tag, props = {}, ...children) {
  const [name = "div", ...classes] = tag.split(".");
  const all = [...classes, props.class].filter(Boolean).join(" ");
  return { tag: name, props: { ...props, class: all || null }, children: children.flat().map((child) => child || "") };
}

/** @param {Element} element */
export const propsOf = (element) => shapes.get(element)?.props;

/** @param {Event} event */
export const typedIn = (event) => /** @type {HTMLInputElement} */ (event.target).value;

/**
 * @param {Element} parent
 * @param {(Shape | string)[]} children
 */
export function patch(parent, children) {
  children.forEach((child, index) => {
    const old = parent.childNodes[index];
    const node = old && fits(old, child) ? old : create(parent, child);
    if (!old) parent.append(node);
    else if (node !== old) old.replaceWith(node);
    if (typeof child !== "string") update(/** @type {HTMLElement} */ (node), child);
    else if (node.nodeValue !== child) node.nodeValue = child;
  });
  while (parent.childNodes.length > children.length) parent.lastChild?.remove();
}

/**
 * @param {Node} node
 * @param {Shape | string} child
 */
function fits(node, child) {
  const shape = shapes.get(node);
  return typeof child === "string"
    ? node instanceof Text
    : shape?.tag === child.tag && shape.props.key === child.props.key;
}

/**
 * @param {Element} parent
 * @param {Shape | string} child
 */
function create(parent, child) {
  if (typeof child === "string") return new Text();
  const isSvg = child.tag === "svg" || parent.namespaceURI === SVG;
  return isSvg ? document.createElementNS(SVG, child.tag) : document.createElement(child.tag);
}

/**
 * @param {HTMLElement} element
 * @param {Shape} shape
 */
function update(element, shape) {
  const [before, { props }] = [propsOf(element) ?? {}, shape];
  shapes.set(element, shape);
  for (const name of Object.keys({ ...before, ...props })) {
    const value = props[name];
    if (SPECIAL.has(name) || value === before[name]) continue;
    if (typeof value === "string" || typeof value === "number") element.setAttribute(name, String(value));
    else if (typeof value === "boolean" && name.startsWith("aria-")) element.setAttribute(name, String(value));
    else element.toggleAttribute(name, value === true);
  }
  for (const name of Object.keys({ ...before.style, ...props.style })) {
    element.style.setProperty(name, props.style?.[name] ?? null);
  }
  for (const type of Object.keys(props.on ?? {})) element.addEventListener(type, dispatch, { passive: false });
  patch(element, shape.children);
  const isField = element instanceof HTMLInputElement || element instanceof HTMLSelectElement;
  if (isField && props.value !== undefined && element !== document.activeElement) element.value = props.value;
  props.drawn?.(element);
}

/** @param {Event} event */
function dispatch(event) {
  const handlers = propsOf(/** @type {Element} */ (event.currentTarget))?.on;
  /** @type {Record<string, (event: Event) => unknown> | undefined} */ (handlers)?.[event.type]?.(event);
}
