"""Results that say nearly the same: putting an update before what it updates, and leaving out copies."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations

from foldmem.recall.analysis import has_ideographs, terms
from foldmem.recall.candidates import Found

UPDATE_OVERLAP = 0.4  # The share of their words that two statements have in common, when one may update the other.
COPY_OVERLAP = 0.85  # The same share, when one tool output is a copy of another.
MAX_REORDERED = 12  # Only so many of the best results may trade places.
MAX_COMPARED = 30  # A result is compared with so many of those kept before it.
SHORT_CHARS = 200  # People do repeat themselves, so a shorter text may come up a few times.

Words = frozenset[str]


def newer_first(ranked: Sequence[Found]) -> list[Found]:
    """Return the results with each likely update moved above the older statement. The two also trade scores."""
    results = list(ranked)
    words = {found.ref: _words_of(found) for found in results[:MAX_REORDERED]}
    for higher, lower in combinations(range(len(words)), 2):
        old = results[higher]
        new = results[lower]
        if _may_update(new, old) and _overlap(words[old.ref], words[new.ref]) >= UPDATE_OVERLAP:
            results[higher] = new._replace(score=old.score)
            results[lower] = old._replace(score=new.score)
    return results


def without_duplicates(ranked: Iterable[Found], repeats: int) -> Iterator[Found]:
    """Yield the results, leaving out turns that copy an earlier one. One short text may come `repeats` times."""
    short_counts: Counter[tuple[str, str]] = Counter()
    kept_by_mask: defaultdict[int, list[Words]] = defaultdict(list)  # Copies match the same terms.
    for found in ranked:
        if found.item.kind != "turn":
            yield found
        elif len(found.passage) < SHORT_CHARS:
            short_counts[found.item.author, found.passage] += 1
            if short_counts[found.item.author, found.passage] <= repeats:
                yield found
        else:
            words = _words_of(found)
            kept = kept_by_mask[found.mask]
            if not _is_copy(words, found.item.role, kept[-MAX_COMPARED:]):
                kept.append(words)
                yield found


def _is_copy(words: Words, role: str, earlier: Sequence[Words]) -> bool:
    """Return whether an earlier passage has the same words. Only for tool output are nearly the same words enough."""
    if words in earlier:
        return True
    return role == "tool" and any(_overlap(words, other) >= COPY_OVERLAP for other in earlier)


def _may_update(new: Found, old: Found) -> bool:
    """Return whether `new` is a later statement by the same author, with the same terms of the query.

    It does not count if the older one is a better answer to a time or to exact words in the query.
    """
    if not new.mask or new.mask != old.mask or new.item.author != old.item.author:
        return False
    if (new.item.at, new.ref) <= (old.item.at, old.ref):
        return False
    if new.context.in_period < old.context.in_period or new.wording.literal < old.wording.literal:
        return False
    only_old_has_every_pair = old.wording.pairs == 1 and new.wording.pairs < 1
    return not only_old_has_every_pair


def _words_of(found: Found) -> Words:
    if has_ideographs(found.passage):
        return frozenset(terms(found.passage))
    return frozenset(found.passage.casefold().split())


def _overlap(first: Words, second: Words) -> float:
    """Return the share of all their words that the two have in common."""
    shared = len(first & second)
    total = len(first) + len(second) - shared
    return shared / max(total, 1)
