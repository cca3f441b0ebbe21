import { say } from "./say.js";

const setting = "gavel.shortcuts";
const shortcuts = ["g", "g o", "g r", "g c", "g s", "j", "k", "n", "c", "u", "o", "a", "/", "?"];
const textFields = "textarea, select, input:not([type=radio], [type=checkbox])";

// Someone is typing until they say otherwise: by Esc, a click elsewhere, or sending the form. Where the focus
// is proves nothing, since an update or a reload takes it away in mid-word. So the mark outlives the page.
const typingMark = "gavel.typing";
export const isTyping = () => sessionStorage.getItem(typingMark) !== null;

function startTyping() {
  sessionStorage.setItem(typingMark, "");
}

export function stopTyping() {
  sessionStorage.removeItem(typingMark);
  say("paused", "");
}

function watchTyping() {
  for (const activity of ["focusin", "input"]) {
    document.addEventListener(activity, ({ target }) => {
      if (!(target instanceof Element) || !target.matches(textFields)) return;
      startTyping();
      say("paused", "");
    });
  }
  document.addEventListener("click", ({ target, detail }) => {
    // A click on the form, or on a button that belongs to it, is part of filling it in.
    if (detail > 0 && target instanceof Element && !target.closest(`[data-draft], [form], label, ${textFields}`)) stopTyping();
  });
}

/** @param {number} step */
function moveFocus(step) {
  const rows = [...document.querySelectorAll(/** @type {"a"} */ ("a[data-row]"))].filter((row) => row.checkVisibility());
  const current = rows.findIndex((row) => row === document.activeElement);
  rows[Math.max(0, Math.min(rows.length - 1, current + step))]?.focus();
}

/** @param {string} key */
const controlOf = (key) => document.querySelector(`[data-key="${CSS.escape(key)}"]`);

/** A digit is a key only where it picks an answer. @param {string} chord */
const isKey = (chord) => shortcuts.includes(chord) || controlOf(chord) !== null;

/** Works the control that has this key, and reports whether there is one. @param {string} key */
function press(key) {
  const control = controlOf(key);
  if (!(control instanceof HTMLElement)) return false;
  control.focus();
  control.click();
  // A review's action leads on to the first thing to fill in.
  const fields = control.matches("[type=radio]") ? control.closest("form")?.querySelectorAll(/** @type {"input"} */ (".field [name]")) : [];
  [...(fields ?? [])].find((field) => field.checkVisibility())?.focus();
  return true;
}

/** @param {KeyboardEvent} event @param {HTMLFormElement | null} form */
function send(event, form) {
  event.preventDefault();
  if (!event.repeat) form?.requestSubmit(form.querySelector(/** @type {"button"} */ ("button:not([type=button], [hidden])")));
}

/** @param {KeyboardEvent} event */
function pause(event) {
  event.preventDefault();
  say("paused", "You are typing outside a field, so the keys do nothing. Esc turns them on again.");
}

export function listenForKeys() {
  const enabled = document.getElementById("shortcuts");
  if (!(enabled instanceof HTMLInputElement)) return;
  enabled.checked = localStorage.getItem(setting) !== "off";
  enabled.addEventListener("change", () => localStorage.setItem(setting, enabled.checked ? "on" : "off"));

  watchTyping();

  let prefix = "";
  let inText = isTyping();
  let passedOn = -Infinity;
  document.addEventListener("keydown", (event) => {
    const { key, target } = event;
    // Enter and Escape belong to an input method while it composes.
    if (event.isComposing || !(target instanceof HTMLElement) || key === "Shift") return;
    const chord = prefix + key;
    const inForm = target.matches(textFields) || target.closest("[data-draft]") !== null;
    const followsText = inText;
    prefix = "";
    inText &&= key !== "Tab" && key !== "Escape";
    if (key === "Enter" && (event.ctrlKey || event.metaKey)) {
      if (inForm) send(event, target.closest("form"));
    } else if (key === "Escape") {
      if (inForm) target.blur();
      stopTyping();
    } else if (event.ctrlKey || event.metaKey || event.altKey) {
      return;
    } else if (key === " " || key === "Enter") {
      // In mid-sentence, these must not work whatever button has the focus.
      if (followsText && isTyping() && target.matches("button, a")) pause(event);
    } else if ([...key].length === 1) {
      // A letter that is no key, or that follows n before the next case has come, is part of a word.
      inText = inForm || isTyping() || !isKey(chord) || (chord !== "n" && event.timeStamp - passedOn < 1000);
      if (chord === "n" && !inText) passedOn = event.timeStamp;
      if (inText) startTyping();
      if (target.matches(textFields) || !enabled.checked) return;
      if (inText) pause(event);
      else if (chord === "g") prefix = "g ";
      else if (chord === "j" || chord === "k") moveFocus(chord === "j" ? 1 : -1);
      else if (!event.repeat && press(chord)) event.preventDefault();
    }
  });
}
