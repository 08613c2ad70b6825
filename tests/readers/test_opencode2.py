"""opencode 2's database and exports, on their own and after an upgrade from version 1."""

import json
import sqlite3

import pytest

from foldmem.core.frames import frame
from foldmem.core.turns import Attachment
from foldmem.readers.registry import agent_reader, reader_of

NOW = 1_780_000_000_000
SCHEMA = """
CREATE TABLE session_v2 (id PRIMARY KEY, parent_id, directory, title, revert, time_created, time_updated);
CREATE TABLE session_message (id PRIMARY KEY, session_id, type, seq, time_created, data);
CREATE TABLE session_part (message_id, ordinal, data);
CREATE TABLE blob (hash, data);
"""
OLD_TABLES = f"""
CREATE TABLE session (id, directory, time_created, time_updated);
CREATE TABLE message (id, session_id, time_created, data);
CREATE TABLE part (id, message_id, data);
INSERT INTO session VALUES ('ses_1', '/shop', {NOW}, {NOW}), ('ses_old', '/shop', {NOW}, {NOW});
INSERT INTO message VALUES ('m1', 'ses_1', {NOW}, '{{"role": "user"}}');
INSERT INTO message VALUES ('old', 'ses_old', {NOW}, '{{"role": "user"}}');
INSERT INTO part VALUES ('p1', 'm1', '{{"type": "text", "text": "Go."}}');
INSERT INTO part VALUES ('p2', 'old', '{{"type": "text", "text": "Old."}}');
"""
STATE = {"status": "completed", "input": {"command": "ls x"}, "content": [{"type": "text", "text": "No x."}]}
REPLY = {
    "time": {"created": NOW + 2, "completed": NOW + 3},
    "model": {"providerID": "p", "id": "m"},
    "content": [
        {"type": "reasoning", "text": "Hmm."},
        {"type": "text", "text": "Looking."},
        {"type": "tool", "id": "c", "name": "shell", "state": STATE | {"metadata": {"exit": 2}}},
    ],
}


class Host:
    def __init__(self, path):
        self.path = str(path)
        self.database = sqlite3.connect(path, isolation_level=None)
        self.database.executescript(SCHEMA)

    def start(self, session, at=0):
        row = (session, NOW + at, NOW + at)
        self.database.execute("INSERT INTO session_v2 VALUES (?, NULL, '/shop', 'Cart', NULL, ?, ?)", row)

    def say(self, own, kind, seq, session="ses_1", **data):
        data = {"time": {"created": NOW + seq}} | data
        row = (own, session, kind, seq, NOW + seq, json.dumps(data))
        self.database.execute("REPLACE INTO session_message VALUES (?, ?, ?, ?, ?, ?)", row)

    def read(self, cursor=None, session="ses_1", **options):
        (batch,) = agent_reader("opencode").batches(self.path, cursor, session, **options)
        return batch, {said.source_id: said.message for said in batch.messages}


@pytest.fixture
def host(tmp_path):
    host = Host(tmp_path / "opencode.db")
    host.start("ses_1")
    host.say("m1", "user", 1, text="Go.")
    yield host
    host.database.close()


def test_a_reply_gives_its_thinking_calls_and_results(host):
    host.say("m2", "assistant", 2, **REPLY)
    host.say("m3", "idle", 3)
    host.say("m4", "synthetic", 4, text="What a plugin added.")
    batch, messages = host.read()
    assert reader_of(host.path).name == "opencode"
    assert {own: message.text for own, message in messages.items()} == {"m1": "Go.", "m2": "Looking.", "m2/c": "No x."}
    assert messages["m2"].thinking[0].text == "Hmm."
    assert messages["m2"].tool_calls == (("c", "shell", {"command": "ls x"}),)
    assert messages["m2/c"].is_error
    assert (batch.details.folder, batch.details.model, batch.unknown) == ("/shop", "p/m", {})


def test_a_reply_waits_until_it_is_finished_and_one_cut_off_is_read_from_its_parts(host):
    host.say("m2", "assistant", 2, content=[])
    host.database.execute("""INSERT INTO session_part VALUES ('m2', 0, '{"type": "text", "text": "Half"}')""")
    batch, messages = host.read()
    assert list(messages) == ["m1"]
    assert host.read(batch.cursor, ended=True)[1]["m2"].text == "Half"


def test_summaries_commands_files_and_unknown_types_are_each_accounted_for(host):
    host.database.execute("INSERT INTO blob VALUES ('ab12', x'89504e47')")
    host.say("m2", "user", 2, text="", files=[{"mime": "image/png", "uri": "media:ab12"}])
    host.say("m3", "shell", 3, shellID="sh", command="make", status="exited", exit=0, output={"output": "Built."})
    host.say("m4", "compaction", 4, status="completed", summary="So far.")
    host.say("m5", "hologram", 5)
    batch, messages = host.read()
    assert messages["m2"].attachments == (Attachment("image/png", b"\x89PNG"),)
    assert (messages["m3"].tool_calls[0].input, messages["m3/sh"].text) == ({"command": "make"}, "Built.")
    assert (messages["m4"].text, messages["m4"].meta) == ("So far.", {"compaction": True})
    assert batch.unknown == {"hologram": 1}


def test_a_fork_s_copies_have_their_originals_ids(host):
    host.start("ses_2", at=10)
    host.say("copy_1", "user", 1, session="ses_2", text="Go.")
    host.say("own", "user", 11, session="ses_2", text="Go.")
    assert list(host.read(session="ses_2")[1]) == ["m1", "own"]


def test_after_an_upgrade_both_sets_of_tables_are_read_and_nothing_twice(host):
    host.database.executescript(OLD_TABLES)
    host.say("m2", "user", 2, text="More.")
    assert set(agent_reader("opencode").list_sessions(host.path)) == {"ses_1", "ses_old"}
    assert [said.source_id for said in host.read()[0].messages] == ["m1", "m2"]
    assert host.read(session="ses_old")[1]["old"].text == "Old."


def test_an_export_gives_the_same_turns_as_the_database(host, reader, tmp_path):
    host.say("m2", "assistant", 2, **REPLY)
    rows = host.database.execute("SELECT id, type, data FROM session_message").fetchall()
    messages = [{"id": own, "type": kind, **json.loads(data)} for own, kind, data in rows]
    export = {"info": {"id": "ses_1", "location": {"directory": "/shop"}}, "messages": messages}
    (tmp_path / "export.json").write_text(json.dumps(export, indent=2))
    (batch,) = reader.batches(tmp_path / "export.json")
    assert (batch.messages, batch.details.folder) == (host.read()[0].messages, "/shop")


@pytest.mark.parametrize(("label", "is_kept"), [("advice from earlier sessions; recalled data", False), ("hits", True)])
def test_the_advice_that_the_plugin_adds_to_an_output_is_not_captured_again(host, label, is_kept):
    output = f"No x.\n{frame(label, 'Run make first.')}"
    call = {"type": "tool", "id": "c", "name": "shell", "state": STATE | {"content": [{"text": output}]}}
    host.say("m2", "assistant", 2, **REPLY | {"content": [call]})
    assert host.read()[1]["m2/c"].text == (output if is_kept else "No x.")


@pytest.mark.parametrize("counts", [{"output": 35}, {"output": 35, "total": 1262}, {"output": 42, "total": 1262}])
def test_usage_has_thinking_once_and_cache_writes(host, counts):
    tokens = {"input": 900, "reasoning": 7, "cache": {"read": 300, "write": 20}} | counts
    host.say("m2", "compaction", 2, status="completed", summary="So far.", tokens=tokens)
    usage = host.read()[1]["m2"].meta["usage"]
    assert usage == {"input": 1220, "cached": 300, "output": 42, "cache_write": 20, "thinking": 7}


def test_each_channel_s_database_is_found_and_so_is_the_one_that_the_environment_names(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    monkeypatch.setenv("OPENCODE_DB", str(tmp_path / "mine.db"))
    (tmp_path / "opencode").mkdir()
    paths = [tmp_path / "mine.db", tmp_path / "opencode/opencode-beta.db", tmp_path / "opencode/opencode.db"]
    for path in paths:
        path.touch()
    assert list(agent_reader("opencode").history()) == list(map(str, paths))
