"""Folding a request to OpenAI's Chat Completions, or to one of the many APIs like it."""

from foldmem.core.fields import Fields
from foldmem.core.text import to_json
from foldmem.core.turns import Role
from foldmem.folding.history import Cut
from foldmem.proxy.content import blocks_of, unmarked
from foldmem.readers.lenient import mappings, string

_ROLES: dict[object, Role] = {"user": "user", "assistant": "assistant", "tool": "tool", "function": "tool"}


def role_of(message: Fields) -> Role:
    """Return a message's role. Any but the usual ones is an instruction's."""
    return _ROLES.get(message.get("role"), "system")


def identity(message: Fields) -> object:
    """Return what a message says, without cache marks and reasoning."""
    fields = [message.get(key) for key in ("role", "name", "tool_calls", "function_call", "tool_call_id")]
    return [*fields, *map(unmarked, blocks_of(message))]


def fixed_text(request: Fields) -> str:
    """Return a request's tools."""
    return to_json(request.get("tools") or request.get("functions"))


def folded(request: Fields, cut: Cut) -> Fields:
    """Return the request under the cut."""
    messages: list[Fields] = request["messages"]
    carried = [messages[index] for index in cut.carried]
    history = [message for message in carried if role_of(message) == "system"]
    history.append({"role": "user", "content": cut.text})
    history += [message for message in carried if role_of(message) != "system"]
    history += map(_without_bound_thinking, messages[cut.start : cut.stale_before])
    history += messages[cut.stale_before :]
    return request | {"messages": history}


def _without_bound_thinking(message: Fields) -> Fields:
    """Drop Claude's thinking, as gateways pass it on. Other models' reasoning does not depend on what came before."""
    formats = [string(detail.get("format")) for detail in mappings(message.get("reasoning_details"))]
    if not message.get("thinking_blocks") and not any(name.startswith("anthropic") for name in formats):
        return message
    unwanted = ("reasoning", "reasoning_content", "reasoning_details", "thinking_blocks")
    return {key: value for key, value in message.items() if key not in unwanted}
