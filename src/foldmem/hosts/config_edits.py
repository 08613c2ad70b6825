"""What every host's module is made of: how foldmem is started, and edits to the host's files."""

import os
import re
import shlex
import shutil
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from copy import deepcopy
from pathlib import Path
from typing import Any, NamedTuple

from foldmem.formats import jsonc
from foldmem.machine import extras, settings
from foldmem.readers.lenient import listed, mapping, mappings

SERVER = "foldmem"
FILES = Path(__file__).with_name("files")

Fields = dict[str, Any]
Edit = Callable[[str], str]  # From a file's text to what it should be. No text stands for no file.


class Wish(NamedTuple):
    wired: bool
    approve: bool = False  # Let the tools that only read run without asking. Not wishing it withdraws nothing.


class Host(NamedTuple):
    name: str
    program: str
    home: Callable[[], Path]
    history: Callable[[], Iterable[Path]]
    edits: Callable[[Wish], dict[Path, Edit]]
    skills: Callable[[], Path]
    project_skills: str
    left_to_do: Callable[[], str | None] = lambda: None

    @property
    def is_present(self) -> bool:
        return self.home().is_dir() or bool(shutil.which(self.program))


def folder(variable: str, default: str) -> Path:
    return Path(os.environ.get(variable) or default).expanduser().absolute()


def launch(*words: str) -> list[str]:
    """By absolute path, and with the store's home, since a host may have another PATH and may strip the environment."""
    script = sys.executable if extras.is_standalone() else shutil.which("foldmem", path=os.path.dirname(sys.executable))
    return [*([script] if script else [sys.executable, "-P", "-m", "foldmem"]), *words, "--home", settings.home()]


def hook_command(host: str) -> str:
    """It succeeds even when foldmem is gone, because most failures of a hook block the user's prompt."""
    if os.name == "nt":
        return " ".join(f'"{word}"'.replace("\\", "/") for word in launch("hook", host)) + " || exit 0"
    return f"{shlex.join(launch('hook', host))} 2>/dev/null || exit 0"


def instructions() -> str:
    return (FILES / "AGENTS.md").read_text("utf-8")


def read_json(path: Path) -> Fields:
    """Nothing, for a file that is missing or broken. Planning its edit says what is wrong with it."""
    with suppress(OSError, ValueError):
        if isinstance(fields := jsonc.loads(path.read_text("utf-8-sig")), dict):
            return fields
    return {}


def in_json(change: Callable[[Fields], None]) -> Edit:
    def edit(text: str) -> str:
        before = jsonc.loads(text) if text.strip() else {}
        change(after := deepcopy(before))
        if after == before:
            return text
        result = jsonc.patched(text if text.strip() else "{}\n", after)
        return "" if "".join(result.split()) == "{}" else result

    return edit


def put(fields: Fields, path: Sequence[str], value: object) -> None:
    """An empty value removes the key, and whatever that leaves empty above it."""
    key, *rest = path
    if rest and (value or key in fields):
        inner = fields.get(key) or {}
        was_empty = not inner
        put(inner, rest, value)
        if was_empty and not inner:
            return
        value = inner
    if value:
        fields[key] = value
    else:
        fields.pop(key, None)


def set_hooks(fields: Fields, host: str, timeouts: Mapping[str, int], wish: Wish) -> None:
    """Ours goes last in each event's list, and is left in its place if it is there: Codex trusts hooks by position."""
    for event in {**timeouts, **fields.get("hooks", {})}:
        groups = fields.get("hooks", {}).get(event, [])
        ours = {"type": "command", "command": hook_command(host), "timeout": timeouts.get(event)}
        is_wanted, found = wish.wired and event in timeouts, list(our_hooks(groups, host).values())
        if is_wanted and len(found) == 1:  # What the user has added to it stays, and so does a longer timeout.
            found[0] |= ours | {"timeout": max(found[0].get("timeout") or 0, timeouts[event])}
        elif is_wanted or found:
            if not isinstance(groups, list):
                raise TypeError(event)
            theirs = [kept for group in groups for kept in _less(group, found)]
            put(fields, ["hooks", event], theirs + [{"hooks": [ours]}] * is_wanted)


def our_hooks(groups: object, host: str) -> dict[tuple[int, int], Fields]:
    """By their places in an event's list. Beside the events there may be settings of any shape."""
    ours = rf"""foldmem(?:\.exe)?['"]? "?hook"? "?{host}\b"""
    return {
        (place, index): each
        for place, group in enumerate(listed(groups))
        for index, each in enumerate(mappings(mapping(group).get("hooks")))
        if re.search(ours, str(each.get("command")))
    }


def set_server(fields: Fields, section: str, entry: Fields, wish: Wish) -> None:
    """What the user has added to our entry stays."""
    put(fields, [section, SERVER], wish.wired and fields.get(section, {}).get(SERVER, {}) | entry)


def whole(text: str, wish: Wish) -> Edit:
    """For a file that is all ours."""
    return lambda _: text * wish.wired


def _less(group: Any, ours: list[Fields]) -> list[Any]:
    """The group without these hooks, unless that leaves it empty."""
    hooks = listed(mapping(group).get("hooks"))
    kept = [each for each in hooks if each not in ours]
    return [group] if kept == hooks else [group | {"hooks": kept}] * bool(kept)
