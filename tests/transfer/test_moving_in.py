import json
import sqlite3
from contextlib import closing

import pytest

import foldmem

AT = "2026-03-01T10:00:00"


def database(path, **tables):
    with closing(sqlite3.connect(path)) as db, db:
        for name, rows in tables.items():
            db.execute(f"CREATE TABLE {name} ({', '.join(rows[0])}, added_later)")
            db.executemany(f"INSERT INTO {name} VALUES ({'?,' * len(rows[0])} 1)", [list(r.values()) for r in rows])
    return path


@pytest.fixture
def optmem(tmp_path):
    (tmp_path / "memory/TREE").mkdir(parents=True)

    def records(name, length, texts, rest=b""):
        (tmp_path / "memory" / name).write_bytes(b"".join(t.encode().ljust(length - 1) + b"\n" for t in texts) + rest)

    records("LOG.txt", 320, [f"#{n} 2026-03-01 {text}" for n, text in enumerate(["é", "b", "b", "d", "e"])], b"#5 20")
    records("TREE/2", 288, ["first pair", "second pair"])
    records("TREE/4", 288, ["all four"])
    return tmp_path / "memory"


def test_optmem_goes_to_user_with_its_summaries_and_twice_is_once(cli, optmem):
    assert "5 notes, 3 summaries into namespace user" in cli("import", optmem).out
    assert "nothing new" in cli("import", optmem).out
    assert "#0-3 all four\n#4 2026-03-01 e" in cli("wake", "--lines", 2, "--namespace", "user").out


@pytest.mark.parametrize(("before", "kept"), [(1, {}), (2, {2: "first pair", 4: "second pair"})])
def test_imported_summaries_never_describe_other_notes(optmem, before, kept):
    with foldmem.open(namespace="mine") as memory:
        for n in range(before):
            memory.note(f"mine {n}")
        assert "do not make a block" in memory.ingest(optmem).skipped[0]
        blocks = [*memory.zoom("0-3"), *memory.zoom("2-5"), *memory.wake(2)]
        assert {b.first: b.text for b in blocks if isinstance(b, foldmem.Summary) and not b.extract} == kept


def test_a_dated_file_as_people_save_it(memory, tmp_path):
    path = tmp_path / "notes.txt"
    path.write_bytes(b"\xef\xbb\xbf2026-03-01 one\r\n\r\n2026/3/2: two\r\n")
    memory.ingest(path)
    assert list(map(str, memory.wake())) == ["#0 2026-03-01 one", "#1 2026-03-02 two"]
    path.write_text("2026-03-05 three\nundated\n")
    with pytest.raises(foldmem.BadInput, match=r"notes\.txt, line 2"):
        memory.ingest(path)
    assert len(memory.wake()) == 2


def test_agres(memory, tmp_path):
    row = {"id": 1, "session_id": "s", "created_at": AT}
    path = database(
        tmp_path / "agres.db",
        sessions=[{"id": "s", "title": "fix cart", "status": "active", "model": "m", "created_at": AT}],
        turns=[{"seq": n, "session_id": "s", "role": "user", "content": "yes", "created_at": AT} for n in (1, 2)],
        pins=[row | {"text": "auth is frozen"}, row | {"text": "x" * 5_000}],
        decisions=[row | {"decision": "Use Redis", "accepted": 0, "rejected": 1}],
        tasks=[row | {"status": "open", "objective": "migrate"}, row | {"status": "done", "objective": "old"}],
        errors=[row | {"message": "boom", "context": "pytest"}],
    )
    before, report = path.read_bytes(), memory.ingest(path)
    assert (report.turns, report.others) == (2, {"pin": 1, "task": 2, "error": 1, "ticket": 1})
    assert "pins may total" in report.skipped[0]
    again = memory.ingest(path)
    assert (again.turns, again.others, path.read_bytes()) == (0, {}, before)
    info, _, _, _, work = memory.session("s").resume()
    assert (info.goal, [task.text for task in work.tasks]) == ("fix cart", ["migrate"])
    assert (work.decisions[0].rejected, work.decisions[0].at.month) == (True, 3)


@pytest.mark.parametrize("indent", [None, 2])
def test_orager(memory, tmp_path, indent):
    folder = tmp_path / "orager"
    folder.mkdir()
    entry = {"id": "a", "content": "Deploys are manual", "tags": '["ops"]', "created_at": AT, "importance": 3}
    database(folder / "key.sqlite", memory_entries=[entry])
    master = {"id": "m", "content": "A web shop", "createdAt": AT, "type": "master_context"}
    (folder / "key.json").write_text(json.dumps({"memoryKey": "key", "entries": [master]}, indent=indent))
    said = [{"role": "user", "content": "hi"}, {"role": "assistant", "content": "hello"}]
    snapshots = ({"sessionId": "s", "model": "m", "createdAt": AT, "messages": said[:n]} for n in (1, 2))
    (folder / "s.jsonl").write_text("".join(json.dumps(each) + "\n" for each in snapshots))
    assert [memory.ingest(folder).turns for _ in "12"] == [2, 0]
    assert [(fact.text, fact.importance, fact.tags) for fact in memory.facts()] == [("Deploys are manual", 3, ("ops",))]
    assert memory.master() == "A web shop"


def test_indusagi_follows_the_last_head_and_keeps_other_branches(memory, transcript):
    def node(name, parent, role, /, **block):
        turn = {"role": role, "blocks": [{"kind": "text", "text": name} | block]}
        return {"type": "node", "node": {"id": name, "parent": parent, "turn": turn, "createdAt": 1772359200000}}

    path = transcript(
        node("ask", None, "user"),
        node("call", "ask", "assistant", kind="tool_call", id="c", name="ls", input={}),
        node("result", "call", "tool", kind="tool_result", callId="c", output="cart.py"),
        node("abandoned", "ask", "assistant"),
        *({"type": "head", "leaf": leaf} for leaf in ("abandoned", "result")),
    )
    assert [memory.ingest(path).turns for _ in "12"] == [4, 0]
    assert [turn.text for turn in memory.session("chat").turns()] == ["ask", "", "cart.py"]
    assert memory.search("abandoned")[0].at.year == 2026


def test_lasting_memory_survives_export_merge_and_repair(memory, session, tmp_path, cli):
    memory.note("one"), memory.note("two"), memory.nap("0-1", "both"), memory.task("migrate"), memory.master("Shop")
    memory.remember("We use MySQL", key="db"), memory.remember("We use <b>Postgres</b>", key="db", expires="30d")
    memory.export(tmp_path / "all.jsonl")
    with foldmem.open(namespace="copy") as copy, foldmem.open(namespace="merged") as merged:
        copy.ingest(tmp_path / "all.jsonl"), copy.ingest(tmp_path / "all.jsonl")
        merged.merge("copy"), merged.repair()
        for read in (lambda m: m.wake(1), foldmem.Memory.facts, foldmem.Memory.tickets, foldmem.Memory.tasks):
            assert read(merged) == read(memory)
        assert [hit.kind for hit in merged.search("two MySQL Postgres")] in (["fact", "note"], ["note", "fact"])
    cli("export", "--format", "markdown", "-o", "mirror/")
    mirror = tmp_path / "shop/mirror"
    assert r"We use \<b\>Postgres" in (mirror / "memory.md").read_text()
    assert json.loads((mirror / "memory-tickets.jsonl").read_text().splitlines()[1])["action"] == "update"


def node(name, parent):
    turn = {"role": "user", "blocks": [{"kind": "text", "text": name}]}
    return {"node": {"id": name, "parent": parent, "turn": turn, "createdAt": 1772359200000}, "type": "node"}


def path_of(memory, session):
    return [turn.text for turn in memory.session(session).turns()]


def test_an_import_does_not_undo_forget_but_carries_a_new_summary(optmem, tmp_path):
    with foldmem.open(namespace="mine") as memory, foldmem.open(namespace="copy") as copy:
        memory.ingest(optmem)
        assert memory.forget("0-1") == 2
        assert memory.ingest(optmem).others == {}
        memory.nap("0-1", "better"), memory.export(tmp_path / "all.jsonl"), copy.ingest(tmp_path / "all.jsonl")
        assert [line.text for line in copy.zoom("0-3")] == ["better", "second pair"]


def test_a_project_points_to_the_notes_in_user(cli, optmem):
    assert "--namespace" not in cli("wake").out
    cli("import", optmem)
    assert all("--namespace user" in cli(*words).out for words in (["wake"], ["recall", "b"]))
    assert "--namespace" not in cli("recall", "zebra", "--namespace", "user").out


def test_a_note_is_erased_by_its_number(memory):
    memory.note("one"), memory.note("two"), memory.erase("#0")
    assert [note.text for note in memory.recall("one|two")] == ["two"]
    with pytest.raises(foldmem.NotFound, match="no note #2"):
        memory.erase("#2")


@pytest.mark.parametrize("indent", [None, 2])
def test_orager_s_keys_come_in_any_order_and_its_importance_in_any_size(memory, tmp_path, indent):
    entry = {"id": "a", "content": "Deploys are manual", "createdAt": AT, "importance": float("inf")}
    (tmp_path / "k.json").write_text(json.dumps({"entries": [entry], "memoryKey": "k"}, indent=indent))
    assert memory.ingest(tmp_path / "k.json").skipped == []
    assert [fact.importance for fact in memory.facts()] == [3]


def test_lines_may_end_in_a_carriage_return(memory, tmp_path):
    (tmp_path / "notes.txt").write_bytes(b"2026-03-01 one\r2026-03-02 two\r2026-03-03 three\r")
    (tmp_path / "s.jsonl").write_bytes(f"{json.dumps(node('a', None))}\r{json.dumps(node('b', 'a'))}\r".encode())
    memory.ingest(tmp_path / "notes.txt", tmp_path / "s.jsonl")
    assert (len(memory.wake()), path_of(memory, "s")) == (3, ["a", "b"])


def test_a_later_import_follows_indusagi_s_head_unless_the_session_went_on_here(memory, transcript):
    lines = [node("a", None), node("b", "a"), node("c", "a")]
    for leaf, expected in (("c", "ac"), ("b", "ab"), ("a", "a")):
        lines.append({"leaf": leaf, "type": "head"})
        memory.ingest(transcript(*lines))
        assert path_of(memory, "chat") == list(expected)
    memory.session("chat").capture("user", "mine")
    memory.ingest(transcript(*lines))
    assert path_of(memory, "chat") == ["a", "mine"]


def test_a_changed_orager_snapshot_takes_the_place_of_the_old(memory, transcript):
    for texts in (["a", "b"], ["a", "B2"], ["a", "B2", "c"]):
        messages = [{"role": "user", "content": text} for text in texts]
        memory.ingest(transcript({"sessionId": "s", "createdAt": AT, "messages": messages}))
        assert path_of(memory, "s") == texts


def test_the_report_says_what_was_pooled_and_which_master_context_lost(memory, tmp_path):
    (folder := tmp_path / "stores").mkdir()
    sessions = [{"id": repo, "repo": repo, "created_at": AT} for repo in ("api", "web")]
    turn = {"seq": 1, "session_id": "api", "role": "user", "content": "hi"}
    database(folder / "agres.db", sessions=sessions, turns=[turn])
    for year in ("2020", "2021"):
        master = {"id": "m", "content": f"Shop of {year}", "createdAt": f"{year}-01-01", "type": "master_context"}
        (folder / f"{year}.json").write_text(json.dumps({"memoryKey": year, "entries": [master]}))
    (keys, repos), (lost,) = (report := memory.ingest(folder)).notices, report.skipped
    assert ('"2020", "2021"' in keys, '"api", "web"' in repos, "Shop of 2020" in lost) == (True, True, True)
    assert memory.master() == "Shop of 2021"


@pytest.mark.parametrize("verdict", ["accepted", "rejected"])
def test_an_agres_decision_that_is_settled_later_is_updated(memory, tmp_path, verdict):
    row = {"id": 1, "session_id": "s", "created_at": AT, "decision": "Use Redis", "accepted": 0, "rejected": 0}
    others = {"sessions": [{"id": "s", "created_at": AT}], "pins": [row | {"text": "a pin"}]}
    others["turns"] = [{"seq": 1, "session_id": "s", "role": "user", "content": "hi", "created_at": AT}]
    for name, decision in (("before", row), ("after", row | {verdict: 1}), ("again", row | {verdict: 1})):
        memory.ingest(database(tmp_path / f"{name}.db", decisions=[decision], **others))
    assert [(fact.kind, fact.rejected) for fact in memory.facts()] == [("decision", verdict == "rejected")]
