"""Appending turns to a session. The library, the agent, the hooks and `import` all add their turns here."""

from collections.abc import Sequence
from datetime import datetime
from typing import TYPE_CHECKING, NamedTuple

from foldmem.conversation import lifecycle, validation
from foldmem.core.ids import id_from_content, make_id
from foldmem.core.records import SessionInfo
from foldmem.core.times import now
from foldmem.core.turns import ORDINARY, Message, Removal, Turn
from foldmem.recall import indexing
from foldmem.store import sessions, turns
from foldmem.store.open_namespace import OpenNamespace
from foldmem.store.sessions import SessionRow
from foldmem.worklog import update as worklog

if TYPE_CHECKING:
    from foldmem.core.models import Model


class Cleaned(NamedTuple):
    """A message that has passed its checks, with what is stored of it and its terms for the index."""

    given: Message
    redacted: Message
    analysis: indexing.Analysis


class NewTurn(NamedTuple):
    """A message to append.

    A turn that is read from a transcript brings its `id`, and is skipped if the namespace has that id already.
    A turn that is being said now has none. It gets one from its content and its parent, and is never skipped.
    """

    message: Message
    at: datetime | None = None  # The default is the time of writing.
    priority: int = ORDINARY
    id: str | None = None
    removal: Removal | None = None  # For a placeholder, whose content is to come later.
    cleaned: Cleaned | None = None  # If that work was done elsewhere. It counts only if it is of this very message.


class Prepared(NamedTuple):
    """A new turn whose slow work is done: `draft` is redacted, and `analysis` holds its terms for the index."""

    new: NewTurn
    draft: Turn
    analysis: indexing.Analysis


def append(
    namespace: OpenNamespace,
    session: str | SessionInfo,
    new_turns: Sequence[NewTurn],
    *,
    proposer: str | None = None,
    fold: bool = False,
) -> list[Turn]:
    """Store all of the turns or none, react to them, and return those that were stored.

    `session` is the name of one that exists, or the description of one to start if it does not.
    With a `proposer`, memory blocks in the turns go to the curator under that agent's name.
    With `fold`, the window at the default budget is folded if it is full.
    """
    name = session if isinstance(session, str) else session.name
    prepared = prepare(namespace, name, new_turns)
    with namespace.write():
        stored = write(namespace, session, prepared)
    if proposer:
        submit_memory_blocks(namespace, stored, proposer)
    if fold:
        _fold_if_due(namespace, name)
    return stored


def prepare(namespace: OpenNamespace, session: str, new_turns: Sequence[NewTurn]) -> list[Prepared]:
    """Check, redact and analyse the turns that the namespace lacks. This is the slow part, so it takes no lock."""
    ids = [new.id for new in new_turns if new.id]
    known: set[str] = set()
    if ids:
        with namespace.read():
            known = turns.known_ids(namespace, ids)
    prepared = []
    for new in new_turns:
        if new.id in known:
            continue
        validation.check_priority(new.priority)
        cleaned = new.cleaned
        if cleaned is None or cleaned.given != new.message:
            cleaned = clean(new.message, namespace.settings.redact)
        draft = Turn("", session, now(), cleaned.redacted, priority=new.priority, removal=new.removal)
        prepared.append(Prepared(new, draft, cleaned.analysis))
    return prepared


def clean(message: Message, redact: bool) -> Cleaned:
    """Check, redact and analyse a message. This needs no store. Raise `BadInput` if the message cannot be stored."""
    validation.check(message, ORDINARY)
    redacted = validation.without_secrets(message) if redact else message
    return Cleaned(message, redacted, indexing.analyse_turn(Turn("", "", now(), redacted)))


def write(namespace: OpenNamespace, session: str | SessionInfo, prepared: Sequence[Prepared]) -> list[Turn]:
    """Add prepared turns after the session's head, inside the caller's write transaction, and return them."""
    head = _find_or_start(namespace, session)
    known = turns.known_ids(
        namespace, [each.new.id for each in prepared if each.new.id]
    )  # Another writer may be ahead.
    position = head.position
    moment = now()
    stored = []
    analyses = []
    numbered = []
    for new, draft, analysis in prepared:
        if new.id in known:
            continue
        turn_id = new.id or _unused_id(namespace, position.id or head.info.name, new)
        known.add(turn_id)
        turn = draft._replace(id=turn_id, at=new.at or moment, parent=position.id or None, number=position.number + 1)
        position = turns.add(namespace, head.row, position, turn)
        stored.append(turn)
        numbered.append((position.row, turn))
        analyses.append((position.row, analysis))
    if not stored:
        return []
    indexing.add_analysed(namespace, analyses)
    worklog.add(namespace, head.row, numbered)

    is_live = any(each.new.id is None for each in prepared)
    last_active = moment if is_live else max(turn.at for turn in stored)
    sessions.advance(namespace, head.row, position, last_active)
    sessions.backdate(namespace, head.row, min(turn.at for turn in stored))
    # More of an ended session's transcript does not reopen it. An erased one must show its new turns.
    if is_live or head.info.state == "erased":
        lifecycle.set_state(namespace, head, "open")
    return stored


def _find_or_start(namespace: OpenNamespace, session: str | SessionInfo) -> SessionRow:
    if isinstance(session, str):
        return sessions.get(namespace, session)
    return sessions.find(namespace, session.name) or lifecycle.start(namespace, session)


def _unused_id(namespace: OpenNamespace, parent: str, new: NewTurn) -> str:
    """Return an id for a live turn. The same words said again after a rewind, or in a fork, are another turn."""
    turn_id = id_from_content(parent, new.message, new.at)
    while turns.position_of(namespace, turn_id):
        turn_id = make_id("turn", "again", turn_id)
    return turn_id


def _fold_if_due(namespace: OpenNamespace, name: str) -> None:
    from foldmem.conversation import budgets  # Hooks append without folding, and need not load the window's code.

    with namespace.read():
        session = sessions.get(namespace, name)
        policy = budgets.policy_for(session.info, namespace.settings, None)
        is_due = budgets.is_fold_due(namespace, session, policy)
    if is_due:
        from foldmem.conversation.windows import arrange

        arrange(namespace, name, policy, is_for_request=False)


def submit_memory_blocks(
    namespace: OpenNamespace, stored: Sequence[Turn], proposer: str, second_opinion: "Model | None" = None
) -> None:
    """Give the curator the memory blocks in these turns. It asks `second_opinion` about likely conflicts."""
    proposing = [turn for turn in stored if _may_propose(turn.message)]
    if proposing:
        from foldmem.facts.curator import submit_blocks  # Few turns propose anything, and the curator is slow to load.

        submit_blocks(namespace, proposing, proposer, second_opinion)


def _may_propose(message: Message) -> bool:
    """Return whether to look for memory blocks. A host's compaction summary only repeats earlier ones."""
    is_summary = (message.meta or {}).get("compaction")
    return message.may_propose and not is_summary
