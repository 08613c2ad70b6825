"""Choose which of a workspace's files may be shared, and clean those. The workspace is only read."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from foldmem.builder import privacy
from foldmem.builder.clean import clean_text, private_sections
from foldmem.builder.private_files import TOOL_FILES, private_kind
from foldmem.builder.render import File, Files
from foldmem.core.errors import BadInput
from foldmem.core.limits import MB
from foldmem.core.text import one_line
from foldmem.recall.code.walk import Rules, rules_in

MAX_FILES = 5_000
MAX_TOTAL_BYTES = 200 * MB
MAX_FILE_BYTES = 10 * MB

# People often keep these out of git, yet they are the agent.
_AGENT_FILE = r"""(?ix)
      \. (?:claude|codex|gemini|opencode|agents|agentlas) (?:/|$)
    | (?:agents|claude|gemini) \.md $
    | \.mcp\.json $"""


class Removal(NamedTuple):
    """Something that was left out, and what kind of thing it was."""

    file: str
    line: int | None  # None for a whole file or folder.
    what: str

    def __str__(self) -> str:
        if self.line:
            return f"{self.file}:{self.line}: {self.what}"
        return f"{self.file}: {self.what}"


class Selection:
    """Read a workspace into `files`, which are clean and may be shared, and `removals`, which were left out."""

    def __init__(self, workspace: Path) -> None:
        self.root = workspace.resolve()
        self.files: Files = {}
        self.removals: list[Removal] = []
        self._total_bytes = 0
        self._walk(self.root, prefix="", rules=[], ancestors=())

    def report(self, name: str, what: str, line: int | None = None) -> None:
        """Note that a file, or a line of it, was left out. The name itself may be private, so it is scrubbed."""
        self.removals.append(Removal(one_line(privacy.scrub(name), 300), line, what))

    def _walk(self, folder: Path, prefix: str, rules: Rules, ancestors: tuple[Path, ...]) -> None:
        """Select from a folder, given its path in the repo, git's ignore rules for it, and the folders above it."""
        ancestors = (*ancestors, folder.resolve())
        gitignore = folder / ".gitignore"
        if not gitignore.is_symlink():
            rules = rules + rules_in(folder, gitignore)

        for path in sorted(folder.iterdir()):
            if path.name in TOOL_FILES:
                continue
            name = prefix + path.name
            target = Path(os.path.realpath(path))
            if not target.is_relative_to(self.root):
                self.report(name, "a link out of the workspace")
                continue
            if target.is_dir():
                name += "/"
            if target in ancestors or not os.path.exists(target):
                self.report(name, "a link that loops or leads nowhere")
                continue

            reason = self._why_private(name, target) or _why_unusable(path, name) or _why_ignored(path, name, rules)
            if reason:
                self.report(name, reason)
            elif target.is_dir():
                self._walk(path, name, rules, ancestors)
            else:
                self._select(name, File.at(target))

    def _why_private(self, name: str, target: Path) -> str | None:
        """Judge a file by its own name, and by the name of what it links to."""
        relative_target = target.relative_to(self.root)
        target_name = relative_target.as_posix()
        if target.is_dir():
            target_name += "/"

        # An agent repo's own memory.md is for sharing.
        if name == "memory.md" and target_name == name and (self.root / ".agentlas").is_dir():
            return None
        if TOOL_FILES.intersection(relative_target.parts):
            return "a link into a tool's own files"
        return self._kind_by_name(name) or self._kind_by_name(target_name)

    def _kind_by_name(self, name: str) -> str | None:
        kind = private_kind(name)
        if kind is None and self.root.name in (".claude", ".codex", ".gemini"):  # A host's folder was given by itself.
            return private_kind(f"{self.root.name}/{name}")
        return kind

    def _select(self, name: str, file: File) -> None:
        """Keep a cleaned copy of the file, unless its contents show that all of it is private."""
        kind = None if name == "memory.md" else private_kind(name, file.data)
        if kind:
            self.report(name, kind)
            return

        findings = privacy.findings(file.data, name)
        decoded = privacy.decode_text(file.data)
        if decoded is None:
            if findings:
                self.report(name, f"a binary file that holds {findings[0].what}")
            else:
                self._keep(name, file)
            return

        for finding in sorted(findings + private_sections(name, decoded.text)):
            self.report(name, finding.what, finding.line)
        text = clean_text(name, decoded.text, self.root)
        if text != decoded.text:
            file = file._replace(data=text.encode(decoded.encoding, "surrogateescape"))
        self._keep(name, file)

    def _keep(self, name: str, file: File) -> None:
        self.files[name] = file
        self._total_bytes += len(file.data)
        if len(self.files) > MAX_FILES or self._total_bytes > MAX_TOTAL_BYTES:
            raise BadInput(
                f"{self.root} holds over {MAX_FILES:,} files or {MAX_TOTAL_BYTES // MB} MB."
                " Give the agent's own folder."
            )


def _why_unusable(path: Path, name: str) -> str | None:
    if not name.isprintable() or privacy.scrub(name) != name:
        return "a name that cannot be shared"
    if not os.access(path, os.R_OK) or not (path.is_dir() or path.is_file()):
        return "not a file that can be read"
    if path.is_dir() and (path / "pyvenv.cfg").exists():
        return "a virtual environment"
    if path.is_file() and path.stat().st_size > MAX_FILE_BYTES:
        return f"over {MAX_FILE_BYTES // MB} MB"
    return None


def _why_ignored(path: Path, name: str, rules: Rules) -> str | None:
    if re.match(_AGENT_FILE, name):
        return None
    for base, matcher in reversed(rules):  # The nearest .gitignore that mentions the path decides.
        relative = path.relative_to(base).as_posix()
        if name.endswith("/"):
            relative += "/"
        is_ignored = matcher.check_file(relative).include
        if is_ignored is not None:
            return "ignored by git" if is_ignored else None
    return None
