"""Making turns of Codex's items, each once, though Codex records most things in two ways."""

from foldmem.core.fields import Fields
from foldmem.core.turns import Message
from foldmem.readers.codex import items
from foldmem.readers.lenient import checksum, reply_meta, string
from foldmem.readers.reply_buffer import attributed, has_content
from foldmem.readers.row_parser import Parser


class CodexTurns(Parser):
    def __init__(self, path: str, state: Fields) -> None:
        super().__init__(path, state)
        self.latest_meta: Fields = {}  # Usage comes after its reply, which cannot wait for it: it is filled in.
        self._failed: set[str] = set()
        self._scripts: dict[str, tuple[str, int]] = {}  # By call: its id as a source, and the steps still to be seen.

    def prompt(self, message: Message, source_id: str, is_event: bool) -> None:
        """A prompt is an item, an event or both, in either order. The event can lack part of the item's text."""
        if not has_content(message):
            return
        if items.is_report(message.text):
            if not is_event:
                self.report(message.text, source_id)
            return
        check = checksum("".join(message.text.split()))
        twin = self.state.pop("twin", None)
        if twin and twin[0] != is_event and (is_event or twin[1] == check):
            return
        self.state["twin"] = [is_event, check]
        self.thread.add(self.said(attributed(message, "is_agent" in self.state, is_report=False), source_id))

    def report(self, text: str, source_id: str, is_task: bool = False) -> None:
        if text:
            self.thread.add(self.said(attributed(Message("user", text), is_task, not is_task), source_id))

    def summary(self, text: str, source_id: str, is_repeat: bool) -> None:
        if not self.state.pop("summarised", False) and text:
            self.thread.add(self.said(Message("assistant", text, meta={"compaction": True}), source_id))
        self.note(summarised=not is_repeat)
        self.latest_meta = {}

    def piece(self, message: Message, source_id: str, more: bool) -> None:
        self.state.pop("twin", None)
        if self.thread.unanswered and not message.tool_calls:
            self.thread.close()
        if not self.thread.reply:
            self.latest_meta, self._scripts = reply_meta(self.state.get("model")), {}
        self.thread.add_piece(self.said(message, source_id), "", more=True)
        if reply := self.thread.reply:
            self.thread.reply = reply._replace(message=reply.message._replace(meta=self.latest_meta))
        if not more:
            self.thread.close()

    def call(self, item: Fields, source_id: str) -> None:
        call = items.call(item)
        self.piece(Message("assistant", "", (call,)), source_id, more=True)
        if call.name == "exec" and isinstance(call.input, str) and "tools." in call.input:
            self._scripts[call.id] = source_id, call.input.count("tools.")
        elif item["type"] in (
            "web_search_call",
            "image_generation_call",
        ):  # The provider runs these: no output follows.
            result = Message("tool", string(item.get("status")), tool_call_id=call.id)
            self.thread.add_result(self.said(result, f"{source_id}/result"))

    def step(self, item: Fields) -> None:
        """Some models call their tools from a script. Only events say which commands ran and which files changed."""
        own = string(item.get("id"))
        if own in self.thread.unanswered:
            self._failed |= {own} if item.get("status") in ("failed", "declined") else set()
            return
        script = next((call for call in self.thread.unanswered if call in self._scripts), None)
        if script is None or not (step := items.step(item)):
            return
        (call, output), (source_id, left) = step, self._scripts[script]
        self._scripts[script] = source_id, left - 1
        self.piece(Message("assistant", "", (call,)), f"{source_id}/{own}", more=True)
        result = self.message("tool", output)._replace(tool_call_id=own, is_error=item.get("status") != "completed")
        self.thread.add_result(self.said(result, f"{source_id}/{own}/result"))

    def output(self, item: Fields, source_id: str) -> None:
        call_id = string(item.get("call_id")) or next(iter(self.thread.unanswered), "")
        blocks, failed = items.output(item)
        result = self.message("tool", blocks)
        is_told = call_id in self.thread.unanswered and self._scripts.get(call_id, ("", 1))[1] == 0
        if is_told and result.text.startswith("Script completed"):
            self.thread.withdraw(call_id)  # Its steps have said it all, and without the JSON around it.
            return
        failed = failed or (call_id in self._failed and call_id in self.thread.unanswered)
        self.thread.add_result(self.said(result._replace(tool_call_id=call_id or None, is_error=failed), source_id))
