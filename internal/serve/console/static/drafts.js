// What is typed in a form is kept until the server has stored it. It goes back into its field whenever
// that is shown, and into a card of its own when the field has gone.
import { addExhibit } from "./forms.js";
import { isTyping } from "./keys.js";
import { draftKey, who } from "./owner.js";
import { warn } from "./say.js";

/** @typedef {HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement} Field */

/**
 * @typedef {object} Entry What one field holds.
 * @property {string} form The form's id.
 * @property {string} name
 * @property {number} nth Which of the fields with that name.
 * @property {string} label
 * @property {string} value
 * @property {boolean} [checked] Only a radio button or a check box has it.
 * @property {number} seen The case's last record, when this was entered or sent.
 * @property {boolean} [sent] It was sent, and not refused.
 */

const main = /** @type {HTMLElement} */ (document.querySelector("main"));
const card = document.getElementById("unsent");
const key = draftKey(main.dataset.drafts ?? "");
const head = () => Number(main.dataset.head ?? 0);

/** @type {Entry[]} */
let entries = [];

/** The fields of the card. @type {Map<Entry, HTMLTextAreaElement>} */
const leftovers = new Map();

function save() {
  if (entries.length === 0) return sessionStorage.removeItem(key);
  try {
    sessionStorage.setItem(key, JSON.stringify(entries));
  } catch {
    // The storage is full. The page still has the text.
  }
}

/** @param {Field} field @returns {field is HTMLInputElement & {type: "radio" | "checkbox"}} */
const isChoice = (field) => field.type === "radio" || field.type === "checkbox";

/** @param {Element} form @param {string} name */
const fieldsNamed = (form, name) => /** @type {Field[]} */ ([...form.querySelectorAll(`[name="${CSS.escape(name)}"]`)]);

/** Says which field of which form this is, in a way that outlives it. @param {EventTarget | null} target @returns {Entry | undefined} */
function describe(target) {
  const field = /** @type {Field} */ (target);
  const form = target instanceof Element && target.matches("input:not([type=file]), textarea, select") ? target.closest("[data-draft]") : null;
  if (!form) return [...leftovers].find(([, area]) => area === target)?.[0];
  const entry = { form: form.getAttribute("id") ?? "", name: field.name, label: field.labels?.[0]?.firstChild?.textContent ?? "", value: field.value, seen: head() };
  return isChoice(field) ? { ...entry, nth: 0, checked: field.checked } : { ...entry, nth: fieldsNamed(form, field.name).indexOf(field) };
}

/** @param {Entry} entry @returns {Field | undefined} */
function fieldOf({ form: id, name, nth, value, checked }) {
  const form = document.getElementById(id);
  if (!form) return undefined;
  if (checked !== undefined) return fieldsNamed(form, name).find((field) => field.value === value);
  while (name.startsWith("exhibit-") && fieldsNamed(form, name).length <= nth) if (!addExhibit(form)) break;
  return fieldsNamed(form, name)[nth];
}

/** @param {Event} event */
function note({ target }) {
  const entry = describe(target);
  if (!entry) return;
  const { type, value } = /** @type {Field} */ (target);
  entries = entries.filter((old) => old.form !== entry.form || old.name !== entry.name || old.nth !== entry.nth || (type === "checkbox" && old.value !== value));
  entries.push(Object.assign(entry, { value, sent: false }));
  save();
}

/** Reports whether the entry's field is there to take it. @param {Entry} entry */
function putBack(entry) {
  const field = fieldOf(entry);
  if (!field) return false;
  if (isChoice(field)) {
    // An action that was picked under another leaning has to be picked again.
    if (field.type === "checkbox" || entry.seen === head()) field.checked = entry.checked === true;
    return true;
  }
  if (field.value !== entry.value) {
    field.value = entry.value;
    field.closest("details")?.setAttribute("open", "");
  }
  return field.value === entry.value;
}

/** @param {Entry[]} homeless */
function showLeftovers(homeless) {
  if (!card) return;
  for (const [entry, area] of leftovers) {
    if (homeless.includes(entry)) continue;
    area.parentElement?.remove();
    leftovers.delete(entry);
  }
  for (const entry of homeless.filter((entry) => !leftovers.has(entry))) {
    const area = Object.assign(document.createElement("textarea"), { value: entry.value, autocomplete: "off" });
    const label = Object.assign(document.createElement("label"), { className: "long" });
    label.append(entry.label, area);
    card.querySelector(".fields")?.append(label);
    leftovers.set(entry, area);
  }
  card.hidden = homeless.length === 0;
  const { acted, account, news } = main.dataset;
  const why = homeless.some((entry) => Number(acted) > entry.seen) ? account : "";
  const line = card.querySelector("p");
  const text = card.hidden ? "" : `${why ?? ""} ${news ?? "The form has changed."}`.trim();
  if (line && line.textContent !== text) line.textContent = text;
}

function restore() {
  // The answer to a form can be lost although the form was stored.
  const { acted, actor } = main.dataset;
  const unstored = entries.filter((entry) => !(entry.sent && actor === who && Number(acted) > entry.seen));
  if (unstored.length < entries.length) warn("");
  entries = unstored;
  save();
  showLeftovers(entries.filter((entry) => !putBack(entry) && entry.checked === undefined && entry.value.trim() !== "" && entry.name !== "by"));
}

/** Changes the page, and leaves the text, the focus and the caret with whoever is typing. @param {() => void} change */
export function keepingDrafts(change) {
  const active = /** @type {HTMLTextAreaElement} */ (document.activeElement);
  const typing = describe(active);
  const { selectionStart, selectionEnd } = active;
  change();
  restore();
  if (!typing || active.isConnected) return;
  const leftover = [...leftovers].find(([{ form, name, nth }]) => form === typing.form && name === typing.name && nth === typing.nth)?.[1];
  const heir = /** @type {HTMLTextAreaElement | undefined} */ (leftover ?? fieldOf(typing));
  heir?.focus();
  if (typeof selectionStart === "number" && typeof heir?.selectionStart === "number") heir.setSelectionRange(selectionStart, selectionEnd);
}

/** @param {string} form @param {boolean} sent */
export function markSent(form, sent) {
  for (const entry of entries) if (entry.form === form && fieldOf(entry)) Object.assign(entry, sent ? { sent, seen: head() } : { sent });
  save();
}

/** Forgets what the server has stored. What was typed after the form was sent stays. @param {string} form */
export function forgetSent(form) {
  entries = entries.filter((entry) => entry.form !== form || !entry.sent);
  save();
}

export function keepDrafts() {
  if (!main.dataset.drafts) return;
  entries = JSON.parse(sessionStorage.getItem(key) ?? "[]");
  restore();
  const last = entries.at(-1);
  if (last && isTyping()) {
    const field = leftovers.get(last) ?? fieldOf(last);
    field?.focus();
  }
  document.addEventListener("input", note);
  card?.querySelector("button")?.addEventListener("click", () => {
    entries = entries.filter((entry) => !leftovers.has(entry) && document.getElementById(entry.form));
    restore();
  });
}
