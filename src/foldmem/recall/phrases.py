"""Quoted phrases. The index knows no positions, so it narrows down the items, and their text decides."""

from collections.abc import Iterator, Sequence
from itertools import chain

from foldmem.recall import items
from foldmem.recall.analysis import words
from foldmem.recall.matching import MOST_COUNTED
from foldmem.recall.passages import PASSAGE_BITS, keys_of, passages
from foldmem.recall.query import flattened
from foldmem.store.database import chunks
from foldmem.store.open_namespace import OpenNamespace
from foldmem.store.terms import Index, Term


def with_words_of(index: Index, phrases: Sequence[str]) -> set[int] | None:
    """The refs of the items that have the phrases' inner words. Those at the ends may be parts of longer ones."""
    needed = list({word[0] for phrase in phrases for word in list(words(phrase))[1:-1] if word})
    rarest = sorted(map(Term, needed[:MOST_COUNTED]), key=lambda term: index.frequency(term, 20_000))[:4]
    holders = [{key >> PASSAGE_BITS for key in index.holding(term)} for term in rarest]
    return set.intersection(*holders) if holders else None


def scan(namespace: OpenNamespace, index: Index, phrases: Sequence[str]) -> Iterator[int]:
    """The keys of the passages with signs such as `?.`, which the index lacks. It reads each item, the newest first."""
    if not phrases:
        return
    places = [namespace if n == namespace.row else namespace.other(namespace.visible()[n]) for n in index.namespaces]
    refs = []
    for place in places:
        with place.read():
            refs += [ref for ref in items.every(place) if keys_of(ref).start in index.keys]
    for batch in chunks(sorted(refs, reverse=True)):
        for ref, item in sorted(items.load(namespace, batch).items(), reverse=True):
            if holds_all(item.text, phrases):
                pieces = zip(keys_of(ref), passages(item.text), strict=False)
                yield next((key for key, piece in pieces if holds_all(piece, phrases[:1])), keys_of(ref).start)


def holds_all(text: str, phrases: Sequence[str]) -> bool:
    return all(map(flattened(text).__contains__, map(flattened, phrases)))


def passage_with(phrase: str, text: str, best: str) -> str:
    """The best passage if it has the phrase, else the first that does, or the two that it runs over."""
    pieces = passages(text)
    choices = chain([best], pieces, map(str.__add__, pieces, pieces[1:]), [text])
    return next(choice for choice in choices if holds_all(choice, [phrase]))
