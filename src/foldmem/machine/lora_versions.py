"""The versions of trained LoRA adapters on this machine: where they are, and which one is current.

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

RECORD = "version.json"
WEIGHTS = "adapter_model.safetensors"


class Version(NamedTuple):
    """The record of one training run. It holds ids and figures, and none of the text that was trained on."""

    name: str  # v1, v2 and so on.
    at: str
    base_model: str
    trained: dict[str, list[str]]  # The ids of the turns that were read, by session. A session may have none.
    held_out: dict[str, list[str]]  # The same, for the turns that were kept for scoring.
    recipe: dict[str, float]
    loss: float | None  # On the held-out turns. None if the training diverged.
    rivals: dict[str, float]  # The loss of "base", and of the version that was current, on the same turns.
    promoted: bool
    sha256: str | None = None  # Of the weights, which only a promoted version keeps.

    @property
    def turn_ids(self) -> set[str]:
        """The ids of all the turns that this version was trained on."""
        return set[str]().union(*self.trained.values())


class AdapterVersions:
    """The folder that holds one namespace's adapter versions."""

    def __init__(self, namespace: str) -> None:
        readable_name = re.sub(r"[^\w-]+", "-", namespace)[:40]
        short_hash = make_id("shelf", namespace)[-8:]  # Two namespaces may have the same readable name.
        self.folder = root() / f"{readable_name}-{short_hash}"

    def versions(self) -> list[Version]:
        """Return all versions, oldest first."""
        versions = [_read_record(path) for path in self.folder.glob(f"v*/{RECORD}")]
        return sorted(versions, key=lambda version: int(version.name[1:]))

    def next_name(self) -> str:
        """Return a name for a new version. It also avoids the name of a deleted version that was rolled back."""
        highest = 0
        for path in self.folder.glob("v*"):
            match = re.match(r"v(\d+)", path.name)
            if match:
                highest = max(highest, int(match[1]))
        return f"v{highest + 1}"

    def current(self, base_model: str) -> Version | None:
        """Return the version that is in use for this base model, if there is one."""
        return next(self._usable(base_model), None)

    def is_rolled_back(self, version: Version) -> bool:
        """Return whether the user has taken this version out of use."""
        return self._rollback_marker(version).exists()

    def roll_back(self, base_model: str, *, dry_run: bool = False) -> tuple[Version, Version | None]:
        """Take the current version out of use. Return it, and the version that becomes current."""
        usable = self._usable(base_model)
        current = next(usable, None)
        if current is None:
            raise NotFound(f"{base_model} has no adapter to roll back. See: foldmem skill-train --status")
        if not dry_run:
            self._rollback_marker(current).touch()
        return current, next(usable, None)

    def verified_folder(self, version: Version) -> Path:
        """Return a version's folder. Raise FoldmemError unless the weights there are those that were scored."""
        folder = self.folder / version.name
        weights = folder / WEIGHTS
        if not weights.is_file() or _sha256(weights) != version.sha256:
            raise FoldmemError(f"the weights in {folder} are missing or changed. Delete that folder, and train again.")
        return folder

    def publish(self, version: Version, save_weights: Callable[[str], object]) -> Version:
        """Store a new version, and return it with the hash of its weights. The caller must hold the training lock.

        One rename both adds the version and, if it is promoted, makes it current.
        """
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

    def _usable(self, base_model: str) -> Iterator[Version]:
        """Yield this base model's versions that were promoted and not rolled back, newest first."""
        for version in reversed(self.versions()):
            if version.promoted and version.base_model == base_model and not self.is_rolled_back(version):
                yield version

    def _rollback_marker(self, version: Version) -> Path:
        return self.folder / f"{version.name}.rolled-back"


def root() -> Path:
    """Return the folder that holds the adapters of all namespaces."""
    return Path(home(), "adapters")


def canonical(base_model: str) -> str:
    """Return the name under which a base model is recorded: the real path of a folder, or else the name as given."""
    folder = Path(base_model).expanduser()
    if folder.is_dir():
        return str(folder.resolve())
    return base_model


def trained_on(turn_ids: Collection[str]) -> list[str]:
    """Return the folders of the adapters, in any namespace, whose weights may hold something of these turns."""
    if not turn_ids:
        return []
    folders = sorted(weights.parent for weights in root().glob(f"*/*/{WEIGHTS}"))
    return [str(folder) for folder in folders if _may_hold(folder, turn_ids)]


def _may_hold(folder: Path, turn_ids: Collection[str]) -> bool:
    try:
        version = _read_record(folder / RECORD)
    except (FoldmemError, OSError):
        return True  # A damaged record must not stop an erasure.
    return not version.turn_ids.isdisjoint(turn_ids)


def _read_record(path: Path) -> Version:
    try:
        fields = json.loads(path.read_bytes())
        return Version._make(fields[name] for name in Version._fields)
    except (ValueError, LookupError, TypeError):
        raise FoldmemError(f"{path} is damaged. Restore it, or delete its folder.") from None


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return file_digest(file, "sha256").hexdigest()
