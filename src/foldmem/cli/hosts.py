"""Commands that connect foldmem to hosts, such as Claude Code: `install` and its variants, `hook`, `mcp`, `doctor`."""

import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from foldmem.api.base import namespace_of
from foldmem.cli.command import Call, command, model_named
from foldmem.cli.flags import flag, positional, switch
from foldmem.cli.output import Reply, progress_bar, write
from foldmem.cli.stdin import agrees, confirm
from foldmem.cli.transfer import describe_import, with_models_rules
from foldmem.core.errors import BadInput, FoldmemError, StoreError
from foldmem.core.hosts import HOSTS as HOOKED_HOSTS
from foldmem.core.reports import Imported
from foldmem.core.times import format_minute
from foldmem.hosts import fold_setup, registry
from foldmem.hosts.doctor import HostReport, check_host, check_store, store_notes
from foldmem.hosts.install import Change, apply, for_found_hosts, for_host, for_other_agents, plan, removals, skill_edit
from foldmem.hosts.installer import SHARED_SKILLS, Installer, InstallOptions, instructions, shared_skills
from foldmem.machine import extras, settings
from foldmem.machine.repository import work_tree

HOST_NAMES = ", ".join(registry.INSTALLERS)
ALWAYS_CHECKED = ("claude-code", "codex", "gemini", "opencode")  # `doctor` lists the others only if they are here.
HOSTS = positional("hosts", f"any of {HOST_NAMES} (default: all that are here)", nargs="*", metavar="HOST")
CONSENT_FLAGS = (
    switch("--dry-run", "say what would change, and change nothing"),
    switch("--yes -y", "answer yes to every question"),
)
HOME = flag("--home", "foldmem's home, for a host that does not pass FOLDMEM_HOME on", metavar="FOLDER")


@command(
    "foldmem install",
    HOSTS,
    *CONSENT_FLAGS,
    switch("--fold", "also fold in place of the hosts' compaction, so that it loses nothing (experimental)"),
    switch("--no-approve", "do not offer to let the tools that only read run without asking"),
    switch("--no-import", "leave the hosts' history for a later import"),
    switch("--print", "only print instructions to paste into any other agent's AGENTS.md"),
)
def install(call: Call) -> Reply:
    """Add hooks, MCP and the skill to your agents, and import their history."""
    if call.print:
        text = instructions()
        return Reply({"text": text}, text.rstrip())
    extras.require_permanent_install()
    hosts = registry.chosen(call.hosts)
    if not hosts:
        return _install_for_other_agents(call)
    options = InstallOptions(installed=True, approve=_approves_reading_tools(call), fold=call.fold)
    if call.hosts:
        changes = [change for host in hosts for change in for_host(host, options)]
        skipped: dict[str, str] = {}
    else:
        changes, skipped = for_found_hosts(hosts, options)
    data, lines = _apply_changes(call, changes)

    if not call.dry_run and not call.no_import:
        try:
            imported = _import_history(call, hosts)
        except FoldmemError as error:
            call.report(data, lines)
            raise FoldmemError(
                f"the hosts are wired, but their history is not imported: {error} Then run: foldmem import"
            ) from error
        data["imported"] = imported
        lines += describe_import(imported)

    if not call.dry_run:
        lines += _describe_use([host for host in hosts if host.name not in skipped], call.fold)
    steps = _manual_steps(hosts) + [f"{name} was skipped. {reason}" for name, reason in skipped.items()]
    data["left_to_do"] = steps
    lines += [f"Left to you: {step}" for step in steps]
    if "imported" in data:
        lines += _describe_project(call)
    return Reply(data, lines)


@command("foldmem uninstall codex", HOSTS, *CONSENT_FLAGS)
def uninstall(call: Call) -> Reply:
    """Take foldmem's entries out of your agents' settings. The memory stays."""
    hosts = registry.chosen(call.hosts or list(registry.INSTALLERS))
    changes, failures = removals(hosts)
    if not call.hosts:
        changes += for_other_agents(InstallOptions(installed=False))
    data, lines = _apply_changes(call, changes)
    if failures:
        call.report(data, lines if changes else [])  # "Nothing needs changing" would be untrue.
        raise BadInput("\n".join(failures))
    return Reply(data, lines)


@command(
    "foldmem skill-install --project",
    HOSTS,
    switch("--project", "into this repository, not for your user"),
    switch("--force", "replace a SKILL.md that you have made your own"),
    *CONSENT_FLAGS,
)
def skill_install(call: Call) -> Reply:
    """Install only SKILL.md, which teaches an agent the commands."""
    hosts = registry.chosen(call.hosts)
    if call.project:
        project = Path(work_tree(os.getcwd()) or ".").absolute()
        folders = [project / host.project_skills for host in hosts] or [project / SHARED_SKILLS]
    else:
        folders = [host.skills() for host in hosts] or [shared_skills()]
    data, lines = _apply_changes(call, _skill_changes(folders, force=call.force))
    if not call.dry_run:
        # Whatever --force would still change is a file that the user has edited.
        for change in _skill_changes(folders, force=True):
            lines.append(f"Kept your own {change.path}. To replace it: --force")
    return Reply(data, lines)


@command(
    "foldmem hook claude-code",
    positional("host", f"one of {', '.join(HOOKED_HOSTS)}"),
    HOME,
    switch("--fold", "take a history in place of an event, and print where to cut it and its map"),
)
def hook(call: Call) -> None:
    """Take a host's event on standard input. Hosts run this; it always exits with 0."""
    from foldmem.hosts import fold_hook
    from foldmem.hosts.hook import run

    words = [call.host]
    if call.home:
        words += ["--home", call.home]
    if call.fold:
        fold_hook.main(words)
    else:
        run(words)


@command("foldmem mcp", HOME, flag("--folder", "the project, if the host starts it elsewhere", metavar="FOLDER"))
def mcp(call: Call) -> None:
    """Serve memory over MCP on standard input and output."""
    from foldmem.hosts.mcp import server

    if call.home:
        os.environ.setdefault("FOLDMEM_HOME", call.home)
    if call.folder:
        with suppress(OSError):  # With no folder open, a host leaves its placeholder unfilled.
            os.chdir(os.path.expanduser(call.folder))
    second_opinion = None
    with suppress(FoldmemError):  # The server must start even with bad settings, or without the agent extra.
        second_opinion = model_named(settings.load().curator_model)
    server(call.namespace, second_opinion).run()


@command("foldmem doctor")
def doctor(call: Call) -> Reply:
    """Show each host's installation, last capture and last error, and how to fix what is wrong."""
    store_problems, is_usable = check_store()
    hosts = [host for host in registry.INSTALLERS.values() if host.is_present or host.name in ALWAYS_CHECKED]
    checks = [check_host(host) for host in hosts]
    is_ok = not store_problems and not any(check.problems for check in checks)
    folding = {host.name: fold_setup.describe(host) for host in hosts}
    notes = store_notes()
    data = {"ok": is_ok, "store": store_problems, "notes": notes, "hosts": checks, "folding": folding}

    lines = ["store: needs attention" if store_problems else "store: ok"]
    lines += [f"  {note}" for note in notes] + _flagged(store_problems)
    for check in checks:
        lines += _describe_check(check, folding[check.host])
    if not is_usable:
        call.report(data, lines)
        raise StoreError("the store cannot be used. The report says why.")
    return Reply(data, lines)


def _install_for_other_agents(call: Call) -> Reply:
    """Install the skill where many agents look for one, on a machine that has none of our hosts."""
    data, lines = _apply_changes(call, for_other_agents(InstallOptions(installed=True)))
    data["left_to_do"] = []
    lines.insert(0, f"Found none of {HOST_NAMES}, so there is only the skill to install.")
    lines.append(f"Many agents read ~/{SHARED_SKILLS}. For one that does not: foldmem install --print")
    return Reply(data, lines)


def _describe_use(hosts: list[Installer], fold: bool) -> list[str]:
    """Return what to tell the user about the hosts that have just been wired."""
    if not hosts:
        return []
    names = ", ".join(host.name for host in hosts)
    lines = [f"Restart {names} to use it. To check on it: foldmem doctor"]
    unhooked = ", ".join(host.name for host in hosts if not host.has_hooks)
    if unhooked:
        lines.append(f"There are tools but no hooks for {unhooked}. To bring in later sessions: foldmem import")
    if fold:
        lines += [f"Folding in {host.name}: {fold_setup.describe(host)}" for host in hosts if host.has_hooks]
    return lines


def _describe_project(call: Call) -> list[str]:
    """Return what the import has taught foldmem about the current project, and one thing to try."""
    from foldmem.cli.welcome import what_is_known

    learned, thing_to_try = what_is_known(call.memory)
    if not learned:
        return ["", "There was no history to import. After your next session, try: foldmem brief"]
    return ["", *learned, "", f"Now {thing_to_try}"]


def _approves_reading_tools(call: Call) -> bool:
    """Return whether hosts may run the read-only tools without asking. If no flag settles it, ask."""
    if call.no_approve:
        return False
    if call.yes:
        return True
    if call.dry_run:
        return False
    return agrees("Let the tools that only read memory run without asking?")


def _skill_changes(folders: list[Path], force: bool) -> list[Change]:
    changes = []
    for folder in dict.fromkeys(folders):
        changes += plan(skill_edit(folder, InstallOptions(installed=True), force))
    return changes


def _apply_changes(call: Call, changes: Sequence[Change]) -> tuple[dict[str, object], list[str]]:
    """Make the changes, unless this is a dry run, and return a reply's data and lines. At a terminal, ask first."""
    data: dict[str, object] = {
        "changes": [{"path": str(change.path), "verb": change.verb} for change in changes],
        "dry_run": call.dry_run,
    }
    if not changes:
        return data, ["Nothing needs changing."]
    if call.dry_run:
        return data, [f"Would {change.verb} {change.path}" for change in changes]
    if sys.stdin.isatty() and not call.yes:
        for change in changes:
            write(f"Will {change.verb} {change.path}", sys.stderr)
        confirm(call, "Go ahead?")

    backups = [str(path) for path in apply(changes)]
    data["backups"] = backups
    lines = [f"{change.verb.capitalize()}d {change.path}" for change in changes]  # Every verb ends in "e".
    lines += [f"Backup: {path}" for path in backups]
    return data, lines


def _import_history(call: Call, hosts: list[Installer]) -> Imported:
    from foldmem.transfer.import_files import ingest_history

    with progress_bar("Importing history") as progress:
        readers = [name for host in hosts for name in host.readers]
        imported = ingest_history(namespace_of(call.memory), readers, progress)
    return with_models_rules(call, imported)


def _manual_steps(hosts: list[Installer]) -> list[str]:
    """Return what the user must still do by hand, in the hosts that need anything."""
    steps = [host.left_to_do() for host in hosts]
    return [step for step in steps if step]


def _describe_check(check: HostReport, folding: str) -> list[str]:
    is_used = check.present or check.last_capture or check.last_error
    if check.problems:
        state = "needs attention"
    elif is_used:
        state = "ok"
    else:
        state = "not on this machine"
    lines = [f"{check.host}: {state}"]
    for path in check.wired:
        lines.append(f"  wired in {path}")
    if is_used and check.host not in HOOKED_HOSTS:
        lines.append("  it has no hooks, so its sessions come in with: foldmem import")
    elif is_used:
        for event, last in (("capture", check.last_capture), ("error", check.last_error)):
            details = f"{format_minute(last.at)}, {last.text}" if last else "none"
            lines.append(f"  last {event}: {details}")
        lines.append(f"  folding: {folding}")
    lines += [f"  {note}" for note in check.notes]
    return lines + _flagged(check.problems)


def _flagged(problems: list[str]) -> list[str]:
    return [f"  ! {problem}" for problem in problems]
