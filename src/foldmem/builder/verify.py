"""Check an agent repo: its schemas, references and handoffs, that it matches its blueprint, and its privacy."""

import os
import re
from collections.abc import Iterator
from itertools import zip_longest
from pathlib import Path
from urllib.parse import unquote

from foldmem.builder import agentlas, host_files, ledger, privacy, render, source, write
from foldmem.builder.documents import Document, InvalidFile, Position, Problem, line_at
from foldmem.builder.private_files import TOOL_FILES, private_kind
from foldmem.builder.render import Files
from foldmem.builder.select_files import MAX_FILE_BYTES
from foldmem.core.errors import BadInput
from foldmem.core.limits import MB

_SCHEMAS: dict[str, type[agentlas.CamelCaseModel]] = {
    agentlas.CARD: agentlas.Card,
    agentlas.COMPANY: agentlas.Company,
    agentlas.MEMORY_MAP: agentlas.MemoryMap,
    agentlas.SITEMAP: agentlas.Sitemap,
}

# Code is matched only so that a link inside it is passed over.
_CODE_OR_LINK = r"""(?msx)
      ^[ ]* (?P<fence>`{3,}) .*? ^[ ]* (?P=fence)
    | `[^`\n]*`
    | \]\( (?! [\w+.-]+: | [\#/~<] ) (?P<path> [^)\s\#]+ )      # [text](relative/path), but no URL or anchor.
"""


def verify(root: Path) -> list[Problem]:
    """Return all that is wrong with the agent repo at `root`, in order of file and line."""
    if not root.is_dir():
        raise BadInput(f"{root} is not a folder. Give an agent repo.")
    if not (root / source.BLUEPRINT).is_file():
        message = "it is missing. Make an agent repo with: foldmem agent new, or agent package"
        return [Problem(source.BLUEPRINT, 1, message)]
    refuse_project(root)

    checks = [_check_privacy(root), _check_against_blueprint(root), _check_tickets(root)]
    checks += [_check_json_file(root, name) for name in _SCHEMAS]
    problems: list[Problem] = []
    for check in checks:
        try:
            for problem in check:
                problems.append(problem)
        except InvalidFile as error:
            problems += error.problems
    return sorted(set(map(_scrub, problems)))


def refuse_project(root: Path) -> None:
    """Raise BadInput if `root` is a project that an agent was installed in, and not the agent's own repo."""
    if (root / ".agentlas/installed").exists():
        raise BadInput(f"{root} is a project that an agent was installed in. Give the agent's own repo.")


def changed_by_hand(root: Path, generated: Files) -> Iterator[Problem]:
    """Yield a problem for each of the generated files that is missing from `root`, or is different there."""
    for name, file in generated.items():
        if not (root / name).is_file():
            yield Problem(name, 1, f"it is missing. Run: {source.RENDER_COMMAND}")
            continue
        on_disk = (root / name).read_bytes()
        if write.digest(on_disk) != write.digest(file.data):
            message = f"it differs from the blueprint. Make any change there, then run: {source.RENDER_COMMAND}"
            yield Problem(name, _first_different_line(on_disk, file.data), message)


def _first_different_line(first: bytes, second: bytes) -> int:
    pairs = zip_longest(first.splitlines(), second.splitlines())
    for number, (one, other) in enumerate(pairs, 1):
        if one is None or other is None or write.digest(one) != write.digest(other):
            return number
    return 1


def _scrub(problem: Problem) -> Problem:
    """Keep private text out of the report, since a message may repeat what a file says."""
    return Problem(privacy.scrub(problem.file), problem.line, privacy.scrub(problem.message))


def _check_against_blueprint(root: Path) -> Iterator[Problem]:
    document = Document.at(root / source.BLUEPRINT, source.BLUEPRINT)
    blueprint = source.read(document)
    generated = render.generated_files(blueprint, root)

    yield from changed_by_hand(root, generated)
    yield from _unlisted_roles_and_skills(root, generated)
    for index, watched in enumerate(blueprint.watch):
        if "://" not in watched and not os.path.isfile(root / watched):
            yield document.problem(("watch", index), f"{watched} is watched, but is not a file.")
    if blueprint.mode != "package":  # A package's links may be to the project that it is installed in.
        for name, file in generated.items():
            if name.startswith(("AGENTS.md", "agents/", "skills/")):
                yield from _dead_links(root, name, file.data.decode())


def _unlisted_roles_and_skills(root: Path, generated: Files) -> Iterator[Problem]:
    patterns = ["agents/*/agent.md"]
    patterns += [f"{folder}/*/SKILL.md" for folder in render.SKILL_FOLDERS]
    patterns += [path.format("*") for path in host_files.AGENTS.values()]
    for pattern in patterns:
        for path in root.glob(pattern):
            name = path.relative_to(root).as_posix()
            if name not in generated and not name.lower().endswith(("/foldmem/skill.md", "/readme.md")):
                yield Problem(name, 1, "it is not in the blueprint. Add it there, or delete it.")


def _dead_links(root: Path, name: str, text: str) -> Iterator[Problem]:
    """Yield a problem for each link of a page that leads nowhere, either from the root or from the page's folder."""
    for link in re.finditer(_CODE_OR_LINK, text):
        if not link["path"]:
            continue
        target = unquote(link["path"])
        if not os.path.exists(root / target) and not os.path.exists((root / name).parent / target):
            yield Problem(name, line_at(text, link.start()), f"the link to {link['path']} leads nowhere.")


def _check_json_file(root: Path, name: str) -> Iterator[Problem]:
    is_generated = name != agentlas.SITEMAP
    if is_generated and not (root / name).exists():
        return  # The check against the blueprint reports it.
    document = Document.at(root / name, name)
    contents = document.read(_SCHEMAS[name])

    if isinstance(contents, agentlas.Company):
        for position, message in agentlas.graph_errors(contents):
            yield document.problem(position, message)
    for position, path in _paths_in(contents).items():
        if not os.path.isfile(root / path) or not (root / path).resolve().is_relative_to(root.resolve()):
            yield document.problem(position, f"{path} is not a file of this repo.")


def _paths_in(contents: agentlas.CamelCaseModel) -> dict[Position, str]:
    """Return each path that a JSON file refers to, by its position in that file."""
    match contents:
        case agentlas.Company():
            return {("nodes", index, "path"): node.path for index, node in enumerate(contents.nodes)}
        case agentlas.Card():
            return {("entrypoints", host): path for host, path in contents.entrypoints.items()}
        case agentlas.MemoryMap():
            return {("canonicalMemoryRoots", scope): path for scope, path in contents.canonical_memory_roots.items()}
    return {}


def _check_tickets(root: Path) -> Iterator[Problem]:
    text = Document.at(root / agentlas.TICKETS, agentlas.TICKETS).text
    for line in ledger.parse(text):
        if isinstance(line, Problem):
            yield line
        elif line.entry.scope not in agentlas.MEMORY_FILES:
            yield Problem(agentlas.TICKETS, line.number, f"the scope {line.entry.scope} is private. Delete this line.")


def _check_privacy(root: Path, prefix: str = "") -> Iterator[Problem]:
    """Check a folder of the repo. What git ignores counts too, since the installer or a copy would take it along."""
    for path in (root / prefix).iterdir():
        name = prefix + path.name
        if path.name in TOOL_FILES or os.path.exists(path / "pyvenv.cfg"):
            continue
        if path.is_symlink():
            if _leads_out(path, root):
                yield Problem(name, 1, "it is a link out of the repo. Put a file in its place.")
        elif not path.is_dir():
            yield from _check_file_privacy(path, name)
        elif kind := private_kind(f"{name}/"):
            yield Problem(name, 1, f"it is {kind}. Remove it.")
        else:
            yield from _check_privacy(root, f"{name}/")


def _leads_out(link: Path, root: Path) -> bool:
    """Return whether a link leads out of the repo here, or would in a clone, as an absolute one does."""
    return os.path.isabs(os.readlink(link)) or not Path(os.path.realpath(link)).is_relative_to(root.resolve())


def _check_file_privacy(path: Path, name: str) -> Iterator[Problem]:
    if not path.is_file() or path.stat().st_size > MAX_FILE_BYTES:
        yield Problem(name, 1, f"it is not a file of at most {MAX_FILE_BYTES // MB} MB, so it cannot be checked.")
        return
    data = path.read_bytes()
    kind = private_kind(name, data)
    if kind and name != "memory.md":  # An agent repo's own memory.md is for sharing.
        yield Problem(name, 1, f"it is {kind}. Remove it.")
        return
    for finding in privacy.findings(data, name):
        yield Problem(name, finding.line, f"it holds {finding.what}. Remove that.")
