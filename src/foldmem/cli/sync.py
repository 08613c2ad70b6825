"""The `sync` command: exchange memory with other machines, through a folder, a git repository or a server."""

import os

from foldmem.cli.command import Call, UsageError, command
from foldmem.cli.flags import flag, positional, switch
from foldmem.cli.output import Reply, each_counted, progress_bar
from foldmem.core.errors import FoldmemError
from foldmem.core.reports import Synced
from foldmem.core.text import is_bare_word, quoted
from foldmem.sync.locations import is_server

MAX_PROBLEMS_LISTED = 10


@command(
    "foldmem sync ~/Dropbox/foldmem",
    positional("peer", "a folder, a git repository or a server (default: each one used before)", nargs="?"),
    switch("--all-namespaces --all", "every namespace, here and there (default: only this one)"),
    flag("--token", "for a server; it is remembered (default: FOLDMEM_TOKEN)"),
    flag("--key", "encrypt a folder or repository with this shared key; it is remembered (default: FOLDMEM_SYNC_KEY)"),
    flag("--as", "this namespace's name on the server, if it is not recognised", dest="name", metavar="NAME"),
    switch("--again", "send everything again, as to a server that was restored from a backup"),
    switch("--list", "show what this namespace is synced with"),
    switch("--drop", "forget that peer, and its token or key"),
)
def sync(call: Call) -> Reply:
    """Exchange memory with other machines."""
    memory = call.memory
    if call.list:
        peers = memory.peers()
        return Reply(peers, peers or f"Namespace {memory.namespace} is not synced with anything.")
    needs_peer = call.drop or call.all_namespaces or call.token or call.name or call.key is not None
    if needs_peer and call.peer is None:
        raise UsageError("give the folder, git repository or server, as in: foldmem sync ~/Dropbox/foldmem")
    if call.drop:
        memory.drop_peer(call.peer)
        return Reply(memory.peers(), f"Namespace {memory.namespace} is no longer synced with {call.peer}.")
    if call.peer and is_bare_word(call.peer) and not os.path.exists(call.peer):
        raise UsageError(
            f"there is no folder {quoted(call.peer)}. To make it, write ./ before it. To see the peers: --list"
        )
    return _exchange(call)


def _exchange(call: Call) -> Reply:
    """Sync and report it. If there were problems, report what did get through, and then fail."""
    with progress_bar("Syncing") as progress:
        reports = call.memory.sync(
            call.peer,
            all_namespaces=call.all_namespaces,
            token=call.token or os.environ.get("FOLDMEM_TOKEN"),
            name=call.name,
            key=_key(call),
            again=call.again,
            progress=progress,
        )
    lines = []
    problems = []
    for report in reports:
        problems += report.problems
        if report.sent or report.received or not report.problems:
            lines += _describe(report)
    if problems:
        call.report(reports, lines)
        distinct = list(dict.fromkeys(problems))
        raise FoldmemError("\nfoldmem: ".join(distinct[:MAX_PROBLEMS_LISTED]))
    return Reply(reports, lines or "There is nothing to sync.")


def _key(call: Call) -> str | None:
    """Return the key that was given. One in the environment may be meant for another peer, so a server ignores it."""
    if call.key is not None or call.peer is None or is_server(call.peer):
        given: str | None = call.key
        return given
    return os.environ.get("FOLDMEM_SYNC_KEY") or None


def _describe(report: Synced) -> list[str]:
    lines = [
        f"Synced {report.namespace} with {report.peer}",
        f"  received  {', '.join(each_counted(report.received)) or 'nothing'}",
        f"  sent      {', '.join(each_counted(report.sent)) or 'nothing'}",
    ]
    for name in report.branches:
        lines.append(f"A session went on in two places. Its other branch is {name}.")
    for ticket_id in report.conflicts:
        lines.append(f"Two facts compete. See: foldmem tickets show {ticket_id}")
    return lines + report.notices
