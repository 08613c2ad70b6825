"""Getting the content out of Codex's items: prompts, reasoning, tool calls and their output."""

import re

from foldmem.activity.person import inside_tag
from foldmem.core.fields import Fields
from foldmem.core.text import to_json
from foldmem.core.turns import Thinking, ToolCall
from foldmem.messages.parse import tool_calls
from foldmem.readers.lenient import listed, mapping, mappings, parse_object, string

# How a text starts if Codex added it in the user's name.
_BOILERPLATE = (
    "<environment_context>",
    "<user_instructions>",
    "# AGENTS.md instructions",
    "<turn_aborted>",
    "<skill>",
    "<hook_prompt",
    "<permissions instructions>",
    "<recommended_plugins>",
    "<codex_internal_context",
    "<goal_context>",
    "<image name=",
    "<image>",
    "</image>",
    "Warning: apply_patch was requested via",
    "Warning: The maximum number of unified exec",
    "Another language model started to solve this problem",
)
_REPORTS = ("<subagent_notification>", "<user_shell_command>", "<user_action>")
_ENCRYPTED = "gAAAA"  # How a Fernet token starts.
_SCRIPT_FLAGS = ("-lc", "-c", "-Command")  # Those with which a shell is given its script.

# A command's output comes after a header, such as "Exit code: 1\nWall time: 0.1 seconds\nOutput:".
_HEADER_START = r"Chunk ID|Wall time|Exit code|Script "
_HEADER_NOISE = r"(?m)^(?:Chunk ID|Wall time|Original token count):? .*\n"
_FAILURE = r"(?m)^(?:Process exited with code|Exit code:) (?!0\b)-?\d|^Script failed|\Aaborted"
_STATUS_CHARS = 30  # Without a header, only the very start of an output can be Codex's word on it.


def typed_blocks(content: object, item: Fields | None = None) -> list[object]:
    """Return the blocks of a user's message, less those that Codex added. A new version's `item` labels each block."""
    blocks = listed(content)
    metadata = mapping(mapping(item).get("internal_chat_message_metadata_passthrough"))
    labels = listed(metadata.get("content_item_kinds"))
    if len(labels) != len(blocks):
        labels = ["unknown"] * len(blocks)
    kept: list[object] = []
    for block, label in zip(blocks, labels, strict=True):
        text = string(block) or string(mapping(block).get("text"))
        if not text:
            if string(mapping(block).get("image_url")):
                kept.append(block)
        elif is_report(text) or string(label).startswith(("user.", "unknown")):
            text = _without_editor_context(text)
            if label == "user.text" or not text.lstrip().startswith(_BOILERPLATE):
                kept.append(text)
    return kept


def is_report(text: str) -> bool:
    """Return whether a text in the user's name is Codex's own report of something that happened."""
    return text.lstrip().startswith(_REPORTS)


def folder(item: Fields) -> str:
    """Return the working folder that a message tells the model of. The first versions name it nowhere else."""
    text = "".join(string(block.get("text")) for block in mappings(item.get("content")))
    context = inside_tag(text, "environment_context")
    after_label = context.partition("Current working directory: ")[2]
    return inside_tag(context, "cwd") or after_label.partition("\n")[0]


def agent_text(item: Fields) -> str:
    """Return what one agent wrote to another. OpenAI encrypts it; other providers leave the same field readable."""
    readable = ""
    for block in mappings(item.get("content")):
        text = string(block.get("text") or block.get("encrypted_content"))
        if not text.startswith(_ENCRYPTED):
            readable += text
    return readable


def is_from_subagent(item: Fields) -> bool:
    """Return whether a message's author works for its recipient. Agents are named by paths, as in /root/reviewer."""
    recipient = string(item.get("recipient"))
    return bool(recipient) and string(item.get("author")).startswith(f"{recipient}/")


def without_preamble(summary: str) -> str:
    """Return a compaction's summary without the line that Codex puts before it."""
    if summary.startswith("Another language model started"):
        return summary.partition("\n")[2]
    return summary


def thinking(item: Fields) -> tuple[Thinking, ...]:
    """Return the readable parts of a reasoning item."""
    thoughts = []
    for block in mappings(item.get("summary")) + mappings(item.get("content")):
        text = string(block.get("text"))
        if text:
            thoughts.append(Thinking(text))
    return tuple(thoughts)


def call(item: Fields) -> ToolCall:
    """Return the call in an item of any type that ends in `_call`."""
    tool = string(item.get("name") or mapping(item.get("function")).get("name")) or item["type"].removesuffix("_call")
    server = string(item.get("namespace"))
    if server.startswith("mcp__"):
        tool = f"{server.rstrip('_')}__{tool.lstrip('_')}"
    arguments = {key: item[key] for key in ("input", "arguments") if item.get(key) is not None}
    if not arguments:
        arguments = {"input": item.get("action") or {}}
    call_id = string(item.get("call_id") or item.get("id"))
    return tool_calls([arguments | {"name": tool, "id": call_id}])[0]


def output(item: Fields) -> tuple[list[object], bool]:
    """Return the blocks of a call's result, and whether the call failed."""
    value = _output_value(item)
    structured = value
    if isinstance(value, str) and value.startswith('{"output"'):
        structured = parse_object(value)
    match structured:
        case {"output": str(text), "metadata": {"exit_code": exit_code}}:
            return [text], bool(exit_code)
        case {"content": str(text), "success": success}:
            return [text], success is False
    blocks = [mapping(block).get("text", block) for block in listed(value)]
    if not blocks:
        return [], False
    header, has_header, body = string(blocks[0]).partition("Output:")
    if not has_header:
        return blocks, bool(re.search(_FAILURE, header[:_STATUS_CHARS]))
    if re.match(_HEADER_START, header):
        status = re.sub(_HEADER_NOISE, "", header)
        blocks[0] = f"{status}Output:{body}" if status else body.removeprefix("\n")
    return blocks, bool(re.search(_FAILURE, header))


def script_step(item: Fields) -> tuple[ToolCall, object] | None:
    """Return a call that a script made, and its output. Return None for an item that is not such a call."""
    call_id = string(item.get("id"))
    match item.get("type"):
        case "CommandExecution":
            return ToolCall(call_id, "exec_command", {"cmd": _command_line(item)}), item.get("aggregated_output")
        case "FileChange":
            changes = [{"path": path} | mapping(change) for path, change in mapping(item.get("changes")).items()]
            arguments = changes[0] if len(changes) == 1 else {"changes": changes}
            return ToolCall(call_id, "apply_patch", arguments), string(item.get("stdout")) + string(item.get("stderr"))
        case "McpToolCall":
            tool = f"mcp__{string(item.get('server'))}__{string(item.get('tool'))}"
            mcp_call = ToolCall(call_id, tool, item.get("arguments") or {})
            if item.get("error"):
                return mcp_call, to_json(item["error"])
            return mcp_call, mapping(item.get("result")).get("content")
    return None


def _without_editor_context(text: str) -> str:
    """Return the request alone, if an editor has put a list of its open files before it."""
    _, has_request, request = text.partition("\n## My request for Codex:\n")
    if has_request and text.lstrip().startswith("# "):
        return request
    return text


def _output_value(item: Fields) -> object:
    for key in ("output", "result", "tools"):
        if key in item:
            return item[key]
    return None


def _command_line(item: Fields) -> str:
    """Return the script that a shell was given, or else the command's words."""
    words = [string(word) for word in listed(item.get("command"))]
    match words:
        case [_, flag, script] if flag in _SCRIPT_FLAGS:
            return script
    return " ".join(words)
