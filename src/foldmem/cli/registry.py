"""The table of commands, and importing one by its name."""

from importlib import import_module

from foldmem.cli.command import Command

# Every command, by its heading in the help and then by its module. Its function is named after it.
# Commands with the same first word are a family, and that word alone runs the first of them.
COMMANDS = {
    "Sessions": {
        "sessions": ["start", "capture", "checkpoint", "resume", "end"],
        "history": ["sessions list", "sessions show", "sessions search", "sessions fork", "sessions rewind"],
    },
    "Window": {
        "status": ["status", "budget"],
        "window": ["window", "pin", "unpin", "fold", "unfold"],
    },
    "Recall": {
        "recall": ["search", "context", "index"],
        "past_work": ["blame", "timeline"],
    },
    "Notes": {
        "notes": ["note", "wake", "nap", "recall", "zoom", "forget"],
    },
    "Facts": {
        "tickets": [
            "remember",
            "decision",
            "tickets list",
            "tickets show",
            "tickets accept",
            "tickets reject",
            "tickets reopen",
        ],
        "tasks": ["task open", "task list", "task done", "error"],
        "memory": ["memory list", "memory history", "memory retire", "memory master", "memory inspect", "brief"],
    },
    "Hosts": {
        "hosts": ["install", "uninstall", "skill-install", "doctor", "hook", "mcp"],
        "control": ["why", "mute", "pause"],
        "proxy": ["wrap", "proxy"],
    },
    "Agent": {
        "agent": ["run", "chat", "workflow"],
    },
    "Learning": {
        "skills": ["skills list", "skills show", "skills learn", "skills stats", "skills retire", "skills export"],
        "train": ["skill-train"],
    },
    "Agent repos": {
        "agent_repos": ["agent new", "agent package", "agent verify"],
        "agent_repo_runs": ["agent run", "agent evolve", "agent refresh"],
    },
    "Teams": {
        "sync": ["sync"],
        "serve": ["serve"],
        "access": ["token list", "token create", "token revoke", "audit"],
    },
    "Store": {
        "transfer": ["import", "export"],
        "maintenance": ["erase", "prune", "gc", "repair", "namespaces list", "namespaces merge"],
        "config": ["config list", "config get", "config set", "config unset", "config import"],
        "demo": ["demo"],
        "completion": ["completion"],
    },
}


def _modules_by_command() -> dict[str, str]:
    modules = {}
    for group in COMMANDS.values():
        for module, names in group.items():
            for name in names:
                modules[name] = module
    return modules


MODULES = _modules_by_command()


def command(name: str) -> Command:
    """Import and return the command of this name, such as "sessions list"."""
    module = import_module(f"foldmem.cli.{MODULES[name]}")
    function_name = name.replace(" ", "_").replace("-", "_")
    if function_name == "import":  # It is a keyword.
        function_name = "import_"
    found: Command = getattr(module, function_name)
    return found


def names_under(heading: str) -> list[str]:
    """Return the names of the commands under one heading of the help, in order."""
    return [name for name, module in MODULES.items() if module in COMMANDS[heading]]
