"""Where a transcript disagrees with what was imported before, as when two conversations have one name."""

from collections import Counter
from collections.abc import Sequence

from foldmem.core.reports import Imported
from foldmem.core.text import counted
from foldmem.core.turns import Turn
from foldmem.redaction.standard import redact
from foldmem.store import turns
from foldmem.store.open_namespace import OpenNamespace
from foldmem.transfer.transcript_writer import Arrival

_REMEDY = "If this is another conversation or an edited one, import it under a new session name or --namespace."


class Differences:
    def __init__(self, namespace: OpenNamespace) -> None:
        self.namespace = namespace
        self._left_out = Counter[str]()  # By session, as are the others.
        self._last_known: dict[str, Turn] = {}  # As it is stored, until a new turn follows it.
        self._parted_after: dict[str, int] = {}

    def see(self, batch: Sequence[Arrival], new: Sequence[Turn]) -> None:
        """A batch that has been written, and those of its turns that were new."""
        unseen = {turn.id for turn in new}
        with self.namespace.read():
            for turn in (record for record, loose in batch if loose and isinstance(record, Turn)):
                if turn.id not in unseen:
                    self._last_known[turn.session] = stored = self._stored(turn)
                    if not stored.removal and stored.text != turn.text and redact(stored.text) != redact(turn.text):
                        self._left_out[turn.session] += 1
                elif (last := self._last_known.pop(turn.session, None)) and self._stored(turn).parent != last.id:
                    self._parted_after.setdefault(turn.session, last.number)
                unseen.discard(turn.id)

    def added_to(self, report: Imported) -> Imported:
        skipped = [
            f"{counted(count, 'turn')}: session {name} has other text under the same id. {_REMEDY}"
            for name, count in self._left_out.items()
        ]
        notices = [
            f"Session {name} went on differently after turn {number:,}, so the new turns are at its end. {_REMEDY}"
            for name, number in self._parted_after.items()
        ]
        return report.plus(Imported.nothing()._replace(known=-self._left_out.total(), skipped=skipped, notices=notices))

    def _stored(self, turn: Turn) -> Turn:
        return turns.load(self.namespace, turns.span(self.namespace, turn.id))[0]
