"""One made-up session, as each agent would write it: a request, a command that fails, and a last reply.

`SAMPLES` has them by reader, and then by path under the home folder: a file's text, or a database's rows by table.
"""

import json

WORDS = "Fix the cart."
THOUGHT = "Test it first."
OPENING = "Running the tests."
COMMAND = {"command": "make test"}
OUTPUT = "1 failed: café"
CLOSING = "One test fails."
FOLDER = "/home/dev/shop"
AT = "2026-03-01T10:00:00Z"
MILLISECONDS = 1_772_359_200_000


def lines(*rows):
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)


def document(value):
    return json.dumps(value, indent=2, ensure_ascii=False)


def text(words):
    return {"type": "text", "text": words}


def anthropic(tool):
    call = {"type": "tool_use", "id": "c1", "name": tool, "input": COMMAND}
    result = {"type": "tool_result", "tool_use_id": "c1", "content": OUTPUT, "is_error": True}
    return [
        {"role": "user", "content": [text(WORDS)]},
        {"role": "assistant", "content": [{"type": "thinking", "thinking": THOUGHT}, text(OPENING), call]},
        {"role": "user", "content": [result]},
        {"role": "assistant", "content": [text(CLOSING)]},
    ]


def qwen_row(number, kind, *parts, **more):
    row = {"uuid": f"u{number}", "parentUuid": f"u{number - 1}", "sessionId": "s1", "timestamp": AT, "cwd": FOLDER}
    return row | {"type": kind, "message": {"parts": list(parts)}} | more


QWEN_CALL = {"functionCall": {"id": "c1", "name": "run_shell_command", "args": COMMAND}}
QWEN = [
    qwen_row(1, "user", {"text": WORDS}, {"text": "<system-reminder>Added.</system-reminder>"}),
    qwen_row(2, "system", subtype="ui_telemetry", systemPayload={}),
    qwen_row(3, "assistant", {"text": THOUGHT, "thought": True}, {"text": OPENING}, QWEN_CALL),
    qwen_row(4, "tool_result", {"functionResponse": {"id": "c1", "response": {"error": OUTPUT}}}),
    qwen_row(5, "assistant", {"text": CLOSING}),
]


def event(number, kind, **data):
    return {"type": kind, "data": data, "id": f"e{number}", "timestamp": AT}


COPILOT_CALL = {"toolCallId": "c1", "name": "bash", "arguments": COMMAND}
COPILOT_RESULT = {"success": True, "shellExecution": {"exitCode": 1}, "result": {"content": OUTPUT}}
COPILOT = [
    event(1, "session.start", sessionId="s1", startTime=AT, context={"cwd": FOLDER}),
    event(2, "user.message", content=WORDS, transformedContent=f"<current_datetime/>{WORDS}"),
    event(3, "assistant.message", content=OPENING, reasoningText=THOUGHT, toolRequests=[COPILOT_CALL]),
    event(4, "tool.execution_start", toolCallId="c1", toolName="bash", arguments=COMMAND),
    event(5, "tool.execution_complete", toolCallId="c1", **COPILOT_RESULT),
    event(6, "assistant.message", content=CLOSING),
]


def pi_entry(number, message, parent=None):
    return {"type": "message", "id": f"e{number}", "parentId": parent, "timestamp": AT, "message": message}


PI_CALL = {"type": "toolCall", "id": "c1", "name": "bash", "arguments": COMMAND}
PI_MESSAGES = [
    {"role": "user", "content": WORDS},
    {"role": "assistant", "content": [{"type": "thinking", "thinking": THOUGHT}, text(OPENING), PI_CALL]},
    {"role": "toolResult", "toolCallId": "c1", "content": [text(OUTPUT)], "isError": True},
    {"role": "assistant", "content": [text(CLOSING)]},
]
PI = [{"type": "session", "version": 3, "id": "s1", "timestamp": AT, "cwd": FOLDER}]
PI += [pi_entry(number, message, f"e{number - 1}" if number else None) for number, message in enumerate(PI_MESSAGES)]

DROID_CONTEXT = {"role": "user", "content": [text("<system-reminder>Added.</system-reminder>")]}
DROID = [{"type": "session_start", "id": "s1", "cwd": FOLDER}]
DROID += [pi_entry(number, message) for number, message in enumerate([DROID_CONTEXT, *anthropic("Execute")])]

SAMPLES = {
    "qwen": {".qwen/projects/-shop/chats/s1.jsonl": lines(*QWEN)},
    "copilot": {".copilot/session-state/s1/events.jsonl": lines(*COPILOT)},
    "pi": {".pi/agent/sessions/--shop--/2026_s1.jsonl": lines(*PI)},
    "droid": {".factory/sessions/-shop/s1.jsonl": lines(*DROID)},
}
