"""One namespace of a store. What is seldom used is imported when it is, to keep start-up short."""

import os
from collections.abc import Callable
from datetime import datetime, timedelta
from functools import partial
from typing import Literal, Self, TextIO

from foldmem.core.errors import BadInput
from foldmem.core.records import Hit, Pin, SessionInfo
from foldmem.core.reports import Collected, Imported, Namespace, Removed, Repaired, Status, Unfolded
from foldmem.core.text import checked_name, quoted
from foldmem.core.times import now
from foldmem.core.turns import Turn
from foldmem.log import heads, intake, pinning, unfolding
from foldmem.machine import settings
from foldmem.machine.repository import Project, current_project
from foldmem.recall.search import search
from foldmem.session import Session
from foldmem.store import namespaces, pins, sessions, turns
from foldmem.store.database import Database
from foldmem.store.schema import migrate
from foldmem.store.scope import Scope

Path = str | os.PathLike[str]


class Memory:
    """Get one from `foldmem.open`. Threads may share it, and any number of processes may open the same store."""

    def __init__(self, path: Path | None = None, namespace: str | None = None) -> None:
        self._settings = settings.load()
        named = self._settings.namespace if namespace is None else namespace
        owner = current_project() if named is None else checked_name(named, "namespace")
        self._db = Database(settings.store_path(os.fspath(path) if path else self._settings.url))
        try:
            migrate(self._db)
            self._scope = Scope(self._db, owner)
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._db.close()

    @property
    def namespace(self) -> str:
        return self._scope.name

    # Sessions

    def start(
        self, goal: str = "", *, name: str | None = None, model: str | None = None, context_size: int | None = None
    ) -> Session:
        owner = self._scope.owner
        info = SessionInfo(
            heads.fresh_name() if name is None else name,
            now(),
            now(),
            intake.label(goal, "goal", self._settings),
            model=checked_name(model, "model") if model else self._settings.model,
            context_size=None if context_size is None else settings.checked("context_size", context_size, "start"),
            branch=owner.branch if isinstance(owner, Project) else None,
        )
        with self._scope.write():
            heads.start(self._scope, info)
        return Session(self._scope, info.name, self._settings)

    def session(self, name: str | None = None, *, create: bool = False, ended: bool = False) -> Session:
        """The session of that name, or else the open one last active.

        With `ended`, that may be one that has ended. With `create`, it is started if there is none.
        """
        if found := self._find(name, hosted=not create, ended=ended):
            return Session(self._scope, found, self._settings)
        name = self._settings.session if name is None else name
        if not create:
            raise sessions.missing(self._scope, name)
        with self._scope.write():  # Look again under the lock: others may be starting it too.
            found = self._find(name, hosted=False)
            return Session(self._scope, found, self._settings) if found else self.start(name=name)

    def sessions(self) -> list[SessionInfo]:
        """The last active first."""
        with self._scope.read():
            return [head.info for head in sessions.listing(self._scope) if head.info.state != "erased"]

    # The window

    def pin(self, text: str) -> Pin:
        """Keep the text in every window of this namespace."""
        with self._scope.write():
            return pinning.pin(self._scope, intake.label(text, "pin", self._settings))

    def unpin(self, id_or_text: str) -> Pin:
        with self._scope.write():
            return pinning.unpin(self._scope, id_or_text)

    def pins(self) -> list[Pin]:
        with self._scope.read():
            return pins.active(self._scope)

    def unfold(self, handle: str) -> list[Turn]:
        """Every turn behind a fold's handle or a turn's id, exactly. No window changes: see `Session.unfold`."""
        with self._scope.read():
            return turns.load(self._scope, turns.span(self._scope, handle))

    def peek(self, handle: str) -> Unfolded:
        """Like `unfold`, except that a fold longer than a page gives the folds inside it."""
        return unfolding.by_handle(self._scope, handle, None)

    def status(self, session: str | None = None, *, budget: int | None = None) -> Status:
        from foldmem.log.health import status

        return status(self._scope, session or self._settings.session or self._find(None), self._settings, budget)

    # Recall

    def search(
        self, query: str, limit: int = 10, now: datetime | None = None, *, session: str | None = None
    ) -> list[Hit]:
        with self._scope.read():
            within = set(turns.path(self._scope, sessions.get(self._scope, session).place)) if session else None
            return search(self._scope, query, limit, within)

    # The store

    def ingest(
        self, *sources: Path, session: str | None = None, progress: Callable[[int, int], None] | None = None
    ) -> Imported:
        """Import files or folders. `session` is for turns that name none. Twice is the same as once."""
        from foldmem.log.ingest import ingest

        return ingest(self._scope, [os.fspath(source) for source in sources], session, self._settings, progress)

    def export(
        self, to: Path | TextIO, *, session: str | None = None, format: Literal["jsonl", "markdown"] = "jsonl"
    ) -> None:
        """Write the namespace, or one session, to a path or an open file."""
        from foldmem.log.export import export

        export(self._scope, os.fspath(to) if isinstance(to, os.PathLike) else to, session, format)

    def erase(
        self,
        handle: str | None = None,
        *,
        session: str | None = None,
        matching: str | None = None,
        dry_run: bool = False,
    ) -> Removed:
        """Remove text for good: a turn or a fold, a session, or whatever holds some text."""
        from foldmem.log import erasure

        choices = (erasure.of_handle, handle), (erasure.of_session, session), (erasure.of_text, matching)
        given = [partial(planner, self._scope, value) for planner, value in choices if value is not None]
        if len(given) != 1:
            raise BadInput("say what to erase in one way: by handle, by session or by matching text.")
        return erasure.carry_out(self._scope, given[0], "erased", dry_run)

    def prune(self, keep_days: float, *, dry_run: bool = False) -> Removed:
        """Remove the text of older turns, except those that pins cite."""
        from foldmem.log import erasure

        if not keep_days >= 0:
            raise BadInput(f"cannot keep {quoted(keep_days)} days. Use 0 or more.")
        before = now() - timedelta(min(keep_days, 500_000))
        return erasure.carry_out(self._scope, partial(erasure.of_age, self._scope, before), "pruned", dry_run)

    def gc(self, *, dry_run: bool = False) -> Collected:
        """Drop idle caches and give free space back, in the whole store."""
        from foldmem.log.care import collect

        return collect(self._db, dry_run)

    def repair(self) -> Repaired:
        """Back up the whole store, check it, and rebuild every index from the log."""
        from foldmem.log.care import repair

        return repair(self._db)

    def namespaces(self) -> list[Namespace]:
        with self._db.read():
            return namespaces.listing(self._db)

    def merge(self, namespace: str) -> Imported:
        """Move everything from another namespace into this one. Its name and its folders lead here afterwards."""
        from foldmem.log.merge import merge

        return merge(Scope(self._db, checked_name(namespace, "namespace")), self._scope, self._settings)

    def _find(self, name: str | None, hosted: bool = True, ended: bool = False) -> str | None:
        name = self._settings.session if name is None else name
        with self._scope.read():
            head = (
                sessions.latest(self._scope, hosted=hosted, ended=ended)
                if name is None
                else sessions.find(self._scope, name)
            )
        return head.info.name if head else None
