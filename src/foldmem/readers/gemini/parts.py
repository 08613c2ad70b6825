"""The content of Gemini CLI's messages, and the folder that a chat belongs to."""

import os
import re
from contextlib import suppress

from foldmem.core.errors import BadInput
from foldmem.core.fields import Fields, from_base64
from foldmem.core.text import to_json
from foldmem.core.turns import Attachment, Message, Thinking, ToolCall
from foldmem.readers.lenient import listed, mapping, mappings, parsed, peeled, string

_INJECTED = ("hook_context", "session_context", "loaded_context")


def prompt(row: Fields) -> Message:
    """`displayContent` is what was typed, before files and commands were expanded."""
    texts = (peeled(text, _INJECTED) for text in _texts(row.get("displayContent") or _content(row)))
    text = "\n".join(filter(None, texts))
    typed, expanded, _ = text.partition("\n--- Content from referenced files ---")
    is_setup = text.startswith("This is the Gemini CLI. We are setting up the context")
    return Message("user", "" if is_setup else typed.rstrip() if expanded else text, attachments=_files(_content(row)))


def is_summary(text: str) -> bool:
    end = text.rstrip("` \n")
    return "<state_snapshot>" in text and end.endswith("</state_snapshot>")


def reply(row: Fields) -> Message:
    thoughts = ([string(each.get(key)) for key in ("subject", "description")] for each in mappings(row.get("thoughts")))
    thinking = tuple(Thinking("\n".join(filter(None, thought))) for thought in thoughts if any(thought))
    return Message("assistant", "".join(_texts(_content(row))), thinking=thinking, attachments=_files(_content(row)))


def call(record: Fields, index: int) -> ToolCall:
    return ToolCall(
        string(record.get("id")) or f"call_{index}", string(record.get("name")) or "tool", record.get("args") or {}
    )


def result(record: Fields) -> Message:
    texts, failed = [], record.get("status") in ("error", "cancelled")
    for part in mappings(record.get("result")):
        if response := mapping(mapping(part.get("functionResponse")).get("response")):
            failed = failed or bool(response.get("error"))
            value = response.get("error") or response.get("output", response)
            texts.append(value if isinstance(value, str) else to_json(value))
    texts = [peeled(text, ("hook_context",)) for text in texts + _texts(record.get("result"))]
    text = "\n".join(map(_unwrapped, filter(None, texts))) or string(record.get("resultDisplay"))
    if record.get("name") == "run_shell_command":  # Its status is "success" whatever the command's was.
        failed = failed or bool(re.search(r"(?m)^Exit Code: [1-9]", text[-300:]))
    return Message("tool", text, is_error=failed, attachments=_files(record.get("result")))


def folder(chats: str, header: Fields) -> str:
    """`chats` is .gemini/tmp/SLUG/chats. The transcript itself has only a hash of the folder."""
    project = os.path.dirname(chats)
    if root := _text_of(os.path.join(project, ".project_root")).strip():
        return root
    registry = parsed(_text_of(os.path.join(os.path.dirname(os.path.dirname(project)), "projects.json")))
    slugs = mapping(mapping(registry).get("projects"))
    roots = [root for root, slug in slugs.items() if slug == os.path.basename(project)]
    return string(next(iter(roots + listed(header.get("directories"))), None))


def _content(row: Fields) -> object:
    return row.get("content") or row.get("parts")


def _texts(content: object) -> list[str]:
    parts = (part for part in listed(content) if not mapping(part).get("thought"))
    return [text for part in parts if (text := string(part) or string(mapping(part).get("text")))]


def _files(content: object) -> tuple[Attachment, ...]:
    found = []
    for part in mappings(content):
        match part:
            case {"inlineData": {"mimeType": str(media_type), "data": str(data)}}:
                with suppress(BadInput):
                    found.append(Attachment(media_type, from_base64(data)))
            case {"fileData": {"mimeType": str(media_type), "fileUri": str(url)}}:
                found.append(Attachment(media_type, url=url))
    return tuple(found)


def _unwrapped(text: str) -> str:
    opening, closing = "<untrusted_context>\n", "\n</untrusted_context>"
    return text[len(opening) : -len(closing)] if text.startswith(opening) and text.endswith(closing) else text


def _text_of(path: str) -> str:
    try:
        with open(path, encoding="utf-8-sig", errors="replace") as file:
            return file.read()
    except OSError:
        return ""
