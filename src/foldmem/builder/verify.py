"""Checking an agent repo: its schemas, references and handoff graph, drift from the blueprint, and privacy."""

import os
import re
from collections.abc import Iterator
from itertools import zip_longest
from pathlib import Path
from urllib.parse import unquote

from foldmem.builder import agentlas, host_files, ledger, privacy, render, source, write
from foldmem.builder.blueprint import Blueprint
from foldmem.builder.documents import Document, Faulty, Problem
from foldmem.builder.private_files import CLUTTER, private_kind
from foldmem.builder.render import Files
from foldmem.builder.select_files import FILE_BYTES
from foldmem.core.errors import BadInput
from foldmem.core.limits import MB

_SCHEMAS: dict[str, type[agentlas.Record]] = {
    agentlas.CARD: agentlas.Card,
    agentlas.COMPANY: agentlas.Company,
    agentlas.MEMORY_MAP: agentlas.MemoryMap,
    agentlas.SITEMAP: agentlas.Sitemap,
}
_RENDER = f"foldmem agent new --blueprint {source.BLUEPRINT} --out ."
_LINK_OR_CODE = r"(?ms)^ *(`{3,}).*?^ *\1|`[^`\n]*`|\]\((?![\w+.-]+:|[#/~<])(?P<path>[^)\s#]+)"


def verify(root: Path) -> list[Problem]:
    if not root.is_dir():
        raise BadInput(f"{root} is not a folder. Give an agent repo.")
    if not (root / source.BLUEPRINT).is_file():
        return [
            Problem(source.BLUEPRINT, 1, "it is missing. Make an agent repo with: foldmem agent new, or agent package")
        ]
    refuse_project(root)
    problems = list(_private(root))
    for check in (_rendering, _tickets):
        problems += _caught(check(root))
    for name in _SCHEMAS:
        problems += _caught(_record(root, name))
    # A message may repeat what a file says.
    return sorted({Problem(privacy.scrubbed(file), line, privacy.scrubbed(text)) for file, line, text in problems})


def refuse_project(root: Path) -> None:
    if (root / ".agentlas/installed").exists():
        raise BadInput(f"{root} is a project that an agent was installed in. Give the agent's own repo.")


def changed_by_hand(root: Path, rendered: Files) -> Iterator[Problem]:
    for name, file in rendered.items():
        if not (root / name).is_file():
            yield Problem(name, 1, f"it is missing. Run: {_RENDER}")
        elif write.digest(found := (root / name).read_bytes()) != write.digest(file.data):
            pairs = enumerate(zip_longest(found.splitlines(), file.data.splitlines(), fillvalue=b"\0"), 1)
            line = next((n for n, (one, other) in pairs if write.digest(one) != write.digest(other)), 1)
            yield Problem(name, line, f"it differs from the blueprint. Make any change there, then run: {_RENDER}")


def _caught(problems: Iterator[Problem]) -> Iterator[Problem]:
    try:
        yield from problems
    except Faulty as error:
        yield from error.problems


def _rendering(root: Path) -> Iterator[Problem]:
    document = Document.at(root / source.BLUEPRINT, source.BLUEPRINT)
    rendered = render.rendered(blueprint := source.read(document), root)
    yield from changed_by_hand(root, rendered)
    skills = (f"{folder}/*/SKILL.md" for folder in ("skills", *render.HOST_SKILLS))
    for pattern in ("agents/*/agent.md", *skills, *(path.format("*") for path in host_files.AGENTS.values())):
        for name in (path.relative_to(root).as_posix() for path in root.glob(pattern)):
            if name not in rendered and not name.lower().endswith(("/foldmem/skill.md", "/readme.md")):
                yield Problem(name, 1, "it is not in the blueprint. Add it there, or delete it.")
    for index, watched in enumerate(blueprint.watch):
        if "://" not in watched and not os.path.isfile(root / watched):
            yield document.problem(("watch", index), f"{watched} is watched, but is not a file.")
    yield from _dead_links(root, blueprint, rendered)


def _dead_links(root: Path, blueprint: Blueprint, rendered: Files) -> Iterator[Problem]:
    """A packaged workspace's links may be to the project that it is installed in."""
    for name in rendered if blueprint.mode != "package" else ():
        text = rendered[name].data.decode() if re.match(r"AGENTS\.md|agents/|skills/", name) else ""
        for link in (found for found in re.finditer(_LINK_OR_CODE, text) if found["path"]):
            if not any(os.path.exists(base / unquote(link["path"])) for base in (root, (root / name).parent)):
                yield Problem(name, text.count("\n", 0, link.start()) + 1, f"the link to {link['path']} leads nowhere.")


def _record(root: Path, name: str) -> Iterator[Problem]:
    if not (root / name).exists() and name != agentlas.SITEMAP:
        return  # It is rendered, so is missed there.
    document = Document.at(root / name, name)
    paths: dict[tuple[str | int, ...], str] = {}
    match record := document.read(_SCHEMAS[name]):
        case agentlas.Company():
            yield from (document.problem(*fault) for fault in agentlas.graph_faults(record))
            paths = {("nodes", index, "path"): node.path for index, node in enumerate(record.nodes)}
        case agentlas.Card():
            paths = {("entrypoints", host): path for host, path in record.entrypoints.items()}
        case agentlas.MemoryMap():
            paths = {("canonicalMemoryRoots", scope): path for scope, path in record.canonical_memory_roots.items()}
    for place, path in paths.items():
        if not (os.path.isfile(root / path) and (root / path).resolve().is_relative_to(root.resolve())):
            yield document.problem(place, f"{path} is not a file of this repo.")


def _tickets(root: Path) -> Iterator[Problem]:
    for number, _, entry in ledger.parsed(Document.at(root / agentlas.TICKETS, agentlas.TICKETS).text):
        if isinstance(entry, Problem):
            yield entry
        elif entry.scope not in agentlas.ROOTS:
            yield Problem(agentlas.TICKETS, number, f"the scope {entry.scope} is private. Delete this line.")


def _private(root: Path, within: str = "") -> Iterator[Problem]:
    """What git ignores is checked too, since the installer and a copy of the folder would take it along."""
    for path in (each for each in (root / within).iterdir() if each.name not in CLUTTER):
        name = within + path.name
        if os.path.exists(path / "pyvenv.cfg"):
            continue
        if path.is_symlink():
            if os.path.isabs(os.readlink(path)) or not Path(os.path.realpath(path)).is_relative_to(root.resolve()):
                yield Problem(name, 1, "it is a link out of the repo. Put a file in its place.")
        elif path.is_dir():
            kind = private_kind(f"{name}/")
            yield from [Problem(name, 1, f"it is {kind}. Remove it.")] if kind else _private(root, f"{name}/")
        elif not path.is_file() or path.stat().st_size > FILE_BYTES:
            yield Problem(name, 1, f"it is not a file of at most {FILE_BYTES // MB} MB, so it cannot be checked.")
        elif kind := private_kind(name, path.read_bytes()) if name != "memory.md" else None:
            yield Problem(name, 1, f"it is {kind}. Remove it.")
        else:
            found = privacy.findings(path.read_bytes(), name)
            yield from (Problem(name, line, f"it holds {what}. Remove that.") for line, what in found)
