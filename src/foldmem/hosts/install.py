"""Planning and making changes to hosts' files. All are worked out before any is written."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from foldmem.core.errors import BadInput
from foldmem.core.times import now
from foldmem.hosts import config_edits
from foldmem.hosts.config_edits import Edit, Host, Wish
from foldmem.machine.files import replacing

BOM = "\ufeff"
SKILL_MARK = "<!-- Installed by foldmem. Delete this line to keep your own changes when it is installed again. -->"


class Change(NamedTuple):
    path: Path
    before: str
    after: str
    edit: Edit

    @property
    def verb(self) -> str:
        return "change" if self.before and self.after else "create" if self.after else "remove"


def for_host(host: Host, wish: Wish) -> list[Change]:
    return planned(host.edits(wish) | skill(host.skills(), wish))


def removals(hosts: Iterable[Host]) -> tuple[list[Change], list[str]]:
    """Also returns what is wrong with each file that cannot be changed, which does not stop the rest."""
    changes, failures, wish = [], [], Wish(wired=False)
    for host in hosts:
        for path, edit in (host.edits(wish) | skill(host.skills(), wish)).items():
            try:
                changes += planned({path: edit})
            except BadInput as error:
                failures.append(str(error))
    return changes, failures


def skill(folder: Path, wish: Wish, force: bool = False) -> dict[Path, Edit]:
    front, building = (
        (config_edits.FILES / f"skill-{part}.md").read_text("utf-8") for part in ("front-matter", "building")
    )
    text = f"{front}{config_edits.instructions()}\n{building}\n{SKILL_MARK}\n"
    return {
        folder / "foldmem" / "SKILL.md": lambda old: text * wish.wired if force or not old or SKILL_MARK in old else old
    }


def planned(edits: Mapping[Path, Edit]) -> list[Change]:
    changes = []
    for path, edit in edits.items():
        try:
            before = path.read_bytes().decode() if path.exists() else ""
            after = edit(before.removeprefix(BOM))
        except BadInput as error:
            raise BadInput(f"{path} cannot be changed safely: {error}. Fix that, and run this again.") from None
        except (ValueError, OSError) as error:
            raise BadInput(f"{path} cannot be read: {error}. Fix that, and run this again.") from None
        except (AttributeError, TypeError):
            raise BadInput(
                f"{path} has a setting of the wrong kind for hooks or MCP. Fix that, and run this again."
            ) from None
        changes.append(Change(path, before, after and BOM * before.startswith(BOM) + after, edit))
    return [change for change in changes if change.before != change.after]


def apply(changes: Iterable[Change]) -> list[Path]:
    """Returns the backups. Each edit is worked out afresh, since a running host may have written its file meanwhile."""
    backups = []
    for path, before, after, _ in planned({change.path: change.edit for change in changes}):
        is_users = before and "foldmem" not in (path.stem, path.parent.name)
        if is_users:
            backups.append(path.with_name(f"{path.name}.before-foldmem-{now():%Y%m%d-%H%M%S-%f}"))
            with replacing(str(backups[-1])) as file:
                file.write(before)
        if after or path.is_symlink():
            path.parent.mkdir(parents=True, exist_ok=True)
            mode = path.stat().st_mode if before else None
            with replacing(str(path)) as file:
                file.write(after or "{}\n" * (".json" in path.suffix))
            if mode:
                path.chmod(mode)
        else:
            path.unlink()
            if path.parent.name == "foldmem" and not any(path.parent.iterdir()):
                path.parent.rmdir()
    return backups
