"""`RemoteMemory`, a namespace on a server."""

import json
from datetime import datetime
from typing import Any, Literal, Self, TextIO, Unpack
from urllib.parse import quote

from foldmem.api.facts import Details
from foldmem.api.recall import Filters
from foldmem.client.connection import Connection, as_turn, as_value
from foldmem.client.session import RemoteSession
from foldmem.core.errors import BadInput
from foldmem.core.facts import Fact, FactKind, Ticket
from foldmem.core.metadata import Metadata
from foldmem.core.records import Hit, Pack, SessionInfo
from foldmem.core.reports import Removed, Unfolded
from foldmem.core.text import checked_name, quoted
from foldmem.core.turns import Turn


def connect(url: str, token: str, namespace: str | None, user: str | None) -> "RemoteMemory":
    """Return a memory that owns its connection. Nothing is sent until it is used."""
    if user is not None:
        checked_name(user, "user")
    return RemoteMemory(Connection.to(url, token, namespace, user), owns_connection=True)


class RemoteMemory:
    """One namespace on a server. Its methods are those of `Memory`. Get one from `foldmem.connect`.

    Threads may share it. A server that cannot be reached raises `StoreError`.
    """

    def __init__(self, connection: Connection, owns_connection: bool = False) -> None:
        self._connection = connection
        self._owns_connection = owns_connection

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Close the connection. A memory from `for_user` only borrows it, and leaves it open."""
        if self._owns_connection:
            self._connection.http.close()

    @property
    def user(self) -> str | None:
        """The end user whose memory this is, if it was opened for one."""
        return self._connection.user

    def for_user(self, user: str) -> "RemoteMemory":
        """Return the memory of one end user of an app. It shares this connection."""
        if self.user not in (None, user):
            raise BadInput(f"this is the memory of {quoted(self.user)}. Call for_user on the app's own.")
        return RemoteMemory(self._connection._replace(user=checked_name(user, "user")))

    def confined(self) -> "RemoteMemory":
        """Return this same namespace, since a server confines every request."""
        return RemoteMemory(self._connection)

    def start(
        self,
        goal: str = "",
        *,
        name: str | None = None,
        model: str | None = None,
        context_size: int | None = None,
        metadata: Metadata | None = None,
    ) -> RemoteSession:
        """Start a session and return it."""
        details = {"goal": goal, "name": name, "model": model, "context_size": context_size, "metadata": metadata}
        return self.session(self._connection.post("sessions", details)["session"])

    def session(self, name: str, *, create: bool = False) -> RemoteSession:
        """Return the session with this name. Using a missing one raises `NotFound`, or with `create` starts it."""
        return RemoteSession(self._connection, checked_name(name, "session"), create)

    def sessions(self) -> list[SessionInfo]:
        """Return the details of every session that has not been erased, the last active first."""
        return [as_value(SessionInfo, each) for each in self._connection.get("sessions")]

    def unfold(self, handle: str) -> list[Turn]:
        """Return every turn behind a fold's handle or a turn's id, exactly."""
        found = self._connection.get(f"unfold/{quote(handle, safe='')}", all=True)
        return [as_turn(line) for line in found["turns"]]

    def peek(self, handle: str, *, around: int = 0) -> Unfolded:
        """Return the text behind any id, for a model to read. A fold longer than a page gives the folds inside it."""
        found = self._connection.get("peek", handle=handle, around=around)
        return Unfolded([as_turn(line) for line in found["turns"]], found["folds"], found["map"], found["in_window"])

    def search(self, query: str, limit: int = 10, **filters: Unpack[Filters]) -> list[Hit]:
        """Return up to `limit` passages, the best first. A server gives 200 at most."""
        hits = self._connection.get("search", query=query, limit=limit, **_as_query(filters))
        return [as_value(Hit, hit) for hit in hits]

    def context(self, query: str, budget: int = 2_000, **filters: Unpack[Filters]) -> Pack:
        """Return the pins, facts and best exact passages for a question, in at most `budget` tokens."""
        return as_value(Pack, self._connection.get("context", query=query, budget=budget, **_as_query(filters)))

    def brief(self, budget: int = 1_000, *, session: str | None = None) -> Pack:
        """Return what an agent should read when it starts, in `budget` tokens."""
        return as_value(Pack, self._connection.get("brief", budget=budget, session=session))

    def remember(self, text: str, *, kind: FactKind = "fact", **details: Unpack[Details]) -> Ticket:
        """Propose a fact, and return its ticket. It is credited to the token's name, so there is no `agent`."""
        body: dict[str, Any] = {"text": text, "kind": kind, **details}
        session = body.pop("session", None)
        verdict = self._connection.post("facts", body, session=session)
        return as_value(Ticket, self._connection.get(f"tickets/{verdict['id']}")["ticket"])

    def facts(self, as_of: datetime | str | None = None) -> list[Fact]:
        """Return the facts that hold now, at a time, or at the end of a day."""
        return [as_value(Fact, fact) for fact in self._connection.get("facts", as_of=as_of)]

    def export(self, to: TextIO, *, session: str | None = None, format: Literal["jsonl", "markdown"] = "jsonl") -> None:
        """Write the namespace, or one session, to an open file."""
        to.write(self._connection.get("export", session=session, format=format))

    def erase(
        self,
        handle: str | None = None,
        *,
        session: str | None = None,
        matching: str | None = None,
        user: str | None = None,
        dry_run: bool = False,
    ) -> Removed:
        """Remove text for good. This needs the scope `review`, and the server does not list its own copies."""
        wanted = {"handle": handle, "session": session, "matching": matching, "user": user, "dry_run": dry_run}
        erased = self._connection.post("erase", wanted)
        return Removed(erased["turns"], erased["others"], erased["spared"], copies=[])


def _as_query(filters: Filters) -> dict[str, Any]:
    query: dict[str, Any] = dict(filters)
    query.pop("all_namespaces", None)  # A request sees only one.
    if not isinstance(query.get("kind"), str | None):
        query["kind"] = list(query["kind"])
    if query.get("metadata") is not None:
        query["metadata"] = json.dumps(dict(query["metadata"]))
    return query
