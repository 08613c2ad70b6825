"""The QA gate's two tests: a result's evidence must be in the log, and its checks must pass. No model is asked."""

import re
from collections.abc import Iterable, Sequence

from foldmem.agent.tools import Tool
from foldmem.builder.running.contracts import Fault
from foldmem.core.errors import FoldmemError
from foldmem.core.frames import frame, without_frames
from foldmem.core.text import one_line, quoted
from foldmem.core.turns import ToolCall, Turn, strings_in
from foldmem.integrations.tools import READING_TOOLS

# These return what a model said, now or earlier, which proves nothing.
_TOOLS_WITHOUT_EVIDENCE = (*READING_TOOLS, "note", "nap", "remember", "delegate", "handoff")

_SCRIPTS_WITHOUT_SPACES = "\u2e80-\ud7ff"  # Chinese, Japanese and Korean, where a quote may start at any character.
_LETTER = rf"[^\W{_SCRIPTS_WITHOUT_SPACES}]"
_TWO_LETTERS_OR_DIGITS = r"\w\W*\w"

_CONTEXT_CHARS = 200  # How much of a quote's line is shown on each side of it.
_OUTPUT_CHARS = 3_000  # How much of a failed check's output is shown.


def find_evidence(turns: Sequence[Turn], quotes: Iterable[str]) -> tuple[list[str], list[Fault]]:
    """Look for each quote in the tool output among the turns. Return the lines found, and a fault for each other quote.

    A line is returned whole and with its turn's id, so that a quote cannot leave out a "not".
    """
    results = _tool_results(turns)
    lines = []
    faults = []
    for quote in quotes:
        line = _find_quote(quote, results)
        if line:
            lines.append(line)
        else:
            message = f"The evidence {quoted(quote)} is in no tool's output, or was only echoed from your own call."
            faults.append(Fault("evidence", "", message))
    return lines, faults


async def run_checks(bash: Tool, commands: Iterable[str]) -> list[Fault]:
    """Run each command, and return a fault for each one that fails."""
    faults = []
    for command in commands:
        try:
            await bash.run({"command": command})
        except FoldmemError as error:
            cause, _, output = str(error).partition("\n")
            message = f"The check `{command}` failed: {cause}"
            if output.strip():
                message += "\n" + frame("the end of its output", output[-_OUTPUT_CHARS:].strip())
            faults.append(Fault("check", command, message))
    return faults


def _tool_results(turns: Sequence[Turn]) -> list[tuple[ToolCall, Turn]]:
    """Return each call whose result can be evidence, with that result, newest first."""
    calls = {}
    for turn in turns:
        for call in turn.tool_calls:
            calls[call.id] = call

    results = []
    for turn in reversed(turns):
        answered = calls.get(turn.tool_call_id or "")
        if answered and answered.name not in _TOOLS_WITHOUT_EVIDENCE:
            results.append((answered, turn))
    return results


def _find_quote(quote: str, results: list[tuple[ToolCall, Turn]]) -> str | None:
    if not re.search(_TWO_LETTERS_OR_DIGITS, quote):
        return None
    pattern = _whole_words_pattern(quote.strip())
    for call, result in results:
        match = re.search(pattern, without_frames(result.text))
        if match and not _is_echo(pattern, call, result):
            origin = f"{call.name}, which failed" if result.message.is_error else call.name
            return f"{result.id} ({origin}): {_whole_lines(match)}"
    return None


def _whole_words_pattern(quote: str) -> str:
    """Return a pattern for the quote's words, however they are spaced. "2 passed" does not match in "12 passed"."""
    pattern = r"\s+".join(map(re.escape, quote.split()))
    if re.match(_LETTER, quote[0]):
        pattern = f"(?<!{_LETTER}){pattern}"
    if re.match(_LETTER, quote[-1]):
        pattern = f"{pattern}(?!{_LETTER})"
    return pattern


def _is_echo(pattern: str, call: ToolCall, result: Turn) -> bool:
    """Return whether the result may only be repeating the call's own words, as errors and receipts do."""
    if call.name == "grep" and not result.message.is_error:
        return False  # What grep finds has the call's words too, but is in a file.
    return any(re.search(pattern, text) for text in (call.name, *strings_in(call.input)))


def _whole_lines(match: re.Match[str]) -> str:
    text = match.string
    before = text[max(0, match.start() - _CONTEXT_CHARS) : match.start()].rpartition("\n")[2]
    after = text[match.end() : match.end() + _CONTEXT_CHARS].partition("\n")[0]
    return one_line(before + match[0] + after, 2_000)
