import assert from "node:assert/strict";
import { on } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { test } from "node:test";
import { holdJudge, serve, stopGavel } from "./bench.js";
import { leaveBy, look, narrow, shows, typeAcross, visit, wide } from "./reader.js";
import { cookerCase, kettleCase, markup } from "./stories.js";

const base = await serve(["name: board\nquestion: Open the second shop?\noutcomes: [open, wait]\nprotocol: committee\n"]);

/** @param {string} path @param {unknown} [body] */
async function api(path, body) {
  const response = await fetch(base + path, body === undefined ? {} : { method: "POST", body: JSON.stringify(body) });
  assert.ok(response.ok, await response.clone().text());
  return response.json();
}

/** @param {string} id */
const named = (id) => `?${new URLSearchParams({ id })}`;

// The tests share one server and run in order, as one working day does.
test("a case page follows the debate, and each citation is lit in its source", async () => {
  const release = holdJudge();
  await api("/v1/cases", kettleCase);
  const page = await visit(`${base}/case?id=r-1001`);
  await shows(page, "#standing", "Waiting for: Judge");
  await page.getByText("The whole case").click();
  release();
  await shows(page, "#standing", "order-dependent");
  assert.equal(await page.locator("#turns details[open]").count(), 1, "an update keeps what the reader opened");
  assert.equal(await page.locator("#news").textContent(), "The case is Held.");
  assert.deepEqual(await page.locator("#rulings .outcome").allTextContents(), ["replace", "deny"]);
  assert.match(await page.locator("#issues").innerText(), /Round 1\s+Red raises it[^]*Round 2\s+Blue adopts it[^]*Round 2\s+Red is content/);
  assert.match((await page.locator("#turns ins").allTextContents()).join(" "), /dent/);
  for (const link of await page.locator("a.cite:visible").all()) {
    await link.focus();
    assert.equal((await page.locator("mark.current").allTextContents()).join(""), await link.locator("q").textContent());
  }
  await page.evaluate(() => [document.documentElement, document.querySelector("aside")].forEach((pane) => pane?.scrollTo(0, 0)));
  await page.locator("#rulings a.cite").last().click();
  await look(page, "case");
  await page.emulateMedia({ colorScheme: "dark" });
  await look(page, "case-dark", false);
});

test("Chinese text and markup stay text, on a narrow screen", async () => {
  await api("/v1/cases?wait=60", cookerCase);
  const page = await visit(`${base}/review`, narrow);
  await look(page, "queue-narrow");
  await page.getByRole("link", { name: "订单-7" }).click();
  await shows(page, "#sources", markup);
  await shows(page, "#issues", markup);
  assert.equal(await page.locator("main img, main script").count(), 0);
  assert.equal(await page.title(), "订单-7 · Held · Gavel");
  await look(page, "case-narrow");
  await page.locator("#rulings a.cite").first().click();
  assert.equal(await page.locator("mark.current").textContent(), "机身内部有进水痕迹");
  const top = (await page.locator("mark.current").boundingBox())?.y ?? -1;
  assert.ok(top >= 0 && top < narrow.viewport.height, "the quoted words are in view");
  await page.setViewportSize(wide.viewport);
  await page.evaluate(() => scrollTo(0, 0));
  await look(page, "case-chinese", false);
});

test("a reviewer claims and overrides by keyboard alone, while another sees the claim", async () => {
  const page = await visit(`${base}/`);
  await page.keyboard.press("g");
  await leaveBy(page, "r");
  const other = await visit(`${base}/case?id=r-1001`);
  await other.getByLabel("Reason *").fill("Half a thought");
  await leaveBy(page, "n");
  await page.getByLabel("Name").pressSequentially("ana");
  await leaveBy(page, "Enter");
  await shows(page, "#claim", "Yours until");
  await shows(other, "#claim", "ana has it");
  assert.equal(await other.getByLabel("Reason *").inputValue(), "Half a thought");

  await page.clock.setFixedTime(Date.now() + 5 * 60_000);
  const [renewal] = await Promise.all([page.waitForRequest((request) => request.method() === "POST"), page.keyboard.press("j")]);
  assert.equal(renewal.postData(), "do=renew");
  assert.equal(await page.locator("mark.current").count(), 1);
  await page.keyboard.press("o");
  await typeAcross(page, ["rep", "plenty", "", "", "No fall is proved."]);
  await page.keyboard.press("Control+Enter");
  await shows(page, "[role=alert]", "amount");
  assert.equal(await page.getByLabel("Amount", { exact: true }).getAttribute("aria-invalid"), "true");
  await page.getByText("Sources that it rests on").press("Enter");
  await page.getByRole("checkbox", { name: "policy:4.4" }).press("Space");
  await look(page, "override");
  await page.getByLabel("Amount", { exact: true }).fill("59.90");
  await leaveBy(page, "Control+Enter");
  await shows(page, "#standing", "Override, by ana: No fall is proved.");
  const result = await api("/v1/case?id=r-1001");
  assert.deepEqual([result.outcome, result.outputs, result.citations[0].source], ["replace", { amount: 59.9 }, "policy:4.4"]);
  await shows(other, "#standing", "Verdict");

  await leaveBy(page, "n");
  await shows(page, "h1", "订单-7");
  await page.keyboard.press("a");
  await typeAcross(page, ["evidence.照片\n何时发现进水？", "需要更多证据。"]);
  await leaveBy(page, "Control+Enter");
  await page.getByLabel("Evidence: 照片").fill("底部有水渍。");
  await page.getByLabel("何时发现进水？").fill("签收当天。");
  await leaveBy(page, "Control+Enter");
  await shows(page, "#sources", "签收当天。");
  await shows(page, "#standing", "Why it is held");
});

test("a spreadsheet is uploaded, and its blocked case filled in", async () => {
  const page = await visit(`${base}/submit?playbook=refunds`);
  await look(page, "submit");
  await shows(page, "small", "Needed when reason is not “not_delivered”.");
  await page.getByLabel("File", { exact: true }).setInputFiles({ name: "claims.csv", mimeType: "text/csv", buffer: Buffer.from(
    "\uFEFFID;Order ID;Item;Amount;Reason;Purchase Date;Delivery Date;Claim Date\r\n" +
    "..;A-1;lamp;20;;2026/3/9;2026/3/4;2026/3/20\r\n;A-2;fan;5;fault;2026/3/1;2026/3/4;2026/3/20\r\n") });
  await page.getByRole("button", { name: "Preview" }).click();
  await page.getByRole("button", { name: "Store 1 case" }).click();
  await page.getByRole("link", { name: "..", exact: true }).click();
  await shows(page, "#standing", "Why it is blocked");
  await look(page, "blocked");
  assert.equal(await page.getByLabel("Purchase date").inputValue(), "2026-03-09");
  await page.getByLabel("Reason").selectOption("fault");
  await page.getByLabel("Evidence: receipt").fill("Order A-1: 1 x lamp.");
  await page.getByLabel("Purchase date").fill("2026-03-01");
  await page.keyboard.press("Enter");
  await page.reload();
  await page.getByRole("button", { name: "Send back to the gate" }).click();
  await shows(page, "#standing", "Verdict");
  assert.equal((await api(`/v1/case${named("..")}`)).status, "decided");
});

test("one case is submitted by form, and a refusal keeps what was typed", async () => {
  const page = await visit(`${base}/submit?playbook=board`, narrow);
  await api("/v1/cases", { id: "taken", playbook: "board" });
  await page.getByLabel("Id *").fill("taken");
  await page.getByLabel("Other facts").fill("rent: 12345678901234567890\n城市：杭州");
  for (const name of ["survey", "lease"]) {
    await page.getByLabel("its name").last().fill(name);
    await page.getByLabel("Its text").last().fill(`The ${name} is sound.`);
    await page.getByRole("button", { name: "Add more evidence" }).click();
  }
  await page.getByRole("button", { name: "Submit the case" }).click();
  await shows(page, "[role=alert]", "other content");
  await look(page, "submit-narrow");
  await page.getByLabel("Id *").fill("order 7/b.1 *");
  await page.getByRole("button", { name: "Submit the case" }).click();
  await shows(page, "#standing .assessment", "Recommended");
  assert.match(await page.locator("#sources").innerText(), /survey is sound[^]*lease is sound[^]*12345678901234567890[^]*杭州/);
  await page.setViewportSize(wide.viewport);
  await look(page, "committee");
});

test("the overview and the list count and find the cases", async () => {
  await fetch(`${base}/v1/batch?playbook=refunds&wait=60`, {
    method: "POST", body: readFileSync(`${process.env.CHECKOUT}/examples/refunds/demo.jsonl`, "utf8").split("\n", 3).join("\n").replaceAll("r-100", "d-"),
  });
  const page = await visit(`${base}/?playbook=refunds`);
  assert.deepEqual(await page.locator(".tile b").allTextContents(), ["1", "1", "0", "0"]);
  await shows(page, ".figure", "40% held, 2 of 5");
  assert.equal(await page.locator(".chart").first().locator("rect").count(), 3);
  await look(page, "overview");
  await look(await visit(`${base}/`, narrow), "overview-narrow");
  await page.goto("/cases");
  await look(page, "cases");
  await page.keyboard.press("/");
  await page.keyboard.type("ticket=T-21");
  await leaveBy(page, "Enter");
  await page.keyboard.press("j");
  await leaveBy(page, "Enter");
  await shows(page, "h1", "d-3");
  await page.getByText("Cancel this case").click();
  await page.getByLabel("Why", { exact: true }).fill("Withdrawn.");
  await page.getByLabel("Who cancels it").fill("ben");
  await page.getByRole("button", { name: "Cancel it for good" }).click();
  await shows(page, "#standing", "Cancelled by ben");
  await api("/v1/erase", { id: "d-3" });
  await shows(page, "#standing", "Erased");
  assert.doesNotMatch(await page.content(), /toaster|T-21/);
});

test("with tokens the console needs a sign-in, and works without scripts", async () => {
  const secret = "0123456789abcdef01234567";
  const guarded = await serve([], { GAVEL_TOKENS: `ben:reviewer:${secret}` });
  await fetch(`${guarded}/v1/cases?wait=60`, { method: "POST", body: JSON.stringify(kettleCase), headers: { Authorization: `Bearer ${secret}` } });
  const page = await visit(`${guarded}/case?id=r-1001`, { javaScriptEnabled: false });
  await page.getByLabel("Token").fill("wrong");
  await leaveBy(page, "Enter");
  await shows(page, "[role=alert]", "not the secret");
  await look(page, "sign-in");
  await page.getByLabel("Token").fill(secret);
  await leaveBy(page, "Enter");
  await page.getByRole("radio", { name: "Uphold" }).check();
  await page.getByLabel("Reason *").fill("The seller has proved nothing.");
  await page.getByRole("radio", { name: "Override" }).check();
  await page.getByLabel("Amount", { exact: true }).press("Enter");
  await page.getByRole("radio", { name: "Uphold" }).check();
  await page.keyboard.press("Enter");
  assert.equal(await page.locator("[role=alert], [value=release]").count(), 0, "Enter neither sends nor claims");
  await page.getByRole("button", { name: "Claim" }).click();
  await shows(page, "#claim", "Yours until");
  await page.getByRole("button", { name: "Store the review" }).click();
  await shows(page, "#standing", "Uphold, by ben");
  await page.getByRole("button", { name: "Sign out" }).click();
  await page.goto(`${guarded}/cases`);
  await shows(page, "h1", "Sign in");
});

test("when Gavel stops, a page says so and a stream that had no event yet keeps its place", async (t) => {
  const page = await visit(`${base}/case?id=r-1001`);
  await page.evaluate(() => new Promise((resolve) => new EventSource("/v1/events?type=failed").addEventListener("open", () => resolve(true))));
  await stopGavel("SIGTERM");
  // A stand-in on the same port hears what the browser sends when it reconnects.
  const standIn = createServer((_, response) => response.writeHead(503).end()).listen(Number(new URL(base).port), "127.0.0.1");
  t.after(() => standIn.close());
  for await (const [request] of on(standIn, "request", { signal: AbortSignal.timeout(20_000) })) {
    if (!request.url.startsWith("/v1/events")) continue;
    assert.match(request.headers["last-event-id"], /^[1-9]\d*$/);
    break;
  }
  await shows(page, "#connection", "does not answer");
});
