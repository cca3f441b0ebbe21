import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { serve } from "./bench.js";
import { leaveBy, look, narrow, shows, visit, wide } from "./reader.js";

/** @typedef {import("playwright-core").Page} Page */

const base = await serve([], {}, "playbook.yaml");

/** @param {string} unused What the last row says of the goods. */
const sheet = (unused) => ({ name: "March claims.csv", mimeType: "text/csv", buffer: Buffer.from([
  "ID,Order ID,Item,Amount,Reason,Purchase Date,Delivery Date,Claim Date,Unused,Agent,evidence.receipt",
  `m-1,A-1,lamp,"€1,249.50",change_of_mind,2026/3/1,2026/3/4,2026/3/9,yes,Lee,Order A-1: 1 x lamp.`,
  "m-2,A-2,fan,€35,change_of_mind,2026/3/1,2026/3/4,2026/3/29,yes,Lee,Order A-2: 1 x fan.",
  ",A-3,rug,€80,fault,2026/3/1,2026/3/4,2026/3/9,,Kim,Order A-3: 1 x rug.",
  `m-4,A-4,vase,$18.99,change_of_mind,2026/3/1,2026/3/4,2026/3/9,${unused},Kim,Order A-4: 1 x vase.`,
].join("\r\n")) });

/** Presses Tab until a control has the focus. @param {Page} page @param {import("playwright-core").Locator} control */
async function tabTo(page, control) {
  const focused = control.and(page.locator(":focus"));
  for (let presses = 0; presses < 40 && !(await focused.count()); presses++) await page.keyboard.press("Tab");
  assert.equal(await focused.count(), 1);
}

/** Works a link or a button by keyboard. @param {Page} page @param {"link" | "button"} role @param {string} name */
async function follow(page, role, name) {
  await tabTo(page, page.getByRole(role, { name }));
  await leaveBy(page, "Enter");
}

/** @param {Page} page @param {string} name */
async function lookAtBothWidths(page, name) {
  await page.setViewportSize(narrow.viewport);
  await look(page, `${name}-narrow`);
  await page.setViewportSize(wide.viewport);
  await look(page, name);
}

test("a sheet is previewed, stored, corrected and downloaded by keyboard", async () => {
  const page = await visit(`${base}/submit`);
  await page.getByLabel("File", { exact: true }).setInputFiles(sheet(""));
  await follow(page, "button", "Preview");
  assert.match(await page.locator("#columns").innerText(), /Amount\s+Fact amount\s+1249\.5[^]*Agent\s+Metadata agent/);
  await lookAtBothWidths(page, "preview");
  assert.deepEqual((await (await fetch(`${base}/v1/cases`)).json()).cases, []);

  await follow(page, "button", "Store 3 cases");
  await page.getByLabel("File").waitFor();
  await shows(page, "#waiting", "m-4");
  await shows(page, "#totals", "1,249.50");
  await lookAtBothWidths(page, "batch");
  await page.getByLabel("File").setInputFiles(sheet("yes"));
  await follow(page, "button", "Preview");
  await follow(page, "button", "Store 1 case");
  await shows(page, "#progress", "3 of 3 finished");
  await tabTo(page, page.getByRole("link", { name: "Download the results" }));
  const [download] = await Promise.all([page.waitForEvent("download"), page.keyboard.press("Enter")]);
  assert.match(readFileSync(await download.path(), "utf8"), /m-1,refunds,decided,refund,1249\.5[^]*m-4,refunds,decided,refund,18\.99/);
});

test("without scripts, cases are found by a fact, and one is tried against the rules", async () => {
  const page = await visit(`${base}/cases`, { javaScriptEnabled: false });
  await tabTo(page, page.getByLabel("Find"));
  await page.keyboard.type("item=Lamp");
  await leaveBy(page, "Enter");
  await shows(page, "#total", "1 case");
  await lookAtBothWidths(page, "search");

  await page.goto("/playbook");
  await lookAtBothWidths(page, "playbook");
  await tabTo(page, page.locator("#try summary"));
  await page.keyboard.press("Enter");
  await tabTo(page, page.getByLabel("Amount", { exact: true }));
  await page.keyboard.type("64");
  await tabTo(page, page.getByLabel("Reason"));
  await page.keyboard.type("not");
  await page.getByLabel("Parcel").press("l");
  await follow(page, "button", "Try it");
  assert.match(await page.locator("#trial").innerText(), /refund[^]*64[^]*Rule 1: The carrier has lost the parcel/);
  await lookAtBothWidths(page, "trial");
});
