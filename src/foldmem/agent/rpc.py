"""Run an agent in a child process, over JSON-RPC 2.0 on its standard streams, one message a line.

The parent calls `run`, and may send the notifications `send` and `abort`.
The child sends the notification `event`, and calls `approve`.
"""

import asyncio
import json
import sys
import threading
from collections.abc import AsyncIterator, Callable
from itertools import count
from typing import Any

from foldmem.agent.events import Emit, Event, Result, from_json
from foldmem.agent.loop import Agent
from foldmem.agent.permissions import Approver, call_approver
from foldmem.core.errors import FoldmemError
from foldmem.core.limits import RECORD_BYTES
from foldmem.memory import Memory

# JSON-RPC's error codes.
PARSE_ERROR = -32700
METHOD_NOT_FOUND = -32601
INVALID_PARAMS = -32602
SERVER_ERROR = -32000


async def run_in_child(
    parameters: dict[str, Any], emit: Emit, approve: Approver | None, on_start: Callable[[Callable[[], None]], None]
) -> Result:
    """Run an agent in a child process, pass its events to `emit`, and return its result.

    `parameters` holds "prompt", "files", "namespace" and any arguments of `Agent`. Once the child has started,
    `on_start` is called with a function that aborts the run.
    """
    child = await asyncio.create_subprocess_exec(
        sys.executable,
        "-P",  # Import nothing from the current folder. The standalone executable knows these arguments too.
        "-m",
        __name__,
        stdin=asyncio.subprocess.PIPE,
        stdout=asyncio.subprocess.PIPE,
        limit=RECORD_BYTES,
        start_new_session=True,  # Ctrl-C then reaches only the parent.
    )
    assert child.stdin
    assert child.stdout
    write = child.stdin.write
    write(_encode(id=0, method="run", params=parameters | {"asks": bool(approve)}))
    on_start(lambda: write(_encode(method="abort")))
    try:
        async for line in child.stdout:
            match json.loads(line):
                case {"method": "event", "params": event}:
                    emit(from_json(event))
                case {"method": "approve", "id": call_id, "params": {"tool": tool, "input": arguments}} if approve:
                    is_approved = await call_approver(approve, tool, arguments)
                    write(_encode(id=call_id, result=is_approved))
                case {"result": result}:
                    return Result.model_validate(result)
                case {"error": {"message": message}}:
                    raise FoldmemError(message)
    finally:
        child.stdin.close()
        await child.wait()
    raise FoldmemError(
        f"the agent's process ended with status {child.returncode}. Its turns are safe: use --session-id."
    )


class _Child:
    """The child's side: it runs the agent that the parent asks for."""

    def __init__(self) -> None:
        self._agent: Agent | None = None
        self._runs: set[asyncio.Task[None]] = set()
        self._approvals: dict[int, asyncio.Future[bool]] = {}  # By the id of our call to `approve`.
        self._call_ids = count(1)
        self._output = sys.stdout.buffer
        sys.stdout = sys.stderr  # What a tool prints must not reach the parent as a message.

    async def serve(self) -> None:
        """Handle the parent's messages until it closes our input, and then abort whatever still runs."""
        async for line in _input_lines():
            try:
                self._handle(json.loads(line))
            except ValueError:
                self._send_error(None, PARSE_ERROR, "not JSON")
        if self._agent:
            self._agent.abort()
        await asyncio.gather(*self._runs, return_exceptions=True)

    def _handle(self, message: object) -> None:
        match message:
            case {"method": "run", "id": call_id, "params": dict(parameters)}:
                self._runs.add(asyncio.create_task(self._run(call_id, parameters)))
            case {"method": "send", "params": {"text": str(text)}} if self._agent:
                self._agent.send(text)
            case {"method": "abort"} if self._agent:
                self._agent.abort()
            case {"id": int(call_id), "result": answer} if call_id in self._approvals:
                self._approvals[call_id].set_result(answer is True)
            case {"method": _, "id": call_id}:
                self._send_error(call_id, METHOD_NOT_FOUND, "the one call is run, with params")

    async def _run(self, call_id: object, parameters: dict[str, Any]) -> None:
        prompt = parameters.pop("prompt", "")
        files = parameters.pop("files", ())
        namespace = parameters.pop("namespace", None)
        parent_approves = parameters.pop("asks", False)
        approve = self._ask_parent if parent_approves else None
        try:
            with Memory(namespace=namespace) as memory:
                self._agent = Agent(**parameters, memory=memory, approve=approve)
                self._agent.subscribe(self._send_event)
                result = await self._agent.run(prompt, files)
                self._send(id=call_id, result=result.model_dump(mode="json"))
        except TypeError as error:
            self._send_error(call_id, INVALID_PARAMS, str(error))
        except FoldmemError as error:
            self._send_error(call_id, SERVER_ERROR, str(error))

    async def _ask_parent(self, tool: str, arguments: object) -> bool:
        """Ask the parent to approve a tool call, and wait for its answer."""
        call_id = next(self._call_ids)
        self._approvals[call_id] = asyncio.get_running_loop().create_future()
        self._send(id=call_id, method="approve", params={"tool": tool, "input": arguments})
        return await self._approvals[call_id]

    def _send_event(self, event: Event) -> None:
        self._send(method="event", params=event.model_dump())

    def _send_error(self, call_id: object, code: int, message: str) -> None:
        self._send(id=call_id, error={"code": code, "message": message})

    def _send(self, **fields: object) -> None:
        self._output.write(_encode(**fields))
        self._output.flush()


async def _input_lines() -> AsyncIterator[bytes]:
    """Yield the lines of standard input. A thread reads them, so that the event loop is not blocked."""
    loop = asyncio.get_running_loop()
    lines: asyncio.Queue[bytes] = asyncio.Queue()  # An empty one marks the end.

    def read() -> None:
        for line in sys.stdin.buffer:
            loop.call_soon_threadsafe(lines.put_nowait, line)
        loop.call_soon_threadsafe(lines.put_nowait, b"")

    threading.Thread(target=read, daemon=True).start()
    while line := await lines.get():
        yield line


def _encode(**fields: object) -> bytes:
    return json.dumps({"jsonrpc": "2.0", **fields}).encode() + b"\n"


if __name__ == "__main__":
    asyncio.run(_Child().serve())
