"""The conditions that a search's results must meet, and testing items against them."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from foldmem.core.records import ItemKind
from foldmem.core.times import now, to_micros
from foldmem.recall import items
from foldmem.recall.items import Item
from foldmem.recall.passages import Ref, kind_of
from foldmem.store import turn_metadata
from foldmem.store.open_namespace import OpenNamespace

ALL_TIME = range(-(1 << 62), 1 << 62)


class Filter(NamedTuple):
    """The conditions that every result must meet."""

    kinds: Collection[ItemKind] | None = None
    turn_rows: Collection[int] | None = None  # The turns of one session, or of some tool calls.
    role: str | None = None
    host: str | None = None
    during: range = ALL_TIME  # In microseconds.

    def narrowed(self, namespace: OpenNamespace, refs: Iterable[Ref]) -> list[Ref]:
        """Return the items that may pass, judging without the text of any turn, in the same order."""
        kept = list(refs)
        if self.kinds is not None:
            kept = [ref for ref in kept if kind_of(ref) in self.kinds]
        if self.turn_rows is not None:
            kept = [ref for ref in kept if ref in self.turn_rows]

        needs_turn = bool(self.role or self.host)
        if not needs_turn and self.during == ALL_TIME:
            return kept
        passing = turn_metadata.matching_filters(namespace.db, kept, self.role, self.host, self.during)
        if not needs_turn:
            for ref, item in items.load_other_than_turns(namespace, kept).items():
                if to_micros(item.at) in self.during:
                    passing.add(ref)
        return [ref for ref in kept if ref in passing]

    def allows(self, item: Item) -> bool:
        """Return whether an item that `narrowed` let through does pass. Only its text tells who really spoke."""
        has_expired = item.expires is not None and item.expires <= now()
        return bool(item.text) and not has_expired and self.role in (None, item.role)
