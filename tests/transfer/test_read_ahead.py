import io
import json
import os
import pickle
import re

import pytest
from host_files import Claude

import foldmem
from foldmem.conversation import append
from foldmem.transfer import read_ahead

SECRET = "AKIA" + "Q7ZP4M2XK9TB3WHD"


@pytest.fixture
def transcripts(monkeypatch):
    monkeypatch.setattr(os, "cpu_count", lambda: 2)
    chats = [Claude() for _ in range(3)]
    for number, chat in enumerate(chats):
        chat.user(f"Deploy {number} with {SECRET}").call(f"t{number}").result(f"t{number}", "log line\n" * 900)
        chat.reply("Deployed.")
    return [chat.path for chat in chats]


def imported(paths, store):
    with foldmem.open(store, "shop") as memory:
        report = memory.ingest(*paths)
        memory.export(file := io.StringIO())
        rows = [json.loads(line) for line in file.getvalue().splitlines()]
        return report, [row for row in rows if "role" in row], [hit.id for hit in memory.search("deploy log")]


def test_a_second_process_does_the_cleaning_and_changes_nothing(transcripts, tmp_path, monkeypatch):
    alone = imported(transcripts, tmp_path / "alone.db")
    monkeypatch.setattr(read_ahead, "MIN_BYTES", 0)
    monkeypatch.setattr(append, "clean", lambda *_: pytest.fail("the first process cleaned a message"))
    assert imported(transcripts, tmp_path / "helped.db") == alone
    assert (alone[0].turns, SECRET in str(alone)) == (12, False)


@pytest.mark.parametrize("answers", range(4))
def test_the_first_process_goes_on_where_the_second_died(transcripts, tmp_path, monkeypatch, answers):
    alone = imported(transcripts, tmp_path / "alone.db")
    load, left = pickle.load, iter(range(answers))
    monkeypatch.setattr(read_ahead, "MIN_BYTES", 0)
    monkeypatch.setattr(pickle, "load", lambda pipe: load(io.BytesIO() if next(left, None) is None else pipe))
    assert imported(transcripts, tmp_path / "helped.db") == alone


def test_a_long_text_is_stored_small_and_is_still_found_and_erased(memory, home):
    text = "a line of the build's log\n" * 5_000 + "the swordfish \ud83d"
    session = memory.start()
    turn = session.capture("tool", text)
    db = memory._namespace.db
    assert db.value("SELECT length(text) FROM bodies") < len(text) / 10
    assert memory.unfold(turn.id)[0].text == text
    assert re.search("swordfish", memory.search('"the swordfish"')[0].text)
    assert memory.erase(matching="swordfish").turns == [turn.id]
    assert db.value("SELECT text FROM bodies") == b"[erased]"
