"""Choosing what a hook tells the model at each event, and fitting it into what the host accepts."""

from collections.abc import Callable, Sequence
from contextlib import suppress

from foldmem.briefing.assemble import Briefing
from foldmem.conversation.host_branches import current_branch
from foldmem.core.errors import StoreError
from foldmem.core.limits import HOOK_TEXT_BYTES
from foldmem.core.records import Injection
from foldmem.core.text import to_json, utf8_size, well_formed
from foldmem.hosts.events import Event, source_of
from foldmem.store import injections, sessions
from foldmem.store.open_namespace import OpenNamespace
from foldmem.store.sessions import SessionRow

MAX_ESCAPED_BYTES = 8_850  # For the text as a JSON string, so that the hook's whole output is under 9,000.


def inject(namespace: OpenNamespace, event: Event) -> str:
    """Return the text to give the model at a start, a prompt or after a compaction, and record it as given."""
    with namespace.read():
        session = current_branch(namespace, source_of(event, namespace.settings), event.session)
        earlier = injections.of_session(namespace, event.session)
        compacted_turns = sessions.compacted_turns(namespace, session.row) if session else 0
    session_name = session.info.name if session else event.session

    def assemble(max_bytes: int) -> Briefing:
        briefing = Briefing(namespace, session_name, max_bytes, earlier)
        if _needs_recovery(event, earlier, compacted_turns):
            briefing.add_recovery(_pins_fit)
        elif _needs_brief(event, earlier):
            briefing.add_handoff(event.host)
            briefing.add_brief()
        if event.kind == "prompt":
            briefing.add_skills(event.prompt)
            briefing.add_recall(event.prompt, compacted_turns)
            briefing.add_rule_hint(event.prompt)
        return briefing

    briefing = _fitted(assemble)
    if briefing is None or not briefing.parts:
        return ""
    with suppress(StoreError), namespace.write():  # A store that cannot be written can still brief.
        _record(namespace, event, briefing, session, compacted_turns)
    return briefing.text


def _needs_recovery(event: Event, earlier: Sequence[Injection], compacted_turns: int) -> bool:
    """Return whether the host has compacted the session, and the model has had no recovery since."""
    if event.kind == "prompt" and event.quirks.briefs_at_prompt:
        recoveries = [injection.turn for injection in earlier if injection.kind == "recovery"]
        return compacted_turns > max(recoveries, default=0)
    return event.kind == "compacted"


def _needs_brief(event: Event, earlier: Sequence[Injection]) -> bool:
    if event.quirks.briefs_at_prompt:
        return event.kind == "prompt" and not earlier
    return event.kind == "start"


def _record(
    namespace: OpenNamespace, event: Event, briefing: Briefing, session: SessionRow | None, compacted_turns: int
) -> None:
    turn_count = session.position.number if session else 0
    if event.kind == "compacted" and not event.quirks.keeps_text_between_prompts:
        # Logged as older than the compaction, the recovery is given again with the next prompt.
        briefing.record(event.host, event.session, turn_count=0)
    else:
        briefing.record(event.host, event.session, turn_count)

    # Where the recovery waits for a prompt, only the transcript tells at which turn the compaction was.
    if session and "recovery" in briefing.parts and not event.quirks.briefs_at_prompt:
        sessions.mark_compacted(namespace, session.row, max(compacted_turns, turn_count))


def _fitted(assemble: Callable[[int], Briefing]) -> Briefing | None:
    """Return a briefing that is small enough as a JSON string, or None if none is.

    Escapes can make a text six times as long. It is then assembled again in less room, as a cut would break a frame.
    """
    max_bytes = HOOK_TEXT_BYTES
    while True:
        briefing = assemble(max_bytes)
        escaped_bytes = _escaped_size(briefing.text)
        if escaped_bytes <= MAX_ESCAPED_BYTES:
            return briefing
        if max_bytes == 0:
            return None
        used_bytes = min(max_bytes, utf8_size(briefing.text))
        max_bytes = used_bytes * HOOK_TEXT_BYTES // escaped_bytes


def _pins_fit(texts: Sequence[str]) -> bool:
    return sum(_escaped_size(f"- {text}") for text in texts) <= HOOK_TEXT_BYTES


def _escaped_size(text: str) -> int:
    return utf8_size(to_json(well_formed(text)))
