"""Storing pins. An unpinned one loses its text but keeps its id, so that an old export cannot pin it again."""

from foldmem.core.limits import PIN_BYTES, PIN_COUNT
from foldmem.core.records import Pin
from foldmem.core.text import decode, encode, utf8_size
from foldmem.core.times import from_micros, to_micros
from foldmem.store import changes, operations
from foldmem.store.open_namespace import OpenNamespace


def listing(namespace: OpenNamespace) -> list[Pin]:
    """Return every pin, unpinned ones too, oldest first."""
    select = "SELECT id, text, at, active FROM pins WHERE namespace = ? ORDER BY at, id"
    found = namespace.db.rows(select, namespace.row)
    return [Pin(pin_id, decode(text), from_micros(at), bool(is_active)) for pin_id, text, at, is_active in found]


def pinned(namespace: OpenNamespace) -> list[Pin]:
    """Return the pins that have not been unpinned, oldest first."""
    return [pin for pin in listing(namespace) if pin.active]


def shown(namespace: OpenNamespace) -> list[Pin]:
    """Return the pins that go into windows, oldest first, and each text only once.

    Two machines may together pin more than the limits allow. The latest pins are then left out until there is room.
    """
    by_text: dict[str, Pin] = {}
    total_bytes = 0
    for pin in pinned(namespace):
        if pin.text in by_text:
            continue
        total_bytes += utf8_size(pin.text)
        if total_bytes > PIN_BYTES or len(by_text) == PIN_COUNT:
            break
        by_text[pin.text] = pin
    return list(by_text.values())


def find(namespace: OpenNamespace, pin_id: str) -> Pin | None:
    """Return the pin with this id, even if it is unpinned, or None."""
    for pin in listing(namespace):
        if pin.id == pin_id:
            return pin
    return None


def put(namespace: OpenNamespace, pin: Pin) -> None:
    """Store a pin, replacing any with the same id."""
    upsert = """
        INSERT INTO pins (namespace, id, text, at, active) VALUES (?, ?, ?, ?, ?)
        ON CONFLICT (namespace, id) DO UPDATE SET text = excluded.text, at = excluded.at, active = excluded.active
    """
    namespace.db.run(upsert, namespace.row, pin.id, encode(pin.text), to_micros(pin.at), pin.active)
    changes.touch(namespace, "pin", pin.id)


def remove(namespace: OpenNamespace, pin: Pin) -> None:
    """Unpin a pin and erase its text, and record an operation so that other stores do the same."""
    put(namespace, pin._replace(text="", active=False))
    operations.record(namespace, "unpin", pin.id)
