"""Telling that the user refused a command, while that may still hold.

Most refusals of an everyday command only mean "not now": the user had a question, or thought of something else.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from foldmem.activity import shell
from foldmem.activity.commands import Command
from foldmem.activity.person import own_prose, typed_words
from foldmem.briefing.lesson import LAPSES_AFTER_SESSIONS, Lesson, turn_ids
from foldmem.core.text import one_line
from foldmem.core.times import format_day
from foldmem.facts.rule_markers import LANGUAGES
from foldmem.facts.stated_rules import rules_in
from foldmem.store import turns, work_calls, work_sessions
from foldmem.store.open_namespace import OpenNamespace
from foldmem.store.work_calls import Call

EVERYDAY_SESSIONS = 2  # A command that was let run in so many sessions is an everyday one.
MAX_TRIED = 3
OBJECTION_CHARS = 120  # Longer words are the next task, whatever they mention.
STEM_CHARS = 4  # So that "tests" names `test`, and "stashing" names `stash`.
COMMAND_BYTES = 160
WORDS_BYTES = 240

# Words that forbid something or find fault with it, in several languages.
_OBJECTION = (
    r"(?i)\b(?:not|never|dont|stop|avoid|too \w+|nunca|jamais|pas|nicht|nie|não|не|нельзя)\b|n['’]t\b|^no [^\W\d]"
    r"|不要|不用|别|別|禁止|ないで|ダメ|지 ?마"
)


class _Refusal(NamedTuple):
    call: Call
    words: str  # What the user typed on refusing it, or else before the next call.
    words_id: str  # The turn that has them.
    next_call: Call | None

    @property
    def is_reason(self) -> bool:
        """Whether the words were typed in answer to the call, and so are surely about it."""
        return self.words_id == self.call.answer_id


def standing_refusal(namespace: OpenNamespace, command: Command, runs: Sequence[Call]) -> Iterator[Lesson]:
    """Yield the refusals of a command that may still hold. `runs` are the calls that held it, the latest first."""
    refused = [run for run in runs if run.outcome == "refused" and not run.rewound]
    allowed = [run for run in runs if run.outcome in ("passed", "failed")]
    is_rare = not command.is_query and _sessions(allowed) < EVERYDAY_SESSIONS
    for call in refused[:MAX_TRIED]:
        sessions_since = _sessions(run for run in allowed if run.at > call.at)
        if sessions_since >= LAPSES_AFTER_SESSIONS:
            return
        refusal = _refusal(namespace, call)
        if _objects(refusal, command):
            yield _lesson(namespace, command, refusal, refused)
        elif is_rare and not sessions_since:
            yield _lesson(namespace, command, refusal if refusal.is_reason else refusal._replace(words=""), refused)


def _sessions(calls: Iterable[Call]) -> int:
    return len({call.session for call in calls})


def _refusal(namespace: OpenNamespace, call: Call) -> _Refusal:
    """Return a refused call with what the user said, and what the agent did next."""
    following = work_calls.calls(
        namespace, session_row=call.session_row, after_row=call.asked_row, oldest_first=True, limit=1
    )
    next_call = following[0] if following else None
    for answer in turns.load(namespace, [call.answer_row] if call.answer_row else []):
        if words := own_prose(typed_words(answer.message)):
            return _Refusal(call, words, answer.id, next_call)
    for request in work_sessions.requests(namespace, session_rows=[call.session_row]):
        if request.row > call.asked_row and (next_call is None or request.row < next_call.asked_row):
            return _Refusal(call, own_prose(request.text), request.id, next_call)
    return _Refusal(call, "", call.asked_id, next_call)


def _objects(refusal: _Refusal, command: Command) -> bool:
    """Say whether the user's words are about this very command, and state a rule or a short objection."""
    words = refusal.words
    was_alone = sum(not part.only_looks for part in shell.split(refusal.call.command)) <= 1
    name = command.check or f"{command.program} {command.subcommand or ''}"
    is_about_it = (refusal.is_reason and was_alone) or bool(_stems(words) & _stems(name))
    if not is_about_it:
        return False
    if refusal.is_reason and rules_in(words):
        return True
    if len(words) > OBJECTION_CHARS or "?" in words or "？" in words or _is_only_for_now(words):
        return False
    return bool(re.search(_OBJECTION, words))


def _is_only_for_now(words: str) -> bool:
    phrases = ",".join(markers.passing for markers in LANGUAGES).split(",")
    spaced = " ".join(["", *re.findall(r"[\w']+", words.lower()), ""])
    return any(f" {phrase} " in spaced if phrase.isascii() else phrase in words for phrase in map(str.strip, phrases))


def _stems(text: str) -> set[str]:
    return {word[:STEM_CHARS] for word in re.findall(r"[a-z]{2,}", text.lower())}


def _lesson(namespace: OpenNamespace, command: Command, refusal: _Refusal, alike: Sequence[Call]) -> Lesson:
    call = refusal.call
    handle = call.answer_id or call.asked_id
    sources = {refusal.words_id, *turn_ids([call])}
    lines = [f"`{one_line(command.outline, COMMAND_BYTES)}`"]
    if refusal.words:
        lines.append(f' they said: "{one_line(refusal.words, WORDS_BYTES)}"')
    if instead := _run_instead(refusal, command):
        lines.append(f" this passed next: `{one_line(instead.command, COMMAND_BYTES)}`")
        sources |= turn_ids([instead])
    return Lesson(
        handle=handle,
        heading=f"{handle} {format_day(call.at, namespace.settings.zone)}, the user refused",
        text="\n".join(lines),
        reason="the agent asked to run a command that the user had refused",
        sources=sources,
        examples=turn_ids(alike),
    )


def _run_instead(refusal: _Refusal, command: Command) -> Call | None:
    """Return the next call, if it passed and did some other work than the refused command."""
    call = refusal.next_call
    if call is None or call.outcome != "passed" or call.rewound or len(call.command) > COMMAND_BYTES:
        return None
    work = [part.invocation for part in shell.split(call.command) if not (part.only_looks or part.only_reports)]
    return call if work and command.invocation not in work else None
