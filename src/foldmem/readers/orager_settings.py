"""orager's settings.json, as our settings."""

from typing import Any

from foldmem.core.errors import BadInput
from foldmem.formats import jsonc

_MAPPED = {
    "memory.tokenPressureThreshold": "fold_at",
    "memory.turnInterval": "fold_every",
    "memory.keepRecentTurns": "keep_turns",
    "memory.summarizationModel": "summary_model",
    "bashPolicy.blockedCommands": "blocked_commands",
    "bashPolicy.osSandbox": "sandbox",
    "bashPolicy.allowNetwork": "sandbox_network",
}
_TOOLS = {"read": "read_file", "write": "write_file", "edit": "edit_file", "str_replace": "edit_file"}


def read(text: str, name: str) -> tuple[dict[str, Any], list[str]]:
    """Our keys with their values, and those of its keys that have no counterpart."""
    try:
        given = jsonc.loads(text)
        permissions = given.pop("permissions", {}).items()
        flat = {
            f"{section}.{key}": value
            for section in ("memory", "bashPolicy")
            for key, value in given.pop(section, {}).items()
        }
    except (ValueError, AttributeError, TypeError) as error:
        raise BadInput(f"{name} is not orager's settings: {error}.") from None
    names = {key.lower(): ours for key, ours in _MAPPED.items()}
    values = {names[key.lower()]: value for key, value in flat.items() if key.lower() in names}
    for tool, rule in permissions:
        if str(rule).lower() not in ("allow", "ask", "deny"):
            raise BadInput(f"{name}: the permission of {tool} is {rule}. Use allow, ask or deny.")
        values.setdefault(f"{rule.lower()}_tools", []).append(_TOOLS.get(tool.lower(), tool))
    if values.get("keep_turns") == 0:
        values["keep_turns"] = 1
    if values.get("fold_at") == 0:  # There it means never. A window always folds in the end.
        values["fold_at"] = 1
    if isinstance(trigger := values.get("fold_at"), float) and trigger < 0.65:
        values["fold_to"] = round(trigger * 0.6, 2)
    return values, [*(key for key in flat if key.lower() not in names), *given]
