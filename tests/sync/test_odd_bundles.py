"""A well-formed bundle with an odd value is refused with a reason, or leaves a store that every reader can read."""

import gzip
import io
import json
import os
import random
from contextlib import suppress

import pytest

import foldmem
from foldmem.core.facts import Ticket
from foldmem.core.times import now
from foldmem.facts import curator
from foldmem.formats.bundles import read_bundle, write_bundle
from foldmem.store import skills
from foldmem.sync.inbox import take
from foldmem.sync.outbox import next_page

CASES = int(os.environ.get("EXAMPLES", 40))
TEXTS = ["", " ", "\0", "\ud83d", "x" * 300, "[erased]"]
TIMES = ["0001-01-01T00:00:00Z", "9999-12-31T23:59:59.999999Z"]
NUMBERS = [-1, 0, (1 << 53) - 1, 1 << 64]


class Undo(Exception):
    """Rolls the store back for the next value."""


@pytest.fixture
def lines(a):
    session = a.start("price the cart", name="work")
    call = {"id": "c", "function": {"name": "ls", "arguments": "{}"}}
    session.extend([{"role": "user", "content": "carts"}, {"role": "assistant", "content": "", "tool_calls": [call]}])
    session.checkpoint("listed")
    session.rewind(1)
    for write in (a.pin, a.note, a.task, a.master, a.remember):
        write("Carts are priced in cents")
    a.note("another")
    a.nap("0-1", "both")
    a.remember("We like carts", scope="team_memory")
    skill = curator.submit(a._namespace, Ticket(f"ticket_{1:016}", "When: carts", now(), "skill")).fact
    with a._namespace.write():
        skills.record_uses(a._namespace, [skill], "work", 0)
        skills.record_outcome(a._namespace, skills.uses_in(a._namespace, "work")[0][0], "failed")
    return list(map(json.loads, gzip.decompress(write_bundle(next_page(a._namespace, {}).bundle)).splitlines()))


def oddities(value, own_id):
    """The value with one part of it odd."""
    if isinstance(value, dict):
        yield from (value | {key: odd} for key in value for odd in oddities(value[key], own_id))
        yield {}
    elif isinstance(value, list):
        yield from ([odd] for odd in ("", "a \0", "\ud83d", own_id, None, []))
    elif isinstance(value, int):
        yield from NUMBERS
    elif isinstance(value, str) and value.endswith("Z"):
        yield from TIMES
    else:
        yield from (*TEXTS, own_id, *[TIMES[1], NUMBERS[2]] * (value is None))
    yield from (None, [[]])


def read_all(memory):
    memory.status(), memory.brief(), memory.wake(1), memory.context("carts"), memory.skills(), memory.learn()
    memory.export(io.StringIO(), format="markdown")
    for info in memory.sessions():
        memory.session(info.name).window(budget=2_000)
    for fact in memory.facts():
        memory.history(fact.id)
    for ticket in memory.tickets(waiting=True):
        with suppress(foldmem.NotFound):
            memory.accept(ticket.id)
    memory.start().end()
    assert read_bundle(write_bundle(next_page(memory._namespace, {}).bundle))


@pytest.mark.contract
def test_an_odd_value_is_refused_or_harmless(lines, b):
    cases = [(n, odd) for n, line in enumerate(lines) for odd in oddities(line, line.get("id", line.get("name")))]
    taken = 0
    for n, odd in random.Random(0).sample(cases, min(len(cases), CASES)):
        data = gzip.compress("\n".join(map(json.dumps, [*lines[:n], odd, *lines[n + 1 :]])).encode())
        with suppress(Undo), b._namespace.write():
            try:
                take(b._namespace, read_bundle(data))
            except foldmem.BadInput:
                raise Undo from None
            read_all(b)
            taken += 1
            raise Undo
    assert taken > 5


@pytest.mark.parametrize("kind", ["skill-use", "skill-outcome"])
def test_an_operation_needs_what_its_readers_look_for(lines, kind):
    odd = next(line for line in lines if line.get("kind") == kind) | {"detail": {}}
    with pytest.raises(foldmem.BadInput, match=r"line 2: .* is missing"):
        read_bundle(gzip.compress(f"{json.dumps(lines[0])}\n{json.dumps(odd)}".encode()))
