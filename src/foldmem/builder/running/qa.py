"""The QA gate: evidence must be in the log, and the check commands must pass. No model is asked."""

import re
from collections.abc import Iterable, Sequence

from foldmem.agent.tools import Tool
from foldmem.builder.faults import Fault
from foldmem.core.errors import FoldmemError
from foldmem.core.frames import frame, without_frames
from foldmem.core.text import one_line, quoted
from foldmem.core.turns import ToolCall, Turn, strings
from foldmem.integrations.tools import READING_TOOLS

# What these return is what a model said, now or earlier.
HEARSAY = (*READING_TOOLS, "note", "nap", "remember", "delegate", "handoff")
_UNSPACED = "\u2e80-\ud7ff"
_LETTER = rf"[^\W{_UNSPACED}]"


def found_in(turns: Sequence[Turn], quotes: Iterable[str]) -> tuple[list[str], list[Fault]]:
    """For each quote, the whole lines that hold it, with their turn's id. A quote cannot leave out a "not"."""
    calls = {call.id: call for turn in turns for call in turn.tool_calls}
    outputs = [(turn, call) for turn in turns if (call := calls.get(turn.tool_call_id or ""))]
    lines, faults = [], []
    for quote in quotes:
        pattern = _pattern(quote)
        hits = (
            f"{turn.id} ({call.name}{', which failed' * turn.message.is_error}): {_whole_lines(found)}"
            for turn, call in reversed(outputs)
            if call.name not in HEARSAY
            and (found := re.search(pattern, without_frames(turn.text)))
            and not _is_echo(pattern, call, turn)
        )
        if line := next(hits, None) if re.search(r"\w\W*\w", quote) else None:
            lines.append(line)
        else:
            told = f"The evidence {quoted(quote)} is in no tool's output, or was only echoed from your own call."
            faults.append(Fault("evidence", "", told))
    return lines, faults


async def failed_checks(bash: Tool, commands: Iterable[str]) -> list[Fault]:
    faults = []
    for command in commands:
        try:
            await bash.run({"command": command})
        except FoldmemError as error:
            ending, _, output = str(error).partition("\n")
            shown = f"\n{frame('the end of its output', output[-3_000:].strip())}" * bool(output.strip())
            faults.append(Fault("check", command, f"The check `{command}` failed: {ending}{shown}"))
    return faults


def _is_echo(pattern: str, call: ToolCall, result: Turn) -> bool:
    """Errors and receipts repeat the call's own words. What grep finds has them too, but is in a file."""
    is_found = call.name == "grep" and not result.message.is_error
    return not is_found and any(re.search(pattern, given) for given in (call.name, *strings(call.input)))


def _pattern(quote: str) -> str:
    """Whole words, however they are spaced: "2 passed" is not in "12 passed"."""
    words = r"\s+".join(map(re.escape, quote.split()))
    start, end = (bool(re.match(_LETTER, each)) for each in (quote.strip()[:1], quote.strip()[-1:]))
    return f"(?<!{_LETTER})" * start + words + f"(?!{_LETTER})" * end


def _whole_lines(found: re.Match[str]) -> str:
    before = found.string[max(0, found.start() - 200) : found.start()].rpartition("\n")[2]
    after = found.string[found.end() : found.end() + 200].partition("\n")[0]
    return one_line(before + found[0] + after, 2_000)
