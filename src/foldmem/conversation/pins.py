"""Pinning and unpinning, within the room that every window can spare."""

import os

from foldmem.core.errors import BadInput, NotFound
from foldmem.core.ids import make_id
from foldmem.core.limits import PIN_BYTES, PIN_COUNT
from foldmem.core.records import Pin
from foldmem.core.text import quoted, size, well_formed
from foldmem.core.times import now
from foldmem.store import pins
from foldmem.store.open_namespace import OpenNamespace


def pin(namespace: OpenNamespace, text: str) -> Pin:
    """Pinning the same text again gives the pin that has it."""
    if not text.strip():
        raise BadInput("the pin is empty. Give the text to keep in every window.")
    text = well_formed(text)
    if same := next((pin for pin in pins.active(namespace) if pin.text == text), None):
        return same
    new = Pin(make_id("pin", os.urandom(16).hex()), text, now())
    admit(namespace, new)
    return new


def admit(namespace: OpenNamespace, new: Pin) -> None:
    present = pins.active(namespace)
    used = sum(size(pin.text) for pin in present)
    if new.active and used + size(new.text) > PIN_BYTES:
        raise BadInput(
            f"pins may total {PIN_BYTES:,} bytes; {used:,} are taken, and this one is {size(new.text):,}. "
            "Shorten it, or make room with: foldmem unpin"
        )
    if new.active and len(present) >= PIN_COUNT:
        raise BadInput(f"there are {PIN_COUNT} pins, which is the limit. Make room with: foldmem unpin")
    pins.put(namespace, new)


def unpin(namespace: OpenNamespace, id_or_text: str) -> Pin:
    present = pins.pinned(namespace)
    if found := next((pin for pin in present if id_or_text in (pin.id, pin.text)), None):
        for pin in present:
            if pin.text == found.text:  # Two machines may each have pinned it.
                pins.remove(namespace, pin)
        return found
    raise NotFound(f"no pin has the id or the text {quoted(id_or_text)}. See them with: foldmem pin --list")
