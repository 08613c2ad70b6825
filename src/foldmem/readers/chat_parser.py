"""The base class for parsing a transcript whose rows are whole messages, so that no reply has to be gathered."""

from collections.abc import Iterable, Iterator

from foldmem.core.turns import Message
from foldmem.readers.base import Batch
from foldmem.readers.content import has_content
from foldmem.readers.jsonl_tail import read_lines
from foldmem.readers.lenient import mapping, short_name, string
from foldmem.readers.row_parser import RowParser
from foldmem.readers.source_ids import checksum, is_unique


class ChatParser(RowParser):
    """A subclass names its `host`, and in `parse` gives each row's messages to `add`."""

    @classmethod
    def read(cls, path: str, cursor: str | None, _session: str | None, ended: bool) -> Iterator[Batch]:
        """Yield what is new in a file of JSON Lines since `cursor`."""
        return read_lines(cls, path, cursor, ended)

    def add(self, source_id: str, messages: Iterable[Message], session: str | None = None) -> None:
        """Add a row's messages: any number of results, and at most one other. An empty one is left out."""
        session = session or self.session
        for message in messages:
            if message.role == "tool":
                self.buffers[session].add(self.incoming(message, f"{source_id}/{message.tool_call_id}", session))
            elif has_content(message):
                self.buffers[session].add(self.incoming(message, source_id, session))
            meta = mapping(message.meta)
            if session == self.session and not meta.get("compaction"):
                usage = mapping(meta.get("usage"))
                self.remember(model=meta.get("model"), used_tokens=usage.get("input", 0) + usage.get("output", 0))

    def source_id(self, own_id: object, content: object) -> str:
        """Return the id for a row's messages. Call it once a row, after `remember_time`.

        A fork's copy of a row gets the same id as the row, if the agent gave the row one.
        """
        if is_unique(string(own_id)):
            return string(own_id)
        if string(own_id) and "at" in self.state:
            return f"{own_id}@{self.state['at']}#{checksum(content)}"
        self.state["rows"] = self.state.get("rows", 0) + 1
        return f"{self.session}:{self.state['rows']}#{checksum(content)}"

    def follow(self, row_id: object, parent_id: object, *, is_request: bool) -> None:
        """Add a row of a tree to the trail. One whose parent is not the last row takes back what came between."""
        key = short_name(row_id)
        parent = short_name(parent_id)
        if not key or key in self.trail.steps:
            return
        if parent and parent == self.state.get("last_row"):
            self.state["is_chained"] = True
        elif parent:
            self.trail.go_back_to(self.trail.steps.get(parent, self.trail.latest))
        elif self.state.get("is_chained"):  # In a file that names no parents, a row without one is no new root.
            self.trail.go_back_to(self.trail.start)
        self.trail.advance(key, is_request=is_request)
        self.state["last_row"] = key
