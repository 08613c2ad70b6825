"""Routes by which a reviewer corrects memory: its facts, its skills, what is injected, and what must be erased."""

from typing import NamedTuple

from foldmem.api.base import namespace_of
from foldmem.api.facts import Details
from foldmem.core.errors import NotFound
from foldmem.core.ids import RECORD_KINDS, kind_of
from foldmem.core.reports import Removed
from foldmem.memory import Memory
from foldmem.messages.text import as_text
from foldmem.server import responses
from foldmem.server.dependencies import Reviewer
from foldmem.server.request import audited
from foldmem.server.responses import RequestBody
from foldmem.server.routes.facts import Verdict, verdict_of
from foldmem.server.routes.notes import Changed, Text

router = responses.router("corrections")

MAX_EXCERPTS = 10  # Of the turns, and likewise of the rest.
EXCERPT_CHARS = 240

# What a client is told in place of the server's own files, which it may not know.
_UNKNOWN_COPIES = ["any backup or export, the hosts' own transcripts, and other machines until they sync"]


class Switch(RequestBody):
    """With `off`, the action is taken back."""

    off: bool = False


class Erasure(RequestBody):
    """What to erase. Give one of `handle`, `session`, `matching` and `user`."""

    handle: str | None = None
    session: str | None = None
    matching: str | None = None
    user: str | None = None
    dry_run: bool = False


class Erased(NamedTuple):
    """The ids of what was erased, or of what would be in a dry run."""

    turns: list[str]
    others: list[str]
    spared: int  # How many turns were kept because another session shares them.
    dry_run: bool


class Preview(NamedTuple):
    """What an erasure would remove, with a piece of the text of the first few things, by their ids."""

    removed: Removed
    excerpts: dict[str, str]


@router.post("/facts/{id}/correct")
@audited
def correct_fact(ctx: Reviewer, id: str, body: Text) -> Verdict:
    """Replace a current fact with this text, on the reviewer's word. It keeps the fact's key, kind and scope."""
    memory = ctx.widest_memory()
    fact = next((fact for fact in memory.facts() if fact.id == id), None)
    if fact is None or fact.kind == "skill":
        raise NotFound(f"{id} is not a current fact. Look at the facts again.")
    details = Details(supersedes=id, key=fact.key, scope=fact.scope, importance=fact.importance, tags=fact.tags)
    details |= Details(expires=fact.expires, agent=ctx.token.name, by_person=True)
    if fact.scope == "session":
        details["session"] = fact.session
    if fact.kind == "decision":
        return verdict_of(memory.decision(body.text, accepted=not fact.rejected, reason=fact.why, **details))
    return verdict_of(memory.remember(body.text, kind=fact.kind, **details))


@router.post("/facts/{id}/retire")
@audited
def retire_fact(ctx: Reviewer, id: str) -> Changed:
    """End a fact that no longer holds, with nothing in its place. It stays in the history."""
    return Changed(ctx.widest_memory().retire_fact(id).id)


@router.post("/skills/{id}/retire")
@audited
def retire_skill(ctx: Reviewer, id: str, body: Switch) -> Changed:
    """Stop giving a skill to tasks."""
    return Changed(ctx.memory.retire_skill(id, not body.off).id)


@router.post("/mutes/{id}")
@audited
def mute(ctx: Reviewer, id: str, body: Switch) -> Changed:
    """Keep a turn, a note, a fact or a pin out of what hooks inject."""
    ctx.widest_memory().peek(id)  # This raises NotFound for an id that the token cannot see.
    ctx.memory.mute(id, not body.off)
    return Changed(id)


@router.post("/erase")
@audited
def erase(ctx: Reviewer, body: Erasure) -> Erased:
    """Remove text for good: a turn, fold, note or fact, a session, whatever holds some text, or a user."""
    removed = ctx.widest_memory().erase(**dict(body))
    return Erased(removed.turns, removed.others, removed.spared, body.dry_run)


@router.post("/erase/preview")
def preview_erasure(ctx: Reviewer, body: Erasure) -> Preview:
    """Show what an erasure would remove, and the copies that it cannot reach. Nothing is changed or audited."""
    memory = ctx.widest_memory()
    removed = memory.erase(body.handle, session=body.session, matching=body.matching, user=body.user, dry_run=True)
    if namespace_of(memory).is_confined:
        removed = removed._replace(copies=[*removed.copies, *_UNKNOWN_COPIES])
    if body.user is not None:
        memory = memory.for_user(body.user)
    # A ticket's text is also that of its fact, or else in the list of tickets.
    records = [name for name in removed.others if kind_of(name) in set(RECORD_KINDS) - {"ticket", "checkpoint"}]
    shown = [*removed.turns[:MAX_EXCERPTS], *records[:MAX_EXCERPTS]]
    return Preview(removed, {item_id: _excerpt(memory, item_id, body.matching or "") for item_id in shown})


def _excerpt(memory: Memory, item_id: str, sought: str) -> str:
    """Return a piece of the text with this id, from just before `sought`."""
    try:
        text = as_text(memory.peek(item_id).turns[0].message)
    except NotFound:  # It has ended, and is kept only for its history.
        return ""
    start = max(0, text.lower().find(sought.lower()) - EXCERPT_CHARS // 3)
    return text[start : start + EXCERPT_CHARS]
