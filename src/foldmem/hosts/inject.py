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
from foldmem.machine.settings import Settings
from foldmem.skills import bank
from foldmem.store import injections, pins, sessions, sources
from foldmem.store.open_namespace import Scope
from foldmem.store.skills import record_uses

ROOM = 8_200  # Bytes. Hosts cut at 10,000.
MOST_ESCAPED = 8_850  # With JSON's escapes, so that the hook's whole output is under 9,000.
# Gemini loses the user's first words if a start hook injects, and opencode has no start event on resuming.
AT_PROMPT = ("gemini", "opencode")

Made = tuple[str, dict[str, str]]  # A text, and why each item is in it.


def inject(scope: Scope, event: Event, settings: Settings) -> str:
    with scope.read():
        head, past = _head(scope, event, settings), injections.of_session(scope, event.session)
        compacted = sessions.compacted(scope, head.n) if head else 0
        muted = injections.muted(scope)
    session, number = (head.info.name, head.place.number) if head else (event.session, 0)
    # What was injected before the last compaction is gone from the host's context.
    recovered = max((index for index, each in enumerate(past) if each.kind == "recovery"), default=0)
    is_late = event.host in AT_PROMPT and event.moment == "prompt"
    is_unanswered = is_late and compacted > max((each.turn for each in past if each.kind == "recovery"), default=0)

    def make(room: int) -> dict[str, Made]:
        made: dict[str, Made] = {}
        if event.moment == "compacted" or is_unanswered:
            made["recovery"] = recovery(scope, session, room, muted, settings)
        elif (event.moment == "start" and event.host not in AT_PROMPT) or (is_late and not past):
            made["handoff"] = _handoff(scope, event.host, room * 2 // 3, muted)
            made["brief"] = briefing(scope, session, room - size(made["handoff"][0]), muted, settings)
            if any(each.text == made["brief"][0] for each in past[recovered:]):
                del made["brief"]
        if event.moment != "prompt":
            return made
        known = set[str]().union(*(each.reasons for each in past[recovered:]), *(why for _, why in made.values()))
        budget = min(settings.skill_budget, (room - size(_joined(made))) // BYTES_PER_TOKEN)
        with scope.read():
            pack = bank.for_task(scope, event.prompt, budget, known | muted)
        made["skills"] = pack.text, dict.fromkeys(pack.ids, "the prompt is like the task that it was learned in")
        if (budget := min(settings.prompt_budget, (room - size(_joined(made))) // BYTES_PER_TOKEN)) > 0:
            from foldmem.briefing.prompt_recall import passages_for

            made["recall"] = passages_for(scope, event.prompt, session, compacted, known, muted, budget)
        return made

    made = _fitted(make)
    # opencode does not keep what is injected between prompts, so there the next prompt gets it again.
    is_kept = not (event.host == "opencode" and event.moment == "compacted")
    logged = {kind: each for kind, each in made.items() if each[0] or kind == "brief"}
    if logged:
        with suppress(StoreError), scope.write():
            at, turn = now(), number if is_kept else 0
            for kind, (text, reasons) in logged.items():
                injections.add(scope, Injection(event.host, event.session, kind, at, turn, reasons, text))
            if "recovery" in logged and head:
                sessions.mark_compacted(scope, head.n, max(compacted, number * (event.host not in AT_PROMPT)))
            if "skills" in logged:
                record_uses(scope, logged["skills"][1], session, number)
            if "handoff" in logged:
                injections.drop(scope, "")
    return _joined(made)


def recovery(scope: Scope, session: str, room: int, muted: Collection[str], settings: Settings) -> Made:
    """The pins, the latest request and the map of folds, and in what room is left the brief."""
    from foldmem.briefing.recovery import thread

    with scope.read():
        pinned = [pin for pin in pins.active(scope) if pin.id not in muted]
    while sum(_escaped(f"- {pin.text}") for pin in pinned) > ROOM:
        pinned.remove(max(pinned, key=lambda pin: _escaped(pin.text)))
    texts = [frame("pinned: these hold until unpinned", "\n".join(f"- {pin.text}" for pin in pinned))] * bool(pinned)
    way_back, reasons = thread(scope, session, room - sum(map(size, texts)), muted)
    reasons |= {pin.id: "pinned" for pin in pinned}
    text = "\n".join([*texts, way_back]).strip()
    rest, more = briefing(scope, session, room - size(text), {*muted, *reasons, "last session"}, settings)
    return f"{text}\n{rest}".strip(), reasons | more


def briefing(scope: Scope, session: str, room: int, hidden: Collection[str], settings: Settings) -> Made:
    from foldmem.briefing.brief import brief

    with scope.read():
        budget = min(settings.brief_budget, room // BYTES_PER_TOKEN)
        seen = brief(scope, budget, session, settings.wake_lines, hidden)
    return seen.pack.text, {item: f"in the brief, under {part}" for item, part in seen.items.items()}


def _head(scope: Scope, event: Event, settings: Settings) -> sessions.Head | None:
    """The host's session, or this machine's branch of it if it went on elsewhere too."""
    if not (trunk := sessions.find(scope, event.session)):
        return None
    last = sources.progress(scope.db, source_of(event, settings)).last_turns.get(event.session)
    if not last or last == trunk.place.id:
        return trunk
    from foldmem.conversation.host_branches import own_branch

    return own_branch(scope, trunk, last) or trunk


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


def _handoff(scope: Scope, host: str, room: int, muted: Collection[str]) -> Made:
    with scope.read():
        if not injections.of_session(scope, ""):
            return "", {}
    from foldmem.briefing.recovery import handed_to

    return handed_to(scope, host, room, muted)
