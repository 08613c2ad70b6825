"""The Match stage of a search: looking up the passages that have a query's terms, or a similar meaning.

Common terms are what makes a search slow. So only the rarest terms, the anchors, are looked up everywhere, as many of
them as fit in a limit. The other terms are looked up only in the passages that have an anchor.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import islice
from math import log
from typing import cast

from foldmem.core.errors import FoldmemError
from foldmem.core.text import decode
from foldmem.recall import analysis
from foldmem.recall.passages import Key, Ref, passage_keys, ref_of_key
from foldmem.store import turn_metadata, vectors
from foldmem.store.open_namespace import OpenNamespace
from foldmem.store.terms import Index, Term

MAX_COUNTED_TERMS = 120  # So many of a query's terms are counted in the index,
MAX_MATCHED_TERMS = 24  # and so many of the rarest among them are looked up.
NO_LIMIT = -1

# A prefix match is "photograph" in a query for "photography". This is all the stemming that most languages get.
PREFIX_MATCH_WEIGHT = 0.6  # As a share of what an exact match is worth.
MIN_PREFIX_CHARS = 5
MAX_ENDING_CHARS = 3
RARE_DIVISOR = 16  # A term gets prefix matches only if its count is under a sixteenth of where counting stops.

IDEOGRAPH_WEIGHT = 0.5  # One Chinese character is most often half of a word, whose pair is a term too.

MIN_PASSAGE_TOKENS = 150  # This bounds the number of a turn's passages, without reading the turn.
MATCHES_FOR_SPEAKERS = 60  # Speakers' names are gathered from around so many of the best matches.


def posting_limit(passage_count: int) -> int:
    """Return how many postings, pairs of a term and a passage, a search reads for its anchors."""
    return 4_000 + passage_count // 16


class Matches(dict[int, float]):
    """The passages that have any of a query's terms, and the weights of those terms.

    A set of terms is a mask, with one bit for each. `masks[key]` is the set that a passage has, and `matches[mask]`
    is the total weight of a set. The class is a dict so that each total is computed once, and then costs a lookup.
    """

    def __init__(self, weights: Mapping[Term, float], whole: float, rarest: float) -> None:
        self.terms = list(weights)  # Those that were looked up, by their bits.
        self.indexed = {term.text for term in weights}
        self.weights = list(weights.values())
        self.total_weight = whole  # The weight of all the query's terms, found or not.
        self.rarest_weight = rarest  # The weight of a term that only one passage has.
        self.masks: dict[Key, int] = {}
        self.present: set[str] = set()  # The query's terms that some passage has, in any form.

    def __missing__(self, mask: int) -> float:
        self[mask] = sum(self.weights[bit] for bit in bits_of(mask))
        return self[mask]

    @cached_property
    def best_weight(self) -> float:
        """The weight of the best passage's terms, or 1 if none matches. Read it only once the masks are final."""
        return max(map(self.__getitem__, set(self.masks.values())), default=0) or 1

    def add_name(self, name: str, keys: Collection[Key], passage_count: int) -> None:
        """Count a name that the index lacks, and that these passages have, as one more term."""
        flag = 1 << len(self.terms)
        self.terms.append(Term(name))
        self.weights.append(_rarity(len(keys), passage_count))
        self.total_weight += self.weights[-1]
        self.present.add(name)
        letters = self.mask_of(name)
        for key in keys:
            self.masks[key] = self.masks.get(key, 0) | letters | flag

    def forget(self, mask: int, refs: Collection[Ref]) -> None:
        """Take these terms out of the passages of these items, as if they did not have them."""
        for key in [key for key in self.masks if ref_of_key(key) in refs]:
            self.masks[key] &= ~mask
            if not self.masks[key]:
                del self.masks[key]

    def mask_of(self, text: str) -> int:
        """Return the mask of a text that the index does not have as it is."""
        present = set(analysis.terms(text))
        mask = 0
        for bit, (term, prefix) in enumerate(self.terms):
            has_other_form = prefix and any(other.startswith(prefix) for other in present - {term})
            is_name_in_it = term not in self.indexed and term in text.casefold()
            if has_other_form or is_name_in_it or (not prefix and term in present):
                mask |= 1 << bit
        return mask

    def best_first(self) -> Iterator[Key]:
        """Yield the matching passages by the weight of their terms. Among those with the same terms, newest first."""
        keys_by_mask = defaultdict(list)
        for key, mask in self.masks.items():
            keys_by_mask[mask].append(key)
        for mask in sorted(set(self.masks.values()), key=self.__getitem__, reverse=True):
            yield from sorted(keys_by_mask[mask], reverse=True)

    def best_passage(self, ref: Ref, tokens: int) -> Key:
        """Return the best matching passage of an item that is `tokens` long, or its first if none matches."""
        keys = passage_keys(ref, 1 + tokens // MIN_PASSAGE_TOKENS)
        best = keys[0]
        for key in keys[1:]:
            if key in self.masks and self[self.masks[key]] > self[self.masks.get(best, 0)]:
                best = key
        return best


def bits_of(mask: int) -> list[int]:
    """Return the positions of the bits that are set, the lowest first."""
    return [bit for bit in range(mask.bit_length()) if mask & (1 << bit)]


def match_terms(index: Index, terms: Sequence[str], *, exhaustive: bool) -> Matches:
    """Return the passages that have any of the terms. With `exhaustive`, there is no limit on the postings read."""
    terms = terms[:MAX_COUNTED_TERMS]
    passage_count = index.size()
    limit = posting_limit(passage_count)
    counts, weights = _count_and_weigh(index, terms, passage_count, count_up_to=2 * limit)
    chosen = sorted(weights, key=weights.__getitem__, reverse=True)[:MAX_MATCHED_TERMS]

    rarest_weight = _rarity(1, passage_count)
    total_weight = sum(weights.get(Term(text), rarest_weight) for text in terms)
    matches = Matches({term: weights[term] for term in chosen}, total_weight, rarest_weight)
    matches.present = {term.text for term in weights}
    if exhaustive:
        matches.masks = _read_masks(index, chosen, chosen, NO_LIMIT)
    else:
        matches.masks = _read_masks(index, chosen, _anchors(chosen, counts, limit), limit)
    return matches


def match_meaning(namespace: OpenNamespace, index: Index, text: str, matches: Matches) -> dict[Key, float]:
    """Return the similarity of the passages nearest in meaning to the text, the nearest first.

    Return none if search by meaning is off or nothing has been embedded. If the model fails, warn and return none.
    """
    settings = namespace.settings
    if not settings.semantic or not text.strip():
        return {}
    if not vectors.exist(namespace.db, index.namespaces, settings.embedding_model):
        return {}

    import warnings

    from foldmem.machine.extras import require

    try:
        require("semantic")
        from foldmem.recall.semantic.meaning import similar_passages

        return similar_passages(index, text, _speakers_near(namespace, matches), settings)
    except FoldmemError as error:
        warnings.warn(f"searching by words alone: {error}", stacklevel=1)
        return {}


def _count_and_weigh(
    index: Index, terms: Sequence[str], passage_count: int, count_up_to: int
) -> tuple[dict[Term, int], dict[Term, float]]:
    """Return the number of passages, and the weight, of each term and each term's prefix that the index has."""
    counts = {}
    weights = {}
    for text in terms:
        term = Term(text)
        count = index.frequency(term, count_up_to)
        if count:
            counts[term] = count
            weights[term] = _rarity(count, passage_count)
            if len(text) == 1 and analysis.has_ideographs(text):
                weights[term] *= IDEOGRAPH_WEIGHT

        is_rare = count < count_up_to // RARE_DIVISOR
        if is_rare and len(text) >= MIN_PREFIX_CHARS and text.isalpha():
            prefix_length = max(MIN_PREFIX_CHARS, len(text) - MAX_ENDING_CHARS)
            prefix = Term(text, text[:prefix_length])
            prefix_count = index.frequency(prefix, count_up_to)
            if prefix_count:
                counts[prefix] = prefix_count
                weights[prefix] = PREFIX_MATCH_WEIGHT * _rarity(count + prefix_count, passage_count)
    return counts, weights


def _rarity(count: int, passage_count: int) -> float:
    """Return BM25's inverse document frequency for a term that `count` passages have."""
    without_term = passage_count - min(count, passage_count)
    return log(1 + (without_term + 0.5) / (count + 0.5))


def _anchors(rarest_first: Sequence[Term], counts: Mapping[Term, int], limit: int) -> list[Term]:
    """Return the first terms whose postings fit in the limit together, and at least one."""
    anchors: list[Term] = []
    postings = 0
    for term in rarest_first:
        postings += counts[term]
        if anchors and postings > limit:
            break
        anchors.append(term)
    return anchors


def _read_masks(index: Index, terms: Sequence[Term], anchors: Sequence[Term], limit: int) -> dict[Key, int]:
    """Return the mask of each passage that has an anchor, reading at most `limit` passages for each term."""
    masks: dict[Key, int] = {}
    mask_of = masks.get  # Looked up once, since the inner loop runs for every posting.
    for bit, term in enumerate(terms):
        flag = 1 << bit
        beside = () if term in anchors else anchors
        for key in cast("list[Key]", index.keys_holding(term, beside, limit)):
            masks[key] = mask_of(key, 0) | flag
    return masks


def _speakers_near(namespace: OpenNamespace, matches: Matches) -> set[str]:
    """Return the names of those who speak in the best matches, or in the turns next to them."""
    refs = [ref_of_key(key) for key in islice(matches.best_first(), MATCHES_FOR_SPEAKERS)]
    outlines = turn_metadata.around(namespace.db, refs, 1)
    return {decode(outline.speaker) for outline in outlines if outline.speaker}
