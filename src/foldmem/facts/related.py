"""Finding the few facts and waiting tickets that a statement bears on, at a cost that does not grow with their number.

A record is indexed by its exact wording and its key, and a current fact also by each thing that it is about.
"""

from collections import defaultdict
from collections.abc import Collection
from heapq import nlargest

from foldmem.core.facts import Entry, Fact, Ticket
from foldmem.core.ids import make_id
from foldmem.core.text import ERASED
from foldmem.facts import verdicts
from foldmem.facts.english import conflicts
from foldmem.store import record_terms, records
from foldmem.store.database import MAX_INTEGER
from foldmem.store.open_namespace import OpenNamespace

RULES = 3  # Raise this when a record would get other terms, as after a change to the lexicon. All is indexed again.
STEP_RECORDS = 200  # So many are indexed in one transaction.
MAX_PER_SUBJECT = 100  # Of the facts about a common subject, only the newest are found by that subject.
MAX_NEAR = 12
_TERM_DIGITS = 11  # Of a hash. If two terms share them, that costs only a needless comparison.


class Related:
    """The lookups in one namespace, as it is now. Use it inside a transaction, and not across a change.

    Where a lookup takes `among`, only the facts with those row ids are considered.
    """

    def __init__(self, namespace: OpenNamespace) -> None:
        self._namespace = namespace
        self._unindexed: dict[int, list[int]] = defaultdict(list)  # A reader cannot catch up, so it makes up for that.
        rows = [row for _, row in record_terms.behind(namespace, RULES, MAX_INTEGER)]
        for row, record in records.load(namespace, rows).items():
            for term in _terms_of(record):
                self._unindexed[term].append(row)

    def facts_named(self, statement: Ticket | Fact, among: Collection[int] | None = None) -> list[Fact]:
        """Return the facts that have the statement's words, ended ones too, and the current ones with its key."""
        terms = [_wording("fact", statement)]
        if statement.key:
            terms.append(_term("key", statement.key))
        rows = {row for term in terms for row in self._rows_with(term, MAX_INTEGER)}
        if among is not None:
            rows = {row for row in rows if row in among}
        return records.load_of_type(self._namespace, Fact, rows)

    def facts_near(self, text: str, among: Collection[int] | None = None) -> list[Fact]:
        """Return the few current facts that share most with the text. A rare subject counts for more."""
        scores: dict[int, float] = defaultdict(float)
        for subject in sorted(conflicts.subjects_of(text)):
            rows = self._rows_with(_term("subject", subject), MAX_PER_SUBJECT)
            for row in rows:
                if among is None or row in among:
                    scores[row] += len(rows) ** -0.5
        nearest = nlargest(MAX_NEAR, scores, key=lambda row: (scores[row], row))
        return records.load_of_type(self._namespace, Fact, nearest)

    def waiting_tickets(self, statement: Ticket | Fact) -> list[Ticket]:
        """Return the waiting tickets that have the statement's words."""
        rows = self._rows_with(_wording("ticket", statement), MAX_INTEGER)
        return records.load_of_type(self._namespace, Ticket, rows)

    def _rows_with(self, term: int, limit: int) -> set[int]:
        return {*record_terms.rows_with(self._namespace, term, limit), *self._unindexed.get(term, ())}


def up_to_date(namespace: OpenNamespace) -> Related:
    """Index what has changed, and return the lookups. Outside a transaction, a backlog is indexed in short steps."""
    while True:
        with namespace.read():
            if not record_terms.behind(namespace, RULES, 1):
                return Related(namespace)
        with namespace.write():
            _index_a_step(namespace)


def _index_a_step(namespace: OpenNamespace) -> None:
    behind = record_terms.behind(namespace, RULES, STEP_RECORDS)
    if behind:
        changed = records.load(namespace, [row for _, row in behind])
        record_terms.replace(namespace, {row: _terms_of(record) for row, record in changed.items()})
        last_serial, _ = behind[-1]
        record_terms.mark_indexed(namespace, RULES, last_serial)


def _terms_of(record: Ticket | Fact | Entry) -> set[int]:
    if isinstance(record, Entry) or record.text == ERASED:
        return set()
    if isinstance(record, Ticket):
        return {_wording("ticket", record)} if record.live else set()
    terms = {_wording("fact", record)}
    if record.live and record.key:
        terms.add(_term("key", record.key))
    if record.live and record.kind != "skill":
        terms.update(_term("subject", subject) for subject in conflicts.subjects_of(record.text))
    return terms


def _wording(kind: str, statement: Ticket | Fact) -> int:
    return _term(kind, *verdicts.words_of(statement))


def _term(*parts: str) -> int:
    return int(make_id("term", *parts)[-_TERM_DIGITS:], 16)
