"""Completing an id or a session's name from its start. Call these inside a transaction."""

import re
from collections.abc import Sequence

from foldmem.core.errors import NotFound
from foldmem.core.ids import HANDLE_KINDS, ID_DIGITS, RECORD_KINDS, fold_handle
from foldmem.core.limits import NAME_CHARS
from foldmem.core.text import quoted
from foldmem.store import prefixes, sessions
from foldmem.store.open_namespace import OpenNamespace

MIN_DIGITS = 4
MAX_NAMED = 3  # How many of the things that a prefix fits are named in the error.

_KINDS = "|".join((*HANDLE_KINDS, *RECORD_KINDS))
_CUT_ID = rf"(?P<kind>{_KINDS})_(?P<digits>[0-9a-f]{{{MIN_DIGITS},{ID_DIGITS}}})"


def is_cut_id(text: str) -> bool:
    """Return whether the text has the shape of an id, or of the start of one."""
    return bool(re.fullmatch(_CUT_ID, text))


def whole_id(namespace: OpenNamespace, text: str) -> str:
    """Return the id or handle that starts like this. Raise NotFound if several do. Other text is returned as it is."""
    cut = re.fullmatch(_CUT_ID, text.strip().lower()) if isinstance(text, str) else None
    if not cut:
        return text
    if cut["kind"] == "fold":
        return _only(text, _fold_handles(namespace, cut["digits"]))
    if len(cut["digits"]) == ID_DIGITS:
        return text
    found = prefixes.ids(namespace, cut["kind"], cut["digits"], MAX_NAMED)
    if not found and cut["kind"] == "fact":  # Facts about the user are shown with the project's.
        found = prefixes.ids(namespace.user(), "fact", cut["digits"], MAX_NAMED)
    if not found:
        raise NotFound(f"namespace {namespace.name} has no {cut[0]}. Check the id, and --namespace.")
    return _only(text, found)


def whole_name(namespace: OpenNamespace, text: str, *, hosted_only: bool = False) -> str:
    """Return the name of the session that starts like this. Raise NotFound if several do, and the text if none does."""
    if not text.strip() or len(text) > NAME_CHARS or not text.isprintable() or sessions.find(namespace, text):
        return text
    names = prefixes.session_names(namespace, text, hosted_only)
    if not names:
        return text
    # A session's sub-agents and branches are named after it, and are not meant unless they are named.
    offshoots = (f"{names[0]}/", f"{names[0]}@")
    return _only(text, [name for name in names if not name.startswith(offshoots)])


def _fold_handles(namespace: OpenNamespace, digits: str) -> list[str]:
    """Return the known folds whose handles start like this: whole sessions, and the folds in saved windows.

    Any span of turns is a fold, and only the end of its handle tells its length. So the others cannot be completed.
    """
    from foldmem.window.layout import Layout

    handles: set[str] = set()
    for turn_id in prefixes.ids(namespace, "turn", digits, MAX_NAMED):
        lengths, layouts = prefixes.folds_ending_at(namespace, turn_id)
        handles.update(fold_handle(turn_id, length) for length in lengths)
        for layout in map(Layout.loads, layouts):
            handles.update(fold.handle for fold in layout.folds if fold.last_id == turn_id)
    if not handles:
        raise NotFound(f"no known fold of namespace {namespace.name} starts with fold_{digits}. Give its whole handle.")
    return sorted(handles)


def _only(text: str, found: Sequence[str]) -> str:
    if len(found) > 1:
        raise NotFound(
            f"{quoted(text)} is the start of more than one: {', '.join(found[:MAX_NAMED])}. Give more of it."
        )
    return found[0]
