import { watchClaim } from "./claim.js";
import { followCitations } from "./citations.js";
import { listenForKeys } from "./keys.js";
import { keepLive } from "./live.js";

keepLive();
listenForKeys();
followCitations();
watchClaim();

document.addEventListener("click", ({ target }) => {
  const row = target instanceof Element ? target.closest("[data-add-exhibit]")?.parentElement : null;
  const exhibit = row?.previousElementSibling?.cloneNode(true);
  if (!row || !(exhibit instanceof Element)) return;
  for (const input of exhibit.querySelectorAll("input, textarea")) {
    /** @type {HTMLInputElement} */ (input).value = "";
  }
  row.before(exhibit);
  exhibit.querySelector("input")?.focus();
});
