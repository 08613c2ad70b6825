"""The tools of each host: what kind of thing each one does, and what its arguments are called."""

import re
from typing import Literal

from foldmem.core.turns import ToolCall, strings_in

ToolKind = Literal["shell", "read", "edit", "search", "bookkeeping", "agent", "web", "other"]

# To support another host, add its tools here and its arguments below.
TOOLS: dict[str, dict[ToolKind, list[str]]] = {
    "claude-code": {
        "shell": ["Bash"],
        "read": ["Read"],
        "edit": ["Edit", "MultiEdit", "Write", "NotebookEdit"],
        "search": ["Glob", "Grep", "LS", "ToolSearch"],
        "bookkeeping": [
            *["TodoWrite", "TaskCreate", "TaskUpdate", "TaskGet", "TaskList", "EnterPlanMode", "ExitPlanMode"],
            *["BashOutput", "KillShell", "TaskOutput", "TaskStop", "AskUserQuestion", "Skill"],
        ],
        "agent": ["Agent", "Task"],
        "web": ["WebFetch", "WebSearch"],
    },
    "codex": {
        "shell": ["exec_command", "shell", "shell_command"],
        "edit": ["apply_patch"],
        "search": ["tool_search"],
        "bookkeeping": ["update_plan", "write_stdin", "wait_agent", "request_user_input"],
        "agent": ["spawn_agent"],
        "web": ["web_search"],
    },
    "gemini": {
        "shell": ["run_shell_command"],
        "read": ["read_file"],
        "edit": ["replace", "write_file"],
        "search": ["glob", "grep_search", "list_directory", "search_file_content"],
        "bookkeeping": ["write_todos", "complete_task", "ask_user"],
        "agent": ["invoke_agent"],
        "web": ["web_fetch", "google_web_search"],
    },
    "opencode": {
        "shell": ["bash", "shell"],
        "read": ["read"],
        "edit": ["edit", "write", "apply_patch"],
        "search": ["glob", "grep"],
        "bookkeeping": ["todowrite", "todoread", "question", "skill"],
        "agent": ["task", "subagent"],
        "web": ["webfetch", "websearch"],
    },
    # Of these hosts, only the names that no host above has.
    "qwen": {"edit": ["notebook_edit"], "bookkeeping": ["todo_write", "get_goal", "update_goal"]},
    "copilot": {
        "shell": ["powershell"],
        "read": ["view"],
        "edit": ["create"],
        "bookkeeping": [
            *["read_bash", "write_bash", "stop_bash", "list_bash", "read_agent", "write_agent"],
            *["list_agents", "report_intent", "task_complete", "sql"],
        ],
    },
    "pi": {"search": ["find"]},  # And OpenClaw, which is built on it.
    "droid": {"web": ["FetchUrl"]},
    "kimi": {"agent": ["AgentSwarm"], "bookkeeping": ["TodoList", "WaitFor"]},
    "cursor": {
        "shell": ["run_terminal_cmd", "run_terminal_command_v2"],
        "read": ["read_file_v2"],
        "edit": ["StrReplace", "edit_file_v2", "search_replace", "delete_file"],
        "search": ["glob_file_search", "ripgrep_raw_search", "codebase_search", "list_dir", "list_dir_v2"],
        "agent": ["task_v2"],
    },
    "cline": {  # And Roo Code.
        "shell": ["execute_command", "run_commands"],
        "read": ["read_files"],
        "edit": ["write_to_file", "replace_in_file", "apply_diff", "insert_content", "editor"],
        "search": ["search_files", "list_files", "search_codebase", "list_code_definition_names"],
        "bookkeeping": [
            "attempt_completion",
            "ask_followup_question",
            "plan_mode_respond",
            "ask_question",
            "switch_mode",
        ],
        "agent": ["new_task"],
        "web": ["fetch_web_content"],
    },
    "vscode": {
        "shell": ["run_in_terminal"],
        "edit": ["create_file", "replace_string_in_file", "insert_edit_into_file"],
        "search": ["file_search", "semantic_search"],
        "bookkeeping": ["get_terminal_output"],
        "agent": ["runSubagent"],
        "web": ["fetch_webpage"],
    },
    "continue": {
        "shell": ["run_terminal_command"],
        "edit": ["create_new_file"],
        "search": ["List"],
        "bookkeeping": ["Checklist"],
        "web": ["Fetch"],
    },
    "goose": {"shell": ["developer__shell"], "edit": ["developer__text_editor"]},
    "foldmem": {
        "shell": ["bash"],
        "read": ["read_file"],
        "edit": ["edit_file", "write_file"],
        "search": ["glob", "grep"],
        "agent": ["delegate"],
        "web": ["web_fetch", "web_search"],
    },
}

# The names that hosts give to each argument.
COMMAND = ("command", "cmd", "commands")
PATH = (
    *("file_path", "path", "filename", "filePath", "notebook_path"),
    *("filepath", "absolute_path", "target_file", "targetFile", "relativeWorkspacePath"),
)
OLD_TEXT = ("old_string", "oldString", "old_str", "old_text", "oldText", "old")
NEW_TEXT = ("new_string", "newString", "new_str", "new_text", "newText", "new")
WHOLE_CONTENT = ("content", "file_text", "contents", "text")

_EDITING_NAME = r"edit|(?<!dis)patch|replace|write|create_file"
_LOOKING_NAME = r"(?:^|[\W_])(?:get|list|read|search|fetch|find|view|query|recall|unfold)"
_PATCH_HEADER = r"(?m)^\*\*\* (?:(?:Update|Add|Delete) File|Move to): (.*\S)"


def _kinds_by_name() -> dict[str, ToolKind]:
    """Return one table for all hosts, by lower-case name. No two hosts use a name for different kinds of tool."""
    kinds = {}
    for host_tools in TOOLS.values():
        for kind, names in host_tools.items():
            for name in names:
                kinds[name.lower()] = kind
    return kinds


_KINDS = _kinds_by_name()


def kind_of(call: ToolCall) -> ToolKind:
    """Return the kind of tool that was called. One that is not in the table is judged by its name and arguments."""
    match call.input:
        case {"command": ["apply_patch", *_]}:  # Codex can send a patch through its shell tool.
            return "edit"
        case {"command": "view", "path": _}:  # Anthropic's text editor also shows files.
            return "read"
    name = call.name.lower()
    if name in _KINDS:
        return _KINDS[name]
    if "todo" in name:
        return "bookkeeping"
    if re.search(_EDITING_NAME, name):
        return "edit"
    if argument(call, COMMAND):
        return "shell"
    return "other"


def only_looks(call: ToolCall) -> bool:
    """Say whether a tool's name shows that it only looks something up, as `mcp__tracker__get_issue` does."""
    return bool(re.search(_LOOKING_NAME, call.name.lower()))


def argument(call: ToolCall, names: tuple[str, ...]) -> str:
    """Return, as text, the first of the named arguments that the call has, or "" if it has none."""
    if not isinstance(call.input, dict):
        return ""
    for name in names:
        if name == "commands" and name in call.input:  # Each is a whole command, and not a word of one.
            return "\n".join(strings_in(call.input[name]))
        if name in call.input:
            return _as_text(call.input[name])
    return ""


def edited_paths(call: ToolCall) -> list[str]:
    """Return the files that a call asks to edit: those named in its patch, or else in its arguments."""
    if path := argument(call, PATH):  # Such a file's content may quote a patch.
        return [path]
    text = "\n".join(strings_in(call.input))
    if patched := re.findall(_PATCH_HEADER, text):
        return patched
    match call.input:
        case {"changes": list(changes)}:  # Codex's record of one patch to several files.
            paths = [argument(call._replace(input=change), PATH) for change in changes]
        case _:
            paths = []
    return [path for path in paths if path]


def _as_text(value: object) -> str:
    """Return an argument as text. A list is a command's words, and `["bash", "-lc", SCRIPT]` is just its script."""
    match value:
        case [_, *_, "-c" | "-lc" | "-Command" | "/c", str(script)]:
            return script
        case list():
            return " ".join(map(str, value))
    return str(value or "")
