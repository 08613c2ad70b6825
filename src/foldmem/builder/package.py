"""Turning a workspace into an agent repo that can be shared. The workspace is only read."""

import os
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import NamedTuple

from foldmem.builder import agentlas, ledger, privacy, render, source, write
from foldmem.builder.blueprint import Blueprint, slug
from foldmem.builder.documents import Document, Faulty
from foldmem.builder.draft import assembled
from foldmem.builder.infer import adopted
from foldmem.builder.render import File, Files
from foldmem.builder.select_files import Removal, Sieve
from foldmem.builder.verify import changed_by_hand, refuse_project
from foldmem.core.errors import BadInput
from foldmem.recall.code.walk import rules_in


class Package(NamedTuple):
    blueprint: Blueprint
    removals: list[Removal]
    moved: dict[str, str]  # The workspace's own files whose names a rendered one took, and their new names.


def package(workspace: Path, out: Path, options: dict[str, object]) -> Package:
    """`options` are fields of the blueprint. `out` appears whole or not at all."""
    _check(workspace, out)
    sieve = Sieve(workspace)
    files = sieve.files
    _keep_shared_tickets(sieve)
    if source.BLUEPRINT in files:
        blueprint = _own_blueprint(workspace, files)
    else:
        blueprint = adopted(files, slug(out.resolve().name, "agent"))
        files |= _also_install(files)
    blueprint = assembled(blueprint.model_dump() | options)
    readme = privacy.decode_text(files["README.md"].data) if "README.md" in files else None
    if readme and f"{render.INSTALLER} PROJECT" not in readme[0]:
        text = f"{readme[0].rstrip()}\n\n{render.filled('use.md', blueprint)}"
        files["README.md"] = File(text.encode("utf-8", "surrogateescape"))
    out.resolve().parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=out.resolve().parent, prefix=".foldmem-") as folder:
        draft = Path(folder, "repo")
        ours = [*render.rendered(blueprint, draft), source.BLUEPRINT]
        taken = {*ours, *(str(folder) for name in ours for folder in PurePosixPath(name).parents)}
        moved = {name: _aside(name, files) for name in files if name in taken}
        for name, file in files.items():
            write.put(draft, moved.get(name, name), file)
        _unhide(draft, [*write.build(blueprint, draft), *files, write.HASHES])
        out.mkdir(exist_ok=True)
        for path in list(draft.iterdir()):
            path.rename(out / path.name)
    return Package(blueprint, sieve.removals, moved)


def _check(workspace: Path, out: Path) -> None:
    if not workspace.is_dir():
        raise BadInput(f"{workspace} is not a folder. Give the workspace that holds the agent.")
    if Path.home().resolve().is_relative_to(workspace.resolve()):
        raise BadInput(f"{workspace} holds your whole home. Give the agent's own folder.")
    refuse_project(workspace)
    if out.resolve().is_relative_to(workspace.resolve()):
        raise BadInput(f"{out} is inside the workspace, which is never changed. Choose a folder outside it.")
    if os.path.lexists(out) and (not out.is_dir() or any(out.iterdir())):
        raise BadInput(f"{out} is not empty. Choose a new folder.")


def _own_blueprint(workspace: Path, files: Files) -> Blueprint:
    """Of a repo that was built here. What was rendered from it will be again."""
    blueprint = source.read(Document.at(workspace / source.BLUEPRINT, source.BLUEPRINT))
    rendered = render.rendered(blueprint, workspace)
    if problems := list(changed_by_hand(workspace, {name: rendered[name] for name in rendered.keys() & files.keys()})):
        raise Faulty(*problems)
    for name in (*rendered, source.BLUEPRINT, write.HASHES):
        files.pop(name, None)
    return blueprint


def _also_install(files: Files) -> Files:
    """Instructions and hooks may use any file of the workspace."""
    settled = (*render.OWN_PATHS, *agentlas.ROOTS.values(), "README*", "LICEN[CS]E*", ".git*")  # By the installer.
    names = [name for name in sorted(files) if not any(fnmatchcase(name, pattern) for pattern in settled)]
    return {render.ALSO_INSTALL: File("".join(f"{name}\n" for name in names).encode())} if names else {}


def _keep_shared_tickets(sieve: Sieve) -> None:
    if file := sieve.files.get(agentlas.TICKETS):
        kept = []
        for number, text, entry in ledger.parsed(file.data.decode("utf-8-sig", "replace")):
            if isinstance(entry, ledger.Entry) and entry.scope in agentlas.ROOTS:
                kept.append(f"{text}\n")
            else:
                what = "private memory" if isinstance(entry, ledger.Entry) else "a ticket that cannot be read"
                sieve.remove(agentlas.TICKETS, what, number)
        sieve.files[agentlas.TICKETS] = File("".join(kept).encode())


def _unhide(root: Path, names: list[str]) -> None:
    """A workspace often keeps the hosts' folders out of git, and a clone would then lack the agent."""
    hidden = [name for _, spec in rules_in(root, root / ".gitignore") for name in names if spec.match_file(name)]
    paths = {f"{folder}/" for name in hidden for folder in PurePosixPath(name).parents[:-1]}.union(hidden)
    if paths:
        lines = ["", "# The agent itself.", *(f"!/{path}" for path in sorted(paths)), "settings.local.json", ""]
        write.put(root, ".gitignore", File((root / ".gitignore").read_bytes() + "\n".join(lines).encode()))


def _aside(name: str, files: Files) -> str:
    path = PurePosixPath(name)
    return _aside(str(path.with_stem(f"{path.stem}.original")), files) if name in files else name
