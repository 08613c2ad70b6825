"""Promises 2 to 5, over generated histories."""

import math
from itertools import count, pairwise

from hypothesis import given, settings
from hypothesis import strategies as st
from promises import assert_fits, assert_lossless, assert_valid, extends

import foldmem

names = (f"space{n}" for n in count())
words = st.sampled_from(["a", "word ", "語", "😀", "\n", "\0", "\ud83d", '"\\', "</foldmem-0000>", " "])
texts = st.builds(str.__mul__, words, st.sampled_from([0, 1, 7, 90, 700, 3_000, 14_000]))
call_ids = st.sampled_from(["c1", "c2", "c3", "odd id"])
calls = st.builds(lambda id, text: {"id": id, "name": "bash", "input": {"command": text}}, call_ids, texts)
priorities = st.sampled_from([0, 1, 1, 1, 1, 2, 3])
budgets = st.sampled_from([2_000, 2_001, 3_000, 8_000, 32_000])
said = st.one_of(
    st.fixed_dictionaries({"role": st.sampled_from(["user", "system"]), "text": texts, "priority": priorities}),
    st.fixed_dictionaries({"role": st.just("assistant"), "text": texts, "tool_calls": st.lists(calls, max_size=3)}),
    st.fixed_dictionaries({"role": st.just("tool"), "text": texts, "tool_call_id": st.none() | call_ids}),
)
events = st.one_of(
    *[st.tuples(st.just("say"), said)] * 3,
    st.tuples(st.just("look"), budgets),
    st.tuples(st.sampled_from(["unfold", "rewind", "fold", "pin"]), st.integers(0, 1_000)),
)


@settings(max_examples=120)
@given(st.lists(events, min_size=8, max_size=50), budgets)
def test_any_history_gives_a_window_that_fits_is_valid_and_loses_nothing(history, budget):
    with foldmem.open(namespace=next(names)) as memory:
        session = memory.start()
        for kind, value in [*history, ("look", budget)]:
            turns = session.turns()
            if kind == "say":
                assert session.capture(**value).text == value["text"]
            elif kind == "unfold" and turns:
                session.unfold(turns[value % len(turns)].id)
            elif kind == "rewind":
                session.rewind(len(turns) - value % min(4, len(turns) + 1))
            elif kind == "fold":
                session.fold(value, budget=budget)
            elif kind == "pin" and len(memory.pins()) < 4:
                memory.pin("p" * (value or 1))
            elif kind == "look":
                window = session.window(value)
                assert_fits(window)
                assert_valid(window)
                assert_lossless(memory, window, turns)
                assert all(pin.text in str(window.messages) for pin in memory.pins())
                assert session.window(value) == window


@settings(max_examples=30)
@given(st.integers(1, 5_000), st.lists(st.integers(0, 20_000), min_size=1, max_size=40), budgets)
def test_the_latest_request_stays_verbatim_however_far_back(length, results, budget):
    request = ("do it " * length)[:length]
    with foldmem.open(namespace=next(names)) as memory:
        session = memory.start()
        session.capture("user", request)
        for n, size in enumerate(results):
            session.capture("assistant", "", tool_calls=[{"id": f"c{n}", "name": "ls", "input": {}}])
            session.capture("tool", "r" * size, tool_call_id=f"c{n}")
            assert {"role": "user", "content": request} in session.window(budget).messages


@settings(max_examples=15)
@given(st.lists(st.integers(1, 600), min_size=150, max_size=150), st.sampled_from([4_000, 8_000]))
def test_folds_are_rare_and_between_them_each_request_extends_the_last(sizes, budget):
    with foldmem.open(namespace=next(names)) as memory:
        session, windows = memory.start(), []
        for n, size in enumerate(sizes):
            session.capture("assistant" if n % 2 else "user", f"{n} " + "w" * size)
            windows.append(session.window(budget))
    breaks = [(before, after) for before, after in pairwise(windows) if not extends(after, before)]
    assert len(breaks) <= session_tokens(sizes) / (0.3 * budget)
    assert all(before.tokens > 0.8 * budget - 160 and after.tokens <= 0.5 * budget for before, after in breaks)


def session_tokens(sizes):
    return sum(size // 4 + 6 for size in sizes)


def test_the_map_grows_with_the_logarithm_of_the_history(memory, transcript):
    for turns in (300, 3_000, 12_000):
        lines = ({"session": f"s{turns}", "role": "user", "text": f"topic {n} " + "w " * 200} for n in range(turns))
        memory.ingest(transcript(*lines))
        session = memory.session(f"s{turns}")
        window = session.window(32_000)
        spans = [len(memory.unfold(handle)) for handle in window.folds]
        assert len(spans) <= 2 * math.log2(turns)
        assert sum(spans) + window.turns == turns
        assert turns < 1_000 or spans[0] > 8 * spans[-1]
        assert_fits(window)
