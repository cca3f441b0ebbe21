/** Renews the reader's own claim while they work on the page, so that one left open still expires. */
export function watchClaim() {
  let renewed = Date.now();
  const renew = () => {
    const until = Number(document.getElementById("claim")?.dataset.renewBy);
    if (!until || Date.now() - renewed < Math.max(1000, (until - renewed) / 10)) return;
    renewed = Date.now();
    // If it fails, the page's next update shows who has the case.
    fetch(location.href, { method: "POST", body: new URLSearchParams({ do: "renew" }), redirect: "manual" }).catch(() => undefined);
  };
  for (const activity of ["input", "wheel", "touchmove", "focusin"]) document.addEventListener(activity, renew, { passive: true });
}
