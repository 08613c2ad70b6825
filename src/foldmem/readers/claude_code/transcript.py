"""Parsing Claude Code's transcripts, which have a row for each block of a message, among many rows of bookkeeping."""

import os
import re

from foldmem.core.fields import Fields
from foldmem.readers.claude_code.queue import Queue
from foldmem.readers.claude_code.text import (
    as_typed,
    attributed,
    is_from_fold,
    is_request,
    result_blocks,
    starts_afresh,
)
from foldmem.readers.claude_code.usage import ClaudeCodeUsage, usage_of
from foldmem.readers.content import has_content, reply_meta
from foldmem.readers.lenient import listed, mapping, short_name, string, timestamp
from foldmem.readers.source_ids import checksum, is_unique

# The field that holds the title, by the row's type. A later type outranks an earlier one.
_TITLE_FIELDS = {"summary": "summary", "ai-title": "aiTitle", "custom-title": "customTitle"}
# How the type of a row starts if it is known to hold no conversation.
_BOOKKEEPING = (
    "system",
    "attachment",
    "progress",
    "file-history-",
    "api-request",
    "last-prompt",
    "cost-state",
    "atis-latch",
    "tools-used",
    "call-started",
    "mode",
    "permission-mode",
    "agent-",
    "tag",
    "pr-link",
    "frame-link",
    "worktree-state",
    "relocated",
    "bridge-session",
    "started",
    "result",
)
# Some versions start idle sub-agents with every session, to fill a cache. This is their task.
_WARMUP = ("Warmup", [{"type": "text", "text": "Warmup"}])
_UUID = r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}"
_MAX_SIDECHAINS = 20  # How many are told apart at once. Each takes room in the cursor.
_SIDECHAIN_ID_CHARS = 13


class ClaudeCodeParser(ClaudeCodeUsage):
    """Parses a session's file or a sub-agent's. Claude Code calls a sub-agent's rows a sidechain."""

    host = "claude-code"

    def __init__(self, path: str, state: Fields) -> None:
        super().__init__(path, state)
        self._queue = Queue()

    @property
    def can_resume(self) -> bool:
        """Return whether no reply is buffered, and no prompt is queued."""
        return super().can_resume and self._queue.is_empty

    def finish_replies(self) -> None:
        """Take every buffered reply as whole, and add the prompts that were typed meanwhile."""
        super().finish_replies()
        self._add_queued_prompts()

    def parse(self, row: Fields) -> None:
        """Take in a row of any type."""
        kind = string(row.get("type"))
        is_message = kind in ("user", "assistant")
        self.state["rows"] = self.state.get("rows", 0) + 1
        self.remember_time(row.get("timestamp"))
        if "session" not in self.state and (is_message or short_name(row.get("sessionId"))):
            self._name_session(row)
        session = self._session_of(row)
        self.remember(folder=self.state.get("folder") or string(row.get("cwd")), branch=string(row.get("gitBranch")))
        self.remember(version=short_name(row.get("version")))

        body = mapping(row.get("message"))
        attachment = mapping(row.get("attachment"))
        if session == self.session:
            self._follow_parent(row, is_request=kind == "user" and is_request(row))
        if is_from_fold(row):
            return
        if is_message and not isinstance(body.get("content"), str | list):
            self.count_unknown("malformed row")
        elif kind == "user":
            self._parse_user(row, body["content"], session)
        elif kind == "assistant":
            self._parse_assistant(row, body, session)
        elif attachment.get("type") == "queued_command":  # Typed while the agent worked, and recorded only here.
            self._parse_user(attachment | row, attachment.get("prompt"), session)
        elif kind == "queue-operation":
            self._queue.apply(row)
        elif kind in _TITLE_FIELDS:
            self._parse_title(row, kind)
        elif not kind.startswith(_BOOKKEEPING):
            self.count_unknown(kind)

    def _name_session(self, row: Fields) -> None:
        """Decide, from the first row that can tell, which session the file holds."""
        named_in_row = short_name(row.get("sessionId"))
        agent_id = short_name(row.get("agentId"))
        if re.fullmatch(_UUID, self.file_stem):
            # A fork's or resumed session's first rows can name the old session. The file's name is what hooks give.
            self.remember(session=self.file_stem)
        elif agent_id and row.get("isSidechain"):
            self._name_subagent(f"agent-{agent_id}", named_in_row)
        elif self.file_stem.startswith("agent-"):
            self._name_subagent(self.file_stem, named_in_row)
        else:
            self.remember(session=named_in_row or self.file_stem)

    def _name_subagent(self, agent: str, named_in_row: str) -> None:
        """Name the session PARENT/agent-ID. If the row does not name the parent, the file's folder may."""
        parent = named_in_row
        parent_folder, in_subagents, _ = os.path.abspath(self.path).rpartition(f"{os.sep}subagents{os.sep}")
        if in_subagents and named_in_row.startswith("agent-"):
            parent = short_name(os.path.basename(parent_folder))
        session = f"{parent}/{agent}" if parent else agent
        self.remember(session=session, parent=parent, is_agent=True)

    def _session_of(self, row: Fields) -> str:
        """Return the session that a row belongs to. Old versions put sub-agents' rows in the main file."""
        if row.get("isSidechain") is not True or self.state.get("is_agent"):
            return self.session
        agent_id = short_name(row.get("agentId")) or self._follow_sidechain(row)
        return f"{self.session}/agent-{agent_id}"

    def _follow_sidechain(self, row: Fields) -> str:
        """Return an id for a row's sidechain. Several can run at once, told apart only by each row's parent."""
        sidechain_by_last_row: dict[str, str] = dict(self.state.get("tips", {}))
        row_id = short_name(row.get("uuid"))
        parent_id = string(row.get("parentUuid"))
        sidechain = ""
        if parent_id in sidechain_by_last_row:
            sidechain = sidechain_by_last_row.pop(parent_id)
        elif parent_id:
            sidechain = next(reversed(sidechain_by_last_row.values()), "")  # The one that was last active.
        sidechain = sidechain or row_id[:_SIDECHAIN_ID_CHARS]
        oldest_first = [*sidechain_by_last_row.items(), (row_id, sidechain)]
        self.state["tips"] = dict(oldest_first[-_MAX_SIDECHAINS:])
        return sidechain

    def _follow_parent(self, row: Fields, is_request: bool) -> None:
        """Add a row to the trail. Claude Code's only sign of a rewind is a request whose parent is an earlier row."""
        row_id = short_name(row.get("uuid"))
        if not row_id or row_id in self.trail.steps:
            return
        parent = short_name(row.get("parentUuid"))
        if parent and parent == self.state.get("last_row"):
            self.state["is_chained"] = True
        elif is_request and self._may_rewind(row):
            self.trail.go_back_to(self.trail.steps.get(parent, self.trail.latest))
        if is_request and (not parent or parent not in self.trail.steps):
            # It has no parent, or a missing one. If it is rewound, the request that replaces it names the same.
            self.trail.steps[parent] = self.trail.latest
        self.trail.advance(row_id, is_request=is_request)
        self.state["last_row"] = row_id

    def _may_rewind(self, request: Fields) -> bool:
        """Return whether a request that does not follow the last row may have taken the place of an earlier one."""
        if request.get("parentUuid"):
            return True
        return "parentUuid" in request and "is_chained" in self.state and not starts_afresh(request)

    def _parse_user(self, row: Fields, content: object, session: str) -> None:
        """Take in a row in the user's name, which may hold tools' results as well as a prompt."""
        source_id = self._source_id(row, content)
        if self.state.get("is_agent") and content in _WARMUP:
            self.remember(is_warmup=True)
        if self.state.get("is_warmup"):
            return
        self._queue.recorded(content)
        results = []
        prompt_blocks = []
        for block in listed(content):
            if mapping(block).get("type") == "tool_result":
                results.append(block)
            else:
                prompt_blocks.append(block)
        self._add_results(results, source_id, session)
        if row.get("isMeta") and not row.get("isCompactSummary"):
            return
        if not results:
            self.count_empty_reply(session)
        message = self.message("user", [as_typed(block) for block in prompt_blocks])
        if has_content(message):
            if session == self.session:
                self._end_sidechains()
            in_subagent = session != self.session or bool(self.state.get("is_agent"))
            self.buffers[session].add(self.incoming(attributed(message, row, in_subagent), source_id, session))
        elif not results:
            self.buffers[session].finish_reply()

    def _add_results(self, blocks: list[Fields], source_id: str, session: str) -> None:
        for index, block in enumerate(blocks):
            call_id = string(block.get("tool_use_id")) or f"call_{index}"
            result = self.message("tool", result_blocks(block.get("content")))
            result = self.with_whole_output(result, self._output_folders)
            result = result._replace(tool_call_id=call_id, is_error=bool(block.get("is_error")))
            self.buffers[session].add_result(self.incoming(result, f"{source_id}/{call_id}", session))

    def _output_folders(self) -> list[str]:
        """Return the folder for the session's large outputs, which its sub-agents share."""
        path = os.path.realpath(self.path)
        session_folder, in_subagents, _ = path.rpartition(f"{os.sep}subagents{os.sep}")
        return [os.path.join(session_folder if in_subagents else os.path.splitext(path)[0], "tool-results")]

    def _add_queued_prompts(self) -> None:
        for row in self._queue.take_removed():
            message = self.message("user", [as_typed(block) for block in listed(row.get("content"))])
            if has_content(message):
                source_id = f"queued@{string(row.get('timestamp'))}#{checksum(row.get('content'))}"
                incoming = self.incoming(attributed(message, row, in_subagent=False), source_id)
                self.buffer.add(incoming._replace(at=timestamp(row.get("timestamp")) or incoming.at))

    def _parse_assistant(self, row: Fields, body: Fields, session: str) -> None:
        """Take in one piece of a reply. The pieces of one reply share the id in their `body`."""
        model = string(body.get("model"))
        if model == "<synthetic>" or row.get("isApiErrorMessage") or self.state.get("is_warmup"):
            return
        usage = usage_of(body)
        if session == self.session:
            self.remember(model=model, used_tokens=usage.get("input", 0) + usage.get("output", 0))
            self._queue.count_reply()
            if not self.buffer.reply:
                self._add_queued_prompts()
        blocks = [block for block in listed(body["content"]) if mapping(block).get("type") != "fallback"]
        piece = self.message("assistant", blocks)._replace(meta=reply_meta(model) or None)
        reply_id = string(body.get("id"))
        source_id = self._source_id(row, body["content"])
        may_be_final = bool(piece.text.strip()) and not piece.tool_calls and body.get("stop_reason") != "tool_use"
        incoming = self.counted(self.incoming(piece, source_id, session), reply_id, usage)
        self.buffers[session].add_piece(incoming, reply_id, is_last=may_be_final or not reply_id)

    def _end_sidechains(self) -> None:
        """Finish every reply, or a sub-agent that was cut short would hold the cursor back for good."""
        self.finish_replies()
        self.state.pop("tips", None)
        self.forget_replies()

    def _parse_title(self, row: Fields, kind: str) -> None:
        title = string(row.get(_TITLE_FIELDS[kind]))
        rank = list(_TITLE_FIELDS).index(kind)
        if title and rank >= self.state.get("title_rank", 0):
            self.title = title
            self.state["title_rank"] = rank

    def _source_id(self, row: Fields, content: object) -> str:
        """Return the row's own id, or if that may not be unique, one made from its time or place and its content."""
        row_id = string(row.get("uuid"))
        if is_unique(row_id):
            return row_id
        if row_id:
            return f"{row_id}@{string(row.get('timestamp'))}#{checksum(content)}"
        return f"{self.session}:{self.state['rows']}#{checksum(content)}"
