"""Finding or starting the session that a transcript's turns go to, and recording what the transcript says of it."""

from foldmem.activity.person import typed_words
from foldmem.conversation import host_branches, lifecycle
from foldmem.core.ids import id_from_source
from foldmem.core.limits import MIN_BUDGET
from foldmem.core.records import SessionInfo
from foldmem.core.text import one_line
from foldmem.core.times import now
from foldmem.core.turns import Turn
from foldmem.readers.base import Batch, SessionDetails
from foldmem.readers.content import with_quotations_marked
from foldmem.readers.registry import agent_reader
from foldmem.store import operations, sessions, turns
from foldmem.store.open_namespace import OpenNamespace
from foldmem.store.sessions import SessionRow

_GOAL_CHARS = 200
_REDACTED_GOAL_CHARS = 4_000  # More is redacted than is kept, so that no secret is cut before it is recognised.


def turns_of(batch: Batch) -> list[Turn]:
    """Return a batch's messages as turns, each with the id that it has in any store."""
    details = batch.details
    found = []
    for incoming in with_quotations_marked(batch.messages):
        turn_id = id_from_source(details.host, incoming.source_id or "")
        found.append(Turn(turn_id, details.session, incoming.at or now(), incoming.message, priority=incoming.priority))
    return found


def session_and_parent(details: SessionDetails) -> list[str]:
    """Return the name of the session, and of its parent if it is a sub-agent's."""
    return [name for name in (details.session, details.parent) if name]


def after_erasure(namespace: OpenNamespace, session: str, incoming: list[Turn]) -> list[Turn]:
    """Drop the turns from before the session was erased, if it was. That may be before its hooks have caught up."""
    if not incoming:
        return incoming
    with namespace.read():
        stored = sessions.find(namespace, session)
        if not stored or stored.info.state != "erased":
            return incoming
        state_changes = [change.at for change in operations.listing(namespace, "state") if change.subject == session]
    if not state_changes:
        return incoming
    erased_at = max(state_changes)
    return [turn for turn in incoming if turn.at > erased_at]


def choose_branch(
    namespace: OpenNamespace, details: SessionDetails, incoming: list[Turn], last_turn: str, is_review: bool
) -> tuple[str, str]:
    """Return the name of the session that the turns go to, and the id of this transcript's last stored turn.

    `is_review` says that the transcript is unchanged, and is being read again for what was missed.
    """
    trunk = sessions.find(namespace, details.session)
    if not trunk:
        return details.session, _start_session(namespace, details, incoming).position.id
    known = turns.known_ids(namespace, [turn.id for turn in incoming])
    repeated = [turn.id for turn in incoming if turn.id in known]
    if repeated:  # The transcript is being read from its start again, or its turns came from another machine.
        keeps_later_turns = is_review or agent_reader(details.host).undo_deletes_messages
        last_turn = _last_turn_after_rereading(namespace, repeated[-1], last_turn, keeps_later_turns)
    branch = host_branches.own_branch(namespace, trunk, last_turn)
    if branch:
        return branch.info.name, last_turn
    for turn in incoming:
        if turn.id not in known:
            return host_branches.branch_off(namespace, trunk, last_turn, turn.id).info.name, last_turn
    return trunk.info.name, last_turn


def _last_turn_after_rereading(namespace: OpenNamespace, last_repeated: str, last_turn: str, keeps_later: bool) -> str:
    """Return the id of the last turn read again, unless the session keeps later ones, as it does after an undo."""
    repeated = turns.position_of(namespace, last_repeated) or turns.START
    if keeps_later:
        stored_to = turns.position_of(namespace, last_turn) or turns.START
        if turns.is_on_path(namespace, repeated, stored_to):
            return last_turn
    return repeated.id


def _start_session(namespace: OpenNamespace, details: SessionDetails, incoming: list[Turn]) -> SessionRow:
    """Start the transcript's session. A fork opens with turns that another session has, and starts after those."""
    position = turns.START
    for turn in incoming:
        shared = turns.position_of(namespace, turn.id)
        if not shared:
            break
        position = shared
    requests = [turn.message for turn in incoming if turn.role == "user"]
    tasks = (request.text for request in requests)  # For a sub-agent, whose requests no person typed.
    first_request = next(filter(None, map(typed_words, requests)), "") or next(tasks, "")
    goal = details.title or first_request
    goal = one_line(namespace.redacted(goal[:_REDACTED_GOAL_CHARS]), _GOAL_CHARS)
    started = incoming[0].at
    info = SessionInfo(details.session, started, started, goal, host=details.host, parent=details.parent)
    return lifecycle.start(namespace, info, position)


def update_session(
    namespace: OpenNamespace, session: SessionRow, details: SessionDetails, new: list[Turn], ended: bool
) -> None:
    """Record the session's model and sizes, where its host last compacted it, and whether it has ended."""
    context_size = _context_size(session, details)
    sessions.update_details(namespace, session.row, details.model, context_size, details.branch, details.used_tokens)
    summaries = [turn for turn in new if is_compaction_summary(turn)]
    if summaries:
        position = turns.position_of(namespace, summaries[-1].id) or session.position
        sessions.mark_compacted(namespace, session.row, position.number)
    if session.info.state != "erased" and (new or ended):
        has_ended = ended or details.parent  # A sub-agent's session is never offered for resuming.
        lifecycle.set_state(namespace, session, "ended" if has_ended else "open")


def _context_size(session: SessionRow, details: SessionDetails) -> int | None:
    """Return the context size to record. It becomes the session's default budget, so one too small is ignored."""
    context_size = details.context_size
    look_up = agent_reader(details.host).context_size
    if look_up and details.model and not context_size and not session.info.context_size:
        context_size = look_up(details.model)
    if context_size and context_size >= MIN_BUDGET:
        return context_size
    return None


def is_compaction_summary(turn: Turn) -> bool:
    """Return whether the turn is the summary that a host made when it compacted its context."""
    meta = turn.message.meta or {}
    return bool(meta.get("compaction"))
