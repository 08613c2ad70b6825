"""An acknowledged write is on disk, whatever other processes do. A store that cannot be used is left alone."""

import os
import random
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

import foldmem
from foldmem.store import schema

WRITER = """
import sys
from foldmem.cli.main import main
for n in range(int(sys.argv[2])):
    assert main(["capture", "--text", f"writer {sys.argv[1]} turn {n}"]) == 0
"""


def writer(name, turns):
    command = [sys.executable, "-c", WRITER, str(name), str(turns)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def test_twenty_writers_on_a_new_store_lose_nothing():
    writers = [writer(name, 25) for name in range(20)]
    assert [process.communicate()[1] for process in writers] == [""] * 20
    with foldmem.open() as memory:
        assert len(memory.sessions()) == 1
        texts = [turn.text for turn in memory.session().turns()]
    assert sorted(texts) == sorted(f"writer {name} turn {n}" for name in range(20) for n in range(25))


def test_killed_writers_lose_no_acknowledged_turn():
    acknowledged = set()
    for attempt in range(4):
        for process in [writer(f"{attempt}.{name}", 10_000) for name in range(3)]:
            first = process.stdout.readline()
            time.sleep(random.uniform(0, 0.15))
            process.kill()
            acknowledged |= {word for word in (first + process.stdout.read()).split() if word.startswith("turn_")}
            process.communicate()
    with foldmem.open() as memory:
        assert len(acknowledged) >= 12
        assert acknowledged <= {turn.id for turn in memory.session().turns()}
        assert memory.repair().problems == []


def test_threads_may_share_a_memory(session):
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda n: (session.capture("user", f"{n} " * 99), session.window(2_000)), range(80)))
    assert session.info.turns == 80


def test_a_full_disk_is_an_error_that_loses_nothing(memory, session):
    kept = session.capture("user", "before")
    memory._namespace.db.value(f"PRAGMA max_page_count = {memory._namespace.db.value('PRAGMA page_count')}")
    with pytest.raises(foldmem.StoreError, match="Free some disk space"):
        session.capture("user", os.urandom(500_000).hex())
    assert session.turns() == [kept]


def test_the_store_is_private_and_in_wal_mode(home, memory):
    assert (home.stat().st_mode & 0o777, (home / "memory.db").stat().st_mode & 0o777) == (0o700, 0o600)
    assert memory._namespace.db.value("PRAGMA journal_mode") == "wal"


def test_a_newer_store_is_refused(memory):
    memory._namespace.db.run("PRAGMA user_version = 999")
    with pytest.raises(foldmem.StoreError, match="newer foldmem"):
        foldmem.open()


def test_a_migration_runs_once_and_keeps_the_log(monkeypatch, session):
    turn = session.capture("user", "kept")
    monkeypatch.setattr(schema, "MIGRATIONS", [*schema.MIGRATIONS, lambda db: db.run("CREATE TABLE later (x)")])
    for _ in range(2):
        with foldmem.open() as memory:
            assert memory.unfold(turn.id) == [turn]
            assert memory._namespace.db.rows("SELECT * FROM later") == []


def test_another_program_s_file_is_left_alone(tmp_path):
    with closing(sqlite3.connect(tmp_path / "other.db")) as other:
        other.execute("CREATE TABLE theirs (x)")
    (tmp_path / "notes.txt").write_text("not a database " * 20)
    for name, cause in [("other.db", "another program"), ("notes.txt", "not a database")]:
        before = (tmp_path / name).read_bytes()
        with pytest.raises(foldmem.StoreError, match=cause):
            foldmem.open(tmp_path / name)
        assert (tmp_path / name).read_bytes() == before


def test_a_sqlite_without_fts5_is_named(monkeypatch):
    class WithoutFts5(sqlite3.Connection):
        def execute(self, sql, *values):
            if "fts5" in sql:
                raise sqlite3.OperationalError("no such module: fts5")
            return super().execute(sql, *values)

    connect = sqlite3.connect
    monkeypatch.setattr(sqlite3, "connect", lambda *args, **options: connect(*args, factory=WithoutFts5, **options))
    with pytest.raises(foldmem.StoreError, match="built without FTS5"):
        foldmem.open()
