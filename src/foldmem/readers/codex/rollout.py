"""Parsing the rows of Codex's transcripts, which it calls rollouts.

Every version records the items that were sent to and from the model, so turns are made from those. The other rows,
called events, mostly repeat them.
"""

from foldmem.core.fields import Fields
from foldmem.core.turns import Message
from foldmem.machine.repository import remote_name
from foldmem.readers.codex import items
from foldmem.readers.codex.turns import CodexTurns
from foldmem.readers.lenient import mapping, number, short_name, string
from foldmem.readers.source_ids import checksum, is_unique

# The types of rows, and of items, that are known to hold no readable conversation.
_BOOKKEEPING_ROWS = ("world_state", "inter_agent_communication", "state")
_OPAQUE_ITEMS = ("ghost_snapshot", "additional_tools", "compaction", "compaction_summary", "context_compaction")


class CodexParser(CodexTurns):
    """Parses one rollout, of any version."""

    host = "codex"

    def parse(self, row: Fields) -> None:
        """Take in a row of any type."""
        kind = string(row.get("type") or row.get("record_type"))
        payload = mapping(row.get("payload"))
        self.remember_time(row.get("timestamp"))
        if kind == "session_meta" or (not kind and "id" in row):
            self._parse_header(payload or row)
        elif "ordinal" in row and number(row["ordinal"]) < self.state.get("own_from", 0):
            return  # A sub-agent's copy of its parent's history.
        elif kind == "turn_context":
            self.remember(model=string(payload.get("model")))
            self.remember(folder=self.state.get("folder") or string(payload.get("cwd")))
        elif kind == "event_msg":
            self._parse_event(payload)
        elif kind == "token_usage_record":
            self.add_record(payload)
        elif kind == "compacted":
            summary = items.without_preamble(string(payload.get("message")))
            self.add_summary(summary, self._next_source_id(payload), is_reply=False)
        elif kind == "response_item":
            self._parse_item(payload, is_summary=bool(mapping(row.get("metadata")).get("compaction_output")))
        elif "payload" not in row and kind not in _BOOKKEEPING_ROWS:  # In the first versions, a row is a bare item.
            self._parse_item(row, is_summary=False)
        elif not kind.startswith(_BOOKKEEPING_ROWS):
            self.count_unknown(kind)

    def _parse_header(self, header: Fields) -> None:
        """Take in a session's header. A fork has two: its own, and then that of the session which it copies."""
        session = short_name(header.get("id"))
        if not self.state.get("items"):
            self.remember(origin=session)  # Ids are made from this, so a fork's copies have those of the originals.
        if "session" in self.state:
            if session != self.session:
                self.remember(copy_of=self.state.get("copy_of") or session)
            return
        subagent = mapping(header.get("source")).get("subagent")
        spawn = mapping(mapping(subagent).get("thread_spawn"))
        parent = short_name(header.get("parent_thread_id") or spawn.get("parent_thread_id"))
        git = mapping(header.get("git"))
        self.remember(
            session=session or self.file_stem,
            parent=parent,
            folder=string(header.get("cwd")),
            is_agent=bool(parent or subagent),
            is_reviewer=header.get("thread_source") == "guardian_review" or subagent == {"other": "guardian"},
            own_from=number(header.get("subagent_history_start_ordinal")),
            branch=string(git.get("branch")),
            remote=remote_name(string(git.get("repository_url"))),  # The URL itself may hold a password.
            commit=short_name(git.get("commit_hash")),
            version=short_name(header.get("cli_version")),
            copy_of=short_name(header.get("forked_from_id")),
        )

    def _parse_event(self, event: Fields) -> None:
        item = mapping(event.get("item"))
        info = mapping(event.get("info"))
        self.remember(context_size=number(event.get("model_context_window") or info.get("model_context_window")))
        match event.get("type"):
            case "user_message":
                prompt = self.message("user", items.typed_blocks(event.get("message")))
                self.add_prompt(prompt, self._next_source_id(event), is_event=True)
            case "item_completed" if item.get("type") == "UserMessage":
                prompt = self.message("user", items.typed_blocks(item.get("content")))
                self.add_prompt(prompt, self._next_source_id(item), is_event=True)
            case "item_completed":
                self.add_completed(item)
            case "token_count":
                self.add_count(info)
            case "task_started" | "task_complete" | "turn_aborted":
                self.buffer.finish_reply()
                self.settle_usage()
            case "thread_rolled_back":
                self.buffer.finish_reply()
                self.state.pop("twin", None)
                self.trail.undo_requests(number(event.get("num_turns")))
            case "thread_name_updated":
                self.title = string(event.get("thread_name")) or self.title

    def _parse_item(self, item: Fields, is_summary: bool) -> None:
        kind = string(item.get("type"))
        source_id = self._next_source_id(item)
        if kind == "message":
            self._parse_message(item, source_id, is_summary)
        elif kind == "agent_message":
            self.add_agent_message(item, source_id)
        elif kind == "reasoning":
            self.add_piece(Message("assistant", "", thinking=items.thinking(item)), source_id)
        elif kind.endswith("_call"):
            self.add_call(item, source_id)
        elif kind.endswith("_output") or kind == "tool_result":
            self.add_output(item, source_id)
        elif kind not in _OPAQUE_ITEMS:
            self.count_unknown(kind)

    def _parse_message(self, item: Fields, source_id: str, is_summary: bool) -> None:
        role = item.get("role")
        if role == "user":
            self.remember(folder=self.state.get("folder") or items.folder(item))
            prompt = self.message("user", items.typed_blocks(item.get("content"), item))
            self.add_prompt(prompt, source_id, is_event=False)
        elif role == "assistant":
            reply = self.message("assistant", item.get("content"))
            if is_summary:
                self.add_summary(reply.text, source_id, is_reply=True)
            else:
                self.add_piece(reply, source_id, is_last=item.get("phase") != "commentary")
        elif role not in ("developer", "system"):
            self.count_unknown("message")

    def _next_source_id(self, item: Fields) -> str:
        """Return an item's id. This also counts the items, so call it once for each, whether or not it is kept."""
        self.state["items"] = self.state.get("items", 0) + 1
        item_id = string(item.get("id"))
        if is_unique(item_id):
            return item_id
        origin = self.state.get("origin", self.session)
        return f"{origin}:{self.state['items']}#{checksum(item)}"
