// Two reviewers work at once, and things go wrong while one of them is typing.
import assert from "node:assert/strict";
import { test } from "node:test";
import { serve } from "./bench.js";
import { leaveBy, look, narrow, openTab, shows, visit } from "./reader.js";
import { kettleCase } from "./stories.js";

/** @typedef {import("playwright-core").Page} Page */

/** @param {string} name */
const secretOf = (name) => name.padEnd(24, "-");
const base = await serve([], { GAVEL_TOKENS: ["ana", "ben"].map((name) => `${name}:reviewer:${secretOf(name)}`).join() });

/** Calls the API as ben. @param {string} path @param {unknown} [body] */
async function ben(path, body) {
  const response = await fetch(base + path, { method: body ? "POST" : "GET", body: JSON.stringify(body), headers: { Authorization: `Bearer ${secretOf("ben")}` } });
  assert.ok(response.ok, await response.clone().text());
  return response.json();
}

await ben("/v1/batch?wait=60", ["decided", "asked", "kept", "twice", "shared", "empty"].map((id) => ({ ...kettleCase, id })));

/** @param {Page} page @param {string} name */
async function signIn(page, name) {
  await page.getByLabel("Token").fill(secretOf(name));
  await leaveBy(page, "Enter");
}

/** @param {string} name @param {string} id @param {import("playwright-core").BrowserContextOptions} [options] */
async function review(name, id, options) {
  const page = await visit(`${base}/case?id=${id}`, options);
  await page.clock.install();
  await signIn(page, name);
  return page;
}

/** Has the page's next update come now. @param {Page} page */
const hurry = (page) => page.clock.fastForward(3000);
/** @param {Page} page */
const reason = (page) => page.getByLabel("Reason *");
/** @param {Page} page */
const store = (page) => page.getByRole("button", { name: "Store the review" });
/** @param {Page} page */
const drafts = (page) => page.evaluate(() => JSON.stringify(sessionStorage));

test("typing goes on as text when another decides the case, and never as keys", async () => {
  const [ana, other] = await Promise.all([review("ana", "decided"), review("ben", "decided")]);
  await ana.keyboard.press("u");
  await ana.keyboard.type("The seller has ");
  await other.keyboard.press("u");
  assert.match(await other.locator(".for-uphold").innerText(), /replace\s+Amount 59.9/);
  await other.keyboard.type("Proven.");
  await look(other, "uphold", false);
  await leaveBy(other, "Control+Enter");
  await hurry(ana);
  await shows(ana, "#unsent", "ben has already reviewed the case, and upheld the leaning: replace, amount 59.9");
  const sent = /** @type {string[]} */ ([]);
  ana.on("request", (request) => request.method() === "POST" && sent.push(request.url()));
  await ana.keyboard.type("no proof");
  await ana.keyboard.press("Control+Enter");
  await look(ana, "unsent", false);

  await ana.reload();
  await ana.keyboard.type(" of a fall");
  assert.equal(await ana.locator("#unsent").getByLabel("Reason").inputValue(), "The seller has no proof of a fall");
  await ana.setViewportSize(narrow.viewport);
  await look(ana, "unsent-narrow", false);
  await ana.getByRole("button", { name: "Discard it" }).click();
  assert.doesNotMatch(await drafts(ana), /seller/);
  await ana.keyboard.type("Then, with no field at all");
  await shows(ana, "#paused", "Esc");
  assert.deepEqual(sent, []);
  await ana.keyboard.press("Escape");
  await leaveBy(ana, "n");
  await shows(ana, "#claim", "Yours until");
  await ana.getByRole("button", { name: "Release" }).dblclick();
  await ana.getByRole("button", { name: "Claim" }).waitFor();
});

test("keys stay off for someone whose field went before their first letter, until Esc", async () => {
  const ana = await review("ana", "empty");
  await ana.keyboard.press("u");
  await ben("/v1/case/cancel?id=empty", { reason: "Withdrawn." });
  await hurry(ana);
  await shows(ana, "#standing", "Cancelled by ben");
  await ana.reload();
  await ana.keyboard.type("gross neglect");
  await shows(ana, "#paused", "Esc");
  await shows(ana, "h1", "empty");
  await ana.keyboard.press("Escape");
  await ana.keyboard.press("g");
  await leaveBy(ana, "r");

  await ana.getByRole("link", { name: "twice" }).click();
  await ana.getByRole("radio", { name: "Uphold" }).check();
  await ana.keyboard.type("no");
  await shows(ana, "#paused", "Esc");
  await reason(ana).fill("Proven.");
  await Promise.all([ana.waitForEvent("load"), store(ana).dblclick()]);
  await shows(ana, "#standing", "Uphold, by ana");
  assert.equal(await ana.locator("#unsent:visible, [role=alert]").count(), 0, "a double click is one success");
});

test("a lost race names the winner, and a second hearing gets the text but not the action", async () => {
  const ana = await review("ana", "asked");
  await ana.clock.pauseAt(Date.now() + 1000);
  await ana.keyboard.press("u");
  await ana.keyboard.type("Sound.");
  await ben("/v1/case/review?id=asked", { action: "ask", missing: ["evidence.photo"], reason: "Unclear." });
  await ana.keyboard.press("Control+Enter");
  await shows(ana, "[role=alert]", "ben has already reviewed the case, and asked for evidence.photo");
  await shows(ana, "#unsent", "asked for evidence.photo");
  await ben("/v1/case/amend?id=asked", { evidence: [{ id: "photo", text: "A dent." }] });
  await ben("/v1/case?id=asked&wait=60");
  await hurry(ana);
  await store(ana).waitFor();
  await ana.keyboard.type(" Still.");
  assert.equal(await reason(ana).inputValue(), "Sound. Still.");
  assert.equal(await ana.locator("[name=action]:checked, #unsent:visible").count(), 0);
});

test("a review outlasts Enter, claims, a refusal, a reload, and a lost network, session and answer", async () => {
  const ana = await review("ana", "kept", narrow);
  await ana.getByRole("radio", { name: "Override" }).check();
  await ana.getByLabel("Outcome", { exact: true }).selectOption("replace");
  await ana.getByText("Sources that it rests on").click();
  await ana.getByRole("checkbox", { name: "policy:4.4" }).check();
  assert.deepEqual(await ana.locator(".citable label").evaluateAll((rows) => rows.filter((row) => row.scrollWidth > row.clientWidth).length), 0, "no clause is cut off");
  await look(ana, "picker-narrow", false);
  await reason(ana).fill("No fall is proved.");
  await ana.getByLabel("Amount", { exact: true }).fill("59.90");
  for (const control of ["[name='outputs.amount']", "[name=cite]:checked", "[name=action]:checked"]) await ana.locator(control).press("Enter");
  await ana.getByRole("button", { name: "Claim" }).click();
  await shows(ana, "#claim", "Yours until");
  await ben("/v1/case/claim?id=kept", { take_over: true });
  await store(ana).click();
  await shows(ana, "[role=alert]", "ben has claimed");
  await look(ana, "refused-narrow", false);
  await ana.getByRole("button", { name: "Take over" }).click();
  await shows(ana, "#claim", "Yours until");
  await ana.reload();

  await ana.context().setOffline(true);
  await store(ana).click();
  await shows(ana, "[role=alert]", "did not answer");
  await ana.context().setOffline(false);
  await ana.context().clearCookies();
  await store(ana).click();
  await signIn(ana, "ana");
  assert.equal((await ben("/v1/case?id=kept")).status, "needs_review");

  await ana.route("**/case?*", async (route) => route.request().method() === "POST" ? route.fetch().then(() => route.abort()) : route.continue());
  await store(ana).click();
  await shows(ana, "#standing", "Override, by ana: No fall is proved.");
  const result = await ben("/v1/case?id=kept");
  assert.deepEqual([result.outcome, result.outputs, result.citations[0].source], ["replace", { amount: 59.9 }, "policy:4.4"]);
  assert.equal(await ana.locator("#unsent:visible, [role=alert]").count(), 0);
  assert.doesNotMatch(await drafts(ana), /proved/);
});

test("nothing that was typed is left for the next person", async () => {
  const page = await review("ana", "shared");
  await reason(page).fill("A private thought");
  const tab = await openTab(page.context(), `${base}/submit`);
  await tab.getByRole("button", { name: "Add more evidence" }).click();
  await tab.getByLabel("Its text").last().fill("A private note");
  await tab.getByLabel("Tags").fill("private-1");
  await tab.reload();
  assert.deepEqual([await tab.getByLabel("Tags").inputValue(), await tab.getByLabel("Its text").nth(1).inputValue()], ["private-1", "A private note"]);

  await page.context().clearCookies();
  await page.reload();
  await signIn(page, "ben");
  assert.equal(await reason(page).inputValue(), "");
  await shows(tab, "h1", "Overview");
  assert.doesNotMatch(await drafts(page) + await drafts(tab), /private/);

  await reason(page).fill("Another private thought");
  await page.getByRole("button", { name: "Sign out" }).click();
  await shows(page, "h1", "Sign in");
  assert.doesNotMatch(await drafts(page), /private/);
  await signIn(page, "ana");
  await page.evaluate(() => history.go(-2));
  assert.equal(await reason(page).inputValue(), "");
});
