"""Erasing leaves the text nowhere. Pruning, garbage collection and repair lose nothing else."""

import json
import sqlite3
from datetime import UTC, datetime
from pathlib import Path

import pytest
from promises import assert_valid, work

import foldmem

pytestmark = pytest.mark.contract

OLD = datetime(2020, 1, 1, tzinfo=UTC)


def on_disk(home, word):
    return any(word.encode() in file.read_bytes().lower() for file in home.glob("memory.db*"))


@pytest.mark.sqlite
def test_erased_text_is_in_no_file_index_or_digest(home, memory):
    session = memory.start("ask Zyxwvut")
    session.capture("user", "Zyxwvut lives in Porto")
    session.capture("assistant", "", tool_calls=[{"id": "c", "name": "grep", "input": {"for": "zyxwvut"}}])
    session.capture("tool", "nothing", tool_call_id="c", speaker="ZYXWVUT")
    session.checkpoint("met zyxwvut")
    memory.pin("zyxwvut is a customer")
    session.capture("user", "next")
    work(session, 30)
    assert "Zyxwvut" in str(session.window(4_000).messages)
    assert len(memory.erase(matching="zyxwvut", dry_run=True).turns) == 3
    assert on_disk(home, "zyxwvut")

    removed = memory.erase(matching="zyxwvut")
    assert (len(removed.turns), len(removed.others)) == (3, 3)
    assert not on_disk(home, "yxwvu")
    assert memory.search("zyxwvut Porto") == []
    assert session.turns()[0].text == "[erased]"
    assert_valid(session.window(200_000))
    assert memory.repair().problems == []


@pytest.mark.sqlite
def test_an_import_does_not_bring_erased_text_back_and_its_source_is_listed(memory, transcript):
    path = transcript({"role": "user", "text": "private"}, {"role": "user", "text": "public"})
    memory.ingest(path)
    backup = memory.repair().backup
    assert memory.erase(memory.session().turns()[0].id).copies == [str(path), backup]
    assert memory.ingest(path).turns == 0
    assert [turn.text for turn in memory.session().turns()] == ["[erased]", "public"]


def test_erasing_a_session_spares_what_another_shares(memory, session):
    session.capture("user", "shared")
    fork = session.fork("fork")
    session.capture("user", "rewound past")
    session.rewind(-1)
    session.capture("user", "own")
    removed = memory.erase(session="work")
    assert (len(removed.turns), removed.spared) == (2, 1)
    assert [(turn.text, turn.session) for turn in fork.turns()] == [("shared", "fork")]
    assert [info.name for info in memory.sessions()] == ["fork"]


@pytest.mark.sqlite
def test_an_erasure_names_other_namespaces_that_hold_the_text(memory, session):
    with foldmem.open(namespace="other") as other:
        other.start().capture("user", "the secret plan")
    assert memory.erase(matching="secret plan").copies == ["namespace other"]


def test_prune_spares_recent_and_cited_turns(memory, session):
    cited, _ = (session.capture("user", text, at=OLD) for text in ("cited", "forgettable"))
    session.capture("user", "recent")
    memory.pin(f"see {cited.id} and turn_000000000000")
    assert memory.prune(30).spared == 1
    assert [turn.text for turn in session.turns()] == ["cited", "[pruned]", "recent"]


def test_gc_drops_only_caches(memory, session):
    work(session, 20)
    turns, window = session.turns(), session.window(2_000)
    session.end()
    assert memory.gc().windows == 1
    assert (session.turns(), session.window(2_000)) == (turns, window)


@pytest.mark.parametrize("damage", ["DELETE FROM terms_data", "DROP TABLE terms", "UPDATE layouts SET layout = '['"])
@pytest.mark.sqlite
def test_repair_rebuilds_every_cache_from_the_whole_log(memory, transcript, damage):
    memory.ingest(transcript(*({"role": "user", "text": f"item{n}"} for n in range(10_500))))
    memory.session().window(2_000)
    memory._namespace.db.run(damage)
    with foldmem.open() as again:
        assert again.repair().turns == 10_500
        assert again.search("item10499")[0].text == "item10499"
        assert again.session().window(2_000).folds


def test_repair_reports_a_damaged_log_and_removes_nothing(memory, session):
    session.extend([{"role": "user", "content": "one"}, {"role": "user", "content": "two"}])
    memory._namespace.db.run("DELETE FROM bodies WHERE turn = 1")
    with pytest.raises(foldmem.StoreError, match="the log itself is damaged"):
        memory.repair()
    assert memory.status().counts["turns"] == 2


@pytest.mark.sqlite
def test_an_erasure_that_cannot_rewrite_the_file_says_that_the_text_may_be_there(memory, session, monkeypatch):
    turn, run = session.capture("user", "zyxwvut"), memory._namespace.db.run

    def without_room(sql, *values):
        if sql == "VACUUM":
            raise sqlite3.OperationalError("database or disk is full")
        return run(sql, *values)

    monkeypatch.setattr(memory._namespace.db, "run", without_room)
    (place,) = memory.erase(turn.id).copies
    assert "disk is full" in place
    assert place.endswith("foldmem gc")
    assert memory.search("zyxwvut") == []


@pytest.mark.parametrize(
    ("stored", "wanted", "is_erased"),
    [
        ("call Ana\r\n  Ferreira", "ana ferreira", True),
        ("Jose\u0301 Garci\u0301a", "José García", True),
        ("José García", "JOSE\u0301\u00a0GARCI\u0301A", True),
        ("costs $5 (a.k.a. cheap)", "$5 (a.k.a.", True),
        ("Jose\u0301", "Jose", False),
        ("an anatomy lesson", "ana ", False),
        ("a banana split", " ana", False),
    ],
)
def test_text_that_reads_the_same_is_erased(memory, session, stored, wanted, is_erased):
    session.capture("user", stored)
    memory.pin(stored)
    memory.task(stored)
    memory.note(" ".join(stored.split()))
    removed = memory.erase(matching=wanted)
    assert (len(removed.turns), len(removed.others)) == ((1, 3) if is_erased else (0, 0))


@pytest.mark.parametrize("wanted", ["João Ferreira", 'said "no" 🙂'])
def test_matching_finds_text_that_a_tool_printed_as_json(memory, session, wanted):
    turn = session.capture("tool", json.dumps({"note": 'João\nFerreira said "no" 🙂'}))
    assert memory.erase(matching=wanted).turns == [turn.id]


def test_matching_finds_the_name_of_an_indexed_file(memory):
    Path("Ana Ferreira.md").write_text("hi")
    memory.index()
    assert memory.erase(matching="ferreira").others == ["the index of Ana Ferreira.md"]
    assert memory.search("Ferreira") == []


def test_a_fact_about_the_user_that_goes_is_not_listed_as_out_of_reach(memory):
    memory.remember("My dentist is Dr Wobble", scope="user_identity", by_person=True)
    assert "namespace user" not in memory.erase(matching="wobble").copies
    assert memory.facts() == []


def test_a_mistyped_namespace_is_no_clean_erasure(session, cli):
    ran = cli("erase", "--matching", "x", "--namespace", "typo", "--yes")
    assert ran.code == 1
    assert "no namespace typo" in ran.err
