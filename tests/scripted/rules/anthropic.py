"""The rules of Anthropic's Messages API.

See platform.claude.com/docs: "Preserved thinking", "Prefix checks", "Async tools", "Citations" and "Prompt caching".
"""

import json
import re

from scripted.rules.common import check_body, check_type, require, signature

THINKING = ("thinking", "redacted_thinking")
MAX_CACHE_MARKS = 4


def check(body):
    from anthropic.types import MessageParam

    check_body("anthropic", body)
    messages = _turns(body)
    require(not messages or messages[0]["role"] == "user", "the user must speak first")
    for message in messages:
        check_type(message, MessageParam)
        _check_content(message)
    require(json.dumps(body).count('"cache_control": {') <= MAX_CACHE_MARKS, "too many cache marks")
    _check_calls(messages)
    _check_server_tools(messages)
    _check_thinking(body, messages)


def signed(body, content):
    """Return a reply to this request with each thinking block bound to all before it, and to the one before it."""
    messages = _turns(body)
    previous = next((b for m in reversed(messages) for b in reversed(m["content"]) if b["type"] in THINKING), None)
    goes_on = messages and messages[-1]["role"] == "assistant"
    earlier = messages.pop()["content"] if goes_on else []
    reply = []
    for block in content:
        if block["type"] in THINKING:
            bond = _bond(body, [*messages, {"role": "assistant", "content": earlier + reply}], block)
            block = block | {"data" if "data" in block else "signature": bond + _link(previous)}
            previous = block
        reply.append(block)
    return reply


def _turns(body):
    """Return the messages as the API reads them: neighbours with the same role are one."""
    turns = []
    for message in body["messages"]:
        require(message["content"], "a message must not be empty")
        if not turns or turns[-1]["role"] != message["role"]:
            turns.append({"role": message["role"], "content": []})
        turns[-1]["content"] += _blocks(message["content"])
    return turns


def _blocks(content):
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def _check_content(message):
    blocks = message["content"]
    texts = [block["text"] for block in blocks if block["type"] == "text"]
    require(all(texts), "text blocks must not be empty")
    require(not texts or "".join(texts).strip(), "text must not be only white space")
    require(blocks[-1]["type"] not in THINKING, "a message must not end in thinking")
    only_others = ("tool_use", *THINKING) if message["role"] == "user" else ("tool_result", "image", "document")
    require(not any(block["type"] in only_others for block in blocks), "a block is in the wrong role")


def _check_calls(messages):
    seen, waiting, running = set(), set(), set()
    for message in messages:
        results = [block for block in message["content"] if block["type"] == "tool_result"]
        require(message["content"][: len(results)] == results, "results must come first")
        for result in results:
            call_id = result["tool_use_id"]
            require(call_id in waiting | running, f"the result for {call_id} has no open call")
            require(not ("status" in result and "is_error" in result), "status and is_error exclude each other")
            require(result.get("content") or not result.get("is_error"), "an error must not be empty")
            waiting.discard(call_id)
            running.discard(call_id)
            if result.get("status") == "running":
                running.add(call_id)
        require(not waiting, f"{waiting} have no result in the next message")
        for call in message["content"]:
            if call["type"] == "tool_use":
                require(re.fullmatch(r"[\w-]+", call["id"] + call["name"], re.ASCII), "bad characters in a call")
                require(call["id"] not in seen, "ids of calls must be unique")
                seen.add(call["id"])
                waiting.add(call["id"])
    require(not waiting, f"{waiting} have no result")


def _check_server_tools(messages):
    calls, waiting, pages, documents = set(), set(), set(), 0
    for message in messages:
        for block in message["content"]:
            kind = block["type"]
            require(not (waiting and message["role"] == "user" and kind == "text"), f"{waiting} have no result")
            if kind == "server_tool_use":
                calls.add(block["id"])
                waiting.add(block["id"])
            elif kind.endswith("_tool_result"):
                require(block["tool_use_id"] in waiting, "a server tool's result has no call")
                waiting.remove(block["tool_use_id"])
            if kind == "web_search_tool_result":
                pages |= {page["url"] for page in block["content"]}
            documents += kind == "document"
            require(block.get("caller", {}).get("tool_id") in {None, *calls}, "a call's caller is missing")
            for citation in block.get("citations") or () if kind == "text" else ():
                is_found = citation.get("url") in pages or citation.get("document_index", documents) < documents
                require(is_found, "a citation's source is missing")


def _check_thinking(body, messages):
    """Thinking may be left out from the start or the end, never from the middle, and all else before it must stay."""
    previous = None
    for index, message in enumerate(messages):
        for place, block in enumerate(message["content"]):
            if block["type"] not in THINKING:
                continue
            given = block.get("signature") or block.get("data") or ""
            prefix = [*messages[:index], message | {"content": message["content"][:place]}]
            where = f"messages.{index}.content.{place}"
            require(given.startswith(_bond(body, prefix, block)), f"{where}: bound to a different conversation")
            require(not previous or given.endswith(_link(previous)), f"{where}: the thinking before it is missing")
            previous = block


def _bond(body, prefix, block):
    said = [[message["role"], *(b for b in message["content"] if b["type"] not in THINKING)] for message in prefix]
    system = _blocks(body.get("system") or [])
    return signature("anthropic", _unmarked([system, body.get("tools"), said]), block.get("thinking"))


def _link(block):
    return signature("anthropic", block and (block.get("signature") or block.get("data")))


def _unmarked(value):
    if isinstance(value, dict):
        return {key: _unmarked(item) for key, item in value.items() if key != "cache_control"}
    return [_unmarked(item) for item in value] if isinstance(value, list) else value
