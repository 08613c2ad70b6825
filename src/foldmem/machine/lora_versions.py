"""Where adapters live, and what each version records.

A version is a folder that appears whole and never changes. Nothing points at the current one: it is the newest that
was promoted and has not been rolled back. So no crash leaves a pointer wrong, and any version may be deleted.
"""

import json
import re
import shutil
from collections.abc import Callable, Collection, Iterator
from hashlib import file_digest
from os import fsync
from pathlib import Path
from typing import NamedTuple

from foldmem.core.errors import FoldmemError, NotFound
from foldmem.core.ids import make_id
from foldmem.machine.settings import home

RECORD, WEIGHTS = "version.json", "adapter_model.safetensors"


class Version(NamedTuple):
    """It holds ids and figures, and none of the text."""

    name: str
    at: str
    base_model: str
    trained: dict[str, list[str]]  # By session, the turns that were read. A session may have none.
    held_out: dict[str, list[str]]
    recipe: dict[str, float]
    loss: float | None  # On the held-out part. None if the training diverged.
    rivals: dict[str, float]  # The same for "base", and for the version that was current.
    promoted: bool
    sha256: str | None = None  # Of the weights, which only a promoted version keeps.

    @property
    def turn_ids(self) -> set[str]:
        return {turn_id for ids in self.trained.values() for turn_id in ids}


class Shelf:
    """One namespace's versions."""

    def __init__(self, namespace: str) -> None:
        readable = re.sub(r"[^\w-]+", "-", namespace)[:40]
        self.folder = root() / f"{readable}-{make_id('shelf', namespace)[-8:]}"

    def versions(self) -> list[Version]:
        """Oldest first."""
        return sorted(map(_read, self.folder.glob(f"v*/{RECORD}")), key=lambda version: int(version.name[1:]))

    def next_name(self) -> str:
        used = (re.match(r"v(\d+)", path.name) for path in self.folder.glob("v*"))
        return f"v{max((int(found[1]) for found in used if found), default=0) + 1}"

    def current(self, base_model: str) -> Version | None:
        return next(self._standing(base_model), None)

    def is_rolled_back(self, version: Version) -> bool:
        return self._mark(version).exists()

    def roll_back(self, base_model: str, *, dry_run: bool = False) -> tuple[Version, Version | None]:
        """The version that was current, and the one that is now."""
        standing = self._standing(base_model)
        if not (leaving := next(standing, None)):
            raise NotFound(f"{base_model} has no adapter to roll back. See: foldmem skill-train --status")
        if not dry_run:
            self._mark(leaving).touch()
        return leaving, next(standing, None)

    def checked(self, version: Version) -> Path:
        """Its folder, if the weights there are those that were scored."""
        folder = self.folder / version.name
        if not (folder / WEIGHTS).is_file() or _sha256(folder / WEIGHTS) != version.sha256:
            raise FoldmemError(f"the weights in {folder} are missing or changed. Delete that folder, and train again.")
        return folder

    def publish(self, version: Version, save_weights: Callable[[str], object]) -> Version:
        """The caller holds the lock. One rename both adds the version and, if it is promoted, makes it current."""
        draft = self.folder / "draft"
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir(mode=0o700, parents=True)
        if version.promoted:
            save_weights(str(draft))
            version = version._replace(sha256=_sha256(draft / WEIGHTS))
        (draft / RECORD).write_text(json.dumps(version._asdict(), indent=1), encoding="utf-8")
        for path in draft.iterdir():
            with path.open("r+b") as file:
                fsync(file.fileno())
            path.chmod(0o400)
        draft.rename(self.folder / version.name)
        return version

    def _standing(self, base_model: str) -> Iterator[Version]:
        promoted = (each for each in reversed(self.versions()) if each.promoted and each.base_model == base_model)
        return (each for each in promoted if not self.is_rolled_back(each))

    def _mark(self, version: Version) -> Path:
        return self.folder / f"{version.name}.rolled-back"


def root() -> Path:
    return Path(home(), "adapters")


def canonical(base_model: str) -> str:
    """A folder has one name, however it was spelled."""
    folder = Path(base_model).expanduser()
    return str(folder.resolve()) if folder.is_dir() else base_model


def trained_on(turn_ids: Collection[str]) -> list[str]:
    """The folders of the adapters whose weights may hold something of these turns, in any namespace."""

    def may_hold(folder: Path) -> bool:
        try:
            return not _read(folder / RECORD).turn_ids.isdisjoint(turn_ids)
        except (FoldmemError, OSError):
            return True  # A damaged record must not stop an erasure.

    folders = sorted(path.parent for path in root().glob(f"*/*/{WEIGHTS}")) if turn_ids else []
    return [str(folder) for folder in folders if may_hold(folder)]


def _read(path: Path) -> Version:
    try:
        fields = json.loads(path.read_bytes())
        return Version(*(fields[name] for name in Version._fields))
    except (ValueError, LookupError, TypeError):
        raise FoldmemError(f"{path} is damaged. Restore it, or delete its folder.") from None


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return file_digest(file, "sha256").hexdigest()
