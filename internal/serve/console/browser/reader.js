// What every test does with a page, and checks of it.
import assert from "node:assert/strict";
import { after, afterEach } from "node:test";
import { browser, stop } from "./bench.js";

/** @typedef {import("playwright-core").Page} Page */

export const wide = { viewport: { width: 1360, height: 900 } };
export const narrow = { viewport: { width: 360, height: 740 } };

/** Script errors, breaches of the content security policy, and requests to other hosts. @type {string[]} */
const faults = [];
after(stop);
afterEach(async () => {
  await Promise.all(browser.contexts().map((context) => context.close()));
  assert.deepEqual(faults.splice(0), []);
});

/** Opens a page in a browser of its own. @param {string} address @param {import("playwright-core").BrowserContextOptions} options */
export async function visit(address, options = {}) {
  const context = await browser.newContext({ baseURL: new URL(address).origin, ...wide, ...options });
  context.setDefaultTimeout(20_000);
  return openTab(context, address);
}

/** @param {import("playwright-core").BrowserContext} context @param {string} address */
export async function openTab(context, address) {
  const page = await context.newPage();
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (line) => line.text().includes("Content Security Policy") && faults.push(line.text()));
  page.on("request", (request) => new URL(request.url()).hostname !== "127.0.0.1" && !request.url().startsWith("data:") && faults.push(request.url()));
  await page.goto(address);
  return page;
}

/** @param {Page} page @param {string} selector @param {string} text */
export const shows = (page, selector, text) => page.locator(selector, { hasText: text }).first().waitFor();

/** Presses a key that leads to another page. @param {Page} page @param {string} key */
export const leaveBy = (page, key) => Promise.all([page.waitForEvent("load"), page.keyboard.press(key)]);

/** Types into one control after another, with Tab between them. @param {Page} page @param {string[]} texts */
export async function typeAcross(page, texts) {
  for (const [i, text] of texts.entries()) {
    if (i > 0) await page.keyboard.press("Tab");
    await page.keyboard.type(text);
  }
}

/** Checks that a page needs no sideways scrolling and names its controls. @param {Page} page @param {string} name */
export async function look(page, name, fullPage = true) {
  if (process.env.SCREENSHOTS) await page.screenshot({ path: `${process.env.SCREENSHOTS}/${name}.png`, fullPage });
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth - document.documentElement.clientWidth), 0, `${name} overflows`);
  const unnamed = await page.locator("input:not([type=hidden]), select, textarea").evaluateAll((inputs) =>
    inputs.filter((input) => !(/** @type {HTMLInputElement} */ (input).labels?.length)).map((input) => input.outerHTML));
  assert.deepEqual(unnamed, []);
}
