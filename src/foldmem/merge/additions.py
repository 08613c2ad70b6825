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
from foldmem.store.open_namespace import Scope
from foldmem.store.turns import START, Place
from foldmem.sync.outbox import block_of


class Early(BadInput):
    """A bundle builds on another that has not come yet."""


def place_of(scope: Scope, turn_id: str | None) -> Place:
    if not (place := turns.place(scope, turn_id) if turn_id else START):
        raise Early(f"this bundle builds on {turn_id}, which has not come yet.")
    return place


def add_turns(scope: Scope, arriving: Sequence[Turn]) -> list[Turn]:
    """Those that are new. No head moves."""
    known, erased = turns.known(scope, [turn.id for turn in arriving]), operations.named_by(scope, "erase")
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
        homes[turn.session] = homes.get(turn.session) or _home(scope, turn)
        added[turns.add(scope, homes[turn.session], place_of(scope, turn.parent), turn).n] = turn
    indexing.add_analysed(scope, ((n, indexing.analysed_turn(turn)) for n, turn in added.items()))
    return list(added.values())


def join_turns(scope: Scope, arriving: Sequence[Turn]) -> Iterator[str]:
    """Two stores may each have captured or imported one turn. Yields the ids of those that we know better."""
    erased_sessions = {head.info.name for head in sessions.listing(scope) if head.info.state == "erased"}

    def filing(turn: Turn) -> tuple[object, ...]:
        return turn.session in erased_sessions, turn.at, turn.session, turn.priority

    placeholders.fill(scope, arriving)
    rows = [place_of(scope, turn.id).n for turn in arriving]
    for (n, ours), theirs in zip(turns.stream(scope, rows), arriving, strict=True):
        if filing(theirs) < filing(ours):
            turns.refile(scope, n, _home(scope, theirs), theirs)
        if filing(ours) < filing(theirs) or ours.removal == "erased" != theirs.removal:
            yield ours.id


def add_notes(scope: Scope, arriving: Sequence[Note], blocks: Sequence[Block]) -> list[Note | Block]:
    """Those that are new. A summary is kept only if the very notes that it describes make a block here too."""
    erased, forgotten = operations.named_by(scope, "erase"), operations.named_by(scope, "forget")
    added: list[Note | Block] = []
    rows = []
    for note in arriving:
        if not notes.with_id(scope, note.id):
            added.append(
                note := note._replace(number=notes.count(scope), text=ERASED if note.id in erased else note.text)
            )
            rows.append(ref_of("note", notes.add(scope, note)))
    indexing.add(scope, rows)
    for block in blocks:
        first = notes.with_id(scope, block.first)
        span = range(first.number, min(first.number + block.size, notes.count(scope))) if first else range(0)
        is_whole = is_in_tree(span) and block_of(scope, span, block.text) == block
        if is_whole and summary_id(scope, span, block.text) not in forgotten and not _has_erased(scope, span):
            added += [block] * notes.add_summary(scope, span, block.text)
    return added


def forgotten(scope: Scope) -> list[Trace]:
    """The summaries here that another store has dropped."""
    ids = operations.named_by(scope, "forget")
    doomed = [each for each in notes.summaries(scope) if summary_id(scope, each.block, each.text) in ids]
    return [(str(each.block), partial(notes.drop_summaries_over, scope, each.block)) for each in doomed]


def _home(scope: Scope, turn: Turn) -> int:
    """A session's own record follows its turns."""
    head = sessions.find(scope, turn.session) or sessions.add(scope, SessionInfo(turn.session, turn.at, turn.at))
    return head.n


def _has_erased(scope: Scope, span: range) -> bool:
    return any(note.text == ERASED for note in notes.numbered(scope, span).values())
