"""Names that are made of signs and letters."""

import pytest

pytestmark = pytest.mark.contract

NAMES = [
    ("C++", "We port it to C++20 next.", "Plan C is to port it to C."),
    ("C#", "The client is in C#.", "The client is in C++."),
    ("--force", "Push with --force if you must.", "Do not force it, and never use --force-with-lease."),
    ("-rf", "It ran rm -rf on the folder.", "The RF module is slow."),
    ("$HOME", "It is under $HOME/bin.", "I work from home."),
    (".env", "The key is in .env now.", "Make a new env for it."),
    ("@property", "Mark it with @property.", "That property is lazy."),
    ("#include", "Add an #include for it.", "Include the header."),
    (".NET", "It runs on .NET 8.", "The net gain is small, see example.net."),
]


@pytest.mark.parametrize(("name", "wanted", "lookalike"), NAMES)
def test_a_name_alone_finds_only_what_has_it_as_written(memory, name, wanted, lookalike):
    turn = memory.start().capture("assistant", wanted)
    for _ in range(3):
        memory.start().capture("user", lookalike)
    assert [hit.id for hit in memory.search(name)] == [turn.id]


@pytest.mark.parametrize(("name", "wanted", "lookalike"), NAMES)
def test_a_name_in_a_question_ranks_above_its_letters(memory, name, wanted, lookalike):
    turn = memory.start().capture("assistant", wanted)
    memory.start().capture("user", lookalike)
    assert memory.search(f"where did we use `{name}`?")[0].id == turn.id


def test_a_name_is_found_behind_many_newer_turns_with_its_letters(memory, session):
    turn = session.capture("user", "The parser is in C++.")
    session.extend([{"role": "user", "content": f"Option c, take {n}"} for n in range(200)])
    assert memory.search("which part is C++")[0].id == turn.id


def test_a_name_is_found_in_a_call_and_in_a_note(memory, session):
    use = {"type": "tool_use", "id": "c1", "name": "Bash", "input": {"command": "git commit --amend"}}
    [call] = session.extend([{"role": "assistant", "content": [use]}])
    note = memory.note("Never --amend a pushed commit")
    session.capture("user", "Please amend the contract.")
    assert {hit.id for hit in memory.search("--amend")} == {call.id, note.id}


def test_a_name_that_nothing_has_is_searched_by_its_letters(memory, session):
    turn = session.capture("user", "Force the push.")
    assert [hit.id for hit in memory.search("--force")] == [turn.id]


@pytest.mark.parametrize("query", ["-", "--", "++", "#", "$", ".", "-é", "@a=", "-a\x00", "...and", "--a " * 50])
def test_stray_signs_are_a_valid_query(memory, session, query):
    session.capture("user", "zebra")
    assert memory.search(query) == []
