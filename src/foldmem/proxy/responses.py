"""Folding a request to OpenAI's Responses API."""

from foldmem.core.fields import Fields
from foldmem.core.text import to_json
from foldmem.core.turns import Role
from foldmem.folding.history import Cut
from foldmem.readers.codex.items import typed_blocks
from foldmem.readers.lenient import listed, string

_BOOKKEEPING = ("id", "status", "internal_chat_message_metadata_passthrough")  # A fork's copies may lack these.


def role_of(item: Fields) -> Role:
    """Return an item's role. One that we do not know passes for an instruction, so that no fold takes it."""
    kind = string(item.get("type"))
    if kind == "reasoning" or kind.endswith("_call") or item.get("role") == "assistant":
        return "assistant"
    if kind.endswith("_output"):
        return "tool"
    if kind == "agent_message" or (item.get("role") == "user" and not _is_codex_context(item)):
        return "user"
    return "system"


def identity(item: Fields) -> object:
    """Return an item without the fields that say nothing of its content."""
    return {key: value for key, value in item.items() if key not in _BOOKKEEPING}


def fixed_text(request: Fields) -> str:
    """Return a request's instructions and tools, other than those that are items."""
    return to_json([request.get("instructions"), request.get("tools")])


def folded(request: Fields, cut: Cut) -> Fields:
    """Return the request under the cut. Reasoning is not bound to what came before it, so it all stays."""
    items: list[Fields] = request["input"]
    carried = [items[index] for index in cut.carried]
    history = [item for item in carried if role_of(item) == "system"]
    history += _found_tools(items[: cut.start])
    history.append({"type": "message", "role": "user", "content": [{"type": "input_text", "text": cut.text}]})
    history += [item for item in carried if role_of(item) != "system"]
    return request | {"input": history + items[cut.start :]}


def _is_codex_context(item: Fields) -> bool:
    """Return whether Codex wrote all of a user's message, as it does to give AGENTS.md and the environment."""
    blocks = listed(item.get("content"))
    is_all_text = all(isinstance(block, dict) and block.get("text") for block in blocks)
    return is_all_text and not typed_blocks(blocks, item)


def _found_tools(gone: list[Fields]) -> list[Fields]:
    """Return an item that keeps loaded the tools that a search found, if any search is among the folded items."""
    tools = {}
    for item in gone:
        if item.get("type") == "tool_search_output":
            tools.update({to_json(tool): tool for tool in listed(item.get("tools"))})
    if not tools:
        return []
    return [{"type": "additional_tools", "role": "developer", "tools": list(tools.values())}]
