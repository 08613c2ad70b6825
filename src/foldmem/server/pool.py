"""A pool of connections to the store, each lent to one request at a time."""

import asyncio
from collections.abc import AsyncIterator, Callable, Hashable
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from weakref import WeakValueDictionary

from starlette.concurrency import run_in_threadpool

from foldmem.memory import Memory

MAX_READERS = 8
MAX_WRITERS = 8
# Of those that want the same lock. While one holds it another gets ready, and any more would only slow those two.
MAX_RIVALS = 2


class Pool:
    """Opens connections as they are needed, and reuses them. `open()` gives one more that is not part of the pool.

    Requests wait for a connection as asyncio tasks. If they waited as threads, they could use up every worker thread,
    and leave none for the requests that hold the connections. Writers have slots of their own, since they keep theirs
    while they wait for a lock.
    """

    def __init__(self, opener: Callable[[], Memory], has_one_lock: bool) -> None:
        """A store that `has_one_lock` admits one writer at a time, and any other admits one for each namespace."""
        self.open = opener
        self._idle: list[Memory] = []
        self._readers = asyncio.Semaphore(MAX_READERS)
        self._writers = asyncio.Semaphore(MAX_WRITERS)
        self._has_one_lock = has_one_lock
        self._rivals: WeakValueDictionary[Hashable, asyncio.Semaphore] = WeakValueDictionary()

    @asynccontextmanager
    async def lend_to_writer(self, namespace: Hashable) -> AsyncIterator[Memory]:
        """Lend a connection for writing, in turn with the other writers of this namespace."""
        lock = None if self._has_one_lock else namespace
        async with self._rivals.setdefault(lock, asyncio.Semaphore(MAX_RIVALS)), self._lent(self._writers) as memory:
            yield memory

    def lend(self) -> AbstractAsyncContextManager[Memory]:
        """Lend a connection for reading for the length of a block, waiting until one is free."""
        return self._lent(self._readers)

    @asynccontextmanager
    async def _lent(self, slots: asyncio.Semaphore) -> AsyncIterator[Memory]:
        async with slots:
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
