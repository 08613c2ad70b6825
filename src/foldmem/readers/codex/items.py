"""The content of Codex's items: prompts, reasoning, calls and their output."""

import re

from foldmem.core.fields import Fields
from foldmem.core.text import to_json
from foldmem.core.turns import Thinking, ToolCall
from foldmem.messages.parse import tool_calls
from foldmem.readers.lenient import listed, mapping, mappings, parsed, string, tagged

_BOILERPLATE = (
    *("<environment_context>", "<user_instructions>", "# AGENTS.md instructions", "<turn_aborted>", "<skill>"),
    *("<hook_prompt", "<permissions instructions>", "<recommended_plugins>", "<codex_internal_context"),
    *("<goal_context>", "<image name=", "<image>", "</image>", "Warning: apply_patch was requested via"),
    *("Warning: The maximum number of unified exec", "Another language model started to solve this problem"),
)
_REPORTS = ("<subagent_notification>", "<user_shell_command>", "<user_action>")
_FAILURE = r"(?m)^(?:Process exited with code|Exit code:) (?!0\b)-?\d|^Script failed|\Aaborted"
_TIMING = r"(?m)^(?:Chunk ID|Wall time|Original token count):? .*\n"


def typed(content: object, item: Fields | None = None) -> list[object]:
    """The blocks of a user's message, less what Codex adds. New versions say which is which."""
    blocks, kept = listed(content), list[object]()
    kinds = listed(mapping((item or {}).get("internal_chat_message_metadata_passthrough")).get("content_item_kinds"))
    for block, kind in zip(blocks, kinds if len(kinds) == len(blocks) else ["unknown"] * len(blocks), strict=True):
        text = block if isinstance(block, str) else string(mapping(block).get("text"))
        if not text:
            kept += [block] if string(mapping(block).get("image_url")) else []
        elif is_report(text) or string(kind).startswith(("user.", "unknown")):
            _, asked, request = text.partition("\n## My request for Codex:\n")
            # An editor lists its open files first.
            text = request if asked and text.lstrip().startswith("# ") else text
            kept += [] if kind != "user.text" and text.lstrip().startswith(_BOILERPLATE) else [text]
    return kept


def is_report(text: str) -> bool:
    return text.lstrip().startswith(_REPORTS)


def folder(item: Fields) -> str:
    """The first versions name it only in what they tell the model."""
    context = tagged(
        "".join(string(block.get("text")) for block in mappings(item.get("content"))), "environment_context"
    )
    return tagged(context, "cwd") or context.partition("Current working directory: ")[2].partition("\n")[0]


def from_agent(item: Fields) -> str:
    """OpenAI encrypts a task's text, as a Fernet token. Other providers leave it readable in the same field."""
    texts = (string(block.get("text") or block.get("encrypted_content")) for block in mappings(item.get("content")))
    return "".join(text for text in texts if not text.startswith("gAAAA"))


def is_task(item: Fields) -> bool:
    """Agents are named by paths, so one that reports back has a name under its reader's."""
    return not string(item.get("author")).startswith(f"{string(item.get('recipient')) or '-'}/")


def without_preamble(summary: str) -> str:
    return summary.partition("\n")[2] if summary.startswith("Another language model started") else summary


def thinking(item: Fields) -> tuple[Thinking, ...]:
    texts = (string(block.get("text")) for key in ("summary", "content") for block in mappings(item.get(key)))
    return tuple(Thinking(text) for text in texts if text)


def call(item: Fields) -> ToolCall:
    tool = string(item.get("name") or mapping(item.get("function")).get("name")) or item["type"].removesuffix("_call")
    namespace = string(item.get("namespace"))
    fields: Fields = {key: item[key] for key in ("input", "arguments") if item.get(key) is not None}
    fields = fields or {"input": item.get("action") or {}}
    fields["name"] = f"{namespace.rstrip('_')}__{tool.lstrip('_')}" if namespace.startswith("mcp__") else tool
    return tool_calls([fields | {"id": string(item.get("call_id") or item.get("id"))}])[0]


def output(item: Fields) -> tuple[list[object], bool]:
    """The blocks of a call's result, and whether it failed."""
    value = next((item[key] for key in ("output", "result", "tools") if key in item), None)
    match parsed(value) if isinstance(value, str) and value.startswith('{"output"') else value:
        case {"output": str(text), "metadata": {"exit_code": code}}:
            return [text], bool(code)
        case {"content": str(text), "success": success}:
            return [text], success is False
    blocks = [mapping(block).get("text", block) for block in listed(value)]
    header, found, rest = string(blocks[0] if blocks else "").partition("Output:")
    if found and re.match(r"Chunk ID|Wall time|Exit code|Script ", header):
        blocks[0] = f"{re.sub(_TIMING, '', header)}Output:{rest}".removeprefix("Output:").removeprefix("\n")
    return blocks, bool(re.search(_FAILURE, header if found else header[:30]))


def step(item: Fields) -> tuple[ToolCall, object] | None:
    """A call that a script made, and its output."""
    own = string(item.get("id"))
    match item.get("type"):
        case "CommandExecution":
            words = [string(word) for word in listed(item.get("command"))]
            line = words[2] if len(words) == 3 and words[1] in ("-lc", "-c", "-Command") else " ".join(words)
            return ToolCall(own, "exec_command", {"cmd": line}), item.get("aggregated_output")
        case "FileChange":
            changes = [{"path": path} | mapping(change) for path, change in mapping(item.get("changes")).items()]
            arguments = changes[0] if len(changes) == 1 else {"changes": changes}
            return ToolCall(own, "apply_patch", arguments), string(item.get("stdout")) + string(item.get("stderr"))
        case "McpToolCall":
            tool = f"mcp__{string(item.get('server'))}__{string(item.get('tool'))}"
            result = to_json(item["error"]) if item.get("error") else mapping(item.get("result")).get("content")
            return ToolCall(own, tool, item.get("arguments") or {}), result
    return None
