"""The `demo` command: a long generated session, captured, folded and unfolded in a throwaway store."""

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

_MODULES = ("cart", "checkout", "invoice", "search", "shipping", "refund", "login", "coupon", "catalog", "review")
_FAULTS = ("rounds totals wrongly", "times out under load", "drops accents", "ignores the time zone", "retries forever")
_FIRST_BUG = 100
_FUNCTIONS_PER_MODULE = 60


@command("foldmem demo")
def demo(call: Call) -> Reply:
    """See it work, on a generated session in a throwaway store."""
    folder = call.stack.enter_context(TemporaryDirectory())
    memory = call.stack.enter_context(foldmem.open(os.path.join(folder, "memory.db"), "demo"))
    session = memory.start("clear the bug list", name="demo")

    random = Random()
    port = random.randrange(20_000, 60_000)
    remark = f"Before I forget: the staging database listens on port {port}, behind the VPN."
    largest_window = _capture_tasks(session, remark, random)

    info = session.info
    window = session.window(BUDGET)
    was_in_window = any(remark in message.text for message in window.parts)
    unfolded = session.unfold(query=QUESTION).turns
    is_in_window = any(message.text == remark for message in session.window(BUDGET).parts)

    before = "still in" if was_in_window else "gone from"
    after = "back in" if is_in_window else "missing from"
    parts: list[Part] = [
        f"1. Captured {counted(info.turns, 'turn')} ({info.tokens:,} tokens) into a throwaway store.",
        f"   The budget is {BUDGET:,} tokens, and the window never held more than {largest_window:,}.\n",
        f"2. The last {window.turns} turns are in the window. This map stands for the rest:\n",
        window.parts[0].text,
        f'\n3. An early remark is {before} the window. Unfolding "{QUESTION}":\n',
        *map(framed_turn, unfolded),
        f"\nThat is the exact text, and it is {after} the window.",
    ]
    data = {
        "turns": info.turns,
        "tokens": info.tokens,
        "budget": BUDGET,
        "largest_window": largest_window,
        "unfolded": unfolded,
    }
    return Reply(data, parts)


def _capture_tasks(session: "foldmem.Session", remark: str, random: Random) -> int:
    """Capture every task, with the remark after the second. Return the most tokens that the window held."""
    largest_window = 0
    for number in range(TASKS):
        session.extend(_task(number, random))
        if number == 1:
            session.capture("user", remark)
        largest_window = max(largest_window, session.window(BUDGET).tokens)
    return largest_window


def _task(number: int, random: Random) -> Iterator[dict[str, Any]]:
    """Yield the messages of one made-up bug fix: the request, three commands with their output, and the reply."""
    bug = _FIRST_BUG + number
    module = random.choice(_MODULES)
    fault = random.choice(_FAULTS)
    outputs = {
        f"cat shop/{module}.py": _source_code(module, random),
        f"pytest tests/test_{module}.py": f"AssertionError: {module} {fault}\n1 failed",
        f"git apply fixes/{bug}.patch && pytest -q": f"{random.randrange(40, 90)} passed",
    }
    yield {"role": "user", "content": f"Bug {bug}: {module} {fault}. Please fix it."}
    for step, (command_line, output) in enumerate(outputs.items()):
        tool_call = {"id": f"call_{number}_{step}", "name": "bash", "input": {"command": command_line}}
        yield {"role": "assistant", "content": "", "tool_calls": [tool_call]}
        yield {"role": "tool", "content": output, "tool_call_id": tool_call["id"]}
    yield {"role": "assistant", "content": f"Fixed bug {bug} in shop/{module}.py, and the tests pass."}


def _source_code(module: str, random: Random) -> str:
    functions = []
    for step in range(_FUNCTIONS_PER_MODULE):
        functions.append(f"def {module}_step_{step}(order):\n    return order.total * {random.random():.4f}")
    return "\n".join(functions)
