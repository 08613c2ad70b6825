"""A pool of connections to the store, each lent to one request at a time."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

from starlette.concurrency import run_in_threadpool

from foldmem.memory import Memory

MAX_READERS = 8
MAX_WRITERS = 8


class Pool:
    """Opens connections as they are needed, and reuses them. `open()` gives one more that is not part of the pool.

    Requests wait for a connection as asyncio tasks. If they waited as threads, they could use up every worker thread,
    and leave none for the requests that hold the connections. Writers have slots of their own, since they keep theirs
    while they wait for a lock.
    """

    def __init__(self, opener: Callable[[], Memory]) -> None:
        self.open = opener
        self._idle: list[Memory] = []
        self._readers = asyncio.Semaphore(MAX_READERS)
        self._writers = asyncio.Semaphore(MAX_WRITERS)

    @asynccontextmanager
    async def lend(self, *, to_writer: bool = False) -> AsyncIterator[Memory]:
        """Lend a connection for the length of the block, waiting until one is free."""
        async with self._writers if to_writer else self._readers:
            if self._idle:
                memory = self._idle.pop()
            else:
                memory = await run_in_threadpool(self.open)
            try:
                yield memory
            finally:
                self._idle.append(memory)

    def close(self) -> None:
        """Close every connection that is not lent out."""
        while self._idle:
            self._idle.pop().close()
