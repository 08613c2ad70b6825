import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import foldmem
from foldmem import Message

pytestmark = pytest.mark.contract


def chat(*texts):
    return [{"role": ("user", "assistant")[number % 2], "content": text} for number, text in enumerate(texts)]


def said(role, text, message_id):
    return Message(role, text, meta={"message_id": message_id})


def texts(turns):
    return [turn.text for turn in turns]


def test_only_what_is_new_is_stored(session):
    assert texts(session.mirror(chat("yes", "ok"))) == ["yes", "ok"]
    assert session.mirror(chat("yes", "ok")) == []
    assert texts(session.mirror(chat("yes", "ok", "yes", "ok"))) == ["yes", "ok"]
    assert texts(session.turns()) == ["yes", "ok", "yes", "ok"]
    assert session.checkpoints() == []


def test_it_knows_the_turns_that_were_appended_or_forked(session):
    session.extend(chat("a", "b"))
    assert texts(session.mirror(chat("a", "b", "c"))) == ["c"]
    assert texts(session.fork().mirror(chat("a", "b", "c", "d"))) == ["d"]


def test_an_edited_history_becomes_a_branch(memory, session):
    session.mirror(chat("a", "b", "fly to Oslo", "booked"))
    assert texts(session.mirror(chat("a", "b", "fly to Rome"))) == ["fly to Rome"]
    assert [message["content"] for message in session.window().messages] == ["a", "b", "fly to Rome"]
    assert memory.search("Oslo")[0].marks == ("rewound",)
    [left] = session.checkpoints()
    assert texts(session.fork(at=left.id).turns()) == ["a", "b", "fly to Oslo", "booked"]

    assert session.mirror(chat("a", "b", "fly to Oslo", "booked")) == []
    assert texts(session.turns()) == ["a", "b", "fly to Oslo", "booked"]


def test_a_history_that_has_dropped_its_start_goes_on_where_it_overlaps(session):
    session.mirror(chat("a", "b", "c", "d"))
    assert texts(session.mirror(chat("c", "d", "e"))) == ["e"]
    assert texts(session.turns()) == list("abcde")


def test_ids_tell_a_message_that_is_sent_again_from_one_that_is_said_again(session):
    session.mirror([said("user", "yes", "1"), said("assistant", "ok", "2")])
    session.mirror([said("user", "yes", "3")])
    assert session.mirror([said("user", "yes", "3")]) == []
    session.mirror([said("user", "yes", "3"), said("assistant", "ok", "4")])
    assert texts(session.turns()) == ["yes", "ok", "yes", "ok"]

    session.mirror([said("user", "no", "3")])
    assert texts(session.turns()) == ["yes", "ok", "no"]


def test_a_history_whose_ids_are_fresh_each_time_is_known_by_its_content(session):
    session.mirror([said("user", "a", "1"), said("assistant", "b", "2")])
    assert texts(session.mirror([said("user", "a", "3"), said("assistant", "b", "4"), said("user", "c", "5")])) == ["c"]


def test_redacted_and_erased_turns_are_not_stored_again(memory, session):
    history = chat("my key is AKIA" + "Q7ZP4M2XK9TB3WHD", "noted", "I live in Bergen", "fine")
    session.mirror(history)
    memory.erase(matching="Bergen")
    assert session.mirror(history) == []
    assert "AKIA" not in session.turns()[0].text
    assert session.turns()[2].text == "[erased]"


def test_a_system_prompt_is_refused_since_it_may_change_with_each_request(session):
    with pytest.raises(foldmem.BadInput, match=r"window\(system=\)"):
        session.mirror([{"role": "system", "content": "It is 10:02."}, *chat("a")])


def test_a_folded_window_is_not_taken_for_the_history(session):
    session.mirror(chat(*(f"{number} " * 500 for number in range(20))))
    window = session.window(2_000)
    for sent in (window.messages, window.anthropic()["messages"], window.gemini()["contents"]):
        with pytest.raises(foldmem.BadInput, match="folded window"):
            session.mirror(sent)


def test_a_bad_message_changes_nothing(session):
    session.mirror(chat("a", "b", "c"))
    with pytest.raises(foldmem.BadInput):
        session.mirror([*chat("a", "x"), Message("user", 5)])
    assert texts(session.turns()) == list("abc")


@settings(max_examples=30)
@given(st.lists(st.lists(st.sampled_from("ab"), min_size=1, max_size=6), min_size=1, max_size=5))
def test_the_session_always_ends_as_the_history_does(memory, histories):
    session = memory.start()
    for history in histories:
        session.mirror(chat(*history))
        assert texts(session.turns())[-len(history) :] == history
        assert session.mirror(chat(*history)) == []
