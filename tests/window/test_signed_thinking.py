"""Signed thinking goes back only after the very request that it was given for."""

import hashlib
import json
from itertools import count

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import foldmem

namespaces = (f"signed{n}" for n in count())


def signature(request, tools, messages):
    """Stand in for the provider, whose signature covers all that came before a reply, but for earlier thinking."""
    before = [[block for block in m["content"] if block["type"] != "thinking"] for m in request["messages"][:messages]]
    return hashlib.sha256(json.dumps([request.get("system"), tools, before]).encode()).hexdigest()


def thinking_in(request):
    """Return the index of each message that has thinking, with its signature."""
    return [
        (index, block["signature"])
        for index, message in enumerate(request["messages"])
        for block in message["content"]
        if block["type"] == "thinking"
    ]


def exchange(session, text="go on", *, budget=8_000, system="Be brief.", tools=()):
    """Send a request and store its reply. Return how many blocks of thinking went back, having checked each."""
    session.capture("user", text)
    request = session.window(budget, system=system, tools=tools).anthropic()
    sent = thinking_in(request)
    assert all(signed == signature(request, tools, index) for index, signed in sent)
    replies = [index for index, message in enumerate(request["messages"]) if message["role"] == "assistant"]
    assert [index for index, _ in sent] == replies[len(replies) - len(sent) :]  # None is missing from the middle.

    thought = {"type": "thinking", "thinking": "hm", "signature": signature(request, tools, len(request["messages"]))}
    session.extend([{"role": "assistant", "content": [thought, {"type": "text", "text": "Done. " * 40}]}])
    return len(sent)


def test_thinking_goes_back_while_nothing_before_it_changes(session):
    assert [exchange(session, text) for text in ("one", "word " * 2_600, "three", "four")] == [0, 1, 2, 3]


CHANGES = {
    "a pin": lambda memory, session: memory.pin("keep the old flow"),
    "a fold": lambda memory, session: session.fold(0, budget=8_000),
    "an erasure": lambda memory, session: memory.erase(session.turns()[0].id),
    "a rewind": lambda memory, session: session.rewind(-2),
}


@pytest.mark.parametrize("change", CHANGES)
def test_after_a_change_earlier_thinking_is_left_out_for_good_and_later_thinking_goes_back(memory, session, change):
    for _ in range(3):
        exchange(session)
    CHANGES[change](memory, session)
    assert [exchange(session) for _ in range(3)] == [0, 1, 2]


@pytest.mark.parametrize("other", [{"system": "Be thorough."}, {"tools": [{"name": "look"}]}])
def test_another_system_prompt_or_tool_list_is_a_change_and_so_is_going_back(session, other):
    options = [{}, {}, other, other, {}, {}]
    assert [exchange(session, **each) for each in options] == [0, 1, 0, 1, 0, 1]


def test_a_look_that_gets_no_reply_changes_nothing(memory, session):
    exchange(session), exchange(session)
    session.window(2_000, system="Another.")
    memory.status()
    assert exchange(session) == 2


def test_a_fork_at_the_head_keeps_its_thinking(session):
    exchange(session), exchange(session)
    assert exchange(session.fork()) == 2


def test_thinking_that_a_caller_brings_along_is_left_out_if_a_pin_now_stands_before_it(memory):
    thought = {"type": "thinking", "thinking": "hm", "signature": "signed"}
    history = [{"role": "user", "content": "go"}, {"role": "assistant", "content": [thought]}]
    plain, pinned = memory.start(), memory.start()
    plain.extend(history), pinned.extend(history)
    assert thinking_in(plain.window(8_000).anthropic()) == [(1, "signed")]
    memory.pin("keep the old flow")
    assert thinking_in(pinned.window(8_000).anthropic()) == []


def test_thinking_that_alone_exceeds_the_budget_is_left_out(session):
    thought = {"type": "thinking", "thinking": "hm " * 20_000, "signature": "signed"}
    call = {"type": "tool_use", "id": "c", "name": "look", "input": {}}
    session.capture("user", "go")
    session.window(2_000)
    session.extend([{"role": "assistant", "content": [thought, call]}])
    session.capture("tool", "seen", tool_call_id="c")

    window = session.window(2_000)

    assert window.tokens <= 2_000
    assert thinking_in(window.anthropic()) == []
    assert window.messages[-1]["content"] == "seen"


EVENTS = st.one_of(
    *[st.tuples(st.just("ask"), st.sampled_from([5, 500, 2_000]), st.sampled_from([2_000, 3_000, 3_000]))] * 4,
    st.tuples(st.sampled_from([*CHANGES, "look", "unfold", "fork", "gc"]), st.integers(0, 50), st.just(0)),
)


@settings(max_examples=40)
@given(st.lists(EVENTS, min_size=5, max_size=25))
def test_no_history_sends_stale_thinking(events):
    with foldmem.open(namespace=next(namespaces)) as memory:
        session = memory.start()
        exchange(session, budget=3_000), exchange(session, budget=3_000)
        for kind, number, budget in events:
            turns = session.turns()
            if kind == "ask":
                assert exchange(session, "word " * number, budget=budget) <= len(turns)
            elif kind == "look":
                session.window(2_000 + number)
            elif kind == "gc":
                session.end(), memory.gc()
            elif turns and kind == "unfold":
                session.unfold(turns[number % len(turns)].id)
            elif turns and kind == "fork":
                session = session.fork(at=number % len(turns) // 2 * 2)
            elif turns:
                CHANGES[kind](memory, session)
