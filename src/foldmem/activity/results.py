"""Reading a tool's result: its output, its exit status, and each host's words for a call that did not finish."""

import json
import re
from contextlib import suppress

from foldmem.core.frames import without_frames
from foldmem.core.turns import Message, strings_in

# Of long output, only the two ends are read. Errors are usually near the end.
HEAD_CHARS = 5_000
TAIL_CHARS = 15_000
ENDING_LINES = 3
# A host's own words stand this near an end of the result. Further in, they are more likely the program's.
NOTICE_CHARS = 100
LONG_NOTICE_CHARS = 200

_COLOURS_AND_WRAPPING = r"\x1b\[[\d;]*\w|\r|\nProcess Group PGID: \d+"
_STATUS_NAME = r"return_?code|exit[ _]?(?:code|status)|process exited with code"
_STATUS = rf"""(?im)(?:^\W{{0,2}}|[{{,] ?")(?:{_STATUS_NAME})\W{{1,3}}?(-?\d+)"""

# These mean failure wherever they are in the output. Each pattern starts with fixed text, which is quick to search for.
_FAILURES = (
    r"\n(?:Traceback \(most recent|FAIL(?:ED|URE)?\b|npm (?:ERR!|error) |error(?:\[E\d+\])?: |make\S*: \*\*\* "
    r"|(?:\[INFO\] )?(?:BUILD|Build) FAIL)",
    r"(?m): command not found$",
    r"' is not recognized as",
)
_FAILED_TESTS = r"\b[1-9]\d* (?:failed|failing)\b"
# These mean failure only in the last lines. Earlier, they may be in the log of a run that went well.
_BAD_ENDING = (
    r"(?m)^[│\s]*\[?(?:E(?:RROR|rror)|FATAL|fatal|panic)\b[]: ]|: (?:fatal )?error\b|^\S+\.go:\d+:\d+: |^Cannot "
    r"|\b[1-9]\d* (?:errors?|failures?)\b|: (?:No module named|Permission denied|No such file|not found$)"
    r"|^[\w.]+(?:Error|Exception): .*\Z"
)
_GOOD_ENDING = r"(?im)\bpassed\b|\bsuccess|^ok\b"

_STILL_RUNNING = r"running in (?:the )?background|process running with session|moved to background"
_INTERRUPTED = r"(?i)(?:interrupted|aborted|cancell?ed) by (?:the )?user|\A(?:tool execution )?aborted\Z"
_REFUSED = (
    r"(?i)user (?:doesn't want|declined|rejected|denied)|user's (?:approval|settings|blocklist)|by (?:the )?user"
    r"|\Apermission to use "
)


def output(result: Message) -> str:
    """Return the result's text without colours, a host's wrapping or recalled text. A long one keeps its two ends."""
    text = result.text
    if text.startswith('{"'):
        with suppress(ValueError, RecursionError):
            text = "\n".join(strings_in(json.loads(text)))
    if len(text) >= HEAD_CHARS + TAIL_CHARS:
        text = f"{text[:HEAD_CHARS]}\n{text[-TAIL_CHARS:]}"
    text = without_frames(text).removeprefix("Output: ")
    return re.sub(_COLOURS_AND_WRAPPING, "", text)


def exit_status(result: Message) -> int:
    """Return the exit status that the result gives in its metadata or at either end of its text, or else 0."""
    lines = [result.text[:NOTICE_CHARS], result.text[-NOTICE_CHARS:]]
    if result.meta:
        lines = [f"{key}: {value}" for key, value in result.meta.items()] + lines
    if found := re.search(_STATUS, "\n".join(lines)):
        return int(found[1])
    return 0


def shows_failure(output: str) -> bool:
    """Say whether a command's output reports a failure. A pipe, or a script that catches its errors, exits with 0."""
    lines = f"\n{output}"  # So that the first line starts as all the others do.
    if any(re.search(pattern, lines) for pattern in _FAILURES):
        return True
    if " fail" in output and re.search(_FAILED_TESTS, output):  # The first test spares most output a slow search.
        return True
    ending = "\n".join(output.strip().splitlines()[-ENDING_LINES:])
    return bool(re.search(_BAD_ENDING, ending)) and not re.search(_GOOD_ENDING, ending)


def is_still_running(result: Message) -> bool:
    """Say whether the host answered while the command went on in the background."""
    notice = result.text[:LONG_NOTICE_CHARS].lower()  # Several times quicker than a pattern that ignores case.
    return bool(re.search(_STILL_RUNNING, notice))


def is_interrupted(result: Message) -> bool:
    """Say whether the user stopped the call while it ran."""
    return result.is_error and bool(re.search(_INTERRUPTED, result.text[:NOTICE_CHARS]))


def is_refused(result: Message) -> bool:
    """Say whether the user, or one of their rules, did not allow the call."""
    return result.is_error and bool(re.search(_REFUSED, result.text[:NOTICE_CHARS]))


def is_tool_use_error(result: Message) -> bool:
    """Say whether Claude Code could not carry the call out, as when an edit's old text is not in the file."""
    return result.text.startswith("<tool_use_error>")
