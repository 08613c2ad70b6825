"""Choosing where to cut a history. What stays goes on as it is, so the cut is the only choice to make."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from foldmem.activity.person import typed_words
from foldmem.core.times import to_micros
from foldmem.core.turns import Turn
from foldmem.folding.history import Entry

# A cut moves on to where a user's turn starts, if that still keeps this share of what there is room for.
MIN_SHARE_KEPT = 0.5

Entries = Mapping[int, Entry]  # What the model sees now, by each entry's index in the history.
Matches = Mapping[int, Sequence[Turn]]  # The stored turns of those entries, by the same.


class Choice(NamedTuple):
    """A place where a history may be cut."""

    start: int  # The index of the first entry after the cut.
    requests: tuple[int, ...]  # The indexes of the requests before it that must stay.
    last_turn: int  # The number of the last stored turn before it.
    tokens: int  # Of all that stays, apart from instructions.


class _Step:
    """A reply, with any requests that came just before it and the results of its calls. No cut goes through one."""

    def __init__(self, start: int) -> None:
        self.start = start
        self.requests: list[int] = []
        self.reply: list[int] = []
        self.results: list[int] = []

    @property
    def indexes(self) -> list[int]:
        """The indexes of all of its entries."""
        return sorted(self.requests + self.reply + self.results)

    def has_calls(self, entries: Entries) -> bool:
        """Return whether its reply calls a tool."""
        return any(entries[index].calls for index in self.reply)

    def lacks_reply(self, matches: Matches) -> bool:
        """Return whether it has a reply of which nothing is in the log."""
        return bool(self.reply) and not _turns_of(self.reply + self.results, matches)


def choose(entries: Entries, matches: Matches, room: int, uncaptured: Sequence[range]) -> Choice | None:
    """Return the cut that keeps the most within `room` tokens, or else the one that keeps the least.

    Return None if there is no cut before which everything is stored. `uncaptured` are the times of pauses.
    """
    choices = list(_choices(entries, matches, uncaptured))
    fitting = [choice for choice in choices if choice.tokens <= room]
    if not fitting:
        return min(choices, key=lambda choice: choice.tokens, default=None)
    for choice in fitting:
        if entries[choice.start].role == "user" and choice.tokens >= MIN_SHARE_KEPT * room:
            return choice
    return fitting[0]


def instructions_before(entries: Entries, start: int) -> list[int]:
    """Return the indexes of the host's instructions before a cut. Of one that was repeated, the last stays."""
    latest: dict[str | int, int] = {}
    for index, entry in entries.items():
        if index < start and entry.role == "system" and not entry.is_ours:
            latest[entry.text or index] = index
    return sorted(latest.values())


def lacks_a_call(entries: Entries, matches: Matches) -> bool:
    """Return whether any reply with a tool call among these entries is not in the log."""
    return any(step.has_calls(entries) and step.lacks_reply(matches) for step in _steps(entries))


def _choices(entries: Entries, matches: Matches, uncaptured: Sequence[range]) -> Iterator[Choice]:
    """Yield each place between two steps where a cut would lose nothing, earliest first."""
    steps = _steps(entries)
    typed = _latest_typed(steps, matches)
    tokens_after = sum(entries[index].tokens for step in steps for index in step.indexes)
    opening: list[int] = []  # The requests that the step before the cut was working on.
    last_stored: Turn | None = None
    is_reply_missing = False

    for before, after in pairwise(steps):
        tokens_after -= sum(entries[index].tokens for index in before.indexes)
        opening = before.requests or opening
        last_stored = max([last_stored, *_turns_of(before.indexes, matches)], key=_number)
        if before.lacks_reply(matches):
            if before.has_calls(entries):
                return
            is_reply_missing = True  # It may be no turn at all, such as a host's own notice of an error.

        first_after = min(_turns_of(after.indexes, matches), key=_number, default=None)
        if is_reply_missing and _was_paused_between(last_stored, first_after, uncaptured):
            return
        if first_after:
            is_reply_missing = False
            last_turn = first_after.number - 1
        elif _turns_of(before.results[-1:] or before.reply, matches):  # A transcript lags behind its host.
            last_turn = _number(last_stored)
        else:
            continue

        requests = set() if after.requests else set(opening)
        if typed is not None and typed < after.start:
            requests.add(typed)
        if last_turn >= _number(last_stored):  # If not, the cut would part rows that are one turn.
            tokens = tokens_after + sum(entries[index].tokens for index in requests)
            yield Choice(after.start, tuple(sorted(requests)), last_turn, tokens)


def _steps(entries: Entries) -> list[_Step]:
    """Group the entries, other than instructions and our own, into steps."""
    conversation = {index: entry for index, entry in entries.items() if entry.role != "system" and not entry.is_ours}
    last_results = _last_results(conversation)
    steps: list[_Step] = []
    answered_by = -1  # The index of the last result of any call so far.
    previous = None
    for index, entry in conversation.items():
        if previous is None or (index > answered_by and _starts_step(entry, previous)):
            steps.append(_Step(index))
        if entry.role == "user":
            steps[-1].requests.append(index)
        elif entry.role == "assistant":
            steps[-1].reply.append(index)
        else:
            steps[-1].results.append(index)
        answered_by = max(answered_by, last_results.get(index, -1))
        previous = entry
    return steps


def _last_results(entries: Entries) -> dict[int, int]:
    """Return, for each entry whose calls have results, the index of the last. A slow tool's may come much later."""
    callers = {}
    last_results = {}
    for index, entry in entries.items():
        callers.update(dict.fromkeys(entry.calls, index))
        for call_id in entry.answers:
            if call_id in callers:
                last_results[callers[call_id]] = index
    return last_results


def _starts_step(entry: Entry, previous: Entry) -> bool:
    if entry.role == "user":
        return previous.role != "user"
    return entry.role == "assistant" and (previous.role == "tool" or bool(previous.answers))


def _latest_typed(steps: Sequence[_Step], matches: Matches) -> int | None:
    """Return the index of the last request that a person typed. Hosts also write notices in the user's name."""
    for step in reversed(steps):
        for index in reversed(step.requests):
            is_too_new_to_tell = index not in matches and step is steps[-1]
            if is_too_new_to_tell or any(typed_words(turn.message) for turn in matches.get(index, ())):
                return index
    return None


def _was_paused_between(earlier: Turn | None, later: Turn | None, uncaptured: Sequence[range]) -> bool:
    for period in uncaptured:
        ended_earlier = earlier and period.stop <= to_micros(earlier.at)
        began_later = later and period.start >= to_micros(later.at)
        if not ended_earlier and not began_later:
            return True
    return False


def _turns_of(indexes: Sequence[int], matches: Matches) -> list[Turn]:
    return [turn for index in indexes for turn in matches.get(index, ())]


def _number(turn: Turn | None) -> int:
    return turn.number if turn else 0
