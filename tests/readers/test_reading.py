import json
import subprocess
import sys

import pytest

from foldmem.core.errors import BadInput
from foldmem.readers import base
from foldmem.readers.registry import agent_reader, reader_of


def prompts(*texts):
    common = {"type": "user", "sessionId": "s1", "timestamp": "2026-03-01T10:00:00Z"}
    return [common | {"uuid": f"{index:020}", "message": {"content": text}} for index, text in enumerate(texts)]


def texts(turns):
    return [said.message.text for said in turns]


@pytest.mark.parametrize(
    "content",
    [
        b"",
        b"\xff\xfe\0\1",
        b"SQLite format 3\0 and no more",
        b'{"a":' * 100_000,
        b'{"role": "user", "text": "Hi", "id": "1", "timestamp": "2026", "type": "user", "sessionId": "s"}\n',
        b'[{"role": "user", "content": "Hi"}]',
        b'{\n"messages": [{"role": "user", "content": "Hi"}]\n}',
        b'{"display": "Hi", "sessionId": "s", "timestamp": 1}\n',
    ],
    ids=range(8),
)
def test_a_foreign_file_has_no_host(tmp_path, content):
    (tmp_path / "file").write_bytes(content)
    assert not isinstance(reader_of(str(tmp_path / "file")), base.AgentReader)


@pytest.mark.parametrize("host", ["claude-code", "codex", "gemini", "opencode"])
def test_an_unreadable_file_is_named(tmp_path, host):
    assert reader_of(str(tmp_path)).name == "plain"
    with pytest.raises(BadInput, match=r"gone\.jsonl"):
        list(agent_reader(host).batches(str(tmp_path / "gone.jsonl")))


def test_odd_lines_are_counted_and_the_rest_is_kept(reader):
    one, two = (json.dumps(row).encode() for row in prompts("One.", "Two."))
    odd = [
        b"\xef\xbb\xbf" + one,
        b"",
        b"{broken",
        b"[]",
        b'{"type": "new"}',
        b'{"type": "user"}',
        two.replace(b"Two", b"\xff"),
    ]
    (path := reader.folder / "chat.jsonl").write_bytes(b"\r\n".join([*odd, b'{"type": "us']))
    (batch,) = reader.batches(path)
    assert texts(batch.messages) == ["One.", "\ufffd."]
    assert batch.unknown == {"unparsable line": 2, "new": 1, "malformed row": 1, "line that is not UTF-8": 1}
    assert reader.batches(path, batch.cursor) == [batch._replace(messages=[], unknown={})]


@pytest.mark.parametrize("after", [["One."], ["Uno.", "Two."], ["One.", "Dos.", "Three."]])
def test_a_rewritten_file_is_read_from_the_start(reader, after):
    (batch,) = reader.batches(reader.write(prompts("One.", "Two.")))
    assert texts(reader.said(reader.write(prompts(*after)), batch.cursor)) == after


@pytest.mark.parametrize("cursor", ["", "{", "[]", '{"seen": 5, "settled": 5, "state": {}, "file": 0}'])
def test_a_cursor_that_makes_no_sense_means_the_start(reader, cursor):
    assert texts(reader.said(reader.write(prompts("One.")), cursor)) == ["One."]


def test_a_large_file_comes_in_batches_that_can_each_be_resumed(reader, monkeypatch):
    monkeypatch.setattr(base, "BATCH_BYTES", 1000)
    batches = reader.batches(path := reader.write(prompts(*map(str, range(50)))))
    assert len(batches) > 4
    for index, batch in enumerate(batches, 1):
        assert reader.said(path, batch.cursor) == [said for later in batches[index:] for said in later.messages]


def test_a_new_turn_is_read_without_parsing_the_rows_before_it(reader):
    """Earlier rows are edited in place, between the two ends that a cursor checks, in a way that parsing would show."""
    rows = prompts(*map(str, range(1000)))
    for row in rows[50:-50]:
        row["GITBRANCH"] = "parsed"
    (batch,) = reader.batches(reader.write(rows[:-1]))
    path = reader.write(rows)
    path.write_bytes(path.read_bytes().replace(b"GITBRANCH", b"gitBranch"))
    (resumed,) = reader.batches(path, batch.cursor)
    assert (texts(resumed.messages), resumed.details.branch) == (["999"], None)
    assert reader.batches(path)[0].details.branch == "parsed"


@pytest.mark.parametrize("host", ["claude-code", "codex", "gemini"])
def test_a_hook_imports_only_its_own_reader(reader, host):
    script = f"""import sys, foldmem
before = set(sys.modules)
from foldmem.readers.registry import agent_reader
list(agent_reader({host!r}).batches(sys.argv[1]))
print(*set(sys.modules) - before)"""
    added = subprocess.check_output([sys.executable, "-c", script, reader.write([])], text=True).split()
    assert not {"dataclasses", "pathlib", "logging", "subprocess", "hashlib"} & set(added)
    readers = {"claude_code", "codex", "gemini", "opencode"} & {part for module in added for part in module.split(".")}
    assert readers == {host.replace("-", "_")}
