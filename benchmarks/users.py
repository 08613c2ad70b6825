"""Many users in one app: does anything cross, and what does a request cost beside the same request with one user?

python benchmarks/users.py [--users 1000] [--at-once 50]

A request is what an adapter does for one message: it reads the window, searches, remembers a fact in the first round,
and stores the message and its reply. Each user has a word that no other has.
"""

import argparse
import asyncio
import os
import re
import time

from harness import sandbox

import foldmem
from foldmem.integrations import Tools
from foldmem.integrations.openai_agents import FoldmemSession

ROUNDS = 8
BUDGET = 2_000  # Small enough that every conversation folds.
FILLER = "I would like to cook something new this week, and I have a small kitchen. " * 14


async def request(memory: foldmem.Memory, user: int, round_number: int) -> str:
    """Serve one request, and return all that the model would have been shown."""
    session = FoldmemSession("chat", BUDGET, user=f"user-{user}", memory=memory)
    tools = Tools(memory, user=f"user-{user}", session="chat", budget=BUDGET)
    allergy = f"I am allergic to nut{user}x"
    shown = str(await session.get_items())
    await session.add_items([{"role": "user", "content": f"{allergy}. {round_number}: {FILLER}"}])
    if round_number == 0:
        await asyncio.to_thread(tools.call, "remember", {"text": allergy, "key": "allergy"})
    shown += await asyncio.to_thread(tools.call, "search_memory", {"query": "what am I allergic to?"})
    await session.add_items([{"role": "assistant", "content": f"Try recipe {round_number}. {FILLER}"}])
    return shown


async def serve(memory: foldmem.Memory, users: range, at_once: int) -> tuple[float, int]:
    """Return the CPU time of all requests, and how many saw another user's word or missed their own."""
    slots = asyncio.Semaphore(at_once)

    async def is_wrong(user: int, round_number: int) -> bool:
        async with slots:
            shown = await request(memory, user, round_number)
        return set(re.findall(r"nut(\d+)x", shown)) != {str(user)}

    wrong = 0
    start = time.process_time()
    for round_number in range(ROUNDS):
        wrong += sum(await asyncio.gather(*(is_wrong(user, round_number) for user in users)))
    return time.process_time() - start, wrong


async def alone(repeats: int) -> float:
    """Return the CPU time of a request by a single user, in a new store whose connection is warm."""
    seconds = 0.0
    for _ in range(repeats):
        with sandbox(), foldmem.open(namespace="app") as memory:
            await serve(memory, range(1), at_once=1)
            seconds += (await serve(memory, range(1, 2), at_once=1))[0]
    return seconds / (repeats * ROUNDS)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--users", type=int, default=1_000)
    parser.add_argument("--at-once", type=int, default=50)
    options = parser.parse_args()

    before = asyncio.run(alone(25))
    with sandbox(), foldmem.open(namespace="app") as memory:
        seconds, wrong = asyncio.run(serve(memory, range(options.users), options.at_once))
    one = (before + asyncio.run(alone(25))) / 2
    requests = options.users * ROUNDS
    many = seconds / requests
    print(f"{requests:,} requests of {options.users:,} users, {options.at_once} at once, on {os.cpu_count()} cores")
    print(f"requests that saw another user's word or missed their own: {wrong}")
    print(f"CPU for a request: {many * 1e3:.1f} ms, and {one * 1e3:.1f} ms with one user: {many / one:.2f} times")


if __name__ == "__main__":
    main()
