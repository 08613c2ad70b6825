"""Commands for working in a session: `start`, `capture`, `checkpoint`, `resume` and `end`."""

from datetime import tzinfo
from typing import TYPE_CHECKING

from foldmem.api.base import namespace_of
from foldmem.cli.command import Call, command
from foldmem.cli.flags import PAGE, SESSION, SESSION_AS_TEXT, MainText, checked, flag, number
from foldmem.cli.output import Reply
from foldmem.cli.stdin import read_piped_text
from foldmem.conversation import validation
from foldmem.core.fields import Fields, as_role, list_of_objects, parse_json
from foldmem.core.frames import turn_label
from foldmem.core.ids import fold_handle
from foldmem.core.limits import MIN_BUDGET
from foldmem.core.text import counted
from foldmem.core.times import parse_time
from foldmem.core.turns import Message, Turn
from foldmem.display.pages import Framed, Part, framed_record
from foldmem.machine.caller import calling_agent, calling_session
from foldmem.messages.parse import tool_calls
from foldmem.messages.text import as_text

if TYPE_CHECKING:  # Loading the reports would slow every `capture`.
    from foldmem.core.reports import Resumed

# How much of a turn `resume` prints. What was asked, and where the work stopped, matter more than output on the way.
LATEST_REQUEST_CHARS = 9_600
LAST_TURN_CHARS = 4_800
MESSAGE_CHARS = 1_200
TOOL_OUTPUT_CHARS = 300


@command(
    'foldmem start "refactor auth"',
    MainText("goal", "what the session is for", required=False),
    flag("--session", "a name for it (default: the date and a random suffix)", metavar="NAME"),
    flag("--model", "the model that will read its windows"),
    number("--context-size", "that model's context size in tokens", minimum=MIN_BUDGET),
)
def start(call: Call) -> Reply:
    """Start a session, which becomes the current one."""
    session = call.memory.start(call.goal or "", name=call.session, model=call.model, context_size=call.context_size)
    return Reply(session.info, f"Started session {session.name} in namespace {call.memory.namespace}.")


def _parse_tool_calls(text: str) -> list[Fields]:
    return list_of_objects({"calls": parse_json(text)}, "calls")


@command(
    'foldmem capture --role user --text "keep the old flow"',
    MainText("text", "what was said (default: standard input)", required=False),
    checked("--role", "user (the default), assistant, system or tool", as_role, default="user"),
    flag("--session", "the session, started if need be (default: the open one last active)", metavar="NAME"),
    number(
        "--priority", "0 folds first, 1 is ordinary, 3 and up never folds", maximum=validation.MAX_PRIORITY, default=1
    ),
    flag("--speaker", "who said it"),
    checked("--at", "when (default: now)", parse_time, metavar="TIME"),
    checked("--tool-calls", 'an assistant\'s calls: [{"id", "name", "input"}]', _parse_tool_calls, metavar="JSON"),
    flag("--tool-call-id", "the call that a tool's turn answers", metavar="ID"),
)
def capture(call: Call) -> Reply:
    """Add a turn to a session, and fold if that is due."""
    role = as_role(call.role)
    calls = _parse_tool_calls(call.tool_calls or "[]")
    text = call.text or ""
    nothing_given = call.text is None and not calls
    if nothing_given or call.words == ["-"]:
        text = read_piped_text(allow_empty=role == "tool")

    # The turn is checked first, so that a bad one does not leave a new, empty session behind.
    validation.check(Message(role, text, tool_calls(calls)), call.priority)
    session = call.memory.session(call.session, create=True)
    turn = session.capture(
        role,
        text,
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
    session = call.session_to_change
    saved = session.checkpoint(call.reason or "")
    work = session.work(saved.at)
    tasks = counted(len(work.tasks), "open task")
    decisions = counted(len(work.decisions), "decision")
    errors = counted(len(work.errors), "error")
    text = f"Saved {saved.id} in session {saved.session}, with {tasks}, {decisions} and {errors}."
    return Reply(saved._asdict() | {"work": work}, text)


@command(
    "foldmem resume",
    MainText("session", "the session (default: the one last active, even if it has ended)", required=False),
    flag("--host", "take up this host's latest session, and hand it to the next that starts in another host"),
    PAGE,
)
def resume(call: Call) -> Reply:
    """Reopen a session, and print its goal, pins, open work and recent turns."""
    name = call.session or None
    host = None
    if call.host and not name:
        from foldmem.readers.registry import agent_named

        host = agent_named(call.host)
        name = _latest_session_of(call, host)
    resumed = call.memory.session(name, ended=True).resume()
    info = resumed.session

    parts: list[Part] = [f"Resumed session {info.name}: {counted(info.turns, 'turn')}."]
    if host and info.host != host:
        parts.append(f"No session of {host} is here, so this is the latest of any host.")
    parts += _state_of_work(resumed)
    parts += _recent_turns(resumed.turns, namespace_of(call.memory).settings.zone)
    if info.head and len(resumed.turns) < info.turns:
        parts.append(f"For the whole session, run: foldmem unfold {fold_handle(info.head, info.turns)}")
    if call.host and not calling_agent():
        call.memory.hand_over(info.name)
        parts.append("The next session that starts here in another host will be told where this one stands.")
    return Reply(resumed, parts)


@command("foldmem end", SESSION_AS_TEXT)
def end(call: Call) -> Reply:
    """End a session. Its turns stay, and it can be resumed."""
    session = call.session_to_change
    session.end()
    return Reply(session.info, f"Ended session {session.name}.")


def _latest_session_of(call: Call, host: str) -> str | None:
    """Return the name of the host's latest session, leaving out sub-agents and the session that is running this.

    A host with no session must be meant as the one to take the work over, so then return the latest of any host.
    """
    own_session = calling_session()
    candidates = [info for info in call.memory.sessions() if not info.parent and info.name != own_session]
    for info in candidates:
        if info.host == host:
            return info.name
    return candidates[0].name if candidates else None


def _state_of_work(resumed: "Resumed") -> list[Part]:
    """Return the session's goal, checkpoint, pins, open tasks, errors and decisions, each in a frame."""
    parts: list[Part] = []
    if resumed.session.goal:
        parts.append(Framed("goal", resumed.session.goal))
    if resumed.checkpoint:
        parts.append(framed_record(resumed.checkpoint, resumed.checkpoint.reason))
    for pin in resumed.pins:
        parts.append(Framed(pin.id, pin.text))
    for entry in resumed.work.tasks + resumed.work.errors:
        parts.append(framed_record(entry, entry.text))
    for decision in resumed.work.decisions:
        parts.append(framed_record(decision, str(decision)))
    return parts


def _recent_turns(turns: list[Turn], zone: tzinfo) -> list[Part]:
    """Return each turn in a frame, clipped by how much it matters."""
    from foldmem.activity.person import is_prompt  # `capture` need not load these.
    from foldmem.window.clip import as_shown

    requests = [turn for turn in turns if is_prompt(turn.message)]
    parts: list[Part] = []
    for turn in turns:
        if requests and turn.id == requests[-1].id:
            max_chars = LATEST_REQUEST_CHARS
        elif turn.id == turns[-1].id:
            max_chars = LAST_TURN_CHARS
        elif turn.role == "tool":
            max_chars = TOOL_OUTPUT_CHARS
        else:
            max_chars = MESSAGE_CHARS
        parts.append(Framed(turn_label(turn, zone), as_text(as_shown(turn, max_chars))))
    return parts
