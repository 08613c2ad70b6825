"""A made-up project with something on every page of the dashboard."""

from datetime import timedelta
from random import Random

from skills.stories import fumble

from foldmem.conversation.append import NewTurn, append
from foldmem.core.ids import make_id
from foldmem.core.records import SessionInfo
from foldmem.core.times import now
from foldmem.core.turns import Message, ToolCall

PARTS = "cart checkout invoice search shipping refund login coupon catalog"
FAULTS = "rounds totals wrongly", "times out under load", "drops accents", "ignores the time zone", "retries forever"
REMARK = "Orders live in PostgreSQL now. The staging database listens on port 41872, behind the VPN."


def furnish(memory, bugs=40):
    dice = Random(7)
    for name, goal, count, days in (
        ("coupons", "Add stacking rules for coupons", 2, 9),
        ("runners", "Move CI to the new runners", 1, 4),
        ("bug-list", "Clear the checkout bug list", bugs, 1),
    ):
        host = "codex" if name == "runners" else "claude-code"
        info = SessionInfo(name, now(), now(), goal, host=host, model="claude-sonnet-4-0", context_size=64_000)
        messages = [message for number in range(count) for message in _bug(101 + number + days, dice)]
        messages[8:8] = [Message("user", REMARK), Message("assistant", "Noted.")] * (name == "bug-list")
        turns = [NewTurn(Message("user", goal), now() - timedelta(days)), *_metered(messages, now() - timedelta(days))]
        turns = [turn._replace(id=make_id("turn", name, str(number))) for number, turn in enumerate(turns)]
        append(memory._namespace, info._replace(branch=name, last_active=turns[0].at), turns)
    for number in range(37):
        if merge := memory.note(f"bug {102 + number}: {dice.choice(PARTS.split())} {dice.choice(FAULTS)}; fixed").merge:
            memory.nap(merge.block, "fixes around totals, time zones and retries")
    memory.pin("The payment flow is frozen until the audit.")
    memory.remember("Orders live in MySQL", key="orders-db", by_person=True)
    memory.remember("Orders live in PostgreSQL now", key="orders-db", session="bug-list", by_person=True)
    memory.remember("Prices are rounded half-up", key="rounding", by_person=True)
    memory.decision("Cache sessions in Redis", accepted=False, reason="one more service to run", by_person=True)
    memory.remember("The test suite takes nine minutes", expires="30d")
    memory.remember("Prices are rounded half-even", key="rounding", agent="codex")
    memory.remember("The staging database listens on port 41872", scope="team_memory", agent="claude-code")
    memory.start("Build the invoice PDFs for March", name="invoices")
    append(memory._namespace, "invoices", [NewTurn(message) for message in fumble()])
    memory.learn("invoices")


def _bug(number, dice):
    part, fault = dice.choice(PARTS.split()), dice.choice(FAULTS)
    source = "\n".join(f"def {part}_step_{n}(order):\n    return order.total * {dice.random():.4f}" for n in range(150))
    yield Message("user", f"Bug {number}: {part} {fault}. Please fix it.")
    steps = [
        (f"cat shop/{part}.py", source[: dice.randrange(3_000, 9_000)]),
        (f"pytest tests/test_{part}.py", f"AssertionError: {part} {fault}\n1 failed"),
        (None, "Edited."),
        ("pytest -q", f"{dice.randrange(40, 90)} passed"),
    ]
    edit = {"file_path": f"shop/{part}.py", "old_string": "order.total", "new_string": "total(order)"}
    for step, (command, output) in enumerate(steps):
        tool, arguments = ("bash", {"command": command}) if command else ("Edit", edit)
        yield Message("assistant", "", (ToolCall(f"call_{number}_{step}", tool, arguments),))
        yield Message("tool", output, tool_call_id=f"call_{number}_{step}")
    yield Message("assistant", f"Fixed bug {number} in shop/{part}.py, and the tests pass.")


def _metered(messages, start):
    used = 6_000
    for number, message in enumerate(messages):
        before, used = used, 21_000 if used > 51_000 else used + 60 + len(message.text) // 3
        usage = {"input": used, "cached": before if before < used else 0, "output": 120}
        meta = {"model": "claude-sonnet-4-0", "usage": usage} if message.role == "assistant" else None
        yield NewTurn(message._replace(meta=meta), start + timedelta(seconds=40 * number))
