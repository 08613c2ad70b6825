"""Three stores, random writes, erasures and syncs."""

import gzip
import io
import json
import os
import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path

from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import foldmem

SESSIONS = st.sampled_from(["work", "work", "other"])
WORDS = st.sampled_from(["alpaca", "bison", "coyote", "dingo"])
NUMBER = st.integers(0, 50)
STEP = st.one_of(
    *[st.tuples(st.just("capture"), SESSIONS, WORDS)] * 3,
    *[st.tuples(st.just("sync"), st.sampled_from(["hub", "hub", "left", "right"]))] * 5,
    st.tuples(st.sampled_from(["note", "pin", "task", "master", "share", "erase_text"]), WORDS),
    st.tuples(st.just("remember"), WORDS, st.sampled_from([None, "pet", "pet"]), st.booleans()),
    st.tuples(
        st.sampled_from(["rewind", "fork", "end", "checkpoint", "erase_session", "erase_turn"]), SESSIONS, NUMBER
    ),
    st.tuples(st.sampled_from(["unpin", "finish", "accept", "reject", "erase_fact"]), NUMBER),
)


def pick(items, number):
    if not items:
        raise foldmem.NotFound
    return items[number % len(items)]


def act(memory, root, step):
    match step:
        case "sync", hub:
            assert memory.sync(root / hub)[0].problems == []
        case "capture", name, word:
            memory.session(name, create=True).capture("user", f"our pet is the {word}")
        case "remember", word, key, by_person:
            memory.remember(f"Our pet is the {word}", key=key, by_person=by_person)
        case "share", word:
            memory.remember(f"The team likes the {word}", scope="team_memory")
        case ("note" | "pin" | "task" | "master") as method, word:
            getattr(memory, method)(f"feed the {word}")
        case "erase_text", word:
            memory.erase(matching=word)
        case "rewind", name, number:
            memory.session(name).rewind(number % (len(memory.session(name).turns()) + 1))
        case "fork", name, _:
            memory.session(name).fork("other")
        case "end", name, _:
            memory.session(name).end()
        case "checkpoint", name, number:
            memory.session(name).checkpoint(f"bison {number}")
        case "erase_session", name, _:
            memory.erase(session=name)
        case "erase_turn", name, number:
            memory.erase(pick(memory.session(name).turns(), number).id)
        case "erase_fact", number:
            memory.erase(pick(memory.facts(), number).id)
        case "unpin", number:
            memory.unpin(pick(memory.pins(), number).id)
        case "finish", number:
            memory.finish(pick(memory.tasks(), number).id)
        case verdict, number:
            getattr(memory, verdict)(pick(memory.tickets(waiting=True), number).id)


def contents(memory):
    """All that an export holds, less the notes' local numbers."""
    memory.export(text := io.StringIO())
    records = [json.loads(line) for line in text.getvalue().splitlines()]
    return sorted(json.dumps(each | {"number": 0}, sort_keys=True) for each in records)


def texts(memory):
    return {(each.get("id"), each.get("text")) for each in map(json.loads, contents(memory)) if "text" in each}


@settings(max_examples=int(os.environ.get("EXAMPLES", 40)), phases=[Phase.generate])
@given(st.lists(st.tuples(st.integers(0, 2), STEP), min_size=15, max_size=45), st.permutations(range(3)))
def test_three_stores_end_equal(steps, order):
    with ExitStack() as stack:
        root = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        stores = [stack.enter_context(foldmem.open(root / f"{n}.db", "shop")) for n in range(3)]
        for store in stores:
            store._db.run("PRAGMA synchronous = OFF")
        for who, step in steps:
            with suppress(foldmem.NotFound, foldmem.BadInput):
                act(stores[who], root, step)
        before = set().union(*map(texts, stores))

        for _ in range(6):
            reports = [report for n in order for report in stores[n].sync(root / "hub") + stores[n].sync()]
            if not any(report.sent or report.received or report.problems for report in reports):
                break
        else:
            raise AssertionError(f"it does not settle: {reports}")

        differences = [set(contents(store)) ^ set(contents(stores[0])) for store in stores]
        assert not any(differences), differences
        after = dict(texts(stores[0]))
        assert {item for item, _ in before} <= after.keys()
        erased = {item for item, text in before if text == "[erased]"}
        assert all(after[item] == "[erased]" for item in erased)
        bundled = (
            line for path in root.glob("*/*/*.bundle") for line in gzip.decompress(path.read_bytes()).splitlines()
        )
        assert all(each["text"] == "[erased]" for each in map(json.loads, bundled) if each.get("id") in erased)
        keys = [fact.key for fact in stores[0].facts() if fact.key]
        assert len(keys) == len(set(keys))
