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

_OUTPUT_HEADING = r"(?s)\A(?:Command: .*?\nDirectory: [^\n]*\n)?Output: "  # Of Gemini CLI and Qwen Code.
_COLOURS_AND_WRAPPING = (
    r"\x1b\[[\d;]*\w|\r|\n(?:Process Group PGID: \d+|Shell cwd was reset to .*|(?:Error|Signal): \(none\))"
)
_STATUS_NAME = r"return_?code|exit[ _]?(?:code|status)|process exited with code"
_STATUS = rf"""(?im)(?:^\W{{0,2}}|[{{,] ?")(?:{_STATUS_NAME})\W{{1,3}}?(-?\d+)"""

# These mean failure wherever they are in the output. Each pattern starts with fixed text, which is quick to search for.
_FAILURES = (
    r"\n(?:Traceback \(most recent|FAIL(?:ED|URE)?\b|npm (?:ERR!|error) |error(?:\[E\d+\])?: |make\S*: \*\*\* "
    r"|(?:\[INFO\] )?(?:BUILD|Build) FAIL|--- FAIL: |CONFLICT \(|test result: FAILED|task: Failed to run)",
    r" E(?:RROR task failed|LIFECYCLE )",
    r"(?m): command not found$",
    r"' is not recognized as",
)
# In the output of a linter or compiler, a place in a file or a count of findings means failure too.
_FINDINGS = (
    r"(?m)^(?:\[[\w:-]+\] )?(?:[^\s:]+\.\w+:\d+:\d+: (?!warning|note|info)"
    r"|(?:Found |✖ )?[1-9]\d* (?:issues?:|errors?\b|problems? \([1-9]))"
)
_FAILED_TESTS = r"\b[1-9]\d* (?:failed|failing)\b"
# These mean failure only in the last lines. Earlier, they may be in the log of a run that went well.
_BAD_ENDING = (
    r"(?m)^[│\s]*\[?(?:E(?:RROR|rror)|FATAL|fatal|panic)\b[]: ]|^\w+ ERROR |: (?:fatal )?error\b"
    r"|^\S+\.go:\d+:\d+: |^Cannot "
    r"|\b[1-9]\d* (?:errors?|failures?)\b|: (?:No module named|Permission denied|No such file|not found$)"
    r"|^[\w.]+(?:Error|Exception): .*\Z"
)
_GOOD_ENDING = r"(?im)\bpassed\b|\bsuccess|^ok\b|^PASS$"

_STILL_RUNNING = r"running in (?:the )?background|process running with session|moved to background"
_INTERRUPTED = r"(?i)(?:interrupted|aborted|cancell?ed) by (?:the )?user|\A(?:tool execution )?aborted\Z"
_CANCELLED = r"<tool_use_error>(?:Sibling tool call errored|Cancelled: parallel tool call)"
_REFUSED = (
    r"(?i)user (?:doesn't want|declined|rejected|denied|has specified a rule)|user's (?:approval|settings|blocklist)"
    r"|(?:rejected|denied|declined|refused|blocked|allowed|approved) by (?:the |a )?(?:user|policy|hook)"
    r"|\A(?:permission (?:to use|for this)|\w+ requested permissions|this command requires approval|PreToolUse:)"
)


def output(result: Message) -> str:
    """Return the result's text without colours, a host's wrapping or recalled text. A long one keeps its two ends."""
    text = result.text
    if text.startswith('{"'):
        with suppress(ValueError, RecursionError):
            text = "\n".join(strings_in(json.loads(text)))
    if len(text) >= HEAD_CHARS + TAIL_CHARS:
        text = f"{text[:HEAD_CHARS]}\n{text[-TAIL_CHARS:]}"
    text = without_frames(text)
    if text.startswith(("Command: ", "Output: ")):
        text = re.sub(_OUTPUT_HEADING, "", text)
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
    ending = _ending(output)
    return bool(re.search(_BAD_ENDING, ending)) and not re.search(_GOOD_ENDING, ending)


def shows_findings(output: str) -> bool:
    """Say whether the output of a check lists faults in the code, as a compiler's or a linter's does."""
    return bool(re.search(_FINDINGS, output))


def shows_success(output: str) -> bool:
    """Say whether the last lines of a command's output report that all went well."""
    return bool(re.search(_GOOD_ENDING, _ending(output)))


def ends_in_bad_status(output: str) -> bool:
    """Say whether output that ends in an exit status ends in one other than 0."""
    return bool(re.search(r"[1-9]\d*\Z", output.rstrip()[-NOTICE_CHARS:]))


def is_data(result: Message) -> bool:
    """Say whether the result is a JSON record with no field for an error. Its other fields may quote any text."""
    return result.text.startswith(("{", "[{")) and not re.search(r'"(?:error|stderr|stdout|output)":', result.text)


def is_still_running(result: Message) -> bool:
    """Say whether the host answered while the command went on in the background."""
    notice = result.text[:LONG_NOTICE_CHARS].lower()  # Several times quicker than a pattern that ignores case.
    return bool(re.search(_STILL_RUNNING, notice))


def is_interrupted(result: Message) -> bool:
    """Say whether the user stopped the call while it ran."""
    return result.is_error and bool(re.search(_INTERRUPTED, result.text[:NOTICE_CHARS]))


def is_cancelled(result: Message) -> bool:
    """Say whether the host dropped the call because another one in the same turn failed."""
    return result.is_error and bool(re.match(_CANCELLED, result.text))


def is_refused(result: Message) -> bool:
    """Say whether the user, or one of their rules, did not allow the call."""
    if not result.is_error or result.text.startswith("Exit code"):  # What has an exit status did run.
        return False
    return bool(re.search(_REFUSED, result.text[:NOTICE_CHARS]))


def is_tool_use_error(result: Message) -> bool:
    """Say whether Claude Code could not carry the call out, as when an edit's old text is not in the file."""
    return result.text.startswith("<tool_use_error>")


def _ending(output: str) -> str:
    return "\n".join(output.strip().rsplit("\n", ENDING_LINES)[-ENDING_LINES:])
