"""`config`: see and change the settings."""

import re
from pathlib import Path

from foldmem.cli.command import Call, UsageError, command
from foldmem.cli.flags import flag
from foldmem.cli.output import Reply, table
from foldmem.machine import config_file, settings
from foldmem.readers import orager_settings

KEY = flag("key", "a setting's name", metavar="KEY", type=lambda key: key.lower().replace("-", "_"))


@command("foldmem config list")
def config_list(call: Call) -> Reply:
    """Show every setting, its value and where that comes from."""
    values, sources = _current(), settings.sources()
    rows = [
        (key, _shown(value), sources[key][1] if key in sources else "default", settings.RULES[key].meaning)
        for key, value in values.items()
    ]
    return Reply(values, table([("KEY", "VALUE", "FROM", "MEANING"), *rows]))


@command("foldmem config get budget", KEY)
def config_get(call: Call) -> Reply:
    """Print one setting's value."""
    settings.rule_for(call.key, "config get")
    value = _current()[call.key]
    return Reply({call.key: value}, _shown(value))


@command("foldmem config set budget 32000", KEY, flag("value", "its new value", metavar="VALUE"))
def config_set(call: Call) -> Reply:
    """Change a setting in config.toml."""
    if (value := settings.checked(call.key, call.value, "config set")) == "":
        raise UsageError(f"the value is empty. To remove the setting: foldmem config unset {call.key}")
    config_file.change({call.key: call.value})
    _, source = settings.sources()[call.key]
    overridden = "" if source == settings.config_path() else f" {source} overrides it while that is set."
    return Reply({call.key: value}, f"Set {call.key} to {_shown(value)} in {settings.config_path()}.{overridden}")


@command("foldmem config unset budget", KEY)
def config_unset(call: Call) -> Reply:
    """Remove a setting from config.toml."""
    config_file.change({call.key: None})
    return Reply({call.key: None}, f"Removed {call.key} from {settings.config_path()}.")


@command(
    "foldmem config import ~/.orager/settings.json",
    flag("file", "orager's settings.json (default: in ~/.orager)", nargs="?", default="~/.orager/settings.json"),
)
def config_import(call: Call) -> Reply:
    """Take over orager's settings for memory, bash and permissions."""
    path = Path(call.file).expanduser()
    values, skipped = orager_settings.read(path.read_text("utf-8-sig", errors="replace"), str(path))
    values, present = {key: settings.checked(key, value, str(path)) for key, value in values.items()}, settings.load()
    lists = {key: tuple(dict.fromkeys(getattr(present, key) + v)) for key, v in values.items() if isinstance(v, tuple)}
    config_file.change(values | lists)
    lines = [f"Set {key} to {_shown(value)}." for key, value in (values | lists).items()]
    return Reply(
        {"set": values | lists, "skipped": skipped},
        lines + [f"Skipped {key}: it is not taken over." for key in skipped],
    )


def _current() -> dict[str, object]:
    values = settings.load()
    return values._replace(
        url=values.url and re.sub(r"(?<=:)[^:/]*(?=@)|(?<=password=)[^&]*", "***", values.url)
    )._asdict()


def _shown(value: object) -> str:
    if isinstance(value, tuple):
        return ",".join(value) or "unset"
    return "unset" if value is None else str(value).lower() if isinstance(value, bool) else str(value)
