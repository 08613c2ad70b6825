"""A few open connections, lent to one request at a time."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

from starlette.concurrency import run_in_threadpool

from foldmem.memory import Memory

SIZE = 8


class Pool:
    """Requests wait here as tasks. Waiting as threads, they could take every thread from those that they wait for."""

    def __init__(self, opener: Callable[[], Memory]) -> None:
        self.open = opener
        self._idle: list[Memory] = []
        self._turns = asyncio.Semaphore(SIZE)

    @asynccontextmanager
    async def lend(self) -> AsyncIterator[Memory]:
        async with self._turns:
            memory = self._idle.pop() if self._idle else await run_in_threadpool(self.open)
            try:
                yield memory
            finally:
                self._idle.append(memory)

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()
