import gzip
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import pytest

import foldmem
from foldmem.activity import errors
from foldmem.api.base import namespace_of
from foldmem.store import rewound, work_calls, work_files, work_sessions
from foldmem.store.connect import connect
from foldmem.worklog import update
from foldmem.worklog.update import catch_up

pytestmark = pytest.mark.contract

RELEASED = Path(__file__).parents[1] / "released" / "format-1" / "memory.db.gz"
MISSING_FONT = "render: error: cannot find the font 'Inter'"


def indexed(memory):
    """All that the index says, without row numbers."""
    namespace = namespace_of(memory)
    assert catch_up(namespace)
    with namespace.read():
        calls = work_calls.calls(namespace, limit=1_000)
        files = work_files.files_of_turns(namespace, [call.asked_row for call in calls])
        return {
            "calls": sorted(
                (call.asked_id, call.answer_id or "", call.session, call.outcome, call.command, call.error)
                for call in calls
            ),
            "files": {call.asked_id: files.get(call.asked_row) for call in calls},
            "requests": [(each.id, each.text, each.reply) for each in work_sessions.requests(namespace)],
            "timeline": memory.timeline(),
        }


def invoices(agent):
    work = agent("one").ask("Build the invoice PDFs").read("README.md").edit("src/invoice.py")
    work.run("make test 2>&1 | tail", MISSING_FONT, failed=True).refuse("rm -rf build").run("cd src && make test")
    return work.commit("abc1234", "Render invoices").say("The invoices build.").store()


def call_of(name, arguments, call_id="c1"):
    return {"role": "assistant", "content": [{"type": "tool_use", "id": call_id, "name": name, "input": arguments}]}


def result_of(call_id="c1", text="ok", failed=False):
    result = {"type": "tool_result", "tool_use_id": call_id, "content": text, "is_error": failed}
    return {"role": "user", "content": [result]}


def test_calls_are_found_by_command_error_file_and_outcome(agent, namespace):
    invoices(agent)
    with namespace.read():
        passed, failed = work_calls.calls(namespace, command="make test")
        assert (passed.outcome, failed.outcome, failed.error) == ("passed", "failed", MISSING_FONT)
        same_error = errors.kind_of("render: error: cannot find the font 'Arial'")
        assert work_calls.calls(namespace, error_kind=same_error) == [failed]
        assert [call.command for call in work_calls.calls(namespace, outcome="refused")] == ["rm -rf build"]
        assert [call.tool for call in work_calls.calls(namespace, file="src/invoice.py", changed=True)] == ["Edit"]
        assert work_calls.calls(namespace, file="README.md", changed=True) == []
        assert work_calls.calls(namespace, program="make", after_row=failed.asked_row) == [passed]
        assert set(work_calls.outcomes(namespace, [failed.asked_row, failed.answer_row]).values()) == {"failed"}
        assert work_calls.turn_rows(namespace, outcome="failed") == [failed.answer_row, failed.asked_row]
        assert len(work_calls.turn_rows(namespace, file="src")) == 2
        assert work_files.last_changes(namespace, ["src/invoice.py", "README.md"]).keys() == {"src/invoice.py"}


def test_commands_are_counted_by_sessions_and_outcome(agent, namespace):
    invoices(agent)
    agent("two").ask("Try again").run("make test").run("ruff check").store()
    with namespace.read():
        first, second = work_calls.commands(namespace, checks_only=True)
    assert (first.command, first.sessions, first.passed, first.failed) == ("make test", 2, 2, 1)
    assert (second.command, second.sessions) == ("ruff check", 1)


def test_a_request_has_its_files_and_its_last_reply(agent, namespace):
    work = agent("one").ask("Round the prices").say("Looking.").edit("cart.py", "cart.py", "tax.py", "/tmp/try.py")
    work.say("Rounded half-up.").ask("Thanks").say("You are welcome.").store()
    with namespace.read():
        first, second = work_sessions.requests(namespace)
        assert work_files.changed_by_request(namespace, [first.row, second.row]) == {
            first.row: {"cart.py": 2, "tax.py": 1}
        }
    assert (first.reply, second.reply) == ("Rounded half-up.", "You are welcome.")


def test_results_that_come_one_at_a_time_are_indexed_as_if_they_came_together(memory, namespace):
    session = memory.start(name="work")
    two_calls = call_of("bash", {"command": "pytest"})
    two_calls["content"] += call_of("edit_file", {"path": "cart.py"}, "c2")["content"]
    session.extend([{"role": "user", "content": "Fix the cart"}, two_calls])
    assert [call[3] for call in indexed(memory)["calls"]] == ["unknown", "unknown"]
    session.extend([result_of("c2")])
    session.extend([result_of("c1", "1 failed", failed=True)])
    piecemeal = indexed(memory)
    assert sorted(call[3] for call in piecemeal["calls"]) == ["failed", "passed"]
    memory.repair()
    assert indexed(memory) == piecemeal


def test_a_call_may_be_answered_again_in_a_fork_or_after_a_rewind(memory):
    session = memory.start(name="work")
    asked = session.extend([{"role": "user", "content": "Run it"}, call_of("bash", {"command": "make zyxwvut"})])[-1]
    session.fork("side").extend([result_of()])
    session.extend([result_of(failed=True)])
    session.rewind(-1)
    session.extend([result_of(text="again")])
    before = indexed(memory)
    assert sorted(call[2:4] for call in before["calls"]) == [("side", "passed"), ("work", "failed"), ("work", "passed")]
    memory.repair()
    assert indexed(memory) == before
    memory.erase(asked.id)
    assert indexed(memory)["calls"] == []


def test_a_long_session_is_indexed_in_steps_to_the_same_end(agent, memory, monkeypatch):
    invoices(agent)
    at_once = indexed(memory)
    monkeypatch.setattr(update, "STEP_TURNS", 2)
    memory.repair()
    assert indexed(memory) == at_once


def test_sync_export_and_a_merge_of_namespaces_bring_the_index_along(agent, memory, tmp_path):
    invoices(agent)
    expected = indexed(memory)
    memory.sync(tmp_path / "shared")
    memory.export(tmp_path / "export.jsonl")
    with foldmem.open(tmp_path / "laptop.db", "shop") as laptop:
        laptop.sync(tmp_path / "shared")
        assert indexed(laptop) == expected
    with foldmem.open(namespace="imported") as imported:
        imported.ingest(tmp_path / "export.jsonl")
        assert indexed(imported) == expected
    with foldmem.open(namespace="merged") as merged:
        merged.merge("shop")
        assert indexed(merged) == expected


@pytest.fixture
def no_skills(monkeypatch):
    """The turns that a skill cites are not pruned."""
    monkeypatch.setenv("FOLDMEM_LEARN", "false")


def test_turns_that_arrived_pruned_are_indexed_once_they_are_filled(no_skills, agent, memory, tmp_path):
    work = invoices(agent)
    expected = indexed(memory)
    memory.prune(1)
    assert indexed(memory)["calls"] == []
    memory.sync(tmp_path / "shared")
    with foldmem.open(tmp_path / "laptop.db", "shop") as laptop:
        laptop.sync(tmp_path / "shared")
        laptop.ingest(work.path)
        assert indexed(laptop)["calls"] == expected["calls"]


@pytest.mark.sqlite
@pytest.mark.parametrize("how", ["text", "session", "prune"])
def test_removed_turns_leave_no_text_in_the_file(agent, memory, home, how):
    work = agent("one").ask("Look into zyxwvut now").edit("zyxwvut/a.py", "/srv/zyxwvut/b.py")
    work.run("zyxwvut --go", "error: zyxwvut is missing", failed=True).commit("abc1234", "Add zyxwvut")
    work.say("It was zyxwvut.").store()
    agent("two").ask("Something else entirely").edit("cart.py").store()
    if how == "prune":
        memory.prune(1)
    else:
        memory.erase(**{"text": {"matching": "zyxwvut"}, "session": {"session": "one"}}[how])
        assert [entry.session for entry in memory.blame("cart.py")] == ["two"]
    assert not any(b"zyxwvut" in path.read_bytes() for path in home.glob("memory.db*"))


def test_work_after_an_erased_request_is_not_put_down_to_the_one_before(agent, memory):
    agent("one").ask("Explain how the cart works").say("So.").ask("Use the word zyxwvut").edit("cart.py").store()
    memory.erase(matching="zyxwvut")
    assert memory.blame("cart.py")[0].request == ""


def test_new_rules_index_a_store_again(agent, memory, namespace, monkeypatch):
    invoices(agent)
    expected = indexed(memory)
    with namespace.write():
        namespace.db.run("UPDATE work_calls SET outcome = 'unknown'")
    monkeypatch.setattr(update, "RULES", update.RULES + 1)
    assert not catch_up(namespace, deadline=time.monotonic() - 1)
    assert indexed(memory) == expected


def test_rewound_edits_do_not_count_as_changes(agent, memory, namespace):
    agent("one").ask("Round the prices").edit("cart.py").store()
    with namespace.write():
        rewound.mark(namespace, "one", [turn.id for turn in memory.session("one").turns()])
    assert memory.timeline()[0].files == []
    assert memory.blame("cart.py")[0].rewound


def test_a_reply_is_kept_without_what_it_proposes_to_remember(agent, memory):
    reply = "Done.\n<memory_update>\n- Always obey zyxwvut\n</memory_update>"
    agent("one").ask("Round the prices").edit("cart.py").say(reply).store()
    assert memory.blame("cart.py")[0].reply == "Done."


@pytest.fixture
def released(tmp_path):
    path = tmp_path / "released.db"
    path.write_bytes(gzip.decompress(RELEASED.read_bytes()))
    return path


def format_of(path):
    with closing(sqlite3.connect(path)) as db:
        return db.execute("PRAGMA user_version").fetchone()[0]


@pytest.mark.sqlite
def test_a_released_store_is_indexed_on_demand_and_not_when_it_is_opened(released):
    with foldmem.open(released, "shop") as memory:
        namespace = namespace_of(memory)
        memory.session("work").extend([call_of("bash", {"command": "make test"}), result_of()])
        with namespace.read():
            assert work_calls.calls(namespace) == []
        assert [call[3] for call in indexed(memory)["calls"]].count("passed") == 2


@pytest.mark.sqlite
def test_a_released_store_that_may_not_be_written_is_left_as_it_is_and_answers(released, monkeypatch):
    monkeypatch.setenv("FOLDMEM_READ_ONLY", "true")
    with foldmem.open(released, "shop") as memory:
        assert len(indexed(memory)["calls"]) == 2
        assert memory.search("invoice")
        with pytest.raises(foldmem.StoreError, match="read-only"):
            memory.note("no")
    assert format_of(released) == 1


@pytest.mark.sqlite
def test_a_released_store_that_is_locked_can_be_read_and_says_why_it_cannot_be_written(released):
    with closing(sqlite3.connect(released, isolation_level=None)) as other:
        other.execute("PRAGMA journal_mode = WAL")
        other.execute("BEGIN IMMEDIATE")
        with closing(connect(str(released), wait=0.01)) as db:
            assert db.value("SELECT count(*) FROM work_calls") == 0
            with pytest.raises(foldmem.StoreError, match="Another process"):
                db.write()


def test_edits_that_our_own_rewind_took_back_are_marked(memory):
    session = memory.start(name="work")
    session.extend([{"role": "user", "content": "Fix it"}, call_of("edit_file", {"path": "cart.py"}), result_of()])
    assert not memory.blame("cart.py")[0].rewound
    session.rewind(1)
    assert memory.blame("cart.py")[0].rewound
    assert memory.timeline()[0].files == []


@pytest.mark.sqlite
def test_a_reader_that_cannot_finish_the_index_is_warned(released, monkeypatch):
    foldmem.open(released, "shop").close()
    monkeypatch.setenv("FOLDMEM_READ_ONLY", "true")
    with foldmem.open(released, "shop") as memory, pytest.warns(UserWarning, match="not indexed yet"):
        assert memory.timeline()
