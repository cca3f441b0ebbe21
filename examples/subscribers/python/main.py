"""A Gavel producer and subscriber that need only a NATS client.

python main.py submit < cases.jsonl
python main.py subscribe
"""

import asyncio
import contextlib
import json
import os
import sys
from typing import TypedDict

import nats
from nats.js import JetStreamContext
from nats.js.api import ConsumerConfig
from nats.js.errors import ServiceUnavailableError


class Verdict(TypedDict):
    """The part of schemas/result.schema.json that this program uses."""

    id: str
    playbook: str
    outcome: str


async def submit(js: JetStreamContext) -> None:
    """Send a case a line. After an error, send them all again: none is decided twice."""
    while line := await asyncio.to_thread(sys.stdin.buffer.readline):
        if line.strip():
            await js.publish("gavel.submit", line)


async def subscribe(js: JetStreamContext) -> None:
    """Print each verdict. The server keeps the position under the durable name."""
    consumer = await js.pull_subscribe(
        "gavel.events.verdict.>",
        durable="example-python",
        stream="GAVEL_EVENTS",
        config=ConsumerConfig(ack_wait=5),
    )
    while True:
        try:
            messages = await consumer.fetch(1, timeout=5)
        except (TimeoutError, ServiceUnavailableError):
            await asyncio.sleep(0.1)
            continue
        for message in messages:
            verdict: Verdict = json.loads(message.data)
            # A crash before the acknowledgement repeats the verdict, so key what you do here by playbook and id.
            print(verdict["playbook"], verdict["id"], verdict["outcome"], sep="\t", flush=True)
            await message.ack()


async def main() -> None:
    commands = {"submit": submit, "subscribe": subscribe}
    if len(sys.argv) != 2 or sys.argv[1] not in commands:
        sys.exit("usage: submit < cases.jsonl, or subscribe")
    url = os.environ.get("NATS_URL", "nats://127.0.0.1:4222")
    async with await nats.connect(url, max_reconnect_attempts=-1) as connection:
        await commands[sys.argv[1]](connection.jetstream())


if __name__ == "__main__":
    with contextlib.suppress(KeyboardInterrupt):
        asyncio.run(main())
