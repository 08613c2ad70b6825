"""Planning and applying changes to hosts' config files. All of them are planned before any file is written."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from foldmem.core.errors import BadInput
from foldmem.core.times import now
from foldmem.hosts import fold_setup
from foldmem.hosts.installer import FILES, Edit, Installer, InstallOptions, instructions, shared_skills
from foldmem.machine.files import replacing

BOM = "\ufeff"
OUR_NAMES = ("foldmem", fold_setup.NAME)
SKILL_MARK = "<!-- Installed by foldmem. Delete this line to keep your own changes when it is installed again. -->"


class Change(NamedTuple):
    """A planned change to one file. An empty text stands for no file."""

    path: Path
    before: str
    after: str
    edit: Edit

    @property
    def verb(self) -> str:
        """What is done to the file: create, change or remove."""
        if not self.after:
            return "remove"
        if not self.before:
            return "create"
        return "change"


def for_host(host: Installer, options: InstallOptions) -> list[Change]:
    """Return the changes that install foldmem in a host or uninstall it. Raise BadInput if a file prevents that."""
    return plan(_all_edits(host, options))


def is_wired(host: Installer) -> bool:
    """Return whether a host's settings have our entries, which is so if uninstalling would change them."""
    return bool(plan(host.edits(InstallOptions(installed=False))))


def for_found_hosts(hosts: Iterable[Installer], options: InstallOptions) -> tuple[list[Change], dict[str, str]]:
    """Return the changes for hosts that the user did not name, and why any of them is skipped, by its name.

    A file that cannot be changed stops everything only if its host has hooks.
    """
    changes = []
    skipped = {}
    for host in hosts:
        try:
            changes += for_host(host, options)
        except BadInput as error:
            if host.has_hooks:
                raise
            skipped[host.name] = str(error)
    return changes, skipped


def for_other_agents(options: InstallOptions) -> list[Change]:
    """Return the change that adds or removes our skill in the folder that many agents share."""
    return plan(skill_edit(shared_skills(), options))


def removals(hosts: Iterable[Installer]) -> tuple[list[Change], list[str]]:
    """Return the changes that uninstall foldmem from these hosts, and what is wrong with each file that is skipped."""
    changes = []
    failures = []
    for host in hosts:
        for path, edit in _all_edits(host, InstallOptions(installed=False)).items():
            try:
                changes += plan({path: edit})
            except BadInput as error:
                failures.append(str(error))
    return changes, failures


def skill_edit(folder: Path, options: InstallOptions, force: bool = False) -> dict[Path, Edit]:
    """Return the edit that adds or removes our SKILL.md. Unless forced, it spares one that is now the user's own."""
    front_matter = (FILES / "skill-front-matter.md").read_text("utf-8")
    on_building = (FILES / "skill-building.md").read_text("utf-8")
    our_text = f"{front_matter}{instructions()}\n{on_building}\n{SKILL_MARK}\n"

    def edit(text: str) -> str:
        is_users_own = text != "" and SKILL_MARK not in text
        if is_users_own and not force:
            return text
        return our_text if options.installed else ""

    return {folder / "foldmem" / "SKILL.md": edit}


def plan(edits: Mapping[Path, Edit]) -> list[Change]:
    """Return a change for each file that its edit would alter. Raise BadInput if a file cannot be edited safely."""
    changes = [_plan(path, edit) for path, edit in edits.items()]
    return [change for change in changes if change.before != change.after]


def apply(changes: Iterable[Change]) -> list[Path]:
    """Write the changes, and return the backups that were made of the user's files.

    Each change is planned again first, because a running host may have written its file in the meantime.
    """
    backups = []
    for change in plan({change.path: change.edit for change in changes}):
        is_our_file = change.path.stem in OUR_NAMES or _our_folders(change.path)
        if change.before and not is_our_file:
            backups.append(_back_up(change))
        if change.after:
            _write(change, change.after)
        elif change.path.is_symlink():  # The link is the user's, so it stays, and leads to an empty config.
            _write(change, "{}\n" if ".json" in change.path.suffix else "")
        else:
            _remove(change.path)
    return backups


def _all_edits(host: Installer, options: InstallOptions) -> dict[Path, Edit]:
    if not host.has_hooks:  # Its skills are in the shared folder, where other hosts would find ours a second time.
        return host.edits(options)
    return host.edits(options) | skill_edit(host.skills(), options) | fold_setup.edits(host, options)


def _plan(path: Path, edit: Edit) -> Change:
    advice = "Fix that, and run this again."
    try:
        before = path.read_bytes().decode() if path.exists() else ""  # As bytes, to keep its line endings.
        after = edit(before.removeprefix(BOM))
    except BadInput as error:
        raise BadInput(f"{path} cannot be changed safely: {error}. {advice}") from None
    except (ValueError, OSError) as error:
        raise BadInput(f"{path} cannot be read: {error}. {advice}") from None
    except (AttributeError, TypeError):
        raise BadInput(f"{path} has a setting of the wrong kind for hooks or MCP. {advice}") from None
    if after and before.startswith(BOM):
        after = BOM + after
    return Change(path, before, after, edit)


def _back_up(change: Change) -> Path:
    backup = change.path.with_name(f"{change.path.name}.before-foldmem-{now():%Y%m%d-%H%M%S-%f}")
    with replacing(str(backup)) as file:
        file.write(change.before)
    return backup


def _write(change: Change, text: str) -> None:
    """Replace the file's text, and keep its permissions. A new file is private."""
    path = change.path
    path.parent.mkdir(parents=True, exist_ok=True)
    mode = path.stat().st_mode if change.before else None
    with replacing(str(path)) as file:
        file.write(text)
    if mode:
        path.chmod(mode)


def _remove(path: Path) -> None:
    """Delete a file, and the folders around it that are ours and are left empty."""
    path.unlink()
    for folder in _our_folders(path):
        if not any(folder.iterdir()):
            folder.rmdir()


def _our_folders(path: Path) -> list[Path]:
    """Return the folders that were made for a file of ours, innermost first: the skill's, or the mod's two."""
    if path.parent.name == "foldmem":
        return [path.parent]
    if path.parent.parent.name == fold_setup.NAME:
        return [path.parent, path.parent.parent]
    return []
