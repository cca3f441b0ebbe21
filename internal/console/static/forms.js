/** @param {Event} event */
function addExhibit({ target }) {
  const row = target instanceof Element ? target.closest("[data-add-exhibit]")?.parentElement : null;
  const exhibit = row?.previousElementSibling?.cloneNode(true);
  if (!row || !(exhibit instanceof Element)) return;
  for (const input of exhibit.querySelectorAll("input, textarea")) {
    /** @type {HTMLInputElement} */ (input).value = "";
  }
  row.before(exhibit);
  exhibit.querySelector("input")?.focus();
}

/** A browser reports a refusal in mid-upload as a broken connection, so it is made here first. @param {Event} event */
function checkFileSize({ target }) {
  if (!(target instanceof HTMLInputElement) || !target.files) return;
  const most = Number(target.dataset.mostMib);
  target.setCustomValidity((target.files[0]?.size ?? 0) > most * 2 ** 20 ? `The limit is ${most} MiB: split the file, or use gavel submit.` : "");
  target.reportValidity();
}

export function helpForms() {
  document.addEventListener("click", addExhibit);
  document.addEventListener("change", checkFileSize);
}
