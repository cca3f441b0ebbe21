// Forms are sent from the page, so that a refusal or a lost network leaves the page as it is.
import { forgetSent, markSent } from "./drafts.js";
import { stopTyping } from "./keys.js";
import { holdUpdates, update } from "./live.js";
import { who } from "./owner.js";
import { warn } from "./say.js";

const noAnswer = "Gavel did not answer. What you typed is kept, and it is safe to send it again.";

/** Shows what the server found wrong, each fault beside its field. @param {Document} page */
function showRefusal(page) {
  warn(page.querySelector(".refusal")?.textContent ?? noAnswer);
  for (const field of document.querySelectorAll(".field [name]")) {
    const fresh = page.getElementById(field.id);
    const note = page.getElementById(`${field.id}-note`);
    if (!fresh || !note) continue;
    field.ariaInvalid = fresh.ariaInvalid;
    document.getElementById(note.id)?.replaceWith(note);
  }
}

/** Sends a form, and returns the address to go on to, if any. @param {HTMLFormElement} form @param {HTMLButtonElement | null} button */
async function send(form, button) {
  // The claim's buttons belong to the review form, and leave its text where it is.
  const aside = button?.formNoValidate;
  const all = new FormData(form, button);
  const uploads = !aside && [...all.values()].some((value) => value instanceof File && value.name !== "");
  const fields = aside ? [[button.name, button.value], ["as", who]] : [...all].flatMap(([name, value]) => (value instanceof File ? [] : [[name, value]]));
  // A field named "action" or "id" hides the form's property.
  const address = new URL(form.getAttribute("action") ?? "", location.href);
  const id = form.getAttribute("id") ?? "";
  if (!aside) markSent(id, true);
  const response = await fetch(address, { method: "POST", body: uploads ? all : new URLSearchParams(fields), signal: AbortSignal.timeout(uploads ? 600_000 : 30_000) });
  const asksWho = response.redirected && new URL(response.url).pathname === "/sign-in";
  if (response.redirected && !asksWho) {
    if (aside) return "";
    forgetSent(id);
    return response.url;
  }
  // After a fault of the server's or a proxy's, the form may have been stored all the same.
  if (!aside && response.status < 500) markSent(id, false);
  if (asksWho) return response.url;
  if (response.status === 403) return `/sign-in?${new URLSearchParams({ next: address.pathname + address.search })}`;
  showRefusal(new DOMParser().parseFromString(await response.text(), "text/html"));
  return "";
}

export function sendForms() {
  let busy = false;
  // The second click of two would land on whatever has taken the button's place.
  document.addEventListener("click", (event) => {
    if (event.detail > 1 && event.target instanceof Element && event.target.closest("button")?.type === "submit") event.preventDefault();
  });
  document.addEventListener("submit", async (event) => {
    const form = /** @type {HTMLFormElement} */ (event.target);
    const button = /** @type {HTMLButtonElement | null} */ (event.submitter);
    if (!button?.formNoValidate) stopTyping();
    if (!form.matches("[method=post]:not([enctype]:not([data-draft]), #sign-in, #sign-out)")) return;
    event.preventDefault();
    // Enter in a field works the hidden button.
    if (busy || button?.hidden) return;
    busy = true;
    warn("");
    holdUpdates();
    const next = await send(form, button).catch(() => warn(noAnswer));
    const resume = () => {
      busy = false;
      void update(true);
    };
    if (!next) return resume();
    location.assign(next);
    // The reader may stop the next page from loading.
    setTimeout(resume, 5000);
  });
}
