"""Following the prompts that a person types while Claude Code is at work, which wait in a queue.

One that is *dequeued* gets an ordinary row. One that is *removed* has been given to the model in mid-turn. Later
versions then write an attachment, but in 2.1.12 to 2.1.39 the row that queued it is its only record.
"""

from foldmem.core.fields import Fields
from foldmem.readers.claude_code.text import text_in

_PATIENCE = 50  # After so many rows of replies, a prompt that still seems to wait was lost, as in a crash.


class Queue:
    """The rows that queued the prompts which have no turn yet. They hold text, so they are never put in a cursor."""

    def __init__(self) -> None:
        self._waiting: list[Fields] = []
        self._removed: list[Fields] = []
        self._rows_waited = 0

    @property
    def is_empty(self) -> bool:
        """Whether no prompt is remembered."""
        return not self._waiting and not self._removed

    def apply(self, operation: Fields) -> None:
        """Take in a row of the type `queue-operation`."""
        self._rows_waited = 0
        match operation.get("operation"):
            case "enqueue":
                self._waiting.append(operation)
            case "dequeue":
                self._take(operation)
            case "remove":
                self._removed += self._take(operation)
            case "popAll":  # The person has taken them back, to edit.
                self._waiting.clear()

    def recorded(self, content: object) -> None:
        """Forget a prompt that has turned out to have a row of its own."""
        text = text_in(content).strip()
        for rows in (self._removed, self._waiting):
            for index, row in enumerate(rows):
                if text and text_in(row.get("content")).strip() == text:
                    rows[index] = {}  # It keeps its place, since a later operation may not say which prompt it means.
                    return

    def count_reply(self) -> None:
        """Note a row of a reply."""
        self._rows_waited += 1
        if self._rows_waited > _PATIENCE:
            self._waiting.clear()

    def take_removed(self) -> list[Fields]:
        """Return the rows of the prompts that the model has been given, and that nothing else records."""
        removed = [row for row in self._removed if row]
        self._removed = []
        return removed

    def _take(self, operation: Fields) -> list[Fields]:
        """Take out the prompt that an operation names, or else the first."""
        if not self._waiting:
            return []
        contents = [row.get("content") for row in self._waiting]
        named = operation.get("content")
        return [self._waiting.pop(contents.index(named) if named in contents and named else 0)]
