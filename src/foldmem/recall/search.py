"""Ranked search over turns."""

from collections import Counter
from collections.abc import Collection
from math import log

from foldmem.core.records import Hit
from foldmem.recall.analysis import terms as terms_of
from foldmem.recall.passages import PASSAGE_BITS, passages, searchable
from foldmem.store import terms, turns
from foldmem.store.scope import Scope


def search(scope: Scope, query: str, limit: int, within: Collection[int] | None = None) -> list[Hit]:
    total, _ = terms.totals(scope)
    scores = Counter[int]()
    for term in set(terms_of(query)):
        keys = terms.holding(scope, [term])
        scores.update(dict.fromkeys(keys, log(1 + total / (len(keys) + 0.5))))
    best: dict[int, int] = {}
    for key, _ in scores.most_common():
        if len(best) < 4 * limit and (within is None or key >> PASSAGE_BITS in within):
            best.setdefault(key >> PASSAGE_BITS, key)
    hits = []
    for n, turn in turns.stream(scope, list(best)):
        text = passages(searchable(turn))[best[n] % (1 << PASSAGE_BITS)]
        score = scores[best[n]] * (2 if query.lower() in text.lower() else 1)
        hits.append(Hit(turn.id, turn.session, text, turn.at, score, turn.role, turn.speaker))
    return sorted(hits, key=lambda hit: (-hit.score, hit.at))[:limit]
