"""The library for asyncio: the methods of `Memory` and `Session`, awaited.

Each call runs the plain method in a thread. Cancelling one that has begun does not stop it, so its write is whole.
"""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine, Generator
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from functools import partial, wraps
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

from foldmem.api.base import Path
from foldmem.core.errors import StoreError
from foldmem.core.metadata import Metadata
from foldmem.core.records import SessionInfo
from foldmem.memory import Memory
from foldmem.session import Session
from foldmem.store.database import CLOSED

__all__ = ["AsyncMemory", "AsyncSession", "open"]

P = ParamSpec("P")
R = TypeVar("R")

# A store has threads of its own. Calls that wait for a lock would otherwise use up those that the app's loop has.
_THREADS = 8


class _Twin:
    """What the two classes share: a plain object, and the threads that run its methods."""

    def __init__(self, plain: Any, threads: ThreadPoolExecutor) -> None:
        self._plain = plain
        self._threads = threads

    async def _run(self, function: Callable[[], R]) -> R:
        try:
            future = self._threads.submit(copy_context().run, function)
        except RuntimeError:  # The threads have been shut down.
            raise StoreError(CLOSED) from None
        return await asyncio.wrap_future(future)


def _awaited(method: Callable[Concatenate[Any, P], R]) -> Callable[Concatenate[Any, P], Coroutine[Any, Any, R]]:
    """Return the async twin of a method, with its signature and its docstring."""

    @wraps(method)
    async def twin(self: _Twin, /, *args: P.args, **kwargs: P.kwargs) -> Any:
        result = await self._run(partial(getattr(self._plain, method.__name__), *args, **kwargs))
        if isinstance(result, Session):
            return AsyncSession(result, self._threads)
        return result

    return twin


def _awaited_session(
    method: Callable[Concatenate[Any, P], Session],
) -> Callable[Concatenate[Any, P], Coroutine[Any, Any, "AsyncSession"]]:
    """Do the same for a method that returns a session. Only its type differs."""
    twin: Callable[..., Any] = _awaited(method)
    return twin


class AsyncSession(_Twin):
    """A `Session` whose methods are awaited. So are `info` and `metadata`, which read the store."""

    _plain: Session

    def __repr__(self) -> str:
        return f"AsyncSession({self.name!r})"

    @property
    def name(self) -> str:
        """The session's name."""
        return self._plain.name

    @property
    def info(self) -> Awaitable[SessionInfo]:
        """The session's goal, state, size and other details, as the store has them now."""
        return self._run(lambda: self._plain.info)

    @property
    def metadata(self) -> Awaitable[Metadata]:
        """The dictionary that the session was started with."""
        return self._run(lambda: self._plain.metadata)

    capture = _awaited(Session.capture)
    extend = _awaited(Session.extend)
    mirror = _awaited(Session.mirror)
    window = _awaited(Session.window)
    fold = _awaited(Session.fold)
    unfold = _awaited(Session.unfold)
    turns = _awaited(Session.turns)
    checkpoint = _awaited(Session.checkpoint)
    checkpoints = _awaited(Session.checkpoints)
    work = _awaited(Session.work)
    fork = _awaited_session(Session.fork)
    rewind = _awaited(Session.rewind)
    end = _awaited(Session.end)
    resume = _awaited(Session.resume)


class AsyncMemory(_Twin):
    """A `Memory` whose methods are awaited. So is `namespace`, which reads the store. Get one from `open`."""

    _plain: Memory
    _owns_threads = False

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        """Wait for the calls that are under way, cancelled ones too, and close the connection to the store."""
        if self._owns_threads:
            await asyncio.to_thread(self._shut_down)

    @property
    def namespace(self) -> Awaitable[str]:
        """The name of the namespace that this reads and writes."""
        return self._run(lambda: self._plain.namespace)

    @property
    def user(self) -> str | None:
        """The end user whose memory this is, if it was opened for one."""
        return self._plain.user

    async def for_user(self, user: str) -> "AsyncMemory":
        """Return the memory of one end user of an app. It sees nothing of any other user, or of this machine."""
        return AsyncMemory(await self._run(partial(self._plain.for_user, user)), self._threads)

    async def confined(self) -> "AsyncMemory":
        """Return this namespace as a memory that sees no other, and nothing of this machine."""
        return AsyncMemory(await self._run(self._plain.confined), self._threads)

    start = _awaited_session(Memory.start)
    session = _awaited_session(Memory.session)
    sessions = _awaited(Memory.sessions)
    pin = _awaited(Memory.pin)
    unpin = _awaited(Memory.unpin)
    pins = _awaited(Memory.pins)
    unfold = _awaited(Memory.unfold)
    peek = _awaited(Memory.peek)
    status = _awaited(Memory.status)
    search = _awaited(Memory.search)
    context = _awaited(Memory.context)
    index = _awaited(Memory.index)
    embed = _awaited(Memory.embed)
    blame = _awaited(Memory.blame)
    timeline = _awaited(Memory.timeline)
    note = _awaited(Memory.note)
    wake = _awaited(Memory.wake)
    user_notes = _awaited(Memory.user_notes)
    zoom = _awaited(Memory.zoom)
    nap = _awaited(Memory.nap)
    nap_with = _awaited(Memory.nap_with)
    forget = _awaited(Memory.forget)
    recall = _awaited(Memory.recall)
    remember = _awaited(Memory.remember)
    decision = _awaited(Memory.decision)
    facts = _awaited(Memory.facts)
    history = _awaited(Memory.history)
    retire_fact = _awaited(Memory.retire_fact)
    tickets = _awaited(Memory.tickets)
    accept = _awaited(Memory.accept)
    reject = _awaited(Memory.reject)
    reopen = _awaited(Memory.reopen)
    task = _awaited(Memory.task)
    tasks = _awaited(Memory.tasks)
    finish = _awaited(Memory.finish)
    error = _awaited(Memory.error)
    master = _awaited(Memory.master)
    brief = _awaited(Memory.brief)
    inspect = _awaited(Memory.inspect)
    skills = _awaited(Memory.skills)
    skill = _awaited(Memory.skill)
    skills_for = _awaited(Memory.skills_for)
    learn = _awaited(Memory.learn)
    retire_skill = _awaited(Memory.retire_skill)
    export_skills = _awaited(Memory.export_skills)
    why = _awaited(Memory.why)
    mute = _awaited(Memory.mute)
    catch_up = _awaited(Memory.catch_up)
    hand_over = _awaited(Memory.hand_over)
    ingest = _awaited(Memory.ingest)
    export = _awaited(Memory.export)
    merge = _awaited(Memory.merge)
    sync = _awaited(Memory.sync)
    peers = _awaited(Memory.peers)
    drop_peer = _awaited(Memory.drop_peer)
    erase = _awaited(Memory.erase)
    erase_secrets = _awaited(Memory.erase_secrets)
    prune = _awaited(Memory.prune)
    gc = _awaited(Memory.gc)
    repair = _awaited(Memory.repair)
    namespaces = _awaited(Memory.namespaces)

    def _shut_down(self) -> None:
        self._threads.shutdown()
        self._plain.close()


class _Opening:
    """A store that is yet to be opened. Await it, or use it with `async with`."""

    def __init__(self, opener: Callable[[], Memory]) -> None:
        self._opener = opener

    def __await__(self) -> Generator[Any, None, AsyncMemory]:
        return self.__aenter__().__await__()

    async def __aenter__(self) -> AsyncMemory:
        opened = await asyncio.to_thread(self._opener)
        self._memory = AsyncMemory(opened, ThreadPoolExecutor(_THREADS, thread_name_prefix="foldmem"))
        self._memory._owns_threads = True
        return self._memory

    async def __aexit__(self, *_: object) -> None:
        await self._memory.close()


def open(path: Path | None = None, namespace: str | None = None, *, user: str | None = None) -> _Opening:
    """Open a store as `foldmem.open` does. Use the result with `async with`, or await it and close it yourself."""
    return _Opening(partial(Memory, path, namespace, user=user))


def blocking(memory: AsyncMemory) -> Memory:
    """Return the plain `Memory` behind an async one, for code that runs in a thread of its own."""
    return memory._plain
