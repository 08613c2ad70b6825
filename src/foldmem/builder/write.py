"""Write an agent repo's files to disk. A list of hashes tells the generated ones from those that a person changed."""

import codecs
import os
from collections.abc import Sequence
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from foldmem.builder import render, source
from foldmem.builder.blueprint import Blueprint
from foldmem.builder.render import File, Files
from foldmem.core.errors import BadInput

HASHES = ".agentlas/rendered.sha256"


def build(blueprint: Blueprint, root: Path, *, keep_source: bool = False) -> list[str]:
    """Make the repo, or bring it up to date, and return the paths that changed. Memory is never touched.

    With `keep_source`, the blueprint's file stays as its owner wrote it.
    """
    files = render.generated_files(blueprint, root)
    if keep_source:
        files[source.BLUEPRINT] = File.at(root / source.BLUEPRINT)
    else:
        files[source.BLUEPRINT] = File(source.as_text(blueprint).encode())

    outdated = [name for name in _read_hashes(root) if name not in files]
    changed = update(root, files, outdated)
    for name, file in render.initial_files(blueprint).items():
        if not os.path.lexists(root / name):
            save(root, name, file)
            changed.append(name)
    return changed


def update(root: Path, files: Files, outdated: Sequence[str] = ()) -> list[str]:
    """Write the files, delete the outdated ones that nobody edited, and return the paths that changed.

    If any file would replace a person's work, this raises BadInput and changes nothing.
    """
    recorded = _read_hashes(root)
    wanted = {name: digest(file.data) for name, file in files.items()}
    on_disk = {name: _digest_on_disk(root, name) for name in (*files, *outdated)}

    changed = [name for name in files if on_disk[name] != wanted[name]]
    edited = [name for name in changed if on_disk[name] not in (None, recorded.get(name))]
    if edited:
        raise _would_replace_error(root, edited)

    for name in changed:
        save(root, name, files[name])
    for name in outdated:
        recorded_hash = recorded.pop(name)
        if on_disk[name] == recorded_hash:
            _delete(root / name)
            changed.append(name)
    _save_hashes(root, recorded | wanted)
    return changed


def save(root: Path, name: str, file: File) -> None:
    """Write one file of the repo atomically."""
    path = path_inside(root, name)
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".foldmem-{os.urandom(4).hex()}")
    mode = 0o777 if file.is_executable else 0o666  # The user's umask narrows it.
    try:
        temporary.touch(mode, exist_ok=False)
        temporary.write_bytes(file.data)
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def path_inside(root: Path, name: str) -> Path:
    """Return `root / name`, or raise BadInput if it leads out of the repo, as a link in a clone could."""
    path = root / name
    if not path.resolve().is_relative_to(root.resolve()):
        raise BadInput(f"{path} leads out of the repo. Put a file in its place.")
    return path


def digest(data: bytes) -> str:
    """Return a hash of the data that ignores a byte order mark and CRLF, which git or an editor on Windows may add."""
    normalized = data.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n")
    return sha256(normalized).hexdigest()


def _would_replace_error(root: Path, edited: list[str]) -> BadInput:
    which = str(root / edited[0])
    if len(edited) > 1:
        which += f", and {len(edited) - 1} more,"
    return BadInput(
        f"{which} would be replaced, but was written or changed by hand. Nothing was changed."
        " Move what it says into the blueprint and delete it, or choose another folder."
    )


def _delete(path: Path) -> None:
    """Delete a file, and the folders that this leaves empty."""
    path.unlink()
    with suppress(OSError):
        os.removedirs(path.parent)


def _digest_on_disk(root: Path, name: str) -> str | None:
    path = path_inside(root, name)
    if not path.exists():
        return None
    return digest(path.read_bytes())


def _read_hashes(root: Path) -> dict[str, str]:
    """Return the hash of each file as it was last generated, by path."""
    path = root / HASHES
    if not path.is_file():
        return {}
    hashes = {}
    for line in path.read_text("utf-8-sig", "replace").splitlines():
        file_hash, _, name = line.partition("  ")
        if name:
            hashes[name] = file_hash
    return hashes


def _save_hashes(root: Path, hashes: dict[str, str]) -> None:
    lines = [f"{hashes[name]}  {name}\n" for name in sorted(hashes)]
    save(root, HASHES, File("".join(lines).encode()))
