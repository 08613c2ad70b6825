"""Writing records that come from elsewhere. What the namespace has already is left as it is."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from foldmem.conversation import lifecycle, placeholders, validation
from foldmem.conversation import pins as pinning
from foldmem.core.errors import BadInput
from foldmem.core.limits import NAME_CHARS
from foldmem.core.records import Checkpoint, Operation, Pin, SessionInfo, Skipped
from foldmem.core.text import counted, quoted
from foldmem.core.turns import Turn
from foldmem.recall import indexing
from foldmem.store import checkpoints, layouts, operations, pins, sessions, turns
from foldmem.store.open_namespace import OpenNamespace
from foldmem.store.sessions import SessionRow
from foldmem.store.turns import START, Position

if TYPE_CHECKING:
    from foldmem.core.reports import Imported
    from foldmem.formats.archive import Record
    from foldmem.transfer.foreign_records import Settling


# A record, and whether it is loose: a transcript's turn, which goes after its session's head, where an export's names
# its parent. Or another tool's session, whose head may have moved to any turn.
Arrival = tuple["Record", bool]


class Arrivals:
    def __init__(self, namespace: OpenNamespace, *, is_strict: bool = False) -> None:
        """`is_strict` is for a source in this store that will be gone afterwards, so nothing may be passed over."""
        self.namespace, self.settings, self.is_strict = namespace, namespace.settings, is_strict
        self.turns = self.added = 0
        self.sessions: dict[str, None] = {}
        self.new: list[Turn] = []  # Those of the last batch, as they were stored.
        self._skipped: list[str] = []
        self._awaited: dict[str, list[tuple[SessionInfo, bool]]] = {}  # Sessions, by the head that has yet to come.
        self._known: set[str] = set()
        self._heads: dict[str, SessionRow] = {}

    @cached_property
    def lasting(self) -> "Settling":
        from foldmem.transfer.foreign_records import Settling  # A hook has only turns, and starts faster without this.

        return Settling(self.namespace)

    def write(self, batch: Sequence[Arrival]) -> None:
        """One transaction. Redaction and analysis are the slow part, and are done before it."""
        arriving = [record for record, _ in batch if isinstance(record, Turn)]
        self.sessions |= dict.fromkeys(turn.session for turn in arriving)
        self.turns += len(arriving)
        with self.namespace.read():
            self._known = turns.known(self.namespace, [turn.id for turn in arriving])
        new = [
            (record, loose) for record, loose in batch if not (isinstance(record, Turn) and record.id in self._known)
        ]
        ready = [(self._cleaned(record), loose) for record, loose in new]
        analyses = [indexing.analysed_turn(record) if isinstance(record, Turn) else [] for record, _ in ready]
        with self.namespace.write():
            self._known = turns.known(
                self.namespace, [turn.id for turn in arriving]
            )  # Another import may be ahead of us.
            again = [turn for turn in arriving if turn.id in self._known]
            self.added += placeholders.fill(
                self.namespace, again, lambda message: validation.cleaned(self.namespace, message)
            )
            rows = [self._add(record, loose) for record, loose in ready]
            indexing.add_analysed(
                self.namespace, ((n, analysis) for n, analysis in zip(rows, analyses, strict=True) if n)
            )
            for head in self._heads.values():
                sessions.advance(self.namespace, head.row, head.position, head.info.last_active)
                sessions.backdate(self.namespace, head.row, head.info.started)
            if len(arriving) < len(batch):
                self.lasting.finish()
        self.new = [record for (record, _), n in zip(ready, rows, strict=True) if n and isinstance(record, Turn)]
        self._heads.clear()  # Others may move them before the next batch.

    def report(self, skipped: Sequence[str] = ()) -> "Imported":
        from foldmem.core.reports import Imported

        misplaced = [f"{counted(self.lasting.misplaced, 'summary')}, whose notes do not make a block of this tree"]
        passed = [*skipped, *self._skipped, *misplaced * bool(self.lasting.misplaced)]
        outdated, replaced = self.lasting.outdated_masters()
        passed += [f"the master context {quoted(entry.text)}: a later one is current" for entry in outdated]
        notices = [
            f"A later master context came in, and replaced {quoted(e.text)}. It is kept as {e.id}." for e in replaced
        ]
        others = dict(+self.lasting.added)
        return Imported(
            self.added, self.turns - self.added, list(self.sessions), passed, others, [self.namespace.name], notices
        )

    def _cleaned(self, record: "Record") -> "Record":
        match record:
            case Turn(removal="pruned") if not self.is_strict:
                return placeholders.from_elsewhere(record)
            case Turn():
                return record._replace(message=validation.cleaned(self.namespace, record.message))
            case SessionInfo():
                return record._replace(goal=validation.label(self.namespace, record.goal, "goal"))
            case Pin():
                return record._replace(text=validation.label(self.namespace, record.text, "pin"))
            case Checkpoint():
                return record._replace(reason=validation.label(self.namespace, record.reason, "reason"))
        return record

    def _add(self, record: "Record", loose: bool) -> int:
        """Returns the row of a new turn, and otherwise 0."""
        match record:
            case Turn():
                return 0 if record.id in self._known else self._add_turn(record, loose)
            case SessionInfo():
                self._add_session(record, loose)
            case Pin():
                self._add_pin(record)
            case Checkpoint():
                checkpoints.add(self.namespace, record)
            case Operation():
                operations.add(self.namespace, record)
            case Skipped():
                self._skipped.append(record.what)
            case _:
                self.lasting.add(record)
        return 0

    def _add_turn(self, turn: Turn, loose: bool) -> int:
        head = self._head(said := SessionInfo(turn.session, turn.at, turn.at))
        parent = head.position if loose else turns.place(self.namespace, turn.parent or "") or START
        place = turns.add(self.namespace, head.row, parent, turn)
        self._known.add(turn.id)
        self.added += 1
        if loose:
            self._move(head, place, said)
        for info, is_followed in self._awaited.pop(turn.id, ()):
            if not (is_followed and self._follow(info, place)):
                self._settle(info, place)
        return place.row

    def _add_pin(self, new: Pin) -> None:
        """Another tool may have more pins than a window has room for. Its oldest are kept, and the rest reported."""
        if not any(pin.id == new.id or pin.text == new.text != "" for pin in pins.listing(self.namespace)):
            try:
                pinning.admit(self.namespace, new)
                self.lasting.added["pin"] += new.active
            except BadInput as error:
                if self.is_strict:
                    raise
                self._skipped.append(f"the pin {quoted(new.text)}: {error}")

    def _add_session(self, info: SessionInfo, is_followed: bool) -> None:
        place = turns.place(self.namespace, info.head or "")
        if not sessions.find(self.namespace, info.name):
            sessions.add(self.namespace, info, place or START)
        if info.head and not place:
            self._awaited.setdefault(info.head, []).append((info, is_followed))
        elif place and is_followed and self._head(info).info.state != "erased":
            self._follow(info, place)

    def _follow(self, info: SessionInfo, place: Position) -> bool:
        """Put the head where the source has it, unless the session was active here since."""
        head = self._head(info)
        if head.position == place or head.info.last_active > info.last_active:
            return False
        if not turns.leads_to(self.namespace, head.position, place):
            layouts.discard(self.namespace, head)
            operations.record(self.namespace, "rewind", info.name, head=place.id, was=head.position.id)
        self._move(head, place, info)
        return True

    def _settle(self, info: SessionInfo, place: Position) -> None:
        """A session that went on both here and there becomes two."""
        head = self._head(info)
        if turns.leads_to(self.namespace, head.position, place):
            self._move(head, place, info)
        else:
            name = f"{info.name[: NAME_CHARS - 7]}@{place.id[-6:]}"
            sessions.add(self.namespace, info._replace(name=name, forked_from=info.name), place)
            self.sessions[name] = None

    def _head(self, info: SessionInfo) -> SessionRow:
        if info.name not in self._heads:
            self._heads[info.name] = sessions.find(self.namespace, info.name) or lifecycle.start(self.namespace, info)
        return self._heads[info.name]

    def _move(self, head: SessionRow, place: Position, info: SessionInfo) -> None:
        if head.info.state == "erased" != info.state:  # It has new turns, which were not erased.
            lifecycle.set_state(self.namespace, head, "open")
        started, active = min(info.started, head.info.started), max(info.last_active, head.info.last_active)
        self._heads[info.name] = SessionRow(
            head.row, head.epoch, place, info._replace(started=started, last_active=active)
        )
