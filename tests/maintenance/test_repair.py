"""Repairing damaged SQLite files."""

import os
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

import foldmem
from foldmem.maintenance.repair import repair_store
from foldmem.store.sqlite import replacement
from foldmem.store.sqlite import versions as sqlite_versions
from foldmem.store.sqlite.database import PAGE_BYTES
from foldmem.store.sqlite.versions import wal_fault_notice

pytestmark = pytest.mark.sqlite

DEFENSIVELY = """
import _sqlite3, ctypes, sys
library = ctypes.CDLL(_sqlite3.__file__)
@ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_void_p)
def defend(connection, *_):
    return library.sqlite3_db_config(ctypes.c_void_p(connection), 1010, 1, None)  # SQLITE_DBCONFIG_DEFENSIVE
library.sqlite3_auto_extension(defend)
import foldmem
print(foldmem.open().repair().turns)
"""


@pytest.fixture
def path(home, transcript):
    with foldmem.open() as memory:
        memory.ingest(transcript(*({"role": "user", "text": f"item{n} " + "word " * 200} for n in range(300))))
        memory.note("a note"), memory.remember("Orders live in PostgreSQL"), memory.pin("a pin")
    return home / "memory.db"


def wipe_page(path, select):
    with closing(sqlite3.connect(path)) as connection:
        (page,) = connection.execute(select).fetchone()
    with path.open("r+b") as file:
        file.seek((page - 1) * PAGE_BYTES)
        file.write(bytes(PAGE_BYTES))


def wipe_root(path, name):
    wipe_page(path, f"SELECT rootpage FROM sqlite_master WHERE name = '{name}'")


def repair():
    return repair_store(foldmem.machine.settings.load())


@pytest.mark.parametrize(
    "name", ["sessions_by_activity", "sqlite_autoindex_turns_1", "sqlite_autoindex_aliases_1", "terms_data", "layouts"]
)
def test_any_damaged_index_or_cache_is_rebuilt(path, name):
    wipe_root(path, name)
    repaired = repair()
    assert (bool(repaired.problems), repaired.turns) == (True, 300)
    with foldmem.open() as memory:
        assert memory.search("item299")[0].text.startswith("item299")
        assert memory.remember("orders live in postgres").action == "merge"
        assert memory.repair().problems == []


@pytest.mark.skipif(sys.platform != "linux", reason="it reaches into the SQLite that Python is linked with")
def test_repair_works_in_defensive_mode(path):
    wipe_root(path, "terms_data")
    assert subprocess.run([sys.executable, "-c", DEFENSIVELY], capture_output=True, text=True).stdout == "300\n"


@pytest.mark.parametrize("last", [b"item180 word", b"item250 word"])
def test_what_a_cut_file_still_has_goes_into_a_new_one(path, tmp_path, last):
    os.truncate(path, path.read_bytes().index(last))
    before = path.read_bytes()
    with pytest.raises(foldmem.StoreError, match="the log itself is damaged") as raised:
        repair()
    assert "foldmem repair" not in str(raised.value)
    assert path.read_bytes() == before
    (salvaged,) = path.parent.glob("*-salvaged")
    assert str(salvaged) in str(raised.value)
    with foldmem.open(salvaged) as memory:
        assert memory.repair().problems == []
        assert memory.ingest(tmp_path / "chat.jsonl").turns < 300
        assert memory.search("item0")


def test_a_cut_that_took_only_caches_is_repaired(home):
    with foldmem.open() as memory:
        memory.note("a note")
    os.truncate(home / "memory.db", (home / "memory.db").stat().st_size - PAGE_BYTES)
    assert repair().problems
    with foldmem.open() as memory:
        assert memory.search("note")


def test_a_write_that_slips_in_is_not_lost(memory, monkeypatch):
    overwrite, late = replacement.overwrite, ["late"]

    def after_a_write(*arguments):
        if late:
            memory.note(late.pop())
        overwrite(*arguments)

    memory.note("early")
    monkeypatch.setattr(replacement, "overwrite", after_a_write)
    memory.repair()
    assert [note.text for note in memory.wake()] == ["early", "late"]


def test_a_backup_that_fails_is_not_left(memory, home, monkeypatch):
    def full(path):
        connection = connect(path)
        connection.close()
        return connection

    connect = sqlite3.connect
    monkeypatch.setattr(sqlite3, "connect", full)
    with pytest.raises(foldmem.StoreError):
        memory.repair()
    assert list(home.glob("*backup*")) == []


def test_the_versions_with_the_wal_fault_are_known():
    versions = [(3, 40, 1), (3, 44, 5), (3, 44, 6), (3, 50, 4), (3, 50, 7), (3, 51, 2), (3, 51, 3), (3, 53, 0)]
    assert [each for each in versions if wal_fault_notice(each)] == [(3, 40, 1), (3, 44, 5), (3, 50, 4), (3, 51, 2)]


@pytest.mark.parametrize(("version", "is_mentioned"), [((3, 40, 1), True), ((3, 51, 3), False)])
def test_doctor_mentions_the_wal_fault_and_counts_it_as_no_problem(cli, monkeypatch, version, is_mentioned):
    monkeypatch.setattr(sqlite_versions, "wal_fault_notice", lambda: wal_fault_notice(version))
    report = cli("doctor", "--json").json
    assert (bool(report["notes"]), report["store"]) == (is_mentioned, [])
    assert ("WAL-reset fault" in cli("doctor").out) == is_mentioned
