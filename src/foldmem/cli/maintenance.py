"""Looking after the store: erase, prune, gc, repair and namespaces."""

from collections.abc import Callable
from functools import partial

import foldmem
from foldmem.cli.command import Call, UsageError, command
from foldmem.cli.flags import DRY_RUN, PAGE, YES, flag, number
from foldmem.cli.output import Reply, byte_size, table
from foldmem.cli.stdin import confirm
from foldmem.core.reports import Removed
from foldmem.core.text import counted
from foldmem.transfer import namespaces

LISTED = 20


@command(
    'foldmem erase --matching "Ana Ferreira" --dry-run',
    flag("handle", "a fold's handle, or the id of a turn, note, fact, ticket or task", nargs="?", metavar="ID"),
    flag("--session", "a session and its sub-agents, except turns that another shares", metavar="NAME"),
    flag(
        "--matching", "every turn, note, fact or other record that holds this text, in any letter case", metavar="TEXT"
    ),
    DRY_RUN,
    YES,
)
def erase(call: Call) -> Reply:
    """Remove text for good, from the log and all that derives from it."""
    if [call.handle, call.session, call.matching].count(None) != 2:
        raise UsageError("give one of ID, --session and --matching. See: foldmem erase --help")
    if call.namespace and call.memory.namespace not in (each.name for each in call.memory.namespaces()):
        raise foldmem.NotFound(f"there is no namespace {call.namespace}. See: foldmem namespaces list")
    return _removal(
        call, "Erase", partial(call.memory.erase, call.handle, session=call.session, matching=call.matching)
    )


@command(
    "foldmem prune --keep-days 365 --dry-run",
    number("--keep-days", "turns older than this many days lose their text", required=True),
    DRY_RUN,
    YES,
)
def prune(call: Call) -> Reply:
    """Remove the text of old turns, except those that are cited."""
    return _removal(call, "Prune", partial(call.memory.prune, call.keep_days))


@command("foldmem gc", DRY_RUN, YES)
def gc(call: Call) -> Reply:
    """Drop idle caches and give free space back. No memory is lost, so it does not ask."""
    done = call.memory.gc(dry_run=call.dry_run)
    what = f"{counted(done.attachments, 'unused attachment')} and {counted(done.windows, 'idle window')}"
    return Reply(done, f"{'Would drop' if call.dry_run else 'Dropped'} {what}, freeing {byte_size(done.bytes_freed)}.")


@command("foldmem repair")
def repair(call: Call) -> Reply:
    """Back up the store, check it, and rebuild every index from the log."""
    done = call.memory.repair()
    found = [f"Fixed: {problem}" for problem in done.problems] or ["The integrity check found nothing wrong."]
    return Reply(
        done,
        [
            *([f"Backed up to {done.backup}"] if done.backup else []),
            *found,
            f"Rebuilt the indexes of {counted(done.turns, 'turn')}. If you search by meaning: foldmem index --semantic",
        ],
    )


@command("foldmem namespaces list", PAGE)
def namespaces_list(call: Call) -> Reply:
    """List the namespaces. A star marks the current one."""
    found, current = call.memory.namespaces(), call.memory.namespace
    rows = [
        (
            f"{'*' if each.name == current else ' '} {each.name}",
            each.sessions,
            f"{each.turns:,}",
            " ".join(each.aliases),
        )
        for each in found
    ]
    lines = table([("  NAMESPACE", "SESSIONS", "TURNS", "KNOWN AS"), *rows]) if rows else "The store is empty."
    return Reply([each._asdict() | {"current": each.name == current} for each in found], lines)


@command(
    "foldmem namespaces merge shop-old shop",
    flag("source", "the namespace to empty", metavar="SOURCE"),
    flag("target", "the one that receives it (default: the current one)", nargs="?", metavar="TARGET"),
    DRY_RUN,
    YES,
)
def namespaces_merge(call: Call) -> Reply:
    """Move everything from one namespace into another."""
    known = {each.name: each for each in call.memory.namespaces()}
    for name in filter(None, (call.source, call.target)):
        if name not in known:
            raise foldmem.NotFound(f"there is no namespace {name}. See: foldmem namespaces list")
    target = call.stack.enter_context(foldmem.open(namespace=call.target)) if call.target else call.memory
    namespaces.check(call.source, target.namespace)
    what = (
        f"{call.source} ({counted(known[call.source].turns, 'turn')}, and all its other memory) into {target.namespace}"
    )
    if call.dry_run:
        return Reply(known[call.source], f"Would merge {what}.")
    confirm(call, f"Merge {what}? This cannot be undone.")
    done = target.merge(call.source)
    told = [*(f"Skipped {reason}" for reason in done.skipped), *done.notices]
    return Reply(done, [*told, f"Merged {what}. A code index is not carried over: foldmem index"])


def _removal(call: Call, verb: str, remove: Callable[..., Removed]) -> Reply:
    done = remove(dry_run=call.dry_run or not call.yes)
    if not (call.dry_run or call.yes) and (done.turns or done.others):
        confirm(call, f"{verb} {_amount(done)}? This cannot be undone.")
        done = remove()
    lines = [f"Would {verb.lower()} {_amount(done)}." if call.dry_run else f"{verb}d {_amount(done)}."]
    lines += [f"  {turn_id}" for turn_id in done.turns[:LISTED] if call.dry_run]
    lines += [f"  and {len(done.turns) - LISTED:,} more"] * (call.dry_run and len(done.turns) > LISTED)
    lines += [f"Spared: {counted(done.spared, 'turn')}, shared with another session or cited."] * bool(done.spared)
    if verb == "Erase" and (done.turns or done.others or done.copies):
        places = [*done.copies, "any other export or backup, and an agent's own transcripts"]
        lines += ["Out of reach, and may hold the text still:", *(f"  {place}" for place in places)]
    return Reply(done._asdict() | {"dry_run": call.dry_run}, lines)


def _amount(removed: Removed) -> str:
    return " and ".join([counted(len(removed.turns), "turn"), *removed.others[:LISTED]])
