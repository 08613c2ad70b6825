"""Gemini's generateContent."""

import json
from collections.abc import Iterator

from scripted.rules import gemini as rules
from scripted.rules.common import MARKS
from scripted.values import Json, Message, Reply, Request, text_of

PATH = r":(generateContent|streamGenerateContent)$"


def read(path: str, body: Json) -> Request:
    model, _, method = path.rpartition("/")[2].partition(":")
    messages = [Message("system", text_of(body.get("systemInstruction", {}).get("parts")))]
    for content in body["contents"]:
        parts = content["parts"]
        messages += [Message("tool", _output(p["functionResponse"])) for p in parts if "functionResponse" in p]
        messages.append(Message("assistant" if content.get("role") == "model" else "user", text_of(parts)))
    tools = [tool["name"] for group in body.get("tools", []) for tool in group.get("functionDeclarations", [])]
    return Request(model, method.startswith("stream"), [m for m in messages if m.text], tools, body)


def _output(result: Json) -> str:
    """A result is an object whose keys are the client's choice."""
    values = result["response"].values()
    return "\n".join(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False) for value in values)


def whole(request: Request, reply: Reply) -> Json:
    text = [{"text": reply.text}] if reply.text else []
    calls = [{"functionCall": {"id": c.id, "name": c.name, "args": c.arguments}} for c in reply.calls]
    parts = text + calls
    if reply.thinking and calls:
        calls[0]["thoughtSignature"] = rules.sign(reply.calls[0].arguments)
    elif reply.thinking:
        parts.append({"text": "", "thoughtSignature": rules.sign("")})
    if reply.search:
        code = {"executableCode": {"language": "PYTHON", "code": f"search({reply.search!r})  # {MARKS['gemini']}"}}
        parts = [code, {"codeExecutionResult": {"outcome": "OUTCOME_OK", "output": MARKS["gemini"]}}, *parts]
    if reply.thinking:
        parts.insert(0, {"text": reply.thinking, "thought": True})
    return {
        "modelVersion": request.model,
        "candidates": [{"index": 0, "content": {"role": "model", "parts": parts}, "finishReason": "STOP"}],
        "usageMetadata": {
            "promptTokenCount": reply.input_tokens,
            "candidatesTokenCount": reply.output_tokens,
            "totalTokenCount": reply.input_tokens + reply.output_tokens,
        },
    }


def stream(request: Request, reply: Reply) -> Iterator[Json]:
    yield whole(request, reply)
