"""Folding inside the real hosts, against a model that has a context limit and the provider's rules. See run.sh."""

import re
import shutil
import sqlite3
from contextlib import ExitStack, closing
from itertools import chain
from pathlib import Path

import pytest
from e2e.long_tasks import (
    LIMIT,
    LimitedClaude,
    LimitedOpencode,
    WrappedClaude,
    WrappedCodex,
    WrappedCodexOnOpenAI,
    output,
)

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
    by_id = {turn.id: turn for each in memory.sessions() for turn in memory.session(each.name).turns()}
    return list(by_id.values())


def times_stored(memory, steps):
    texts = [turn.text for turn in stored(memory) if turn.role == "tool" and "<foldmem-" not in turn.text]
    return {sum(f"step {step} printed line 1 " in text for text in texts) for step in steps}


def installed_as_a_link():
    """Make the hosts start foldmem through a link that a test can remove, and return that."""
    program = shutil.which("foldmem")
    link = Path.home() / "foldmem"
    link.symlink_to(program)
    for path in Path.home().rglob("*"):
        if path.suffix in (".js", ".json", ".toml"):
            path.write_text(path.read_text().replace(program, str(link)))
    return link


def maps_in(request):
    return re.findall(r"(?s)<foldmem-\w+ folded turns.*?</foldmem-", request.text)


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
        assert len(maps_in(request)) <= 1
    prompts = [turn.text.strip() for turn in stored(memory) if turn.role == "user"]
    assert prompts == [TASK, "What did the first step print?"]
    assert times_stored(memory, range(STEPS)) == {1}


@each_host
def test_a_fork_keeps_its_fold_and_is_folded_further(driver, folding, foldmem, memory):
    host = folding(driver)
    host.work(TASK, host.steps(range(7)))
    long_prompt = "Go on, with these in mind:\n" + output(99) * 2  # The fold comes with the prompt.
    host.work(long_prompt, iter(()))
    before_fork = host.seen[-1]
    assert maps_in(before_fork)
    found = []

    start = len(host.seen)
    host.work(
        "Print the rest.", chain(host.steps(range(7, 20)), host.unfold_first_output(found)), *host.fork_arguments()
    )
    foldmem("import")

    assert (host.summaries, host.refused) == (0, [])
    assert maps_in(host.seen[start]) == maps_in(before_fork)
    assert output(0) in found[0]
    assert times_stored(memory, range(20)) == {1}
    assert [turn.text[:6] for turn in stored(memory) if turn.role == "user"].count("Go on,") == 1


@each_host
def test_a_subagent_is_folded_too(driver, folding, foldmem, memory):
    host = folding(driver)
    found = []
    host.subagent_plan = chain(host.steps(range(1, 20)), host.unfold_first_output(found))

    host.work(TASK, chain(host.steps(range(1)), host.delegate()))
    foldmem("import")

    assert (host.summaries, host.refused) == (0, [])
    inherits_turns = driver is WrappedCodex
    assert output(0 if inherits_turns else 1) in found[0]
    assert max(len(maps_in(request)) for request in host.seen) == 1
    assert times_stored(memory, range(20)) == {1}


def test_compact_folds_unless_it_is_told_what_to_keep(folding):
    host = folding(LimitedClaude)
    host.work(TASK, host.steps(range(4)))

    host.work("/compact", iter(()))
    host.work("What is next?", iter(()))
    assert (host.summaries, len(maps_in(host.seen[-1]))) == (0, 1)

    host.work("/compact keep the plan", iter(()))
    host.work("What is next?", iter(()))
    assert (host.summaries, len(maps_in(host.seen[-1]))) == (1, 1)


@pytest.mark.parametrize(("driver", "is_installed"), [(WrappedClaude, True), (WrappedCodexOnOpenAI, False)])
def test_wrap_folds_without_a_mod_and_without_an_install(driver, is_installed, started, foldmem, memory):
    host = started(driver)
    if is_installed:
        foldmem("install", host.name, "--yes")
    found = []

    host.work(TASK, chain(host.steps(range(20)), host.unfold_first_output(found)))
    foldmem("import")

    assert (host.summaries, host.refused) == (0, [])
    assert output(0) in found[0]
    assert times_stored(memory, range(20)) == {1}


@each_host
@pytest.mark.parametrize("fault", ["locked", "damaged", "removed"])
def test_a_task_finishes_though_foldmem_breaks_after_the_first_folds(fault, driver, folding, home):
    host = folding(driver)
    program = installed_as_a_link()

    def plan(stack):
        yield from host.steps(range(18))
        if fault == "locked":
            stack.enter_context(closing(sqlite3.connect(home / "memory.db", check_same_thread=False))).execute(
                "BEGIN IMMEDIATE"
            )
        elif fault == "damaged":
            for path in home.glob("memory.db*"):
                path.write_bytes(b"not a database" * 100)
        else:
            program.unlink()
        yield from host.steps(range(18, 32))

    with ExitStack() as stack:
        host.work(TASK, plan(stack))

    is_proxy_running = (driver, fault) == (WrappedCodex, "removed")
    assert host.summaries > 0 or is_proxy_running
    assert any(maps_in(request) for request in host.seen)
