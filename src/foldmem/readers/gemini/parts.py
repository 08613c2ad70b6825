"""Getting the content out of Gemini CLI's messages: prompts, replies, tool calls and their results."""

import re
from contextlib import suppress

from foldmem.activity.person import strip_tagged
from foldmem.core.errors import BadInput
from foldmem.core.fields import Fields, from_base64
from foldmem.core.text import to_json
from foldmem.core.turns import Attachment, Message, Thinking, ToolCall
from foldmem.readers.content import join_lines
from foldmem.readers.lenient import listed, mapping, mappings, string

_INJECTED_TAGS = ("hook_context", "session_context", "loaded_context")
_SETUP = "This is the Gemini CLI. We are setting up the context"
_REFERENCED_FILES = "\n--- Content from referenced files ---"
_EXIT_CODE_CHARS = 300  # A command's exit code is given within this many characters of the end of its output.


def prompt(row: Fields) -> Message:
    """Return a user's message as it was typed, without what Gemini CLI and its hooks added."""
    typed = row.get("displayContent") or _content(row)  # The first is from before files and commands were expanded.
    text = join_lines(strip_tagged(text, _INJECTED_TAGS) for text in _texts(typed))
    if text.startswith(_SETUP):
        text = ""
    elif _REFERENCED_FILES in text:
        text = text.partition(_REFERENCED_FILES)[0].rstrip()
    return Message("user", text, attachments=_attachments(_content(row)))


def is_summary(text: str) -> bool:
    """Return whether a text in the user's name is the summary that a compaction made."""
    return "<state_snapshot>" in text and text.rstrip("` \n").endswith("</state_snapshot>")


def reply(row: Fields) -> Message:
    """Return a reply's text, thinking and attachments, without its tool calls."""
    thinking = []
    for thought in mappings(row.get("thoughts")):
        text = join_lines((string(thought.get("subject")), string(thought.get("description"))))
        if text:
            thinking.append(Thinking(text))
    content = _content(row)
    return Message("assistant", "".join(_texts(content)), thinking=tuple(thinking), attachments=_attachments(content))


def call(record: Fields, index: int) -> ToolCall:
    """Return the call in an entry of a reply's `toolCalls`. Its `index` there names one that has no id."""
    call_id = string(record.get("id")) or f"call_{index}"
    return ToolCall(call_id, string(record.get("name")) or "tool", record.get("args") or {})


def result(record: Fields) -> Message:
    """Return the result in an entry of a reply's `toolCalls`."""
    failed = record.get("status") in ("error", "cancelled")
    texts = []
    for part in mappings(record.get("result")):
        response = mapping(mapping(part.get("functionResponse")).get("response"))
        if response:
            failed = failed or bool(response.get("error"))
            value = response.get("error") or response.get("output", response)
            texts.append(value if isinstance(value, str) else to_json(value))
    texts += _texts(record.get("result"))
    without_hooks = [strip_tagged(text, ("hook_context",)) for text in texts]
    text = "\n".join(_unwrapped(text) for text in without_hooks if text) or string(record.get("resultDisplay"))
    if record.get("name") == "run_shell_command":  # Its status is "success" whatever the command's was.
        failed = failed or bool(re.search(r"(?m)^Exit Code: [1-9]", text[-_EXIT_CODE_CHARS:]))
    return Message("tool", text, is_error=failed, attachments=_attachments(record.get("result")))


def _content(row: Fields) -> object:
    return row.get("content") or row.get("parts")


def _texts(content: object) -> list[str]:
    """Return the text of each part that has some and is not a thought."""
    texts = []
    for part in listed(content):
        text = string(part) or string(mapping(part).get("text"))
        if text and not mapping(part).get("thought"):
            texts.append(text)
    return texts


def _attachments(content: object) -> tuple[Attachment, ...]:
    attachments = []
    for part in mappings(content):
        match part:
            case {"inlineData": {"mimeType": str(media_type), "data": str(data)}}:
                with suppress(BadInput):
                    attachments.append(Attachment(media_type, from_base64(data)))
            case {"fileData": {"mimeType": str(media_type), "fileUri": str(url)}}:
                attachments.append(Attachment(media_type, url=url))
    return tuple(attachments)


def _unwrapped(text: str) -> str:
    """Return a tool's output without the tag that Gemini CLI puts around it."""
    opening = "<untrusted_context>\n"
    closing = "\n</untrusted_context>"
    if text.startswith(opening) and text.endswith(closing):
        return text[len(opening) : -len(closing)]
    return text
