"""An open store, which the other parts of `Memory` stand on."""

import os
from collections.abc import Callable
from typing import Self

from foldmem.core.errors import BadInput
from foldmem.core.text import checked_name, is_bare_word, quoted
from foldmem.machine import settings
from foldmem.machine.caller import calling_session
from foldmem.machine.repository import current_project
from foldmem.store.connect import connect
from foldmem.store.open_namespace import Scope

Path = str | os.PathLike[str]
Progress = Callable[[int, int], None]  # Told how much is done, and how much there is.


class Opened:
    def __init__(self, path: Path | None = None, namespace: str | None = None) -> None:
        if path and isinstance(path, str) and is_bare_word(path) and not os.path.exists(path):
            raise BadInput(
                f'there is no store {quoted(path)}. For a namespace, give namespace=. For a file: "./{path}"'
            )
        self._settings = settings.load()
        named = self._settings.namespace if namespace is None else namespace
        owner = current_project() if named is None else checked_name(named, "namespace")
        self._db = connect(os.fspath(path) if path else self._settings.url)
        try:
            self._db.read_only = self._settings.read_only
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

    def _confined(self, namespace: str) -> Self:
        """For serving others: a view of that namespace on this connection, which knows nothing of any other
        namespace, or of this machine's files and sessions."""
        view = object.__new__(type(self))
        view._db, view._settings = self._db, self._settings._replace(session=None)
        view._scope = Scope(self._db, checked_name(namespace, "namespace"), is_confined=True)
        return view

    @property
    def namespace(self) -> str:
        return self._scope.name

    def _find(self, name: str | None, hosted: bool = True, ended: bool = False) -> str | None:
        """The name of the session that is meant, if there is one."""
        from foldmem.store import sessions

        name = self._settings.session if name is None else name
        with self._scope.read():
            own = name is None and not self._scope.is_confined and calling_session()
            if own and sessions.find(self._scope, own):
                return own
            head = (
                sessions.latest(self._scope, hosted=hosted, ended=ended)
                if name is None
                else sessions.find(self._scope, name)
            )
        return head.info.name if head else None

    def _session_of(self, name: str | None, hosted: bool = True) -> str | None:
        """Likewise, but one that was named must exist. A server does not guess: the last active may be anybody's."""
        from foldmem.store import sessions

        if name is None and self._scope.is_confined:
            return None
        if not (found := self._find(name, hosted)) and name is not None:
            raise sessions.missing(self._scope, name)
        return found

    def _label(self, text: str, what: str) -> str:
        from foldmem.conversation import validation

        return validation.label(text, what, self._settings)
