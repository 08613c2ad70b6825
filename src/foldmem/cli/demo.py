"""`demo`: a long generated session, captured, folded and unfolded in a throwaway store."""

import os
from collections.abc import Iterator
from random import Random
from tempfile import TemporaryDirectory
from typing import Any

import foldmem
from foldmem.cli.command import Call, command
from foldmem.cli.output import Reply
from foldmem.core.text import counted
from foldmem.display.pages import Part, framed_turn

BUDGET = 8_000
TASKS = 120
QUESTION = "staging database port"

_PARTS = ("cart", "checkout", "invoice", "search", "shipping", "refund", "login", "coupon", "catalog", "review")
_FAULTS = ("rounds totals wrongly", "times out under load", "drops accents", "ignores the time zone", "retries forever")


@command("foldmem demo")
def demo(call: Call) -> Reply:
    """See it work, on a generated session in a throwaway store."""
    dice = Random()
    detail = f"Before I forget: the staging database listens on port {dice.randrange(20_000, 60_000)}, behind the VPN."
    with TemporaryDirectory() as folder, foldmem.open(os.path.join(folder, "memory.db"), "demo") as memory:
        session = memory.start("clear the bug list", name="demo")
        largest = 0
        for task in range(TASKS):
            session.extend(_task(task, dice))
            if task == 1:
                session.capture("user", detail)
            largest = max(largest, session.window(BUDGET).tokens)
        info, window = session.info, session.window(BUDGET)
        was_there = any(detail in part.text for part in window.parts)
        found = session.unfold(query=QUESTION).turns
        is_back = any(part.text == detail for part in session.window(BUDGET).parts)
    text: list[Part] = [
        f"1. Captured {counted(info.turns, 'turn')} ({info.tokens:,} tokens) into a throwaway store.",
        f"   The budget is {BUDGET:,} tokens, and the window never held more than {largest:,}.\n",
        f"2. The last {window.turns} turns are in the window. This map stands for the rest:\n",
        window.parts[0].text,
        f'\n3. An early remark is {"still in" if was_there else "gone from"} the window. Unfolding "{QUESTION}":\n',
        *map(framed_turn, found),
        f"\nThat is the exact text, and it is {'back in' if is_back else 'missing from'} the window.",
    ]
    data = {"turns": info.turns, "tokens": info.tokens, "budget": BUDGET, "largest_window": largest, "unfolded": found}
    return Reply(data, text)


def _task(number: int, dice: Random) -> Iterator[dict[str, Any]]:
    part, fault = dice.choice(_PARTS), dice.choice(_FAULTS)
    source = "\n".join(f"def {part}_step_{n}(order):\n    return order.total * {dice.random():.4f}" for n in range(60))
    yield {"role": "user", "content": f"Bug {100 + number}: {part} {fault}. Please fix it."}
    for step, (line, result) in enumerate(
        [
            (f"cat shop/{part}.py", source),
            (f"pytest tests/test_{part}.py", f"AssertionError: {part} {fault}\n1 failed"),
            (f"git apply fixes/{100 + number}.patch && pytest -q", f"{dice.randrange(40, 90)} passed"),
        ]
    ):
        call = {"id": f"call_{number}_{step}", "name": "bash", "input": {"command": line}}
        yield {"role": "assistant", "content": "", "tool_calls": [call]}
        yield {"role": "tool", "content": result, "tool_call_id": call["id"]}
    yield {"role": "assistant", "content": f"Fixed bug {100 + number} in shop/{part}.py, and the tests pass."}
