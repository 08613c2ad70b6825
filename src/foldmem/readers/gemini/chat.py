"""Gemini CLI's chats: a log of changes, in which a message is written again each time that it grows.

Removals and rewinds are ignored, since what was said stays said.
"""

import os

from foldmem.core.fields import Fields
from foldmem.core.turns import Message
from foldmem.readers.gemini import parts
from foldmem.readers.lenient import checksum, is_unique, mapping, mappings, name, number, reply_meta, string
from foldmem.readers.reply_buffer import attributed, has_content
from foldmem.readers.row_parser import Parser

_NOTICES = ("info", "warning", "error")
_REPORTS = ("System: Potential loop detected", "System: Please continue", "[System: You ")
_COPYING_MICROS = 1_000_000


class Gemini(Parser):
    host = "gemini"

    def parse(self, row: Fields) -> None:
        self.state["rows"] = self.state.get("rows", 0) + 1
        if "session" not in self.state:
            self._identify(row)
        changes = mapping(row.get("$set")) or (row if "sessionId" in row else {})
        self.title = string(changes.get("summary")) or self.title
        if "type" in row:
            self._message(row)
        elif "messages" in changes or "$patch" in row:
            self._snapshot(mappings(changes.get("messages")))
        elif not changes and not {"$set", "$rewindTo"} & row.keys():
            self.count(next((key for key in row if key.startswith("$")), None))

    def _identify(self, header: Fields) -> None:
        above = os.path.dirname(os.path.abspath(self.path))
        is_nested = os.path.basename(os.path.dirname(above)) == "chats"
        self.note(session=name(header.get("sessionId")) or self.stem, is_agent=header.get("kind") == "subagent")
        self.note(parent=name(os.path.basename(above)) if is_nested else None)
        self.note(folder=parts.folder(os.path.dirname(above) if is_nested else above, header))
        self.note_time(header.get("startTime"))

    def _snapshot(self, messages: list[Fields]) -> None:
        """Some versions write the whole history again, with a compaction's summary in it."""
        latest = self.state.get("latest", "")
        for message in messages:
            if string(message.get("timestamp")) > latest:
                self._message(message)
        self.state.pop("compacted", None)

    def _message(self, row: Fields) -> None:
        kind, own, written = row.get("type"), string(row.get("id")), string(row.get("timestamp"))
        self.note_time(written)
        self.note(latest=max(written[:40], self.state.get("latest", "")))
        source_id = own if is_unique(own) else f"{self.session}:{own or self.state['rows']}@{written[:40]}"
        if self._is_copy(row):
            return
        if kind == "user":
            self._user(row, source_id)
        elif kind in ("gemini", "model"):
            self._reply(row, source_id)
        elif kind not in _NOTICES:
            self.count(kind)

    def _is_copy(self, row: Fields) -> bool:
        """Straight after a summary come the messages that were kept, under new ids and without their details."""
        if "compacted" not in self.state:
            return False
        if self.state.get("at", 0) - self.state["compacted"] > _COPYING_MICROS or row.get("model"):
            del self.state["compacted"]
        return "compacted" in self.state

    def _user(self, row: Fields, source_id: str) -> None:
        for part in mappings(row.get("content")):
            call_id = string(mapping(part.get("functionResponse")).get("id"))
            if call_id in self.thread.unanswered:
                self._result(call_id, parts.result({"result": part}))
        message = parts.prompt(row)
        if parts.is_summary(message.text):
            self.thread.add(self.said(Message("assistant", message.text, meta={"compaction": True}), source_id))
            self.state["compacted"] = self.state.get("at", 0)
        elif has_content(message):
            message = attributed(message, bool(self.state.get("is_agent")), message.text.startswith(_REPORTS))
            self.thread.add(self.said(message, source_id))

    def _reply(self, row: Fields, source_id: str) -> None:
        """Its text is written first, looking just like a final reply. So its calls are always a turn of their own."""
        if self.state.get("reply") != source_id:
            self.thread.close()
            self.state |= {"reply": source_id, "text": None, "calls": [], "answered": []}
        model, tokens = string(row.get("model")), mapping(row.get("tokens"))
        sent, cached, output = (number(tokens.get(key)) for key in ("input", "cached", "output"))
        self.note(model=model, used_tokens=sent + output)
        whole = parts.reply(row)._replace(meta=reply_meta(model, input=sent, cached=cached, output=output) or None)
        if whole.text.strip() or whole.attachments:
            self._text(whole, source_id)
        for index, record in enumerate(mappings(row.get("toolCalls"))):
            if (call := parts.call(record, index)).id not in self.state["calls"]:
                is_first = not self.state["text"] and not self.state["calls"]
                piece = whole if is_first else Message("assistant", "", meta=reply_meta(model) or None)
                said = self.said(piece._replace(tool_calls=(call,)), f"{source_id}/{call.id}")
                self.thread.add_piece(said, source_id, more=True)
                self.state["calls"] = [*self.state["calls"], call.id]
        for index, record in enumerate(mappings(row.get("toolCalls"))):
            if record.get("result") or record.get("status") in ("success", "error", "cancelled"):
                self._result(parts.call(record, index).id, parts.result(record))

    def _text(self, message: Message, source_id: str) -> None:
        text, (length, check) = message.text, self.state["text"] or (0, None)
        self.state["text"] = [len(text), checksum(text)]
        if check is None:
            self.thread.add(self.said(message, source_id))
        elif (new := text[length:] if checksum(text[:length]) == check else text).strip():
            self.thread.add(self.said(Message("assistant", new), f"{source_id}#{checksum(text)}"))

    def _result(self, call_id: str, result: Message) -> None:
        if call_id not in self.state["answered"]:
            self.state["answered"] = [*self.state["answered"], call_id]
            source_id = f"{self.state['reply']}/{call_id}/result"
            self.thread.add_result(self.said(result._replace(tool_call_id=call_id), source_id))
