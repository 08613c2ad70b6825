"""Translating orager's settings.json into foldmem's settings."""

from typing import Any

from foldmem.core.errors import BadInput
from foldmem.formats import jsonc

# foldmem's key, by orager's in lower case.
_KEYS = {
    "memory.tokenpressurethreshold": "fold_at",
    "memory.turninterval": "fold_every",
    "memory.keeprecentturns": "keep_turns",
    "memory.summarizationmodel": "summary_model",
    "bashpolicy.blockedcommands": "blocked_commands",
    "bashpolicy.ossandbox": "sandbox",
    "bashpolicy.allownetwork": "sandbox_network",
}
_TOOL_NAMES = {"read": "read_file", "write": "write_file", "edit": "edit_file", "str_replace": "edit_file"}

# orager has no `fold_to`. Below this `fold_at`, the default would leave too little between the two.
_LOW_FOLD_AT = 0.65
_FOLD_TO_SHARE = 0.6


def read(text: str, name: str) -> tuple[dict[str, Any], list[str]]:
    """Return foldmem's settings for the text of the file `name`, and those of its keys that have no counterpart."""
    try:
        given = jsonc.loads(text)
        permissions = given.pop("permissions", {}).items()
        dotted = {}
        for section in ("memory", "bashPolicy"):
            for key, value in given.pop(section, {}).items():
                dotted[f"{section}.{key}"] = value
    except (ValueError, AttributeError, TypeError) as error:
        raise BadInput(f"{name} is not orager's settings: {error}.") from None
    settings = {}
    unknown_keys = []
    for key, value in dotted.items():
        if key.lower() in _KEYS:
            settings[_KEYS[key.lower()]] = value
        else:
            unknown_keys.append(key)
    for tool, rule in permissions:
        if str(rule).lower() not in ("allow", "ask", "deny"):
            raise BadInput(f"{name}: the permission of {tool} is {rule}. Use allow, ask or deny.")
        settings.setdefault(f"{rule.lower()}_tools", []).append(_TOOL_NAMES.get(tool.lower(), tool))
    _fit_folding(settings)
    return settings, [*unknown_keys, *given]


def _fit_folding(settings: dict[str, Any]) -> None:
    """Replace the values for folding that foldmem does not take with the nearest that it does."""
    if settings.get("keep_turns") == 0:
        settings["keep_turns"] = 1
    if settings.get("fold_at") == 0:  # In orager this means never, but a window always folds in the end.
        settings["fold_at"] = 1
    fold_at = settings.get("fold_at")
    if isinstance(fold_at, float) and fold_at < _LOW_FOLD_AT:
        settings["fold_to"] = round(fold_at * _FOLD_TO_SHARE, 2)
