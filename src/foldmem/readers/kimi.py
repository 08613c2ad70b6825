"""The reader of Kimi Code's sessions. Each agent has a log of events, in which a reply is a step of several parts."""

import os
from collections.abc import Iterator

from foldmem.core.fields import Fields
from foldmem.core.turns import Message
from foldmem.readers import blocks, places
from foldmem.readers.content import as_report, as_summary, as_task, reply_meta
from foldmem.readers.lenient import listed, mapping, number, short_name, string
from foldmem.readers.opening import Opening
from foldmem.readers.whole_chats import Chat, rows_at, side_document, whole_reader

# The origins of what Kimi Code and its hooks put before the model, which is not kept.
_ADDED = ("injection", "hook_result")


class _Parser:
    """Parses one agent's log. Only events about the context hold conversation. The others repeat it or describe it."""

    def __init__(self, chat: Chat) -> None:
        self.chat = chat
        self._model = ""
        self._step = ""  # The id of the step that is being gathered.
        self._content: list[object] = []
        self._results: list[Message] = []
        self._requests: list[int] = []  # Where each request that stands is, among the chat's messages.

    def parse(self, row: Fields) -> None:
        """Take in an event of any type."""
        kind = row.get("type")
        if kind == "context.append_loop_event":
            self.chat.remember_time(row.get("time"))
            self._parse_step_event(mapping(row.get("event")))
        elif kind in ("context.append_message", "context.apply_compaction", "context.undo"):
            self.finish_step()
            self.chat.remember_time(row.get("time"))
            self._parse_change(row)
        elif kind in ("llm.request", "usage.record"):
            self._model = string(row.get("model")) or self._model
        elif not kind:
            self.chat.count_unknown(kind)

    def finish_step(self, usage: object = None) -> None:
        """Add the reply that has been gathered, and then the results of its calls."""
        if self._content or self._results:
            counts = mapping(usage)
            cached = number(counts.get("inputCacheRead"))
            written = number(counts.get("inputCacheCreation"))
            sent = number(counts.get("inputOther")) + cached + written
            meta = reply_meta(self._model, sent, cached, number(counts.get("output")), cache_write=written)
            reply = blocks.message_of("assistant", self._content)._replace(meta=meta or None)
            self.chat.add(self._step, [reply, *self._results])
        self._content = []
        self._results = []

    def _parse_step_event(self, event: Fields) -> None:
        kind = event.get("type")
        if kind == "step.begin":
            self.finish_step()
            self._step = string(event.get("uuid"))
        elif kind == "content.part":
            self._content.append(event.get("part"))
        elif kind == "tool.call":
            self._content.append(blocks.call_block(event.get("toolCallId"), event.get("name"), event.get("args")))
        elif kind == "tool.result":
            result = mapping(event.get("result"))
            call_id = string(event.get("toolCallId"))
            self._results.append(blocks.result_of(call_id, result.get("output"), bool(result.get("isError"))))
        elif kind == "step.end":
            self.finish_step(event.get("usage"))
        else:
            self.chat.count_unknown(kind)

    def _parse_change(self, row: Fields) -> None:
        if row["type"] == "context.append_message":
            self._add_message(mapping(row.get("message")))
        elif row["type"] == "context.apply_compaction":
            summary = row.get("summary") or row.get("contextSummary")
            self.chat.add(summary, [as_summary(blocks.message_of("user", mapping(summary).get("content", summary)))])
        else:
            kept = max(len(self._requests) - number(row.get("count")), 0)
            for first_undone in self._requests[kept:][:1]:
                self.chat.rewound += [said.source_id or "" for said in self.chat.messages[first_undone:]]
            del self._requests[kept:]

    def _add_message(self, fields: Fields) -> None:
        origin = mapping(fields.get("origin")).get("kind", "user")
        content = listed(fields.get("content"))
        if origin in _ADDED:
            return
        if fields.get("role") == "assistant":
            message = blocks.message_of("assistant", content + blocks.chat_call_blocks(fields.get("toolCalls")))
        elif fields.get("role") == "tool":
            message = blocks.result_of(string(fields.get("toolCallId")), content, bool(fields.get("isError")))
        elif self.chat.details.parent:
            message = as_task(blocks.message_of("user", content))
        elif origin == "user":
            message = blocks.message_of("user", content)
            self._requests.append(len(self.chat.messages))
        else:
            message = as_report(blocks.message_of("user", content))
        self.chat.add(content, [message])


def claims(opening: Opening) -> bool:
    """Return whether the file starts with the protocol's version, and goes on with events that have dotted types."""
    if "protocol_version" not in next(opening.agent_rows, {}):
        return False
    return any("." in string(row.get("type")) for row in opening.agent_rows)


def parse(path: str, _session: str | None, ended: bool) -> Iterator[Chat]:
    """Yield the session in `SESSION/agents/AGENT/wire.jsonl`. A step that has not ended waits, unless the log has."""
    *_, session, agents, agent, _ = ["", "", "", *os.path.abspath(path).split(os.sep)]
    if agents != "agents":  # The log has been copied, and its own name is all that there is.
        chat = Chat("kimi", path, None)
    else:
        state = mapping(side_document(path, "..", "..", "state.json"))
        folder = state.get("cwd") or state.get("workDir")
        chat = Chat("kimi", path, session, folder)
        if agent != "main":
            chat.details = chat.details._replace(session=f"{chat.details.session}/{short_name(agent)}")
            chat.work_for(session)
    parser = _Parser(chat)
    for row in rows_at(path):
        parser.parse(row)
    if ended:
        parser.finish_step()
    yield chat


def history() -> list[str]:
    """Return the path of each agent's log."""
    return places.files_in(places.folder_from("KIMI_CODE_HOME", "~/.kimi-code"), "sessions/*/*/agents/*/wire.jsonl")


READER = whole_reader("kimi", claims, parse, history)
