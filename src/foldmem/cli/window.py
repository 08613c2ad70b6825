"""Commands for the window, the messages that go to the model: `window`, `pin`, `unpin`, `fold` and `unfold`."""

import re
from collections.abc import Callable
from typing import Any

from foldmem.api.base import namespace_of
from foldmem.cli.command import Call, UsageError, command
from foldmem.cli.flags import BUDGET, PAGE, SESSION, MainText, flag, number, switch
from foldmem.cli.output import Reply, table
from foldmem.conversation import window_items
from foldmem.core.errors import NotFound
from foldmem.core.ids import parse_handle
from foldmem.core.reports import Unfolded
from foldmem.core.text import counted, one_line
from foldmem.display.pages import Framed, Part
from foldmem.display.unfolded import format_unfolded
from foldmem.messages.text import as_text
from foldmem.window.render import Window

UNPINNED_BYTES = 200  # How much of a removed pin is printed.
_START_OF_UUID = r"[0-9a-f]{8}[0-9a-f-]*"
_OTHER_SHAPES: dict[str, Callable[[Window], dict[str, Any]]] = {
    "anthropic": Window.anthropic,
    "responses": Window.responses,
    "gemini": Window.gemini,
}


@command(
    "foldmem window --session long --budget 32000",
    SESSION,
    BUDGET,
    flag("--shape", "of the messages under --json", choices=["openai", *_OTHER_SHAPES], default="openai"),
    switch("--items", "list each item's tokens and priority instead"),
    PAGE,
)
def window(call: Call) -> Reply:
    """Print the messages that go to the model, folding as needed."""
    session = call.current_session
    current = session.window(call.budget)
    data = _figures(session.name, current)
    if call.items:
        return _items_reply(call, data, _summary(session.name, current))
    if call.shape in _OTHER_SHAPES:
        data |= _OTHER_SHAPES[call.shape](current)
    else:
        data["messages"] = current.messages
    parts: list[Part] = [_summary(session.name, current)]
    for message in current.parts:
        parts.append(Framed(message.role, as_text(message)))
    return Reply(data, parts)


@command(
    'foldmem pin --text "auth flow is frozen"',
    MainText("text", "what to keep in every window", required=False, listed_by="pin --list"),
    switch("--list", "list the pins instead"),
)
def pin(call: Call) -> Reply:
    """Keep a text in every window of this namespace."""
    if call.list:
        pins = call.memory.pins()
        parts = [Framed(pinned.id, pinned.text) for pinned in pins]
        return Reply(pins, parts or "Nothing is pinned.")
    if call.text is None:
        raise UsageError("give the text to pin, or --list. See: foldmem pin --help")
    pinned = call.memory.pin(call.text)
    return Reply(pinned, f"Pinned as {pinned.id}.")


@command("foldmem unpin pin_3fa9c1d27e40b5a8", MainText("text", "the pin's id, or its exact text"))
def unpin(call: Call) -> Reply:
    """Remove a pin."""
    removed = call.memory.unpin(call.text)
    return Reply(removed._replace(active=False), f"Unpinned {removed.id}: {one_line(removed.text, UNPINNED_BYTES)}")


@command(
    "foldmem fold --target 0",
    number("--target", "tokens to fold down to; 0 folds all that may be folded (default: half the budget)"),
    SESSION,
    BUDGET,
)
def fold(call: Call) -> Reply:
    """Fold old turns out of the window now."""
    session = call.current_session
    tokens_before = session.window(call.budget).tokens
    folded = session.fold(call.target, budget=call.budget)
    outcome = "Nothing to fold." if folded.tokens == tokens_before else f"Folded from {tokens_before:,} tokens."
    data = _figures(session.name, folded) | {"tokens_before": tokens_before}
    return Reply(data, f"{outcome} {_summary(session.name, folded)}")


@command(
    'foldmem unfold --query "separability matrix"',
    MainText("query", "words to look for in the session, or an id", required=False),
    flag("--fold-id --handle", "a fold's handle, a session, or any other id, or the start of one", metavar="HANDLE"),
    switch("--all", "print every turn of a large fold, in pages, and leave the window as it is"),
    number("--around", "also print this many turns on each side of a turn, and leave the window as it is", default=0),
    SESSION,
    PAGE,
)
def unfold(call: Call) -> Reply:
    """Print exact text, and put it back in the window.

    A fold that is longer than a page shows the folds inside it, so that you can zoom in.
    """
    from foldmem.conversation.lookup import is_id

    has_query = call.query is not None
    has_handle = call.fold_id is not None
    if has_query == has_handle:
        raise UsageError("give either a query or a handle. See: foldmem unfold --help")
    handle = call.fold_id if has_handle else call.query
    if has_handle or is_id(handle) or _is_captured_session(call, handle):
        found = _unfold_handle(call, handle)
    else:
        found = call.memory.session(call.whole_session_name, ended=True).unfold(query=call.query)
    return Reply(found, format_unfolded(call.open_namespace, found, handle if call.around else ""))


def _is_captured_session(call: Call, text: str) -> bool:
    """Return whether the text is a session's name as `timeline` prints it. A name that is a word is searched for."""
    return bool(re.fullmatch(_START_OF_UUID, text)) and any(
        info.name.startswith(text) for info in call.memory.sessions()
    )


def _unfold_handle(call: Call, handle: str) -> Unfolded:
    """Return what a fold's handle or any other id stands for, and put it in the current session's window."""
    if call.around:
        return call.memory.peek(handle, around=call.around)
    is_fold = parse_handle(handle.strip().lower()) is not None
    if call.all and is_fold:
        return Unfolded(call.memory.unfold(handle), folds=[], map="", in_window=False)
    try:
        session = call.current_session
    except NotFound:
        if call.session:
            raise
        return call.memory.peek(handle)  # There is no window to put it in.
    return session.unfold(handle)


def _items_reply(call: Call, figures: dict[str, object], summary: str) -> Reply:
    items = window_items.items(namespace_of(call.memory), call.current_session.name, call.budget)
    rows = []
    for item in items:
        start = f"[clipped] {item.start}" if item.clipped else item.start
        rows.append([item.id or "", item.kind, item.tokens, item.priority, start])
    lines = table(rows, header=("ID", "KIND", "TOKENS", "PRIORITY", "START"))
    return Reply(figures | {"items": items}, [summary, Framed("the window's items", "\n".join(lines))])


def _figures(session_name: str, window: Window) -> dict[str, object]:
    return {
        "session": session_name,
        "tokens": window.tokens,
        "budget": window.budget,
        "turns": window.turns,
        "folds": window.folds,
        "folds_at": window.folds_at,
    }


def _summary(session_name: str, window: Window) -> str:
    content = f"{counted(window.turns, 'turn')} and {counted(len(window.folds), 'fold')}"
    return f"The window of {session_name} holds {window.tokens:,} of {window.budget:,} tokens: {content}."
