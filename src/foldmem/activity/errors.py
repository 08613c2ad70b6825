"""The one line of a failed command's output that says what went wrong."""

import re

from foldmem.core.text import one_line

_WRAPPING = r"</?(?:output\w*|stdout|stderr|tool_use_error)>|^Error: (?=\S+: )|^E +|^[ \t×│╰─▶>]+"
_NAMED = r"(?:[\w.]+\.)?([A-Z]\w+(?:Error|Exception)\b(?::.*|$)|(?<=\.)[A-Z]\w+: .+)"
_STATED = r"(?i)(?:^\[?|: |\bnpm )(?:error|fatal|panic|err!)\b\S* (?!code \w+$)\S"
_LACKING = (
    r"(?i)not found|no such|no module|(?:cannot|can't|could not|unable to) (?:find|connect|load|open)|refused|pending"
    r"|not (?:set|installed|running|up to date|recogni[sz]ed)|missing go\.sum|no rule|denied"
)
_COMPLAINING = (
    rf"{_LACKING}|cannot|can't|could not|couldn't|unable to|missing|unknown|unrecogni[sz]ed|invalid|unsupported"
    r"|unresolved|require[sd]\b|must |failed to|already in use|timed out"
)
_SUMMARY = r"^\W*FAIL|^(?:error: )?test(?:s| result)?:? (?i:failed)|Tests run: "
_STATUS = r"(?i)\W*(?:error: )?(?:returncode|exit[ _]?(?:code|status)|process exited|wall time)|\W*$|output:$"
_ASSERTION = (
    r"(?m)Assertion(?:Failed)?Error|assertion .*failed|^E +assert |^\s*[Ee]xpected: |\bgot\b.*\bwant\b|\d problems? \("
)
_TRANSIENT = (
    r"(?i)time[d ]*out|ECONNRESET|EAI_AGAIN|connection reset|network|temporar|rate limit|\b(?:429|50[234])\b"
    r"|\^C|interrupt"
)
_SLIP = r"\b(?:Syntax|Indentation|Tab|Name|UnboundLocal|Reference)Error\b|\.\w+[:(]\[?\d+[:,]\d+|^error\[E\d"
_EVERYDAY = r"(?:Assertion|Attribute|Index|Key|Range|Type|Value|ZeroDivision)?(?:Error|Exception)\b"


def error_in(output: str) -> str:
    """The last exception, or else the first line that complains, or else the last of a few."""
    ends = output.splitlines()
    del ends[50:-150]
    stripped = (re.sub(_WRAPPING, "", line[:500]).strip() for line in ends)
    lines = [line for line in stripped if not re.match(_STATUS, line)]
    named = (found[1] for line in reversed(lines) if (found := re.match(_NAMED, line)))
    stated = (line for pattern in (_STATED, _COMPLAINING, _SUMMARY) for line in lines if re.search(pattern, line))
    return one_line(next(named, "") or next(stated, "") or "".join(lines[-1:] * (len(lines) <= 5)), 220)


def is_slip(error: str) -> bool:
    """It is a mistake in one line of code, as a compiler reports it."""
    return bool(re.search(_SLIP, error))


def is_particular(error: str) -> bool:
    """It is an exception that some library chose to raise, and not one that any wrong line may cause."""
    return bool(re.match(r"[A-Z][a-z]+[A-Z]\w*: ", error)) and not re.match(_EVERYDAY, error)


def is_complaint(error: str) -> bool:
    """It says that something is missing, forbidden or misconfigured, rather than that a result is wrong."""
    return bool(re.search(_COMPLAINING, error))


def is_lack(error: str) -> bool:
    """It says that something is not there, or not running."""
    return bool(re.search(_LACKING, error))


def is_wrong_result(error: str, output: str) -> bool:
    """The tests or the linter ran, and found fault."""
    return bool(re.search(_SUMMARY, error) or re.search(_ASSERTION, output))


def is_transient(error: str) -> bool:
    return bool(re.search(_TRANSIENT, error))


def gist(error: str) -> str:
    """Enough to know it by, where someone has quoted it."""
    return (error.partition(": ")[2] or error).lower()[:40]


def kind_of(error: str) -> str:
    """Without the names, paths and numbers that differ from one time to the next."""
    general = re.sub(r"""(?<!\w)'[^']*'|"[^"]*"|`[^`]*`|\S*(?:[\d_/\\]|\w\.\w)\S*""", "", error)
    return " ".join(re.findall(r"\w+", general.lower())[:8])
