// Drafts are kept in the tab's session storage, under their author's name. They go when the tab is closed,
// when the author signs out, and when anyone else signs in.

const prefix = "gavel.draft\n";
export const who = document.body.dataset.who ?? "";

/** @param {string} page */
export const draftKey = (page) => `${prefix}${who}\n${page}`;

const storedKeys = () => Object.keys(sessionStorage).filter((key) => key.startsWith(prefix));

function forgetAll() {
  for (const key of storedKeys()) sessionStorage.removeItem(key);
}

/** Without tokens, a person may type before they give their name. */
function keepOnlyOwn() {
  for (const key of storedKeys()) {
    const [, author, page] = key.split("\n");
    if (author === who) continue;
    if (author === "") sessionStorage.setItem(draftKey(page), sessionStorage.getItem(key) ?? "");
    sessionStorage.removeItem(key);
  }
}

export function watchOwner() {
  const tabs = new BroadcastChannel("gavel.who");
  if (who) {
    keepOnlyOwn();
    tabs.postMessage(who);
  }
  tabs.addEventListener("message", ({ data: signedIn }) => {
    if (signedIn === who || (signedIn && !who)) return;
    forgetAll();
    if (who) location.replace("/");
  });
  document.getElementById("sign-out")?.addEventListener("submit", () => {
    forgetAll();
    tabs.postMessage("");
  });
  // Back may bring a page from memory, with its text, after someone else has signed in.
  addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
}
