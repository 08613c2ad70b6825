"""A window that fits its budget fits the model too."""

import base64
import json
import re
from itertools import count, pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from promises import assert_lossless, assert_valid

import foldmem
from foldmem.api.base import namespace_of
from foldmem.conversation import budgets
from foldmem.store import layouts, sessions

NUMBERS = "\n".join(f"{n * 7919 % 1000}.{n % 997},{n * 31 % 1000}" for n in range(200))

namespaces = (f"space{n}" for n in count())
dense_texts = st.builds(
    str.__mul__, st.sampled_from(["word ", "7", "1,", "é", "語", "😀", "\0"]), st.sampled_from([1, 90, 700, 14_000])
)


def step(number, result, *blocks):
    call = {"type": "tool_use", "id": f"t{number}", "name": "look", "input": {}}
    answer = {"type": "tool_result", "tool_use_id": f"t{number}", "content": result}
    return [{"role": "assistant", "content": [*blocks, call]}, {"role": "user", "content": [answer]}]


def attachment(kind, media_type, data):
    source = {"type": "base64", "media_type": media_type, "data": base64.b64encode(data).decode()}
    return {"type": kind, "source": source}


def fewest_tokens(text):
    """No tokenizer of OpenAI's joins more than three digits, or digits and punctuation."""
    return len(re.findall(r"\d{1,3}|[,.\n]", text))


def converse(session, provider_count, budget=12_000, steps=40, **response):
    """Run a caller's loop against a provider that counts as it likes. Return each window with the provider's count."""
    session.capture("user", "look around")
    requests = []
    for number in range(steps):
        window = session.window(budget)
        counted = provider_count(sum(len(part.text) for part in window.parts) // 4)
        requests.append((window, counted))
        call, result = step(number, f"line {number} " * 200)
        usage = {"input_tokens": counted, "output_tokens": 9}
        session.extend([{**call, "type": "message", "usage": usage, **response}, result])
    return requests


def test_numbers_fit_a_known_model_by_its_own_count(memory):
    session = memory.start(model="gpt-4o")
    floors = []
    for number in range(20):
        session.extend(step(number, NUMBERS))
        window = session.window(12_000)
        floors.append(sum(fewest_tokens(part.text) for part in window.parts))
        assert floors[-1] <= window.tokens <= 12_000
    assert max(floors) > 6_000


@settings(max_examples=25)
@given(
    st.lists(st.tuples(dense_texts, dense_texts, st.integers(0, 30_000)), min_size=3, max_size=12),
    st.sampled_from(["gemini-3.5-flash", "claude-opus-5-5"]),
    st.sampled_from([2_000, 8_000]),
)
def test_any_text_and_any_usage_give_a_window_that_fits_and_loses_nothing(exchanges, model, budget):
    with foldmem.open(namespace=next(namespaces)) as memory:
        session = memory.start(model=model)
        for number, (request, output, reported) in enumerate(exchanges):
            session.capture("user", request)
            window = session.window(budget)
            assert window.tokens <= budget
            assert_valid(window)
            call, result = step(number, output)
            session.extend([{**call, "usage": {"input_tokens": reported}}, result])
        assert_lossless(memory, session.window(budget), session.turns())


def test_with_no_model_and_no_usage_text_counts_as_bytes(session):
    session.capture("user", "1234" * 100)
    assert session.window(8_000).tokens == 104


@pytest.mark.parametrize(("context_size", "budget"), [(128_000, 112_000), (8_000, 6_000), (2_000, 2_000)])
def test_the_default_budget_leaves_room_for_the_reply(memory, context_size, budget):
    assert memory.start(context_size=context_size).window().budget == budget
    assert not memory.status().window.throttled


def test_a_callers_own_counter_decides_what_fits(session):
    for number in range(20):
        session.extend(step(number, "word " * 200))
    window = session.window(8_000, counter=len)
    assert window.folds
    assert sum(len(part.text) for part in window.parts) <= window.tokens <= 8_000
    assert session.fold(3_000, budget=8_000, counter=len).tokens <= 3_000


@pytest.mark.parametrize("counter", [7, str.split, lambda text: -1])
def test_a_counter_that_gives_no_count_is_refused(session, counter):
    session.capture("user", "hello")
    with pytest.raises(foldmem.BadInput, match="number of tokens"):
        session.window(8_000, counter=counter)


@pytest.mark.contract
@pytest.mark.parametrize(("ratio", "unseen"), [(2, 0), (1, 5_000), (1.6, 3_000)])
def test_reported_usage_keeps_requests_within_the_budget(session, ratio, unseen):
    requests = converse(session, lambda tokens: int(unseen + ratio * tokens) + 1)
    assert 8_000 < max(counted for _, counted in requests) <= 12_000
    assert requests[-1][0].folds


def test_learning_changes_a_window_only_when_it_folds(session):
    wobble = iter([1, 2, 1.2, 1.9, 1.5] * 8)
    requests = converse(session, lambda tokens: int(next(wobble) * tokens) + 1)
    changes = 0
    for (before, _), (after, _) in pairwise(requests):
        if after.messages[: len(before.messages)] != before.messages:
            changes += 1
            assert after.tokens < after.folds_at * 0.8
    assert 0 < changes <= 8


def test_asking_again_gives_the_same_window(session):
    converse(session, lambda tokens: 2 * tokens + 900, steps=12)
    assert session.window(4_000) == session.window(4_000)


def test_a_huge_report_does_not_crowd_out_the_conversation(session):
    window, _ = converse(session, lambda tokens: 500_000 + tokens, steps=5)[-1]
    assert window.turns == 9


def test_a_session_with_no_model_takes_that_of_its_replies(memory):
    unnamed, named = memory.start(), memory.start(model="gpt-4.1")
    for session in (unnamed, named):
        converse(session, lambda tokens: tokens + 9, steps=1, model="gpt-4o")
    assert (unnamed.info.model, unnamed.window().budget, named.info.model) == ("gpt-4o", 112_000, "gpt-4.1")


def test_capturing_folds_in_time_though_stored_totals_are_lower(memory):
    session = memory.start(model="gpt-4o", context_size=16_000)
    for number in range(10):
        session.extend(step(number, NUMBERS))
    namespace = namespace_of(memory)
    policy = budgets.policy_for(session.info, namespace.settings, None)
    with namespace.read():
        row = sessions.get(namespace, session.name)
        assert row.position.total_tokens < policy.trigger()
        assert "turn_" in layouts.load(namespace, row, policy.budget)


def test_hidden_thinking_fills_a_window(session):
    session.capture("user", "think")
    for number in range(12):
        session.extend(step(number, "ok", {"type": "thinking", "thinking": "", "signature": "c2ln" * 2_000}))
    window = session.window(8_000)
    assert sum(len(thought.signature) for part in window.parts for thought in part.thinking) * 3 / 16 < 8_000


def test_a_pdf_that_cannot_fit_is_left_out_with_a_handle(session):
    pdf = attachment("document", "application/pdf", b"%PDF-1.4\n" + b"<</Type /Page>>" * 30)
    [turn] = session.extend([{"role": "user", "content": [{"type": "text", "text": "Sum this up."}, pdf]}])
    [shown] = session.window(32_000).parts
    assert not shown.attachments
    assert "Sum this up." in shown.text
    assert turn.id in shown.text
    assert session.window(200_000).parts[0].attachments


def test_screenshots_stay_within_the_bytes_of_a_request(memory):
    session = memory.start(model="claude-haiku-4-5")
    for number in range(9):
        session.extend(step(number, [attachment("image", "image/png", bytes(3_000_000))]))
    assert 4_000_000 < len(json.dumps(session.window().anthropic())) < 32_000_000
