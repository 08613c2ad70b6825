"""One namespace of a store: its sessions and pins here, and the rest of its methods in `api/`."""

from typing import TYPE_CHECKING

from foldmem.api.facts import Facts
from foldmem.api.hosts import Hosting
from foldmem.api.maintenance import Upkeep
from foldmem.api.notes import Notes
from foldmem.api.recall import Recall
from foldmem.api.skills import Skills
from foldmem.core.records import Pin, SessionInfo
from foldmem.core.text import checked_name
from foldmem.core.times import now
from foldmem.core.turns import Turn
from foldmem.machine import settings
from foldmem.machine.repository import Project
from foldmem.store import pins, sessions, turns

if TYPE_CHECKING:
    from foldmem.core.reports import Status, Unfolded
    from foldmem.session import Session


class Memory(Recall, Notes, Facts, Skills, Hosting, Upkeep):
    """Get one from `foldmem.open`. Threads may share it, and any number of processes may open the same store."""

    # Sessions

    def start(
        self, goal: str = "", *, name: str | None = None, model: str | None = None, context_size: int | None = None
    ) -> "Session":
        from foldmem.conversation import lifecycle

        owner = self._namespace.owner
        info = SessionInfo(
            lifecycle.fresh_name() if name is None else name,
            now(),
            now(),
            self._label(goal, "goal"),
            model=checked_name(model, "model") if model else self._namespace.settings.model,
            context_size=None if context_size is None else settings.checked("context_size", context_size, "start"),
            branch=owner.branch if isinstance(owner, Project) else None,
        )
        with self._namespace.write():
            lifecycle.start(self._namespace, info)
        return self._session(info.name)

    def session(
        self, name: str | None = None, *, create: bool = False, ended: bool = False, hosted: bool = True
    ) -> "Session":
        """The session of that name, or else the open one last active.

        Inside a host, that is the host's own. Without `hosted`, no other session of a host is guessed at.
        With `ended`, it may be one that has ended. With `create`, it is started if there is none.
        """
        if found := self._find(name, hosted=hosted and not create, ended=ended):
            return self._session(found)
        name = self._namespace.settings.session if name is None else name
        if not create:
            raise sessions.missing(self._namespace, name)
        with self._namespace.write():  # Look again under the lock: others may be starting it too.
            found = self._find(name, hosted=False)
            return self._session(found) if found else self.start(name=name)

    def sessions(self) -> list[SessionInfo]:
        """The last active first."""
        with self._namespace.read():
            return [head.info for head in sessions.listing(self._namespace) if head.info.state != "erased"]

    # The window

    def pin(self, text: str) -> Pin:
        """Keep the text in every window of this namespace."""
        from foldmem.conversation import pins as pinning

        with self._namespace.write():
            return pinning.pin(self._namespace, self._label(text, "pin"))

    def unpin(self, id_or_text: str) -> Pin:
        from foldmem.conversation import pins as pinning

        with self._namespace.write():
            return pinning.unpin(self._namespace, id_or_text)

    def pins(self) -> list[Pin]:
        with self._namespace.read():
            return pins.active(self._namespace)

    def unfold(self, handle: str) -> list[Turn]:
        """Every turn behind a fold's handle or a turn's id, exactly. No window changes: see `Session.unfold`."""
        with self._namespace.read():
            return turns.load(self._namespace, turns.span(self._namespace, handle))

    def peek(self, handle: str) -> "Unfolded":
        """Like `unfold`, except that a fold longer than a page gives the folds inside it."""
        from foldmem.conversation import unfold

        return unfold.by_handle(self._namespace, handle, None)

    def status(self, session: str | None = None, *, budget: int | None = None) -> "Status":
        from foldmem.maintenance.status import status

        return status(
            self._namespace,
            session or self._namespace.settings.session or self._find(None) or self._last_hosted(),
            budget,
        )

    def _last_hosted(self) -> str | None:
        with self._namespace.read():
            head = sessions.latest(self._namespace, ended=True)
        return head.info.name if head and head.info.host else None

    def _session(self, name: str) -> "Session":
        from foldmem.session import Session

        return Session(self._namespace, name)
