// The page's state, and its talk with the server.

const RETRY_MS = 2000;
const TOAST_MS = 6000;

/**
 * Sent with each request for a frame.
 * @type {Look}
 */
export const look = {
  viewer: { language: sessionStorage.getItem("language") ?? navigator.language.replace(/-.*/, ""), locals: {} },
  tab: null,
  opened: null,
  fields: false,
  maps: {},
  table: {},
  forms: {},
  tip: null,
  saves: false,
  drawer: false,
};

export const shown = {
  /** @type {Frame | null} */
  frame: null,
  /** @type {{ text: string }[]} */
  toasts: [],
  /** The subject of the frame's tooltip, as JSON. */
  tip: "",
  isLost: false,
};

/** The server said no, and why. */
export class Refused extends Error {}

/** Dispatches `draw` when the page should be drawn again, and `frame` with each new frame. */
export const events = new EventTarget();

export const redraw = () => events.dispatchEvent(new Event("draw"));

let isStale = true;
let waiting = new AbortController();

/**
 * Changes what is in sight, and fetches that at once.
 * @param {Partial<Look>} changes
 */
export function see(changes = {}) {
  Object.assign(look, changes);
  isStale = true;
  waiting.abort();
}

/**
 * @param {string} path
 * @param {object} body
 * @param {AbortSignal | null} signal
 * @returns {Promise<unknown>}
 */
export async function post(path, body, signal = null) {
  const headers = { "content-type": "application/json" };
  const response = await fetch(`api/${path}`, { method: "POST", headers, body: JSON.stringify(body), signal });
  if (response.status === 409) throw new Refused(await response.text());
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

/** One after another, so that they arrive in the order that they were made. */
let lastAct = Promise.resolve(true);

/**
 * Says whether it was carried out.
 * @param {Action} action
 */
export function act(action) {
  const edition = shown.frame?.edition ?? 0;
  lastAct = lastAct.then(async () => {
    try {
      Object.assign(look.viewer.locals, await post("act", { viewer: look.viewer, edition, action }));
      return true;
    } catch (error) {
      toast(messageOf(error));
      return false;
    } finally {
      see();
    }
  });
  return lastAct;
}

/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));

/** @param {string} text */
export function toast(text) {
  const entry = { text };
  shown.toasts = [...shown.toasts.slice(-3), entry];
  redraw();
  setTimeout(() => {
    shown.toasts = shown.toasts.filter((other) => other !== entry);
    redraw();
  }, TOAST_MS);
}

/** Keeps the frame current, for as long as the page is open and in sight. */
export async function follow() {
  for (;;) {
    await new Promise(requestAnimationFrame);
    const since = isStale ? null : shown.frame?.version;
    isStale = false;
    waiting = new AbortController();
    const [{ signal }, tip] = [waiting, JSON.stringify(look.tip)];
    try {
      // Only a wait is given up. A frame that is being made is let finish, so that requests never pile up.
      receive(/** @type {Frame} */ (await post("look", { ...look, since }, since === null ? null : signal)), tip);
    } catch (error) {
      if (since === null || !signal.aborted) await recover(error);
    }
  }
}

/**
 * @param {Frame} frame
 * @param {string} tip
 */
function receive(frame, tip) {
  const seen = shown.frame?.version ?? frame.version;
  Object.assign(shown, { frame, tip, isLost: false });
  for (const notice of frame.notices) if (notice.version > seen) toast(notice.text);
  events.dispatchEvent(new Event("frame"));
  redraw();
}

/** @param {unknown} error */
async function recover(error) {
  if (error instanceof Refused) {
    toast(error.message);
    look.table = {};
  } else {
    shown.isLost = true;
    redraw();
  }
  isStale = true;
  await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
}
