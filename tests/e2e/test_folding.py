"""Folding inside the real hosts, against a model that has a context limit and the provider's rules. See run.sh."""

import re

import pytest
from e2e.long_tasks import LIMIT, LimitedClaude, LimitedOpencode, WrappedCodex, output

PIN = "Never deploy the shop on a Friday."
RULE = "Prices are always in cents."
TASK = "Print every step, and leave tax.py alone."
STEPS = 80

each_host = pytest.mark.parametrize(
    "driver", [LimitedClaude, LimitedOpencode, WrappedCodex], ids=lambda each: each.name
)


@pytest.fixture
def folding(started, foldmem):
    def install(driver):
        host = started(driver)
        foldmem("install", host.name, "--yes", "--fold")
        return host

    return install


def stored(memory):
    return [turn for each in memory.sessions() for turn in memory.session(each.name).turns()]


@each_host
def test_one_turn_runs_to_five_times_the_limit_and_its_start_unfolds(driver, folding, foldmem, memory):
    host = folding(driver)
    foldmem("pin", PIN)
    with open("AGENTS.md", "w") as file:
        file.write(RULE)
    found = []

    def plan():
        yield from host.steps(range(STEPS))
        yield from host.unfold_first_output(found)

    host.work(TASK, plan())
    first_turn = list(host.seen)
    host.work("What did the first step print?", host.unfold_first_output(found))
    foldmem("import")

    assert (host.summaries, host.refused) == (0, [])
    assert STEPS * len(output(0)) / 4 > 5 * LIMIT
    assert [output(0) in text for text in found] == [True, True]
    for request in first_turn:
        assert any(TASK in message.text for message in request.messages if message.role == "user")
        assert RULE in request.text
        assert PIN in request.text
        assert len(re.findall("folded turns, oldest first: unfold", request.text)) <= 1
    turns = stored(memory)
    assert [turn.text.strip() for turn in turns if turn.role == "user"] == [TASK, "What did the first step print?"]
    for step in range(STEPS):
        assert sum(turn.text.startswith(f"step {step} printed line 1 ") for turn in turns) == 1
