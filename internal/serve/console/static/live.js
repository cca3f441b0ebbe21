// A page is kept up to date by fetching it again. A stream would take one of
// the six connections that a browser allows a host, for every open tab.
import { keepingDrafts } from "./drafts.js";
import { say } from "./say.js";

/**
 * What the server last sent for each part, before the reader opened or typed anything in it.
 * @type {WeakMap<Element, string>}
 */
const served = new WeakMap();

const clock = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeStyle: "short" });

/** A form has a version, so that a change elsewhere never clears what is being typed. @param {Element} part */
const versionOf = (part) => part.getAttribute("data-version") ?? part.outerHTML;

/** @param {Element} root */
function showLocalTimes(root) {
  for (const time of root.querySelectorAll("time")) time.textContent = clock.format(new Date(time.dateTime));
}

/** @param {Element} part @param {Element} next */
function replace(part, next) {
  /** @param {Element} root @returns {HTMLElement[]} */
  const stops = (root) => [...root.querySelectorAll(/** @type {"a"} */ ("a, button, summary"))];
  const focused = stops(part).findIndex((stop) => stop === document.activeElement);
  if (part instanceof HTMLDetailsElement && next instanceof HTMLDetailsElement) next.open = part.open;
  part.replaceWith(next);
  stops(next)[focused]?.focus({ preventScroll: true });
}

/** Makes a list's parts those of the new page, and leaves alone the ones that are the same. @param {Element} list @param {Element} fresh */
function reconcile(list, fresh) {
  const wanted = [...fresh.children];
  const shown = new Map([...list.children].map((part) => [part.id, part]));
  const ids = new Set(wanted.map((part) => part.id));
  for (const [id, part] of shown) if (!ids.has(id)) part.remove();
  wanted.forEach((next, place) => {
    let part = shown.get(next.id);
    if (!part || served.get(part) !== versionOf(next)) {
      served.set(next, versionOf(next));
      showLocalTimes(next);
      if (part) replace(part, next);
      part = next;
    }
    if (list.children[place] !== part) list.insertBefore(part, list.children[place] ?? null);
  });
}

/** Counts the fetches, so that a slow answer never replaces a later one. */
let latest = 0;
let held = false;

/** Returns what keeps the page from being current, if anything. @param {HTMLElement} main */
async function refresh(main) {
  const turn = ++latest;
  const headers = main.dataset.tag ? { "If-None-Match": main.dataset.tag } : undefined;
  const response = await fetch(location.href, { headers, redirect: "manual", signal: AbortSignal.timeout(30_000) });
  if (response.type === "opaqueredirect") return "Your session has ended. Reload to sign in again: what you typed is kept.";
  if (response.status === 304) return "";
  if (!response.ok) throw new Error(response.statusText);
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  if (turn !== latest || held) return "";
  const state = page.querySelector("main")?.dataset;
  if (state?.news && state.news !== main.dataset.news) say("news", state.news);
  keepingDrafts(() => {
    for (const list of main.querySelectorAll("[data-live]")) {
      const fresh = page.getElementById(list.id);
      if (fresh) reconcile(list, fresh);
    }
    // An erased case takes away the account of who did what.
    delete main.dataset.account;
    Object.assign(main.dataset, state);
  });
  document.title = page.title;
  return "";
}

/** Keeps the page as it is while a form is on its way. */
export function holdUpdates() {
  held = true;
}

/** Brings a live page up to date. @param {boolean} resume Ends holdUpdates. */
export async function update(resume = false) {
  held &&= !resume;
  const main = document.querySelector("main");
  if (!main?.dataset.poll) return;
  say("connection", await refresh(main).catch(() => "Gavel does not answer, so this page may be out of date. Trying again."));
}

export function keepLive() {
  for (const part of document.querySelectorAll("[data-live] > *")) served.set(part, versionOf(part));
  showLocalTimes(document.body);
  const main = document.querySelector("main");
  if (!main?.dataset.poll) return;
  const later = () => setTimeout(() => void poll(), 1000 * Number(main.dataset.poll));
  const poll = async () => {
    if (document.hidden) {
      document.addEventListener("visibilitychange", () => void poll(), { once: true });
      return;
    }
    await update();
    later();
  };
  later();
}
