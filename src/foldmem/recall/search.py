"""What the public `search` and `context` do, from their arguments to their results."""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import TYPE_CHECKING, NamedTuple

from foldmem.core import times
from foldmem.core.errors import BadInput, FoldmemError
from foldmem.core.fields import as_role
from foldmem.core.hosts import host_named
from foldmem.core.records import Hit, Kind, Pack
from foldmem.core.text import quoted
from foldmem.core.tokens import BYTES_PER_TOKEN
from foldmem.machine.settings import Settings
from foldmem.recall.candidates import ALWAYS, Filter, Finder, Found
from foldmem.recall.passages import KINDS, keys_of_kinds
from foldmem.recall.periods import named_in
from foldmem.recall.query import parse
from foldmem.recall.select import search
from foldmem.store import pins, sessions, turns, vectors
from foldmem.store.open_namespace import OpenNamespace
from foldmem.store.terms import Index

if TYPE_CHECKING:
    from foldmem.recall.packs import Lead

MAP_SHARE = 10


class Question(NamedTuple):
    text: str
    now: datetime | None = None
    session: str | None = None
    host: str | None = None
    role: str | None = None
    kind: str | Collection[str] | None = None
    since: datetime | str | None = None
    until: datetime | str | None = None
    all_namespaces: bool = False


def hits(namespace: OpenNamespace, question: Question, limit: int) -> list[Hit]:
    with namespace.read():
        names = namespace.visible()
        return [_hit(found, names) for found in search(finder(namespace, question), _amount(limit, "limit"))]


def context(namespace: OpenNamespace, question: Question, budget: int, facts: "Sequence[Lead]") -> Pack:
    from foldmem.recall import packs
    from foldmem.recall.code.repository_map import repository_map

    with namespace.read():
        asked = finder(namespace, question)
        found = packs.candidates(asked, _amount(budget, "budget"))
        leads = [packs.Lead(pin.id, f"{pin.id} {pin.at.date()}", pin.text) for pin in pins.active(namespace)]
        leads += facts
        found = [each for each in found if each.item.kind != "fact"]
        code = [each.item for each in found[:10] if each.item.kind == "code" and each.item.namespace == namespace.row]
        files = list(dict.fromkeys(item.id.rpartition(":")[0] for item in code))
        if files and budget >= 1_000:
            room = min(budget * BYTES_PER_TOKEN // MAP_SHARE, 1_500)
            leads.append(packs.Lead("map", "repository map", repository_map(namespace, files, room)))
    return packs.pack(asked, leads, found, budget)


def finder(namespace: OpenNamespace, question: Question, *, by_meaning: bool = True) -> Finder:
    text, now, session, host, role, kind, since, until, all_namespaces = question
    if not isinstance(text, str):
        raise BadInput(f"the query is {quoted(text)}. Give text.")
    now = now if isinstance(now, datetime) and now.tzinfo else times.parse_time(now or times.now())
    only = Filter(
        None if kind is None else kinds_named([kind] if isinstance(kind, str) else kind),
        None if session is None else set(turns.path(namespace, sessions.get(namespace, session).position)),
        role and as_role(role),
        host and host_named(host),
        range(bound(since, now, ALWAYS.start), bound(until, now, ALWAYS.stop)),
    )
    if not only.during:
        raise BadInput("since is later than until, so nothing could match. Swap them.")
    index = Index(namespace.db, (all_namespaces and list(namespace.visible())) or [namespace.row])
    if only.kinds:
        index = index._replace(keys=keys_of_kinds(only.kinds))
    made = Finder(namespace, index, parse(text, now), only)
    if (
        by_meaning
        and namespace.settings.semantic
        and text.strip()
        and vectors.exist(namespace.db, index.namespaces, namespace.settings.embedding_model)
    ):
        made.nearness = _nearness(made, text, namespace.settings)
    return made


def _nearness(asked: Finder, text: str, settings: Settings) -> dict[int, float]:
    import warnings

    from foldmem.machine.extras import require

    try:
        require("semantic")
        from foldmem.recall.semantic.meaning import nearness

        return nearness(asked.index, text, asked.speakers(), settings)
    except FoldmemError as error:
        warnings.warn(f"searching by words alone: {error}", stacklevel=1)
        return {}


def bound(value: datetime | str | None, now: datetime, unbounded: int) -> int:
    """A time, a date, which includes all of that day, an age such as `7d`, or words such as `yesterday`."""
    if value is None:
        return unbounded
    if isinstance(value, str) and (age := times.parse_age(value)) is not None:
        return times.to_micros(now) - age // times.MICROSECOND
    if isinstance(value, str) and not any(map(str.isdigit, value)) and (period := named_in(f"in {value}", now)):
        return times.to_micros(period.stop if unbounded > 0 else period.start)
    return times.to_micros(times.parse_end(value)) + 1 if unbounded > 0 else times.to_micros(times.parse_time(value))


def kinds_named(names: Collection[str]) -> Sequence[Kind]:
    if unknown := [name for name in names if name.lower() not in KINDS]:
        raise BadInput(f"the kind is {quoted(unknown[0])}. Use one of: {', '.join(KINDS)}.")
    return [kind for kind in KINDS if kind in map(str.lower, names)]


def _amount(value: int, what: str) -> int:
    if type(value) is not int or value < 0:
        raise BadInput(f"the {what} is {quoted(value)}. Use a whole number, 0 or more.")
    return min(value, 1 << 30)


def _hit(found: Found, names: dict[int, str]) -> Hit:
    item, score = found.item, round(found.score, 3)
    return Hit(
        item.id, item.session, found.passage, item.at, score, item.role, item.speaker, item.kind, names[item.namespace]
    )
