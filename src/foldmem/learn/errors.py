"""The one line of a failed command's output that says what went wrong."""

import re

from foldmem.core.text import one_line

_WRAPPING = r"</?(?:output\w*|stdout|stderr|tool_use_error)>|^(?:Output|Error): (?=\S+: )|^E +|^[ \t×│╰─▶]+"
_NAMED = r"(?:[\w.]+\.)?([A-Z]\w+(?:Error|Exception)\b(?::.*|$)|(?<=\.)[A-Z]\w+: .+)"
_STATED = r"(?i)(?:^|: |\bnpm )(?:error|fatal|panic|err!)\b\S* \S|(?-i:^\W*FAIL)"
_COMPLAINING = (
    r"(?i)not found|no such|no module|cannot|can't|could not|couldn't|unable to|denied|refused|missing|not set|unknown"
    r"|not installed|unrecogni[sz]ed|not recogni[sz]ed|invalid|require[sd]\b|must "
    r"|failed to|already in use|no rule|timed out"
)
_STATUS = r"(?i)\W*(?:error: )?(?:returncode|exit[ _]?(?:code|status)|process (?:exited|group)|wall time)|\W*$"
_SLIP = r"\b(?:Syntax|Indentation|Tab|Name|UnboundLocal|Reference)Error\b"
_EVERYDAY = r"(?:Assertion|Attribute|Index|Key|Range|Type|Value|ZeroDivision)?(?:Error|Exception)\b"


def error_in(output: str) -> str:
    """The last exception, or else the first line that complains, or else the last of a few."""
    ends = output.splitlines()
    del ends[50:-150]
    stripped = (re.sub(_WRAPPING, "", line[:500]).strip() for line in ends)
    lines = [line for line in stripped if not re.match(_STATUS, line)]
    named = (found[1] for line in reversed(lines) if (found := re.match(_NAMED, line)))
    stated = (line for pattern in (_STATED, _COMPLAINING) for line in lines if re.search(pattern, line))
    return one_line(next(named, "") or next(stated, "") or "".join(lines[-1:] * (len(lines) <= 5)), 220)


def is_slip(error: str) -> bool:
    return bool(re.search(_SLIP, error))


def is_particular(error: str) -> bool:
    """It is an exception that some library chose to raise, and not one that any wrong line may cause."""
    return bool(re.match(r"[A-Z][a-z]+[A-Z]\w*: ", error)) and not re.match(_EVERYDAY, error)


def is_complaint(error: str) -> bool:
    """It says that something is missing, forbidden or misconfigured, rather than that a result is wrong."""
    return bool(re.search(_COMPLAINING, error))


def gist(error: str) -> str:
    """Enough to know it by, where someone has quoted it."""
    return (error.partition(": ")[2] or error).lower()[:40]


def kind_of(error: str) -> str:
    """Without the names, paths and numbers that differ from one time to the next."""
    general = re.sub(r"""(?<!\w)'[^']*'|"[^"]*"|`[^`]*`|\S*(?:[\d_/\\]|\w\.\w)\S*""", "", error)
    return " ".join(re.findall(r"\w+", general.lower())[:8])
