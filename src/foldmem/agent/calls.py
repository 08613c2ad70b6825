"""Run the tool calls of a reply, and notice when the model keeps repeating the same ones."""

import asyncio
import os
from collections import defaultdict, deque
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, nullcontext
from pathlib import Path
from typing import NamedTuple

from foldmem.agent.bus import preview
from foldmem.agent.events import Emit, ToolFinished, ToolStarted
from foldmem.agent.permissions import Permissions
from foldmem.agent.tools import Tool
from foldmem.core.errors import FoldmemError
from foldmem.core.limits import TURN_BYTES
from foldmem.core.text import to_json, truncate_to_bytes
from foldmem.core.turns import Message, ToolCall, Turn

MAX_CONCURRENT_CALLS = 10
MAX_OUTPUT_BYTES = TURN_BYTES // 2  # Longer output is cut, so that its turn is safely within the store's limit.

# The model is looping when its latest calls, with their results, are MAX_REPEATS of those in the last RECENT_REPLIES.
RECENT_REPLIES = 16
MAX_REPEATS = 5

INTERRUPTED = "The user interrupted this call. It may have partly run."


class _Output(NamedTuple):
    text: str
    is_error: bool


class CallRunner:
    """Runs the model's tool calls under the user's permissions, and gives each result to `store` as a message."""

    def __init__(
        self,
        tools: Mapping[str, Tool],
        permissions: Permissions,
        workspace: Path,
        store: Callable[[Message], Turn],
        emit: Emit,
    ) -> None:
        self._tools = tools
        self._permissions = permissions
        self._workspace = workspace
        self._store = store
        self._emit = emit
        self._slots = asyncio.Semaphore(MAX_CONCURRENT_CALLS)
        self._file_locks: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._recent_hashes: deque[int] = deque(maxlen=RECENT_REPLIES)

    @property
    def is_looping(self) -> bool:
        """Whether the same calls have had the same results again and again."""
        if not self._recent_hashes:
            return False
        return self._recent_hashes.count(self._recent_hashes[-1]) >= MAX_REPEATS

    async def run(self, calls: Sequence[ToolCall]) -> None:
        """Run one reply's calls concurrently, and store each result as it comes.

        Calls that name the same file run one after another, in their order.
        """
        tasks = [asyncio.create_task(self._run_and_store(call)) for call in calls]
        try:
            results = await asyncio.gather(*tasks)
        finally:
            # After an abort or a failure, stop the other calls and let them store that they were interrupted.
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)
        without_ids = [(call.name, call.input) for call in calls]
        self._recent_hashes.append(hash((to_json(without_ids), *results)))

    async def _run_and_store(self, call: ToolCall) -> str:
        """Run a call and return its result. A result is stored even if the call is cancelled."""
        self._emit(ToolStarted(id=call.id, name=call.name, input=call.input))
        output = _Output(INTERRUPTED, is_error=True)
        try:
            async with self._file_lock(call), self._slots:
                output = await self._call_tool(call)
        finally:
            text = truncate_to_bytes(output.text, MAX_OUTPUT_BYTES)
            turn = self._store(Message("tool", text, tool_call_id=call.id, is_error=output.is_error))
            self._emit(ToolFinished(id=call.id, name=call.name, output=preview(turn.text), is_error=output.is_error))
        return output.text

    def _file_lock(self, call: ToolCall) -> AbstractAsyncContextManager[None]:
        """Return the lock of the file in the call's `path` argument, or a context that does nothing."""
        if not isinstance(call.input, dict):
            return nullcontext()
        path = call.input.get("path")
        if not isinstance(path, str) or not path.isprintable():  # realpath raises on a NUL.
            return nullcontext()
        return self._file_locks[os.path.realpath(self._workspace / path)]

    async def _call_tool(self, call: ToolCall) -> _Output:
        """Return the tool's output, or an error that tells the model why there is none."""
        tool = self._tools.get(call.name)
        if tool is None:
            return _Output(f"There is no tool {call.name}. Use one of: {', '.join(self._tools)}.", is_error=True)
        if not isinstance(call.input, dict):
            return _Output("The arguments must be one JSON object.", is_error=True)
        try:
            refusal = await self._permissions.refusal(tool, call.input)
            if refusal:
                return _Output(refusal, is_error=True)
            return _Output(await tool.run(call.input), is_error=False)
        except Exception as error:  # Whatever a tool raises is for the model to deal with.
            return _Output(_describe(error), is_error=True)


def _describe(error: Exception) -> str:
    kind = "Error" if isinstance(error, FoldmemError) else type(error).__name__
    return f"{kind}: {error}".removesuffix(": ")
