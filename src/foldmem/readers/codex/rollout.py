"""Codex's rollouts. Every version records the model's API items, so we read those; events mostly repeat them."""

from foldmem.core.fields import Fields
from foldmem.core.turns import Message
from foldmem.readers.codex import items
from foldmem.readers.codex.turns import CodexTurns
from foldmem.readers.lenient import checksum, is_unique, mapping, name, number, reply_meta, string

_BOOKKEEPING = ("world_state", "inter_agent_communication", "state")
_OPAQUE = ("ghost_snapshot", "additional_tools", "compaction", "compaction_summary", "context_compaction")


class Codex(CodexTurns):
    host = "codex"

    def parse(self, row: Fields) -> None:
        kind, payload = string(row.get("type") or row.get("record_type")), mapping(row.get("payload"))
        self.note_time(row.get("timestamp"))
        if kind == "session_meta" or (not kind and "id" in row):
            self._start(payload or row)
        elif "ordinal" in row and number(row["ordinal"]) < self.state.get("own_from", 0):
            return  # A sub-agent's copy of its parent's history.
        elif kind == "turn_context":
            self.note(model=string(payload.get("model")), folder=self.state.get("folder") or string(payload.get("cwd")))
        elif kind == "event_msg":
            self._event(payload)
        elif kind == "token_usage_record":
            self._usage(mapping(payload.get("usage")))
        elif kind == "compacted":
            self.summary(items.without_preamble(string(payload.get("message"))), self._id(payload), is_repeat=True)
        elif kind == "response_item":
            self._item(payload, bool(mapping(row.get("metadata")).get("compaction_output")))
        elif "payload" not in row and kind not in _BOOKKEEPING:  # The first versions had no envelope.
            self._item(row, is_summary=False)
        elif not kind.startswith(_BOOKKEEPING):
            self.count(kind)

    def _start(self, meta: Fields) -> None:
        if not self.state.get("items"):  # A fork goes on with the header of the session that it copies.
            self.note(origin=name(meta.get("id")))
        if "session" in self.state:
            return
        source = mapping(meta.get("source")).get("subagent")
        parent = name(
            meta.get("parent_thread_id") or mapping(mapping(source).get("thread_spawn")).get("parent_thread_id")
        )
        self.note(session=name(meta.get("id")) or self.stem, parent=parent, folder=string(meta.get("cwd")))
        self.note(is_agent=bool(parent or source), own_from=number(meta.get("subagent_history_start_ordinal")))
        self.note(branch=string(mapping(meta.get("git")).get("branch")))

    def _event(self, event: Fields) -> None:
        item, info = mapping(event.get("item")), mapping(event.get("info"))
        self.note(context_size=number(event.get("model_context_window") or info.get("model_context_window")))
        match event.get("type"):
            case "user_message":
                self.prompt(self.message("user", items.typed(event.get("message"))), self._id(event), is_event=True)
            case "item_completed" if item.get("type") == "UserMessage":
                self.prompt(self.message("user", items.typed(item.get("content"))), self._id(item), is_event=True)
            case "item_completed":
                self.step(item)
            case "token_count":
                self._usage(mapping(info.get("last_token_usage")))
            case "task_started" | "task_complete" | "turn_aborted":
                self.thread.close()
            case "thread_name_updated":
                self.title = string(event.get("thread_name")) or self.title

    def _item(self, item: Fields, is_summary: bool) -> None:
        kind, role, source_id = string(item.get("type")), item.get("role"), self._id(item)
        if kind == "message" and role == "user":
            self.note(folder=self.state.get("folder") or items.folder(item))
            self.prompt(self.message("user", items.typed(item.get("content"), item)), source_id, is_event=False)
        elif kind == "message" and role == "assistant":
            text = self.message("assistant", item.get("content"))
            if is_summary:
                self.summary(text.text, source_id, is_repeat=False)
            else:
                self.piece(text, source_id, more=item.get("phase") == "commentary")
        elif kind == "agent_message":
            self.report(items.from_agent(item), source_id, is_task="is_agent" in self.state and items.is_task(item))
        elif kind == "reasoning":
            self.piece(Message("assistant", "", thinking=items.thinking(item)), source_id, more=True)
        elif kind.endswith("_call"):
            self.call(item, source_id)
        elif kind.endswith("_output") or kind == "tool_result":
            self.output(item, source_id)
        elif kind not in _OPAQUE and not (kind == "message" and role in ("developer", "system")):
            self.count(kind)

    def _usage(self, usage: Fields) -> None:
        sent, cached, output = (number(usage.get(f"{key}_tokens")) for key in ("input", "cached_input", "output"))
        self.note(used_tokens=number(usage.get("total_tokens")) or sent + output)
        if "usage" not in self.latest_meta:
            self.latest_meta |= reply_meta(None, input=sent, cached=cached, output=output)

    def _id(self, item: Fields) -> str:
        """Counts the items, so it is called once for each, whether or not the item is kept."""
        place = self.state["items"] = self.state.get("items", 0) + 1
        own = string(item.get("id"))
        return own if is_unique(own) else f"{self.state.get('origin', self.session)}:{place}#{checksum(item)}"
