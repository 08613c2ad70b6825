"""The methods of `Memory` for facts and their tickets, tasks and errors, and the brief."""

import os
from collections.abc import Sequence
from datetime import datetime, tzinfo
from typing import TYPE_CHECKING, Any, TypedDict, Unpack

from foldmem.api.base import MemoryBase
from foldmem.core import times
from foldmem.core.errors import BadInput, NotFound
from foldmem.core.models import Model
from foldmem.core.records import FactScope, Pack
from foldmem.core.text import checked_name

if TYPE_CHECKING:
    from foldmem.briefing.brief import Inspected
    from foldmem.core.facts import Entry, EntryKind, Fact, FactKind, Ticket
    from foldmem.facts.queries import Version


class Details(TypedDict, total=False):
    """The keyword arguments that describe a proposed fact or decision."""

    key: str | None  # A newer fact with the same key replaces this one.
    supersedes: str | None  # The id of a current fact that this one replaces.
    evidence: Sequence[str]  # Turn ids, fold handles and paths. With none, it is looked for in the session.
    scope: FactScope
    importance: int
    expires: datetime | str | None  # A time, or a span such as "30d".
    tags: Sequence[str]
    session: str | None
    agent: str
    by_person: bool  # The caller vouches that a person stated it.
    second_opinion: Model | None  # It is asked whether the fact conflicts with the nearest ones.


class FactMethods(MemoryBase):
    """What is believed, what is to be done, and what an agent is told when it starts."""

    def remember(self, text: str, *, kind: "FactKind" = "fact", **details: Unpack[Details]) -> "Ticket":
        """Propose a fact, and return its ticket with the curator's verdict: `status`, `trust`, `reason` and `fact`."""
        return self._propose(text, details, kind=kind)

    def decision(self, text: str, *, accepted: bool = True, reason: str = "", **details: Unpack[Details]) -> "Ticket":
        """Propose a decision for or against something, and return its ticket.

        What was decided against is recalled, marked as rejected, whenever its subject comes up.
        """
        return self._propose(text, details, kind="decision", rejected=not accepted, why=reason)

    def facts(self, as_of: datetime | str | None = None) -> "list[Fact]":
        """Return the facts of this namespace and of `user` that hold now, at a time, or at the end of a day."""
        from foldmem.facts import queries

        at = None if as_of is None else times.parse_end(as_of, self._namespace.settings.zone)
        with self._namespace.read():
            return queries.current(self._namespace, at)

    def history(self, fact_id: str) -> "list[Version]":
        """Return the fact with those that it replaced or that replaced it, oldest first, each with its evidence."""
        from foldmem.facts import queries

        with self._namespace.read():
            return queries.history(self._namespace, self._whole_id(fact_id))

    def retire_fact(self, fact_id: str) -> "Fact":
        """End a fact that no longer holds, with nothing in its place, and return it. It stays in the history."""
        from foldmem.facts import withdrawal

        return withdrawal.retire(self._namespace, self._whole_id(fact_id))

    def tickets(self, *, waiting: bool = False, current_rivals: bool = False) -> "list[Ticket]":
        """Return all tickets, or only those that are `waiting` for a person, oldest first.

        The `rivals` of one that waits are as it was filed, or with `current_rivals`, what it would replace now.
        """
        from foldmem.core.facts import Ticket
        from foldmem.facts.review import with_current_rivals
        from foldmem.store import records

        with self._namespace.read():
            stored = records.listing(self._namespace, Ticket, live=waiting)
            return with_current_rivals(self._namespace, stored) if current_rivals else stored

    def accept(
        self, ticket_id: str, reason: str = "", *, keep_both: bool = False, replacing: Sequence[str] | None = None
    ) -> "Ticket":
        """Accept a waiting ticket on a person's word, and return it.

        It becomes a verified fact, and replaces its current rivals unless `keep_both`. Give those that the person saw
        as `replacing`, and it raises BadInput if others would go by now.
        """
        from foldmem.facts import review

        reason = self._label(reason, "reason")
        if replacing is not None:
            replacing = [self._whole_id(fact_id) for fact_id in _as_tuple(replacing)]
        ticket_id = self._whole_id(ticket_id)
        return review.accept(self._namespace, ticket_id, reason, keep_both=keep_both, replacing=replacing)

    def reject(self, ticket_id: str, reason: str = "") -> "Ticket":
        """Reject a waiting ticket on a person's word, and return it."""
        from foldmem.facts import review

        return review.reject(self._namespace, self._whole_id(ticket_id), self._label(reason, "reason"))

    def reopen(self, ticket_id: str) -> "Ticket":
        """Undo a person's verdict, and return the new ticket as which the proposal waits again.

        If it was accepted, its fact ends, and those that it replaced come back under new ids.
        """
        from foldmem.facts import review

        return review.undo(self._namespace, self._whole_id(ticket_id))

    def task(self, objective: str, *, session: str | None = None) -> "Entry":
        """Record a task and return it. It stands in every brief until `finish` is called with its id."""
        return self._add_entry("task", objective, self._session_for_record(session, hosted=False))

    def tasks(self, *, done: bool = False) -> "list[Entry]":
        """Return the open tasks, and with `done` the finished ones too."""
        from foldmem.facts import entries

        with self._namespace.read():
            return entries.listing(self._namespace, "task", ended=done)

    def finish(self, task_id: str) -> "Entry":
        """Mark a task as done, and return it."""
        from foldmem.facts import entries

        with self._namespace.write():
            return entries.close(self._namespace, self._whole_id(task_id))

    def error(self, message: str, *, session: str | None = None) -> "Entry":
        """Record an error that a session met, so that it is shown when the session is resumed."""
        return self._add_entry("error", message, self._session_for_record(session, hosted=False))

    def master(self, text: str | None = None) -> str:
        """Return the master context, which is the text that leads every brief. Given a `text`, replace it first."""
        from foldmem.facts import entries

        if text is not None:
            self._add_entry("master", text, None)
        with self._namespace.read():
            current = entries.master(self._namespace)
        return current.text if current else ""

    def brief(self, budget: int = 1_000, *, session: str | None = None) -> Pack:
        """Return what an agent should read when it starts, in `budget` tokens. `session` is the one to read it."""
        return self.inspect(budget, session=session).pack

    def inspect(self, budget: int = 1_000, *, session: str | None = None) -> "Inspected":
        """Return the brief together with the tokens of each of its parts, and how many entries did not fit."""
        from foldmem.briefing.brief import brief
        from foldmem.store import injections
        from foldmem.worklog.update import catch_up

        if session:
            checked_name(session, "session")
        settings = self._namespace.settings
        catch_up(self._namespace)
        with self._namespace.read():
            muted = injections.muted(self._namespace)
            return brief(self._namespace, budget, session or settings.session, settings.wake_lines, muted)

    def _propose(self, text: str, details: Details, **fixed: Any) -> "Ticket":
        """Make a ticket from the caller's `details` and the `fixed` fields, and submit it to the curator."""
        from foldmem.core.facts import Ticket
        from foldmem.core.ids import make_id
        from foldmem.facts import curator
        from foldmem.formats.memory_blocks import checked

        fields = fixed | _ticket_fields(details, self._namespace.settings.zone)
        fields["session"] = self._session_for_record(details.get("session"))
        ticket = checked(Ticket(make_id("ticket", os.urandom(16).hex()), text, times.now(), **fields))
        if ticket.supersedes and not self._is_current(ticket.supersedes):
            raise NotFound(f"{ticket.supersedes} is not a current fact. See: foldmem memory list")
        if ticket.scope == "session" and not ticket.session:
            raise BadInput("a fact for one session needs a session. Run: foldmem start GOAL")
        return curator.submit(
            self._namespace,
            ticket,
            by_person=details.get("by_person", False),
            second_opinion=details.get("second_opinion"),
        )

    def _is_current(self, fact_id: str) -> bool:
        from foldmem.facts import queries

        with self._namespace.read():
            return queries.is_current(self._namespace, fact_id)

    def _add_entry(self, kind: "EntryKind", text: str, session: str | None) -> "Entry":
        from foldmem.facts import entries

        text = self._label(text, kind)
        with self._namespace.write():
            return entries.add(self._namespace, kind, text, session)


def _ticket_fields(details: Details, zone: tzinfo) -> dict[str, Any]:
    """Return those of the details that are a ticket's fields, as a ticket holds them."""
    unknown = sorted(details.keys() - Details.__annotations__)
    if unknown:  # A ticket's other fields are for the curator to set.
        raise TypeError(f"{unknown[0]}= is not a detail of a fact. Use: {', '.join(Details.__annotations__)}.")
    fields: dict[str, Any] = dict(details)
    fields.pop("by_person", None)
    fields.pop("second_opinion", None)
    fields["evidence"] = _as_tuple(details.get("evidence"))
    fields["tags"] = _as_tuple(details.get("tags"))
    if fields.get("expires"):
        fields["expires"] = times.parse_expiry(fields["expires"], zone)
    return fields


def _as_tuple(given: Sequence[str] | None) -> tuple[str, ...]:
    """Return the items as a tuple. One string is one item, not a sequence of letters."""
    if isinstance(given, str):
        return (given,)
    return tuple(given or ())
