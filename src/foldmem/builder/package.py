"""Turn a workspace into an agent repo that can be shared. The workspace is only read."""

import os
from collections.abc import Iterable
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import NamedTuple

from foldmem.builder import agentlas, ledger, privacy, render, source, write
from foldmem.builder.blueprint import Blueprint, slug
from foldmem.builder.documents import Document, InvalidFile, Problem
from foldmem.builder.draft import make_blueprint
from foldmem.builder.infer.workspace import infer_blueprint
from foldmem.builder.render import File, Files
from foldmem.builder.select_files import Removal, Selection
from foldmem.builder.verify import changed_by_hand, refuse_project
from foldmem.core.errors import BadInput
from foldmem.recall.code.walk import rules_in

# The installer already knows whether to copy these.
_KNOWN_TO_INSTALLER = (*render.INSTALLED_PATHS, *agentlas.MEMORY_FILES.values(), "README*", "LICEN[CS]E*", ".git*")


class Package(NamedTuple):
    """What packaging made, and what it left out."""

    blueprint: Blueprint
    removals: list[Removal]
    moved: dict[str, str]  # The workspace's own files whose names a generated one took, and their new names.


def package(workspace: Path, out: Path, options: dict[str, object]) -> Package:
    """Make an agent repo at `out`, which appears whole or not at all. `options` are more fields for its blueprint."""
    _check_folders(workspace, out)
    selection = Selection(workspace)
    _drop_private_tickets(selection)

    files = selection.files
    if source.BLUEPRINT in files:
        blueprint = _take_existing_blueprint(workspace, files)
    else:
        blueprint = infer_blueprint(files, default_name=slug(out.resolve().name, "agent"))
        _list_other_files_to_install(files)
    blueprint = make_blueprint(blueprint.model_dump() | options)
    _add_usage_to_readme(files, blueprint)

    parent = out.resolve().parent
    parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=parent, prefix=".foldmem-") as temporary:
        staged = Path(temporary, "repo")
        moved = _write_repo(staged, blueprint, files)
        out.mkdir(exist_ok=True)
        for path in list(staged.iterdir()):
            path.rename(out / path.name)
    return Package(blueprint, selection.removals, moved)


def _check_folders(workspace: Path, out: Path) -> None:
    if not workspace.is_dir():
        raise BadInput(f"{workspace} is not a folder. Give the workspace that holds the agent.")
    if Path.home().resolve().is_relative_to(workspace.resolve()):
        raise BadInput(f"{workspace} holds your whole home. Give the agent's own folder.")
    refuse_project(workspace)
    if out.resolve().is_relative_to(workspace.resolve()):
        raise BadInput(f"{out} is inside the workspace, which is never changed. Choose a folder outside it.")
    if os.path.lexists(out) and (not out.is_dir() or any(out.iterdir())):
        raise BadInput(f"{out} is not empty. Choose a new folder.")


def _drop_private_tickets(selection: Selection) -> None:
    file = selection.files.get(agentlas.TICKETS)
    if file is None:
        return
    kept = []
    for line in ledger.parse(file.data.decode("utf-8-sig", "replace")):
        if isinstance(line, Problem):
            selection.report(agentlas.TICKETS, "a ticket that cannot be read", line.line)
        elif line.entry.scope not in agentlas.MEMORY_FILES:
            selection.report(agentlas.TICKETS, "private memory", line.number)
        else:
            kept.append(f"{line.text}\n")
    selection.files[agentlas.TICKETS] = File("".join(kept).encode())


def _take_existing_blueprint(workspace: Path, files: Files) -> Blueprint:
    """Read the blueprint of a workspace that is an agent repo already, and drop the files that it will render again."""
    blueprint = source.read(Document.at(workspace / source.BLUEPRINT, source.BLUEPRINT))
    generated = render.generated_files(blueprint, workspace)
    present = {name: file for name, file in generated.items() if name in files}
    problems = list(changed_by_hand(workspace, present))
    if problems:
        raise InvalidFile(*problems)
    for name in (*generated, source.BLUEPRINT, write.HASHES):
        files.pop(name, None)
    return blueprint


def _list_other_files_to_install(files: Files) -> None:
    """Have the installer copy the workspace's other files too, since instructions and hooks may use any of them."""
    lines = []
    for name in sorted(files):
        if not any(fnmatchcase(name, pattern) for pattern in _KNOWN_TO_INSTALLER):
            lines.append(f"{name}\n")
    if lines:
        files[render.ALSO_INSTALL] = File("".join(lines).encode())


def _add_usage_to_readme(files: Files, blueprint: Blueprint) -> None:
    if "README.md" not in files:
        return
    readme = privacy.decode_text(files["README.md"].data)
    if readme is None or f"{render.INSTALLER} PROJECT" in readme.text:
        return
    text = f"{readme.text.rstrip()}\n\n{render.fill_template('use.md', blueprint)}"
    files["README.md"] = File(text.encode("utf-8", "surrogateescape"))


def _write_repo(root: Path, blueprint: Blueprint, files: Files) -> dict[str, str]:
    """Write the workspace's files and the generated ones. Return the new names of those that had to make way."""
    generated = [*render.generated_files(blueprint, root), source.BLUEPRINT]
    reserved = {*generated, *_folders_of(generated)}
    moved = {name: _free_name(name, files) for name in files if name in reserved}
    for name, file in files.items():
        write.save(root, moved.get(name, name), file)
    built = write.build(blueprint, root)
    _stop_ignoring(root, [*built, *files, write.HASHES])
    return moved


def _free_name(name: str, files: Files) -> str:
    while name in files:
        path = PurePosixPath(name)
        name = str(path.with_stem(f"{path.stem}.original"))
    return name


def _stop_ignoring(root: Path, names: list[str]) -> None:
    """Exempt these files from the .gitignore. It often lists the hosts' folders, and a clone would lack the agent."""
    gitignore = root / ".gitignore"
    ignored = []
    for _, matcher in rules_in(root, gitignore):
        ignored += [name for name in names if matcher.match_file(name)]
    if not ignored:
        return

    # Git never looks inside an ignored folder, so each folder on the way needs an exception too.
    paths = {f"{folder}/" for folder in _folders_of(ignored)}.union(ignored)
    exceptions = [f"!/{path}" for path in sorted(paths)]
    lines = ["", "# The agent itself.", *exceptions, "settings.local.json", ""]
    write.save(root, ".gitignore", File(gitignore.read_bytes() + "\n".join(lines).encode()))


def _folders_of(names: Iterable[str]) -> set[str]:
    """Return every folder on the way from the root to any of these files."""
    folders: set[str] = set()
    for name in names:
        folders.update(map(str, PurePosixPath(name).parents))
    return folders - {"."}
