/** Lights a citation's words in its source, and returns the first of them. @param {EventTarget | null} target */
function light(target) {
  const anchor = target instanceof Element ? target.closest("a.cite")?.getAttribute("href")?.slice(1) : undefined;
  if (!anchor) return null;
  for (const mark of document.querySelectorAll("mark")) {
    mark.classList.toggle("current", mark.dataset.cites?.split(" ").includes(anchor) ?? false);
  }
  return document.getElementById(anchor);
}

/** Scrolls the sources, and not the page, where they stand beside it. @param {HTMLElement | null} words */
function reveal(words) {
  const pane = document.getElementById("sources");
  if (!words || !pane || getComputedStyle(pane).position !== "sticky") return false;
  const shelf = words.closest("details");
  if (shelf) shelf.open = true;
  const { top, bottom } = pane.getBoundingClientRect();
  const place = words.getBoundingClientRect().top;
  if (place < top + 40 || place > Math.min(bottom, innerHeight) - 100) pane.scrollTop += place - top - pane.clientHeight / 4;
  return true;
}

export function followCitations() {
  document.addEventListener("focusin", ({ target }) => reveal(light(target)));
  document.addEventListener("click", (event) => {
    // On a narrow screen the link jumps, and Back returns.
    if (reveal(light(event.target))) event.preventDefault();
  });
}
