"""A recap of a session, for a model that has lost it in a compaction or is taking it over from another.

A recap is a map of folds over all of the session's turns, its latest request, and a line on how to unfold.
"""

from collections.abc import Collection
from contextlib import suppress

from foldmem.briefing.part import Part, empty_part
from foldmem.core.errors import StoreError
from foldmem.core.frames import frame, turn_label
from foldmem.core.text import truncate_to_bytes, utf8_size
from foldmem.core.turns import Turn
from foldmem.recall.requests import latest_requests
from foldmem.store import layouts, sessions, turns
from foldmem.store.database import batched
from foldmem.store.open_namespace import OpenNamespace
from foldmem.store.sessions import SessionRow
from foldmem.window.digest import digest_of
from foldmem.window.fold_map import fold_map
from foldmem.window.folds import Fold, split
from foldmem.window.layout import Layout

HINT = "The exact earlier text is kept. Give a handle to foldmem's unfold tool, or run: foldmem unfold HANDLE"

MAP_TOKENS = 990
SMALL_RECAP_BYTES = 6_000  # A recap with less room than this gets a map of half the size.
# A short session gets a short map: this many tokens, and one more for each eight of the session's own.
MAP_BASE_TOKENS = 100
SESSION_TOKENS_PER_MAP_TOKEN = 8

# The size of a fold when it is first made. Old ones are merged into larger ones.
MIN_FOLD_TOKENS = 400
MAX_FOLD_TOKENS = 6_600
TURNS_AT_ONCE = 5_000  # A long session is folded in pieces, to bound memory.

QUOTE_OVERHEAD_BYTES = 400  # For a quote's frame, its label, and the line that says where the rest is.


def recap(
    namespace: OpenNamespace, session: str, max_bytes: int, muted: Collection[str], *, with_last_turn: bool = False
) -> Part:
    """Return a recap of the session in about `max_bytes`, or an empty part if the session has no turns."""
    with namespace.read():
        row = sessions.find(namespace, session)
        if row is None or row.position.number == 0:
            return empty_part()
        to_quote = _turns_to_quote(namespace, row.position, with_last_turn)
    to_quote = {label: turn for label, turn in to_quote.items() if turn.text and turn.id not in muted}

    folds = _without_muted(namespace, row, _folds(namespace, row), muted)
    folds, map_text = fold_map(folds, _map_tokens(row, max_bytes))
    if utf8_size(map_text) > max_bytes:
        folds = []
        map_text = ""

    quotes = _quotes(to_quote, max_bytes - utf8_size(map_text) - utf8_size(HINT))
    reasons = dict.fromkeys(quotes, "where the session stood")
    for fold in folds:
        reasons[fold.handle] = "in the map of folds"
    text = "\n".join(filter(None, [map_text, *quotes.values(), HINT]))
    return Part(text, reasons)


def _map_tokens(session: SessionRow, max_bytes: int) -> int:
    limit = MAP_TOKENS if max_bytes >= SMALL_RECAP_BYTES else MAP_TOKENS // 2
    return min(limit, MAP_BASE_TOKENS + session.position.total_tokens // SESSION_TOKENS_PER_MAP_TOKEN)


def _folds(namespace: OpenNamespace, session: SessionRow) -> list[Fold]:
    """Return folds that cover all of a session's turns. They are saved, so the next recap reads only newer turns."""
    with namespace.read():
        saved = layouts.load(namespace, session, layouts.RECAP_KEY)
        folds = list(Layout.loads(saved).folds) if saved else []
        new_rows = turns.path(namespace, session.position, folds[-1].last if folds else 0)
        for rows in batched(new_rows, TURNS_AT_ONCE):
            new_folds = split(turns.load(namespace, rows), MIN_FOLD_TOKENS, MAX_FOLD_TOKENS)
            folds, _ = fold_map([*folds, *new_folds], MAP_TOKENS)
    if new_rows:
        layout = Layout(session.position.number, tuple(folds))
        with suppress(StoreError), namespace.write():  # It is only a cache, so a read-only store still has recaps.
            layouts.save(namespace, session, layouts.RECAP_KEY, session.position.total_tokens, layout.dumps())
    return folds


def _without_muted(
    namespace: OpenNamespace, session: SessionRow, folds: list[Fold], muted: Collection[str]
) -> list[Fold]:
    """Return the folds, with a new digest for each one that covers a muted turn and so may quote it."""
    with namespace.read():
        muted_numbers = _muted_turn_numbers(namespace, session, muted)
        cleaned = []
        for fold in folds:
            if any(fold.first <= number <= fold.last for number in muted_numbers):
                fold = _digested_again(namespace, fold, muted)
            cleaned.append(fold)
    return cleaned


def _muted_turn_numbers(namespace: OpenNamespace, session: SessionRow, muted: Collection[str]) -> list[int]:
    numbers_by_row = {}
    for item_id in muted:
        position = turns.position_of(namespace, item_id)
        if position:
            numbers_by_row[position.row] = position.number
    if not numbers_by_row:
        return []
    return [numbers_by_row[row] for row in turns.path(namespace, session.position) if row in numbers_by_row]


def _digested_again(namespace: OpenNamespace, fold: Fold, muted: Collection[str]) -> Fold:
    """Return the fold with the digest that it would have if its muted turns were erased."""
    covered = turns.load(namespace, turns.rows_of_handle(namespace, fold.handle))
    visible = [turn._replace(removal="erased") if turn.id in muted else turn for turn in covered]
    return fold._replace(digest=digest_of(visible))


def _turns_to_quote(namespace: OpenNamespace, last: turns.Position, with_last_turn: bool) -> dict[str, Turn]:
    """Return the turns that show where a session stood, by the label that each is quoted under."""
    requests = latest_requests(namespace, last)  # Two, if the latest is only small talk such as "go on".
    labelled = {}
    if len(requests) > 1:
        labelled["earlier request"] = requests[0]
    if requests:
        labelled["latest request"] = requests[-1]
    if with_last_turn and all(request.id != last.id for request in requests):
        labelled["last turn"] = turns.load(namespace, [last.row])[0]
    return labelled


def _quotes(labelled: dict[str, Turn], max_bytes: int) -> dict[str, str]:
    """Return each turn in a frame, by id and in the order given. What a short turn leaves goes to the longer ones."""
    shortest_first = sorted(labelled, key=lambda label: utf8_size(labelled[label].text))
    bytes_left = max_bytes
    quotes = {}
    for done, label in enumerate(shortest_first):
        turn = labelled[label]
        share = bytes_left // (len(labelled) - done) - QUOTE_OVERHEAD_BYTES
        if share > 0:
            quotes[turn.id] = frame(f"{label}: {turn_label(turn)}", _shortened(turn, share))
            bytes_left -= utf8_size(quotes[turn.id]) + len("\n")
    return {turn.id: quotes[turn.id] for turn in labelled.values() if turn.id in quotes}


def _shortened(turn: Turn, max_bytes: int) -> str:
    if utf8_size(turn.text) <= max_bytes:
        return turn.text
    return f"{truncate_to_bytes(turn.text, max_bytes)}\n[the rest is in {turn.id}]"
