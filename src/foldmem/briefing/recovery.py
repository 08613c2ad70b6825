"""What a model is told after a compaction: the pins, a recap of its session, and in any room that is left the brief."""

from collections.abc import Callable, Collection, Sequence

from foldmem.briefing.brief import brief_part
from foldmem.briefing.part import Part
from foldmem.briefing.recap import recap
from foldmem.core.text import to_json, utf8_size, well_formed
from foldmem.store import pins
from foldmem.store.open_namespace import OpenNamespace
from foldmem.window.render import pins_frame

OTHER_WORK = ("recent sessions", "unfinished")  # A model that has just lost its own task could take these for it.


def recovery_part(
    namespace: OpenNamespace,
    session: str,
    max_bytes: int,
    muted: Collection[str],
    pins_fit: Callable[[Sequence[str]], bool],
) -> Part:
    """Return the text that lets a model go on with its session. Only the pins may take it past `max_bytes`."""
    pinned = _pins_part(namespace, muted, pins_fit)
    part = _joined(pinned, recap(namespace, session, max_bytes - utf8_size(pinned.text), muted))
    left_out = {*muted, *part.reasons}
    brief = brief_part(namespace, session, max_bytes - utf8_size(part.text), left_out, OTHER_WORK)
    return _joined(part, brief)


def _pins_part(namespace: OpenNamespace, muted: Collection[str], pins_fit: Callable[[Sequence[str]], bool]) -> Part:
    """Return the pins, less as many of the longest as it takes for `pins_fit` to accept the rest."""
    with namespace.read():
        kept = [pin for pin in pins.shown(namespace) if pin.id not in muted]
    while kept and not pins_fit([pin.text for pin in kept]):
        # Length is measured in JSON, in which the text travels. Escapes can make a short pin the longest.
        kept.remove(max(kept, key=lambda pin: utf8_size(to_json(well_formed(pin.text)))))
    return Part(pins_frame([pin.text for pin in kept]), {pin.id: "pinned" for pin in kept})


def _joined(first: Part, second: Part) -> Part:
    return Part(f"{first.text}\n{second.text}".strip(), first.reasons | second.reasons)
