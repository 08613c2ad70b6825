"""The parts of a digest whose meaning depends on the turns around them: requests, offers and runs."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from foldmem.core.text import one_line, utf8_size

BRIEF_REPLY_BYTES = 24  # Words as few as these, such as "yes, go on", mean little without the question before them.
CHOICE_BYTES = 160  # In a longer request, a number is seldom that of an option.
MAX_CHOICES = 3
CONTEXT_BYTES = 150

_SHORT_ANSWER = r"\w{1,4}(?: \w{1,6})?[,.!，。、]\s*\D"  # Such as "yes please, but keep the old name".
_OPTION_NAME = r"(?<![A-Za-z\d./:-])(?:\d\d?|[A-H])(?![A-Za-z\d/:]|\.[A-Za-z\d])"
_OWN_LIST = r"\A\D+ 1[.)] \S"  # Such as "two things: 1. add a flag". Its numbers are not the agent's.


class Offer(NamedTuple):
    """What a reply left for the person to answer."""

    question: str
    options: dict[str, str]  # The items of its list, by their number or letter.


NO_OFFER = Offer("", {})


class Request(NamedTuple):
    """Something that the person said, and what came of it. With no `lines`, it is the rest of an earlier one's work."""

    number: int  # That of its turn. For the rest of an earlier one, 0 if the span has none of that work.
    label: str  # Such as "asked", "chose" or "refused".
    lines: list[str]  # Its first few.
    context: str = ""  # What it refers to, such as the option that it picks or the call that it refuses.
    answer: str = ""  # The gist of the reply with which the work on it ended.

    @property
    def is_brief(self) -> bool:
        """Whether it has only a few words."""
        return sum(map(utf8_size, self.lines)) <= BRIEF_REPLY_BYTES

    def in_reply_to(self, offer: Offer) -> "Request":
        """Return the request with the options that it names as its context, or else the question that it answers."""
        words = " ".join(self.lines)
        if self.context or self.label != "asked" or utf8_size(words) > CHOICE_BYTES:
            return self
        named = [name for name in dict.fromkeys(re.findall(_OPTION_NAME, words)) if name in offer.options]
        if named and not re.match(_OWN_LIST, words):
            options = [f"{name}: {offer.options[name]}" for name in named[:MAX_CHOICES]]
            return self._replace(context="; ".join(one_line(text, CONTEXT_BYTES // len(options)) for text in options))
        if offer.question and (self.is_brief or re.match(_SHORT_ANSWER, words)):
            return self._replace(context=f"to: {offer.question}")
        return self


class Run(NamedTuple):
    """A command that passed, failed or was refused."""

    command: str
    keys: list[str]  # What it is known by when it is run again: its checks, or else its other simple commands.
    topics: list[str]  # What kinds of work those are, such as "tests" or "git push".
    outcome: str
    note: str = ""  # The error, or the address of what it made.
    is_check: bool = False
    is_fixed: bool = False  # Whether all of it passed later.
    passed_instead: str = ""  # A later command of the same kind that passed, while it is not known to be fixed.

    @property
    def is_unresolved(self) -> bool:
        """Whether it failed, and nothing like it has passed since."""
        return self.outcome == "failed" and not self.is_fixed and not self.passed_instead

    def settled_by(self, later_runs: Iterable["Run"]) -> "Run":
        """Return the run with what later ones show: that it was fixed, or that something like it passed."""
        if self.outcome == "passed" or self.is_fixed:
            return self
        waiting = set(self.keys)
        instead = self.passed_instead
        for later in later_runs:
            if later.outcome != "passed":
                continue
            waiting.difference_update(later.keys)
            if not waiting:
                return self._replace(is_fixed=True, passed_instead="")
            if not instead and not set(self.topics).isdisjoint(later.topics):
                instead = later.command
        return self._replace(passed_instead=instead)


def recurring_in(requests: Iterable[Request]) -> set[tuple[str, ...]]:
    """Return the lines of the long requests that were made more than once, word for word."""
    times_made = Counter(tuple(request.lines) for request in requests)
    return {lines for lines, times in times_made.items() if times > 1 and len("".join(lines)) > BRIEF_REPLY_BYTES}


def without_rejected_answers(requests: Sequence[Request], recurring: set[tuple[str, ...]]) -> list[Request]:
    """Drop each answer before a recurring request. That is usually a program's complaint about the reply's form."""
    result = list(requests)
    for index, following in enumerate(requests[1:]):
        if tuple(following.lines) in recurring:
            result[index] = result[index]._replace(answer="")
    return result


def latest_runs(runs: Sequence[Run], limit: int) -> list[Run]:
    """Return each command's latest failure, and its latest pass if that still stands, in order and settled.

    At most `limit` passes and `limit` others are kept. Checks come before other commands, and then the later first.
    """
    latest: dict[tuple[str, ...], Run] = {}
    for run in runs:
        if run.outcome == "failed":
            latest.pop(("passed", *run.keys), None)
        latest.pop((run.outcome, *run.keys), None)
        latest[run.outcome, *run.keys] = run
    distinct = list(latest.values())
    settled = [run.settled_by(distinct[index + 1 :]) for index, run in enumerate(distinct)]

    ranked = most_telling_first(settled)
    passes = [run for run in ranked if run.outcome == "passed"]
    others = [run for run in ranked if run.outcome != "passed"]
    kept = passes[:limit] + others[:limit]
    return [run for run in settled if run in kept]


def most_telling_first(runs: Sequence[Run]) -> list[Run]:
    """Return runs that are in order of time with the unresolved first, then checks, and otherwise the later first."""
    return sorted(runs, key=lambda run: (run.is_unresolved, run.is_check))[::-1]
