const setting = "gavel.shortcuts";

/** @param {number} step */
function moveFocus(step) {
  const rows = [...document.querySelectorAll(/** @type {"a"} */ ("a[data-row]"))].filter((row) => row.checkVisibility());
  const current = rows.findIndex((row) => row === document.activeElement);
  rows[Math.max(0, Math.min(rows.length - 1, current + step))]?.focus();
}

/** Works the control that has this key, and reports whether there is one. @param {string} key */
function press(key) {
  const control = document.querySelector(`[data-key="${CSS.escape(key)}"]`);
  if (!(control instanceof HTMLElement)) return false;
  control.focus();
  control.click();
  // A review's action leads on to the first thing to fill in.
  const fields = control.matches("[type=radio]") ? control.closest("form")?.querySelectorAll(/** @type {"input"} */ (".field [name]")) : [];
  [...(fields ?? [])].find((field) => field.checkVisibility())?.focus();
  return true;
}

export function listenForKeys() {
  const enabled = document.getElementById("shortcuts");
  if (!(enabled instanceof HTMLInputElement)) return;
  enabled.checked = localStorage.getItem(setting) !== "off";
  enabled.addEventListener("change", () => localStorage.setItem(setting, enabled.checked ? "on" : "off"));

  let prefix = "";
  document.addEventListener("keydown", (event) => {
    const { key, target } = event;
    // Enter and Escape belong to an input method while it composes.
    if (event.isComposing || !(target instanceof HTMLElement)) return;
    if (key === "Enter" && (event.ctrlKey || event.metaKey) && target.matches("input, textarea, select")) {
      event.preventDefault();
      target.closest("form")?.requestSubmit(target.closest("form")?.querySelector(/** @type {"button"} */ ("button:not([type=button])")));
    } else if (target.matches("textarea, select, input:not([type=radio], [type=checkbox])")) {
      if (key === "Escape") target.blur();
    } else if (enabled.checked && !event.ctrlKey && !event.metaKey && !event.altKey) {
      const chord = prefix + key;
      prefix = chord === "g" ? "g " : "";
      if (chord === "j" || chord === "k") moveFocus(chord === "j" ? 1 : -1);
      else if (!event.repeat && press(chord)) event.preventDefault();
    }
  });
}
