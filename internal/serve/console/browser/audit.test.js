import assert from "node:assert/strict";
import { test } from "node:test";
import { serve } from "./bench.js";
import { leaveBy, look, narrow, shows, visit, wide } from "./reader.js";

const base = await serve([`name: fees
question: Is the late fee waived?
outcomes: {waive: The fee is paid back, keep: The fee stands}
outputs: {amount: {type: money, description: What is paid back}}
currency: EUR
gate: {hard: {fee: {type: money}, days_late: {type: number}}}
rules:
  - {when: days_late <= 3, outcome: waive, outputs: {amount: fee}}
  - {outcome: keep, outputs: {amount: 0}}
audit: {sample: 1, pause_above: 0.01}
retention: {after: 730d}
`]);

/** @param {string} id @param {number} late */
async function decide(id, late) {
  const evidence = [{ id: "letter", text: "I was in hospital when the bill came, and paid on the day I got home." }];
  const body = JSON.stringify({ id, playbook: "fees", facts: { fee: 25, days_late: late }, evidence });
  return (await fetch(`${base}/v1/cases?wait=60`, { method: "POST", body })).json();
}

/** @param {import("playwright-core").Page} page @param {string} name */
async function lookAtBoth(page, name) {
  await page.setViewportSize(narrow.viewport);
  await look(page, `${name}-narrow`);
  await page.setViewportSize(wide.viewport);
  await look(page, name);
}

/** @param {import("playwright-core").Page} page @param {import("playwright-core").Locator} control */
async function tabTo(page, control) {
  for (let i = 0; i < 60 && !(await control.evaluate((element) => element === document.activeElement)); i++) await page.keyboard.press("Tab");
  assert.ok(await control.evaluate((element) => element === document.activeElement));
}

test("an auditor answers blind by keyboard until the route pauses, and resumes it", async () => {
  for (const id of ["fee-1", "fee-2", "fee-3", "fee-4"]) await decide(id, 9);
  const page = await visit(`${base}/`);
  await shows(page, "#error-rates", "4 samples unanswered");
  await page.keyboard.press("g");
  await leaveBy(page, "a");
  await leaveBy(page, "n");
  await page.getByLabel("Name").pressSequentially("ana");
  await leaveBy(page, "Enter");
  await shows(page, "#evidence", "in hospital");
  assert.doesNotMatch(await page.content(), /fee-\d/);
  await lookAtBoth(page, "sample");

  await page.keyboard.press("1");
  await page.keyboard.type("twenty");
  await page.keyboard.press("Control+Enter");
  await shows(page, ".field .error", "amount");
  assert.equal(await page.getByLabel("Amount").inputValue(), "twenty");
  await page.getByLabel("Amount").fill("25");
  await leaveBy(page, "Control+Enter");
  await shows(page, "#standing", "to correct it");
  await lookAtBoth(page, "sample-answered");

  await leaveBy(page, "n");
  await page.keyboard.press("u");
  await page.keyboard.type("The dates of the stay are missing.");
  await leaveBy(page, "Control+Enter");
  await shows(page, "#standing", "The dates of the stay are missing.");
  assert.equal((await decide("fee-5", 9)).status, "needs_review");

  await page.goto("/");
  await shows(page, "#error-rates", "The rules route is paused");
  await lookAtBoth(page, "overview-paused");
  await page.goto("/audit");
  await lookAtBoth(page, "audit");
  await tabTo(page, page.getByLabel("Why it is safe to resume"));
  await page.keyboard.type("Hospital stays now go to a person.");
  await leaveBy(page, "Control+Enter");
  await shows(page, "main", "resumed by ana");
  assert.equal((await decide("fee-6", 9)).status, "decided");
});

test("a legal hold is placed and lifted by keyboard, and then the case is erased", async () => {
  await decide("fee-kept", 1);
  const page = await visit(`${base}/case?playbook=fees&id=fee-kept`);
  await tabTo(page, page.getByRole("link", { name: "Retention" }));
  await leaveBy(page, "Enter");
  await shows(page, "#standing", "Kept until");
  await lookAtBoth(page, "keeping");
  await tabTo(page, page.getByLabel("Why it must be kept"));
  await page.keyboard.type("Claim 26/114 at the county court.");
  await page.keyboard.press("Tab");
  await page.keyboard.type("ana");
  await leaveBy(page, "Control+Enter");
  await shows(page, "#standing", "Claim 26/114");
  await lookAtBoth(page, "keeping-held");
  await page.goto("/retention");
  await lookAtBoth(page, "retention");
  await page.keyboard.press("j");
  await leaveBy(page, "Enter");
  await tabTo(page, page.getByLabel("Why the hold can end"));
  await page.keyboard.type("Settled.");
  await leaveBy(page, "Control+Enter");
  await tabTo(page, page.getByText("Erase this case now"));
  await page.keyboard.press("Enter");
  await page.keyboard.press("Tab");
  await page.keyboard.type("Request 88 under Article 17.");
  await leaveBy(page, "Control+Enter");
  await shows(page, "#standing", "Request 88 under Article 17.");
  await lookAtBoth(page, "erased");
});
