"""The debate's steps on LangGraph. It reads a case from each line of input, and prints its id once it is decided.

Usage: main.py MODEL_URL POSTGRES_URL
"""

import asyncio
import json
import operator
import sys
from typing import Annotated, Any, TypedDict

import aiohttp
import uvloop
from langgraph.checkpoint.postgres.aio import AsyncPostgresSaver
from langgraph.graph import END, START, StateGraph
from psycopg import AsyncConnection
from psycopg.rows import DictRow, dict_row
from psycopg_pool import AsyncConnectionPool

REPLIES_IN_TWO_ROUNDS = 5


class Debate(TypedDict):
    case: dict[str, Any]
    replies: Annotated[list[str], operator.add]


def graph(http: aiohttp.ClientSession, model_url: str) -> StateGraph[Debate]:
    async def speak(state: Debate) -> dict[str, list[str]]:
        prompt = json.dumps([state["case"], state["replies"][-2:]])
        async with http.post(model_url, json={"messages": [{"role": "user", "content": prompt}]}) as response:
            return {"replies": [(await response.json())["choices"][0]["message"]["content"]]}

    async def converge(state: Debate) -> list[str]:
        return ["facts"] if len(state["replies"]) < REPLIES_IN_TWO_ROUNDS else ["judge", "judge_swapped"]

    steps = StateGraph(Debate)
    for role in ("blue", "red", "facts", "judge", "judge_swapped", "verdict_check"):
        steps.add_node(role, speak)
    steps.add_edge(START, "blue").add_edge("blue", "red").add_edge("facts", "blue")
    steps.add_edge(["judge", "judge_swapped"], "verdict_check").add_edge("verdict_check", END)
    return steps.add_conditional_edges("red", converge)


async def main(model_url: str, postgres_url: str) -> None:
    options = {"autocommit": True, "prepare_threshold": 0, "row_factory": dict_row}
    pool = AsyncConnectionPool(
        postgres_url, connection_class=AsyncConnection[DictRow], kwargs=options, min_size=16, open=False
    )
    lines = asyncio.StreamReader()
    await asyncio.get_running_loop().connect_read_pipe(lambda: asyncio.StreamReaderProtocol(lines), sys.stdin)
    async with pool, aiohttp.ClientSession() as http, asyncio.TaskGroup() as cases:
        await AsyncPostgresSaver(pool).setup()
        steps = graph(http, model_url)
        # A saver runs one statement at a time, so each connection gets its own.
        debates = [steps.compile(checkpointer=AsyncPostgresSaver(pool)) for _ in range(pool.min_size)]

        async def decide(case: dict[str, Any]) -> None:
            debate = debates[hash(case["id"]) % len(debates)]
            await debate.ainvoke(
                Debate(case=case, replies=[]), {"configurable": {"thread_id": case["id"]}}, durability="sync"
            )
            print(case["id"], flush=True)

        async for line in lines:
            cases.create_task(decide(json.loads(line)))


if __name__ == "__main__":
    uvloop.run(main(*sys.argv[1:]))
