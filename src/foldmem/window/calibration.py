"""Learning from the usage that a provider reported how its counts differ from ours.

A reply's meta may hold `usage`, whose `input` is the provider's count of the request that it answers. That count
includes what we never see, such as a host's system prompt and tools. So the ratio is learned from how the count
changes from one request to the next, in which all that cancels out.

If the request was one of our windows, the meta also holds our own count of it, as `estimate`. Whatever the provider
counted beyond that is the unseen part, for which the next window leaves room.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from foldmem.core.text import to_json
from foldmem.core.tokens import TokenCounter, Tokenizer
from foldmem.core.turns import Message

# A change that is outside these ratios to our count of it is no measure of a tokenizer. It is a compaction, a new
# tool list, or the work of a provider's own tools.
MIN_PLAUSIBLE_RATIO = 0.5
MAX_PLAUSIBLE_RATIO = 4
MIN_RATIO = 0.8  # Counting too low is the worse mistake, so usage lowers a count only this far.
PRIOR_TOKENS = 2_000  # The tokenizer is trusted as if it had counted this many exactly, so one short step moves little.
REPLIES_FOR_UNSEEN = 3  # The median of so many is not moved by one odd request.


class Calibration(NamedTuple):
    """How a provider's counts relate to a tokenizer's: they are `unseen`, plus `ratio` times as many."""

    ratio: float = 1
    unseen: int = 0


class _Request(NamedTuple):
    """A request whose size a provider reported."""

    reply: int  # The index of its reply among the messages.
    reported: int
    estimate: int  # 0 if the request is not known to have been one of our windows.


def with_estimate(reply: Message, request: Sequence[Message], tools: Sequence[object], tokenizer: Tokenizer) -> Message:
    """Return the reply with our own count of the request that it answers: these messages and tool schemas."""
    counter = TokenCounter(tokenizer)
    estimate = sum(map(counter.message, request))
    if tools:
        estimate += counter.text(to_json(list(tools)))
    return reply._replace(meta={**(reply.meta or {}), "estimate": estimate})


def reported_input(message: Message) -> int:
    """Return the provider's count of the request that this message answers, or 0 if none is recorded."""
    meta = message.meta or {}
    usage = meta.get("usage")
    if message.role != "assistant" or not isinstance(usage, dict) or meta.get("is_usage_estimated"):
        return 0
    return _count(usage.get("input"))


def calibrate(messages: Sequence[Message], tokenizer: Tokenizer, clip_chars: int) -> Calibration:
    """Return what the usage in these consecutive messages shows. Windows clip a turn at `clip_chars`."""
    requests = _requests(messages)
    counted = reported = PRIOR_TOKENS
    for earlier, later in pairwise(requests):
        if earlier.estimate and later.estimate:
            ours = later.estimate - earlier.estimate  # After a fold it is negative, and tells as much.
        else:
            ours = _growth(messages[earlier.reply : later.reply], tokenizer, clip_chars)
        theirs = later.reported - earlier.reported
        if ours and MIN_PLAUSIBLE_RATIO <= theirs / ours <= MAX_PLAUSIBLE_RATIO:
            counted += abs(ours)
            reported += abs(theirs)
    ratio = max(MIN_RATIO, reported / counted)

    excesses = [request.reported - round(ratio * request.estimate) for request in requests if request.estimate]
    if not excesses:
        return Calibration(ratio)
    latest = sorted(excesses[-REPLIES_FOR_UNSEEN:])
    median = latest[(len(latest) - 1) // 2]
    return Calibration(ratio, max(0, median))


def _requests(messages: Sequence[Message]) -> list[_Request]:
    """Return the requests that went to the latest model, in order."""
    requests: list[_Request] = []
    model = None
    for index, message in enumerate(messages):
        reported = reported_input(message)
        if not reported:
            continue
        meta = message.meta or {}
        if meta.get("model") != model:
            model = meta.get("model")
            requests = []
        is_same_reply = requests and requests[-1].reported == reported  # A host may write one as several turns.
        if not is_same_reply:
            requests.append(_Request(index, reported, _count(meta.get("estimate"))))
    return requests


def _growth(added: Sequence[Message], tokenizer: Tokenizer, clip_chars: int) -> int:
    """Return our count of what was added between two requests, or 0 if we cannot tell how it was sent."""
    for message in added:
        if message.attachments or sum(map(len, message.texts())) > clip_chars:
            return 0
    return sum(map(TokenCounter(tokenizer).message, added))


def _count(value: object) -> int:
    """Return a count from a turn's meta, or 0 if it is none. An imported turn's meta may hold anything."""
    if type(value) is int and 0 < value < 1 << 32:
        return value
    return 0
