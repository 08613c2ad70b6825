"""Parsing Gemini CLI's chats. A chat is a log of changes, in which a message is written again each time it grows.

Removals are ignored, since compactions make them too. What was rewound is kept as well, and reported as rewound.
"""

import os

from foldmem.core.fields import Fields
from foldmem.core.turns import Message
from foldmem.readers.content import as_report, as_summary, as_task, has_content, reply_meta
from foldmem.readers.gemini import parts
from foldmem.readers.gemini.projects import working_folder
from foldmem.readers.lenient import mapping, mappings, number, short_name, string
from foldmem.readers.row_parser import RowParser
from foldmem.readers.source_ids import checksum, is_unique

_NOTICE_TYPES = ("info", "warning", "error")  # These are shown to the person, and are no part of the conversation.
_REPORTS = ("System: Potential loop detected", "System: Please continue", "[System: You ")
_FINISHED_STATUSES = ("success", "error", "cancelled")
_COPYING_MICROS = 1_000_000  # The messages that a compaction keeps are written again within this time.
_TIMESTAMP_CHARS = 40


class GeminiParser(RowParser):
    """Parses one chat.

    For the latest reply, `state` has what was returned of it so far: its source id as "reply", the length and
    checksum of its text as "text", the ids of its "calls" and of those "answered", and the source id of its
    "first_turn", which has its token counts.
    """

    host = "gemini"

    def parse(self, row: Fields) -> None:
        """Take in the header, a message, or a change to the chat."""
        self.state["rows"] = self.state.get("rows", 0) + 1
        if "session" not in self.state:
            self._parse_header(row)
        changes = mapping(row.get("$set"))
        if not changes and "sessionId" in row:
            changes = row
        self.title = string(changes.get("summary")) or self.title
        if "type" in row:
            self._parse_message(row)
        elif "messages" in changes or "$patch" in row:
            self._parse_snapshot(mappings(changes.get("messages")))
        elif "$rewindTo" in row:
            self.buffer.finish_reply()
            self.trail.undo(string(row["$rewindTo"]))
        elif not changes and "$set" not in row:
            operator = next((key for key in row if key.startswith("$")), None)
            self.count_unknown(operator)

    def _parse_header(self, header: Fields) -> None:
        """Name the session. Its file is in a folder `chats`, or for a sub-agent in `chats/PARENT`."""
        self.remember(session=short_name(header.get("sessionId")) or self.file_stem)
        self.remember(is_agent=header.get("kind") == "subagent")
        chats = os.path.dirname(os.path.abspath(self.path))
        if os.path.basename(os.path.dirname(chats)) == "chats":
            chats, parent = os.path.split(chats)
            self.remember(parent=short_name(parent))
        self.remember(folder=working_folder(chats, header), folder_hash=short_name(header.get("projectHash")))
        self.remember_time(header.get("startTime"))

    def _parse_snapshot(self, messages: list[Fields]) -> None:
        """Take in what is new in a copy of the whole history. Some versions write a compaction's summary this way."""
        latest = self.state.get("latest", "")
        for message in messages:
            if string(message.get("timestamp")) > latest:
                self._parse_message(message)
        self.state.pop("compacted", None)

    def _parse_message(self, row: Fields) -> None:
        written = string(row.get("timestamp"))
        self.remember_time(written)
        written = written[:_TIMESTAMP_CHARS]
        self.remember(latest=max(written, self.state.get("latest", "")))
        source_id = string(row.get("id"))
        if not is_unique(source_id):
            source_id = f"{self.session}:{source_id or self.state['rows']}@{written}"
        kind = row.get("type")
        self.trail.advance(string(row.get("id")) or source_id)
        if self._is_copy(row):
            return
        if kind == "user":
            self._parse_user(row, source_id)
        elif kind in ("gemini", "model"):
            self._parse_reply(row, source_id)
        elif kind not in _NOTICE_TYPES:
            self.count_unknown(kind)

    def _is_copy(self, row: Fields) -> bool:
        """Return whether a compaction kept this message. Those follow its summary, with new ids and no model."""
        if "compacted" not in self.state:
            return False
        since_summary = self.state.get("at", 0) - self.state["compacted"]
        if since_summary <= _COPYING_MICROS and not row.get("model"):
            return True
        del self.state["compacted"]
        return False

    def _parse_user(self, row: Fields, source_id: str) -> None:
        """Take in a message in the user's name, which may hold tools' results as well as a prompt."""
        for part in mappings(row.get("content")):
            call_id = string(mapping(part.get("functionResponse")).get("id"))
            if call_id in self.buffer.unanswered:
                self._add_result(call_id, parts.result({"result": part}))
        message = parts.prompt(row)
        if not has_content(message):
            return
        if parts.is_summary(message.text):
            message = as_summary(Message("assistant", message.text))
            self.state["compacted"] = self.state.get("at", 0)
        elif message.text.startswith(_REPORTS):
            message = as_report(message)
        elif self.state.get("is_agent"):
            message = as_task(message)
        self.buffer.add(self.incoming(message, source_id))

    def _parse_reply(self, row: Fields, source_id: str) -> None:
        """Take in what is new in a reply. Its text comes first and looks final, so its calls are a separate turn."""
        if self.state.get("reply") != source_id:
            self.buffer.finish_reply()
            self.state.update(reply=source_id, text=None, calls=[], answered=[], first_turn=None)
        model = string(row.get("model"))
        tokens = mapping(row.get("tokens"))
        sent = number(tokens.get("input"))
        output = number(tokens.get("output"))
        self.remember(model=model, used_tokens=sent + output)
        # Gemini counts thinking apart from the output, and the prompts of its own tools apart from the input.
        thinking = number(tokens.get("thoughts"))
        sent += number(tokens.get("tool"))
        meta = reply_meta(model, sent, number(tokens.get("cached")), output + thinking, thinking=thinking)
        if "usage" in meta and self.state.get("first_turn"):  # A reply's counts may come only when it is written again.
            self.report_usage(self.state["first_turn"], meta["usage"])
        reply = parts.reply(row)._replace(meta=meta or None)
        if reply.text.strip() or reply.attachments:
            self._add_text(reply, source_id)
        records = mappings(row.get("toolCalls"))
        self._add_calls(records, reply, model, source_id)
        for index, record in enumerate(records):
            if record.get("result") or record.get("status") in _FINISHED_STATUSES:
                self._add_result(parts.call(record, index).id, parts.result(record))

    def _add_text(self, reply: Message, source_id: str) -> None:
        """Add a reply's text. If some of it was added before, what is new becomes a turn of its own."""
        earlier = self.state["text"]
        self.state["text"] = [len(reply.text), checksum(reply.text)]
        if not earlier:
            if self.state.get("first_turn"):  # Its calls came first, and have the counts.
                reply = reply._replace(meta=reply_meta(self.state.get("model")) or None)
            self.remember(first_turn=self.state.get("first_turn") or source_id)
            self.buffer.add(self.incoming(reply, source_id))
            return
        earlier_length, earlier_checksum = earlier
        new_text = reply.text
        if checksum(reply.text[:earlier_length]) == earlier_checksum:
            new_text = reply.text[earlier_length:]
        if new_text.strip():
            self.buffer.add(self.incoming(Message("assistant", new_text), f"{source_id}#{checksum(reply.text)}"))

    def _add_calls(self, records: list[Fields], reply: Message, model: str, source_id: str) -> None:
        """Add the calls that are new. If the reply has no text, the first of them carries its thinking and usage."""
        for index, record in enumerate(records):
            call = parts.call(record, index)
            if call.id in self.state["calls"]:
                continue
            if self.state["text"] or self.state["calls"]:
                piece = Message("assistant", "", (call,), meta=reply_meta(model) or None)
            else:
                piece = reply._replace(tool_calls=(call,))
                self.remember(first_turn=f"{source_id}/{call.id}")
            self.buffer.add_piece(self.incoming(piece, f"{source_id}/{call.id}"), reply_key=source_id)
            self.state["calls"] = [*self.state["calls"], call.id]

    def _add_result(self, call_id: str, result: Message) -> None:
        if call_id in self.state["answered"]:
            return
        self.state["answered"] = [*self.state["answered"], call_id]
        source_id = f"{self.state['reply']}/{call_id}/result"
        result = self.with_whole_output(result, self._output_folders)
        self.buffer.add_result(self.incoming(result._replace(tool_call_id=call_id), source_id))

    def _output_folders(self) -> list[str]:
        """Return the folders for large outputs: the session's, its parent's, and the one that older versions share."""
        project = os.path.realpath(self.path).rpartition(f"{os.sep}chats{os.sep}")[0]
        if not project:
            return []
        shared = os.path.join(project, "tool-outputs")
        sessions = (self.session, self.state.get("parent"))
        return [*(os.path.join(shared, f"session-{session}") for session in sessions if session), shared]
