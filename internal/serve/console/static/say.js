/** Sets a status line. A screen reader would read the same text out again. @param {string} id @param {string} text */
export function say(id, text) {
  const line = document.getElementById(id);
  if (line && line.textContent !== text) line.textContent = text;
}

/** Shows why a form was not stored, in place of any earlier reason. @param {string} message */
export function warn(message) {
  for (const old of document.querySelectorAll(".refusal")) old.remove();
  if (message) document.getElementById("banners")?.append(Object.assign(document.createElement("p"), { className: "refusal", role: "alert", textContent: message }));
}
