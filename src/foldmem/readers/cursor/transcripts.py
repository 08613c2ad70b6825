"""Reading the transcripts of Cursor's agent. They hold prompts, replies and calls. The results are kept apart."""

import os
import re
from pathlib import PurePath

from foldmem.activity.person import inside_tag
from foldmem.core.turns import Message
from foldmem.readers import blocks
from foldmem.readers.content import as_report, as_task
from foldmem.readers.cursor import cli_state
from foldmem.readers.lenient import mapping
from foldmem.readers.whole_chats import Chat, rows_at

_TRANSCRIPTS = f"{os.sep}agent-transcripts{os.sep}"
_TYPED = r"(?s)<user_query>\n?(.*?)\n?</user_query>"
_HIDDEN_REASONING = r"\s*\[REDACTED\]\Z"  # Cursor writes this in the place of the model's reasoning.
# As in "Sunday, Jul 26, 2026, 1:06 PM (UTC+3)".
_TIME = r"\w+, (?P<local>.+) \(UTC(?:(?P<sign>[+-])(?P<hours>\d+)(?::(?P<minutes>\d\d))?)?\)"


def slug_of_project(path: str) -> str | None:
    """Return the SLUG of a path in `HOME/projects/SLUG/agent-transcripts`. It stands for the chat's folder."""
    return os.path.basename(os.path.abspath(path).rpartition(_TRANSCRIPTS)[0]) or None


def read_chat(path: str) -> Chat:
    """Return the chat in a transcript. A sub-agent's lies in the folder `subagents` of its parent's."""
    chat = Chat("cursor", path, None)
    folder = PurePath(os.path.abspath(path)).parent
    if folder.name == "subagents":
        chat.work_for(folder.parent.name)
    home = str(PurePath(os.path.abspath(path).partition(_TRANSCRIPTS)[0]).parent.parent)
    chat.details = chat.details._replace(
        folder=cli_state.working_folder(home, chat.details.parent or chat.details.session)
    )
    results = cli_state.Results(home, chat.details.session)
    for row in rows_at(path):
        content = mapping(row.get("message")).get("content")
        if row.get("role") in ("user", "assistant"):
            messages = []
            for message in blocks.messages_in(row["role"], content):
                messages.append(_cleaned(message, chat))
                for call in message.tool_calls:
                    messages += results.take(call)
            chat.add(content, messages)
        elif row.get("type") != "turn_ended":
            chat.count_unknown(row.get("type") or row.get("role"))
    return chat


def _cleaned(message: Message, chat: Chat) -> Message:
    """Return a message without what Cursor put around it. The time that a prompt is stamped with is remembered."""
    if message.role == "assistant":
        return message._replace(text=re.sub(_HIDDEN_REASONING, "", message.text))
    if message.role == "tool":
        return message
    time = re.fullmatch(_TIME, inside_tag(message.text, "timestamp"))
    if time:
        offset = f"{time['sign'] or '+'}{int(time['hours'] or 0):02}:{time['minutes'] or '00'}"
        chat.remember_time(f"{time['local']} {offset}")
    typed = re.findall(_TYPED, message.text)
    if not typed and message.text.startswith("<"):
        return as_report(message)
    prompt = message._replace(text="\n".join(typed) or message.text)
    return as_task(prompt) if chat.details.parent else prompt
