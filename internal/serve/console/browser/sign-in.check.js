// Sign-in against a real OpenID provider, on another site than Gavel's. `make check-sign-in` runs it.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { setTimeout } from "node:timers/promises";
import { browser, serve } from "./bench.js";
import { leaveBy, look, narrow, shows, wide } from "./reader.js";

/** @typedef {import("playwright-core").Page} Page */

const spare = createServer().listen(0, "127.0.0.1");
await once(spare, "listening");
const { port } = /** @type {import("node:net").AddressInfo} */ (spare.address());
await once(spare.close(), "close");

const issuer = `http://localhost:${port}`;
const dir = mkdtempSync(join(tmpdir(), "gavel-sign-in-"));
const groupsFile = join(dir, "groups");
const groups = "group earthlings: reviewer playbook=claims team=desk\ngroup timelords: viewer\nperson rtyler: rose\nprogram shop\n";
writeFileSync(groupsFile, groups);
const shop = "0123456789abcdef01234567";
const base = await serve([`name: claims
question: Is the claim paid?
outcomes: [pay, deny]
protocol: direct
prefilter: {enabled: false}
release: {min_confidence: {direct: 2}}
gate: {hard: {order_id: {type: string}, amount: {type: money}}, rules: [{check: amount >= 10}]}
team: 'amount > 500 ? "senior" : "desk"'
`], {
  GAVEL_TOKENS: `shop:submitter:${shop},rose:reviewer:rose${shop}`, GAVEL_OIDC_ISSUER: issuer, GAVEL_OIDC_CLIENT_ID: "gavel", GAVEL_OIDC_CLIENT_SECRET: "trial", GAVEL_OIDC_GROUPS_FILE: groupsFile,
});

// It starts after Gavel, which has to find it late.
const provider = spawn(join(process.env.CHECKOUT ?? "", "scripts/oidc-provider.sh"), [String(port), `${base}/sign-in/callback`], { stdio: ["ignore", "ignore", "inherit"] });
process.on("exit", () => provider.kill());
after(() => (provider.kill(), rmSync(dir, { recursive: true })));

/** @param {() => Promise<boolean>} done */
async function until(done) {
  for (const deadline = Date.now() + 120_000; !(await done()); await setTimeout(200)) assert.ok(provider.exitCode === null && Date.now() < deadline, "gave up waiting");
}
await until(async () => (await fetch(`${base}/sign-in/provider`, { redirect: "manual" })).status === 303);

/** @param {string} token @param {string} path @param {unknown} [body] */
const api = (token, path, body) => fetch(base + path, { headers: { Authorization: `Bearer ${token}` }, ...(body ? { method: "POST", body: JSON.stringify(body) } : {}) });

for (const [id, facts] of Object.entries({ small: { order_id: "A-7", amount: 20 }, tiny: { order_id: "A-9", amount: 12 }, large: { order_id: "B-8", amount: 900 }, unclear: { amount: 3 } })) {
  assert.equal((await api(shop, "/v1/cases?wait=60", { id, playbook: "claims", facts, evidence: [{ id: "note", text: "The parcel came crushed." }] })).status, 200);
}

/** Goes from Gavel's sign-in page through the provider's, by keyboard. @param {Page} page @param {string} user */
async function signIn(page, user) {
  await page.locator("a.primary:focus").waitFor();
  await leaveBy(page, "Enter");
  await page.locator("[name=user]").fill(user);
  await page.locator("[name=password]").fill(user);
  await page.keyboard.press("Enter");
  await page.waitForURL((address) => address.origin === base);
}

/** @param {string} path @param {typeof wide} size */
async function open(path, size) {
  const page = await (await browser.newContext({ baseURL: base, ...size })).newPage();
  await page.goto(path);
  return page;
}

test("a reviewer signs in, sees one team, and has the same name with the provider's bearer token", async () => {
  const page = await open("/review", wide);
  await look(page, "provider-sign-in");
  await signIn(page, "rtyler");
  await shows(page, ".who", "rose");
  assert.deepEqual(await page.locator("#rows th a").allTextContents(), ["small", "tiny"]);
  await look(page, "provider-queue");
  await leaveBy(page, "n");
  await shows(page, "#claim", "Yours until");

  const form = new URLSearchParams({ grant_type: "password", username: "rtyler", password: "rtyler", scope: "openid groups" });
  const granted = await (await fetch(`${issuer}/oauth2/token`, { method: "POST", body: form, headers: { Authorization: `Basic ${btoa("gavel:trial")}` } })).json();
  assert.equal((await api(granted.access_token, "/v1/case?id=large")).status, 404);
  const reviewed = await api(granted.access_token, "/v1/case/review?id=small", { action: "uphold", reason: "It is sound." });
  assert.equal((await reviewed.json()).review.by, "rose");

  await page.goto("/case?id=unclear");
  await page.locator("#amend [name$=order_id]").fill("C-9");
  await page.locator("#amend [name$=amount]").fill("950");
  await leaveBy(page, "Control+Enter");
  await shows(page, "main [role=status]", "no longer your team's");
  await look(page, "provider-moved");

  const cookies = await page.context().cookies(base);
  await page.getByRole("button", { name: "Sign out" }).press("Enter");
  await shows(page, "h1", "Sign in");
  await page.context().addCookies(cookies);
  await page.goto("/cases");
  await shows(page, "h1", "Sign in");
});

test("a viewer reads every team, is offered no act, and is out once withdrawn", async () => {
  const page = await open("/review", narrow);
  await look(page, "provider-sign-in-narrow");
  await signIn(page, "dwho");
  await shows(page, "#rows", "large");
  await look(page, "provider-teams-narrow");
  await page.setViewportSize(wide.viewport);
  await look(page, "provider-teams");
  await page.getByRole("link", { name: "senior" }).focus();
  await leaveBy(page, "Enter");
  assert.deepEqual(await page.locator("#rows th a").allTextContents(), ["large", "unclear"]);
  await page.keyboard.press("j");
  await leaveBy(page, "Enter");
  await shows(page, "#standing", "Why it is held");
  assert.equal(await page.locator("main form, main button:visible").count(), 0);
  await look(page, "provider-viewer");
  await page.setViewportSize(narrow.viewport);
  await look(page, "provider-viewer-narrow");

  writeFileSync(groupsFile, `${groups}withdrawn dwho\n`);
  await shows(page, "#connection", "Your session has ended");
  await page.reload();
  await leaveBy(page, "Enter");
  await shows(page, "[role=alert]", "withdrawn");
  await look(page, "provider-refused-narrow");
});
