"""One made-up session, as each agent would write it: a request, a command that fails, and a last reply.

`SAMPLES` has them by reader, and then by path under the home folder: a file's text, or a database's rows by table.
"""

import json
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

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


def step_event(kind, **event):
    return {"type": "context.append_loop_event", "event": {"type": kind, **event}, "time": MILLISECONDS}


def kimi_message(words, origin="user"):
    message = {"role": "user", "content": [text(words)], "origin": {"kind": origin}}
    return {"type": "context.append_message", "message": message, "time": MILLISECONDS}


KIMI = [
    {"type": "metadata", "protocol_version": "1.5"},
    kimi_message(WORDS),
    kimi_message("<system-reminder>Added.</system-reminder>", "injection"),
    step_event("step.begin", uuid="step-1"),
    step_event("content.part", part={"type": "think", "think": THOUGHT}),
    step_event("content.part", part=text(OPENING)),
    step_event("tool.call", toolCallId="c1", name="Bash", args=COMMAND),
    step_event("tool.result", toolCallId="c1", result={"output": OUTPUT, "isError": True}),
    step_event("step.end", usage={"inputOther": 900, "inputCacheRead": 300, "output": 42}),
    step_event("step.begin", uuid="step-2"),
    step_event("content.part", part=text(CLOSING)),
    step_event("step.end"),
]

AMP_RESULT = {"type": "tool_result", "toolUseID": "c1", "run": {"status": "error", "error": {"message": OUTPUT}}}
AMP = {
    "id": "T-1",
    "created": MILLISECONDS,
    "env": {"initial": {"trees": [{"uri": f"file://{FOLDER}"}]}},
    "messages": [*anthropic("Bash")[:2], {"role": "user", "content": [AMP_RESULT]}, anthropic("Bash")[3]],
}

CHAT_CALL = {"id": "c1", "type": "function", "function": {"name": "Bash", "arguments": json.dumps(COMMAND)}}
CONTINUE = {
    "sessionId": "s1",
    "workspaceDirectory": FOLDER,
    "history": [
        {"message": {"role": "user", "content": WORDS}, "contextItems": []},
        {
            "message": {"role": "assistant", "content": OPENING, "toolCalls": [CHAT_CALL]},
            "reasoning": {"text": THOUGHT},
            "toolCallStates": [{"toolCallId": "c1", "status": "errored", "output": [{"content": OUTPUT}]}],
        },
        {"message": {"role": "assistant", "content": CLOSING}},
    ],
}

GOOSE_CALL = {"type": "toolRequest", "id": "c1", "toolCall": {"value": {"name": "shell", "arguments": COMMAND}}}
GOOSE_OUTPUT = [text(OUTPUT) | {"annotations": {"audience": [reader]}} for reader in ("assistant", "user")]
GOOSE_RESULT = {"type": "toolResponse", "id": "c1", "toolResult": {"value": {"content": GOOSE_OUTPUT, "isError": True}}}
GOOSE_SESSION = {"id": "s1", "working_dir": FOLDER, "description": ""}
GOOSE = [
    {"role": "user", "content": [text(WORDS)]},
    {"role": "assistant", "content": [{"type": "thinking", "thinking": THOUGHT}, text(OPENING), GOOSE_CALL]},
    {"role": "user", "content": [GOOSE_RESULT]},
    {"role": "assistant", "content": [text(CLOSING)]},
]
GOOSE_DATABASE = {
    "sessions": [GOOSE_SESSION],
    "messages": [
        {"session_id": "s1", "role": row["role"], "content_json": row["content"], "created_timestamp": 1_772_359_200}
        for row in GOOSE
    ],
}

ENVIRONMENT = text(f"<environment_details>\n# Current Working Directory ({FOLDER}) Files\n</environment_details>")
XML_CALL = "<execute_command>\n<command>make test</command>\n</execute_command>"
CLINE_TASK = [
    {"role": "user", "content": [text(f"<task>\n{WORDS}\n</task>"), ENVIRONMENT]},
    {"role": "assistant", "content": [text(f"{OPENING}\n\n{XML_CALL}")]},
    {"role": "user", "content": [text("[execute_command for 'make test'] Result:"), text(OUTPUT), ENVIRONMENT]},
    {"role": "assistant", "content": [text(CLOSING)]},
]
ROO_TASK = [CLINE_TASK[0] | {"ts": MILLISECONDS}, *anthropic("execute_command")[1:]]
CLINE_PROMPT = {"role": "user", "content": f'<user_input mode="act">{WORDS}</user_input>', "ts": MILLISECONDS}
CLINE_SESSION = {"version": 1, "sessionId": "s1", "messages": [CLINE_PROMPT, *anthropic("run_commands")[1:]]}

CURSOR_PROMPT = f"<timestamp>Sunday, Mar 1, 2026, 1:00 PM (UTC+3)</timestamp>\n<user_query>\n{WORDS}\n</user_query>"
CURSOR_CALL = {"type": "tool_use", "name": "Shell", "input": COMMAND}
CURSOR = [
    {"role": "user", "message": {"content": [text(CURSOR_PROMPT)]}},
    {"role": "assistant", "message": {"content": [text(f"{OPENING}\n\n[REDACTED]"), CURSOR_CALL]}},
    {"role": "assistant", "message": {"content": [text(CLOSING)]}},
    {"type": "turn_ended"},
]
CURSOR_TOOL = {"name": "run_terminal_command_v2", "toolCallId": "c1", "params": json.dumps(COMMAND), "status": "error"}
COMPOSER = {
    "createdAt": MILLISECONDS,
    "fullConversationHeadersOnly": [{"bubbleId": bubble} for bubble in "zyx"],
    "workspaceIdentifier": {"uri": {"fsPath": FOLDER}},
}
CURSOR_VALUES = {
    "composerData:s1": COMPOSER,
    "composerData:draft": {},
    "bubbleId:s1:z": {"type": 1, "text": WORDS},
    "bubbleId:s1:y": {
        "type": 2,
        "text": OPENING,
        "thinking": {"text": THOUGHT},
        "toolFormerData": CURSOR_TOOL | {"result": json.dumps({"output": OUTPUT})},
    },
    "bubbleId:s1:x": {"type": 2, "text": CLOSING},
}
CURSOR_DATABASE = {"cursorDiskKV": [{"key": key, "value": value} for key, value in CURSOR_VALUES.items()]}

VSCODE_CALL = {"id": "c1", "name": "run_in_terminal", "arguments": json.dumps(COMMAND)}
VSCODE_ROUNDS = [
    {"response": OPENING, "thinking": {"text": THOUGHT}, "toolCalls": [VSCODE_CALL]},
    {"response": CLOSING},
]
VSCODE_OUTPUT = {"content": [{"value": {"node": {"children": [{"text": OUTPUT}]}}}]}
VSCODE_RESULT = {"metadata": {"toolCallRounds": VSCODE_ROUNDS, "toolCallResults": {"c1": VSCODE_OUTPUT}}}
VSCODE_REQUEST = {"requestId": "r1", "message": {"text": WORDS}, "timestamp": MILLISECONDS}
VSCODE = {"sessionId": "s1", "workingDirectory": f"file://{FOLDER}", "requests": []}
VSCODE_LOG = [
    {"kind": 0, "v": VSCODE},
    {"kind": 2, "k": ["requests"], "v": [{"message": {"text": "A draft."}}]},
    {"kind": 2, "k": ["requests"], "i": 0, "v": [VSCODE_REQUEST | {"modelState": {"value": 0}}]},
    {"kind": 2, "k": ["requests", 0, "response"], "v": [{"value": "Running"}]},
    {"kind": 1, "k": ["requests", 0, "result"], "v": VSCODE_RESULT},
]

AIDER = f"\n# aider chat started at 2026-03-01 10:00:00\n\n> Aider v0.86.2  \n\n#### {WORDS}  \n\n{CLOSING}\n"


def chatgpt_node(parent, role, content, **more):
    return {"parent": parent, "message": {"author": {"role": role}, "content": content, **more}}


CHATGPT = {
    "title": "Cart",
    "id": "s1",
    "create_time": MILLISECONDS / 1000,
    "current_node": "closing",
    "mapping": {
        "closing": chatgpt_node("result", "assistant", {"parts": [CLOSING]}),
        "root": {"parent": None, "message": None},
        "system": chatgpt_node("root", "system", {"parts": [""]}),
        "ask": chatgpt_node("system", "user", {"parts": [WORDS]}),
        "thought": chatgpt_node("ask", "assistant", {"thoughts": [{"content": THOUGHT}]}),
        "call": chatgpt_node("thought", "assistant", {"content_type": "code", "text": "test()"}, recipient="python"),
        "result": chatgpt_node("call", "tool", {"content_type": "execution_output", "text": OUTPUT}),
        "regenerated": chatgpt_node("ask", "assistant", {"parts": ["An abandoned reply."]}),
    },
}
CLAUDE_AI_REPLY = [block for message in anthropic("bash")[1:] for block in message["content"]]
CLAUDE_AI = {
    "uuid": "s1",
    "name": "Cart",
    "created_at": AT,
    "chat_messages": [
        {"uuid": "m1", "sender": "human", "text": WORDS, "content": []},
        {"uuid": "m2", "sender": "assistant", "text": "Less of it.", "content": CLAUDE_AI_REPLY},
    ],
}

EDITORS = {"darwin": "Library/Application Support", "win32": "AppData/Roaming"}.get(sys.platform, ".config")
EXTENSIONS = f"{EDITORS}/Code/User/globalStorage"
TASK = f"tasks/{MILLISECONDS}/api_conversation_history.json"

SAMPLES = {
    "qwen": {".qwen/projects/-shop/chats/s1.jsonl": lines(*QWEN)},
    "copilot": {".copilot/session-state/s1/events.jsonl": lines(*COPILOT)},
    "pi": {".pi/agent/sessions/--shop--/2026_s1.jsonl": lines(*PI)},
    "openclaw": {
        ".openclaw/agents/main/sessions/s1.jsonl": lines(*PI),
        ".openclaw/agents/main/agent/openclaw-agent.sqlite": {
            "transcript_events": [
                {"session_id": "s1", "seq": number, "event_json": row, "created_at": MILLISECONDS}
                for number, row in enumerate(PI)
            ]
        },
    },
    "droid": {".factory/sessions/-shop/s1.jsonl": lines(*DROID)},
    "kimi": {".kimi-code/sessions/shop/s1/agents/main/wire.jsonl": lines(*KIMI)},
    "cursor": {
        ".cursor/projects/shop/agent-transcripts/s1/s1.jsonl": lines(*CURSOR),
        f"{EDITORS}/Cursor/User/globalStorage/state.vscdb": CURSOR_DATABASE,
    },
    "cline": {
        ".cline/data/sessions/s1/s1.messages.json": json.dumps(CLINE_SESSION),
        f"{EXTENSIONS}/saoudrizwan.claude-dev/{TASK}": json.dumps(CLINE_TASK),
    },
    "roo": {f"{EXTENSIONS}/rooveterinaryinc.roo-cline/{TASK}": document(ROO_TASK)},
    "vscode": {
        f"{EDITORS}/Code/User/workspaceStorage/ab/chatSessions/s1.jsonl": lines(*VSCODE_LOG),
        "chat.json": document(VSCODE | {"requests": [VSCODE_REQUEST | {"result": VSCODE_RESULT}]}),
    },
    "amp": {".local/share/amp/threads/T-1.json": document(AMP)},
    "continue": {".continue/sessions/s1.json": document(CONTINUE)},
    "goose": {
        ".local/share/goose/sessions/sessions.db": GOOSE_DATABASE,
        ".local/share/goose/sessions/s1.jsonl": lines(GOOSE_SESSION, *GOOSE),
        "goose.json": document(GOOSE_SESSION | {"conversation": GOOSE}),
    },
    "aider": {"web/.aider.chat.history.md": AIDER},
    "chatgpt": {"conversations.json": json.dumps([CHATGPT]), "one.json": document(CHATGPT)},
    "claude-ai": {"conversations.json": document([CLAUDE_AI])},
}


def write_sample(sample, content):
    """Write a file's text, or a database's rows by table, at a path under the home folder, and return the path."""
    path = Path.home() / sample
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, str):
        path.write_bytes(content.encode())
        return str(path)
    with closing(sqlite3.connect(path)) as database, database:
        for table, rows in content.items():
            columns = sorted(set().union(*rows))
            database.execute(f"CREATE TABLE {table} ({', '.join(columns)})")
            for row in rows:
                cells = [row.get(column) for column in columns]
                cells = [json.dumps(cell) if isinstance(cell, dict | list) else cell for cell in cells]
                database.execute(f"INSERT INTO {table} VALUES ({', '.join('?' * len(cells))})", cells)
    return str(path)
