"""Reading a workspace for sharing: which files may go, cleaned of what, and which stay behind. It never writes."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from foldmem.builder import privacy
from foldmem.builder.clean import cleaned, private_parts
from foldmem.builder.private_files import CLUTTER, private_kind
from foldmem.builder.render import File, Files
from foldmem.core.errors import BadInput
from foldmem.core.limits import MB
from foldmem.core.text import one_line
from foldmem.recall.code.walk import Rules, rules_in

MOST_FILES, MOST_BYTES, FILE_BYTES = 5_000, 200 * MB, 10 * MB
# People often keep these out of git, yet they are the agent.
_AGENTS_OWN = (
    r"(?i)(?:\.(?:claude|codex|gemini|opencode|agents|agentlas)(?:/|$)|(?:agents|claude|gemini)\.md$|\.mcp\.json$)"
)


class Removal(NamedTuple):
    file: str
    line: int | None  # None for a whole file or folder.
    what: str

    def __str__(self) -> str:
        return f"{self.file}{f':{self.line}' * bool(self.line)}: {self.what}"


class Sieve:
    def __init__(self, root: Path) -> None:
        self.root = root.resolve()
        self.files: Files = {}
        self.removals: list[Removal] = []
        self._bytes = 0
        # A host's own folder may be given by itself.
        self._prefix = f"{self.root.name}/" * (self.root.name in (".claude", ".codex", ".gemini"))
        self._walk(self.root, "", [], ())

    def remove(self, name: str, what: str, line: int | None = None) -> None:
        self.removals.append(Removal(one_line(privacy.scrubbed(name), 300), line, what))

    def _walk(self, folder: Path, within: str, inherited: Rules, above: tuple[Path, ...]) -> None:
        rules = inherited + rules_in(folder, folder / ".gitignore") * (not (folder / ".gitignore").is_symlink())
        for path in sorted(each for each in folder.iterdir() if each.name not in CLUTTER):
            real = Path(os.path.realpath(path))
            is_inside = real.is_relative_to(self.root)
            name = within + path.name + "/" * (is_inside and real.is_dir())
            if not is_inside:
                self.remove(name, "a link out of the workspace")
            elif real in (*above, folder.resolve()) or not os.path.exists(real):
                self.remove(name, "a link that loops or leads nowhere")
            elif why := self._private(name, real) or _unfit(path, name) or _ignored(path, name, rules):
                self.remove(name, why)
            elif real.is_dir():
                self._walk(path, name, rules, (*above, folder.resolve()))
            else:
                self._take(name, File.at(real))

    def _private(self, name: str, real: Path) -> str | None:
        """By its own name, or by that of what it links to."""
        target = real.relative_to(self.root).as_posix() + "/" * real.is_dir()
        if name == "memory.md" == target and (self.root / ".agentlas").is_dir():
            return None
        if set(target.split("/")) & set(CLUTTER):
            return "a link into a tool's own files"
        names = (prefix + each for each in (name, target) for prefix in ("", self._prefix))
        return next(filter(None, map(private_kind, names)), None)

    def _take(self, name: str, file: File) -> None:
        if kind := name != "memory.md" and private_kind(name, file.data):
            return self.remove(name, kind)
        found, decoded = list(privacy.findings(file.data, name)), privacy.decode_text(file.data)
        if not decoded and found:
            return self.remove(name, f"a binary file that holds {found[0][1]}")
        if decoded:
            text, encoding = decoded
            for line, what in sorted([*found, *private_parts(name, text)]):
                self.remove(name, what, line)
            if (clean := cleaned(name, text, self.root)) != text:
                file = file._replace(data=clean.encode(encoding, "surrogateescape"))
        self.files[name] = file
        self._bytes += len(file.data)
        if len(self.files) > MOST_FILES or self._bytes > MOST_BYTES:
            raise BadInput(
                f"{self.root} holds over {MOST_FILES:,} files or {MOST_BYTES // MB} MB. Give the agent's own folder."
            )
        return None


def _unfit(path: Path, name: str) -> str | None:
    if not name.isprintable() or privacy.scrubbed(name) != name:
        return "a name that cannot be shared"
    if not os.access(path, os.R_OK) or not (path.is_dir() or path.is_file()):
        return "not a file that can be read"
    if path.is_dir():
        return "a virtual environment" if (path / "pyvenv.cfg").exists() else None
    return f"over {FILE_BYTES // MB} MB" if path.stat().st_size > FILE_BYTES else None


def _ignored(path: Path, name: str, rules: Rules) -> str | None:
    ending = "/" * name.endswith("/")
    verdicts = (spec.check_file(path.relative_to(base).as_posix() + ending).include for base, spec in reversed(rules))
    is_ignored = next((verdict for verdict in verdicts if verdict is not None), False)
    return "ignored by git" if is_ignored and not re.match(_AGENTS_OWN, name) else None
