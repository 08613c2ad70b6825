"""Cutting a long result down to the parts that have the query's terms."""

from foldmem.core.frames import without_frames
from foldmem.core.text import truncate_to_bytes, utf8_size
from foldmem.core.turns import Message
from foldmem.messages.text import as_text
from foldmem.recall.analysis import terms
from foldmem.recall.candidates import Found
from foldmem.recall.matching import Matches
from foldmem.recall.passages import passage_keys, passages
from foldmem.recall.query import Query

GAP = "\n[…]\n"
MAX_PASSAGES = 4
MIN_GAIN = 0.25  # A further passage must add new terms worth more than this share of the best passage's.
SLICE_BYTES = 300  # Of thinking, or of a long call.
CALL_START_BYTES = 160  # Enough for a call's name, and its file or the start of its command.
CODE_LINE_SHARE = 0.5

_CODE_LINE_STARTS = (*"0123456789", "\t", "  ", "+", "-")  # It is numbered, indented or of a diff.


def excerpt(found: Found, query: Query, matches: Matches, max_bytes: int) -> str:
    """Return the result's matching passages with gaps marked between them, cut to about `max_bytes` in all."""
    chosen = _matching_passages(found, matches)
    bytes_each = max_bytes // len(chosen)
    return GAP.join(_best_slice(passage, query, bytes_each) for passage in chosen)


def condensed(found: Found, query: Query) -> str:
    """Return a reply's words whole, and of its thinking and its long calls only what adds terms of the query."""
    message = found.item.message or Message("assistant", found.item.text)
    said = without_frames(message.text).strip()
    missing = set(query.terms).difference(terms(said))
    parts = [said]
    for call in message.tool_calls:
        text = as_text(Message("assistant", "", (call,)))
        if text in found.item.text:  # Calls to foldmem itself are not recalled.
            parts.append(_short_call(text, query, missing))
            missing.difference_update(terms(parts[-1]))

    thinking = without_frames("\n".join(thought.text for thought in message.thinking))
    thought = _slice_with(missing, thinking, query)
    if thought:
        parts.insert(0, f"[thinking] {thought}")
    return "\n".join(filter(None, parts)) or _best_slice(found.passage, query, SLICE_BYTES)


def is_source_code(passage: str) -> bool:
    """Return whether a passage of a tool's output looks like a file or a diff that it printed."""
    lines = [line for line in passage.splitlines() if line]
    return sum(line.startswith(_CODE_LINE_STARTS) for line in lines) > CODE_LINE_SHARE * len(lines)


def _short_call(text: str, query: Query, missing: set[str]) -> str:
    if utf8_size(text) <= CALL_START_BYTES + SLICE_BYTES:
        return text
    start = truncate_to_bytes(text, CALL_START_BYTES)
    return start + GAP + _slice_with(missing.difference(terms(start)), text[len(start) :], query)


def _slice_with(wanted: set[str], text: str, query: Query) -> str:
    """Return a short slice of the text with the most of the wanted terms, or "" if it has none of them."""
    if not wanted or not text:
        return ""
    best = max(passages(text), key=lambda passage: len(wanted.intersection(terms(passage))))
    if wanted.isdisjoint(terms(best)):
        return ""
    return _best_slice(best, query, SLICE_BYTES)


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
