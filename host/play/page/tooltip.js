// The one tooltip, for whatever has the pointer or the focus. While it is open, each frame renews it.

import { h, propsOf } from "./dom.js";
import { explanation } from "./explanation.js";
import { events, look, messageOf, post, redraw, shown } from "./session.js";

const DELAY_MS = 150;
const GAP = 8;

/** @type {{ key: string, owner: Element, place: DOMRect | null, tip: Tip | null, fault: string | null } | null} */
let current = null;

/**
 * @param {Subject} subject
 * @param {Element} owner
 * @param {DOMRect | null} place Where it points, if not at all of its owner.
 */
export function showTip(subject, owner, place = null) {
  const key = JSON.stringify(subject);
  if (current?.key === key) return;
  hideTip();
  /** @type {NonNullable<typeof current>} */
  const asked = { key, owner, place, tip: null, fault: null };
  current = asked;
  const fetchTip = async () => {
    if (current !== asked) return;
    try {
      asked.tip = /** @type {Tip} */ (await post("tip", { viewer: look.viewer, subject }));
    } catch (error) {
      asked.fault = messageOf(error);
    }
    if (current === asked) look.tip = subject;
    redraw();
  };
  setTimeout(() => void fetchTip(), DELAY_MS);
}

/** Says whether one was open. */
export function hideTip() {
  const wasOpen = !!(current?.tip ?? current?.fault);
  [current, look.tip] = [null, null];
  // An element may lose the focus in the middle of being drawn.
  if (wasOpen) queueMicrotask(redraw);
  return wasOpen;
}

export function tooltip() {
  if (!current?.tip && !current?.fault) return null;
  const { tip, fault, place, owner } = current;
  const drawn = (/** @type {HTMLElement} */ element) => position(element, place ?? owner.getBoundingClientRect());
  return h("div.tooltip.explanation", { role: "tooltip", drawn }, tip ? explanation(tip) : fault);
}

/**
 * Below its target if there is room, else above, else beside it.
 * @param {HTMLElement} element
 * @param {DOMRect} target
 */
function position(element, target) {
  const { width, height } = element.getBoundingClientRect();
  const fits = (/** @type {number} */ top) => top >= GAP && top + height <= innerHeight - GAP;
  const top = [target.bottom + GAP, target.top - GAP - height].find(fits);
  const beside = target.left > innerWidth / 2 ? target.left - GAP - width : target.right + GAP;
  const left = Math.max(GAP, Math.min(top === undefined ? beside : target.left, innerWidth - width - GAP));
  element.style.translate = `${String(Math.round(left))}px ${String(Math.round(top ?? GAP))}px`;
}

/** @param {EventTarget | null} target */
function follow(target) {
  for (let element = target; element instanceof Element; element = element.parentElement) {
    const subject = propsOf(element)?.tip;
    if (subject) return showTip(subject, element);
  }
  hideTip();
}

document.addEventListener("pointerover", (event) => follow(event.target));
document.addEventListener(
  "focusin",
  ({ target }) => target instanceof Element && target.matches(":focus-visible") && follow(target),
);
document.addEventListener("scroll", hideTip, true);
document.documentElement.addEventListener("pointerleave", hideTip);

events.addEventListener("frame", () => {
  const renewed = shown.frame?.tip;
  if (current && renewed && shown.tip === current.key) current.tip = renewed;
});

/** After drawing: its owner may be gone, or stand for something else now. */
export function checkTip() {
  if (current && !current.owner.isConnected) hideTip();
  else if (current && !current.place) follow(current.owner);
}
