"""Pins. An unpinned one keeps its id and loses its text, so an old export cannot pin it again."""

from foldmem.core.records import Pin
from foldmem.core.text import decode, encode
from foldmem.core.times import from_micros, to_micros
from foldmem.store import operations
from foldmem.store.scope import Scope


def listing(scope: Scope) -> list[Pin]:
    """Every pin, unpinned ones too, oldest first."""
    rows = scope.db.rows("SELECT id, text, at, active FROM pins WHERE namespace = ? ORDER BY at, id", scope.n)
    return [Pin(pin_id, decode(text), from_micros(at), bool(active)) for pin_id, text, at, active in rows]


def active(scope: Scope) -> list[Pin]:
    return [pin for pin in listing(scope) if pin.active]


def put(scope: Scope, pin: Pin) -> None:
    scope.db.run(
        "INSERT INTO pins VALUES (?, ?, ?, ?, ?) ON CONFLICT (namespace, id)"
        " DO UPDATE SET text = excluded.text, at = excluded.at, active = excluded.active",
        *(scope.n, pin.id, encode(pin.text), to_micros(pin.at), pin.active),
    )


def remove(scope: Scope, pin: Pin) -> None:
    put(scope, pin._replace(text="", active=False))
    operations.record(scope, "unpin", pin.id)
