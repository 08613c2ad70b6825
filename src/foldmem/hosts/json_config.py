"""Adding and removing foldmem's hooks and MCP server in a host's JSON config, leaving the user's settings alone."""

import re
from collections.abc import Callable, Mapping, Sequence
from copy import deepcopy
from pathlib import Path
from typing import Any

from foldmem.formats import jsonc
from foldmem.hosts.installer import SERVER, Edit, Fields, InstallOptions
from foldmem.hosts.watch_list import AFTER_CALL, BEFORE_CALL
from foldmem.integrations.tools import READING_TOOLS
from foldmem.readers.lenient import listed, mapping, mappings


def read(path: Path) -> Fields:
    """Return a config's settings, or none if it is missing or broken. Planning an edit reports what is wrong."""
    try:
        return dict(mapping(jsonc.loads(path.read_text("utf-8-sig"))))
    except (OSError, ValueError):
        return {}


def edit(change: Callable[[Fields], None]) -> Edit:
    """Return an edit that lets `change` alter a config's settings in place. Comments and layout are kept."""

    def edited(text: str) -> str:
        source = text if text.strip() else "{}\n"
        before = jsonc.loads(source)
        after = deepcopy(before)
        change(after)
        if after == before:
            return text
        result = jsonc.patched(source, after)
        is_empty = "".join(result.split()) == "{}"
        return "" if is_empty else result

    return edited


def put(fields: Fields, path: Sequence[str], value: object) -> None:
    """Set the value under a path of keys. An empty value removes the key, and each object that this leaves empty."""
    key, *inner_path = path
    if inner_path:
        inner = fields.get(key) or {}
        if not inner and not value:
            return  # There is nothing to remove, and an object that the user left empty stays.
        put(inner, inner_path, value)
        value = inner
    if value:
        fields[key] = value
    else:
        fields.pop(key, None)


def server(fields: Fields, section: Sequence[str]) -> Fields:
    """Return our MCP server's entry under a path of keys, or an empty one."""
    for key in (*section, SERVER):
        fields = fields.get(key) or {}
    return fields


def set_server(fields: Fields, section: Sequence[str], entry: Fields, options: InstallOptions) -> None:
    """Add our MCP server to a section, or remove it. What the user has added to our entry stays."""
    if options.installed:
        put(fields, [*section, SERVER], server(fields, section) | entry)
    else:
        put(fields, [*section, SERVER], None)


def set_approvals(fields: Fields, options: InstallOptions) -> None:
    """Add or remove the rules that let our reading tools run without asking, as Claude Code writes them."""
    our_rules = [f"mcp__{SERVER}__{tool}" for tool in READING_TOOLS]
    allowed = fields.get("permissions", {}).get("allow", [])
    if options.installed and options.approve:
        missing = [rule for rule in our_rules if rule not in allowed]
        put(fields, ["permissions", "allow"], allowed + missing)
    elif not options.installed and set(our_rules).intersection(allowed):
        users_rules = [rule for rule in allowed if rule not in our_rules]
        put(fields, ["permissions", "allow"], users_rules)


def hooks_disabled(host_title: str, path: Path) -> str | None:
    """Return what the user must do if this config switches all hooks off, as Claude Code's can."""
    if read(path).get("disableAllHooks"):
        return f'{host_title} runs no hooks. Remove "disableAllHooks" from {path}'
    return None


def set_hooks(
    fields: Fields, host: str, start: Fields, timeouts: Mapping[str, int], shell_tool: str, options: InstallOptions
) -> None:
    """Add our hook to each event in `timeouts` and remove it from all others, or remove it from every event.

    The shape is `{"hooks": {EVENT: [{"hooks": [HOOK, …]}, …]}}`: each event has a list of groups of hooks.
    `start` has the hook's command, and its shell where a host takes one.
    Around tool calls, our group matches only the tool named `shell_tool`.
    """
    events = {**timeouts, **fields.get("hooks", {})}
    for event in events:
        groups = fields.get("hooks", {}).get(event, [])
        installed = list(our_hooks(groups, host).values())
        if options.installed and event in timeouts:
            hook = {"type": "command", **start, "timeout": timeouts[event]}
            if len(installed) == 1:
                _update(installed[0], hook)  # It keeps its position, by which Codex trusts it.
            else:
                matcher = {"matcher": shell_tool} if event in BEFORE_CALL + AFTER_CALL else {}
                put(fields, ["hooks", event], [*_without(groups, installed), {**matcher, "hooks": [hook]}])
        elif installed:
            put(fields, ["hooks", event], _without(groups, installed))


def our_hooks(groups: object, host: str) -> dict[tuple[int, int], Fields]:
    """Return our hooks among an event's groups, by the index of the group and their index within it.

    `groups` may have any shape, because some hosts keep other settings beside the events.
    """
    our_command = rf"""foldmem(?:\.exe)?['"]? "?hook"? "?{host}\b"""
    found = {}
    for group_index, group in enumerate(listed(groups)):
        for hook_index, hook in enumerate(mappings(mapping(group).get("hooks"))):
            if re.search(our_command, str(hook.get("command"))):
                found[group_index, hook_index] = hook
    return found


def _update(installed: Fields, hook: Fields) -> None:
    """Bring an installed hook up to date. What the user has added to it stays, and so does a longer timeout."""
    timeout = max(installed.get("timeout") or 0, hook["timeout"])
    installed.update(hook, timeout=timeout)


def _without(groups: Any, unwanted: list[Fields]) -> list[Any]:
    """Return the groups without these hooks, and without any group that had only these."""
    if not isinstance(groups, list):
        raise TypeError("an event's hooks are not a list")
    kept_groups = []
    for group in groups:
        hooks = listed(mapping(group).get("hooks"))
        kept_hooks = [hook for hook in hooks if hook not in unwanted]
        if kept_hooks == hooks:
            kept_groups.append(group)
        elif kept_hooks:
            kept_groups.append(group | {"hooks": kept_hooks})
    return kept_groups
