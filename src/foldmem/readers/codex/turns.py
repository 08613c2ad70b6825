"""Making turns of Codex's items. Codex records most things twice, as an item and as an event, and each is kept once."""

from foldmem.core.fields import Fields
from foldmem.core.turns import Message
from foldmem.readers.codex import items
from foldmem.readers.codex.usage import CodexUsage
from foldmem.readers.content import as_report, as_summary, as_task, has_content, reply_meta
from foldmem.readers.lenient import string
from foldmem.readers.source_ids import checksum

_RUN_BY_PROVIDER = ("web_search_call", "image_generation_call")  # No output item follows these.


class CodexTurns(CodexUsage):
    """The part of Codex's parser that adds turns to the buffer. Its subclass decides what each row is."""

    def __init__(self, path: str, state: Fields) -> None:
        super().__init__(path, state)
        self._failed_calls: set[str] = set()
        # Some models call their tools from a script. Both of these are by the id of the call that runs the script.
        self._script_source_ids: dict[str, str] = {}
        self._script_steps_left: dict[str, int] = {}

    def add_prompt(self, message: Message, source_id: str, is_event: bool) -> None:
        """Add a message in the user's name, unless it is the second record of the one before."""
        if not has_content(message):
            return
        if items.is_report(message.text):
            if not is_event:
                self.buffer.add(self.incoming(as_report(Message("user", message.text)), source_id))
            return
        if self._repeats_last_prompt(message, is_event):
            return
        if "is_reviewer" in self.state:  # It is given a copy of the conversation for each approval.
            message = as_report(message)
        elif "is_agent" in self.state:
            message = as_task(message)
        self.trail.advance(source_id, is_request=True)
        self.buffer.add(self.incoming(message, source_id))

    def add_agent_message(self, item: Fields, source_id: str) -> None:
        """Add what another agent wrote to this one: a task if it comes from above, and otherwise a report."""
        message = Message("user", items.agent_text(item))
        if not message.text:
            return
        if "is_agent" in self.state and not items.is_from_subagent(item):
            self.buffer.add(self.incoming(as_task(message), source_id))
        else:
            self.buffer.add(self.incoming(as_report(message), source_id))

    def add_summary(self, text: str, source_id: str, is_reply: bool) -> None:
        """Add a compaction's summary. If it came as the model's reply, the row that repeats it next is skipped."""
        is_repeat = self.state.pop("summarised", False)
        if text and not is_repeat:
            summary = as_summary(Message("assistant", text))
            if is_reply:
                self.start_reply(source_id, reply_meta(self.state.get("model")) | (summary.meta or {}))
                summary = summary._replace(meta=self.latest_meta)
            self.buffer.add(self.incoming(summary, source_id))
        self.remember(summarised=is_reply)
        self.settle_usage()

    def add_piece(self, piece: Message, source_id: str, is_last: bool = False) -> None:
        """Add text, thinking or a call to the reply. Anything but a call starts a new reply if calls are unanswered."""
        self.state.pop("twin", None)  # A prompt after this cannot be a second record of the one before it.
        if self.buffer.unanswered and not piece.tool_calls:
            self.buffer.finish_reply()
        if not self.buffer.reply:
            self.start_reply(source_id, reply_meta(self.state.get("model")))
            self._script_source_ids = {}
            self._script_steps_left = {}
        self.buffer.add_piece(self.incoming(piece, source_id), reply_key="")
        reply = self.buffer.reply
        if reply:
            self.buffer.reply = reply._replace(message=reply.message._replace(meta=self.latest_meta))
        if is_last:
            self.buffer.finish_reply()

    def add_call(self, item: Fields, source_id: str) -> None:
        """Add a tool call to the reply."""
        call = items.call(item)
        self.add_piece(Message("assistant", "", (call,)), source_id)
        script = string(call.input)
        if call.name == "exec" and "tools." in script:
            self._script_source_ids[call.id] = source_id
            self._script_steps_left[call.id] = script.count("tools.")
        elif item["type"] in _RUN_BY_PROVIDER:
            result = Message("tool", string(item.get("status")), tool_call_id=call.id)
            self.buffer.add_result(self.incoming(result, f"{source_id}/result"))

    def add_completed(self, item: Fields) -> None:
        """Take in the event that ends a call, which the model made either itself or from a script."""
        call_id = string(item.get("id"))
        if call_id in self.buffer.unanswered:
            if item.get("status") in ("failed", "declined"):
                self._failed_calls.add(call_id)
            return
        for unanswered in self.buffer.unanswered:
            if unanswered in self._script_source_ids:
                self._add_script_step(unanswered, item)
                return

    def add_output(self, item: Fields, source_id: str) -> None:
        """Add a call's result. One that names no call answers the first that is waiting."""
        call_id = string(item.get("call_id")) or next(iter(self.buffer.unanswered), "")
        blocks, failed = items.output(item)
        result = self.message("tool", blocks)
        if call_id in self.buffer.unanswered:
            if self._script_steps_left.get(call_id) == 0 and result.text.startswith("Script completed"):
                self.buffer.remove_call(call_id)  # Its steps have said it all, and without the JSON around it.
                return
            failed = failed or call_id in self._failed_calls
        result = result._replace(tool_call_id=call_id or None, is_error=failed)
        self.buffer.add_result(self.incoming(result, source_id))

    def _repeats_last_prompt(self, message: Message, is_event: bool) -> bool:
        """Return whether this is the other record of the last prompt. If it is not, remember it as the last prompt.

        A prompt is an item, an event or both, in either order. The event can lack part of the item's text.
        """
        text_checksum = checksum("".join(message.text.split()))
        last = self.state.pop("twin", None)
        if last:
            last_was_event, last_checksum = last
            if is_event and not last_was_event:
                return True
            if not is_event and last_was_event and text_checksum == last_checksum:
                return True
        self.state["twin"] = [is_event, text_checksum]
        return False

    def _add_script_step(self, script_id: str, item: Fields) -> None:
        """Add a call that a script made, with its result. Only events say which commands ran and what was changed."""
        step = items.script_step(item)
        if not step:
            return
        call, output = step
        source_id = f"{self._script_source_ids[script_id]}/{call.id}"
        self._script_steps_left[script_id] -= 1
        self.add_piece(Message("assistant", "", (call,)), source_id)
        result = self.message("tool", output)._replace(tool_call_id=call.id, is_error=item.get("status") != "completed")
        self.buffer.add_result(self.incoming(result, f"{source_id}/result"))
