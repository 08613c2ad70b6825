"""The entry to search: from a question with its filters to hits, or to a pack.

A search runs these stages in order:

1. Parse (query.py) reads the terms, phrases and period from the question's text.
2. Match (matching.py) looks up the passages that have those terms, or a similar meaning.
3. Collect (candidates.py) takes the best matches that pass the filters as candidates.
4. Score context (ranking/context.py) scores them by their terms and their neighbours, without reading any text.
   ranking/work.py adds a score for what their sessions changed.
5. Score wording (ranking/wording.py) reads the best of them, and adds a score for their exact words.
6. Select (select.py) drops duplicates and keeps the best. For a pack, packs.py fills a budget instead.
"""

import os
from collections.abc import Collection, Sequence
from datetime import UTC, datetime, tzinfo
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from foldmem.core import times
from foldmem.core.errors import BadInput
from foldmem.core.fields import as_role
from foldmem.core.metadata import Metadata
from foldmem.core.records import Hit, ItemKind, Pack
from foldmem.core.text import quoted
from foldmem.readers.registry import agent_named
from foldmem.recall import select
from foldmem.recall.candidates import Finder, Found
from foldmem.recall.filters import ALL_TIME, Filter
from foldmem.recall.items import in_namespaces
from foldmem.recall.marks import Marks, marks_of_passages
from foldmem.recall.passages import KINDS, key_range_of_kinds
from foldmem.recall.periods import period_named_in
from foldmem.recall.query import parse
from foldmem.store import pins, sessions, turns, work_calls
from foldmem.store.open_namespace import OpenNamespace
from foldmem.store.terms import Index

if TYPE_CHECKING:
    from foldmem.recall.packs import Lead

MAX_AMOUNT = 1 << 30  # A larger limit or budget is read as this one.
OUTCOMES = ("passed", "failed", "refused", "interrupted")


class Question(NamedTuple):
    """The text to search for and its filters, as the caller gave them."""

    text: str
    now: datetime | None = None  # What "last week" and "7d" are counted back from.
    session: str | None = None
    host: str | None = None
    role: str | None = None
    kind: str | Collection[str] | None = None
    since: datetime | str | None = None
    until: datetime | str | None = None
    all_namespaces: bool = False
    file: str | None = None
    outcome: str | None = None
    metadata: Metadata | None = None


def search(namespace: OpenNamespace, question: Question, limit: int, *, by_meaning: bool = True) -> list[Found]:
    """Return at most `limit` results for the question, the best first. Call this inside a transaction."""
    question_finder = finder_for(namespace, question, by_meaning=by_meaning)
    return select.best_results(question_finder, _checked_amount(limit, "limit"))


def hits(namespace: OpenNamespace, question: Question, limit: int) -> list[Hit]:
    """Search, and return the results in their public form. With filters and no text, list the newest that pass."""
    limit = _checked_amount(limit, "limit")
    with namespace.read():
        question_finder = finder_for(namespace, question)
        if question_finder.only_lists:
            from foldmem.recall.listing import newest_first

            results = list(islice(newest_first(question_finder), limit))
        else:
            results = select.best_results(question_finder, limit)
        marks = marks_of_passages(namespace, [(found.ref, found.item, found.passage) for found in results])
        namespace_names = namespace.visible_namespaces()
    return [_as_hit(found, marks.get(found.ref, ()), namespace_names) for found in results]


def prepare(namespace: OpenNamespace, question: Question, *, for_pack: bool = False) -> None:
    """Bring the index of what was done up to date, if the question relies on it. Call this outside a transaction."""
    needs_timeline = for_pack and _asks_about_period(question)
    if not (question.file or question.outcome or needs_timeline):
        return
    from foldmem.worklog.update import catch_up

    with namespace.read():
        searched = _namespaces_of(namespace, question)
    for each in searched:
        catch_up(each)


def context(namespace: OpenNamespace, question: Question, budget: int, facts: "Sequence[Lead]") -> Pack:
    """Return a pack of at most `budget` tokens: the pins, these facts, and the best passages for the question."""
    from foldmem.recall import absent, packs
    from foldmem.recall.code.repository_map import map_for_pack

    with namespace.read():
        question_finder = finder_for(namespace, question)
        candidates = packs.candidates(question_finder, _checked_amount(budget, "budget"))
        passages = [found for found in candidates if found.item.kind != "fact"]
        leads = []
        for pin in pins.shown(namespace):
            leads.append(packs.Lead(pin.id, f"{pin.id} {times.format_day(pin.at, namespace.settings.zone)}", pin.text))
        leads += facts
        if question_finder.query.asks_about_period:
            from foldmem.recall.days import timeline_leads

            leads += timeline_leads(question_finder, budget)
        repository_map = map_for_pack(namespace, passages, budget)
        if repository_map is not None:
            leads.append(packs.Lead("map", "repository map", repository_map))
        absence = absent.absence(question_finder, [lead.text for lead in leads], budget)
    if absence and (leads or passages):
        leads.insert(0, packs.Lead("", "no match", absence.notice))
        return packs.pack(question_finder, leads, passages, budget, max_passage_tokens=absence.passage_tokens)
    return packs.pack(question_finder, leads, passages, budget)


def finder_for(namespace: OpenNamespace, question: Question, *, by_meaning: bool = True) -> Finder:
    """Check and parse the question, and return the finder that yields its scored candidates. Raises BadInput."""
    if not isinstance(question.text, str):
        raise BadInput(f"the query is {quoted(question.text)}. Give text.")
    now = _present_time(question, namespace.settings.zone)
    only = _filter_for(namespace, question, now)
    index = _index_for(namespace, only.kinds, question.all_namespaces)
    query = parse(question.text, now)
    return Finder(namespace, index, query, only, text_to_embed=question.text if by_meaning else "", thorough=True)


def time_bound(value: datetime | str | None, now: datetime, unbounded: int) -> int:
    """Return the value of `since` or `until` in microseconds, or `unbounded` if there is no value.

    The value is a time, a date, an age such as `7d`, or words such as `yesterday`. A positive `unbounded` marks
    it as the end of a range, where a date includes all of that day. Dates and words are read in the zone of `now`.
    """
    if value is None:
        return unbounded
    is_end = unbounded > 0
    zone = now.tzinfo or UTC
    if isinstance(value, str):
        age = times.parse_age(value)
        if age is not None:
            return times.to_micros(now) - age // times.MICROSECOND
        is_in_words = not any(map(str.isdigit, value))
        period = period_named_in(f"in {value}", now)  # After "in", a bare "May" is read as the month.
        if is_in_words and period:
            return times.to_micros(period.stop if is_end else period.start)
    if is_end:
        return times.to_micros(times.parse_end(value, zone)) + 1
    return times.to_micros(times.parse_time(value, zone))


def kinds_named(names: Collection[str]) -> Sequence[ItemKind]:
    """Return the kinds of item with these names, in any letter case. Raises BadInput for an unknown name."""
    for name in names:
        if name.lower() not in KINDS:
            raise BadInput(f"the kind is {quoted(name)}. Use one of: {', '.join(KINDS)}.")
    wanted = {name.lower() for name in names}
    return [kind for kind in KINDS if kind in wanted]


def outcome_named(name: str) -> str:
    """Return the outcome of a tool call with this name, in any letter case. Raises BadInput for an unknown name."""
    if str(name).lower() not in OUTCOMES:
        raise BadInput(f"the outcome is {quoted(name)}. Use one of: {', '.join(OUTCOMES)}.")
    return name.lower()


def _asks_about_period(question: Question) -> bool:
    return isinstance(question.text, str) and parse(question.text, times.now()).asks_about_period


def _present_time(question: Question, zone: tzinfo) -> datetime:
    """Return the question's `now`, or else the actual time, in the user's zone. A `now` may bring another than UTC."""
    if isinstance(question.now, datetime) and question.now.tzinfo not in (None, UTC):
        return question.now
    return times.in_zone(times.parse_time(question.now or times.now(), zone), zone)


def _filter_for(namespace: OpenNamespace, question: Question, now: datetime) -> Filter:
    kinds = None
    if isinstance(question.kind, str):
        kinds = kinds_named([question.kind])
    elif question.kind is not None:
        kinds = kinds_named(question.kind)

    turn_rows = None
    if question.session is not None:
        session = sessions.get(namespace, question.session)
        turn_rows = set(turns.path(namespace, session.position))
    if question.file or question.outcome:
        of_calls = _turns_of_calls(namespace, question)
        turn_rows = of_calls if turn_rows is None else turn_rows & of_calls
    if question.metadata:
        with_metadata = _turns_with_metadata(namespace, question, question.metadata)
        turn_rows = with_metadata if turn_rows is None else turn_rows & with_metadata

    role = as_role(question.role) if question.role else None
    host = question.host
    if host:
        host = agent_named(host)

    start = time_bound(question.since, now, ALL_TIME.start)
    stop = time_bound(question.until, now, ALL_TIME.stop)
    if start >= stop:
        raise BadInput("since is later than until, so nothing could match. Swap them.")
    return Filter(kinds, turn_rows, role, host, range(start, stop))


def _turns_of_calls(namespace: OpenNamespace, question: Question) -> set[int]:
    """Return the turns that made or answered a call which touched the question's file and had its outcome."""
    from foldmem.worklog.paths import relative, roots_of

    outcome = outcome_named(question.outcome) if question.outcome else None
    rows: set[int] = set()
    for each in _namespaces_of(namespace, question):
        file = None
        if question.file:
            file = relative(os.fspath(question.file), roots_of(each, None if each.is_confined else os.getcwd()))
        rows.update(work_calls.turn_rows(each, file=file, outcome=outcome))
    return rows


def _turns_with_metadata(namespace: OpenNamespace, question: Question, wanted: Metadata) -> set[int]:
    from foldmem.recall.metadata import matching_turns

    rows: set[int] = set()
    for each in _namespaces_of(namespace, question):
        rows |= matching_turns(each, wanted)
    return rows


def _namespaces_of(namespace: OpenNamespace, question: Question) -> list[OpenNamespace]:
    return in_namespaces(namespace, _index_for(namespace, None, question.all_namespaces).namespaces)


def _index_for(namespace: OpenNamespace, kinds: Collection[ItemKind] | None, all_namespaces: bool) -> Index:
    """Return the part of the index that covers the wanted namespaces and kinds."""
    namespace_rows = [namespace.row]
    if all_namespaces:
        namespace_rows = list(namespace.visible_namespaces()) or namespace_rows
    if kinds:
        return Index(namespace.db, namespace_rows, key_range_of_kinds(kinds))
    return Index(namespace.db, namespace_rows)


def _checked_amount(value: int, what: str) -> int:
    if type(value) is not int or value < 0:
        raise BadInput(f"the {what} is {quoted(value)}. Use a whole number, 0 or more.")
    return min(value, MAX_AMOUNT)


def _as_hit(found: Found, marks: Marks, namespace_names: dict[int, str]) -> Hit:
    item = found.item
    return Hit(
        id=item.id,
        session=item.session,
        text=found.passage,
        at=item.at,
        score=round(found.score, 3),
        role=item.role,
        speaker=item.speaker,
        kind=item.kind,
        namespace=namespace_names[item.namespace],
        marks=marks,
    )
