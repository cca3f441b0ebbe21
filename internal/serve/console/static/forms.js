/** Adds an empty pair of fields for further evidence, and returns it. @param {Element} form */
export function addExhibit(form) {
  const row = form.querySelector("[data-add-exhibit]")?.parentElement;
  const exhibit = row?.previousElementSibling?.cloneNode(true);
  if (!row || !(exhibit instanceof Element)) return null;
  for (const input of exhibit.querySelectorAll("input, textarea")) {
    /** @type {HTMLInputElement} */ (input).value = "";
  }
  row.before(exhibit);
  return exhibit;
}

/** A browser reports a refusal in mid-upload as a broken connection, so it is made here first. @param {Event} event */
function checkFileSize({ target }) {
  if (!(target instanceof HTMLInputElement) || !target.files) return;
  const most = Number(target.dataset.mostMib);
  target.setCustomValidity([...target.files].some((file) => file.size > most * 2 ** 20) ? `The limit is ${most} MiB: split the file${target.required ? ", or use gavel submit" : ""}.` : "");
  target.reportValidity();
}

export function helpForms() {
  document.addEventListener("click", ({ target }) => {
    const form = target instanceof Element ? target.closest("[data-add-exhibit]")?.closest("form") : null;
    if (form) addExhibit(form)?.querySelector("input")?.focus();
  });
  document.addEventListener("change", checkFileSize);
}
