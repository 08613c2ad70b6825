"""Adding another store's turns, notes and summaries: the things that are written once."""

from collections.abc import Iterator, Sequence
from functools import partial

from foldmem.conversation import placeholders
from foldmem.core.errors import BadInput
from foldmem.core.notes import Note, is_in_tree
from foldmem.core.records import SessionInfo
from foldmem.core.text import ERASED
from foldmem.core.turns import Turn
from foldmem.formats.bundles import Block
from foldmem.maintenance.erase_derived import Trace
from foldmem.notes.write import summary_id
from foldmem.recall import indexing
from foldmem.recall.passages import ref_of
from foldmem.store import notes, operations, sessions, turns
from foldmem.store.open_namespace import OpenNamespace
from foldmem.store.turns import START, Position
from foldmem.sync.outbox import block_of


class Early(BadInput):
    """A bundle builds on another that has not come yet."""


def place_of(namespace: OpenNamespace, turn_id: str | None) -> Position:
    if not (place := turns.place(namespace, turn_id) if turn_id else START):
        raise Early(f"this bundle builds on {turn_id}, which has not come yet.")
    return place


def add_turns(namespace: OpenNamespace, arriving: Sequence[Turn]) -> list[Turn]:
    """Those that are new. No head moves."""
    known, erased = turns.known(namespace, [turn.id for turn in arriving]), operations.named_by(namespace, "erase")
    added: dict[int, Turn] = {}
    homes: dict[str, int] = {}
    for turn in arriving:
        if turn.id in known:
            continue
        known.add(turn.id)
        if turn.id in erased:
            turn = turn._replace(message=turn.message.stub("erased"), removal="erased")
        elif turn.removal == "pruned":
            turn = placeholders.from_elsewhere(turn)
        homes[turn.session] = homes.get(turn.session) or _home(namespace, turn)
        added[turns.add(namespace, homes[turn.session], place_of(namespace, turn.parent), turn).row] = turn
    indexing.add_analysed(namespace, ((n, indexing.analysed_turn(turn)) for n, turn in added.items()))
    return list(added.values())


def join_turns(namespace: OpenNamespace, arriving: Sequence[Turn]) -> Iterator[str]:
    """Two stores may each have captured or imported one turn. Yields the ids of those that we know better."""
    erased_sessions = {head.info.name for head in sessions.listing(namespace) if head.info.state == "erased"}

    def filing(turn: Turn) -> tuple[object, ...]:
        return turn.session in erased_sessions, turn.at, turn.session, turn.priority

    placeholders.fill(namespace, arriving)
    rows = [place_of(namespace, turn.id).row for turn in arriving]
    for (n, ours), theirs in zip(turns.stream(namespace, rows), arriving, strict=True):
        if filing(theirs) < filing(ours):
            turns.refile(namespace, n, _home(namespace, theirs), theirs)
        if filing(ours) < filing(theirs) or ours.removal == "erased" != theirs.removal:
            yield ours.id


def add_notes(namespace: OpenNamespace, arriving: Sequence[Note], blocks: Sequence[Block]) -> list[Note | Block]:
    """Those that are new. A summary is kept only if the very notes that it describes make a block here too."""
    erased, forgotten = operations.named_by(namespace, "erase"), operations.named_by(namespace, "forget")
    added: list[Note | Block] = []
    rows = []
    for note in arriving:
        if not notes.with_id(namespace, note.id):
            added.append(
                note := note._replace(number=notes.count(namespace), text=ERASED if note.id in erased else note.text)
            )
            rows.append(ref_of("note", notes.add(namespace, note)))
    indexing.add(namespace, rows)
    for block in blocks:
        first = notes.with_id(namespace, block.first)
        span = range(first.number, min(first.number + block.size, notes.count(namespace))) if first else range(0)
        is_whole = is_in_tree(span) and block_of(namespace, span, block.text) == block
        if is_whole and summary_id(namespace, span, block.text) not in forgotten and not _has_erased(namespace, span):
            added += [block] * notes.add_summary(namespace, span, block.text)
    return added


def forgotten(namespace: OpenNamespace) -> list[Trace]:
    """The summaries here that another store has dropped."""
    ids = operations.named_by(namespace, "forget")
    doomed = [each for each in notes.summaries(namespace) if summary_id(namespace, each.block, each.text) in ids]
    return [(str(each.block), partial(notes.drop_summaries_over, namespace, each.block)) for each in doomed]


def _home(namespace: OpenNamespace, turn: Turn) -> int:
    """A session's own record follows its turns."""
    head = sessions.find(namespace, turn.session) or sessions.add(
        namespace, SessionInfo(turn.session, turn.at, turn.at)
    )
    return head.row


def _has_erased(namespace: OpenNamespace, span: range) -> bool:
    return any(note.text == ERASED for note in notes.numbered(namespace, span).values())
