"""Finding the one line of a failed command's output that says what went wrong, and telling kinds of error apart."""

import re

from foldmem.core.text import one_line

# Of long output, only so many lines at each end are read, and only the start of each line.
HEAD_LINES = 50
TAIL_LINES = 150
LINE_CHARS = 500
SHORT_OUTPUT_LINES = 5  # In output this short, the last line is the error even if it does not sound like one.
ERROR_BYTES = 220
GIST_CHARS = 40
KIND_WORDS = 8

_HOST_TAG = r"</?(?:output\w*|stdout|stderr|tool_use_error)>"
_MARGIN = r"\[(?!error|fatal)[a-z][\w:-]*\] +|Error: (?=\S+: )|E +|[ \t×│╰─▶>]+"
_STATUS_OR_BLANK = r"(?i)\W*(?:error: )?(?:returncode|exit[ _]?(?:code|status)|process exited|wall time)|\W*$|output:$"
_EXCEPTION = r"(?:[\w.]+\.)?([A-Z]\w+(?:Error|Exception)\b(?::.*|$)|(?<=\.)[A-Z]\w+: .+)"
# A crash, a failed test by name, a fault at a place in a file, and a conflict. Other lines may only be a program's log.
_SURE_REPORTS = (
    r"\n(panic: .*)",
    r"\n[ \t]*(--- FAIL: .*|FAILED \S+::.*|test \S+ \.\.\. FAILED|● .+ › .*|FAIL +\S+ > .*|\(fail\) .*|not ok \d.*)",
    r"\n(?:\[[\w:-]+\] )?([^\s:]+\.\w+:\d+:(?:\d+:)? (?!\w*[Ww]arning|note|info|[:i]n\b|:)\S.*)",
    r"\n(CONFLICT \(.*)",
)
# These three are matched against text in lower case, which is several times quicker than ignoring case.
_LABELLED_ERROR = r"(?:^\[?|: |\bnpm )(?:error|fatal|panic|err!)\b\S* (?!code \w+$)\S"
_SOMETHING_MISSING = (
    r"not found|no such|no module|(?:cannot|can't|could not|unable to) (?:find|connect|load|open)|refused|pending"
    r"|not (?:set|installed|running|up to date|recogni[sz]ed)|missing go\.sum|no rule|denied"
)
_SETUP_PROBLEM = (
    rf"{_SOMETHING_MISSING}|cannot|can't|could not|couldn't|unable to|missing|unknown|unrecogni[sz]ed|invalid"
    r"|unsupported|unresolved|require[sd]\b|must |failed to|already in use|timed out"
)
_TEST_SUMMARY = r"^\W*FAIL|^(?:error: )?test(?:s| result)?:? (?i:failed)|Tests run: "
_FAILED_ASSERTION = (
    r"(?m)Assertion(?:Failed)?Error|assertion .*failed|^E +assert |^\s*[Ee]xpected: |\bgot\b.*\bwant\b|\d problems? \("
)
_TRANSIENT = (
    r"(?i)time[d ]*out|ECONNRESET|EAI_AGAIN|connection reset|network|temporar|rate limit|\b(?:429|50[234])\b"
    r"|\^C|interrupt"
)
_COMPILE_ERROR = r"\b(?:Syntax|Indentation|Tab|Name|UnboundLocal|Reference)Error\b|\.\w+[:(]\[?\d+[:,]\d+|^error\[E\d"
_ONLY_SAYS_IT_FAILED = (
    r"(?i)\b(?:task|command|script|recipe \S+|build) failed\W*$"
    r"|(?:exit (?:code|status)|\] Error) \d+\W*$|--verbose\b.*more"
)
# A linter names its rule after the message, as in "(errcheck)", or before it, as in "B904 ". A compiler names none.
_LINT_RULE = r"^\S+:\d+:.*(?: \((?!typecheck)[a-z][\w-]+\)$|: (?!F8)[A-Z]{1,4}\d{3} )"
_DURATION = r" [(\[][\d.]+m?s[)\]]$"
_PASSING_LINE = r"=== [A-Z]+ |--- (?:PASS|SKIP)|ok\s|PASS\b|[✓✔√]|\$ "
_CAMEL_CASE_NAME = r"[A-Z][a-z]+[A-Z]\w*: "
_EVERYDAY_EXCEPTION = r"(?:Assertion|Attribute|Index|Key|Range|Type|Value|ZeroDivision)?(?:Error|Exception)\b"
_QUOTES_PATHS_AND_NUMBERS = r"""(?<!\w)'[^']*'|"[^"]*"|`[^`]*`|\S*(?:[\d_/\\]|\w\.\w)\S*"""


def error_in(output: str) -> str:
    """Return the line of a failed command's output that best says what went wrong, or "" if none does.

    That is the last exception, or else the first of the surest reports, or else the last line of short output.
    """
    ends = output.splitlines()
    del ends[HEAD_LINES:-TAIL_LINES]
    return one_line(_last_exception(ends) or _sure_report(output) or _first_report(ends), ERROR_BYTES)


def first_line(output: str) -> str:
    """Return the first line of output that says anything, or "". It stands in where no line is clearly the error."""
    lines = _meaningful(output.splitlines()[:HEAD_LINES])
    return one_line(lines[0], ERROR_BYTES) if lines else ""


def is_compile_error(error: str) -> bool:
    """Say whether the error is a mistake in one line of code, of the kind that a compiler reports."""
    return bool(re.search(_COMPILE_ERROR, error))


def is_lint_finding(error: str) -> bool:
    """Say whether the error is a linter's, for a rule that it names."""
    return bool(re.search(_LINT_RULE, error))


def lint_findings(output: str) -> list[str]:
    """Return each of a linter's findings in its output."""
    lines = [one_line(_undecorated(line), ERROR_BYTES) for line in output.splitlines()[-TAIL_LINES:] if ":" in line]
    return [line for line in lines if is_lint_finding(line)]


def is_library_exception(error: str) -> bool:
    """Say whether the error is an exception that some library chose to raise, not one that any wrong line may cause."""
    return bool(re.match(_CAMEL_CASE_NAME, error)) and not re.match(_EVERYDAY_EXCEPTION, error)


def is_setup_problem(error: str) -> bool:
    """Say whether the error is that something is missing, forbidden or misconfigured, not that a result is wrong."""
    return bool(re.search(_SETUP_PROBLEM, error.lower()))


def is_something_missing(error: str) -> bool:
    """Say whether the error is that something is not there, or not running."""
    return bool(re.search(_SOMETHING_MISSING, error.lower()))


def is_wrong_result(error: str, output: str) -> bool:
    """Say whether the tests or the linter did run, and found a fault."""
    return bool(re.search(_TEST_SUMMARY, error) or re.search(_FAILED_ASSERTION, output))


def is_transient(error: str) -> bool:
    """Say whether the error may go away by itself, as a timeout or a bad connection does."""
    return bool(re.search(_TRANSIENT, error))


def is_vague(error: str) -> bool:
    """Say whether the error is only a task runner's last word, which is the same whatever went wrong."""
    return bool(re.search(_ONLY_SAYS_IT_FAILED, error))


def gist(error: str) -> str:
    """Return the start of the error's message in lower case: enough to find it where someone has quoted it."""
    _, _, message = error.partition(": ")
    return (message or error).lower()[:GIST_CHARS]


def kind_of(error: str) -> str:
    """Return the error's first words, without the names, paths and numbers that differ from one time to the next."""
    general = re.sub(_QUOTES_PATHS_AND_NUMBERS, "", error)
    words = re.findall(r"\w+", general.lower())
    return " ".join(words[:KIND_WORDS])


def _last_exception(lines: list[str]) -> str:
    for line in reversed(lines):
        may_name_one = ": " in line or "Error" in line or "Exception" in line  # This spares most lines the patterns.
        if may_name_one and (exception := re.match(_EXCEPTION, _undecorated(line))):
            return exception[1]
    return ""


def _sure_report(output: str) -> str:
    lines = f"\n{output}"  # A pattern that starts with fixed text is quicker than one that starts with ^.
    for pattern in _SURE_REPORTS:
        if report := re.search(pattern, lines):
            line = re.sub(_DURATION, "", report[1][:LINE_CHARS])
            return line + _cause(lines[report.end() :]) if line.startswith("--- FAIL") else line
    return ""


def _cause(after_name: str) -> str:
    """Return ": " and the line under a failed test's name that says what it lacked, or "" if none does."""
    for line in after_name.splitlines()[1:HEAD_LINES]:
        if not line.startswith("    "):
            break
        if is_something_missing(line[:LINE_CHARS]) and "--- " not in line:
            return f": {line.strip()}"
    return ""


def _first_report(decorated_lines: list[str]) -> str:
    """Return the first line of the surest kind that reports an error, or else the last line if there are few."""
    passing = re.compile(_PASSING_LINE)  # The name of a test that passed may hold any word.
    lines = [line for line in _meaningful(decorated_lines) if not passing.match(line)]
    if len(lines) <= SHORT_OUTPUT_LINES:
        lines = [line for line in lines if not is_vague(line)] or lines
    for pattern in map(re.compile, [_LABELLED_ERROR, _SETUP_PROBLEM]):
        for line in lines:
            if pattern.search(line.lower()):
                return line
    for line in lines:
        if re.search(_TEST_SUMMARY, line):
            return line
    if 0 < len(lines) <= SHORT_OUTPUT_LINES:
        is_introduced = len(lines) > 1 and lines[-2].endswith(":")  # As in "to update it:", and then a command.
        return " ".join(lines[-2:]) if is_introduced else lines[-1]
    return ""


def _meaningful(lines: list[str]) -> list[str]:
    """Return the lines without their decoration, leaving out blank ones and the host's line of status."""
    status_or_blank = re.compile(_STATUS_OR_BLANK)
    return [line for line in map(_undecorated, lines) if not status_or_blank.match(line)]


def _undecorated(line: str) -> str:
    """Return the start of a line, without a host's tags or what tools put in the margin."""
    line = line[:LINE_CHARS]
    if margin := re.match(_MARGIN, line):
        line = line[margin.end() :]
    if "<" in line:
        line = re.sub(_HOST_TAG, "", line)
    return line.strip()
