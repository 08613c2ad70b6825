"""Making one session of orager's snapshots of it.

orager saves the whole session each time. Every few turns it replaces the older messages with a summary, so those are
only in the earlier snapshots.
"""

from collections.abc import Iterable, Iterator

from foldmem.core.fields import Fields, list_of_objects, optional
from foldmem.core.ids import id_from_content
from foldmem.core.records import Skipped
from foldmem.core.turns import Message, Turn
from foldmem.formats.archive import Record
from foldmem.formats.text_files import json_objects, numbered_lines, open_text
from foldmem.messages.parse import read_message
from foldmem.readers.content import as_summary
from foldmem.readers.foreign import FollowedSession, MovedTurn, first_time

_SUMMARY_START = "[Session summary"


def read_log(path: str, shown_as: str) -> Iterator[Record]:
    """Yield the session in a file that has a snapshot on each line."""
    with open_text(path) as file:
        yield from read_snapshots(json_objects(numbered_lines(file, shown_as)))


def read_snapshots(snapshots: Iterable[Fields]) -> Iterator[Record]:
    """Yield a session and all the turns that any of its snapshots has, unless it is in orager's trash."""
    history = _History()
    last: Fields = {}
    for last in snapshots:
        history.add(last)
    if not last:
        return
    name = str(last["sessionid"])
    if last.get("trashed"):
        yield Skipped(f"orager's session {name}, which is in its trash")
        return
    model = optional(last, "model", str) or None
    last_active = first_time(last, "updatedat", "createdat")
    yield FollowedSession(name, first_time(last, "createdat"), last_active, model=model, head=history.head)
    yield from history.turns.values()


class _History:
    """The turns of the snapshots so far. A turn's id comes from its place in the first snapshot that has it."""

    def __init__(self) -> None:
        self.turns: dict[str, Turn] = {}
        self.head: str | None = None
        self._prompt: Turn | None = None  # The latest system prompt.
        self._latest: list[Turn] = []  # The rest of the latest snapshot, as it was read, with the ids of its turns.

    def add(self, snapshot: Fields) -> None:
        """Take in the next snapshot."""
        body = _turns_in(snapshot)
        prompt = body.pop(0) if body and body[0].role == "system" else None
        repeated = _shared_start(self._latest, body)
        is_summarised = bool(body) and not repeated and _is_summary(body[0].message)
        if len(repeated) < len(self._latest) and not is_summarised:  # The session was rolled back.
            last_shared = repeated[-1] if repeated else self._prompt
            self.head = last_shared.id if last_shared else None
        if prompt and (not self._prompt or prompt.message != self._prompt.message):
            self._prompt = self._append(prompt)
        if is_summarised:
            repeated = [self._append(body[0]), *_kept(self._latest, body[1:])]

        for earlier, now in zip(repeated, body, strict=False):
            if earlier.id != now.id:
                self.turns[earlier.id] = MovedTurn(*self.turns[earlier.id])
        self._latest = repeated + [self._append(turn) for turn in body[len(repeated) :]]

    def _append(self, turn: Turn) -> Turn:
        message = as_summary(turn.message) if _is_summary(turn.message) else turn.message
        self.turns.setdefault(turn.id, turn._replace(message=message, parent=self.head))
        self.head = turn.id
        return turn


def _turns_in(snapshot: Fields) -> list[Turn]:
    """Return a snapshot's turns. They have no times, and giving them the session's keeps their ids as it grows."""
    name = str(snapshot["sessionid"])
    started = first_time(snapshot, "createdat")
    turns = []
    previous = name
    for item in list_of_objects(snapshot, "messages"):
        for message in read_message(item):
            previous = id_from_content(previous, message, started)
            turns.append(Turn(previous, name, started, message))
    return turns


def _is_summary(message: Message) -> bool:
    return message.role == "user" and message.text.startswith(_SUMMARY_START)


def _shared_start(earlier: list[Turn], later: list[Turn]) -> list[Turn]:
    """Return the earlier turns up to the first that the later ones do not repeat."""
    shared = []
    for turn, other in zip(earlier, later, strict=False):
        if turn.message != other.message:
            break
        shared.append(turn)
    return shared


def _kept(earlier: list[Turn], after_summary: list[Turn]) -> list[Turn]:
    """Return the last of the earlier turns, as many as orager has kept after its summary."""
    for start in range(len(earlier)):
        if len(_shared_start(earlier[start:], after_summary)) == len(earlier) - start:
            return earlier[start:]
    return []
