"""Writing what a model gets in place of its folded turns: the map, the brief, the pins, and how to unfold."""

import re
import shlex
from collections.abc import Sequence

from foldmem.briefing.brief import brief_part
from foldmem.briefing.part import Part
from foldmem.briefing.recovery import OTHER_WORK
from foldmem.core.text import well_formed
from foldmem.core.tokens import BYTES_PER_TOKEN
from foldmem.core.turns import Turn
from foldmem.folding.history import PROXY, Caller
from foldmem.folding.storing import Stored
from foldmem.store import injections, pins, rewound
from foldmem.store.open_namespace import OpenNamespace
from foldmem.window.layout import Layout
from foldmem.window.render import pins_frame

BRIEF_SHARE = 0.03  # Of the budget.
HINT_TOKENS = 100


def as_quotable(namespace: OpenNamespace, turns: Sequence[Turn]) -> list[Turn]:
    """Return the turns, with those that the user muted or rewound passing for erased, so that no map quotes them."""
    with namespace.read():
        withheld = injections.muted(namespace) | rewound.ids(namespace)
    return [turn._replace(removal="erased") if turn.id in withheld else turn for turn in turns]


def background(stored: Stored, caller: Caller, budget: int) -> Part:
    """Return the pins and, for a host that was briefed in the turns that are now folded, the brief."""
    namespace = stored.namespace
    with namespace.read():
        muted = injections.muted(namespace)
        pinned = [pin for pin in pins.shown(namespace) if pin.id not in muted]
    text = pins_frame([pin.text for pin in pinned])
    reasons = {pin.id: "pinned" for pin in pinned}
    if caller.host == PROXY:
        return Part(text, reasons)
    max_bytes = int(BRIEF_SHARE * budget) * BYTES_PER_TOKEN
    brief = brief_part(namespace, stored.session.info.name, max_bytes, {*muted, *reasons}, OTHER_WORK)
    return Part(f"{brief.text}\n{text}".strip(), brief.reasons | reasons)


def whole_text(stored: Stored, caller: Caller, inherited: str, layout: Layout, background: str) -> str:
    """Return the inherited turns' map, the layout's, the background, and the very call that unfolds the first fold."""
    inherited_handle = re.search(r"(?m)^fold_\w+", inherited)
    handle = inherited_handle[0] if inherited_handle else layout.folds[0].handle
    how = "run: " + shlex.join(["foldmem", "unfold", handle, "--namespace", stored.namespace.name])
    if caller.unfold_call:
        how = f"call {caller.unfold_call.replace('HANDLE', handle)}\nWithout that tool, {how}"
    hint = (
        "The earlier turns of this conversation are folded, and their exact text is kept. Unfold them when you need "
        f"more than the map says, with any handle. For the first, {how}"
    )
    frames = [message.text for message in layout.messages()]
    return well_formed("\n".join(filter(None, [inherited, *frames, background, hint])))
