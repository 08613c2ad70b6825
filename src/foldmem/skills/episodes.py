"""Cutting a session into episodes of work, and judging from evidence whether each succeeded.

That an agent stopped, or said that it was done, is no evidence.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest
from typing import Literal, NamedTuple

from foldmem.activity.calls import Action, actions
from foldmem.activity.paths import is_prose
from foldmem.activity.person import typed_words
from foldmem.core.frames import without_frames
from foldmem.core.turns import Turn

Outcome = Literal["succeeded", "failed", "unknown"]

GO_ON_CHARS = 80  # A longer message says more than "go on".
# No person retypes a message this long this often, so it comes from a program that runs the agent.
STOCK_CHARS = 200
STOCK_REPEATS = 3
OPENING_CHARS = 200  # Praise or a complaint about the last piece of work is at the start of the next request.

_GO_ON = r"(?i)\W*(?:(?:yes|ok|okay|sure|please|continue|go on|go ahead|proceed|keep going|do it|try again)\W*)+"
_COMPLAINT = (
    r"(?i)^\W*(?:no\W+)?(?:(?:it|that|this|(?:the )?(?:tests?|build)|they)(?:'s| is| are)? )?(?:"
    r"(?:still )?(?:(?:does|did|do)(?:n't| not) (?:work|help|fix|pass)|not (?:working|fixed|right|what i))"
    r"|still (?:fail|broken|crash|wrong|get|the same)|wrong\b|you broke|same error|(?:revert|undo) (?:it|that|this))"
)
_PRAISE = (
    r"(?i)^\W*(?:(?:ok|okay|yes|yep|thanks|thank you|great|nice|good|cool)\W+)*(?:"
    r"(?:perfect|excellent(?: work)?|lgtm|looks good|well done|(?:great|nice|good) (?:work|job))(?=\s*(?:[^\w\s?]|$))"
    r"|(?:(?:it|that|this) (?:works|worked|fixed it|did it|did the trick)|works now)\b)"
)
_RESERVATION = r"(?i)\b(?:but|except|however|only|still|not)\b|n't\b|\?"


class Episode(NamedTuple):
    """A user's request, which is its first turn, and the work that followed."""

    turns: tuple[Turn, ...]
    outcome: Outcome
    evidence: tuple[str, ...]  # Ids of the turns that show the outcome. One may be the next episode's request.
    actions: Sequence[Action]

    @property
    def request(self) -> str:
        """What the person asked for, without what their host added. If a program set the task, it is that task."""
        return typed_words(self.turns[0].message) or without_frames(self.turns[0].text)


class _Judgement(NamedTuple):
    outcome: Outcome
    evidence: tuple[str, ...]


_UNKNOWN = _Judgement("unknown", ())


def episodes(turns: Iterable[Turn]) -> Iterator[Episode]:
    """Yield the episodes in the turns of one session, oldest first.

    The verdict of a workflow's gate outweighs what the user said next, and that outweighs tests and linters.
    """
    spans = _split_at_requests(list(turns))
    for span, next_span in zip_longest(spans, spans[1:]):
        done = actions(span)
        judgement = _judge_by_gate(span)
        if not judgement and next_span:
            judgement = _judge_by_user(span, reply=next_span[0])
        if not judgement:
            judgement = _judge_by_checks(done)
        yield Episode(tuple(span), judgement.outcome, judgement.evidence, done)


def _split_at_requests(turns: Sequence[Turn]) -> list[list[Turn]]:
    """Cut the turns before each new request. Those before the first request are left out."""
    wordings = {turn.id: re.sub(r"\d+", "", typed_words(turn.message)) for turn in turns if turn.role == "user"}
    repeats = Counter(wordings.values())

    def is_new_request(turn: Turn) -> bool:
        wording = wordings[turn.id]
        if not wording:  # A host or a hook wrote it. But what was erased may well have been a request.
            return bool(turn.removal)
        is_stock = repeats[wording] >= STOCK_REPEATS and len(wording) > STOCK_CHARS
        says_go_on = len(wording) < GO_ON_CHARS and re.fullmatch(_GO_ON, wording)
        return not (is_stock or says_go_on or _gate_verdict(turn))

    spans: list[list[Turn]] = []
    for turn in turns:
        if turn.role == "user" and (not spans or is_new_request(turn)):
            spans.append([])
        if spans:
            spans[-1].append(turn)
    return spans


def _gate_verdict(turn: Turn) -> Outcome | None:
    """Return the verdict that a workflow's gate recorded on this turn, if it did."""
    match turn.message.meta:
        case {"verdict": "passed"}:
            return "succeeded"
        case {"verdict": "failed"}:
            return "failed"
    return None


def _judge_by_gate(span: Sequence[Turn]) -> _Judgement | None:
    for turn in reversed(span):
        if outcome := _gate_verdict(turn):
            return _Judgement(outcome, (turn.id,))
    return None


def _judge_by_user(span: Sequence[Turn], reply: Turn) -> _Judgement | None:
    """Judge work by how the user's next message starts. Return None if that is neither praise nor a complaint."""
    if not any(turn.role == "assistant" for turn in span):
        return None
    opening = typed_words(reply.message)[:OPENING_CHARS].replace("’", "'")
    if re.match(_COMPLAINT, opening):
        return _Judgement("failed", (reply.id,))
    first_sentence = re.split(r"[.!\n]", opening)[0]
    if re.match(_PRAISE, opening) and not re.search(_RESERVATION, first_sentence):
        return _Judgement("succeeded", (reply.id,))
    return None


def _judge_by_checks(done: Sequence[Action]) -> _Judgement:
    """Judge work by the checks of its final code: it succeeded if all passed, and failed if the last one failed."""
    checks = _final_checks(done)
    if not checks:
        return _UNKNOWN
    if not any(check.failed for check in checks):
        evidence = dict.fromkeys(check.answer.id for check in checks)
        return _Judgement("succeeded", tuple(evidence))
    last = max(checks, key=lambda check: check.answer.number)
    if last.failed:
        return _Judgement("failed", (last.answer.id,))
    return _UNKNOWN


def _final_checks(done: Sequence[Action]) -> list[Action]:
    """Return the latest run of each check since the code last changed.

    Besides tests, linters and builds, any program that failed earlier counts as a check of its own fix.
    """
    latest: dict[str, Action] = {}
    failed_programs: set[str] = set()
    for action in done:
        if not all(map(is_prose, action.edited)):
            latest.clear()  # A check speaks only for the code as it was then.
        if action.outcome != "unknown":
            retried = [part.program for part in action.work if part.program in failed_programs]
            for name in action.checks or retried:
                latest[name] = action
        if action.failed and action.work:
            failed_programs.add(action.work[-1].program)
    return list(latest.values())
