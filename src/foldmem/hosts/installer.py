"""What the installers of all hosts share: the description of a host, and the commands that start foldmem."""

import json
import os
import shutil
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from foldmem.core.hosts import HOSTS
from foldmem.hosts import shells
from foldmem.machine import extras, settings
from foldmem.readers import registry

SERVER = "foldmem"  # The name of our MCP server in a host's config.
FILES = Path(__file__).with_name("files")
SHARED_SKILLS = ".agents/skills"  # Many agents look for skills here, in the user's home and in a repository.

Fields = dict[str, Any]  # A JSON object or a TOML table.
Edit = Callable[[str], str]  # Takes a file's text and returns what it should be. An empty text stands for no file.


class InstallOptions(NamedTuple):
    """The state that a host's config should be brought to."""

    installed: bool  # True to install, and False to uninstall.
    approve: bool = False  # Let the tools that only read run without asking. False withdraws no earlier approval.
    fold: bool = False  # Fold in place of the host's compaction. False does not turn that off again.


class Installer(NamedTuple):
    """Where a host keeps its files, and how foldmem is installed in them."""

    name: str
    program: str | None  # Its command, if finding that on the PATH proves that the host is here.
    home: Callable[[], Path]  # Returns the folder of its config.
    readers: tuple[str, ...]  # The names of the readers of its transcripts, and of any memory that it keeps.
    edits: Callable[[InstallOptions], dict[Path, Edit]]  # Returns the edit to make to each of its config files.
    project_skills: str = SHARED_SKILLS  # The folder in which it looks for a repository's skills.
    left_to_do: Callable[[], str | None] = lambda: None  # Returns what the user must do before its hooks can run.
    plugins: str | None = None  # The folder in `home` from which it loads plugins in JavaScript, if ours are such.

    @property
    def is_present(self) -> bool:
        """Whether the host seems to be on this machine."""
        return self.home().is_dir() or bool(self.program and shutil.which(self.program))

    @property
    def has_hooks(self) -> bool:
        """Whether foldmem has hooks for it. If not, it gets only the MCP server."""
        return self.name in HOSTS

    def history(self) -> Iterator[Path]:
        """Yield the host's files on this machine that `foldmem import` can read."""
        for name in self.readers:
            find_files = registry.load(name).history
            if find_files:
                yield from map(Path, find_files())

    def skills(self) -> Path:
        """Return the folder in which the host looks for the user's skills."""
        return self.home() / "skills" if self.has_hooks else shared_skills()


def shared_skills() -> Path:
    """Return the folder of the user's skills that is no one host's own."""
    return Path.home() / SHARED_SKILLS


def foldmem_command(*arguments: str) -> list[str]:
    """Return the words of a command that runs this foldmem with these arguments.

    It has an absolute path and names foldmem's home, since a host may have another PATH and may strip the environment.
    """
    return [*_program(), *arguments, "--home", settings.home()]


def hook_command(host: str) -> str:
    """Return the command of a host's hook, for this system's usual shell."""
    words = foldmem_command("hook", host)
    return shells.for_powershell(words) if shells.is_windows() else shells.for_sh(words)


def server_entry() -> Fields:
    """Return the command of our MCP server, as most hosts' configs have it."""
    command, *arguments = foldmem_command("mcp")
    return {"command": command, "args": arguments}


def plugin_source(host: str, fold: bool = False) -> str:
    """Return the JavaScript with which a host runs our hook, or else folds, joined into one file."""
    names = ["client", "client-fold", f"{host}-fold"] if fold else ["client", "client-hook", host]
    return script_source(names, host, fold)


def script_source(names: list[str], host: str, fold: bool) -> str:
    """Return our JavaScript files of these names as one, with the command of the host's hook filled in."""
    source = "\n".join((FILES / f"{name}.js").read_text("utf-8") for name in names)
    words = foldmem_command("hook", host)
    if fold:
        words.append("--fold")
    return source.replace('["foldmem", "hook", "HOST"]', json.dumps(words))


def instructions() -> str:
    """Return the text that teaches an agent foldmem's commands."""
    return (FILES / "AGENTS.md").read_text("utf-8")


def whole_file(text: str, options: InstallOptions) -> Edit:
    """Return the edit for a file that is entirely ours: it writes this text, or removes the file."""
    return lambda _: text if options.installed else ""


def _program() -> list[str]:
    if extras.is_standalone():
        return [sys.executable]
    script = shutil.which("foldmem", path=os.path.dirname(sys.executable))
    if script:
        return [script]
    return [sys.executable, "-P", "-m", "foldmem"]  # With -P, a module in the current folder cannot shadow ours.
