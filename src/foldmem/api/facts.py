"""Facts and their tickets, records of work, and the brief."""

import os
from collections.abc import Sequence
from datetime import datetime
from typing import TYPE_CHECKING, Any, TypedDict, Unpack

from foldmem.api.base import Opened
from foldmem.core import times
from foldmem.core.errors import BadInput, NotFound
from foldmem.core.models import Model
from foldmem.core.records import FactScope, Pack

if TYPE_CHECKING:
    from foldmem.briefing.brief import Inspected
    from foldmem.core.facts import Entry, EntryKind, Fact, FactKind, Ticket
    from foldmem.facts.queries import Version


class Details(TypedDict, total=False):
    key: str | None  # A newer fact with the same key replaces this one.
    supersedes: str | None
    evidence: Sequence[str]  # Turn ids, fold handles and paths. With none, it is looked for in the session.
    scope: FactScope
    importance: int
    expires: datetime | str | None  # A time, or a span such as "30d".
    tags: Sequence[str]
    session: str | None
    agent: str
    by_person: bool  # The caller vouches that a person stated it.
    second_opinion: Model | None  # Asked whether it conflicts with the nearest facts.


class Facts(Opened):
    def remember(self, text: str, *, kind: "FactKind" = "fact", **details: Unpack[Details]) -> "Ticket":
        """Propose a fact. The ticket has the curator's verdict: `status`, `trust`, `reason` and the `fact`'s id."""
        return self._propose(text, details, kind=kind)

    def decision(self, text: str, *, accepted: bool = True, reason: str = "", **details: Unpack[Details]) -> "Ticket":
        """Propose a decision for or against something. A rejected one comes up, so marked, when its subject does."""
        return self._propose(text, details, kind="decision", rejected=not accepted, why=reason)

    def facts(self, as_of: datetime | str | None = None) -> "list[Fact]":
        """What is believed in this namespace and in `user`: now, or at a time, or by the end of a day."""
        from foldmem.facts import queries

        with self._namespace.read():
            return queries.current(self._namespace, None if as_of is None else times.parse_end(as_of))

    def history(self, fact_id: str) -> "list[Version]":
        """What replaced what, oldest first: each fact with its ticket and the turns that it cites."""
        from foldmem.facts import queries

        with self._namespace.read():
            return queries.history(self._namespace, fact_id)

    def tickets(self, *, waiting: bool = False) -> "list[Ticket]":
        """Oldest first: all, or those that wait for a person."""
        from foldmem.core.facts import Ticket
        from foldmem.store import records

        with self._namespace.read():
            return records.listing(self._namespace, Ticket, live=waiting)

    def accept(self, ticket_id: str, reason: str = "", *, keep_both: bool = False) -> "Ticket":
        """For a person: make it a verified fact, in place of those it conflicts with unless `keep_both`."""
        from foldmem.facts.curator import review

        return review(
            self._namespace,
            ticket_id,
            accept=True,
            reason=self._label(reason, "reason"),
            keep_rivals=keep_both,
        )

    def reject(self, ticket_id: str, reason: str = "") -> "Ticket":
        from foldmem.facts.curator import review

        return review(self._namespace, ticket_id, accept=False, reason=self._label(reason, "reason"))

    def task(self, objective: str, *, session: str | None = None) -> "Entry":
        return self._enter("task", objective, session)

    def tasks(self, *, done: bool = False) -> "list[Entry]":
        """The open ones, and with `done` the others too."""
        from foldmem.facts import entries

        with self._namespace.read():
            return entries.listing(self._namespace, "task", ended=done)

    def finish(self, task_id: str) -> "Entry":
        from foldmem.facts import entries

        with self._namespace.write():
            return entries.close(self._namespace, task_id)

    def error(self, message: str, *, session: str | None = None) -> "Entry":
        return self._enter("error", message, session)

    def master(self, text: str | None = None) -> str:
        """The text that leads every brief. Given one, that replaces it."""
        from foldmem.facts import entries

        if text is not None:
            self._enter("master", text, None)
        with self._namespace.read():
            return entry.text if (entry := entries.master(self._namespace)) else ""

    def brief(self, budget: int = 1_000, *, session: str | None = None) -> Pack:
        """What an agent should read when it starts. `session` is the one that will read it."""
        return self.inspect(budget, session=session).pack

    def inspect(self, budget: int = 1_000, *, session: str | None = None) -> "Inspected":
        """The brief, with the tokens of each part and how many entries did not fit."""
        from foldmem.briefing.brief import brief
        from foldmem.store import injections

        with self._namespace.read():
            reader, muted = session or self._namespace.settings.session, injections.muted(self._namespace)
            return brief(self._namespace, budget, reader, self._namespace.settings.wake_lines, muted)

    def _propose(self, text: str, given: Details, **details: Any) -> "Ticket":
        from foldmem.core.facts import Ticket
        from foldmem.core.ids import make_id
        from foldmem.facts import curator
        from foldmem.formats.memory_blocks import checked

        if unknown := sorted(given.keys() - Details.__annotations__):  # The ticket's other fields are the curator's.
            raise TypeError(f"{unknown[0]}= is not a detail of a fact. Use: {', '.join(Details.__annotations__)}.")
        details |= given
        by_person, model = details.pop("by_person", False), details.pop("second_opinion", None)
        for name in ("evidence", "tags"):
            details[name] = (details[name],) if isinstance(details.get(name), str) else tuple(details.get(name) or ())
        if expires := details.get("expires"):
            details["expires"] = times.parse_expiry(expires)
        details["session"] = self._session_of(details.get("session"))
        ticket = checked(Ticket(make_id("ticket", os.urandom(16).hex()), text, times.now(), **details))
        if ticket.supersedes and ticket.supersedes not in (fact.id for fact in self.facts()):
            raise NotFound(f"{ticket.supersedes} is not a current fact. See: foldmem memory list")
        if ticket.scope == "session" and not ticket.session:
            raise BadInput("a fact for one session needs a session. Run: foldmem start GOAL")
        return curator.submit(self._namespace, ticket, by_person=by_person, second_opinion=model)

    def _enter(self, kind: "EntryKind", text: str, session: str | None) -> "Entry":
        from foldmem.facts import entries

        session = None if kind == "master" else self._session_of(session, hosted=False)
        with self._namespace.write():
            return entries.add(self._namespace, kind, self._label(text, kind), session)
