"""Working in a session: start, capture, checkpoint, resume and end."""

from foldmem.cli.command import Call, command
from foldmem.cli.flags import PAGE, SESSION, MainText, checked, flag, number
from foldmem.cli.output import Reply
from foldmem.cli.stdin import read_piped_text
from foldmem.conversation import validation
from foldmem.core.fields import Fields, as_role, objects, parse_json
from foldmem.core.frames import origin
from foldmem.core.hosts import host_named
from foldmem.core.ids import fold_handle
from foldmem.core.limits import LEAST_BUDGET
from foldmem.core.text import counted
from foldmem.core.times import minute, parse_time
from foldmem.core.turns import Message, Turn
from foldmem.display.pages import Framed, Part
from foldmem.machine.caller import calling_agent, calling_session
from foldmem.messages.parse import tool_calls
from foldmem.messages.text import as_text
from foldmem.window.clip import shown

# How much of a turn `resume` prints, in characters.
REQUEST_CHARS, LAST_CHARS, USUAL_CHARS, OUTPUT_CHARS = 9_600, 4_800, 1_200, 300


@command(
    'foldmem start "refactor auth"',
    MainText("goal", "what the session is for", required=False),
    flag("--session", "a name for it (default: the date and a random suffix)", metavar="NAME"),
    flag("--model", "the model that will read its windows"),
    number("--context-size", "that model's context size in tokens", LEAST_BUDGET),
)
def start(call: Call) -> Reply:
    """Start a session, which becomes the current one."""
    session = call.memory.start(call.goal or "", name=call.session, model=call.model, context_size=call.context_size)
    return Reply(session.info, f"Started session {session.name} in namespace {call.memory.namespace}.")


def _as_calls(text: str) -> list[Fields]:
    return objects({"calls": parse_json(text)}, "calls")


@command(
    'foldmem capture --role user --text "keep the old flow"',
    MainText("text", "what was said (default: standard input)", required=False),
    checked("--role", "user (the default), assistant, system or tool", as_role, default="user"),
    flag("--session", "the session, started if need be (default: the open one last active)", metavar="NAME"),
    number("--priority", "0 folds first, 1 is ordinary, 3 and up never folds", 0, validation.MOST_PRIORITY, default=1),
    flag("--speaker", "who said it"),
    checked("--at", "when (default: now)", parse_time, metavar="TIME"),
    checked("--tool-calls", 'an assistant\'s calls: [{"id", "name", "input"}]', _as_calls, metavar="JSON"),
    flag("--tool-call-id", "the call that a tool's turn answers", metavar="ID"),
)
def capture(call: Call) -> Reply:
    """Add a turn to a session, and fold if that is due."""
    role, calls = as_role(call.role), _as_calls(call.tool_calls or "[]")
    is_given = call.text is not None or calls
    text = call.text if is_given and call.words != ["-"] else read_piped_text(allow_empty=role == "tool")
    validation.check(Message(role, text or "", tool_calls(calls)), call.priority)  # Before a session is started for it.
    turn = call.memory.session(call.session, create=True).capture(
        role,
        text or "",
        tool_calls=calls,
        tool_call_id=call.tool_call_id,
        speaker=call.speaker,
        priority=call.priority,
        at=call.at,
    )
    return Reply(turn, f"Captured {turn.id} in session {turn.session}.")


@command(
    'foldmem checkpoint --reason "tests pass"',
    MainText("reason", "why this place matters", required=False, listed_by="sessions show"),
    SESSION,
)
def checkpoint(call: Call) -> Reply:
    """Save the session's place, with a reason."""
    saved = (session := call.session_to_change).checkpoint(call.reason or "")
    tasks, decisions, errors = work = session.work(saved.at)
    held = (
        f"{counted(len(tasks), 'open task')}, {counted(len(decisions), 'decision')} and {counted(len(errors), 'error')}"
    )
    return Reply(saved._asdict() | {"work": work}, f"Saved {saved.id} in session {saved.session}, with {held}.")


@command(
    "foldmem resume",
    MainText("session", "the session (default: the one last active, even if it has ended)", required=False),
    flag("--host", "take up this host's latest session, and hand it to the next that starts in another host"),
    PAGE,
)
def resume(call: Call) -> Reply:
    """Reopen a session, and print its goal, pins, open work and recent turns."""
    name = call.session or (call.host and _latest_of(call))
    info, saved, pins, turns, work = resumed = call.memory.session(name, ended=True).resume()
    parts: list[Part] = [f"Resumed session {info.name}: {counted(info.turns, 'turn')}."]
    if call.host and not call.session and info.host != host_named(call.host):
        parts.append(f"No session of {host_named(call.host)} is here, so this is the latest of any host.")
    parts += [Framed("goal", info.goal)] if info.goal else []
    parts += [Framed(f"{saved.id} {minute(saved.at)}", saved.reason)] if saved else []
    parts += [Framed(pin.id, pin.text) for pin in pins]
    parts += [Framed(f"{entry.id} {minute(entry.at)}", entry.text) for entry in (*work.tasks, *work.errors)]
    parts += [Framed(f"{fact.id} {minute(fact.at)}", str(fact)) for fact in work.decisions]
    parts += _recent(turns)
    if info.head and len(turns) < info.turns:
        parts.append(f"For the whole session, run: foldmem unfold {fold_handle(info.head, info.turns)}")
    if call.host and not calling_agent():
        call.memory.hand_over(info.name)
        parts.append("The next session that starts here in another host will be told where this one stands.")
    return Reply(resumed, parts)


@command("foldmem end", MainText("session", "the session (default: the open one last active)", required=False))
def end(call: Call) -> Reply:
    """End a session. Its turns stay, and it can be resumed."""
    session = call.session_to_change
    session.end()
    return Reply(session.info, f"Ended session {session.name}.")


def _recent(turns: list[Turn]) -> list[Part]:
    """What was asked and where it stopped count for more than the output along the way."""
    caps = {turn.id: OUTPUT_CHARS if turn.role == "tool" else USUAL_CHARS for turn in turns}
    caps |= {turn.id: LAST_CHARS for turn in turns[-1:]}
    caps |= dict.fromkeys([turn.id for turn in turns if turn.role == "user"][-1:], REQUEST_CHARS)
    return [Framed(origin(turn), as_text(shown(turn, caps[turn.id]))) for turn in turns]


def _latest_of(call: Call) -> str | None:
    """If the host has none, it can only be meant as the one to take the work over."""
    host = host_named(call.host)
    known = [info for info in call.memory.sessions() if not info.parent and info.name != calling_session()]
    return next((info.name for info in sorted(known, key=lambda info: info.host != host)), None)
