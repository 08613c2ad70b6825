"""The window: see it, pin to it, fold it and unfold into it."""

from foldmem.cli.command import Call, UsageError, command
from foldmem.cli.flags import BUDGET, PAGE, SESSION, MainText, flag, number, switch
from foldmem.cli.output import Reply
from foldmem.core.errors import NotFound
from foldmem.core.ids import span_of
from foldmem.core.reports import Unfolded
from foldmem.core.text import counted, one_line
from foldmem.display import text
from foldmem.display.pages import Framed
from foldmem.messages.text import as_text
from foldmem.window.render import Window


@command(
    "foldmem window --session long --budget 32000",
    SESSION,
    BUDGET,
    flag("--shape", "of the messages under --json", choices=["openai", "anthropic"], default="openai"),
    PAGE,
)
def window(call: Call) -> Reply:
    """Print the messages that go to the model, folding as needed."""
    session = call.current_session
    made = session.window(call.budget)
    data = _summary(session.name, made) | (
        made.anthropic() if call.shape == "anthropic" else {"messages": made.messages}
    )
    return Reply(data, [_described(session.name, made), *(Framed(part.role, as_text(part)) for part in made.parts)])


@command(
    'foldmem pin --text "auth flow is frozen"',
    MainText("text", "what to keep in every window", required=False, listed_by="pin --list"),
    switch("--list", "list the pins instead"),
)
def pin(call: Call) -> Reply:
    """Keep a text in every window of this namespace."""
    if call.list:
        pins = call.memory.pins()
        return Reply(pins, [Framed(each.id, each.text) for each in pins] or "Nothing is pinned.")
    if call.text is None:
        raise UsageError("give the text to pin, or --list. See: foldmem pin --help")
    pinned = call.memory.pin(call.text)
    return Reply(pinned, f"Pinned as {pinned.id}.")


@command("foldmem unpin pin_3fa9c1d27e40b5a8", MainText("text", "the pin's id, or its exact text"))
def unpin(call: Call) -> Reply:
    """Remove a pin."""
    removed = call.memory.unpin(call.text)
    return Reply(removed._replace(active=False), f"Unpinned {removed.id}: {one_line(removed.text, 200)}")


@command(
    "foldmem fold --target 0",
    number("--target", "tokens to fold down to; 0 folds all that may be folded (default: half the budget)"),
    SESSION,
    BUDGET,
)
def fold(call: Call) -> Reply:
    """Fold old turns out of the window now."""
    session = call.current_session
    before = session.window(call.budget).tokens
    made = session.fold(call.target, budget=call.budget)
    outcome = "Nothing to fold." if made.tokens == before else f"Folded from {before:,} tokens."
    return Reply(
        _summary(session.name, made) | {"tokens_before": before}, f"{outcome} {_described(session.name, made)}"
    )


@command(
    'foldmem unfold --query "separability matrix"',
    MainText("query", "words to look for in the session, or an id", required=False),
    flag("--fold-id --handle", "a fold's handle, or any id from a search, a pack or a brief", metavar="HANDLE"),
    switch("--all", "print every turn of a large fold, in pages, and leave the window as it is"),
    SESSION,
    PAGE,
)
def unfold(call: Call) -> Reply:
    """Print exact text, and put it back in the window.

    A fold that is longer than a page shows the folds inside it, so that you can zoom in.
    """
    from foldmem.conversation.lookup import is_id

    if (call.query is None) == (call.fold_id is None):
        raise UsageError("give either a query or a handle. See: foldmem unfold --help")
    handle = call.query if is_id(call.query or "") else call.fold_id
    if handle is None:
        found = call.memory.session(call.session, ended=True).unfold(query=call.query)
    elif call.all and span_of(handle.strip().lower()):
        found = Unfolded(call.memory.unfold(handle), [], "", False)
    else:
        found = _by_handle(call, handle)
    return Reply(found, text.of_unfolded(found))


def _by_handle(call: Call, handle: str) -> Unfolded:
    try:
        session = call.current_session
    except NotFound:
        if call.session:
            raise
        return call.memory.peek(handle)  # There is no window to put it in.
    return session.unfold(handle)


def _summary(name: str, made: Window) -> dict[str, object]:
    return {"session": name} | {key: getattr(made, key) for key in ("tokens", "budget", "turns", "folds", "folds_at")}


def _described(name: str, made: Window) -> str:
    content = f"{counted(made.turns, 'turn')} and {counted(len(made.folds), 'fold')}"
    return f"The window of {name} holds {made.tokens:,} of {made.budget:,} tokens: {content}."
