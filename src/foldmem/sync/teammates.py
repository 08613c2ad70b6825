"""Keeping a token that may not review from removing its teammates' pins and summaries by sync.

The audit log tells whose they are: a sync's receipt lists the ids of those that it brought.
"""

from collections.abc import Sequence

from foldmem.core.notes import Summary, block_name
from foldmem.core.records import Operation, Pin
from foldmem.formats.bundles import Record
from foldmem.notes.write import summary_id
from foldmem.store import access_log, notes, pins
from foldmem.store.open_namespace import OpenNamespace


def without_removals(
    namespace: OpenNamespace, arriving: Sequence[Record], token_id: str | None
) -> tuple[list[Record], list[str]]:
    """Return the records that remove nothing but the token's own, and the names of what the others would remove.

    With no token, nothing is its own.
    """
    pinned = {pin.id for pin in pins.pinned(namespace)}

    def is_anothers(item_id: str) -> bool:
        return not (token_id and access_log.was_added_by(namespace.db, token_id, namespace.name, item_id))

    allowed = []
    spared = []
    for record in arriving:
        names = []
        match record:
            case Pin(active=True) if record.id in pinned:
                continue  # A pin never changes, so this could only be other words in place of ours.
            case Pin(id=pin_id) | Operation(kind="unpin", subject=pin_id) if pin_id in pinned and is_anothers(pin_id):
                names.append(pin_id)
            case Operation(kind="forget"):
                for summary in _dropped_by(namespace, record):
                    if is_anothers(_id_of_summary(namespace, summary)):
                        names.append(f"summary #{block_name(summary.block)}")
        spared += names
        if not names:
            allowed.append(record)
    return allowed, spared


def _id_of_summary(namespace: OpenNamespace, summary: Summary) -> str:
    return summary_id(namespace, summary.block, summary.text)


def _dropped_by(namespace: OpenNamespace, forgetting: Operation) -> list[Summary]:
    """Return the summaries here that the operation names, and those that are built on them."""
    ids = forgetting.detail.get("ids", ())
    stored = list(notes.summaries(namespace))
    named = [summary for summary in stored if _id_of_summary(namespace, summary) in ids]
    return [summary for summary in stored if any(_covers(summary.block, each.block) for each in named)]


def _covers(outer: range, inner: range) -> bool:
    return outer.start <= inner.start and inner.stop <= outer.stop
