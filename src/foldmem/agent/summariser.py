"""Having a model bring a session's summary up to date with the turns that have been folded."""

from collections.abc import Awaitable, Callable, Sequence
from datetime import tzinfo
from typing import NamedTuple

from foldmem.conversation import summaries
from foldmem.conversation.summaries import Summary
from foldmem.core.frames import frame, turn_label
from foldmem.core.text import truncate_to_bytes, well_formed
from foldmem.core.turns import Turn
from foldmem.messages.text import as_text
from foldmem.store import sessions, turns
from foldmem.store.open_namespace import OpenNamespace
from foldmem.window.clip import as_shown

Summariser = Callable[[str, str], Awaitable[str]]  # Takes an instruction and a text, and returns a model's reply.

BYTES_PER_WORD = 7
PIECE_BYTES = 24_000  # How much a summariser reads at once.
# It reads each turn clipped to this many characters, and with its tool calls to this many bytes.
TURN_CHARS = 1_500
TURN_BYTES = 4_000
MAX_TURNS = 500  # Of a long history that has no summary yet, only the latest are worth paying for.


class _Piece(NamedTuple):
    last: int  # The number of its last turn.
    text: str


async def extend(namespace: OpenNamespace, name: str, folded_turns: int, budget: int, summariser: Summariser) -> None:
    """Add to a session's summary those of its first `folded_turns` that it lacks. A failure keeps what was done."""
    with namespace.read():
        session = sessions.get(namespace, name)
        summary = summaries.load(namespace, session)
        start = max(summary.last if summary else 0, folded_turns - MAX_TURNS)
        if start >= folded_turns:
            return
        lacking = turns.load(namespace, turns.path(namespace, session.position, start)[: folded_turns - start])

    max_bytes = summaries.max_bytes(budget)
    words = max_bytes // BYTES_PER_WORD
    task = f"Update the summary with these turns, in at most {words} words: what was asked, done and decided."
    for piece in _pieces(lacking, namespace.settings.zone):
        so_far = summary.framed(max_bytes) if summary else ""
        reply = await summariser(task, f"{so_far}\n{piece.text}")
        first = summary.first if summary else start + 1
        summary = Summary(first, piece.last, truncate_to_bytes(well_formed(reply), max_bytes))
        summaries.save(namespace, session, summary)


def _pieces(folded: Sequence[Turn], zone: tzinfo) -> list[_Piece]:
    """Return the turns as text, in pieces that a summariser can read at once."""
    pieces: list[_Piece] = []
    for turn in folded:
        shown = truncate_to_bytes(as_text(as_shown(turn, TURN_CHARS)), TURN_BYTES)
        text = frame(turn_label(turn, zone), shown) + "\n"
        if pieces and len(pieces[-1].text) + len(text) <= PIECE_BYTES:
            text = pieces.pop().text + text
        pieces.append(_Piece(turn.number, text))
    return pieces
