"""Copies of an erased text that syncing makes, and that must go with it."""

import gzip
import io
import shutil

import pytest

import foldmem
from foldmem.sync import exchange

SECRET = "zyxwvut"


def holders(*places):
    """Those of these stores and folders that have the secret."""
    return [place for place in places if SECRET in text_of(place)]


def text_of(place):
    if isinstance(place, foldmem.Memory):
        place.export(text := io.StringIO())
        return text.getvalue()
    files = (path for path in place.rglob("*") if path.is_file() and path.suffix != ".json")
    return "".join(gzip.decompress(path.read_bytes()).decode() for path in files)


@pytest.mark.contract
def test_a_fact_takes_its_twin_from_the_other_machine_with_it(a, b, folder, meet):
    for memory in (a, b):
        memory.remember(f"The code is {SECRET}", by_person=True)
    meet()
    b.erase(b.facts()[0].id)
    meet()
    assert holders(a, b, folder) == []


@pytest.mark.parametrize("is_accepted", [False, True])
def test_a_conflict_takes_the_fact_that_it_was_with_it(a, b, folder, meet, is_accepted):
    a.remember("The code is 1234", key="code", by_person=True)
    b.remember(f"The code is {SECRET}", key="code", by_person=True)
    meet()
    (ticket,) = a.tickets(waiting=True)
    a.erase(a.accept(ticket.id).fact if is_accepted else ticket.id)
    meet()
    assert holders(a, b, folder) == []
    assert len(b.facts()) == (not is_accepted)


@pytest.mark.contract
@pytest.mark.parametrize("seen_from", ["shop", "user"])
def test_a_fact_about_the_user_leaves_both_namespaces_and_their_bundles(b, folder, seen_from):
    ticket = b.remember(f"My nickname is {SECRET}", scope="user_identity", by_person=True)
    b.sync(folder, all_namespaces=True)
    with foldmem.open(b._namespace.db.path, seen_from) as memory:
        assert any("--namespace" in place for place in memory.erase(ticket.fact).copies)
    assert holders(b, folder) == []


def test_bundles_in_a_folder_that_was_dropped_are_still_cleared(a, folder):
    a.note(SECRET)
    a.sync(folder)
    a.drop_peer(folder)
    assert str(folder) in a.erase("#0").copies[-1]
    assert holders(folder) == []
    assert a.peers() == []


def test_what_a_killed_sync_left_is_cleared(a, folder):
    a.note(SECRET)
    a.sync(folder)
    (path,) = folder.glob("*/*.bundle")
    shutil.copy(path, path.with_name("unlisted.bundle"))
    path.with_name(".foldmem-1").mkdir()
    shutil.copy(path, path.with_name(".foldmem-1") / "draft")
    a.erase("#0")
    assert holders(folder) == []


def test_an_erasure_from_one_peer_clears_what_was_written_to_another(a, b, folder, meet, tmp_path):
    a.note(SECRET)
    meet()
    b.sync(tmp_path / "drive")
    a.erase("#0")
    meet()
    assert holders(tmp_path / "drive") == []


@pytest.mark.parametrize("write", ["pin", "remember", "task"])
def test_an_erasure_whose_bundles_come_apart_is_carried_out(a, b, folder, meet, monkeypatch, write):
    getattr(b, write)(f"The code is {SECRET}")
    meet()
    monkeypatch.setattr(exchange, "PAGE_CHARS", 1)
    a.erase(matching=SECRET)
    before = set(folder.glob("*/*.bundle"))
    a.sync(folder)
    late = [path.rename(path.with_suffix(".late")) for path in sorted(set(folder.glob("*/*.bundle")) - before)]
    for path in late:
        path.rename(path.with_suffix(".bundle"))
        b.sync(folder)
    assert holders(b, folder) == []


def test_a_merge_does_not_keep_what_the_other_namespace_erased(a, machine, transcript):
    path = transcript({"role": "user", "text": SECRET, "id": "1", "session": "work"})
    a.ingest(path)
    (old := machine("a", "old")).ingest(path)
    old.erase(matching=SECRET)
    a.merge("old")
    assert holders(a) == []


def test_a_fact_that_said_something_else_before_keeps_its_history(a):
    old = a.decision("Use MySQL", reason="it is cheap", key="db", by_person=True).fact
    a.erase(a.decision("Use MySQL", reason=SECRET, key="db", by_person=True).fact)
    assert [version.fact.why for version in a.history(old)] == ["it is cheap", ""]
