"""Reading the events of a session's latest run, for what was summarised away before orager saved the session."""

import os
from collections.abc import Hashable, Iterator

from foldmem.core.fields import Fields, IncomingMessage
from foldmem.core.records import SessionInfo, Skipped
from foldmem.core.turns import Message, Turn
from foldmem.formats.archive import Record
from foldmem.formats.text_files import json_objects, numbered_lines, open_text
from foldmem.readers import blocks
from foldmem.readers.foreign import first_time
from foldmem.readers.lenient import mapping, string
from foldmem.readers.opening import Opening
from foldmem.readers.orager import sessions
from foldmem.readers.source_ids import checksum


def read(path: str, shown_as: str) -> Iterator[IncomingMessage | Record]:
    """Yield the messages that the session itself lacks, as a session `ID/trajectory` of their own."""
    session = str(Opening(path).first_object["session_id"])
    saved = _saved_records(path)
    if any(isinstance(record, Skipped) for record in saved):  # The session is in the trash.
        return
    turns = [record for record in saved if isinstance(record, Turn)]
    known = {_key(turn.message) for turn in turns}
    missing = [message for message in _messages(path, shown_as) if _key(message) not in known]

    about = Opening(f"{os.path.splitext(path)[0]}.meta.json").document
    prompt = string(about.get("prompt"))  # Only its start is there.
    if not any(prompt in turn.text for turn in turns) and prompt:
        missing.insert(0, Message("user", prompt))
    if missing:
        name = f"{session}/trajectory"
        at = first_time(about, "startedat")
        yield SessionInfo(name, at, first_time(about, "finishedat", "startedat"), state="ended", parent=session)
        for number, message in enumerate(missing):
            yield IncomingMessage(name, message, at, f"{at} {number} {checksum(_key(message))}")


def _saved_records(trajectory: str) -> list[Record]:
    folder, name = os.path.split(os.path.abspath(trajectory))
    log = os.path.join(os.path.dirname(folder), "sessions", name)
    return list(sessions.read_log(log, log)) if os.path.isfile(log) else []


def _messages(path: str, shown_as: str) -> Iterator[Message]:
    with open_text(path) as file:
        for event in json_objects(numbered_lines(file, shown_as)):
            yield from _messages_in(event)


def _messages_in(event: Fields) -> list[Message]:
    if event.get("type") == "assistant":
        return blocks.messages_in("assistant", mapping(event.get("message")).get("content"))
    if event.get("type") == "tool":
        return blocks.messages_in("user", event.get("content"))
    return []


def _key(message: Message) -> Hashable:
    """Return what a message has in both kinds of file. Only the trajectory has thinking, and marks errors."""
    return tuple(call.id for call in message.tool_calls) or (message.role, message.tool_call_id, message.text.strip())
