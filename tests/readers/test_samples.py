"""The readers against what real hosts wrote."""

import json
import random
import sqlite3
import tarfile
from contextlib import closing
from itertools import accumulate
from pathlib import Path

import pytest

from foldmem.conversation.validation import check
from foldmem.readers.registry import reader_of

SHARED = Path(__file__).resolve().parents[3] / "shared"
SAMPLES = SHARED / "hosts" / "samples"
OPENING = ["Why is the cart", "Remember: we al", "Run the missing", "Ask the reviewe"]
PROMPTS = {
    "claude-code": [*OPENING, "What did we dec", "Fill the contex", "Just say hi."],
    "codex": [*OPENING, "Fill the contex", "What did we dec"] * 2,
    "gemini": [*OPENING, "List the files.", "What did we dec"],
    "opencode": [*OPENING, "Fill the contex", "What did we dec", "Just say hi."],
}

pytestmark = pytest.mark.skipif(not SAMPLES.exists(), reason="the hosts' samples are not part of the repository")


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("public")
    with tarfile.open(SHARED / "data" / "public-transcripts.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    found = [*SAMPLES.rglob("*.jsonl"), *folder.rglob("*.json*")]
    return sorted(path for path in found if path.stat().st_size and not path.name.endswith(".meta.json"))


def rows_of(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def by_people(turns):
    return [said.message.text for said in turns if said.message.role == "user" and not said.message.meta]


@pytest.mark.parametrize("host", PROMPTS)
def test_the_scripted_prompts_come_out_once_and_injections_not_at_all(reader, host):
    paths = sorted((SAMPLES / host).rglob("*.jsonl"))
    if host == "opencode":
        paths = [reader.folder / "opencode.db"]
        with closing(sqlite3.connect(paths[0])) as database:
            database.executescript((SAMPLES / host / "opencode.sql").read_text(encoding="utf-8"))
    batches = [batch for path in paths for batch in reader.batches(path)]
    turns = [said for batch in batches for said in batch.messages]
    assert [text.strip('"')[:15] for text in by_people(turns)] == PROMPTS[host]
    assert {(each.details.host, each.details.folder, len(each.unknown)) for each in batches} == {
        (host, "/home/dev/shop", 0)
    }
    assert len({said.source_id for said in turns}) == len(turns)
    unmarked = "tool" if host == "opencode" else None  # opencode does not say what a plugin added to a result.
    assert not [said for said in turns if "MEM[" in said.message.text and said.message.role != unmarked]


def test_a_sub_agents_task_is_a_request_and_its_report_is_not(reader):
    batches = [batch for path in sorted(SAMPLES.rglob("*.jsonl")) for batch in reader.batches(path)]
    generated = {
        (bool(batch.details.parent), said.message.role)
        for batch in batches
        for said in batch.messages
        if (said.message.meta or {}).get("generated")
    }
    assert generated == {(True, "user"), (False, "system")}


def test_public_claude_prompts_match_a_naive_count(files, reader):
    total = 0
    for path in (path for path in files if "claude-code" in str(path)):
        expected = []
        for row in rows_of(path):
            if row["type"] == "user" and not any(map(row.get, ("isMeta", "isSidechain", "isCompactSummary"))):
                content = row["message"]["content"]
                texts = [content] if isinstance(content, str) else [block.get("text", "") for block in content]
                expected += filter(None, ["\n".join(text for text in texts if text[:1] not in "<[")])
        assert [text for text in by_people(reader.said(path)) if text != "/init"] == expected
        total += len(expected)
    assert total > 30


def test_every_file_is_read_and_reading_again_adds_nothing(files, reader):
    known = {}
    for path in files:
        batches = reader.batches(path, ended=True)
        cursor = batches[-1].cursor if batches else ""  # One file holds only another session's title.
        assert reader.said(path, cursor) == []
        assert len(cursor) < 1000
        for said in (said for batch in batches for said in batch.messages):
            assert check(said.message, said.priority) >= 0
            if said.message.role == "user":
                assert known.setdefault(said.source_id, said.message.text) == said.message.text


def test_reading_in_pieces_gives_the_same_turns(files, reader):
    for path in (path for path in files if path.suffix == ".jsonl"):
        ends = list(accumulate(map(len, path.read_bytes().splitlines(keepends=True))))
        reader.check_pieces(path, [end - back for end in ends for back in (0, 1, 2)], repeats="stage0" in str(path))


def test_a_final_reply_comes_out_as_soon_as_its_row_is_written(reader):
    paths = [path for path in SAMPLES.rglob("*.jsonl") if "Noted: money" in path.read_text(encoding="utf-8")]
    for path in paths:
        rows = rows_of(path)
        index = next(i for i, row in enumerate(rows) if "Noted: m" in str(row) and row.get("type") != "event_msg")
        assert reader.said(reader.write(rows[: index + 1]))[-1].message.text.startswith("Noted: money")
    assert len(paths) == 4


def test_fields_of_the_wrong_type_never_raise(files, reader):
    dice = random.Random(1)

    def spoiled(value):
        if dice.random() < 0.04:
            return dice.choice([None, True, -1, 1e300, 10**30, "", "\ud800", [], [[None]], {}, {"type": {}}])
        if isinstance(value, dict):
            return {key: spoiled(item) for key, item in value.items() if dice.random() > 0.02}
        return list(map(spoiled, value)) if isinstance(value, list) else value

    for path in [path for path in files if path.suffix == ".jsonl" and "claude-code-log" not in str(path)] * 5:
        (copy := reader.folder / "copy.jsonl").write_text("\n".join(json.dumps(spoiled(row)) for row in rows_of(path)))
        for batch in reader_of(str(path)).batches(str(copy), ended=True):
            assert all(said.at and said.source_id and check(said.message, 1) >= 0 for said in batch.messages)
