"""The rules of OpenAI's chat completions, and of what DeepSeek, OpenRouter and Gemini add to them.

See api-docs.deepseek.com/guides/thinking_mode, OpenRouter's "Reasoning tokens" and Gemini's "Thought signatures".
"""

import json
import re

from scripted.rules.common import check_body, check_type, require, signature

ADDED_KEYS = ("reasoning", "reasoning_content", "reasoning_details", "extra_content")
MAX_ID_CHARS = 40


def check(body):
    from openai.types.chat import ChatCompletionMessageParam

    check_body("chat", body)
    seen, waiting = set(), set()
    has_reasoned = False
    for message in body["messages"]:
        calls = message.get("tool_calls", [])
        check_type(_as_openai_has_it(message), ChatCompletionMessageParam)
        if message["role"] == "tool":
            require(message["tool_call_id"] in waiting, "a result has no call")
            waiting.remove(message["tool_call_id"])
            continue
        require(not waiting, f"{waiting} have no result")
        require(message.get("content") or calls, "a message needs content or calls")
        require(calls or "tool_calls" not in message, "tool_calls must not be empty")
        for call in calls:
            _check_call(call)
            require(call["id"] not in seen, "ids of calls must be unique")
            seen.add(call["id"])
            waiting.add(call["id"])

        has_reasoned = has_reasoned or "reasoning_content" in message
        require(not (has_reasoned and calls) or "reasoning_content" in message, "reasoning_content must be passed back")
        for detail in message.get("reasoning_details", ()):
            require(detail.get("signature") in (None, sign(detail.get("text"))), "the signature is of another text")
    require(not waiting, f"{waiting} have no result")


def sign(text):
    return signature("chat", text)


def _as_openai_has_it(message):
    plain = {key: value for key, value in message.items() if key not in ADDED_KEYS}
    if "tool_calls" in plain:
        plain["tool_calls"] = [_as_openai_has_it(call) for call in plain["tool_calls"]]
    if isinstance(plain.get("content"), list):  # OpenRouter takes Anthropic's cache marks.
        plain["content"] = [{k: v for k, v in part.items() if k != "cache_control"} for part in plain["content"]]
    return plain


def _check_call(call):
    require(len(call["id"]) <= MAX_ID_CHARS, "a call's id is too long")
    require(re.fullmatch(r"[\w-]+", call[call["type"]]["name"], re.ASCII), "bad characters in a tool's name")
    if call["type"] == "function":
        require(isinstance(json.loads(call["function"]["arguments"]), dict), "arguments must be an object")
    if "extra_content" in call:
        require(call["extra_content"]["google"].get("thought_signature"), "a call lacks its thought_signature")
