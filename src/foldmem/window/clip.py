"""Showing less of a turn than the log holds. Whatever is cut leaves the turn's handle behind."""

from typing import Any

from foldmem.core.text import to_json, well_formed
from foldmem.core.tokens import message_tokens
from foldmem.core.turns import Message, Turn

ROOM_FOR_MEDIA = 6_400  # Under this many characters, attachments go too, and thinking that is longer.


def shown(turn: Turn, cap: int | None) -> Message:
    """The turn as a provider may be sent it, in about `cap` characters."""
    message = _sendable(turn)
    if cap is None:
        return message
    clipped = _clipped(message, turn.id, cap)
    return clipped if clipped is not message and message_tokens(clipped) < message_tokens(message) else message


def _sendable(turn: Turn) -> Message:
    message = turn.message
    if turn.speaker:
        message = message._replace(text=f"{turn.speaker}: {turn.text}")
    if any(not isinstance(call.input, dict) for call in message.tool_calls):
        calls = (c if isinstance(c.input, dict) else c._replace(input={"input": c.input}) for c in message.tool_calls)
        message = message._replace(tool_calls=tuple(calls))
    if not (message.text.strip() or message.tool_calls or message.role == "tool"):
        message = message._replace(text=f"{message.text}(no text)")
    if all(well_formed(text) == text for text in message.texts()):
        return message
    return message._replace(
        text=f"{well_formed(message.text)}\n[broken characters replaced; exact text in {turn.id}]",
        tool_calls=tuple(call._replace(input=_mended(call.input)) for call in message.tool_calls),
        thinking=(),
    )


def _mended(value: Any) -> Any:
    if isinstance(value, dict):
        return {well_formed(key): _mended(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_mended(item) for item in value]
    return well_formed(value) if isinstance(value, str) else value


def _clipped(message: Message, handle: str, cap: int) -> Message:
    lengths = [len(to_json(call.input)) for call in message.tool_calls]
    total = len(message.text) + sum(lengths)
    # A provider may refuse a call whose thinking is gone.
    thought = sum(len(each.text or each.signature) for each in message.thinking)
    sheds_media = cap < ROOM_FOR_MEDIA and (bool(message.attachments) or thought > cap)
    if total <= cap and not sheds_media:
        return message
    share = min(1, cap / max(total, 1))
    what = f"{total - cap:,} characters" if total > cap else "attachments" if message.attachments else "thinking"
    clipped = message._replace(
        text=_ends(message.text, int(len(message.text) * share), f"\n[… {what} folded: {handle} …]\n").strip(),
        tool_calls=tuple(
            call._replace(input=_clipped_input(call.input, int(length * share))) if share < 1 else call
            for call, length in zip(message.tool_calls, lengths, strict=True)
        ),
    )
    return clipped._replace(attachments=(), thinking=()) if sheds_media else clipped


def _clipped_input(arguments: dict[str, Any], room: int) -> dict[str, Any]:
    """Keep the names of the arguments where they fit: a model imitates the calls that it sees."""
    each = max(room // max(len(arguments), 1), 24)
    texts = {name: value if isinstance(value, str) else to_json(value) for name, value in arguments.items()}
    kept = {name: arguments[name] if len(text) <= each else _ends(text, each, " … ") for name, text in texts.items()}
    return kept if len(to_json(kept)) <= 2 * room + 100 else {"input": _ends(to_json(arguments), room, " … ")}


def _ends(text: str, room: int, marker: str) -> str:
    if room >= len(text):
        return text + marker
    tail = room // 3
    return text[: room - tail] + marker + text[len(text) - tail :]
