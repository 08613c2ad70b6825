"""The rules of OpenAI's Responses API. See its guides "Reasoning models" and "Function calling".

Here a reasoning item's id is `rs_` and the id of the item after it, which then ends in `REASONED`.
"""

import json
import re

from scripted.rules.common import check_body, check_type, require, signature

REASONED = "_reasoned"
MAX_ID_CHARS = 64
CALLS = ("function_call", "custom_tool_call", "apply_patch_call", "shell_call", "computer_call")


def check(body):
    from openai.types.responses import ResponseInputItemParam

    check_body("responses", body)
    items = [{"role": "user", "content": body["input"]}] if isinstance(body["input"], str) else body["input"]
    for item in items:
        check_type(item, ResponseInputItemParam)
        _check_content(item)
    ids = [item["id"] for item in items if item.get("id")]
    require(len(ids) == len(set(ids)), "ids of items must be unique")
    _check_calls(items)
    for before, item in zip([{}, *items], [*items, {}], strict=True):
        item_id = item.get("id") or ""
        if before.get("type") == "reasoning":
            require(before["id"] == f"rs_{item_id}", f"{before['id']} lacks its required following item")
            require(before.get("encrypted_content") == signature("responses", item_id), "cannot be decrypted")
        elif item.get("type") != "reasoning":
            require(not item_id.endswith(REASONED), f"{item_id} lacks its required reasoning item")


def after_reasoning(item, summary):
    """Return a reasoning item, and the item that it leads to."""
    item_id = item["id"] + REASONED
    reasoning = {"type": "reasoning", "id": f"rs_{item_id}", "summary": [{"type": "summary_text", "text": summary}]}
    return [reasoning | {"encrypted_content": signature("responses", item_id)}, item | {"id": item_id}]


def _check_content(item):
    if "role" not in item or isinstance(item["content"], str):
        return
    require(item["content"], "a message must not be empty")
    for part in item["content"]:
        is_input = part["type"].startswith("input_")
        require(is_input != (item["role"] == "assistant"), f"{part['type']} is in the wrong role")


def _check_calls(items):
    seen, waiting = set(), {}
    for item in items:
        kind = item.get("type", "message")
        if kind in CALLS:
            require(0 < len(item["call_id"]) <= MAX_ID_CHARS, "a call's id is too long")
            require(item["call_id"] not in seen, "ids of calls must be unique")
            require(re.fullmatch(r"[\w-]+", item.get("name", kind), re.ASCII), "bad characters in a tool's name")
            require(isinstance(json.loads(item.get("arguments", "{}")), dict), "arguments must be an object")
            seen.add(item["call_id"])
            waiting[item["call_id"]] = kind
        elif kind.endswith("_call_output"):
            require(f"{waiting.pop(item['call_id'], None)}_output" == kind, "an output has no call of its type")
    require(not waiting, f"{waiting} have no output")
