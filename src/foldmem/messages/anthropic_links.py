"""Mending the links between blocks of a request to Anthropic, where a fold or a clip has taken one end away.

A server tool's result refers to its call, a call made from code to that code, and a citation to its source.
"""

from collections import Counter
from typing import Any

Json = dict[str, Any]

_SERVER_CALLS = ("server_tool_use", "mcp_tool_use")


def drop_broken_server_calls(messages: list[Json]) -> None:
    """Take out each server tool's result that has no call, and each call that the user moved on from unanswered."""
    call_ids = set()
    waiting: list[tuple[Json, Json]] = []  # Each call with no result yet, after the message that it is in.
    for message in messages:
        if message["role"] == "user":
            if any(block.get("type") != "tool_result" for block in message["content"]):
                for holder, call in waiting:
                    holder["content"].remove(call)
                    call_ids.discard(str(call.get("id")))
                waiting = []
            continue
        for block in list(message["content"]):
            if block.get("type") in _SERVER_CALLS:
                call_ids.add(str(block.get("id")))
                waiting.append((message, block))
            elif "tool_use_id" in block and str(block["tool_use_id"]) not in call_ids:
                message["content"].remove(block)
            elif "tool_use_id" in block:
                waiting = [(holder, call) for holder, call in waiting if call.get("id") != block["tool_use_id"]]
    _drop_broken_callers(messages, call_ids)


def drop_broken_citations(messages: list[Json]) -> None:
    """Take out each citation whose source is no longer among the messages before it."""
    sources: Counter[str] = Counter()
    for message in messages:
        for block in message["content"]:
            sources.update(_kinds_in(block))
            if block.get("type") != "text" or "citations" not in block:
                continue
            citations = [citation for citation in block.pop("citations") if _has_source(citation, sources)]
            if citations:
                block["citations"] = citations


def with_title(citation: Any) -> Any:
    """Return a citation with its title, which the API wants even if it is null. An SDK's object leaves that out."""
    match citation:
        case {"document_index": _}:
            return {"document_title": None} | citation
        case {"type": "search_result_location" | "web_search_result_location"}:
            return {"title": None} | citation
    return citation


def _drop_broken_callers(messages: list[Json], call_ids: set[str]) -> None:
    for message in messages:
        for block in message["content"]:
            match block:
                case {"caller": {"tool_id": str(call_id)}} if call_id not in call_ids:
                    del block["caller"]


def _kinds_in(block: object) -> list[str]:
    """Return the type of the block and of each block in it. A page that a search found counts as its URL."""
    if isinstance(block, list):
        return [kind for inner in block for kind in _kinds_in(inner)]
    if not isinstance(block, dict):
        return []
    kind = block.get("url") if block.get("type") == "web_search_result" else block.get("type")
    return [str(kind), *_kinds_in(block.get("content"))]


def _has_source(citation: object, sources: Counter[str]) -> bool:
    match citation:
        case {"document_index": int(index)}:
            return index < sources["document"]
        case {"search_result_index": int(index)}:
            return index < sources["search_result"]
        case {"type": "web_search_result_location", "url": str(url)}:
            return url in sources
    return True
