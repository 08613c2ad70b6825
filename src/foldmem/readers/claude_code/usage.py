"""Counting each of Claude Code's replies once, although every row of it repeats its token counts."""

from foldmem.core.fields import Fields, IncomingMessage
from foldmem.readers.content import has_content, token_counts, with_other_request, with_usage
from foldmem.readers.lenient import mapping, mappings, number
from foldmem.readers.row_parser import RowParser
from foldmem.readers.source_ids import checksum

_MAX_SESSIONS = 20  # Of those in one file, so many are followed at once. Each takes room in the cursor.


class ClaudeCodeUsage(RowParser):
    """The part of Claude Code's parser that gives a reply's token counts to its first turn, and to no other.

    For each session, "first_turns" in `state` has a checksum of the latest reply and the source id of its first turn.
    "counted" has the source id and the counts of the main session's latest turn that has any.
    """

    def counted(self, piece: IncomingMessage, reply_id: str, usage: Fields) -> IncomingMessage:
        """Return a piece of a reply with its counts, unless they go to an earlier turn. They grow with each piece."""
        if not usage:
            return piece
        first_turn = self._first_turn(piece, checksum([reply_id or piece.source_id, usage["input"]]))
        if piece.session == self.session and has_content(piece.message):
            self.state["counted"] = [first_turn, usage]
        buffered = self.buffers[piece.session].reply
        if first_turn in (piece.source_id, buffered and buffered.source_id):
            return piece._replace(message=with_usage(piece.message, usage))
        self.report_usage(first_turn, usage)
        return piece

    def count_empty_reply(self, session: str) -> None:
        """If the buffered reply is ending before its first word, and so gives no turn, count it with the one before."""
        reply = self.buffers[session].reply
        if not reply or has_content(reply.message) or session != self.session or "counted" not in self.state:
            return
        source_id, usage = self.state["counted"]
        if interrupted := mapping(reply.message.meta).get("usage"):
            self.state["counted"] = [source_id, with_other_request(usage, interrupted)]
            self.report_usage(*self.state["counted"])

    def forget_replies(self) -> None:
        """Take whatever comes next for a new reply. Some gateways give every reply the same id."""
        self.state.pop("first_turns", None)

    def _first_turn(self, piece: IncomingMessage, reply: str) -> str:
        latest: dict[str, list[str]] = dict(self.state.get("first_turns", {}))
        latest_reply, first_turn = latest.pop(checksum(piece.session), ("", ""))
        if latest_reply != reply:
            self.count_empty_reply(piece.session)
            first_turn = piece.source_id or ""
            latest[checksum(piece.session)] = [reply, first_turn]
            self.state["first_turns"] = dict(list(latest.items())[-_MAX_SESSIONS:])
        return first_turn


def usage_of(body: Fields) -> Fields:
    """Return the counts in a row's message. The provider reports a compaction that it made itself beside them."""
    reported = mapping(body.get("usage"))
    usage = _counts(reported)
    for step in mappings(reported.get("iterations")):
        if step.get("type") == "compaction":
            usage = with_other_request(usage, _counts(step))
    return usage


def _counts(usage: Fields) -> Fields:
    cached = number(usage.get("cache_read_input_tokens"))
    written = number(usage.get("cache_creation_input_tokens"))
    return token_counts(
        number(usage.get("input_tokens")) + written + cached,
        cached,
        number(usage.get("output_tokens")),
        cache_write=written,
        cache_write_1h=number(mapping(usage.get("cache_creation")).get("ephemeral_1h_input_tokens")),
        thinking=number(mapping(usage.get("output_tokens_details")).get("thinking_tokens")),
    )
