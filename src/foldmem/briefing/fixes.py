"""Telling what fixed an error that a prompt quotes, if a command has met that very error before."""

import re
from itertools import islice

from foldmem.briefing.history import History
from foldmem.briefing.part import Line
from foldmem.core.text import one_line
from foldmem.core.times import format_day
from foldmem.store import work_calls, work_history
from foldmem.store.work_history import Failure

MAX_ERRORS = 500  # Only the latest are compared with the prompt.
MAX_TRIED = 3
MAX_PROMPT_CHARS = 8_000
MIN_MESSAGE_WORDS = 3  # A shorter message, such as "exit status 1", is that of many errors.
MIN_MESSAGE_CHARS = 20
ERROR_BYTES = 100

_WORD = r"[^\W\d]+"


def fix_lines(history: History, prompt: str) -> list[Line]:
    """Return a line that says how the error in a prompt was fixed before, or no line."""
    quoted = f" {_message(prompt[:MAX_PROMPT_CHARS])} "
    if len(quoted) < MIN_MESSAGE_CHARS:
        return []
    failures = work_history.latest_errors(history.namespace, MAX_ERRORS)
    earlier = {session.row for session in history.earlier}
    met = (each for each in failures if history.owners.get(each.session_row) in earlier and _quotes(quoted, each.error))
    for failure in islice(met, MAX_TRIED):
        line = _fix(history, failure)
        if line and history.withheld.allows(line.id, line.text):
            return [line]
    return []


def _message(text: str) -> str:
    """Return the words of a text without its folders and numbers, which differ between machines and runs."""
    words = [word.rpartition("/")[2].rpartition("\\")[2] for word in text.casefold().split()]
    return " ".join(re.findall(_WORD, " ".join(words)))


def _quotes(quoted: str, error: str) -> bool:
    """Return whether a prompt's words hold an error, or what follows the error's place or label."""
    last_word = _last_word(error)
    if last_word and last_word not in quoted:  # This spares most errors the slower test.
        return False
    for text in (error, error.partition(": ")[2]):
        message = _message(text.removesuffix("…"))
        is_distinct = len(message) >= MIN_MESSAGE_CHARS and len(message.split()) >= MIN_MESSAGE_WORDS
        if is_distinct and f" {message} " in quoted:
            return True
    return False


def _last_word(error: str) -> str:
    """Return the last word of an error's message that is only letters, or "" if none is."""
    message = error.partition(": ")[2] or error
    for word in reversed(message.casefold().split()):
        if word.isalpha():
            return word
    return ""


def _fix(history: History, quoted: Failure) -> Line | None:
    """Return what got past a failure. The user has asked, so an outline is better than nothing."""
    from foldmem.briefing import known_errors, lesson, remedies  # Few prompts quote an error.

    namespace = history.namespace
    calls = work_calls.calls(namespace, session_row=quoted.session_row, outcome="failed", limit=MAX_ERRORS)
    same = [call for call in calls if call.row == quoted.call_row]
    for failure, failed, later in known_errors.with_what_followed(namespace, same):
        remedy = remedies.exact_remedy(failed, later) or remedies.outlined_remedy(failed, later, history.roots)
        if remedy and history.withheld.ids.isdisjoint(lesson.turn_ids([failure]) | remedy.turn_ids):
            heading = f"{failed.answer.id} {format_day(failure.at, namespace.settings.zone)}, failed the same way"
            text = f"{one_line(failure.error, ERROR_BYTES)}\n {remedy.text}"
            reason = f"the prompt quotes this error, and {remedy.calls[-1].asked.id} then passed"
            return Line(failed.answer.id, heading, text, reason)
    return None
