"""Going from a short name or id to an outline, a turn, and the turns around it."""

import pytest

import foldmem
from foldmem.conversation.append import NewTurn, append
from foldmem.core.turns import Message

NAME = "3fa9c1d2-0000-4000-8000-000000000000"


@pytest.mark.contract
def test_a_unique_start_of_an_id_is_enough(memory):
    session = memory.start(name="work")
    turn = session.capture("user", "Prices are in cents")
    note = memory.note("moved CI")
    task = memory.task("send the invoices")
    assert memory.unfold(turn.id[:9]) == [turn]
    assert memory.peek(note.id[:11]).turns[0].text == "moved CI"
    assert memory.finish(task.id[:11]).id == task.id
    assert memory.unfold(memory.timeline()[0].handle[:11]) == [turn]
    with pytest.raises(foldmem.NotFound, match="has no note_0000"):
        memory.peek("note_0000")


def test_the_start_of_a_fold_in_a_window_is_enough(memory):
    session = memory.start(name="work")
    session.extend({"role": role, "content": "word " * 200} for _ in range(20) for role in ("user", "assistant"))
    handle = session.window(2_000).folds[0]
    assert memory.unfold(handle[:13]) == memory.unfold(handle)


def test_an_ambiguous_start_names_what_it_fits(memory, namespace):
    memory.start(name="work")
    ids = ["turn_abcd000000000001", "turn_abcd000000000002"]
    append(namespace, "work", [NewTurn(Message("user", "hello"), id=each) for each in ids])
    with pytest.raises(foldmem.NotFound, match=", ".join(ids)):
        memory.peek("turn_abcd")
    with pytest.raises(foldmem.NotFound):
        memory.erase("turn_abcd")


def test_the_start_of_a_sessions_name_is_enough_but_not_for_a_programs_own_names(agent, memory, cli):
    agent(NAME).ask("Mend the footer").store()
    agent("helper", parent=NAME).ask("Look at it").store()
    memory.start(name="user-12").capture("user", "hello")
    memory.start(name="user-2")
    assert memory.session("3fa9c1d2").name == NAME
    with pytest.raises(foldmem.NotFound):
        memory.session("user-1")
    assert memory.session("3fa9c1d2", create=True).name == "3fa9c1d2"
    assert cli("sessions", "show", "user-1", "--json").json["session"]["name"] == "user-12"
    assert "user-12, user-2" in cli("sessions", "show", "user").err


def test_a_session_has_an_outline_whose_folds_cover_it(agent, memory, cli):
    work = agent(NAME)
    for topic in ("cart", "footer", "invoices"):
        work.ask(f"Please rework the {topic}").run("pytest", "line of output\n" * 900).edit(f"{topic}.py").say("Done.")
    work.store()
    outline = memory.peek("3fa9c1d2")
    assert all(topic in outline.map for topic in ("cart", "footer", "invoices"))
    assert [turn for handle in outline.folds for turn in memory.unfold(handle)] == memory.session(NAME).turns()
    assert memory.peek(memory.timeline()[0].handle) == outline
    assert outline.map in cli("sessions", "show", "3fa9", "--outline").out
    assert outline.map in cli("unfold", "3fa9c1d2").out


@pytest.mark.contract
def test_a_turn_unfolds_with_its_neighbours(agent, memory, cli):
    agent("one").ask("Reinstall it").run("cat log", "long " * 2_000).refuse("rm -rf build").say("I will not.").store()
    turns = memory.session("one").turns()
    assert memory.peek(turns[3].id, around=1).turns == turns[2:5]
    assert memory.peek(turns[0].id, around=50).turns == turns
    text = cli("unfold", turns[3].id, "--around", 1).out
    assert text.count("(refused)") == 2
    assert "the start of" in text
    assert len(text) < 2_000
    with pytest.raises(foldmem.BadInput):
        memory.peek(turns[0].id, around=-1)
