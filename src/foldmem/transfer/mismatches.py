"""Noticing where a transcript disagrees with what was imported before, as when two conversations have one name."""

from collections import Counter
from collections.abc import Sequence

from foldmem.core.text import counted
from foldmem.core.turns import Turn
from foldmem.redaction.standard import redact
from foldmem.store import turns
from foldmem.store.open_namespace import OpenNamespace
from foldmem.transfer.validation import TranscriptTurn

_REMEDY = "If this is another conversation or an edited one, import it under a new session name or --namespace."


class Mismatches:
    """Compares the turns of an import with those in the store, as they are written. All counts are by session."""

    def __init__(self, namespace: OpenNamespace) -> None:
        self.namespace = namespace
        self.left_out = Counter[str]()  # Turns that were not stored, because their id has other text.
        self._last_known: dict[str, Turn] = {}  # The stored version of the latest turn, if that was not new.
        self._diverged_after: dict[str, int] = {}  # The number of the last turn that the two have in common.

    def compare(self, transcript: Sequence[TranscriptTurn], stored: Sequence[Turn]) -> None:
        """Look at turns that have just been imported, of which those in `stored` were new."""
        new = {turn.id: turn for turn in stored}
        for turn in transcript:
            if turn.id in new:
                self._compare_new(new.pop(turn.id))
            else:
                self._compare_known(turn)

    def skipped(self) -> list[str]:
        """Describe the turns that were left out."""
        return [
            f"{counted(count, 'turn')}: session {name} has other text under the same id. {_REMEDY}"
            for name, count in self.left_out.items()
        ]

    def notices(self) -> list[str]:
        """Describe the sessions that went on differently."""
        return [
            f"Session {name} went on differently after turn {number:,}, so the new turns are at its end. {_REMEDY}"
            for name, number in self._diverged_after.items()
        ]

    def _compare_new(self, turn: Turn) -> None:
        last_known = self._last_known.pop(turn.session, None)
        if last_known and turn.parent != last_known.id:
            self._diverged_after.setdefault(turn.session, last_known.number)

    def _compare_known(self, turn: TranscriptTurn) -> None:
        [ours] = turns.load(self.namespace, turns.rows_of_handle(self.namespace, turn.id))
        self._last_known[turn.session] = ours
        if ours.removal or ours.text == turn.message.text:
            return
        if redact(ours.text) != redact(turn.message.text):
            self.left_out[turn.session] += 1
