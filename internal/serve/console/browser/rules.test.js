import assert from "node:assert/strict";
import { test } from "node:test";
import { serve } from "./bench.js";
import { leaveBy, look, narrow, shows, visit, wide } from "./reader.js";
import { kettleCase } from "./stories.js";

const base = await serve([], {}, "playbook.yaml");

test("a reviewer answers the open question by keyboard, and sees how the rules decide", async () => {
  const held = await (await fetch(`${base}/v1/cases?wait=60`, { method: "POST", body: JSON.stringify(kettleCase) })).json();
  assert.equal(held.status, "needs_review");
  const page = await visit(`${base}/review`);
  await shows(page, "#rows", "What damaged the goods after delivery?");
  await leaveBy(page, "n");
  await page.getByLabel("Name").pressSequentially("ana");
  await leaveBy(page, "Enter");
  await page.keyboard.press("j");
  assert.equal((await page.locator("mark.current").allTextContents()).join(""), await page.locator("#review a.cite q").first().textContent());
  await look(page, "console", false);
  await look(page, "question");
  await page.setViewportSize(narrow.viewport);
  await look(page, "question-narrow");

  /** @type {string[]} */
  const sent = [];
  page.on("request", (request) => sent.push(...new URLSearchParams(request.postData() ?? "").getAll("action")));
  await page.getByRole("textbox", { name: "Reason" }).press("Control+Enter");
  await page.getByRole("radio", { name: "They fell" }).press("Space");
  await page.keyboard.press("Enter");
  await page.keyboard.press("Escape");
  const own = page.getByRole("radio", { name: "they failed by themselves" });
  await page.keyboard.press((await own.getAttribute("data-key")) ?? "");
  await page.keyboard.type("1 dent proves no fall.");
  await page.reload();
  assert.ok(await own.isChecked());
  await leaveBy(page, "Control+Enter");
  assert.deepEqual(sent, ["find:cause=nothing"], "only Ctrl+Enter sends, and only with an answer");

  await shows(page, "#standing", "ana found that cause is nothing. 1 dent proves no fall.");
  assert.equal(await page.locator("#standing .outcome").textContent(), "replace");
  assert.match(await page.locator("#reasoning").innerText(), /policy:3\.2[^]*by ana[^]*a small dent[^]*amount = 59\.9[^]*had cause been found to be fall/);
  await look(page, "reasoning-narrow");
  await page.setViewportSize(wide.viewport);
  await page.locator("#debates summary").first().click();
  await look(page, "reasoning");
});
