"""What every registered reader must do, shown on a small sample of each of its kinds of file."""

import json
import os
import sys
from pathlib import Path

import pytest
from readers import agent_samples

import foldmem
from foldmem.readers import registry
from foldmem.readers.base import AgentReader
from foldmem.readers.opening import Opening

SEEDS = Path(__file__).resolve().parents[2] / "scripts" / "fuzz-seeds"
WORDS = "Fix the cart."
AT = "2026-03-01T10:00:00Z"


def lines(*rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def seed(name):
    text = (SEEDS / name).read_text("utf-8")
    return json.loads(text) if name.endswith(".db.json") else text


GEMINI_DOCUMENT = {
    "sessionId": "s",
    "projectHash": "h",
    "messages": [{"id": "1", "type": "user", "timestamp": AT, "content": WORDS}],
}
EXPORT = lines(
    {"type": "foldmem", "version": 1},
    {"type": "note", "id": "note_" + "0" * 16, "number": 0, "text": WORDS, "at": AT},
)

# By reader, then by path under the home folder: a file's text, or a database's rows by table. Each holds WORDS.
# A sample that lies in a hidden folder or an editor's is where its program would put it, and must be found there.
SAMPLES = {
    "claude-memory": {".claude/projects/-shop/memory/cart.md": f"---\nname: cart\n---\n{WORDS}\n"},
    "claude-code": {".claude/projects/-shop/s.jsonl": seed("claude-code.jsonl")},
    "codex": {".codex/sessions/2026/rollout-s.jsonl": seed("codex.jsonl")},
    "gemini": {
        ".gemini/tmp/shop/chats/s.jsonl": seed("gemini.jsonl"),
        ".gemini/tmp/shop/chats/s.json": json.dumps(GEMINI_DOCUMENT, indent=2),
    },
    "opencode": {
        ".local/share/opencode/opencode.db": seed("opencode.db.json"),
        "exported.json": seed("opencode.json"),
    },
    **agent_samples.SAMPLES,
    "export": {"export.jsonl": EXPORT},
    "optmem": {"optmem/LOG.txt": f"#0 2026-03-01 {WORDS}".ljust(319) + "\n"},
    "dated-notes": {"notes.txt": f"2026-03-01 {WORDS}\n"},
    "agres": {"agres.db": seed("agres.db.json")},
    "indusagi": {"indusagi.jsonl": seed("indusagi.jsonl")},
    "orager": {
        "orager.db": seed("orager.db.json"),
        "orager.jsonl": lines({"sessionId": "s", "messages": [{"role": "user", "content": WORDS}]}),
        "orager.json": json.dumps({"memoryKey": "k", "entries": [{"content": WORDS}]}, indent=2),
    },
    "plain": {"plain.jsonl": seed("plain.jsonl"), "messages.json": seed("messages.json")},
}
CASES = [(name, path) for name, samples in SAMPLES.items() for path in samples]
each_sample = pytest.mark.parametrize(("name", "sample"), CASES)


def write_sample(name, sample):
    return agent_samples.write_sample(sample, SAMPLES[name][sample])


def exported(memory, tmp_path):
    memory.export(tmp_path / "out.jsonl")
    return (tmp_path / "out.jsonl").read_text("utf-8")


@pytest.mark.parametrize("name", registry.READERS)
def test_a_reader_has_a_sample_and_the_name_that_it_is_registered_under(name):
    assert SAMPLES.get(name), "Add a sample of the format to SAMPLES."
    assert registry.load(name).name == name


@each_sample
def test_a_sample_is_claimed_by_its_own_reader_alone(name, sample):
    path = write_sample(name, sample)
    claiming = {other for other in registry.READERS if registry.load(other).claims(Opening(path))}
    assert claiming == {name, "plain"}  # The plain reader takes whatever the others leave.
    assert registry.reader_of(path).name == name


@each_sample
def test_a_sample_imports_whole_and_importing_it_again_adds_nothing(name, sample, tmp_path):
    path = write_sample(name, sample)
    before = Path(path).read_bytes()
    with foldmem.open(namespace="shop") as memory:
        assert memory.ingest(path).skipped == []
        once = exported(memory, tmp_path)
        assert WORDS in once
        again = memory.ingest(path)
        assert (again.turns, again.others) == (0, {})
        assert exported(memory, tmp_path) == once
    assert Path(path).read_bytes() == before


@each_sample
def test_a_sample_that_is_cut_short_imports_or_is_refused(name, sample):
    path = Path(write_sample(name, sample))
    whole = path.read_bytes()
    with foldmem.open(namespace="shop") as memory:
        for length in (1, len(whole) // 2, len(whole) - 3):
            path.write_bytes(whole[:length])
            try:
                memory.ingest(path)
            except foldmem.BadInput as error:
                message = str(error)
            else:
                continue
            assert path.name in message


@each_sample
def test_a_sample_is_found_if_it_lies_where_its_program_keeps_it(name, sample):
    path = write_sample(name, sample)
    assert registry.history() == ([path] if sample.startswith((".", agent_samples.EDITORS)) else [])


@pytest.mark.parametrize(
    ("name", "sample"), [(name, sample) for name, sample in CASES if isinstance(registry.load(name), AgentReader)]
)
def test_an_agent_s_sample_has_unique_ids_and_a_cursor_without_its_text(name, sample):
    path = write_sample(name, sample)
    reader = registry.agent_reader(name)
    batches = list(reader.batches(path, ended=True))
    ids = [incoming.source_id for batch in batches for incoming in batch.messages]
    assert all(ids)
    assert len(set(ids)) == len(ids)
    assert {batch.details.host for batch in batches} == {name}
    cursor = batches[-1].cursor
    assert "\n" not in cursor
    assert WORDS not in cursor
    assert not any(batch.messages for batch in reader.batches(path, cursor, ended=True))


@pytest.mark.parametrize("content", [b"", b"\xff\xfe\0\1", b"SQLite format 3\0 no more", b"{", b"Dear Ana,\n", None])
def test_no_reader_claims_a_file_in_no_format(tmp_path, content):
    if content is not None:
        (tmp_path / "file").write_bytes(content)
    assert registry.reader_of(str(tmp_path / "file")).name == "plain"


def test_a_file_that_only_accompanies_another_gets_no_reader():
    log = write_sample("optmem", "optmem/LOG.txt")
    beside = [os.path.join(os.path.dirname(log), "TREE", "2"), "a.db-wal", "a.db-shm", "agent-1.meta.json"]
    elsewhere = os.path.join("other", "TREE", "2")
    assert list(registry.assign([*beside, log, elsewhere])) == [log, elsewhere]


def test_an_export_after_other_turns_is_refused(memory, tmp_path):
    (tmp_path / "joined.jsonl").write_text(lines({"role": "user", "text": "Hi."}) + EXPORT)
    with pytest.raises(foldmem.BadInput, match="line 2: an export starts here"):
        memory.ingest(tmp_path / "joined.jsonl")


ACME = """
from foldmem.core.turns import Message
from foldmem.readers.base import AgentReader
from foldmem.readers.jsonl_tail import read_lines
from foldmem.readers.row_parser import RowParser


class Acme(RowParser):
    host = "acme"

    def parse(self, row):
        self.remember(session=row["acme"])
        self.buffer.add(self.incoming(Message(row["from"], row["body"]), row["id"]))


def claims(opening):
    return any("acme" in row for row in opening.rows)


def read(path, cursor, session, ended):
    return read_lines(Acme, path, cursor, ended)


READER = AgentReader("acme", claims, read)
"""


@pytest.fixture
def acme(tmp_path, monkeypatch, transcript):
    """Add a made-up agent by one module and one line, and return one of its transcripts."""
    (tmp_path / "acme_reader.py").write_text(ACME)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(registry, "READERS", {"acme": "acme_reader"} | registry.READERS)
    yield transcript({"acme": "a1", "id": "7f3a", "from": "user", "body": WORDS})
    sys.modules.pop("acme_reader", None)


def test_a_new_agent_s_sessions_import_under_its_name(acme):
    with foldmem.open(namespace="shop") as memory:
        assert (memory.ingest(acme).turns, memory.ingest(acme).turns) == (1, 0)
        assert [(info.name, info.host) for info in memory.sessions()] == [("a1", "acme")]
    assert [registry.agent_named(spelling) for spelling in ("Acme-CLI", "Claude")] == ["acme", "claude-code"]
    with pytest.raises(foldmem.BadInput, match="Use one of: acme, claude-code, codex, gemini, opencode"):
        registry.agent_named("orager")


def test_a_new_agent_s_name_filters_a_search(acme, cli):
    with foldmem.open(namespace="shop") as memory:
        memory.ingest(acme, write_sample("codex", ".codex/sessions/2026/rollout-s.jsonl"))
        assert [hit.session for hit in memory.search("fix cart", host="acme")] == ["a1"]
    assert WORDS in cli("search", "fix cart", "--host", "acme", "--namespace", "shop").out
