"""Matching a prompt against earlier sessions: which of them talked of what it does, and how clearly."""

from collections import Counter, defaultdict
from itertools import islice
from typing import NamedTuple

from foldmem.briefing import relatedness
from foldmem.briefing.history import History
from foldmem.recall.analysis import terms
from foldmem.recall.matching import MAX_COUNTED_TERMS, MAX_MATCHED_TERMS, bits_of, match_terms
from foldmem.recall.passages import kind_of, ref_of_key
from foldmem.recall.query import MAX_CHARS, Query
from foldmem.store import work_history
from foldmem.store.terms import Index

MAX_PASSAGES = 1_000  # Weaker matches than the best so many change no session's rank.
BEST_FEW = 30


class Hit(NamedTuple):
    """A message that has some of a prompt's terms."""

    turn_row: int
    session_row: int
    mask: int  # A bit for each of those terms.


class PromptMatch:
    """The messages of earlier sessions that have a prompt's terms. Make it inside a read.

    Tool output is left out: that a session saw some words says little of what it was about.
    """

    def __init__(self, history: History, prompt: str, query: Query) -> None:
        namespace = history.namespace
        self.term_counts = _term_counts(prompt, query)
        stressed = sorted(query.terms[:MAX_COUNTED_TERMS], key=self.term_counts.__getitem__, reverse=True)
        self.matches = match_terms(Index(namespace.db, [namespace.row]), stressed[:MAX_MATCHED_TERMS], exhaustive=False)

        keys = list(islice(self.matches.best_first(), MAX_PASSAGES))
        messages = work_history.sessions_of_messages(namespace, [ref_of_key(key) for key in keys])
        earlier = {session.row: session for session in history.earlier}
        self.hits: list[Hit] = []  # The best comes first.
        self.has_other_matches = any(kind_of(ref_of_key(key)) in ("note", "fact") for key in keys[:BEST_FEW])
        for rank, key in enumerate(keys):
            session_row, turn_id = messages.get(ref_of_key(key), (0, ""))
            owner = history.owners.get(session_row, 0)
            if owner in earlier and turn_id not in history.withheld.ids:
                self.hits.append(Hit(ref_of_key(key), owner, self.matches.masks[key]))
                if rank < BEST_FEW and not earlier[owner].uses_tools:
                    self.has_other_matches = True
        self.best_share = self._share(self.matches.masks[keys[0]]) if keys else 0  # Of any passage, even output.
        self.likeness = relatedness.likeness(history.earlier, self._passages_by_term()) if self.hits else {}

    def share(self, hit: Hit) -> float:
        """Return how much of the weight of the prompt's terms a message has, from 0 to 1."""
        return self._share(hit.mask)

    def rarity(self, hit: Hit) -> float:
        """Return how unlikely a message's terms are to meet by chance. At 1 they are as rare as a word said once."""
        return self.matches[hit.mask] / self.matches.rarest_weight

    def _share(self, mask: int) -> float:
        return min(1, self.matches[mask] / self.matches.total_weight)

    def _passages_by_term(self) -> list[Counter[int]]:
        passages: dict[int, Counter[int]] = defaultdict(Counter)
        sessions_by_mask = defaultdict(list)
        for hit in self.hits:
            sessions_by_mask[hit.mask].append(hit.session_row)
        for mask, session_rows in sessions_by_mask.items():
            for bit in bits_of(mask):
                passages[bit].update(session_rows)
        return list(passages.values())


def _term_counts(prompt: str, query: Query) -> Counter[str]:
    """Return how often a prompt has each term of its subject."""
    subject = set(query.terms)
    counts = Counter(term for term in terms(prompt[: 2 * MAX_CHARS]) if term in subject)
    counts.update(subject.difference(counts))
    return counts
