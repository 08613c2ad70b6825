"""The reader of Aider's `.aider.chat.history.md`, which holds every session that was started in its folder.

A line of the person's starts with `#### `, and one of Aider's own with `> `. Any other line is the model's.
"""

import os
import re
from collections.abc import Iterator
from datetime import datetime
from itertools import groupby

from foldmem.core.turns import Message, Role, Thinking, ToolCall
from foldmem.formats.text_files import check_document_size
from foldmem.readers.content import as_report
from foldmem.readers.opening import Opening
from foldmem.readers.whole_chats import Chat, whole_reader

_FILE_NAME = ".aider.chat.history.md"
_HEADING = r"(?m)^# aider chat started at (\d{4}-\d\d-\d\d \d\d:\d\d:\d\d)[ \t]*$"
_APPLIED_EDIT = r"(?m)^Applied edit to (.*\S)"
_THINKING = r"(?s)<(thinking-content-\w+)>\s*(.*?)\s*</\1>\s*"
_LINE_BREAK = "  "  # Aider ends its own lines and the person's with Markdown's line break.


def claims(opening: Opening) -> bool:
    """Return whether the file has Aider's name for it, or starts with the heading of a session."""
    return os.path.basename(opening.path) == _FILE_NAME or bool(re.match(_HEADING, opening.first_line))


def parse(path: str, _session: str | None, _ended: bool) -> Iterator[Chat]:
    """Yield each session in which anything was asked. Its messages all get the time at which it started."""
    with open(path, encoding="utf-8-sig", errors="replace") as file:
        check_document_size(file, path)
        _, *sections = re.split(_HEADING, file.read())
    folder = os.path.dirname(os.path.abspath(path)) if os.path.basename(path) == _FILE_NAME else None
    chats: dict[str, Chat] = {}  # Two runs can start in the same second.
    for started, text in zip(sections[::2], sections[1::2], strict=True):
        name = "aider-" + re.sub(r"\D", "", started)
        chat = chats.setdefault(name, Chat("aider", path, name, folder))
        chat.remember_time(datetime.fromisoformat(started).astimezone())  # Aider writes the local time.
        _add_messages(chat, text)
    return (chat for chat in chats.values() if any(said.message.role == "user" for said in chat.messages))


def _add_messages(chat: Chat, text: str) -> None:
    for role, lines in groupby(_lines_with_roles(text), key=lambda line: line[0]):
        words = "\n".join(line for _, line in lines).strip("\n")
        if role == "system":
            chat.add(words, _notices(words))
        elif role == "user":
            chat.add(words, [Message("user", words)])
        elif words.strip():
            thinking = tuple(Thinking(thought) for _, thought in re.findall(_THINKING, words))
            chat.add(words, [Message("assistant", re.sub(_THINKING, "", words).rstrip(), thinking=thinking)])


def _lines_with_roles(text: str) -> Iterator[tuple[Role, str]]:
    """Yield each line without its marker, after its author.

    The line break tells a marked line from a heading or a quotation in a reply, unless an editor has removed them all.
    """
    ending = _LINE_BREAK if re.search(rf"(?m)^(####|>) .*{_LINE_BREAK}$", text) else ""
    role: Role = "system"
    is_continued = False  # Whether a notice of several lines is going on. Only its first is marked.
    for line in text.strip("\n").split("\n"):
        marker, _, words = line.partition(" ")
        if is_continued:
            words = line
        elif marker == "####" and line.endswith(ending):
            role = "user"
        elif marker == ">" and (line.endswith(ending) or role != "assistant"):
            role = "system"
        else:
            role = "assistant"
        is_continued = role == "system" and not line.endswith(ending)
        yield role, line if role == "assistant" else words.rstrip(" ")


def _notices(words: str) -> list[Message]:
    """Return Aider's own lines. An edit that it applied is also a call, so that the file's history has it."""
    paths = re.findall(_APPLIED_EDIT, words)
    calls = [ToolCall(f"edit_{number}", "edit", {"path": path}) for number, path in enumerate(paths)]
    results = [Message("tool", f"Applied edit to {call.input['path']}", tool_call_id=call.id) for call in calls]
    return [Message("assistant", "", tuple(calls)), *results, as_report(Message("user", words))]


def history() -> list[str]:
    """Return the path of the history in the current folder, if there is one. Aider keeps no list of them."""
    return [os.path.abspath(_FILE_NAME)] if os.path.isfile(_FILE_NAME) else []


READER = whole_reader("aider", claims, parse, history)
