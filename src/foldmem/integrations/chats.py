"""What the adapters share: opening the memory that a conversation belongs to, and taking its window."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from typing import NamedTuple, TypeVar

import foldmem
from foldmem import BadInput, Memory, Message, RemoteMemory, RemoteSession, Session, aio
from foldmem.core.metadata import Metadata
from foldmem.core.text import quoted, well_formed

Context = TypeVar("Context")

AnyMemory = Memory | aio.AsyncMemory | RemoteMemory


@contextmanager
def opened(memory: AnyMemory | None, user: str | None) -> Iterator[Memory | RemoteMemory]:
    """Yield the user's part of the memory, or else the memory confined. With none, open the default one."""
    if not isinstance(memory, AnyMemory | None):
        raise BadInput(f"memory is {quoted(memory)}. Give what foldmem.open or foldmem.connect returns.")
    if isinstance(memory, aio.AsyncMemory):
        memory = aio.blocking(memory)
    with nullcontext(memory) if memory else foldmem.open() as whole:
        yield whole.confined() if user is None else whole.for_user(user)


def chosen(name: str | Callable[[Context], str] | None, context: Callable[[], Context]) -> str | None:
    """Return a session's or a user's name, which may be given as a function of the run's context."""
    if not callable(name):
        return name
    result = name(context())
    if not isinstance(result, str):  # None must not pass for "no user", which would put people together.
        raise BadInput(f"the function that names the user or the session returned {quoted(result)}. Return text.")
    return result


class Chat(NamedTuple):
    """One conversation of an app, and where it is kept. Its methods block."""

    memory: AnyMemory | None
    user: str | None
    session_id: str
    budget: int | None
    metadata: Metadata | None

    @contextmanager
    def session(self) -> Iterator[Session | RemoteSession]:
        """Yield the conversation's session, which is started if need be."""
        with opened(self.memory, self.user) as memory:
            yield memory.session(self.session_id, create=True)

    def record(self, history: Sequence[Message]) -> None:
        """Store what is new in the history."""
        with self.session() as session:
            session.mirror(history, metadata=self.metadata)

    def folded(self, history: Sequence[Message], system: str, tools: Sequence[object]) -> list[Message]:
        """Store what is new in the history, and return its window. `system` and `tools` are only counted."""
        with self.session() as session:
            session.mirror(history, metadata=self.metadata)
            window = session.window(self.budget, system=system, tools=tools)
        return without_prompt(window.parts, system)


def without_prompt(parts: Sequence[Message], system: str) -> list[Message]:
    """Return a window's messages without the caller's system prompt, which a framework sends by itself."""
    prompt = Message("system", well_formed(system))
    return [part for part in parts if part != prompt]
