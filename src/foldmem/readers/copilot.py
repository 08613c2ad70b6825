"""The reader of Copilot CLI's sessions. Each is a log of events, in which its sub-agents' events stand too."""

import os
import re
from typing import TYPE_CHECKING

from foldmem.core.fields import Fields
from foldmem.core.turns import Message
from foldmem.messages.text import fenced
from foldmem.readers import blocks, places
from foldmem.readers.base import AgentReader
from foldmem.readers.chat_parser import ChatParser
from foldmem.readers.content import as_report, as_summary, as_task, reply_meta, token_counts, with_usage, without_advice
from foldmem.readers.lenient import mapping, mappings, number, short_name, string

if TYPE_CHECKING:
    from foldmem.readers.opening import Opening

# The first word of the types of event that hold no conversation, apart from those that `_messages` reads.
_BOOKKEEPING = (
    *("session", "assistant", "tool", "model", "system", "subagent", "skill", "hook", "permission", "abort"),
    *("user_input", "elicitation", "exit_plan_mode", "external_tool", "tool_search", "command", "mcp", "workflow"),
)
_EXIT_STATUS = r"with exit code [1-9]\d*>\Z"  # Older versions give it only at the end of the output.
_EXIT_STATUS_CHARS = 40
_MAX_OPEN_CALLS = 100  # Each takes room in the cursor.


class CopilotParser(ChatParser):
    """Parses `events.jsonl`."""

    host = "copilot"

    def parse(self, row: Fields) -> None:
        """Take in an event of any type."""
        kind = string(row.get("type"))
        data = mapping(row.get("data"))
        self.remember_time(row.get("timestamp"))
        if "session" not in self.state:
            self._name_session(data)
        agent = short_name(row.get("agentId") or data.get("parentToolCallId"))
        if not agent:
            self._follow_session(kind, data)
            self.trail.advance(short_name(row.get("id")), is_request=kind == "user.message")

        messages = self._messages(kind, data, agent)
        if messages:
            session = f"{self.session}/agent-{agent}" if agent else self.session
            self.add(self.source_id(row.get("id"), data), messages, session)
        elif kind == "session.usage_record":  # It comes just before the reply that it counts.
            self.state["usage"] = self.state.get("usage", {}) | {agent: _counts(mapping(data.get("usage")))}
        elif kind.partition(".")[0] not in _BOOKKEEPING:
            self.count_unknown(kind)

    def _name_session(self, data: Fields) -> None:
        """Name the session as its first event does, or else after the folder that holds the log."""
        name = data.get("sessionId")
        if not name and self.file_stem == "events":
            name = os.path.basename(os.path.dirname(os.path.abspath(self.path)))
        self.remember(session=short_name(name) or self.file_stem)

    def _follow_session(self, kind: str, data: Fields) -> None:
        if kind in ("session.start", "session.resume"):
            context = mapping(data.get("context"))
            folder = self.state.get("folder") or string(context.get("cwd"))
            self.remember(folder=folder, branch=string(context.get("branch")), model=string(data.get("selectedModel")))
            self.remember(commit=short_name(context.get("headCommit")), version=short_name(data.get("copilotVersion")))
        elif kind == "session.model_change":
            self.remember(model=string(data.get("newModel")))
        elif kind == "session.usage_record":
            self.remember(context_size=number(mapping(data.get("usage")).get("maxPromptTokens")))
        elif kind == "session.title_changed":
            self.title = string(data.get("title")) or self.title
        elif kind == "session.snapshot_rewind":
            self.trail.undo(short_name(data.get("upToEventId")))

    def _messages(self, kind: str, data: Fields, agent: str) -> list[Message]:
        """Return what an event adds to the conversation."""
        if kind == "user.message":
            return [_prompt(data, agent)]
        if kind == "assistant.message":
            return [self._reply(data, agent)]
        if kind in ("tool.execution_start", "tool.user_requested"):
            return self._unannounced_call(data)
        if kind == "tool.execution_complete":
            self.state["calls"] = [call for call in self.state.get("calls", []) if call != data.get("toolCallId")]
            return [_result(data)]
        if kind == "system.notification":
            return [as_report(blocks.message_of("user", data.get("content")))]
        if kind == "session.compaction_complete":
            summary = as_summary(blocks.message_of("user", data.get("summaryContent")))
            return [with_usage(summary, _counts(mapping(data.get("compactionTokensUsed"))))]
        return []

    def _reply(self, data: Fields, agent: str) -> Message:
        content = [*blocks.thinking_block(data.get("reasoningText")), string(data.get("content"))]
        for call in mappings(data.get("toolRequests")):
            content.append(blocks.call_block(call.get("toolCallId"), call.get("name"), call.get("arguments")))
        reply = self._with_calls_noted(blocks.message_of("assistant", content))
        usage = dict(self.state.get("usage", {}))
        counts = usage.pop(agent, None) or _counts(data)
        self.state["usage"] = usage
        return with_usage(reply._replace(meta=reply_meta(string(data.get("model"))) or None), counts)

    def _unannounced_call(self, data: Fields) -> list[Message]:
        """Return the call that starts here, unless a reply has made it. A person can run a command too."""
        if data.get("toolCallId") in self.state.get("calls", ()):
            return []
        call = blocks.call_block(data.get("toolCallId"), data.get("toolName"), data.get("arguments"))
        return [self._with_calls_noted(blocks.message_of("assistant", call))]

    def _with_calls_noted(self, reply: Message) -> Message:
        open_calls = [*self.state.get("calls", ()), *(call.id for call in reply.tool_calls)]
        self.state["calls"] = open_calls[-_MAX_OPEN_CALLS:]
        return reply


def _prompt(data: Fields, agent: str) -> Message:
    content: list[object] = [string(data.get("content"))]
    for attachment in mappings(data.get("attachments")):
        if attachment.get("data"):
            content.append(blocks.binary_block(attachment.get("mimeType"), attachment["data"]))
        elif string(attachment.get("text")):  # A selection in an editor.
            content.append(fenced(attachment["text"]))
    prompt = blocks.message_of("user", content)
    if agent:
        return as_task(prompt)
    if data.get("source") not in (None, "user") or data.get("isAutopilotContinuation"):
        return as_report(prompt)
    return prompt


def _result(data: Fields) -> Message:
    result = mapping(data.get("result"))
    content = [result.get("content") or string(data.get("result")), string(mapping(data.get("error")).get("message"))]
    for binary in mappings(result.get("binaryResultsForLlm")):
        if binary.get("data"):
            content.append(blocks.binary_block(binary.get("mimeType"), binary["data"]))
    # A command that fails is a success for the tool that ran it.
    failed = data.get("success") is False or bool(mapping(data.get("shellExecution")).get("exitCode"))
    message = blocks.result_of(string(data.get("toolCallId")) or "call_0", content)
    text = without_advice(message.text)
    return message._replace(text=text, is_error=failed or bool(re.search(_EXIT_STATUS, text[-_EXIT_STATUS_CHARS:])))


def _counts(usage: Fields) -> Fields:
    totals = [number(usage.get(key)) for key in ("inputTokens", "cacheReadTokens", "outputTokens")]
    written = number(usage.get("cacheWriteTokens"))
    return token_counts(*totals, cache_write=written, thinking=number(usage.get("reasoningTokens")))


def claims(opening: "Opening") -> bool:
    """Return whether one of the file's first rows is an event that starts a session or holds a message."""
    for row in opening.agent_rows:
        match row:
            case {"type": "session.start" | "session.resume" | "user.message" | "assistant.message", "data": dict()}:
                return True
    return False


def home() -> str:
    """Return the folder in which Copilot CLI keeps its settings and history."""
    return places.folder_from("COPILOT_HOME", "~/.copilot")


def history() -> list[str]:
    """Return the path of each session's log. Early versions gave a session no folder of its own."""
    return places.files_in(home(), "session-state/*/events.jsonl", "session-state/*.jsonl")


READER = AgentReader(
    "copilot",
    claims,
    CopilotParser.read,
    history,
    undo_deletes_messages=True,
    rarely_names_folder=True,
    checked_version="1.0.102",
)
