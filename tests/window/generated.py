"""A long coding session, generated from a seed, as lines of the plain transcript format.

It has what makes real sessions hard to fold: requests written from one template, whole files as tool output, a
few outputs larger than a small budget, parallel calls, failed tests, repeated prompts, and text that is not ASCII.
"""

from datetime import UTC, datetime, timedelta
from itertools import product
from random import Random

MODULES = ("cart", "checkout", "invoice", "search", "shipping", "refund", "login", "coupon", "catalog", "review")
FAULTS = ("rounds half down", "times out under load", "drops the é in café", "ignores the time zone", "retries forever")
NAMES = ("order", "total", "price", "customer", "region", "discount", "items", "currency", "weight", "status")
REMARKS = ("Let me look at the code.", "That narrows it down.", "I will check the callers too.", "", "")
# Only the first request mentions this.
FIRST_DETAIL = "The staging database listens on port 54329, behind the VPN."


def coding_session(seed):
    """Return the lines of one session named `long`, which fixes each fault in each module."""
    dice = Random(seed)
    bugs = list(product(MODULES, FAULTS))
    dice.shuffle(bugs)
    lines = []
    for number, (module, fault) in enumerate(bugs, start=101):
        lines += _task(dice, number, module, fault)
    lines[0]["text"] += f"\n{FIRST_DETAIL}"

    moment = datetime(2026, 3, 2, 9, tzinfo=UTC)
    for line in lines:
        moment += timedelta(seconds=dice.randrange(2, 240))
        line.update(session="long", at=moment.isoformat())
    return lines


def _task(dice, number, module, fault):
    path = f"shop/{module}.py"
    test = f"pytest tests/test_{module}.py -q"
    request = f"<pr_description>\nPlease fix this bug:\nBug {number}: {module} {fault}\n</pr_description>"
    lines = [{"role": "user", "text": request}]

    def call(*uses):
        """Add a reply that makes these calls, each a tool's name, its input and its output, and then the results."""
        calls = []
        results = []
        for name, arguments, output in uses:
            call_id = f"call_{number}_{len(lines)}_{len(calls)}"
            calls.append({"id": call_id, "name": name, "input": arguments})
            results.append({"role": "tool", "text": output, "tool_call_id": call_id})
        lines.extend([{"role": "assistant", "text": dice.choice(REMARKS), "tool_calls": calls}, *results])

    def read(name):
        functions = 400 if dice.random() < 0.04 else dice.randrange(10, 90)
        return "Read", {"file_path": f"shop/{name}.py"}, _source(dice, functions)

    call(read(module))
    for _ in range(dice.randrange(1, 4)):
        call(("Bash", {"command": f"grep -rn {dice.choice(NAMES)} shop | head"}, _source(dice, 3)))
        call(*map(read, dice.sample(MODULES, dice.randrange(1, 3))))
    for attempt in range(dice.randrange(1, 4)):
        failure = f"{_source(dice, 2)}\nE   AssertionError: {module} {fault}\n1 failed, {dice.randrange(9, 60)} passed"
        call(("Bash", {"command": f"cd /srv/shop\n{test}"}, failure))
        call(("Edit", {"file_path": path, "old_string": _source(dice, 1), "new_string": _source(dice, 2)}, "Edited."))
        if attempt == 1:
            lines.append({"role": "assistant", "text": "That was not enough. Shall I go on?"})
            lines.append({"role": "user", "text": "continue"})
    call(("Bash", {"command": test}, f"{dice.randrange(10, 61)} passed"))
    lines.append({"role": "assistant", "text": f"Fixed bug {number} in {path}, and the tests pass ✓"})
    return lines


def _source(dice, functions):
    definitions = []
    for _ in range(functions):
        first, second = dice.sample(NAMES, 2)
        definitions.append(f"def {first}_by_{second}({first}):\n    return {first}.{second} * {dice.random():.4f}\n")
    return "\n".join(definitions)
