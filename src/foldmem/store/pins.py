"""Pins. An unpinned one keeps its id and loses its text, so an old export cannot pin it again."""

from itertools import accumulate

from foldmem.core.limits import PIN_BYTES, PIN_COUNT
from foldmem.core.records import Pin
from foldmem.core.text import decode, encode, size
from foldmem.core.times import from_micros, to_micros
from foldmem.store import changes, operations
from foldmem.store.open_namespace import OpenNamespace


def listing(namespace: OpenNamespace) -> list[Pin]:
    """Every pin, unpinned ones too, oldest first."""
    rows = namespace.db.rows("SELECT id, text, at, active FROM pins WHERE namespace = ? ORDER BY at, id", namespace.row)
    return [Pin(pin_id, decode(text), from_micros(at), bool(active)) for pin_id, text, at, active in rows]


def pinned(namespace: OpenNamespace) -> list[Pin]:
    return [pin for pin in listing(namespace) if pin.active]


def active(namespace: OpenNamespace) -> list[Pin]:
    """Those that go into windows. Two machines may together pin more than fits: the latest then wait for room."""
    distinct = sorted({pin.text: pin for pin in reversed(pinned(namespace))}.values(), key=lambda pin: (pin.at, pin.id))
    totals = accumulate(size(pin.text) for pin in distinct)
    return [pin for pin, total in zip(distinct[:PIN_COUNT], totals, strict=False) if total <= PIN_BYTES]


def find(namespace: OpenNamespace, pin_id: str) -> Pin | None:
    return next((pin for pin in listing(namespace) if pin.id == pin_id), None)


def put(namespace: OpenNamespace, pin: Pin) -> None:
    namespace.db.run(
        "INSERT INTO pins VALUES (?, ?, ?, ?, ?) ON CONFLICT (namespace, id)"
        " DO UPDATE SET text = excluded.text, at = excluded.at, active = excluded.active",
        *(namespace.row, pin.id, encode(pin.text), to_micros(pin.at), pin.active),
    )
    changes.touch(namespace, "pin", pin.id)


def remove(namespace: OpenNamespace, pin: Pin) -> None:
    put(namespace, pin._replace(text="", active=False))
    operations.record(namespace, "unpin", pin.id)
