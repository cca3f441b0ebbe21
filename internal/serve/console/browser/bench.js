// Starts the real binary, its simulator behind the scripted stories, and Chromium.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { chromium } from "playwright-core";
import { readingOf, stories } from "./stories.js";

const checkout = process.env.CHECKOUT ?? "";
const scratch = mkdtempSync(join(tmpdir(), "gavel-console-"));
/** @type {import("node:child_process").ChildProcess[]} */
const started = [];
process.on("exit", () => started.forEach((child) => child.kill("SIGKILL")));

/** Runs gavel, and resolves to what a pattern captures of its output. @param {string[]} args @param {RegExp} ready @param {Record<string, string>} env */
function gavel(args, ready, env = {}) {
  const child = spawn(join(checkout, "bin/gavel"), args, { cwd: scratch, env });
  started.push(child);
  let said = "";
  return /** @type {Promise<string>} */ (new Promise((resolve, reject) => {
    for (const stream of [child.stdout, child.stderr]) {
      stream.on("data", (text) => {
        const match = ready.exec((said += text));
        if (match) resolve(match[1]);
      });
    }
    child.on("exit", () => reject(new Error(`gavel ${args[0]} ended: ${said}`)));
  }));
}

/** Names a step by what its reply must hold. @param {Record<string, any>} fields */
function stepOf(fields) {
  if (fields.scores) return fields.outcome?.enum[0] === "deny" ? "reversed" : "rule";
  const steps = { risk: "risk", answers: "revise", plan: "draft", reviews: "review", nothing_new: "attack", claims: "check" };
  return Object.entries(steps).find(([field]) => fields[field])?.[1] ?? "";
}

let judgeMayRule = Promise.resolve();

/** Keeps the judge waiting until the returned function is called. */
export function holdJudge() {
  let release = () => {};
  judgeMayRule = new Promise((resolve) => { release = resolve; });
  return release;
}

const simulator = await gavel(["sim", "--listen", "127.0.0.1:0"], /--model-url (\S+)\s/);
const model = createServer(async (request, response) => {
  if (request.method !== "POST") return void response.writeHead(404).end();
  const asked = /** @type {any} */ (await json(request));
  const completion = await (await fetch(`${simulator}/chat/completions`, { method: "POST", body: JSON.stringify(asked) })).json();
  const story = Object.entries(stories).find(([key]) => JSON.stringify(asked.messages).includes(key))?.[1];
  const { message } = completion.choices[0];
  const step = stepOf(asked.response_format.json_schema.schema.properties);
  const reply = JSON.parse(message.content);
  const reading = "answer" in reply && "citations" in reply ? readingOf(asked.messages.map((/** @type {{content: string}} */ m) => m.content).join("\n")) : {};
  message.content = JSON.stringify({ ...reply, ...story?.[step], ...reading });
  if (request.headers["x-gavel-role"] === "judge") await judgeMayRule;
  response.setHeader("Content-Type", "application/json").end(JSON.stringify(completion));
}).listen(0, "127.0.0.1");
await once(model, "listening");

/**
 * Starts a server with one of the refunds example's playbooks and any others, and returns its address.
 * @param {string[]} playbooks @param {Record<string, string>} env
 */
export function serve(playbooks = [], env = {}, example = "debate.yaml") {
  const dir = mkdtempSync(join(scratch, "serve-"));
  const files = playbooks.map((yaml, i) => (writeFileSync(join(dir, `${i}.yaml`), yaml), join(dir, `${i}.yaml`)));
  const { port } = /** @type {import("node:net").AddressInfo} */ (model.address());
  return gavel([
    "serve", "--data", join(dir, "data"), "--listen", "127.0.0.1:0", "--nats-listen", "127.0.0.1:0", "--model-url", `http://127.0.0.1:${port}/v1`, "--model", "scripted", "--reader", "off",
    ...[join(checkout, "examples/refunds", example), ...files].flatMap((file) => ["--playbook", file]),
  ], /listening listen=(\S+)[^]*serving/, env);
}

export const browser = await chromium.launch({
  executablePath: process.env.CHROMIUM, chromiumSandbox: process.getuid?.() !== 0,
  args: ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking", "--disable-component-update", "--disable-sync"],
});

/** @param {NodeJS.Signals} signal */
export const stopGavel = (signal) => Promise.all(started.map((child) => child.kill(signal) && once(child, "exit")));

export async function stop() {
  await browser.close();
  await stopGavel("SIGKILL");
  model.closeAllConnections();
  model.close();
  rmSync(scratch, { recursive: true });
}
