"""Random writes, erasures and syncs for Hypothesis to apply to stores, and ways to compare the stores."""

import io
import json
import os
from contextlib import contextmanager

from hypothesis import strategies as st

import foldmem
from foldmem.core.facts import Ticket
from foldmem.core.ids import make_id
from foldmem.core.times import now
from foldmem.facts import curator
from foldmem.store import injections, peers, skills

SESSIONS = st.sampled_from(["work", "work", "other"])
WORDS = st.sampled_from(["alpaca", "bison", "coyote", "dingo"])
NUMBER = st.integers(0, 50)
HUBS = st.sampled_from(["hub", "hub", "left", "right"])
WRITES = (
    *[st.tuples(st.just("capture"), SESSIONS, WORDS, st.integers(1, 4))] * 3,
    st.tuples(st.sampled_from(["note", "note", "pin", "task", "master", "share", "skill", "erase_text"]), WORDS),
    st.tuples(st.just("remember"), WORDS, st.sampled_from([None, "pet", "pet"]), st.booleans()),
    st.tuples(
        st.sampled_from(["rewind", "fork", "end", "checkpoint", "erase_session", "erase_turn", "mute"]),
        SESSIONS,
        NUMBER,
    ),
    st.tuples(
        st.sampled_from(["unpin", "finish", "accept", "reject", "erase_fact", "nap", "forget", "use", "retire"]), NUMBER
    ),
    st.tuples(st.just("mute_lasting"), NUMBER),
)
SYNCS = (*[st.tuples(st.just("sync"), HUBS)] * 4, *[st.tuples(st.just("sync_early"), HUBS, NUMBER)] * 2)


def pick(items, number):
    if not items:
        raise foldmem.NotFound
    return items[number % len(items)]


@contextmanager
def held_back(memory, folder, mask):
    """Some of the bundles that it has not read are still on their way."""
    with memory._namespace.read():
        known = {folder / name for name in peers.bundles(memory._namespace, str(folder))}
    unread = sorted(set(folder.glob("*/*.bundle")) - known, key=lambda path: path.name)
    late = [path.rename(path.with_suffix(".late")) for n, path in enumerate(unread) if mask >> n % 5 & 1]
    yield
    for path in late:
        path.rename(path.with_suffix(".bundle"))


def act(memory, root, step):
    match step:
        case "sync", hub:
            assert memory.sync(root / hub)[0].problems == []
        case "sync_early", hub, number:
            with held_back(memory, root / hub, number):
                assert all("has not come yet" in problem for problem in memory.sync(root / hub)[0].problems)
        case "capture", name, word, count:
            memory.session(name, create=True).extend([{"role": "user", "content": f"our pet is the {word}"}] * count)
        case "skill", word:
            made = Ticket(make_id("ticket", os.urandom(8).hex()), f"When: feed the {word}", now(), "skill", key=word)
            curator.submit(memory._namespace, made._replace(reason="it worked"))
        case "use", number:
            with memory._namespace.write():
                skills.record_uses(memory._namespace, [pick(memory.skills(), number).id], "work", number)
        case "retire", number:
            memory.retire_skill(pick(memory.skills(retired=True), number).id, number % 2)
        case "mute", name, number:
            memory.mute(pick(memory.session(name).turns(), number // 8).id, number % 2)
        case "mute_lasting", number:
            memory.mute(pick([*memory.facts(), *memory.skills(), *memory.pins()], number // 4).id, number % 4)
        case "nap", _:
            due = pick([memory.nap()] * bool(memory.nap()), 0)
            memory.nap(due.block, " and ".join(half.text for half in due.halves))
        case "forget", _:
            memory.forget("0-1")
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
    """All that an export holds, less the notes' local numbers and the summaries that depend on them."""
    memory.export(text := io.StringIO())
    records = [each for each in map(json.loads, text.getvalue().splitlines()) if each.get("type") != "summary"]
    return sorted(json.dumps(each | {"number": 0}, sort_keys=True) for each in records)


def views(memory):
    with memory._namespace.read():
        return injections.muted(memory._namespace), memory.skills(retired=True), memory.pins(), memory.master()


def texts(memory):
    return {(each.get("id"), each.get("text")) for each in map(json.loads, contents(memory)) if "text" in each}
