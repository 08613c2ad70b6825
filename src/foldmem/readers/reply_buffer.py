"""Gathering one session's rows into whole turns.

An agent writes a reply in pieces, but a stored turn never changes. So a reply is buffered until the rows so far show
it to be whole. That depends on the rows alone, never on where a read stopped. Text that may be a final reply cannot
wait, so any calls after it are the next turn.
"""

from foldmem.core.fields import IncomingMessage
from foldmem.readers.content import has_content, joined


class ReplyBuffer:
    """The reply that is being written, and the turns that are finished."""

    def __init__(self) -> None:
        self.finished: list[IncomingMessage] = []
        self.reply: IncomingMessage | None = None
        self.unanswered: list[str] = []  # The ids of the reply's calls that have no result yet.
        self._reply_key = ""
        self._piece_ids: set[str | None] = set()
        self._results: list[IncomingMessage] = []

    def add(self, turn: IncomingMessage) -> None:
        """Add a turn that is whole. It finishes the reply before it."""
        self.finish_reply()
        self.finished.append(turn)

    def add_piece(self, piece: IncomingMessage, reply_key: str, is_last: bool = False) -> None:
        """Add a piece to the reply that `reply_key` names. The first piece gives the turn its id and time."""
        if reply_key != self._reply_key:
            self.finish_reply()
        if piece.source_id in self._piece_ids:
            return
        self._reply_key = reply_key
        self._piece_ids.add(piece.source_id)
        if self.reply:
            self.reply = self.reply._replace(message=joined(self.reply.message, piece.message))
        else:
            self.reply = piece
        for call in piece.message.tool_calls:
            self.unanswered.append(call.id)
        if is_last:
            self.finish_reply()

    def add_result(self, result: IncomingMessage) -> None:
        """Add a call's result. It waits for the others, as a host runs the first call before the last is written."""
        self._results.append(result)
        self._mark_answered(result.message.tool_call_id)

    def remove_call(self, call_id: str) -> None:
        """Take a call out of the reply, as if it had never been made."""
        if self.reply:
            calls = tuple(call for call in self.reply.message.tool_calls if call.id != call_id)
            self.reply = self.reply._replace(message=self.reply.message._replace(tool_calls=calls))
        self._mark_answered(call_id)

    def finish_reply(self) -> None:
        """Move the reply, and then its results, to the finished turns."""
        if self.reply and has_content(self.reply.message):
            self.finished.append(self.reply)
        self.finished += self._results
        self.reply = None
        self.unanswered = []
        self._piece_ids = set()
        self._results = []

    def _mark_answered(self, call_id: str | None) -> None:
        self.unanswered = [other for other in self.unanswered if other != call_id]
        if not self.unanswered:
            self.finish_reply()
