"""`sync`."""

import os

import foldmem
from foldmem.cli.command import Call, UsageError, command
from foldmem.cli.flags import flag, switch
from foldmem.cli.output import Reply, as_json, progress_bar, write
from foldmem.core.reports import Synced
from foldmem.core.text import counted, is_bare_word, quoted


@command(
    "foldmem sync ~/Dropbox/foldmem",
    flag("peer", "a folder, a git repository or a server (default: each one used before)", nargs="?", metavar="PEER"),
    switch("--all-namespaces --all", "every namespace, here and there (default: only this one)"),
    flag("--token", "for a server; it is remembered (default: FOLDMEM_TOKEN)"),
    flag("--as", "this namespace's name on the server, if it is not recognised", dest="name", metavar="NAME"),
    switch("--again", "send everything again, as to a server that was restored from a backup"),
    switch("--list", "show what this namespace is synced with"),
    switch("--drop", "forget that peer, and its token"),
)
def sync(call: Call) -> Reply:
    """Exchange memory with other machines."""
    memory = call.memory
    if call.list:
        return Reply(memory.peers(), memory.peers() or f"Namespace {memory.namespace} is not synced with anything.")
    if call.peer is None and (call.drop or call.all_namespaces or call.token or call.name):
        raise UsageError("give the folder, git repository or server, as in: foldmem sync ~/Dropbox/foldmem")
    if call.drop:
        memory.drop_peer(call.peer)
        return Reply(memory.peers(), f"Namespace {memory.namespace} is no longer synced with {call.peer}.")
    if call.peer and is_bare_word(call.peer) and not os.path.exists(call.peer):
        raise UsageError(
            f"there is no folder {quoted(call.peer)}. To make it, write ./ before it. To see the peers: --list"
        )
    token = call.token or os.environ.get("FOLDMEM_TOKEN")
    with progress_bar("Syncing") as progress:
        done = memory.sync(
            call.peer,
            all_namespaces=call.all_namespaces,
            token=token,
            name=call.name,
            again=call.again,
            progress=progress,
        )
    told = (report for report in done if report.sent or report.received or not report.problems)
    lines = [line for report in told for line in _described(report)]
    if problems := list(dict.fromkeys(problem for report in done for problem in report.problems)):
        if call.json or lines:
            write(as_json(done) if call.json else "\n".join(lines))
        raise foldmem.FoldmemError("\nfoldmem: ".join(problems[:10]))
    return Reply(done, lines or "There is nothing to sync.")


def _described(report: Synced) -> list[str]:
    def listed(counts: dict[str, int]) -> str:
        return ", ".join(counted(number, noun) for noun, number in counts.items()) or "nothing"

    return [
        f"Synced {report.namespace} with {report.peer}",
        f"  received  {listed(report.received)}",
        f"  sent      {listed(report.sent)}",
        *(f"A session went on in two places. Its other branch is {name}." for name in report.branches),
        *(f"Two facts compete. See: foldmem tickets show {ticket}" for ticket in report.conflicts),
        *report.notices,
    ]
