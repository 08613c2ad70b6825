"""Commands that use an agent repo, as if they were started in its folder: `agent run`, `evolve` and `refresh`."""

import asyncio
import sys
from contextlib import chdir
from pathlib import Path
from typing import TYPE_CHECKING

from foldmem.cli.agent import AGENT_FLAGS, agent_options
from foldmem.cli.agent_repos import REPO
from foldmem.cli.command import Call, UsageError, command
from foldmem.cli.flags import DRY_RUN, YES, number, positional
from foldmem.cli.output import Reply, write
from foldmem.cli.stdin import agrees
from foldmem.core.errors import FoldmemError
from foldmem.core.facts import Ticket
from foldmem.core.text import counted, one_line
from foldmem.display.text import format_verdict
from foldmem.machine.caller import calling_agent

if TYPE_CHECKING:
    from foldmem.builder.blueprint import Blueprint
    from foldmem.builder.refresh import SourceStatus

HERE = Path()  # The repo, once `_enter_repo` has made it the working directory.

BLOCKERS_BYTES = 1_000  # How much is printed of the reasons why a run did not complete.
PROPOSAL_BYTES = 2_000  # How much of a proposed fact is shown to the person who decides on it.
PROPOSAL_SUMMARY_BYTES = 160  # How much of it is repeated beside the verdict.


@command(
    'foldmem agent run notes-team "Write the notes for 2.1" -m anthropic:claude-sonnet-5-5',
    positional("repo", "an agent repo, which is also the workspace", metavar="DIR", type=Path),
    positional("task", "what to do, in quotes"),
    *AGENT_FLAGS,
    number("--max-turns", "stop once the lead has made so many replies in one round (default: 60)", minimum=1),
)
def agent_run(call: Call) -> Reply:
    """Run an agent or a team on foldmem's runtime, where code enforces the gates.

    The policy gate stops for a person even with --dangerously-skip-permissions.
    """
    from foldmem.builder.memory_sync import sync_with_repo
    from foldmem.builder.running.team import Run
    from foldmem.cli.run_view import TeamView, approver

    if not call.task.strip():
        raise UsageError("give a task. See: foldmem agent run --help")
    blueprint = _enter_repo(call)
    on_event = TeamView(verbose=call.verbose).show_role_event
    options = agent_options(call)
    run = Run(blueprint, call.model, on_event, call.max_turns, **options, memory=call.memory, approve=approver())

    sync_with_repo(call.memory, HERE)
    earlier_tickets = {ticket.id for ticket in call.memory.tickets()}
    outcome = asyncio.run(run.perform(call.task))
    new_tickets = []
    for ticket in call.memory.tickets():
        if ticket.id not in earlier_tickets:
            new_tickets.append(_review(call, ticket))
    sync_with_repo(call.memory, HERE)

    data = outcome._asdict() | {"tickets": new_tickets}
    if outcome.status == "completed":
        return Reply(data, outcome.output)
    call.report(data, [outcome.output] if outcome.output else [])
    reason = one_line(" ".join(outcome.blockers), BLOCKERS_BYTES) or "It gave no reason."
    raise FoldmemError(f"{outcome.status.replace('_', ' ')}: {reason}")


@command("foldmem agent evolve notes-team", REPO, DRY_RUN, YES)
def agent_evolve(call: Call) -> Reply:
    """Propose a diff from accepted tickets and failed checks, and apply it if you approve."""
    from foldmem.builder import evolve
    from foldmem.builder.memory_sync import sync_with_repo

    _enter_repo(call)
    if not call.dry_run:
        sync_with_repo(call.memory, HERE)
    files = evolve.propose_changes(call.memory, HERE)
    if not files:
        return Reply({"diff": "", "applied": False}, "There is nothing new to learn from.")

    diff = evolve.diff(HERE, files)
    agent = calling_agent()
    if call.yes and agent:
        raise FoldmemError(f"this is for a person to approve, and {agent} is running it. Use a terminal of your own.")
    if not call.json:
        write(diff)
    if not _approves_diff(call):
        return Reply({"diff": diff, "applied": False}, "Not applied. To apply it, add --yes.")
    evolve.apply(HERE, files)
    return Reply({"diff": diff, "applied": True}, f"Changed {counted(len(files), 'file')}.")


@command("foldmem agent refresh notes-team", REPO)
def agent_refresh(call: Call) -> Reply:
    """Read the watched sources again, file a ticket for each change, and bring the memory files up to date."""
    from foldmem.builder.memory_sync import sync_with_repo
    from foldmem.builder.refresh import refresh

    blueprint = _enter_repo(call)
    statuses = [refresh(call.memory, HERE, source) for source in blueprint.watch]
    read, written = sync_with_repo(call.memory, HERE)

    data = {"sources": statuses, "read": read, "written": written}
    lines = [_describe_source(status) for status in statuses]
    lines.append(f"Memory: {counted(read, 'ticket')} read from the repo, {written:,} written to it.")
    failed = [status for status in statuses if status.state == "failed"]
    if failed:
        call.report(data, lines)
        raise FoldmemError(f"{counted(len(failed), 'source')} could not be read.")
    return Reply(data, lines)


def _enter_repo(call: Call) -> "Blueprint":
    """Make the repo the working directory until the command ends, and return its blueprint.

    The directory decides the namespace, and where a ticket's evidence is looked for.
    """
    from foldmem.builder import source

    blueprint = source.read_from_repo(call.repo)
    call.stack.enter_context(chdir(call.repo))
    return blueprint


def _review(call: Call, ticket: Ticket) -> Ticket:
    """Report a ticket that the run filed, and return it as it then stands.

    One for the team's memory waits for a person, who is asked now if there is one.
    """
    proposal = one_line(ticket.text, PROPOSAL_BYTES)
    should_ask = ticket.live and ticket.scope == "team_memory" and not calling_agent()
    if should_ask and agrees(f"{ticket.agent} proposes for the team's memory: {proposal}\nAccept it?"):
        ticket = call.memory.accept(ticket.id)
    write(f"Memory: {one_line(proposal, PROPOSAL_SUMMARY_BYTES)}\n  {format_verdict(ticket)}", sys.stderr)
    return ticket


def _approves_diff(call: Call) -> bool:
    """Return whether a person approves the diff, by --yes or by an answer at the terminal."""
    if call.dry_run or calling_agent():
        return False
    if call.yes:
        return True
    if call.json:  # The diff has not been shown.
        return False
    return agrees("Apply this?")


def _describe_source(status: "SourceStatus") -> str:
    state = "read for the first time" if status.state == "new" else status.state
    line = f"{status.source}: {state}"
    if status.detail:
        line += f", {status.detail}"
    if status.ticket:
        line += f". Filed {status.ticket}; see: foldmem unfold {status.diff}"
    return line
