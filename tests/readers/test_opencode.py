import json
import sqlite3

import pytest

from foldmem.core.errors import BadInput
from foldmem.readers.base import SessionDetails
from foldmem.readers.opencode.sessions import last_updates
from foldmem.readers.registry import agent_reader, reader_of

NOW = 1_780_000_000_000
SCHEMA = """
PRAGMA journal_mode = WAL;
CREATE TABLE session (added, id PRIMARY KEY, parent_id, directory, title, time_created, time_updated);
CREATE TABLE message (id PRIMARY KEY, session_id, time_created, data);
CREATE TABLE part (id PRIMARY KEY, message_id, data);
"""
TOOL = {"type": "tool", "tool": "bash", "callID": "c", "state": {"status": "error", "input": {}, "error": "no"}}


def text(words, **more):
    return {"type": "text", "text": words, **more}


def user(at):
    return {"role": "user", "time": {"created": NOW + at}, "summary": {"diffs": []}}


def reply(at, completed=True, **more):
    tokens = {"input": 10, "output": 5, "cache": {"read": 90}}
    time = {"created": NOW + at} | ({"completed": NOW + at} if completed else {})
    return {"role": "assistant", "time": time, "providerID": "p", "modelID": "m", "tokens": tokens, **more}


class Host:
    def __init__(self, path):
        self.path, self.database = path, sqlite3.connect(path, isolation_level=None)
        self.database.executescript(SCHEMA)

    def start(self, own, at=0, parent=None):
        self.database.execute(
            "INSERT INTO session VALUES (0, ?, ?, '/shop', 'Cart', ?, ?)", (own, parent, *[NOW + at] * 2)
        )

    def say(self, own, data, *parts, session="ses_1"):
        row = own, session, data["time"]["created"], json.dumps(data)
        self.database.execute("REPLACE INTO message VALUES (?, ?, ?, ?)", row)
        rows = [(f"{own}{index}", own, json.dumps(part)) for index, part in enumerate(parts)]
        self.database.executemany("REPLACE INTO part VALUES (?, ?, ?)", rows)

    def read(self, cursor=None, session="ses_1", **options):
        (batch,) = agent_reader("opencode").batches(str(self.path), cursor, session, **options)
        return batch, [said.message.text for said in batch.messages]


@pytest.fixture
def host(tmp_path):
    host = Host(tmp_path / "odd? 100% #name.db")
    host.start("ses_1")
    host.say("m1", user(1), text("Go."), text("MEM", synthetic=True))
    yield host
    host.database.close()


def test_a_reply_waits_until_it_is_complete(host):
    host.say("m2", reply(2, completed=False), text("Loo"))
    host.say("m3", user(3), text("Queued."))
    first, texts = host.read()
    assert texts == ["Go."]
    assert host.read(first.cursor, ended=True)[1] == ["Loo", "Queued."]
    host.say("m2", reply(2), text("Looking."), TOOL, {"type": "new"})
    second, texts = host.read(first.cursor)
    assert (texts, second.unknown, second.messages[1].message.is_error) == (
        ["Looking.", "no", "Queued."],
        {"new": 1},
        True,
    )
    assert host.read(second.cursor)[0][:2] == (
        SessionDetails("opencode", "ses_1", None, "/shop", None, "p/m", None, 105, "Cart"),
        [],
    )


def test_a_reply_left_open_by_a_crash_does_not_block_the_rest(host):
    host.say("m2", reply(2, completed=False), text("Loo"))
    host.say("m3", reply(3, summary=True), text("So far."))
    batch, texts = host.read()
    assert texts == ["Go.", "Loo", "So far."]
    assert batch.messages[-1].message.meta == {"compaction": True, "usage": {"input": 100, "cached": 90, "output": 5}}


def test_an_undone_request_is_noticed(host):
    cursor = host.read()[0].cursor
    host.database.execute("DELETE FROM message")
    host.say("m2", user(2), text("Instead."))
    assert host.read(cursor)[1] == ["Instead."]


def test_forks_share_ids_and_sub_agents_have_parents(host):
    host.start("ses_2", at=5)
    host.say("m8", user(1), text("Go."), session="ses_2")
    host.say("m9", user(6), text("Go."), session="ses_2")
    host.start("ses_3", at=7, parent="ses_1")
    host.say("m7", user(8), text("Review."), session="ses_3")
    assert list(last_updates(str(host.path)).items()) == [("ses_3", NOW + 7), ("ses_2", NOW + 5), ("ses_1", NOW)]
    agent, fork, _ = reader_of(str(host.path)).batches(str(host.path))
    assert [said.source_id for said in fork.messages] == ["m1", "m9"]
    assert (agent.details.parent, agent.messages[0].message.meta) == ("ses_1", {"generated": True})


@pytest.mark.parametrize("indent", [None, 2])
def test_an_export_gives_the_same_turns(host, reader, indent):
    info = {"id": "ses_1", "directory": "/shop", "title": "Cart"}
    export = {"info": info, "messages": [{"info": user(1) | {"id": "m1"}, "parts": [text("Go.")]}]}
    (path := reader.folder / "export.json").write_text(f"Exporting session: ses_1\n{json.dumps(export, indent=indent)}")
    assert reader.batches(path) == [host.read()[0]]


def test_another_database_is_not_opencodes(host):
    host.database.execute("DROP TABLE part")
    assert reader_of(str(host.path)).name == "plain"
    with pytest.raises(BadInput, match=r"name\.db"):
        host.read()


def test_the_context_size_is_the_providers_own(reader, monkeypatch):
    models = {name: {"models": {"m": {"limit": {"context": size}}}} for name, size in (("a", 100), ("b", 200))}
    context_size = agent_reader("opencode").context_size
    monkeypatch.setenv("XDG_CACHE_HOME", str(reader.folder))
    assert context_size("m") is None
    reader.write([models], "opencode/models.json")
    assert [context_size(model) for model in ("b/m", "m", "b/other")] == [200, 100, None]
