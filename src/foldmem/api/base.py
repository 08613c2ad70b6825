"""Opening and closing a store, which every part of `Memory` builds on."""

import os
from typing import TYPE_CHECKING, Self, TypeVar

from foldmem.core.errors import BadInput
from foldmem.core.text import checked_name, is_bare_word, quoted
from foldmem.machine import settings
from foldmem.machine.caller import calling_session
from foldmem.machine.repository import current_project
from foldmem.store import sessions
from foldmem.store.connect import connect
from foldmem.store.namespaces import END_USERS
from foldmem.store.open_namespace import OpenNamespace

if TYPE_CHECKING:
    from foldmem.session import Session

Path = str | os.PathLike[str]


class MemoryBase:
    """An open store, seen from one namespace."""

    _user: str | None = None
    _owns_connection = True

    def __init__(self, path: Path | None = None, namespace: str | None = None, *, user: str | None = None) -> None:
        # A bare word is far more likely a namespace in the wrong place than the name for a new store.
        if path and isinstance(path, str) and is_bare_word(path) and not os.path.exists(path):
            raise BadInput(
                f'there is no store {quoted(path)}. For a namespace, give namespace=. For a file: "./{path}"'
            )
        chosen = settings.load()
        if namespace is None:
            namespace = chosen.namespace
        owner = current_project() if namespace is None else checked_name(namespace, "namespace")
        db = connect(os.fspath(path) if path else chosen.url, read_only=chosen.read_only)
        try:
            self._namespace = OpenNamespace(db, owner, chosen)
            if user is not None:
                self._namespace = self.for_user(user)._namespace
                self._user = user
        except BaseException:
            db.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Close the connection to the store. Everything that was written is on disk already.

        A `Memory` from `for_user` or `confined` only borrows its connection, and leaves it open.
        """
        if self._owns_connection:
            self._namespace.db.close()

    @property
    def namespace(self) -> str:
        """The name of the namespace that this reads and writes."""
        return self._namespace.name

    @property
    def user(self) -> str | None:
        """The end user whose memory this is, if it was opened for one."""
        return self._user

    def for_user(self, user: str) -> Self:
        """Return the memory of one end user of an app. It sees nothing of any other user, or of this machine.

        It shares this connection, so it is cheap enough to make for each request.
        """
        if self._user not in (None, user):
            raise BadInput(f"this is the memory of {quoted(self._user)}. Call for_user on the app's own.")
        view = confined(self, None if self._user else user_namespace(self._namespace, user))
        view._user = user
        return view

    def confined(self) -> Self:
        """Return this namespace as a memory that sees no other, and nothing of this machine. It shares the connection.

        A fact with the scope `user_identity` then stays in this namespace.
        """
        view = confined(self)
        view._user = self._user
        return view

    def _find_session(self, name: str | None, hosted: bool = True, ended: bool = False) -> str | None:
        """Return the name of the session that the caller means, or None if there is no such session.

        With no `name`, that is the one in the settings, else that of the agent running this code, else the latest.
        The latest may be a host's only if `hosted`, and may have ended only if `ended`.
        """
        namespace = self._namespace
        if name is None:
            name = namespace.settings.session
        with namespace.read():
            if name is not None:
                found = sessions.find(namespace, name)
            else:
                found = self._calling_session() or sessions.latest(namespace, hosted=hosted, ended=ended)
        return found.info.name if found else None

    def _calling_session(self) -> sessions.SessionRow | None:
        """Return the session of the agent that is running this code. A server's own caller is not its client."""
        name = None if self._namespace.is_confined else calling_session()
        return sessions.find(self._namespace, name) if name else None

    def _session_for_record(self, name: str | None, hosted: bool = True) -> str | None:
        """Return the name of the session that a new fact or task belongs to, if any. One that is named must exist."""
        if name is None and self._namespace.is_confined:
            return None  # On a server, the latest session may be anybody's.
        found = self._find_session(name, hosted)
        if not found and name is not None:
            raise sessions.not_found_error(self._namespace, name)
        return found

    def _whole_id(self, text: str) -> str:
        """Return the id or handle that starts like this. Text of any other shape is returned as it is."""
        from foldmem.conversation.prefixes import whole_id

        with self._namespace.read():
            return whole_id(self._namespace, text)

    def _label(self, text: str, what: str) -> str:
        """Check and redact a goal, a reason or the like. `what` names it in an error."""
        from foldmem.conversation import validation

        return validation.checked_label(self._namespace, text, what)


AnyMemory = TypeVar("AnyMemory", bound=MemoryBase)


def namespace_of(opened: "MemoryBase | Session") -> OpenNamespace:
    """Return the internal value behind a `Memory` or a `Session`, for front ends that the public API cannot serve."""
    return opened._namespace


def user_namespace(app: OpenNamespace, user: str) -> str:
    """Return the name of an end user's namespace: `APP/users/USER` if the app named its own, and else `users/USER`.

    The repository's name is left out, since an app must find its users again from any folder.
    """
    escaped = checked_name(user, "user").replace("%", "%25").replace("/", "%2F")  # No user can spell another's name.
    if isinstance(app.owner, str):
        return f"{app.owner}/{END_USERS}/{escaped}"
    return f"{END_USERS}/{escaped}"


def confined(memory: AnyMemory, name: str | None = None) -> AnyMemory:
    """Return a `Memory` for serving others: the named namespace, or else its own, on the connection that `memory` has.

    It knows nothing of any other namespace, or of this machine's files and sessions.
    """
    opened = memory._namespace
    owner = opened.owner if name is None else checked_name(name, "namespace")
    return view_of(memory, OpenNamespace(opened.db, owner, opened.settings._replace(session=None), is_confined=True))


def view_of(memory: AnyMemory, namespace: OpenNamespace) -> AnyMemory:
    """Return a `Memory` for a namespace that is open on the connection of `memory`."""
    view = object.__new__(type(memory))  # The constructor would open a connection of its own.
    view._namespace = namespace
    view._owns_connection = False
    return view
