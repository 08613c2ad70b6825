"""Claude Code's transcripts: a row for each block of a message, among many rows of bookkeeping."""

import os
import re

from foldmem.core.fields import Fields
from foldmem.core.turns import Message
from foldmem.readers.claude_code.text import is_generated, is_report, result_blocks, spoken
from foldmem.readers.lenient import checksum, is_unique, listed, mapping, name, number, reply_meta, string
from foldmem.readers.reply_buffer import attributed, has_content
from foldmem.readers.row_parser import Parser

_TITLES = {"summary": "summary", "ai-title": "aiTitle", "custom-title": "customTitle"}  # The weakest first.
_BOOKKEEPING = (
    *("system", "attachment", "progress", "queue-operation", "file-history-", "api-request", "last-prompt"),
    *("cost-state", "atis-latch", "tools-used", "call-started", "mode", "permission-mode", "agent-", "tag"),
    *("pr-link", "frame-link", "worktree-state", "relocated", "bridge-session", "started", "result"),
)
_MOST_SIDECHAINS = 20


class ClaudeCode(Parser):
    host = "claude-code"

    def parse(self, row: Fields) -> None:
        kind, attachment = string(row.get("type")), mapping(row.get("attachment"))
        self.state["rows"] = self.state.get("rows", 0) + 1
        self.note_time(row.get("timestamp"))
        if "session" not in self.state and (name(row.get("sessionId")) or kind in ("user", "assistant")):
            self._identify(row)
        session = self._session_of(row)
        self.note(folder=self.state.get("folder") or string(row.get("cwd")), branch=string(row.get("gitBranch")))
        if kind in ("user", "assistant") and not isinstance(mapping(row.get("message")).get("content"), str | list):
            self.count("malformed row")
        elif kind == "user":
            self._user(row, row["message"]["content"], session)
        elif kind == "assistant":
            self._assistant(row, row["message"], session)
        elif attachment.get("type") == "queued_command":  # Typed while the agent worked, and recorded only here.
            self._user(attachment | row, attachment.get("prompt"), session)
        elif kind in _TITLES:
            self._title(row, kind)
        elif not kind.startswith(_BOOKKEEPING):
            self.count(kind)

    def _identify(self, row: Fields) -> None:
        """A fork's or resumed session's first rows can name the old session. The file's name is what hooks give."""
        own, agent = name(row.get("sessionId")), name(row.get("agentId")) if row.get("isSidechain") else ""
        if re.fullmatch(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", self.stem):
            self.note(session=self.stem)
        elif agent or self.stem.startswith("agent-"):
            above, below, _ = os.path.abspath(self.path).rpartition(f"{os.sep}subagents{os.sep}")
            parent = name(os.path.basename(above)) if below and own.startswith("agent-") else own
            agent = f"agent-{agent}" if agent else self.stem
            self.note(session=f"{parent}/{agent}" if parent else agent, parent=parent, is_agent=True)
        else:
            self.note(session=own or self.stem)

    def _session_of(self, row: Fields) -> str:
        """Old versions put sub-agents in the main file, several at once, told apart only by each row's parent."""
        if row.get("isSidechain") is not True or self.state.get("is_agent"):
            return self.session
        if agent := name(row.get("agentId")):
            return f"{self.session}/agent-{agent}"
        tips, parent = dict(self.state.get("tips", {})), string(row.get("parentUuid"))
        latest = next(reversed(tips.values()), "") if parent else ""
        root = tips.pop(parent, latest) or name(row.get("uuid"))[:13]
        self.state["tips"] = dict([*tips.items(), (name(row.get("uuid")), root)][-_MOST_SIDECHAINS:])
        return f"{self.session}/agent-{root}"

    def _user(self, row: Fields, content: object, session: str) -> None:
        source_id, blocks = self._id(row, content), listed(content)
        results = [block for block in blocks if mapping(block).get("type") == "tool_result"]
        if self.state.get("is_agent") and content in ("Warmup", [{"type": "text", "text": "Warmup"}]):
            self.note(is_warmup=True)  # Some versions start idle sub-agents with every session, to fill a cache.
        if self.state.get("is_warmup"):
            return
        for index, block in enumerate(results):
            call_id = string(block.get("tool_use_id")) or f"call_{index}"
            result = self.message("tool", result_blocks(block.get("content")))
            result = result._replace(tool_call_id=call_id, is_error=bool(block.get("is_error")))
            self.threads[session].add_result(self.said(result, f"{source_id}/{call_id}", session))
        if row.get("isMeta") and not row.get("isCompactSummary"):
            return
        own = [spoken(block) for block in blocks if mapping(block).get("type") != "tool_result"]
        if has_content(message := self.message("user", own)):
            is_agent = session != self.session or bool(self.state.get("is_agent"))
            if session == self.session:
                self._end_sidechains()
            self.threads[session].add(self.said(_attributed(message, row, is_agent), source_id, session))
        elif not results:
            self.threads[session].close()

    def _assistant(self, row: Fields, body: Fields, session: str) -> None:
        model, usage = string(body.get("model")), mapping(body.get("usage"))
        if model == "<synthetic>" or row.get("isApiErrorMessage") or self.state.get("is_warmup"):
            return
        cached, output = number(usage.get("cache_read_input_tokens")), number(usage.get("output_tokens"))
        sent = number(usage.get("input_tokens")) + number(usage.get("cache_creation_input_tokens")) + cached
        if session == self.session:
            self.note(model=model, used_tokens=sent + output)
        blocks = [block for block in listed(body["content"]) if mapping(block).get("type") != "fallback"]
        piece = self.message("assistant", blocks)
        piece = piece._replace(meta=reply_meta(model, input=sent, cached=cached, output=output) or None)
        key = string(body.get("id"))
        may_be_final = piece.text.strip() and not piece.tool_calls and body.get("stop_reason") != "tool_use"
        said = self.said(piece, self._id(row, body["content"]), session)
        self.threads[session].add_piece(said, key, more=bool(key) and not may_be_final)

    def _end_sidechains(self) -> None:
        """One that was cut short would otherwise hold the cursor back for good."""
        self.close()
        self.state.pop("tips", None)

    def _title(self, row: Fields, kind: str) -> None:
        rank = list(_TITLES).index(kind)
        if rank >= self.state.get("title_rank", 0) and (title := string(row.get(_TITLES[kind]))):
            self.title, self.state["title_rank"] = title, rank

    def _id(self, row: Fields, content: object) -> str:
        own = string(row.get("uuid"))
        if is_unique(own):
            return own
        place = f"{own}@{string(row.get('timestamp'))}" if own else f"{self.session}:{self.state['rows']}"
        return f"{place}#{checksum(content)}"


def _attributed(message: Message, row: Fields, is_agent: bool) -> Message:
    if row.get("isCompactSummary") or message.text.startswith("This session is being continued from a previous conv"):
        return message._replace(role="assistant", meta={"compaction": True})
    if is_generated(message.text, row, is_agent):
        return attributed(message, is_agent, is_report(message.text, row, is_agent))
    return message
