"""Counting each of Codex's requests once, although it reports most of them twice, and some again later."""

from foldmem.core.fields import Fields
from foldmem.readers.content import token_counts, with_other_request
from foldmem.readers.lenient import mapping, number
from foldmem.readers.row_parser import RowParser


class CodexUsage(RowParser):
    """The part of Codex's parser that gives replies their token counts.

    Counts come after their reply, which cannot wait for them. So `state` has the latest reply's source id as "reply",
    and its counts so far as "usage". Counts that found no reply without any wait for the next, as "spare".
    """

    def __init__(self, path: str, state: Fields) -> None:
        super().__init__(path, state)
        self.latest_meta: Fields = {}  # That of the latest reply, to which its counts are added in place.

    def start_reply(self, source_id: str, meta: Fields) -> None:
        """Make this the reply that the next counts belong to."""
        self.latest_meta = meta
        self.state.update(reply=source_id, usage=None)
        self._set_usage(self.state.pop("spare", None))

    def add_record(self, record: Fields) -> None:
        """Take in a `token_usage_record`. A version that writes these writes one for each request."""
        self.state["has_records"] = True
        self._add_request(mapping(record.get("usage")))

    def add_count(self, info: Fields) -> None:
        """Take in the `info` of a `token_count` event. It tells of a new request only if its total has changed."""
        latest = mapping(info.get("last_token_usage"))
        total = number(mapping(info.get("total_token_usage")).get("total_tokens"))
        is_new = total != self.state.get("total") if total else not self.state.get("usage")
        self.remember(total=total, used_tokens=_context_tokens(latest))
        if is_new and "has_records" not in self.state:
            self._add_request(latest)

    def settle_usage(self) -> None:
        """Count a request that has left no turn, such as a compaction by the provider, with the latest reply."""
        if self.state.get("usage") and "spare" in self.state:
            self._set_usage(with_other_request(self.state["usage"], self.state.pop("spare")))

    def _add_request(self, reported: Fields) -> None:
        self.remember(used_tokens=_context_tokens(reported))
        usage = token_counts(
            number(reported.get("input_tokens")),
            number(reported.get("cached_input_tokens")),
            number(reported.get("output_tokens")),
            cache_write=number(reported.get("cache_write_input_tokens")),
            thinking=number(reported.get("reasoning_output_tokens")),
        )
        if not usage:
            return
        self.settle_usage()
        if "reply" in self.state and not self.state["usage"]:
            self._set_usage(usage)
        else:
            self.state["spare"] = usage

    def _set_usage(self, usage: Fields | None) -> None:
        if usage:
            self.state["usage"] = self.latest_meta["usage"] = usage
            self.report_usage(self.state["reply"], usage)


def _context_tokens(reported: Fields) -> int:
    in_and_out = number(reported.get("input_tokens")) + number(reported.get("output_tokens"))
    return number(reported.get("total_tokens")) or in_and_out
