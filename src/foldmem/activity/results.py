"""What a tool's result says of a command: its output, and whether it failed. Not every history has exit statuses."""

import json
import re
from contextlib import suppress

from foldmem.core.frames import without_frames
from foldmem.core.turns import Message, strings

_CODE = r"return_?code|exit[ _]?(?:code|status)|process exited with code"
_STATUS = rf"""(?im)(?:^\W{{0,2}}|[{{,] ?")(?:{_CODE})\W{{1,3}}?(-?\d+)"""
# A pipe or a script that catches its own errors exits with 0 all the same.
_TROUBLE = (
    r"(?m)^(?:Traceback \(most recent|FAIL(?:ED|URE)?\b|npm (?:ERR!|error) |error(?:\[E\d+\])?: |make\S*: \*\*\* "
    r"|(?:\[INFO\] )?(?:BUILD|Build) FAIL)|\b[1-9]\d* (?:failed|failing)\b|: command not found$|' is not recognized as"
)
# Earlier in the output, these may be the log of a run that went well.
_BAD_ENDING = (
    r"(?m)^[│\s]*\[?(?:E(?:RROR|rror)|FATAL|fatal|panic)\b[]: ]|: (?:fatal )?error\b|^\S+\.go:\d+:\d+: |^Cannot "
    r"|\b[1-9]\d* (?:errors?|failures?)\b|: (?:No module named|Permission denied|No such file|not found$)"
)
_GOOD_ENDING = r"(?im)\bpassed\b|\bsuccess|^ok\b"
_UNFINISHED = r"(?i)running in (?:the )?background|process running with session|moved to background"
_REFUSED = r"(?i)user (?:doesn't want|declined|rejected|denied)|user's (?:approval|settings|blocklist)|by (?:the )?user"


def output(result: Message) -> str:
    """Its two ends, without colours or a host's wrapping."""
    text = result.text
    if text.startswith('{"'):
        with suppress(ValueError, RecursionError):
            text = "\n".join(strings(json.loads(text)))
    text = text if len(text) < 20_000 else f"{text[:5_000]}\n{text[-15_000:]}"
    return re.sub(r"\x1b\[[\d;]*\w|\r|\AOutput: |\nProcess Group PGID: \d+", "", without_frames(text))


def status(result: Message) -> int:
    """0 if it gives none."""
    fields = (f"{key}: {value}" for key, value in (result.meta or {}).items())
    found = re.search(_STATUS, "\n".join([*fields, result.text[:100], result.text[-100:]]))
    return int(found[1]) if found else 0


def shows_failure(output: str) -> bool:
    ending = "\n".join(output.strip().splitlines()[-3:])
    return bool(re.search(_TROUBLE, output) or (re.search(_BAD_ENDING, ending) and not re.search(_GOOD_ENDING, ending)))


def is_unfinished(result: Message) -> bool:
    return bool(re.search(_UNFINISHED, result.text[:200]))


def is_refusal(result: Message) -> bool:
    return bool(result.is_error and re.search(_REFUSED, result.text[:100]))
