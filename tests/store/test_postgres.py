"""What is particular to PostgreSQL. The tests marked `contract` cover the rest."""

import os
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest
from postgres import INITDB, Cluster

import foldmem
from foldmem.api.base import confined
from foldmem.machine.settings import Settings
from foldmem.store.connect import connect
from foldmem.store.database import BLOBS
from foldmem.store.open_namespace import OpenNamespace
from foldmem.store.schema import CACHE_TABLES, LOG_TABLES


@pytest.fixture
def memory(postgres_url):
    with foldmem.open(postgres_url, "shop") as opened:
        yield opened


def test_writers_that_all_start_at_once_lose_nothing(postgres_url):
    def write(writer):
        with foldmem.open(postgres_url, "shop") as memory:
            for n in range(10):
                memory.session("work", create=True).capture("user", f"{writer} {n}")
                memory.note(f"{writer} {n}")

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(write, range(6)))
    with foldmem.open(postgres_url, "shop") as memory:
        assert [turn.number for turn in memory.session("work").turns()] == list(range(1, 61))
        assert [note.number for note in memory.wake()] == list(range(60))


def test_a_writer_holds_only_its_own_namespace(memory, postgres_url):
    memory.note("one")
    confined(memory, "blog").note("one")
    other = connect(postgres_url, wait=0.05)
    with memory._namespace.write():
        with OpenNamespace(other, "blog", Settings()).write():
            pass
        with (
            pytest.raises(foldmem.StoreError, match="Another writer"),
            OpenNamespace(other, "shop", Settings()).write(),
        ):
            pass
    other.close()


def test_erased_text_is_in_no_table_and_no_statistic(memory):
    memory.start("find zyxwvut").extend([{"role": "user", "content": "zyxwvut"}] * 20)
    memory.remember("The word is zyxwvut")
    memory._namespace.db.run("ANALYZE")

    def holders():
        select = "SELECT count(*) FROM {} t WHERE t::text LIKE '%zyxwvut%' OR t::text LIKE ?"
        tables = (*LOG_TABLES, *CACHE_TABLES, "pg_stats")
        return {table for table in tables if memory._namespace.db.value(select.format(table), f"%{b'zyxwvut'.hex()}%")}

    assert holders() == {"sessions", "bodies", "records", "terms", "work_requests", "work_sessions"}
    assert any("write-ahead log" in place for place in memory.erase(matching="zyxwvut").copies)
    assert holders() == set()


def test_repair_and_gc_work_without_a_file(memory):
    memory.start().capture("user", "carts are priced in cents")
    memory._namespace.db.run("DELETE FROM terms")
    assert memory.repair().backup is None
    memory.gc()
    assert memory.search("cents")


@pytest.mark.skipif(not INITDB, reason="PostgreSQL's server is not installed")
def test_a_crash_of_the_server_loses_nothing_and_the_connection_comes_back():
    with Cluster() as cluster, foldmem.open(cluster.url, "shop") as memory:
        memory.note("before")
        cluster.stop(immediate=True)
        with pytest.raises(foldmem.StoreError, match="Check the URL and the server"):
            memory.note("during")
        cluster.start()
        assert [note.text for note in memory.wake()] == ["before"]


def test_a_password_is_never_shown(postgres_url, cli):
    os.environ["FOLDMEM_URL"] = url = postgres_url.replace("foldmem@", "foldmem:hunter2@")
    shown = [cli("status"), cli("config", "list"), cli("config", "get", "url", "--json"), cli("doctor")]
    assert "postgresql://127.0.0.1" in shown[0].out
    for os.environ["FOLDMEM_URL"] in (f"{url}_missing", f"{url}?no=1", url.replace("hunter2", "hunter2%zz")):
        shown.append(cli("status"))
        assert shown[-1].code == 1
    assert "hunter2" not in str(shown)


def test_a_newer_store_is_refused(memory, postgres_url):
    memory._namespace.db.run("INSERT INTO format VALUES (999)")
    with pytest.raises(foldmem.StoreError, match="newer foldmem"):
        foldmem.open(postgres_url)


def test_a_role_without_rights_is_told_which_it_needs(memory, postgres_url):
    memory._namespace.db.run("DROP ROLE IF EXISTS guest; CREATE ROLE guest LOGIN")
    with pytest.raises(foldmem.StoreError, match="owner of a schema named foldmem"):
        foldmem.open(postgres_url.replace("foldmem@", "guest@"))


def test_odd_text_in_a_name_is_refused(memory):
    for name in ("nul \0", "half \ud83d"):
        with pytest.raises(foldmem.BadInput, match="Check what was given"):
            memory.why(name)


def test_an_erasure_waits_for_the_writers_of_what_it_shares_with_them(memory, postgres_url):
    fact = memory.remember("I like tea", scope="user_identity", by_person=True).fact
    memory._namespace.db.run("SET lock_timeout = 50")
    other = connect(postgres_url)
    for lock in (OpenNamespace(other, "user", Settings()).row, BLOBS):
        with other.write():
            other.exclude_writers(lock)
            with pytest.raises(foldmem.StoreError, match="Another writer"):
                memory.erase(fact)
    other.close()


def test_of_two_merges_that_cross_one_fails_whole_and_says_so(memory, postgres_url):
    memory.note("for the shop")
    confined(memory, "blog").note("for the blog")
    both_hold_one = Barrier(2)

    def merge(target, source):
        with foldmem.open(postgres_url, target) as own:
            try:
                with own._namespace.write():
                    both_hold_one.wait(60)
                    own.merge(source)
            except foldmem.StoreError as error:
                return str(error)
        return ""

    with ThreadPoolExecutor(2) as pool:
        passed, failed = sorted(pool.map(merge, ("shop", "blog"), ("blog", "shop")))
    assert (passed, "Nothing was written; try again" in failed) == ("", True)
    assert sorted(note.text for note in memory.wake()) == ["for the blog", "for the shop"]
