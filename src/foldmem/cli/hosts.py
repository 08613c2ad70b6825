"""Wiring hosts: `install`, `uninstall`, `skill-install`, `hook`, `mcp` and `doctor`."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from foldmem.cli.command import Call, command
from foldmem.cli.flags import flag, switch
from foldmem.cli.output import Reply, as_json, progress_bar, write
from foldmem.cli.stdin import agrees, confirm
from foldmem.cli.transfer import describe_import
from foldmem.core.errors import BadInput, FoldmemError, NotFound, StoreError
from foldmem.core.times import minute
from foldmem.hosts import config_edits, registry
from foldmem.hosts import doctor as checks
from foldmem.hosts import install as changes
from foldmem.hosts.config_edits import Host, Wish
from foldmem.hosts.install import Change
from foldmem.machine import extras
from foldmem.machine.repository import work_tree

WHICH = flag("hosts", f"any of {', '.join(registry.HOSTS)} (default: all that are here)", nargs="*", metavar="HOST")
ASKING = (
    switch("--dry-run", "say what would change, and change nothing"),
    switch("--yes -y", "answer yes to every question"),
)
HOME = flag("--home", "foldmem's home, for a host that does not pass FOLDMEM_HOME on", metavar="FOLDER")


@command(
    "foldmem install",
    WHICH,
    *ASKING,
    switch("--no-approve", "do not offer to let the tools that only read run without asking"),
    switch("--no-import", "leave the hosts' history for a later import"),
    switch("--print", "only print instructions to paste into any other agent's AGENTS.md"),
)
def install(call: Call) -> Reply:
    """Wire hooks, MCP and the skill into your agents, and import their history."""
    if call.print:
        return Reply({"text": (text := config_edits.instructions())}, text.rstrip())
    extras.require_lasting()
    hosts = _present(call)
    question = "Let the tools that only read memory run without asking?"
    wish = Wish(True, not call.no_approve and (call.yes or (not call.dry_run and agrees(question))))
    data, lines = _carried_out(call, [change for host in hosts for change in changes.for_host(host, wish)])
    if not (call.dry_run or call.no_import):
        try:
            with progress_bar("Importing history") as progress:
                history = [path for host in hosts for path in host.history()]
                data["imported"] = done = call.memory.ingest(*history, progress=progress)
        except FoldmemError as error:
            unimported = f"the hosts are wired, but their history is not imported: {error} Then run: foldmem import"
            _fail_after(call, data, lines, FoldmemError(unimported))
        lines += describe_import(done)
    data["left_to_do"] = steps = [step for host in hosts if (step := host.left_to_do())]
    restart = [f"Restart {', '.join(host.name for host in hosts)} to use it. To check on it: foldmem doctor"]
    return Reply(data, [*lines, *restart * (not call.dry_run), *(f"Left to you: {step}" for step in steps)])


@command("foldmem uninstall codex", WHICH, *ASKING)
def uninstall(call: Call) -> Reply:
    """Take foldmem's entries out of your agents' settings. The memory stays."""
    planned, failures = changes.removals(registry.chosen(call.hosts or list(registry.HOSTS)))
    data, lines = _carried_out(call, planned)
    if failures:
        _fail_after(call, data, lines if planned else [], BadInput("\n".join(failures)))
    return Reply(data, lines)


@command(
    "foldmem skill-install --project",
    WHICH,
    switch("--project", "into this repository, not for your user"),
    switch("--force", "replace a SKILL.md that you have made your own"),
    *ASKING,
)
def skill_install(call: Call) -> Reply:
    """Install only SKILL.md, which teaches an agent the commands."""
    top = Path(work_tree(os.getcwd()) or ".").absolute()
    folders = [top / host.project_skills if call.project else host.skills() for host in _present(call)]

    def plan(force: bool) -> list[Change]:
        return [change for folder in folders for change in changes.planned(changes.skill(folder, Wish(True), force))]

    data, lines = _carried_out(call, plan(call.force))
    kept = [] if call.dry_run else plan(force=True)
    return Reply(data, [*lines, *(f"Kept your own {change.path}. To replace it: --force" for change in kept)])


@command("foldmem hook claude-code", flag("host", f"one of {', '.join(registry.HOSTS)}", metavar="HOST"), HOME)
def hook(call: Call) -> None:
    """Take a host's event on standard input. Hosts run this; it always exits with 0."""
    from foldmem.hosts.hook import run

    run([call.host, *(["--home", call.home] if call.home else [])])


@command("foldmem mcp", HOME)
def mcp(call: Call) -> None:
    """Serve memory over MCP on standard input and output."""
    from foldmem.hosts.mcp import server

    if call.home:
        os.environ.setdefault("FOLDMEM_HOME", call.home)
    server(call.namespace).run()


@command("foldmem doctor")
def doctor(call: Call) -> Reply:
    """Show what is wired, the last capture and the last error of each host, and how to fix what is wrong."""
    store, is_usable = checks.check_store()
    hosts = [checks.check_host(host) for host in registry.HOSTS.values()]
    lines = [f"store: {'needs attention' if store else 'ok'}", *(f"  ! {problem}" for problem in store)]
    for each in hosts:
        is_used = each.present or each.last_capture or each.last_error
        lines.append(
            f"{each.host}: {'needs attention' if each.problems else 'ok' if is_used else 'not on this machine'}"
        )
        lines += [f"  wired in {path}" for path in each.wired]
        for what, logged in (("capture", each.last_capture), ("error", each.last_error)) if is_used else ():
            lines.append(f"  last {what}: {f'{minute(logged.at)} UTC, {logged.text}' if logged else 'none'}")
        lines += [f"  ! {problem}" for problem in each.problems]
    data = {"ok": not (store or any(each.problems for each in hosts)), "store": store, "hosts": hosts}
    if not is_usable:
        _fail_after(call, data, lines, StoreError("the store cannot be used. The report says why."))
    return Reply(data, lines)


def _fail_after(call: Call, data: object, lines: list[str], error: FoldmemError) -> NoReturn:
    for line in [as_json(data)] if call.json else lines:
        write(line)
    raise error


def _present(call: Call) -> list[Host]:
    if not (hosts := registry.chosen(call.hosts)):
        raise NotFound(
            f"found none of {', '.join(registry.HOSTS)}. Name one, or for another agent: foldmem install --print"
        )
    return hosts


def _carried_out(call: Call, planned: Sequence[Change]) -> tuple[dict[str, object], list[str]]:
    data: dict[str, object] = {
        "changes": [{"path": str(c.path), "verb": c.verb} for c in planned],
        "dry_run": call.dry_run,
    }
    if call.dry_run or not planned:
        return data, [f"Would {change.verb} {change.path}" for change in planned] or ["Nothing needs changing."]
    if sys.stdin.isatty() and not call.yes:
        write("\n".join(f"Will {change.verb} {change.path}" for change in planned), sys.stderr)
        confirm(call, "Go ahead?")
    data["backups"] = backups = list(map(str, changes.apply(planned)))
    return data, [*(f"{c.verb.capitalize()}d {c.path}" for c in planned), *(f"Backup: {path}" for path in backups)]
