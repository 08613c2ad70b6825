"""Working with an agent repo: `agent run`, `evolve` and `refresh`. Each acts as if it were started in that folder."""

import sys
from contextlib import chdir
from pathlib import Path
from typing import TYPE_CHECKING

from foldmem.cli.agent import COMMON, options
from foldmem.cli.agent_repos import REPO
from foldmem.cli.command import Call, UsageError, command
from foldmem.cli.flags import DRY_RUN, YES, flag, number
from foldmem.cli.output import Reply, as_json, write
from foldmem.cli.stdin import agrees
from foldmem.core.errors import FoldmemError
from foldmem.core.facts import Ticket
from foldmem.core.text import counted, one_line
from foldmem.machine.caller import calling_agent

if TYPE_CHECKING:
    from foldmem.builder.blueprint import Blueprint

HERE = Path()


@command(
    'foldmem agent run notes-team "Write the notes for 2.1" -m anthropic:claude-sonnet-5-5',
    flag("repo", "an agent repo, which is also the workspace", metavar="DIR", type=Path),
    flag("task", "what to do, in quotes", metavar="TASK"),
    *COMMON,
    number("--max-turns", "stop once the lead has made so many replies in one round (default: 60)", 1),
)
def agent_run(call: Call) -> Reply:
    """Run an agent or a team on foldmem's runtime, where code enforces the gates.

    The policy gate stops for a person even with --dangerously-skip-permissions.
    """
    import asyncio

    from foldmem.builder.memory_sync import mirror
    from foldmem.builder.running.team import Run
    from foldmem.cli.run_view import RoleWatcher, approver

    if not call.task.strip():
        raise UsageError("give a task. See: foldmem agent run --help")
    blueprint, watcher = _enter(call), RoleWatcher(verbose=call.verbose).tell
    run = Run(blueprint, call.model, watcher, call.max_turns, **options(call), memory=call.memory, approve=approver())
    mirror(call.memory, HERE)
    before = {ticket.id for ticket in call.memory.tickets()}
    outcome = asyncio.run(run.perform(call.task))
    tickets = [_settled(call, ticket) for ticket in call.memory.tickets() if ticket.id not in before]
    mirror(call.memory, HERE)
    reply = Reply(outcome._asdict() | {"tickets": tickets}, outcome.output)
    if outcome.status == "completed":
        return reply
    write(as_json(reply.data) if call.json else outcome.output, end="\n" * bool(call.json or outcome.output))
    said = one_line(" ".join(outcome.blockers), 1_000) or "It gave no reason."
    raise FoldmemError(f"{outcome.status.replace('_', ' ')}: {said}")


@command("foldmem agent evolve notes-team", REPO, DRY_RUN, YES)
def agent_evolve(call: Call) -> Reply:
    """Propose a diff from accepted tickets and failed checks, and apply it if you approve."""
    from foldmem.builder import evolve
    from foldmem.builder.memory_sync import mirror

    _enter(call)
    if not call.dry_run:
        mirror(call.memory, HERE)
    if not (files := evolve.proposal(call.memory, HERE)):
        return Reply({"diff": "", "applied": False}, "There is nothing new to learn from.")
    diff, agent = evolve.diff(HERE, files), calling_agent()
    if call.yes and agent:
        raise FoldmemError(f"this is for a person to approve, and {agent} is running it. Use a terminal of your own.")
    if not call.json:
        write(diff)
    applied = not (call.dry_run or agent) and (call.yes or (not call.json and agrees("Apply this?")))
    if applied:
        evolve.apply(HERE, files)
    said = f"Changed {counted(len(files), 'file')}." if applied else "Not applied. To apply it, add --yes."
    return Reply({"diff": diff, "applied": applied}, said)


@command("foldmem agent refresh notes-team", REPO)
def agent_refresh(call: Call) -> Reply:
    """Read the watched sources again, file a ticket for each change, and bring the memory files up to date."""
    from foldmem.builder.memory_sync import mirror
    from foldmem.builder.refresh import refresh

    readings = [refresh(call.memory, HERE, source) for source in _enter(call).watch]
    taken, written = mirror(call.memory, HERE)
    lines = [
        f"{each.source}: {'read for the first time' if each.state == 'new' else each.state}"
        + f", {each.detail}" * bool(each.detail)
        + f". Filed {each.ticket}; see: foldmem unfold {each.diff}" * bool(each.ticket)
        for each in readings
    ]
    lines += [f"Memory: {counted(taken, 'ticket')} read from the repo, {written:,} written to it."]
    reply = Reply({"sources": readings, "read": taken, "written": written}, lines)
    if failed := sum(each.state == "failed" for each in readings):
        write(as_json(reply.data) if call.json else "\n".join(lines))
        raise FoldmemError(f"{counted(failed, 'source')} could not be read.")
    return reply


def _enter(call: Call) -> "Blueprint":
    """The folder decides the namespace, and where a ticket's evidence is looked for."""
    from foldmem.builder import source

    blueprint = source.of_repo(call.repo)
    call.stack.enter_context(chdir(call.repo))
    return blueprint


def _settled(call: Call, ticket: Ticket) -> Ticket:
    """Shared memory waits for a person, who is asked if there is one."""
    from foldmem.display.text import of_ticket

    said = one_line(ticket.text, 2_000)
    may_ask = ticket.live and ticket.scope == "team_memory" and not calling_agent()
    if may_ask and agrees(f"{ticket.agent} proposes for the team's memory: {said}\nAccept it?"):
        ticket = call.memory.accept(ticket.id)
    write(f"Memory: {one_line(said, 160)}\n  {of_ticket(ticket)}", sys.stderr)
    return ticket
