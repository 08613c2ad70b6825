"""Preparing a turn for a provider, and clipping it if it is long. What is clipped leaves the turn's id behind."""

from typing import Any

from foldmem.core.skeleton import has_skeleton, skeleton_of, with_blocks
from foldmem.core.text import to_json, well_formed
from foldmem.core.tokens import BYTES_PER_TOKEN, TOKENS_PER_ATTACHMENT, TokenCounter
from foldmem.core.turns import Message, Thinking, ToolCall, Turn
from foldmem.messages.attachments import with_files_decoded
from foldmem.messages.editing import with_calls, with_text, with_text_before, without_attachments
from foldmem.messages.portable import readable_text
from foldmem.messages.stand_ins import NO_TEXT
from foldmem.messages.thinking import unbound_reasoning_chars, without_unbound_reasoning
from foldmem.window.line_numbers import without_line_numbers

# A turn that is clipped shorter than one attachment loses its attachments, and reasoning that is over the limit.
ATTACHMENT_CHARS = TOKENS_PER_ATTACHMENT * BYTES_PER_TOKEN
MIN_ARGUMENT_CHARS = 24  # With fewer, a clipped argument cannot be recognised.
# Clipped arguments keep their names while they take at most twice their room, plus this much for names and quotes.
ARGUMENT_NAMES_CHARS = 100
ELLIPSIS = " … "
MIN_LISTING_CHARS = 400  # A shorter piece of a file serves only to recognise it, and its line numbers help with that.

_tokens = TokenCounter().message  # Not a policy's counter: that one learns, and a turn must look the same each time.


def as_shown(turn: Turn, max_chars: int | None) -> Message:
    """Return the turn as a message that any provider accepts, clipped to about `max_chars` if that is given."""
    message = _sendable(turn)
    if max_chars is None:
        return message
    clipped = _clipped(message, turn.id, max_chars)
    if clipped is None or _tokens(clipped) >= _tokens(message):  # The marker may outweigh the cut.
        return message
    return clipped


def _sendable(turn: Turn) -> Message:
    """Return the turn's message with its speaker's name in the text, and with nothing that providers reject."""
    message = with_files_decoded(turn.message)
    if message.meta and "extra_content" in message.meta:  # Those are kept by calls' ids, which a window may change.
        message = with_blocks(message, *skeleton_of(message))
    if turn.speaker:
        message = with_text_before(message, f"{turn.speaker}: ")
    if not all(isinstance(call.input, dict) for call in message.tool_calls):
        message = message._replace(tool_calls=tuple(map(_with_named_arguments, message.tool_calls)))
    if not (message.tool_calls or message.attachments or message.role == "tool" or message.text.strip()):
        message = with_text(message, message.text + NO_TEXT)
    if _is_well_formed(message):
        return message

    text = f"{well_formed(readable_text(message))}\n[broken characters replaced; exact text in {turn.id}]"
    message = without_unbound_reasoning(with_text(message, text))
    return message._replace(
        tool_calls=tuple(call._replace(input=_well_formed_json(call.input)) for call in message.tool_calls),
        thinking=tuple(Thinking("") for _ in message.thinking),  # With no signature, so the gap is seen and closed.
        meta=_well_formed_json(message.meta),
    )


def _is_well_formed(message: Message) -> bool:
    """Say whether the message is free of lone surrogates, such as half of an emoji from a stream that was cut."""
    if has_skeleton(message) and well_formed(meta := to_json(message.meta)) != meta:
        return False
    if not (message.tool_calls or message.thinking):  # The usual case, which is worth a shortcut.
        return well_formed(message.text) == message.text
    return all(well_formed(text) == text for text in message.texts())


def _with_named_arguments(call: ToolCall) -> ToolCall:
    """Wrap the call's input in an object if it is any other JSON value."""
    if isinstance(call.input, dict):
        return call
    return call._replace(input={"input": call.input})


def _well_formed_json(value: Any) -> Any:
    """Return a JSON value with the lone surrogates in all of its strings replaced."""
    if isinstance(value, dict):
        return {well_formed(key): _well_formed_json(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_well_formed_json(item) for item in value]
    if isinstance(value, str):
        return well_formed(value)
    return value


def _clipped(message: Message, turn_id: str, max_chars: int) -> Message | None:
    """Return the message with its text and calls all cut by the same proportion, or None if it fits as it is.

    A server tool's blocks cannot be cut, so they go whole. So do the line numbers of a file that was read.
    """
    call_chars = [len(to_json(call.input)) for call in message.tool_calls]
    total_chars = len(message.text) + sum(call_chars)
    loses_extras = _loses_extras(message, max_chars)
    text = readable_text(message)
    numbers = range(0)
    if message.role == "tool" and total_chars > max_chars >= MIN_LISTING_CHARS:
        text, numbers = without_line_numbers(text)
    readable_chars = len(text) + sum(call_chars)
    if numbers and readable_chars <= max_chars:
        what_is_cut = f"line numbers {numbers[0]}-{numbers[-1]}"
    elif total_chars > max_chars:
        what_is_cut = f"{total_chars - min(max_chars, readable_chars):,} characters"
    elif not loses_extras:
        return None
    elif message.attachments:
        what_is_cut = "attachments"
    else:
        what_is_cut = "thinking"

    share = min(1, max_chars / max(readable_chars, 1))
    marker = f"\n[… {what_is_cut} folded: {turn_id} …]\n"
    clipped = with_text(message, _head_and_tail(text, int(len(text) * share), marker).strip())
    if share < 1:
        calls = []
        for call, chars in zip(message.tool_calls, call_chars, strict=True):
            calls.append(call._replace(input=_clipped_arguments(call.input, int(chars * share))))
        clipped = with_calls(clipped, calls)
    if loses_extras:
        clipped = without_unbound_reasoning(without_attachments(clipped))
    return clipped


def _loses_extras(message: Message, max_chars: int) -> bool:
    """Say whether clipping to `max_chars` drops the message's attachments, and its reasoning unless that is bound."""
    if max_chars >= ATTACHMENT_CHARS:
        return False
    # Short reasoning stays, because a model does worse without it.
    return bool(message.attachments) or unbound_reasoning_chars(message) > max_chars


def _clipped_arguments(arguments: dict[str, Any], max_chars: int) -> dict[str, Any]:
    """Clip a call's arguments. Their names stay where they fit, because a model imitates the calls that it sees."""
    chars_each = max(max_chars // max(len(arguments), 1), MIN_ARGUMENT_CHARS)
    clipped = dict(arguments)
    for name, value in arguments.items():
        text = value if isinstance(value, str) else to_json(value)
        if len(text) > chars_each:
            clipped[name] = _head_and_tail(text, chars_each, ELLIPSIS)
    if len(to_json(clipped)) <= 2 * max_chars + ARGUMENT_NAMES_CHARS:
        return clipped
    return {"input": _head_and_tail(to_json(arguments), max_chars, ELLIPSIS)}


def _head_and_tail(text: str, max_chars: int, marker: str) -> str:
    """Return `max_chars` of the text, two thirds from its start and one from its end, with the marker between."""
    if max_chars >= len(text):
        return text + marker
    tail_chars = max_chars // 3
    head_chars = max_chars - tail_chars
    return text[:head_chars] + marker + text[len(text) - tail_chars :]
