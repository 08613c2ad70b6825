"""What is learned from the usage that is recorded with replies."""

import pytest

from foldmem.core.tokens import Tokenizer
from foldmem.core.turns import Message
from foldmem.window.calibration import Calibration, calibrate

STEP = 2_008  # The plain estimate of a reply and the result after it.


def reply(reported, **meta):
    return Message("assistant", "", meta={"usage": {"input": reported}, **meta})


def transcript(*counts, **meta):
    """A host's turns, with no count of ours."""
    messages = []
    for count in counts:
        messages += [reply(count, **meta), Message("tool", "x" * 8_000)]
    return messages


def growing(start, ratio, steps=15):
    return [start + int(ratio * STEP * step) for step in range(steps)]


def learned(messages):
    return calibrate(messages, Tokenizer(), clip_chars=12_000)


def test_without_usage_nothing_is_corrected():
    assert learned([Message("user", "hello"), Message("assistant", "hi")]) == Calibration(1, 0)


@pytest.mark.parametrize("overhead", [0, 30_000])
def test_a_hosts_own_prompt_is_not_taken_for_a_denser_tokenizer(overhead):
    ratio, unseen = learned(transcript(*growing(overhead + 10, 1.5)))
    assert (ratio, unseen) == (pytest.approx(1.5, abs=0.05), 0)


def test_a_reply_that_is_written_as_several_turns_counts_once():
    messages = []
    for count in growing(100, 1.5):
        messages += [reply(count)._replace(text="x" * 4_000), reply(count), Message("tool", "x" * 4_000)]
    assert learned(messages).ratio == pytest.approx(1.5, abs=0.05)


def test_a_compaction_and_a_new_tool_list_teach_nothing():
    counts = [*growing(100_000, 1, 5), *growing(20_000, 1, 5), *growing(90_000, 1, 5)]
    assert learned(transcript(*counts)).ratio == 1


def test_a_turn_that_may_have_been_sent_clipped_teaches_nothing():
    assert learned([reply(100), Message("tool", "x" * 20_000), reply(3_100)]).ratio == 1


def test_only_the_latest_models_usage_counts():
    messages = transcript(*growing(100, 2), model="old") + transcript(*growing(90_000, 1), model="new")
    assert learned(messages).ratio == 1


def test_usage_that_we_estimated_ourselves_teaches_nothing():
    assert learned(transcript(*growing(100, 2), is_usage_estimated=True)).ratio == 1


def test_usage_lowers_a_count_only_a_little():
    assert learned(transcript(*growing(100, 0.55))).ratio == 0.8


def test_with_our_count_of_each_request_the_unseen_part_is_found_across_folds():
    estimates = [20_000, 50_000, 80_000, 40_000, 70_000]
    ratio, unseen = learned([reply(5_000 + 2 * estimate, estimate=estimate) for estimate in estimates])
    assert ratio == pytest.approx(2, abs=0.02)
    assert 5_000 <= unseen < 6_500


def test_one_odd_request_does_not_become_the_unseen_part():
    messages = [reply(1_000, estimate=1_000), reply(2_000, estimate=2_000), reply(90_000, estimate=3_000)]
    assert learned(messages) == Calibration(1, 0)


@pytest.mark.parametrize("meta", [{"usage": 3}, {"usage": {"input": "3"}}, {"usage": {"input": 9}, "estimate": []}])
def test_malformed_usage_teaches_nothing(meta):
    assert learned([Message("assistant", "", meta=meta)] * 2) == Calibration(1, 0)
