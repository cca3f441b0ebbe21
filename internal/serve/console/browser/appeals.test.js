import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { serve } from "./bench.js";
import { leaveBy, look, narrow, shows, typeAcross, visit, wide } from "./reader.js";

const example = `${process.env.CHECKOUT}/examples/refunds`;
const limited = readFileSync(`${example}/playbook.yaml`, "utf8").replace("name: refunds", "name: limited").replace(/\b(policy|letter)\.md/g, `${example}/$&`)
  .replace("release:\n", "release:\n  hold_when: [{when: outputs.amount > 2000, reason: Over the automatic limit, approvals: 2}]\n");
const base = await serve([limited]);

/** Submits a change of mind, which the rules decide from its facts. @param {string} id @param {number} amount @param {boolean} unused */
async function decide(id, amount, unused) {
  const facts = { order_id: "A-9", item: "espresso machine", amount, unused, reason: "change_of_mind", purchase_date: "2026-03-01", delivery_date: "2026-03-03", claim_date: "2026-03-05" };
  const body = JSON.stringify({ id, playbook: "limited", facts, evidence: [{ id: "receipt", text: `Order A-9: 1 x espresso machine, ${amount} paid.` }] });
  return (await fetch(`${base}/v1/cases?wait=60`, { method: "POST", body })).json();
}

/** @param {import("./reader.js").Page} page @param {string} name */
async function lookTwice(page, name) {
  await page.setViewportSize(narrow.viewport);
  await look(page, `${name}-narrow`);
  await page.setViewportSize(wide.viewport);
  await look(page, name);
}

/** Presses Tab until a control has the focus. @param {import("./reader.js").Page} page @param {import("playwright-core").Locator} control */
async function tabTo(page, control) {
  for (let presses = 0; !(await control.evaluate((element) => element === document.activeElement)); presses++) {
    assert.ok(presses < 60, "the control cannot be reached by keyboard");
    await page.keyboard.press("Tab");
  }
}

test("a verdict is corrected by keyboard, and a second person approves what is over the limit", async () => {
  assert.equal((await decide("c-1", 2400, false)).outcome, "deny");
  const ana = await visit(`${base}/case?id=c-1`);
  await tabTo(ana, ana.getByText("The letter to the customer"));
  await ana.keyboard.press("Enter");
  await shows(ana, "#letter", "we cannot accept your claim");
  await lookTwice(ana, "letter");
  await tabTo(ana, ana.getByRole("link", { name: "Correct" }));
  await leaveBy(ana, "Enter");
  await tabTo(ana, ana.getByLabel("Outcome"));
  await typeAcross(ana, ["refund", "24OO", "", "The box was sealed.", "ana"]);
  await ana.keyboard.press("Control+Enter");
  await shows(ana, ".field .error", "amount");
  assert.equal(await ana.getByLabel("What was wrong").inputValue(), "The box was sealed.");
  await lookTwice(ana, "correct");
  await ana.getByRole("textbox", { name: "Amount" }).fill("2400");
  await leaveBy(ana, "Control+Enter");
  await shows(ana, "#aside", "waits for another person");
  assert.equal(await ana.locator("#review").count(), 0);
  await lookTwice(ana, "approved-once");

  const ben = await visit(`${base}/case?id=c-1`);
  await tabTo(ben, ben.getByRole("link", { name: "c-1~2" }));
  await leaveBy(ben, "Enter");
  await lookTwice(ben, "approve");
  await ben.keyboard.press("u");
  await typeAcross(ben, ["I saw the seal too.", "ben"]);
  await leaveBy(ben, "Control+Enter");
  await shows(ben, "#standing", "Approved by ana and ben");
  await shows(ben, "#standing", "amount +2400");
  await lookTwice(ben, "corrected");
  await ben.goto(`${base}/cases`);
  await shows(ben, "#rows", "replaced by c-1~2");
  await lookTwice(ben, "cases-replaced");
});

test("an appeal that loses a race keeps what was typed", async () => {
  await decide("c-2", 80, false);
  const page = await visit(`${base}/appeal?id=c-2`);
  await tabTo(page, page.getByLabel("Why the verdict is disputed"));
  await typeAcross(page, ["It was never plugged in.", "cleo"]);
  await lookTwice(page, "appeal");
  const rival = { by: "ana", reason: "Goodwill.", outcome: "refund", outputs: { amount: 20 } };
  assert.ok((await fetch(`${base}/v1/case/correct?id=c-2`, { method: "POST", body: JSON.stringify(rival) })).ok);
  await page.keyboard.press("Control+Enter");
  await shows(page, ".refusal", "ana's correction c-2~2");
  await page.reload();
  await shows(page, "#standing", "refund");
  assert.equal(await page.getByLabel("Why the verdict is disputed").inputValue(), "It was never plugged in.");
  await page.getByLabel("Why the verdict is disputed").focus();
  await leaveBy(page, "Control+Enter");
  await shows(page, "#aside", "cleo made the appeal");
  await lookTwice(page, "appealed");
});
