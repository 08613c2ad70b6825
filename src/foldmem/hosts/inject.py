"""What a hook puts before the model: a brief at the start, a way back after a compaction, and more on a prompt."""

from collections.abc import Callable, Collection
from contextlib import suppress

from foldmem.core.errors import StoreError
from foldmem.core.frames import frame
from foldmem.core.records import Injection
from foldmem.core.text import size, to_json, well_formed
from foldmem.core.times import now
from foldmem.core.tokens import BYTES_PER_TOKEN
from foldmem.hosts.hook import Event, source_of
from foldmem.skills import bank
from foldmem.store import injections, pins, sessions, sources
from foldmem.store.open_namespace import OpenNamespace
from foldmem.store.skills import record_uses

ROOM = 8_200  # Bytes. Hosts cut at 10,000.
MOST_ESCAPED = 8_850  # With JSON's escapes, so that the hook's whole output is under 9,000.
# Gemini loses the user's first words if a start hook injects, and opencode has no start event on resuming.
AT_PROMPT = ("gemini", "opencode")

Made = tuple[str, dict[str, str]]  # A text, and why each item is in it.


def inject(namespace: OpenNamespace, event: Event) -> str:
    with namespace.read():
        head, past = _head(namespace, event), injections.of_session(namespace, event.session)
        compacted = sessions.compacted(namespace, head.row) if head else 0
        muted = injections.muted(namespace)
    session, number = (head.info.name, head.position.number) if head else (event.session, 0)
    # What was injected before the last compaction is gone from the host's context.
    recovered = max((index for index, each in enumerate(past) if each.kind == "recovery"), default=0)
    is_late = event.host in AT_PROMPT and event.moment == "prompt"
    is_unanswered = is_late and compacted > max((each.turn for each in past if each.kind == "recovery"), default=0)

    def make(room: int) -> dict[str, Made]:
        made: dict[str, Made] = {}
        if event.moment == "compacted" or is_unanswered:
            made["recovery"] = recovery(namespace, session, room, muted)
        elif (event.moment == "start" and event.host not in AT_PROMPT) or (is_late and not past):
            made["handoff"] = _handoff(namespace, event.host, room * 2 // 3, muted)
            made["brief"] = briefing(namespace, session, room - size(made["handoff"][0]), muted)
            if any(each.text == made["brief"][0] for each in past[recovered:]):
                del made["brief"]
        if event.moment != "prompt":
            return made
        known = set[str]().union(*(each.reasons for each in past[recovered:]), *(why for _, why in made.values()))
        budget = min(namespace.settings.skill_budget, (room - size(_joined(made))) // BYTES_PER_TOKEN)
        with namespace.read():
            pack = bank.for_task(namespace, event.prompt, budget, known | muted)
        made["skills"] = pack.text, dict.fromkeys(pack.ids, "the prompt is like the task that it was learned in")
        if (budget := min(namespace.settings.prompt_budget, (room - size(_joined(made))) // BYTES_PER_TOKEN)) > 0:
            from foldmem.briefing.prompt_recall import passages_for

            made["recall"] = passages_for(namespace, event.prompt, session, compacted, known, muted, budget)
        return made

    made = _fitted(make)
    # opencode does not keep what is injected between prompts, so there the next prompt gets it again.
    is_kept = not (event.host == "opencode" and event.moment == "compacted")
    logged = {kind: each for kind, each in made.items() if each[0] or kind == "brief"}
    if logged:
        with suppress(StoreError), namespace.write():
            at, turn = now(), number if is_kept else 0
            for kind, (text, reasons) in logged.items():
                injections.add(namespace, Injection(event.host, event.session, kind, at, turn, reasons, text))
            if "recovery" in logged and head:
                sessions.mark_compacted(namespace, head.row, max(compacted, number * (event.host not in AT_PROMPT)))
            if "skills" in logged:
                record_uses(namespace, logged["skills"][1], session, number)
            if "handoff" in logged:
                injections.drop(namespace, "")
    return _joined(made)


def recovery(namespace: OpenNamespace, session: str, room: int, muted: Collection[str]) -> Made:
    """The pins, the latest request and the map of folds, and in what room is left the brief."""
    from foldmem.briefing.recovery import thread

    with namespace.read():
        pinned = [pin for pin in pins.active(namespace) if pin.id not in muted]
    while sum(_escaped(f"- {pin.text}") for pin in pinned) > ROOM:
        pinned.remove(max(pinned, key=lambda pin: _escaped(pin.text)))
    texts = [frame("pinned: these hold until unpinned", "\n".join(f"- {pin.text}" for pin in pinned))] * bool(pinned)
    way_back, reasons = thread(namespace, session, room - sum(map(size, texts)), muted)
    reasons |= {pin.id: "pinned" for pin in pinned}
    text = "\n".join([*texts, way_back]).strip()
    rest, more = briefing(namespace, session, room - size(text), {*muted, *reasons, "last session"})
    return f"{text}\n{rest}".strip(), reasons | more


def briefing(namespace: OpenNamespace, session: str, room: int, hidden: Collection[str]) -> Made:
    from foldmem.briefing.brief import brief

    with namespace.read():
        budget = min(namespace.settings.brief_budget, room // BYTES_PER_TOKEN)
        seen = brief(namespace, budget, session, namespace.settings.wake_lines, hidden)
    return seen.pack.text, {item: f"in the brief, under {part}" for item, part in seen.items.items()}


def _head(namespace: OpenNamespace, event: Event) -> sessions.SessionRow | None:
    """The host's session, or this machine's branch of it if it went on elsewhere too."""
    if not (trunk := sessions.find(namespace, event.session)):
        return None
    last = sources.progress(namespace.db, source_of(event, namespace.settings)).last_turns.get(event.session)
    if not last or last == trunk.position.id:
        return trunk
    from foldmem.conversation.host_branches import own_branch

    return own_branch(namespace, trunk, last) or trunk


def _fitted(make: Callable[[int], dict[str, Made]]) -> dict[str, Made]:
    """Escapes can make a text six times as long. It is made again in less room, since cutting would break a frame."""
    room = ROOM
    while (escaped := _escaped(_joined(made := make(room)))) > MOST_ESCAPED:
        if not room:
            return {}
        room = max(0, min(room, size(_joined(made))) * ROOM // escaped)
    return made


def _escaped(text: str) -> int:
    return size(to_json(well_formed(text)))


def _joined(made: dict[str, Made]) -> str:
    return "\n".join(text for text, _ in made.values() if text)


def _handoff(namespace: OpenNamespace, host: str, room: int, muted: Collection[str]) -> Made:
    with namespace.read():
        if not injections.of_session(namespace, ""):
            return "", {}
    from foldmem.briefing.recovery import handed_to

    return handed_to(namespace, host, room, muted)
