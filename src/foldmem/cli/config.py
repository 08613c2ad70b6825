"""Commands that show and change the settings: `config list`, `get`, `set`, `unset` and `import`."""

import re
from pathlib import Path

from foldmem.cli.command import Call, UsageError, command
from foldmem.cli.flags import positional
from foldmem.cli.output import Reply, table
from foldmem.machine import config_file, settings
from foldmem.readers import orager_settings

KEY = positional("key", "a setting's name", type=lambda key: key.lower().replace("-", "_"))

_PASSWORD_IN_URL = r"(?<=:)[^:/]*(?=@)|(?<=password=)[^&]*"  # As in user:PASSWORD@host, or ?password=PASSWORD.


@command("foldmem config list")
def config_list(call: Call) -> Reply:
    """Show every setting, its value and where that comes from."""
    values = _printable_settings()
    sources = settings.sources()
    rows = []
    for key, value in values.items():
        source = "default"
        if key in sources:
            _, source = sources[key]
        rows.append([key, _as_text(value), source, settings.RULES[key].meaning])
    return Reply(values, table(rows, header=("KEY", "VALUE", "FROM", "MEANING")))


@command("foldmem config get budget", KEY)
def config_get(call: Call) -> Reply:
    """Print one setting's value."""
    settings.rule_for(call.key, "config get")  # This raises if there is no such setting.
    value = _printable_settings()[call.key]
    return Reply({call.key: value}, _as_text(value))


@command("foldmem config set budget 32000", KEY, positional("value", "its new value"))
def config_set(call: Call) -> Reply:
    """Change a setting in config.toml."""
    value = settings.validated(call.key, call.value, "config set")
    if value == "":
        raise UsageError(f"the value is empty. To remove the setting: foldmem config unset {call.key}")
    config_file.change({call.key: call.value})
    text = f"Set {call.key} to {_as_text(value)} in {settings.config_path()}."
    _, source = settings.sources()[call.key]
    if source != settings.config_path():
        text += f" {source} overrides it while that is set."
    return Reply({call.key: value}, text)


@command("foldmem config unset budget", KEY)
def config_unset(call: Call) -> Reply:
    """Remove a setting from config.toml."""
    config_file.change({call.key: None})
    return Reply({call.key: None}, f"Removed {call.key} from {settings.config_path()}.")


@command(
    "foldmem config import ~/.orager/settings.json",
    positional("file", "orager's settings.json (default: in ~/.orager)", nargs="?", default="~/.orager/settings.json"),
)
def config_import(call: Call) -> Reply:
    """Take over orager's settings for memory, bash and permissions."""
    path = Path(call.file).expanduser()
    found, skipped = orager_settings.read(path.read_text("utf-8-sig", errors="replace"), str(path))
    values = {key: settings.validated(key, value, str(path)) for key, value in found.items()}
    current = settings.load()
    for key, value in values.items():
        if isinstance(value, tuple):  # A list is added to, without duplicates, and not replaced.
            values[key] = tuple(dict.fromkeys(getattr(current, key) + value))
    config_file.change(values)

    lines = [f"Set {key} to {_as_text(value)}." for key, value in values.items()]
    lines += [f"Skipped {key}: it is not taken over." for key in skipped]
    return Reply({"set": values, "skipped": skipped}, lines)


def _printable_settings() -> dict[str, object]:
    """Return every setting's value, with any password in the store's URL hidden."""
    values = settings.load()._asdict()
    if values["url"]:
        values["url"] = re.sub(_PASSWORD_IN_URL, "***", values["url"])
    return values


def _as_text(value: object) -> str:
    """Return a setting's value as a person would type it."""
    if value is None:
        return "unset"
    if isinstance(value, tuple):
        return ",".join(value) or "unset"
    if isinstance(value, bool):
        return str(value).lower()
    return str(value)
