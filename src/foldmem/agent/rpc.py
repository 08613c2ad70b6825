"""An agent in a child process, over JSON-RPC 2.0 on its standard streams, one message a line.

The parent calls `run`, and may notify `send` and `abort`. The child notifies `event`, and calls `approve`.
"""

import asyncio
import inspect
import json
import sys
import threading
from collections.abc import Callable
from itertools import count
from typing import Any

from foldmem.agent.events import Emit, Result, from_json
from foldmem.agent.loop import Agent
from foldmem.agent.permissions import Approver
from foldmem.core.errors import FoldmemError
from foldmem.core.limits import RECORD_BYTES
from foldmem.memory import Memory

PARSE_ERROR, NO_SUCH_METHOD, BAD_PARAMETERS, FAILED = -32700, -32601, -32602, -32000


def line(**fields: object) -> bytes:
    return json.dumps({"jsonrpc": "2.0", **fields}).encode() + b"\n"


async def run_in_child(
    parameters: dict[str, Any], emit: Emit, approve: Approver | None, on_start: Callable[[Callable[[], None]], None]
) -> Result:
    """`parameters` are the prompt, files, namespace and the arguments of Agent. `on_start` gets the way to abort."""
    pipe = asyncio.subprocess.PIPE
    child = await asyncio.create_subprocess_exec(
        sys.executable, "-P", "-m", __name__, stdin=pipe, stdout=pipe, limit=RECORD_BYTES, start_new_session=True
    )
    assert child.stdin
    assert child.stdout
    write = child.stdin.write
    write(line(id=0, method="run", params=parameters | {"asks": bool(approve)}))
    on_start(lambda: write(line(method="abort")))
    try:
        async for data in child.stdout:
            match json.loads(data):
                case {"method": "event", "params": event}:
                    emit(from_json(event))
                case {"method": "approve", "id": number, "params": {"tool": tool, "input": given}} if approve:
                    answer = approve(tool, given)
                    write(line(id=number, result=await answer if inspect.isawaitable(answer) else answer))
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
    def __init__(self) -> None:
        self.agent: Agent | None = None
        self.running: set[asyncio.Task[None]] = set()
        self.questions: dict[object, asyncio.Future[bool]] = {}
        self.numbers = count(1)
        self.output, sys.stdout = sys.stdout.buffer, sys.stderr  # A tool's print must not reach the parent.

    def write(self, **fields: object) -> None:
        self.output.write(line(**fields))
        self.output.flush()

    async def serve(self) -> None:
        loop, lines = asyncio.get_running_loop(), asyncio.Queue[bytes]()

        def read() -> None:
            for data in iter(sys.stdin.buffer.readline, b""):
                loop.call_soon_threadsafe(lines.put_nowait, data)
            loop.call_soon_threadsafe(lines.put_nowait, b"")

        threading.Thread(target=read, daemon=True).start()
        while data := await lines.get():
            try:
                self.take(json.loads(data))
            except ValueError:
                self.write(id=None, error={"code": PARSE_ERROR, "message": "not JSON"})
        self.take({"method": "abort"})  # The parent is gone.
        await asyncio.gather(*self.running, return_exceptions=True)

    def take(self, message: object) -> None:
        match message:
            case {"method": "run", "id": number, "params": dict(parameters)}:
                self.running.add(asyncio.ensure_future(self.run(number, parameters)))
            case {"method": "send", "params": {"text": str(text)}} if self.agent:
                self.agent.send(text)
            case {"method": "abort"} if self.agent:
                self.agent.abort()
            case {"id": int(number), "result": answer} if number in self.questions:
                self.questions[number].set_result(answer is True)
            case {"method": _, "id": number}:
                self.write(id=number, error={"code": NO_SUCH_METHOD, "message": "the one call is run, with params"})

    async def run(self, number: object, given: dict[str, Any]) -> None:
        text, files = given.pop("prompt", ""), given.pop("files", ())
        approve = self.approve if given.pop("asks", False) else None
        try:
            with Memory(namespace=given.pop("namespace", None)) as memory:
                self.agent = Agent(**given, memory=memory, approve=approve)
                self.agent.subscribe(lambda event: self.write(method="event", params=event.model_dump()))
                self.write(id=number, result=(await self.agent.run(text, files)).model_dump(mode="json"))
        except (FoldmemError, TypeError) as error:
            code = BAD_PARAMETERS if isinstance(error, TypeError) else FAILED
            self.write(id=number, error={"code": code, "message": str(error)})

    async def approve(self, tool: str, given: object) -> bool:
        self.questions[number := next(self.numbers)] = asyncio.get_running_loop().create_future()
        self.write(id=number, method="approve", params={"tool": tool, "input": given})
        return await self.questions[number]


if __name__ == "__main__":
    asyncio.run(_Child().serve())
