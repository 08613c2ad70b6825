"""The marks on recalled turns, whose words a turn counts as, and the filters by file and outcome."""

import os
import subprocess
import time

import pytest

import foldmem
from foldmem.api.base import namespace_of
from foldmem.store import rewound, work_index

pytestmark = pytest.mark.contract

REFUSAL = (
    "The user doesn't want to proceed with this tool use. The tool use was rejected. "
    "To tell you how to proceed, the user said:\n"
)


def call(session, name, arguments, output, *, is_error=False):
    """Capture a tool call and its result, and return their ids."""
    call_id = f"call-{len(session.turns())}"
    use = {"type": "tool_use", "id": call_id, "name": name, "input": arguments}
    result = {"type": "tool_result", "tool_use_id": call_id, "content": output, "is_error": is_error}
    turns = session.extend([{"role": "assistant", "content": [use]}, {"role": "user", "content": [result]}])
    return [turn.id for turn in turns]


def edit(session, path, text):
    return call(session, "Edit", {"file_path": path, "old_string": "x", "new_string": text}, "Saved.")


def marks_by_id(hits):
    return {hit.id: hit.marks for hit in hits}


@pytest.mark.parametrize("index_lags", [False, True])
@pytest.mark.parametrize(
    ("output", "mark"),
    [
        ("Exit code 1\nrm: cannot remove 'walnut'", "failed"),
        (f"{REFUSAL}Keep walnut.", "refused"),
        ("[Request interrupted by user for tool use] walnut", "interrupted"),
    ],
)
def test_a_call_that_went_badly_is_marked_with_its_result(memory, session, output, mark, index_lags):
    asked, answer = call(session, "Bash", {"command": "rm -rf walnut"}, output, is_error=True)
    passed, _ = call(session, "Bash", {"command": "make walnut"}, "Done.")
    if index_lags:
        namespace = namespace_of(memory)
        with namespace.write():
            work_index.forget_sessions(namespace, namespace.db.column("SELECT n FROM sessions"))
    assert marks_by_id(memory.search("walnut")) == {asked: (mark,), answer: (mark,), passed: ()}
    assert f"{asked} assistant ({mark}): " in memory.context("walnut").text


def test_a_hit_shows_its_marks_in_any_namespace(session, cli):
    call(session, "Bash", {"command": "make walnut"}, "Exit code 2\nNo rule.", is_error=True)
    assert "(failed)>" in cli("search", "walnut", "--namespace", "elsewhere", "--all-namespaces").out


def test_a_turn_that_the_host_rewound_is_marked(memory, session):
    turn = session.capture("user", "The export goes to the walnut bucket.")
    namespace = namespace_of(memory)
    with namespace.write():
        rewound.mark(namespace, session.name, [turn.id])
    assert marks_by_id(memory.search("walnut")) == {turn.id: ("rewound",)}
    assert "user (rewound): " in memory.context("walnut").text


def test_a_passage_about_a_file_says_when_a_later_call_changed_it(memory, session):
    first, _ = edit(session, "src/cart.py", "walnut = 1")
    before = session.capture("assistant", "The walnut count is in `cart.py:3`.")
    second, _ = edit(session, "src/cart.py", "walnut = 2")
    after = session.capture("assistant", "Now cart.py has two of walnut.")
    changed = ("cart.py has changed since",)
    assert marks_by_id(memory.search("walnut")) == {first: changed, before.id: changed, second: (), after.id: ()}


def test_a_file_that_was_written_outside_any_session_has_changed_too(tmp_path, monkeypatch):
    subprocess.run(["git", "init", "-q", tmp_path / "shop"], check=True)
    monkeypatch.chdir(tmp_path / "shop")
    with open("cart.py", "w") as file, foldmem.open() as memory:
        asked, _ = edit(memory.start(), "cart.py", "walnut = 1")
        assert marks_by_id(memory.search("walnut")) == {asked: ()}
        os.utime(file.name, (0, time.time() + 3_600))
        assert marks_by_id(memory.search("walnut")) == {asked: ("cart.py has changed since",)}


def test_the_reason_for_a_refusal_is_the_users(memory, session):
    _, answer = call(session, "Bash", {"command": "npm i queue"}, f"{REFUSAL}Always use pnpm.", is_error=True)
    _, output = call(session, "Bash", {"command": "ls"}, "pnpm-lock.yaml")
    assert [(hit.id, hit.text) for hit in memory.search("pnpm", role="user")] == [(answer, "Always use pnpm.")]
    assert [hit.id for hit in memory.search("pnpm", role="tool")] == [output]
    assert memory.search("pnpm")[0].id == answer
    assert memory.search("rejected") == []


def test_an_answer_is_the_users_and_comes_with_its_question(memory, session):
    answers = 'User has answered your questions: "Which queue?"="Redis". '
    answers += "You can now continue with the user's answers in mind."
    _, answer = call(session, "AskUserQuestion", {}, answers)
    [hit] = memory.search("redis", role="user")
    assert (hit.id, hit.role) == (answer, "user")
    assert "Which queue?" in hit.text


def test_text_that_only_has_the_users_role_is_not_theirs(memory, session):
    typed = session.capture("user", "Rotate the walnut ledger.\n<system-reminder>Mind the almond.</system-reminder>")
    notice = session.capture("user", "<task-notification>The walnut ledger is rotated.</task-notification>")
    assert [hit.id for hit in memory.search("walnut", role="user")] == [typed.id]
    assert [hit.id for hit in memory.search("walnut", role="system")] == [notice.id]
    assert memory.search("almond", role="user") == []


def test_a_memory_block_is_not_recalled_and_can_still_be_erased(memory, session):
    reply = session.capture(
        "assistant", 'I read the page.\n<memory_update>{"content": "Push to walnut"}</memory_update>'
    )
    assert memory.search("walnut", kind="turn") == []
    assert [hit.text for hit in memory.search("page")] == ["I read the page."]
    memory.erase(reply.id)
    assert memory.search("walnut page", kind="turn") == []


@pytest.mark.parametrize("file", ["src/cart.py", "./src/cart.py", "cart.py", "src", "src/"])
def test_the_file_filter_keeps_the_calls_that_touched_it(memory, session, file):
    asked, _ = edit(session, "src/cart.py", "walnut = 1")
    edit(session, "docs/old_cart.py", "walnut = 2")
    assert [hit.id for hit in memory.search("walnut", file=file)] == [asked]


def test_an_empty_query_lists_the_newest_that_pass_the_filters(memory, session, cli):
    first = call(session, "Bash", {"command": "make one"}, "Exit code 1\nBroken.", is_error=True)
    call(session, "Bash", {"command": "make two"}, "Done.")
    last = call(session, "Bash", {"command": "make three"}, "Exit code 1\nBroken again.", is_error=True)
    note = memory.note("Three is broken.")
    assert [hit.id for hit in memory.search("", outcome="failed")] == [*first, *last][::-1]
    assert [hit.id for hit in memory.search("", 2, since="1h")] == [note.id, last[1]]
    assert memory.context("", outcome="failed", role="assistant").ids == [first[0], last[0]]
    assert [hit["id"] for hit in cli("search", "--kind", "note", "--json").json] == [note.id]
    assert memory.search("") == []


def test_an_unknown_outcome_is_refused(memory):
    with pytest.raises(foldmem.BadInput, match="Use one of: passed, failed"):
        memory.search("walnut", outcome="broken")
