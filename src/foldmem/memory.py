"""`Memory`, the public class for one namespace of a store. Sessions and pins are here, and the rest is in `api/`."""

from typing import TYPE_CHECKING

from foldmem.api.facts import FactMethods
from foldmem.api.history import HistoryMethods
from foldmem.api.hosts import HostMethods
from foldmem.api.maintenance import MaintenanceMethods
from foldmem.api.notes import NoteMethods
from foldmem.api.recall import RecallMethods
from foldmem.api.skills import SkillMethods
from foldmem.api.transfer import TransferMethods
from foldmem.core.metadata import Metadata, checked
from foldmem.core.records import Pin, SessionInfo
from foldmem.core.text import checked_name, to_json
from foldmem.core.times import now
from foldmem.core.turns import Turn
from foldmem.machine import settings
from foldmem.machine.repository import Project
from foldmem.store import pins, sessions, turns

if TYPE_CHECKING:
    from foldmem.core.reports import Status, Unfolded
    from foldmem.session import Session


class Memory(
    RecallMethods,
    HistoryMethods,
    NoteMethods,
    FactMethods,
    SkillMethods,
    HostMethods,
    TransferMethods,
    MaintenanceMethods,
):
    """One namespace of a store: its sessions, notes, facts and skills. Get one from `foldmem.open`.

    Threads may share it, and any number of processes may open the same store.
    """

    def start(
        self,
        goal: str = "",
        *,
        name: str | None = None,
        model: str | None = None,
        context_size: int | None = None,
        metadata: Metadata | None = None,
    ) -> "Session":
        """Start a session and return it. Its `model` or `context_size` limits the default budget of its windows.

        `metadata` is a small dictionary of your own. A search that filters on it finds the session's turns.
        """
        from foldmem.conversation import lifecycle

        if name is None:
            name = lifecycle.fresh_name()
        if context_size is not None:
            context_size = settings.validated("context_size", context_size, "start")
        owner = self._namespace.owner
        info = SessionInfo(
            name,
            now(),
            now(),
            self._label(goal, "goal"),
            model=checked_name(model, "model") if model else self._namespace.settings.model,
            context_size=context_size,
            branch=owner.branch if isinstance(owner, Project) else None,
        )
        with self._namespace.write():
            lifecycle.start(self._namespace, info)
            if metadata:
                self._add_entry("metadata", to_json(checked(metadata)), name)
        return self._session(name)

    def session(
        self, name: str | None = None, *, create: bool = False, ended: bool = False, hosted: bool = True
    ) -> "Session":
        """Return the session with this name. Raise `NotFound` if there is none, or with `create` start it.

        With no name, return the session of the agent that is running this code, or else the latest open one.
        `ended=True` lets that fallback be a session that has ended. `hosted=False` leaves sessions captured from
        agents out of it, and so does `create`. Of a captured session's name, a unique start is enough.
        """
        found = self._find_session(name, hosted=hosted and not create, ended=ended)
        if found:
            return self._session(found)
        if name is None:
            name = self._namespace.settings.session
        elif not create and (found := self._hosted_session_like(name)):
            return self._session(found)
        if not create:
            raise sessions.not_found_error(self._namespace, name)
        with self._namespace.write():
            found = self._find_session(name, hosted=False)  # Another process may have started it meanwhile.
            return self._session(found) if found else self.start(name=name)

    def sessions(self) -> list[SessionInfo]:
        """Return the details of every session that has not been erased, the last active first."""
        with self._namespace.read():
            return [each.info for each in sessions.listing(self._namespace) if each.info.state != "erased"]

    def pin(self, text: str) -> Pin:
        """Keep the text in every window and brief of this namespace, until it is unpinned."""
        from foldmem.conversation.pins import pin

        text = self._label(text, "pin")
        with self._namespace.write():
            return pin(self._namespace, text)

    def unpin(self, id_or_text: str) -> Pin:
        """Remove the pin that has this id or this text, and return it. Its text is not kept."""
        from foldmem.conversation.pins import unpin

        with self._namespace.write():
            return unpin(self._namespace, self._whole_id(id_or_text))

    def pins(self) -> list[Pin]:
        """Return the pins that stand in this namespace's windows, oldest first."""
        with self._namespace.read():
            return pins.shown(self._namespace)

    def unfold(self, handle: str) -> list[Turn]:
        """Return every turn behind a fold's handle or a turn's id, exactly, however many there are.

        No window changes. `Session.unfold` puts turns back into a window, and `peek` gives a page at a time.
        """
        with self._namespace.read():
            return turns.load(self._namespace, turns.rows_of_handle(self._namespace, self._whole_id(handle)))

    def peek(self, handle: str, *, around: int = 0) -> "Unfolded":
        """Return the text behind a handle, for a model to read. A fold longer than a page gives the folds inside it.

        This also takes the id of a note, fact, pin or task, and `PATH:FIRST-LAST` for indexed code. Such a text comes
        as a turn with the role `tool` and an empty session. A session's name gives its outline, as folds. A unique
        start of an id or a name is enough. `around` adds that many turns on each side of a turn. No window changes.
        """
        from foldmem.conversation.unfold import by_handle

        return by_handle(self._namespace, handle, None, around)

    def status(self, session: str | None = None, *, budget: int | None = None) -> "Status":
        """Return how full a session's window is at `budget`, what the namespace holds, and any warnings."""
        from foldmem.maintenance.status import status

        name = session or self._namespace.settings.session or self._find_session(None) or self._last_if_hosted()
        return status(self._namespace, name, budget)

    def _hosted_session_like(self, start: str) -> str | None:
        """Return the name of the captured session that starts like this, if there is one.

        A program's own names are never completed: it must not be given `user-12` when it asks for `user-1`.
        """
        from foldmem.conversation.prefixes import MIN_DIGITS, whole_name

        if len(start) < MIN_DIGITS:
            return None
        with self._namespace.read():
            found = sessions.find(self._namespace, whole_name(self._namespace, start, hosted_only=True))
        return found.info.name if found else None

    def _last_if_hosted(self) -> str | None:
        """Return the name of the last active session, ended or not, if it was captured from a host."""
        with self._namespace.read():
            last = sessions.latest(self._namespace, ended=True)
        return last.info.name if last and last.info.host else None

    def _session(self, name: str) -> "Session":
        from foldmem.session import Session

        return Session(self._namespace, name)
