"""Finding quoted phrases. The index knows no positions, so it only narrows down the items, and their text decides."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from foldmem.recall import items
from foldmem.recall.analysis import terms_by_word
from foldmem.recall.matching import MAX_COUNTED_TERMS
from foldmem.recall.passages import Key, Ref, key_of, passages, ref_of_key
from foldmem.recall.query import flattened
from foldmem.store.database import batched
from foldmem.store.open_namespace import OpenNamespace
from foldmem.store.terms import Index, Term

MAX_LOOKED_UP = 4  # So many of the phrases' rarest words narrow down the items well enough.
COUNT_UP_TO = 20_000  # Words in more passages than this are all equally common.


def refs_with_inner_words(index: Index, phrases: Sequence[str]) -> set[Ref] | None:
    """Return the items that could have the phrases, judging by their inner words, or None if there are no such words.

    The first and the last word of a phrase tell nothing, since each may be part of a longer word in the text.
    """
    needed = set()
    for phrase in phrases:
        for word_terms in terms_by_word(phrase)[1:-1]:
            if word_terms:
                needed.add(Term(word_terms[0]))
    if not needed:
        return None
    counted = list(needed)[:MAX_COUNTED_TERMS]
    rarest = sorted(counted, key=lambda term: index.frequency(term, COUNT_UP_TO))[:MAX_LOOKED_UP]
    return set.intersection(*(_refs_with_term(index, term) for term in rarest))


def scan_for_phrases(namespace: OpenNamespace, index: Index, phrases: Sequence[str]) -> Iterator[Key]:
    """Yield a passage of each item that has the phrases, by reading every item, the newest first.

    This is for phrases made only of signs, such as `?.`, which the index lacks.
    """
    if not phrases:
        return
    newest_first = sorted(_all_refs(namespace, index), reverse=True)
    for batch in batched(newest_first):
        for ref, item in sorted(items.load(namespace, batch).items(), reverse=True):
            if has_phrases(item.text, phrases):
                yield key_of(ref, _first_passage_with(phrases[0], item.text))


def has_phrases(text: str, phrases: Sequence[str]) -> bool:
    """Return whether the text has every phrase, apart from letter case and line breaks."""
    flat_text = flattened(text)
    return all(flattened(phrase) in flat_text for phrase in phrases)


def passage_with_phrase(phrase: str, text: str, best_passage: str) -> str:
    """Return the best passage if it has the phrase, or else the first that does, or the two that it runs over.

    If the phrase is longer still, return the whole text.
    """
    pieces = passages(text)
    for passage in [best_passage, *pieces]:
        if has_phrases(passage, [phrase]):
            return passage
    for first, second in pairwise(pieces):
        if has_phrases(first + second, [phrase]):
            return first + second
    return text


def _refs_with_term(index: Index, term: Term) -> set[Ref]:
    return {ref_of_key(Key(key)) for key in index.keys_holding(term)}


def _all_refs(namespace: OpenNamespace, index: Index) -> list[Ref]:
    """Return every item in the namespaces and of the kinds that the index covers."""
    refs = []
    for covered in items.in_namespaces(namespace, index.namespaces):
        refs += [ref for ref in items.all_refs(covered) if key_of(ref, 0) in index.keys]
    return refs


def _first_passage_with(phrase: str, text: str) -> int:
    """Return the number of the first passage that has the phrase, or 0 if it runs over two."""
    for number, passage in enumerate(passages(text)):
        if has_phrases(passage, [phrase]):
            return number
    return 0
