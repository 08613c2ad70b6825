import asyncio
import inspect
import sqlite3
import threading
from contextlib import closing

import pytest

import foldmem
from foldmem import aio
from foldmem.conversation import append
from foldmem.store.database import Database

PAIR = [{"role": "user", "content": "one"}, {"role": "assistant", "content": "two"}]


def public(kind):
    return {name: member for name, member in inspect.getmembers(kind) if not name.startswith("_")}


def parameters(function):
    return list(inspect.signature(function).parameters.values())


@pytest.mark.parametrize(("plain", "twin"), [(foldmem.Memory, aio.AsyncMemory), (foldmem.Session, aio.AsyncSession)])
def test_every_method_has_an_async_twin_with_its_signature(plain, twin):
    assert public(twin).keys() - {"name"} == public(plain).keys(), "Give each a line in aio.py."
    for name, member in public(plain).items():
        if inspect.isfunction(member):
            assert inspect.iscoroutinefunction(getattr(twin, name))
            assert parameters(getattr(twin, name)) == parameters(member)
    assert [each.name for each in parameters(aio.open)] == [each.name for each in parameters(foldmem.open)]


@pytest.mark.contract
def test_both_libraries_use_one_store(memory):
    async def main():
        async with aio.open() as opened:
            session = await opened.start("chat", name="chat", metadata={"plan": "free"})
            await session.extend(PAIR)
            fork = await session.fork("other")
            assert (fork.name, (await fork.info).turns) == ("other", 2)
            assert (await session.metadata, await opened.namespace) == ({"plan": "free"}, "shop")
            async with await opened.for_user("alice") as alice:
                assert (alice.user, await alice.search("one")) == ("alice", [])
            with pytest.raises(foldmem.NotFound):
                await opened.session("missing")
        with pytest.raises(foldmem.StoreError, match="closed"):
            await opened.sessions()

    asyncio.run(main())
    assert [turn.text for turn in memory.session("chat").turns()] == ["one", "two"]


def test_no_statement_runs_on_the_event_loop(monkeypatch):
    threads = set()
    cursor = Database._cursor

    def watched(*arguments):
        threads.add(threading.current_thread())
        return cursor(*arguments)

    async def main():
        opened = await aio.open()
        session = await (await opened.for_user("bob")).session("chat", create=True)
        await session.extend(PAIR)
        await asyncio.gather(session.window(), session.info, session.metadata, opened.namespace, opened.search("one"))
        await opened.close()

    monkeypatch.setattr(Database, "_cursor", watched)
    asyncio.run(main())
    assert threads
    assert threading.main_thread() not in threads


@pytest.mark.sqlite
def test_the_loop_goes_on_while_a_write_waits_for_another_process(home):
    async def main():
        async with aio.open() as opened:
            session = await opened.start()
            with closing(sqlite3.connect(home / "memory.db", isolation_level=None)) as other:
                other.execute("BEGIN IMMEDIATE")
                writes = asyncio.gather(*(session.capture("user", "hello") for _ in range(50)))
                await asyncio.sleep(0.05)
                assert await asyncio.to_thread(lambda: "free") == "free"
                assert not writes.done()
                other.execute("COMMIT")
            return len(await writes)

    assert asyncio.run(main()) == 50


@pytest.mark.contract
def test_a_cancelled_call_leaves_a_whole_write_or_none(memory, monkeypatch):
    midway, go_on = threading.Event(), threading.Event()
    add = append.turns.add

    def pausing(*arguments):
        position = add(*arguments)
        midway.set()
        go_on.wait()
        return position

    async def main():
        async with aio.open() as opened:
            session = await opened.start(name="chat")
            calls = [asyncio.ensure_future(session.extend(PAIR)) for _ in range(30)]
            await asyncio.to_thread(midway.wait)
            for call in calls:
                call.cancel()
            await asyncio.wait(calls)
            go_on.set()

    monkeypatch.setattr(append.turns, "add", pausing)
    asyncio.run(main())
    texts = [turn.text for turn in memory.session("chat").turns()]
    assert 0 < len(texts) < 60
    assert texts == ["one", "two"] * (len(texts) // 2)
