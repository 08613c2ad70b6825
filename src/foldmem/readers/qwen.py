"""The reader of Qwen Code's transcripts, whose rows are Claude Code's envelope around Gemini's parts."""

import os
from typing import TYPE_CHECKING

from foldmem.core.fields import Fields
from foldmem.core.turns import Message, Role
from foldmem.readers import blocks, places
from foldmem.readers.base import AgentReader
from foldmem.readers.chat_parser import ChatParser
from foldmem.readers.content import as_report, as_summary, as_task, reply_meta, without_advice
from foldmem.readers.lenient import mapping, mappings, number, short_name, string

if TYPE_CHECKING:
    from foldmem.readers.opening import Opening

_ADDED_TAGS = ("system-reminder", "qwen:user-prompt-submit-context", "qwen:session-start-context")
# The subtypes of a user's row that a person typed. With any other, Qwen Code wrote it.
_TYPED = (None, "mid_turn_user_message", "realtime_message")


class QwenParser(ChatParser):
    """Parses a session's file or a sub-agent's."""

    host = "qwen"

    def parse(self, row: Fields) -> None:
        """Take in a row of any type."""
        kind = row.get("type")
        self.remember_time(row.get("timestamp"))
        self.remember(folder=self.state.get("folder") or string(row.get("cwd")), branch=string(row.get("gitBranch")))
        self.remember(version=short_name(row.get("version")))
        if "session" not in self.state:
            self._name_session(row)
        if "parent" not in self.state:
            self.follow(row.get("uuid"), self._parent_of(row), is_request=kind == "user")

        if kind == "system":
            self._parse_system(row, mapping(row.get("systemPayload")))
        elif kind in ("user", "assistant", "tool_result"):
            self._add_row(self.source_id(row.get("uuid"), row.get("message")), self._messages(row))
        else:
            self.count_unknown(kind)

    def _name_session(self, row: Fields) -> None:
        session = short_name(row.get("sessionId"))
        agent_id = short_name(row.get("agentId"))
        if session and agent_id:
            self.remember(session=f"{session}/agent-{agent_id}", parent=session)
        else:
            self.remember(session=session)

    def _parent_of(self, row: Fields) -> object:
        """Return the row that this one follows. Only the record of a rewind goes back."""
        if row.get("subtype") == "rewind":
            return row.get("parentUuid")
        return self.state.get("last_row")

    def _add_row(self, source_id: str, messages: list[Message]) -> None:
        """Add a row's messages. A sub-agent writes a row for each call, so its calls are gathered into one reply."""
        for message in messages:
            if "parent" in self.state and message.tool_calls:
                self.buffer.add_piece(self.incoming(message, source_id), "calls")
            elif self.buffer.reply and message.role == "tool":
                self.buffer.add_result(self.incoming(message, f"{source_id}/{message.tool_call_id}"))
            else:
                self.add(source_id, [message])

    def _messages(self, row: Fields) -> list[Message]:
        role: Role = "assistant" if row.get("type") == "assistant" else "user"
        failed = mapping(row.get("toolCallResult")).get("status") in ("error", "cancelled")
        parts = mappings(mapping(row.get("message")).get("parts"))
        content = [_block(part, failed) for part in parts]
        messages = blocks.messages_in(role, content, _ADDED_TAGS if role == "user" else ())
        return [self._attributed(message, row) for message in messages]

    def _attributed(self, message: Message, row: Fields) -> Message:
        """Give a reply its model and usage, and mark a message in the user's name if no person typed it."""
        if message.role == "assistant":
            return message._replace(meta=_meta(row))
        if message.role == "tool":
            return message._replace(text=without_advice(message.text))
        if row.get("type") == "tool_result" or row.get("subtype") not in _TYPED:
            return as_report(message)
        if "parent" in self.state:
            return as_task(message)
        typed = string(mapping(row.get("systemPayload")).get("displayText"))  # Before any command was expanded.
        return message._replace(text=typed or message.text)

    def _parse_system(self, row: Fields, payload: Fields) -> None:
        if row.get("subtype") == "custom_title":
            self.title = string(payload.get("customTitle")) or self.title
        elif row.get("subtype") == "chat_compression":
            for summary in mappings(payload.get("compressedHistory"))[:1]:  # The rest repeats what was kept.
                message = blocks.message_of("user", [_block(part) for part in mappings(summary.get("parts"))])
                self.add(self.source_id(row.get("uuid"), summary), [as_summary(message)])


def _block(part: Fields, failed: bool = False) -> object:
    """Return one of Gemini's parts as a block."""
    match part:
        case {"text": text, "thought": True}:
            return {"type": "thinking", "thinking": text}
        case {"text": str(text)}:
            return text
        case {"functionCall": dict(call)}:
            return blocks.call_block(call.get("id"), call.get("name"), call.get("args"))
        case {"functionResponse": dict(result)}:
            response = mapping(result.get("response"))
            texts = [response[key] for key in ("output", "error") if key in response] or [response]
            content = [*texts, *map(_block, mappings(result.get("parts")))]
            return blocks.result_block(result.get("id"), content, failed or bool(response.get("error")))
        case {"inlineData": {"mimeType": media_type, "data": data}}:
            return blocks.binary_block(media_type, data)
    return part


def _meta(row: Fields) -> Fields | None:
    usage = mapping(row.get("usageMetadata"))
    sent = number(usage.get("promptTokenCount"))
    # Whether the count of candidates includes thinking depends on the provider. The total always does.
    output = max(number(usage.get("totalTokenCount")) - sent, number(usage.get("candidatesTokenCount")))
    cached = number(usage.get("cachedContentTokenCount"))
    thinking = number(usage.get("thoughtsTokenCount"))
    return reply_meta(string(row.get("model")), sent, cached, output, thinking=thinking) or None


def claims(opening: "Opening") -> bool:
    """Return whether one of the file's first rows is of a kind that only Qwen Code writes."""
    for row in opening.agent_rows:
        match row:
            case {"sessionId": str(), "message": {"parts": list()}} | {"sessionId": str(), "systemPayload": _}:
                return True
    return False


def home() -> str:
    """Return the folder in which Qwen Code keeps its settings."""
    return places.folder_from("QWEN_HOME", "~/.qwen")


def history() -> list[str]:
    """Return the path of each session's and each sub-agent's transcript."""
    folder = places.folder_from("QWEN_RUNTIME_DIR", home())
    return places.files_in(folder, "projects/*/chats/**/*.jsonl", "projects/*/subagents/*/agent-*.jsonl")


def _subagents(path: str, session: str) -> list[str]:
    project = os.path.dirname(os.path.dirname(path))
    return places.files_in(os.path.join(project, "subagents", os.path.basename(session)), "agent-*.jsonl")


READER = AgentReader(
    "qwen", claims, QwenParser.read, history, subagents=_subagents, rarely_names_folder=True, checked_version="0.24.4"
)
