"""Pinning and unpinning. Pins stand in every window, so their number and their total size are limited."""

import os

from foldmem.core.errors import BadInput, NotFound
from foldmem.core.ids import make_id
from foldmem.core.limits import PIN_BYTES, PIN_COUNT
from foldmem.core.records import Pin
from foldmem.core.text import quoted, utf8_size, well_formed
from foldmem.core.times import now
from foldmem.store import pins
from foldmem.store.open_namespace import OpenNamespace


def pin(namespace: OpenNamespace, text: str) -> Pin:
    """Pin the text and return its pin. If it is pinned already, return that pin."""
    if not text.strip():
        raise BadInput("the pin is empty. Give the text to keep in every window.")
    text = well_formed(text)
    for existing in pins.shown(namespace):
        if existing.text == text:
            return existing
    new = Pin(make_id("pin", os.urandom(16).hex()), text, now())
    add_if_it_fits(namespace, new)
    return new


def add_if_it_fits(namespace: OpenNamespace, new: Pin) -> None:
    """Store the pin, or raise `BadInput` if that would pass a limit."""
    present = pins.shown(namespace)
    used = sum(utf8_size(each.text) for each in present)
    if used + utf8_size(new.text) > PIN_BYTES:
        raise BadInput(
            f"pins may total {PIN_BYTES:,} bytes; {used:,} are taken, and this one is {utf8_size(new.text):,}. "
            "Shorten it, or make room with: foldmem unpin"
        )
    if len(present) >= PIN_COUNT:
        raise BadInput(f"there are {PIN_COUNT} pins, which is the limit. Make room with: foldmem unpin")
    pins.put(namespace, new)


def unpin(namespace: OpenNamespace, id_or_text: str) -> Pin:
    """Remove the pin that has this id or this text, and return it. Raise `NotFound` if there is none."""
    present = pins.pinned(namespace)
    found = next((each for each in present if id_or_text in (each.id, each.text)), None)
    if not found:
        raise NotFound(f"no pin has the id or the text {quoted(id_or_text)}. See them with: foldmem pin --list")
    for each in present:
        if each.text == found.text:  # Two machines may each have pinned it.
            pins.remove(namespace, each)
    return found
