"""Putting rendered files on disk. A list of hashes tells ours from those that a person wrote or changed."""

import os
from collections.abc import Iterable
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from foldmem.builder import render, source
from foldmem.builder.blueprint import Blueprint
from foldmem.builder.render import File, Files
from foldmem.core.errors import BadInput

HASHES = ".agentlas/rendered.sha256"


def build(blueprint: Blueprint, root: Path, *, keep_source: bool = False) -> list[str]:
    """Make the repo, or bring it up to date. Memory is never touched. Returns the paths that changed."""
    files = render.rendered(blueprint, root)
    files[source.BLUEPRINT] = (
        File.at(root / source.BLUEPRINT) if keep_source else File(source.written(blueprint).encode())
    )
    seeds = {name: file for name, file in render.seeds(blueprint).items() if not os.path.lexists(root / name)}
    changed = update(root, files, [name for name in _hashes(root) if name not in files])
    for name, file in seeds.items():
        put(root, name, file)
    return [*changed, *seeds]


def update(root: Path, files: Files, outdated: Iterable[str] = ()) -> list[str]:
    """All of them or none."""
    hashes, wanted = _hashes(root), {name: digest(file.data) for name, file in files.items()}
    found = {name: _digest_at(root, name) for name in (*files, *outdated)}
    if edited := [name for name in files if found[name] not in (None, wanted[name], hashes.get(name))]:
        more = f", and {len(edited) - 1} more," * (len(edited) > 1)
        raise BadInput(
            f"{root / edited[0]}{more} would be replaced, but was written or changed by hand. Nothing was changed."
            " Move what it says into the blueprint and delete it, or choose another folder."
        )
    changed = [name for name in files if found[name] != wanted[name]]
    for name in changed:
        put(root, name, files[name])
    for name in outdated:
        if hashes.pop(name) == found[name]:
            (root / name).unlink()
            with suppress(OSError):
                os.removedirs((root / name).parent)
            changed.append(name)
    put(root, HASHES, File("".join(f"{d}  {name}\n" for name, d in sorted((hashes | wanted).items())).encode()))
    return changed


def put(root: Path, name: str, file: File) -> None:
    path = inside(root, name)
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".foldmem-{os.urandom(4).hex()}")
    try:
        draft.touch(0o777 if file.is_program else 0o666, exist_ok=False)
        draft.write_bytes(file.data)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def inside(root: Path, name: str) -> Path:
    """A link in a cloned repo could point at any of the user's files."""
    if not (root / name).resolve().is_relative_to(root.resolve()):
        raise BadInput(f"{root / name} leads out of the repo. Put a file in its place.")
    return root / name


def digest(data: bytes) -> str:
    """A checkout or an editor on Windows changes nothing."""
    return sha256(data.removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n")).hexdigest()


def _digest_at(root: Path, name: str) -> str | None:
    path = inside(root, name)
    return digest(path.read_bytes()) if path.exists() else None


def _hashes(root: Path) -> dict[str, str]:
    lines = (root / HASHES).read_text("utf-8-sig", "replace").splitlines() if (root / HASHES).is_file() else []
    return {name: value for value, _, name in (line.partition("  ") for line in lines) if name}
