"""Whole stores of the tools that foldmem replaces, and importing them again after they have moved on."""

import json
import sqlite3
from contextlib import closing

import pytest

import foldmem

AT = "2026-03-01T10:00:00Z"
SUMMARY = "[Session summary — prior context compacted]\nFiles were read."


def write_lines(path, *rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def database(path, **tables):
    with closing(sqlite3.connect(path)) as db, db:
        for name, rows in tables.items():
            columns = sorted(set().union(*rows))
            db.execute(f"CREATE TABLE {name} ({', '.join(columns)})")
            marks = ", ".join("?" * len(columns))
            db.executemany(f"INSERT INTO {name} VALUES ({marks})", [list(map(row.get, columns)) for row in rows])
    return path


def path_of(memory, session):
    return [turn.text for turn in memory.session(session).turns()]


def snapshot(*texts, name="s", prompt="Be brief.", **more):
    messages = [{"role": "system", "content": prompt}, *({"role": "user", "content": text} for text in texts)]
    return {"sessionId": name, "createdAt": AT, "messages": messages, **more}


SNAPSHOTS = [snapshot("a", "yes"), snapshot("a", "yes", "b"), snapshot(SUMMARY, "b"), snapshot(SUMMARY, "b", "yes")]


def test_orager_s_turns_from_before_a_summary_come_in_and_those_that_it_kept_come_once(memory, tmp_path):
    for count in range(1, len(SNAPSHOTS) + 1):
        memory.ingest(write_lines(tmp_path / "s.jsonl", *SNAPSHOTS[:count]))
    assert path_of(memory, "s") == ["Be brief.", "a", "yes", "b", SUMMARY, "yes"]
    assert list(memory.session("s").turns())[4].message.meta == {"compaction": True}


def test_a_store_that_has_only_orager_s_last_snapshot_gains_the_rest_and_doubles_nothing(memory, tmp_path):
    memory.ingest(write_lines(tmp_path / "s.jsonl", SNAPSHOTS[-1]))
    assert [memory.ingest(write_lines(tmp_path / "s.jsonl", *SNAPSHOTS)).turns for _ in "12"] == [2, 0]
    assert [info.name for info in memory.sessions()] == ["s"]


def test_a_new_system_prompt_repeats_nothing_and_a_rollback_leaves_a_branch(memory, tmp_path):
    later = [snapshot("a", "b", "c", prompt="Be kind."), snapshot("a", "d", prompt="Be kind.")]
    assert memory.ingest(write_lines(tmp_path / "s.jsonl", snapshot("a", "b"), *later)).turns == 6
    assert path_of(memory, "s") == ["Be brief.", "a", "d"]


def test_orager_s_whole_folder(memory, tmp_path):
    folder = tmp_path / ".orager"
    write_lines(folder / "sessions/s.jsonl", *SNAPSHOTS)
    write_lines(folder / "sessions/t.jsonl", snapshot("rhubarb", name="t"), snapshot("rhubarb", name="t", trashed=True))
    write_lines(folder / "audit.log", *[{"ts": AT, "toolName": "bash"}] * 2)
    call = {"type": "tool_use", "id": "c1", "name": "bash", "input": {"command": "ls"}}
    events = [
        {"type": "assistant", "message": {"content": [call]}},
        {"type": "tool", "content": [{"type": "tool_result", "tool_use_id": "c1", "content": "quince.txt"}]},
    ]
    for name in "st":
        write_lines(folder / f"trajectories/{name}.jsonl", {"subtype": "init", "session_id": name}, *events)
    (folder / "trajectories/s.meta.json").write_text(json.dumps({"prompt": "yes", "startedAt": AT}, indent=2))
    question = {"id": 1, "type": "open_question", "content": "Should the ledger move?", "createdAt": AT}
    write_lines(folder / "k.json", {"memoryKey": "k", "entries": [question]})
    (folder / "MEMORY.md").write_text("# Memory\n\n## Editor\nTabs are four wide.\n")

    log, trash = sorted(memory.ingest(folder).skipped)
    assert ("audit.log" in log, trash) == (True, "orager's session t, which is in its trash")
    assert path_of(memory, "s/trajectory") == ["", "quince.txt"]
    assert not memory.search("rhubarb")
    facts = {fact.text: fact.kind for fact in memory.facts()}
    assert facts == {"Should the ledger move?": "open_question", "Editor: Tabs are four wide.": "fact"}
    again = memory.ingest(folder)
    assert (again.turns, again.others) == (0, {})


def item(number, kind, status, text, **more):
    row = {"id": number, "kind": kind, "status": status, "text": text, "superseded_by": None}
    return row | {"session_id": "s", "created_at": f"2026-03-01T10:00:0{number}Z"} | more


def turn(number, text, **more):
    return {"id": number, "session_id": "s", "role": "user", "text": text, "created_at": AT} | more


SESSIONS = [{"id": "s", "title": "Fix the cart", "started_at": AT}]


def test_agres_1(memory, tmp_path):
    items = [
        item(1, "pin", "active", "The cart API is frozen."),
        item(2, "pin", "retired", "The old pin."),
        item(3, "decision", "rejected", "Use Redis", why="It costs too much.", files='["cart.py"]'),
        item(4, "task", "open", "Migrate"),
        item(5, "task", "dropped", "Rewrite"),
        item(6, "handoff", "active", "Next, the tax."),
        item(7, "note", "active", "[forgotten]"),
    ]
    folds = [{"id": 1, "kind": "tool", "title": "make", "body": "quince failed", "session_id": "s", "created_at": AT}]
    turns = [turn(1, "Hello."), turn(2, "Outside.", session_id="")]
    path = database(tmp_path / "agres.db", sessions=SESSIONS, items=items, turns=turns, folds=folds)
    report = memory.ingest(path)
    assert (report.skipped, report.others) == ([], {"pin": 1, "task": 2, "ticket": 2})
    assert (path_of(memory, "s"), path_of(memory, "agres")) == (
        ["Hello.", "make\nquince failed", "Next, the tax."],
        ["Outside."],
    )
    assert [task.text for task in memory.tasks()] == ["Migrate"]
    assert [(fact.text, fact.rejected, fact.why, fact.tags) for fact in memory.facts()] == [
        ("Use Redis", True, "It costs too much.", ("cart.py",))
    ]
    again = memory.ingest(path)
    assert (again.turns, again.others) == (0, {})


def test_a_decision_that_agres_replaces_is_replaced_here(memory, tmp_path):
    first = item(1, "decision", "accepted", "Use MySQL")
    later = [first | {"status": "superseded", "superseded_by": 2}, item(2, "decision", "accepted", "Use Postgres")]
    for name, items in (("before.db", [first]), ("after.db", later)):
        memory.ingest(database(tmp_path / name, sessions=SESSIONS, items=items, turns=[turn(1, "Hi.")]))
    assert [fact.text for fact in memory.facts()] == ["Use Postgres"]


@pytest.mark.parametrize("is_erased", [False, True])
def test_agres_s_upgrade_doubles_nothing_that_was_imported_before_it(memory, tmp_path, is_erased):
    row = {"id": 9, "session_id": "s", "created_at": "2026-03-01T10:00:01.250Z"}
    old = {
        "sessions": [{"id": "s", "created_at": AT}],
        "turns": [row | {"seq": 7, "role": "user", "content": "Keep the quince.\n"}],
        "tasks": [row | {"status": "open", "objective": "Migrate"}, row | {"status": "dropped", "objective": "No"}],
        "checkpoints": [row | {"reason": "Before the tax"}],
    }
    memory.ingest(database(tmp_path / "old.db", **old))
    assert memory.session("s").resume().checkpoint.reason == "Before the tax"
    if is_erased:
        memory.erase(memory.search("quince")[0].id)
    turns = [turn(1, "Keep the quince.", created_at="2026-03-01T10:00:01Z"), turn(2, "More.", created_at="2026-03-02")]
    path = database(tmp_path / "new.db", sessions=SESSIONS, turns=turns, items=[item(1, "task", "open", "Migrate")])
    assert [memory.ingest(path).turns for _ in "12"] == [1, 0]
    assert path_of(memory, "s") == ["[erased]" if is_erased else "Keep the quince.\n", "More."]
    assert [task.text for task in memory.tasks()] == ["Migrate"]


def test_the_coding_agent_of_indusagi(memory, tmp_path):
    def entry(name, previous, **message):
        return {
            "schema": "indus/transcript@1",
            "kind": "entry",
            "id": name,
            "prev": previous,
            "at": AT,
            "message": message,
        }

    path = write_lines(
        tmp_path / "s.ndjson",
        {"schema": "indus/transcript@1", "kind": "head", "leaf": "n4"},
        entry("n1", None, role="user", content="List."),
        entry("n2", "n1", role="assistant", content=[{"type": "toolCall", "id": "c", "name": "ls", "arguments": {}}]),
        ["a damaged line"],
        entry("n3", "lost", role="toolResult", toolCallId="c", content=[{"type": "text", "text": "cart.py"}]),
        entry("n4", "n3", role="compactionSummary", summary="So far."),
        entry("n5", "n1", role="assistant", content="abandoned"),
    )
    assert memory.ingest(path).skipped == [f"{path}, line 4: neither an entry nor a head"]
    assert path_of(memory, "s") == ["List.", "", "cart.py", "So far."]
    assert (len(memory.search("abandoned")), memory.ingest(path).turns) == (1, 0)


def test_a_result_whose_output_has_an_unknown_name_is_refused_and_not_emptied(memory, tmp_path):
    result = {"type": "tool_result", "tool_use_id": "c", "outcome": {"text": "walnut"}}
    with pytest.raises(foldmem.BadInput, match=r'other\.jsonl, line 1: a "tool_result" has "outcome" and no "content"'):
        memory.ingest(write_lines(tmp_path / "other.jsonl", {"role": "user", "content": [result]}))
