"""Cutting a session into pieces of work, and judging each by evidence. That a run ended says nothing."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest
from typing import Literal, NamedTuple

from foldmem.activity.calls import Action, actions
from foldmem.activity.shell import is_prose
from foldmem.core.frames import without_frames
from foldmem.core.turns import Turn

Outcome = Literal["succeeded", "failed", "unknown"]
Judgement = tuple[Outcome, tuple[str, ...]]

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
    """A user's request, which is its first turn, and what followed."""

    turns: tuple[Turn, ...]
    outcome: Outcome
    evidence: tuple[str, ...]  # Ids of turns. The user's word is the first turn of the next episode.


def episodes(turns: Iterable[Turn]) -> Iterator[Episode]:
    """`turns` is one session's path. A gate's verdict outweighs the user's word, and that outweighs a check."""
    pieces = _cut(list(turns))
    for piece, following in zip_longest(pieces, pieces[1:]):
        judged = _by_gate(piece) or (following and _by_user(piece, following[0])) or _by_checks(list(actions(piece)))
        yield Episode(tuple(piece), *judged)


def _cut(turns: Sequence[Turn]) -> list[list[Turn]]:
    """Being told to go on starts nothing new. Nor does a long stock message, which no person would retype."""
    wording = {turn.id: re.sub(r"\d+", "", without_frames(turn.text)) for turn in turns if turn.role == "user"}
    stock = {text for text, count in Counter(wording.values()).items() if count > 2 and len(text) > 200}
    pieces: list[list[Turn]] = []
    for turn in turns:
        text = wording.get(turn.id)
        goes_on = text is None or _verdict(turn) or text in stock or (len(text) < 80 and re.fullmatch(_GO_ON, text))
        if not goes_on or (text is not None and not pieces):
            pieces.append([turn])
        elif pieces:
            pieces[-1].append(turn)
    return pieces


def _verdict(turn: Turn) -> Outcome | None:
    verdict = (turn.message.meta or {}).get("verdict")
    return "succeeded" if verdict == "passed" else "failed" if verdict == "failed" else None


def _by_gate(piece: Sequence[Turn]) -> Judgement | None:
    return next(((outcome, (turn.id,)) for turn in reversed(piece) if (outcome := _verdict(turn))), None)


def _by_user(piece: Sequence[Turn], reply: Turn) -> Judgement | None:
    if (reply.message.meta or {}).get("generated") or not any(turn.role == "assistant" for turn in piece):
        return None
    opening = without_frames(reply.text).strip()[:200].replace("’", "'")
    if re.match(_COMPLAINT, opening):
        return "failed", (reply.id,)
    is_praise = re.match(_PRAISE, opening) and not re.search(_RESERVATION, re.split(r"[.!\n]", opening)[0])
    return ("succeeded", (reply.id,)) if is_praise else None


def _by_checks(done: Sequence[Action]) -> Judgement:
    """A check speaks only for the code as it was then. A command that failed before is a check of its own repair."""
    latest: dict[str, Action] = {}
    broken: set[str] = set()
    for action in done:
        if not all(map(is_prose, action.edited)):
            latest.clear()
        programs = {part.program for part in action.work}
        if action.is_judged:
            latest |= dict.fromkeys(action.checks or programs & broken, action)
        if action.failed and action.work:
            broken.add(action.work[-1].program)
    failures = {action.answer.id: action.failed for action in latest.values()}
    if not failures:
        return "unknown", ()
    if not any(failures.values()):
        return "succeeded", tuple(failures)
    last = max(latest.values(), key=lambda action: action.answer.number)
    return ("failed", (last.answer.id,)) if last.failed else ("unknown", ())
