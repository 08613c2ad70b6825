"""An open store, which the other parts of `Memory` stand on."""

import os
from typing import TYPE_CHECKING, Self, TypeVar

from foldmem.core.errors import BadInput
from foldmem.core.text import checked_name, is_bare_word, quoted
from foldmem.machine import settings
from foldmem.machine.caller import calling_session
from foldmem.machine.repository import current_project
from foldmem.store.connect import connect
from foldmem.store.open_namespace import OpenNamespace

if TYPE_CHECKING:
    from foldmem.session import Session

Path = str | os.PathLike[str]


class Opened:
    def __init__(self, path: Path | None = None, namespace: str | None = None) -> None:
        if path and isinstance(path, str) and is_bare_word(path) and not os.path.exists(path):
            raise BadInput(
                f'there is no store {quoted(path)}. For a namespace, give namespace=. For a file: "./{path}"'
            )
        chosen = settings.load()
        named = chosen.namespace if namespace is None else namespace
        owner = current_project() if named is None else checked_name(named, "namespace")
        db = connect(os.fspath(path) if path else chosen.url)
        try:
            db.read_only = chosen.read_only
            self._namespace = OpenNamespace(db, owner, chosen)
        except BaseException:
            db.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._namespace.db.close()

    @property
    def namespace(self) -> str:
        return self._namespace.name

    def _find(self, name: str | None, hosted: bool = True, ended: bool = False) -> str | None:
        """The name of the session that is meant, if there is one."""
        from foldmem.store import sessions

        name = self._namespace.settings.session if name is None else name
        with self._namespace.read():
            own = name is None and not self._namespace.is_confined and calling_session()
            if own and sessions.find(self._namespace, own):
                return own
            head = (
                sessions.latest(self._namespace, hosted=hosted, ended=ended)
                if name is None
                else sessions.find(self._namespace, name)
            )
        return head.info.name if head else None

    def _session_of(self, name: str | None, hosted: bool = True) -> str | None:
        """Likewise, but one that was named must exist. A server does not guess: the last active may be anybody's."""
        from foldmem.store import sessions

        if name is None and self._namespace.is_confined:
            return None
        if not (found := self._find(name, hosted)) and name is not None:
            raise sessions.missing(self._namespace, name)
        return found

    def _label(self, text: str, what: str) -> str:
        from foldmem.conversation import validation

        return validation.label(self._namespace, text, what)


AnyOpened = TypeVar("AnyOpened", bound=Opened)


def namespace_of(opened: "Opened | Session") -> OpenNamespace:
    """Return the internal value behind a `Memory` or a `Session`, for front ends that the public API cannot serve."""
    return opened._namespace


def confined(memory: AnyOpened, name: str) -> AnyOpened:
    """Return a `Memory` for serving others: the named namespace, on the connection that `memory` has.

    It knows nothing of any other namespace, or of this machine's files and sessions.
    """
    opened = memory._namespace
    without_session = opened.settings._replace(session=None)
    view = object.__new__(type(memory))
    view._namespace = OpenNamespace(opened.db, checked_name(name, "namespace"), without_session, is_confined=True)
    return view
