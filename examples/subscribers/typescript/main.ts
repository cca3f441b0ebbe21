// A Gavel producer and subscriber that need only a NATS client.
//
//   node build/main.js submit < cases.jsonl
//   node build/main.js subscribe
import { createInterface } from "node:readline";
import { AckPolicy, jetstream, type JetStreamClient } from "@nats-io/jetstream";
import { connect, nanos } from "@nats-io/transport-node";

/** The part of schemas/result.schema.json that this program uses. */
interface Verdict {
  id: string;
  playbook: string;
  outcome: string;
}

/** Sends a case a line. After an error, send them all again: none is decided twice. */
async function submit(js: JetStreamClient): Promise<void> {
  for await (const line of createInterface({ input: process.stdin })) {
    if (line.trim()) await js.publish("gavel.submit", line);
  }
}

/** Prints each verdict. The server keeps the position under the durable name. */
async function subscribe(js: JetStreamClient): Promise<void> {
  const manager = await js.jetstreamManager();
  const { name } = await manager.consumers.add("GAVEL_EVENTS", {
    durable_name: "example-typescript",
    filter_subject: "gavel.events.verdict.>",
    ack_policy: AckPolicy.Explicit,
    ack_wait: nanos(5000),
  });
  const consumer = await js.consumers.get("GAVEL_EVENTS", name);
  for await (const message of await consumer.consume({ max_messages: 1 })) {
    const verdict = message.json<Verdict>();
    // A crash before the acknowledgement repeats the verdict, so key what you do here by playbook and id.
    console.log([verdict.playbook, verdict.id, verdict.outcome].join("\t"));
    message.ack();
  }
}

const command = new Map([
  ["submit", submit],
  ["subscribe", subscribe],
]).get(process.argv[2] ?? "");
if (!command) {
  console.error("usage: submit < cases.jsonl, or subscribe");
  process.exit(1);
}
// This client does not read credentials from the URL.
const url = new URL(process.env.NATS_URL ?? "nats://127.0.0.1:4222");
const [user, pass] = [decodeURIComponent(url.username), decodeURIComponent(url.password)];
const credentials = pass ? { user, pass } : user ? { token: user } : {};
const connection = await connect({ servers: url.host, maxReconnectAttempts: -1, ...credentials });
try {
  await command(jetstream(connection));
} finally {
  await connection.close();
}
