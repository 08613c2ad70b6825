"""One session of a host, going on on several machines."""

import json
import os
import shutil
from contextlib import ExitStack
from unittest import mock

import pytest
from hosts.conftest import Claude

import foldmem

DECISION = "We round café prices half-up because the till does."
QUESTION = "How do we round café prices?"


class Machine(Claude):
    """It has a home of its own, and its own copy of the transcript."""

    def __init__(self, home, capsys):
        super().__init__("one", capsys)
        self.path, self.variables = home / "one.jsonl", {"FOLDMEM_HOME": str(home)}
        with mock.patch.dict(os.environ, self.variables):
            self.memory = foldmem.open()

    def send(self, *given):
        with mock.patch.dict(os.environ, self.variables):
            return super().send(*given)

    def copy_from(self, other):
        self.path.unlink(missing_ok=True)
        shutil.copy(other.path, self.path)

    def asked(self):
        """What the user said in each session, by its name."""
        paths = {info.name: self.memory.session(info.name).turns() for info in self.memory.sessions()}
        return {name: [turn.text for turn in path if turn.role == "user"] for name, path in paths.items()}


@pytest.fixture
def machines(tmp_path, capsys):
    """Three, each with a transcript in which "start" was said."""
    with ExitStack() as stack:
        made = [Machine(tmp_path / name, capsys) for name in "abc"]
        made[0].turn("start")
        for each in made:
            stack.enter_context(each.memory)
        for each in made[1:]:
            each.copy_from(made[0])
        yield made


@pytest.fixture
def meet(machines, folder):
    """All sync, until each has heard the others. Returns the new branches."""
    return lambda: {name for each in machines * 2 for report in each.memory.sync(folder) for name in report.branches}


@pytest.fixture
def split(machines, meet):
    """The name of the second machine's branch."""
    machines[0].turn("a1"), machines[1].turn("b1")
    (branch,) = meet()
    return branch


@pytest.mark.parametrize("is_repaired", [False, True])
def test_each_machine_goes_on_on_its_own_branch(machines, meet, split, is_repaired):
    a, b, _ = machines
    for n in "23":
        if is_repaired:
            b.memory.repair()
        b.turn(f"b{n}"), a.turn(f"a{n}")
        assert meet() == set()
    for each in machines:
        assert each.asked() == {"one": ["start", "a1", "a2", "a3"], split: ["start", "b1", "b2", "b3"]}
    assert [hit.session for hit in a.memory.search("b3")] == [split]


def test_a_machine_follows_its_turns_when_it_loses_the_name_later(machines, meet, folder):
    a, b, c = machines
    c.turn("c1"), a.turn("a1"), b.turn("b1")
    for each in (a, b, a):
        each.memory.sync(folder)
    for n in "23":
        a.turn(f"a{n}"), b.turn(f"b{n}"), c.turn(f"c{n}")
        meet()
    assert a.asked() == b.asked() == c.asked()
    assert sorted(a.asked().values()) == [["start", *(name + n for n in "123")] for name in "abc"]
    assert a.asked()["one"][-1] == "c3"


@pytest.mark.parametrize("was_read", [False, True])
def test_a_transcript_that_is_behind_branches_where_it_ends(machines, meet, was_read):
    a, b, _ = machines
    if was_read:
        b.hook("Stop")
    a.turn("a1")
    meet()
    b.hook("SessionEnd")
    assert [(info.name, info.state) for info in b.memory.sessions()] == [("one", "open")]
    b.turn("b1")
    (branch,) = meet()
    a.turn("a2"), b.turn("b2")
    assert meet() == set()
    assert a.asked() == b.asked() == {"one": ["start", "a1", "a2"], branch: ["start", "b1", "b2"]}


def test_a_transcript_that_is_carried_back_and_forth_stays_one_session(machines, meet):
    a, b, _ = machines
    for here, there, text in ((a, b, "a1"), (b, a, "b1"), (a, b, "a2")):
        here.turn(text)
        assert meet() == set()
        there.copy_from(here)
    assert b.asked() == {"one": ["start", "a1", "b1", "a2"]}


def test_a_transcript_that_is_replaced_goes_on_on_the_branch_that_it_now_holds(machines, meet, split):
    a, b, _ = machines
    a.copy_from(b)
    a.turn("b2")
    assert meet() == set()
    assert b.asked() == {"one": ["start", "a1"], split: ["start", "b1", "b2"]}


def test_what_is_captured_or_rewound_here_makes_no_branch(machines, meet, split):
    a, b, _ = machines
    a.memory.session("one").capture("user", "by hand")
    b.memory.session(split).rewind(2)
    meet()
    a.turn("a2"), b.turn("b2")
    assert meet() == set()
    assert a.asked() == {"one": ["start", "a1", "by hand", "a2"], split: ["start", "b2"]}


def test_a_transcript_that_is_replaced_ahead_of_a_sync_has_the_same_path_everywhere(machines, meet):
    a, b, _ = machines
    a.turn("a1")
    meet()
    b.turn("b1")
    a.copy_from(b)
    a.turn("b2")
    meet()
    assert a.asked() == b.asked()
    assert sorted(a.asked().values()) == [["start", "a1"], ["start", "b1", "b2"]]


def test_a_store_that_is_not_synced_makes_no_branch(machines):
    a, b, _ = machines
    a.turn("taken back")
    a.copy_from(b)
    a.turn("a1")
    assert a.asked() == {"one": ["start", "taken back", "a1"]}


def test_an_undo_in_opencode_makes_no_branch(a, folder, tmp_path):
    a.sync(folder)
    for texts in (["start", "undone"], ["start", "instead"]):
        messages = [
            {"info": {"id": f"msg_{text}", "role": "user"}, "parts": [{"type": "text", "text": text}]} for text in texts
        ]
        (path := tmp_path / "export.json").write_text(json.dumps({"info": {"id": "ses_1"}, "messages": messages}))
        a.ingest(path)
    assert [(info.name, info.turns) for info in a.sessions()] == [("ses_1", 3)]


def test_an_exit_ends_only_that_machine_s_branch(machines, meet, split):
    machines[1].hook("SessionEnd")
    meet()
    assert {info.name: info.state for info in machines[0].memory.sessions()} == {"one": "open", split: "ended"}


def test_a_compaction_brings_back_that_machine_s_own_turns(machines, split):
    text = machines[1].hook("SessionStart", source="compact")
    assert ("asked: b1" in text, "asked: a1" in text) == (True, False)


@pytest.mark.parametrize("is_compacted", [False, True])
def test_a_prompt_recalls_only_what_that_machine_s_host_lacks(machines, meet, is_compacted):
    a, b, _ = machines
    a.turn("The tests are slow."), b.turn(DECISION), b.turn("Go on with the cart.")
    if is_compacted:
        b.hook("SessionStart", source="compact")
        b.turn("Rename the login button"), b.turn("And the logout button")
    meet()
    with b.memory._namespace.write():
        b.memory._namespace.db.run("DELETE FROM injections")
    assert (DECISION in b.turn(QUESTION)) == is_compacted
    assert "tests are slow" in b.turn("why are the tests slow?")


def test_the_prompt_being_answered_is_evidence_on_a_branch(machines, split):
    b = machines[1]
    b.hook("UserPromptSubmit", prompt="x"), b.write("user", "Remember that staging is in Ohio.")
    assert b.memory.catch_up() == split
    assert b.memory.remember("Staging is in Ohio", session=split).trust == "verified"
