"""Running the tool calls of one reply, and noticing when replies go round in circles."""

import asyncio
import os
from collections import defaultdict, deque
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from pathlib import Path

from foldmem.agent.events import Emit, ToolFinished, ToolStarted
from foldmem.agent.permissions import Gate
from foldmem.agent.tools import Tool
from foldmem.core.errors import FoldmemError
from foldmem.core.limits import TURN_BYTES
from foldmem.core.text import head, to_json, well_formed
from foldmem.core.turns import Message, ToolCall, Turn

AT_ONCE = 10
REMEMBERED, MOST_REPEATS = 16, 5
SHOWN_BYTES = 2_000  # Of a text in an event.
INTERRUPTED = "The user interrupted this call. It may have partly run."


class Calls:
    def __init__(self, gate: Gate, workspace: Path, store: Callable[[Message], Turn], emit: Emit) -> None:
        self.gate, self.workspace, self.store, self.emit = gate, workspace, store, emit
        self._recent = deque[int](maxlen=REMEMBERED)

    @property
    def is_looping(self) -> bool:
        """The same calls have had the same results again and again."""
        return bool(self._recent) and self._recent.count(self._recent[-1]) >= MOST_REPEATS

    async def run(self, calls: Sequence[ToolCall], tools: Mapping[str, Tool]) -> None:
        """Each result is stored as it comes. Calls that name one file take turns, in their order."""
        slots, files = asyncio.Semaphore(AT_ONCE), defaultdict[str, asyncio.Lock](asyncio.Lock)

        async def one(call: ToolCall) -> str:
            path = call.input.get("path") if isinstance(call.input, dict) else None
            text, failed = INTERRUPTED, True
            self.emit(ToolStarted(id=call.id, name=call.name, input=call.input))
            try:
                is_file = isinstance(path, str) and path.isprintable()
                async with files[os.path.realpath(self.workspace / str(path))] if is_file else nullcontext(), slots:
                    text, failed = await self._outcome(call, tools)
            finally:
                turn = self.store(Message("tool", head(text, TURN_BYTES // 2), tool_call_id=call.id, is_error=failed))
                self.emit(ToolFinished(id=call.id, name=call.name, output=shown(turn.text), is_error=failed))
            return text

        tasks = [asyncio.ensure_future(one(call)) for call in calls]
        try:
            results = await asyncio.gather(*tasks)
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)
        self._recent.append(hash((to_json([call[1:] for call in calls]), *results)))

    async def _outcome(self, call: ToolCall, tools: Mapping[str, Tool]) -> tuple[str, bool]:
        if not (tool := tools.get(call.name)):
            return f"There is no tool {call.name}. Use one of: {', '.join(tools)}.", True
        if not isinstance(call.input, dict):
            return "The arguments must be one JSON object.", True
        try:
            refusal = await self.gate.refusal(tool, call.input)
            return (refusal, True) if refusal else (await tool.run(call.input), False)
        except Exception as error:  # Whatever a tool raises is the model's to deal with.
            kind = "Error" if isinstance(error, FoldmemError) else type(error).__name__
            return f"{kind}: {error}".removesuffix(": "), True


def shown(text: str) -> str:
    return well_formed(head(text, SHOWN_BYTES))
