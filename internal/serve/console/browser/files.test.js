import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { serve } from "./bench.js";
import { look, narrow, shows, visit } from "./reader.js";

const base = await serve(["name: notes\nquestion: Is it paid?\noutcomes: [paid, unpaid]\nprotocol: direct\ngate: {evidence: [{id: receipt}]}\n"]);

const script = "localStorage.setItem('ran', 'yes')";
const hostile = [
  { name: "page.html", mimeType: "text/html", buffer: Buffer.from(`<p>Paid &lt;script&gt;${script}&lt;/script&gt;<script>${script}</script><b onmouseover="${script}">in full</b>`) },
  { name: "drawing.svg", mimeType: "image/svg+xml", buffer: Buffer.from(`<svg xmlns="http://www.w3.org/2000/svg" onload="${script}"><script>${script}</script></svg>`) },
];

test("files are uploaded, shown beside the case and downloaded, and none of them runs", async () => {
  const page = await visit(`${base}/submit?playbook=notes`);
  await page.locator("[name=id]").fill("n-1");
  await page.getByLabel("Other files").setInputFiles({ name: "cut.png", mimeType: "image/png", buffer: Buffer.from("not a picture") });
  await page.getByRole("button", { name: "Submit the case" }).click();
  await shows(page, "body", "cut.png");
  await look(page, "files-refused");
  await page.getByLabel("Other files").setInputFiles(hostile);
  await page.getByRole("button", { name: "Submit the case" }).click();

  await shows(page, "#standing", "Why it is blocked");
  await page.getByLabel("Or a file").setInputFiles({ name: "receipt.png", mimeType: "image/png", buffer: await page.locator("#heading").screenshot() });
  await page.getByRole("button", { name: "Send back to the gate" }).click();
  await shows(page, "#standing", "Nobody has read evidence:receipt");
  await shows(page, "#standing", "Nobody has read evidence:drawing");
  await page.waitForFunction(() => (document.querySelector("#sources img")?.getBoundingClientRect().height ?? 0) > 0 && [...document.images].every((image) => image.naturalWidth > 0));
  await shows(page, "#sources", `Paid <script>${script}</script>`);
  await look(page, "files-held");
  await page.setViewportSize(narrow.viewport);
  await look(page, "files-held-narrow");

  for (const { name, buffer } of hostile) {
    const address = String(await page.getByRole("link", { name: `Download ${name}` }).getAttribute("href"));
    for (const typed of [address, address.replace("/case/file", "/v1/case/file")]) {
      const tab = await page.context().newPage();
      const [download] = await Promise.all([tab.waitForEvent("download"), tab.goto(typed).catch(() => {})]);
      assert.deepEqual([download.suggestedFilename(), readFileSync(await download.path())], [name, buffer]);
    }
    assert.equal((await page.request.get(`${address}&page=0`)).status(), 404);
  }
  assert.equal(await page.evaluate(() => localStorage.getItem("ran")), null);
});
