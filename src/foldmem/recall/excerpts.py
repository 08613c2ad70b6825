"""Cutting a long result down to the parts that have the query's terms."""

from foldmem.core.text import utf8_size
from foldmem.recall.analysis import terms
from foldmem.recall.candidates import Found
from foldmem.recall.matching import Matches
from foldmem.recall.passages import passage_keys, passages
from foldmem.recall.query import Query

GAP = "\n[…]\n"
MAX_PASSAGES = 4
MIN_GAIN = 0.25  # A further passage must add new terms worth more than this share of the best passage's.


def excerpt(found: Found, query: Query, matches: Matches, max_bytes: int) -> str:
    """Return the result's matching passages with gaps marked between them, cut to about `max_bytes` in all."""
    chosen = _matching_passages(found, matches)
    bytes_each = max_bytes // len(chosen)
    return GAP.join(_best_slice(passage, query, bytes_each) for passage in chosen)


def _matching_passages(found: Found, matches: Matches) -> list[str]:
    """Return the item's best passage, and a few with terms that it lacks, in the order of the text."""
    all_passages = passages(found.item.text)
    masks = [matches.masks.get(key, 0) for key in passage_keys(found.ref, len(all_passages))]
    chosen = {all_passages.index(found.passage)}
    covered = found.mask
    while len(chosen) < MAX_PASSAGES:
        gains = [matches[mask & ~covered] for mask in masks]
        best_gain = max(gains)
        if best_gain <= MIN_GAIN * matches[found.mask]:
            break
        number = gains.index(best_gain)
        chosen.add(number)
        covered |= masks[number]
    return [all_passages[number] for number in sorted(chosen)]


def _best_slice(passage: str, query: Query, max_bytes: int) -> str:
    """Return the slice of about `max_bytes` that has the most of the query's terms."""
    if utf8_size(passage) <= max_bytes:
        return passage
    length = max(1, max_bytes * len(passage) // utf8_size(passage))  # In characters.
    step = length // 3 + 1  # The slices that are tried overlap by two thirds.
    starts = {_start_before(passage, position, step_back=length // 6) for position in range(0, len(passage), step)}

    wanted = set(query.terms)
    term_counts = {}
    for start in sorted(starts):
        term_counts[start] = len(wanted.intersection(terms(passage[start : start + length])))
    most_terms = max(term_counts.values())
    best_starts = [start for start, count in term_counts.items() if count == most_terms]
    start = best_starts[len(best_starts) // 2]  # Of the slices that have the terms, the middle one has them centred.
    return passage[start : start + length]


def _start_before(passage: str, position: int, step_back: int) -> int:
    """Return the start of a line at most `step_back` characters before the position, or else that of its word."""
    line_break = passage.rfind("\n", max(0, position - step_back), position)
    if line_break >= 0:
        return line_break + 1
    space = passage.rfind(" ", 0, position)
    if space >= 0:
        return space + 1
    return position
