"""Commands that look after the store: `erase`, `prune`, `gc`, `repair` and `namespaces`."""

from collections.abc import Callable, Sequence
from functools import partial

import foldmem
from foldmem.cli.command import Call, UsageError, command
from foldmem.cli.flags import DRY_RUN, PAGE, YES, flag, number, positional, switch
from foldmem.cli.output import Reply, byte_size, table
from foldmem.cli.stdin import confirm
from foldmem.core.errors import NotFound
from foldmem.core.reports import Namespace, Removed
from foldmem.core.text import counted
from foldmem.machine import settings
from foldmem.transfer import namespaces

MAX_FORMER_PATHS = 2

MAX_IDS_LISTED = 20


@command(
    'foldmem erase --matching "Ana Ferreira" --dry-run',
    positional("handle", "a fold's handle, or the id of a turn, note, fact, ticket or task", nargs="?", metavar="ID"),
    flag("--session", "a session and its sub-agents, except turns that another shares", metavar="NAME"),
    flag(
        "--matching", "every turn, note, fact or other record that holds this text, in any letter case", metavar="TEXT"
    ),
    switch("--secrets", "only the secrets that redaction now finds, in every namespace unless one is given"),
    DRY_RUN,
    YES,
)
def erase(call: Call) -> Reply:
    """Remove text for good, from the log and all that derives from it."""
    targets = [target for target in (call.handle, call.session, call.matching) if target is not None]
    if len(targets) != (0 if call.secrets else 1):
        raise UsageError("give one of ID, --session, --matching and --secrets. See: foldmem erase --help")
    if call.namespace and call.memory.namespace not in _namespaces_by_name(call):
        raise _no_such_namespace(call.namespace)
    if call.secrets:
        return _erase_secrets(call)

    remove = partial(call.memory.erase, call.handle, session=call.session, matching=call.matching)
    removed = _remove_if_confirmed(call, "Erase", remove)
    lines = _describe_removal(call, "Erase", removed)
    if removed.turns or removed.others or removed.copies:
        lines.append("Out of reach, and may hold the text still:")
        lines += [f"  {copy}" for copy in removed.copies]
        lines.append("  any other export or backup, and an agent's own transcripts")
    return Reply(removed._asdict() | {"dry_run": call.dry_run}, lines)


def _erase_secrets(call: Call) -> Reply:
    remove = partial(call.memory.erase_secrets, all_namespaces=not call.namespace)
    removed = _remove_if_confirmed(call, "Redact secrets in", remove)
    if not removed.turns and not removed.others:
        lines = ["Found no secret in the store."]
    elif call.dry_run:
        lines = [f"Would redact secrets in {_amount(removed)}.", *_listed_turns(removed)]
    else:
        lines = [f"Redacted secrets in {_amount(removed)}. Change those secrets too."]
    if removed.copies:
        lines.append("These may hold a secret still, and are never edited:")
        lines += [f"  {copy}" for copy in removed.copies]
    return Reply(removed._asdict() | {"dry_run": call.dry_run}, lines)


@command(
    "foldmem prune --keep-days 365 --dry-run",
    number("--keep-days", "turns older than this many days lose their text", required=True),
    DRY_RUN,
    YES,
)
def prune(call: Call) -> Reply:
    """Remove the text of old turns, except those that are cited."""
    removed = _remove_if_confirmed(call, "Prune", partial(call.memory.prune, call.keep_days))
    return Reply(removed._asdict() | {"dry_run": call.dry_run}, _describe_removal(call, "Prune", removed))


@command("foldmem gc", DRY_RUN, YES)
def gc(call: Call) -> Reply:
    """Drop idle caches and give free space back. No memory is lost, so it does not ask."""
    collected = call.memory.gc(dry_run=call.dry_run)
    verb = "Would drop" if call.dry_run else "Dropped"
    attachments = counted(collected.attachments, "unused attachment")
    windows = counted(collected.windows, "idle window")
    return Reply(collected, f"{verb} {attachments} and {windows}, freeing {byte_size(collected.bytes_freed)}.")


@command("foldmem repair")
def repair(call: Call) -> Reply:
    """Back up the store, check it, and rebuild every index from the log."""
    from foldmem.maintenance.repair import repair_store

    repaired = repair_store(settings.load())  # Not through `Memory`, since the store may be too damaged to open.
    lines = []
    if repaired.backup:
        lines.append(f"Backed up to {repaired.backup}")
    for problem in repaired.problems:
        lines.append(f"Fixed: {problem}")
    if not repaired.problems:
        lines.append("The integrity check found nothing wrong.")
    turns = counted(repaired.turns, "turn")
    lines.append(f"Rebuilt the indexes of {turns}. If you search by meaning: foldmem index --semantic")
    return Reply(repaired, lines)


@command("foldmem namespaces list", PAGE)
def namespaces_list(call: Call) -> Reply:
    """List the namespaces. A star marks the current one."""
    data = []
    rows = []
    for namespace in call.memory.namespaces():
        is_current = namespace.name == call.memory.namespace
        data.append(namespace._asdict() | {"current": is_current})
        star = "*" if is_current else " "
        aliases = _known_as(namespace.aliases)
        rows.append([f"{star} {namespace.name}", namespace.sessions, f"{namespace.turns:,}", aliases])
    if not rows:
        return Reply(data, "The store is empty.")
    return Reply(data, table(rows, header=("  NAMESPACE", "SESSIONS", "TURNS", "KNOWN AS")))


def _known_as(aliases: Sequence[str]) -> str:
    """Return a namespace's aliases. Of its former paths, which a team's history has by the dozen, only the number."""
    shown = [alias for alias in aliases if not alias.startswith("former-path:")]
    if len(aliases) - len(shown) <= MAX_FORMER_PATHS:
        return " ".join(aliases)
    return " ".join([*shown, f"({len(aliases) - len(shown)} former paths: see --json)"])


@command(
    "foldmem namespaces merge shop-old shop",
    positional("source", "the namespace to empty"),
    positional("target", "the one that receives it (default: the current one)", nargs="?"),
    DRY_RUN,
    YES,
)
def namespaces_merge(call: Call) -> Reply:
    """Move everything from one namespace into another."""
    known = _namespaces_by_name(call)
    for name in (call.source, call.target):
        if name and name not in known:
            raise _no_such_namespace(name)
    target = call.memory
    if call.target:
        target = call.stack.enter_context(foldmem.open(namespace=call.target))
    namespaces.check(call.source, target.namespace)

    source = known[call.source]
    what = f"{source.name} ({counted(source.turns, 'turn')}, and all its other memory) into {target.namespace}"
    if call.dry_run:
        return Reply(source, f"Would merge {what}. Whatever either has erased would be erased in both.")
    confirm(call, f"Merge {what}? Whatever either has erased is erased in both. This cannot be undone.")
    merged = target.merge(call.source)
    lines = [f"Skipped {reason}" for reason in merged.skipped]
    lines += merged.notices
    lines.append(f"Merged {what}. A code index is not carried over: foldmem index")
    return Reply(merged, lines)


def _namespaces_by_name(call: Call) -> dict[str, Namespace]:
    return {namespace.name: namespace for namespace in call.memory.namespaces()}


def _no_such_namespace(name: str) -> NotFound:
    return NotFound(f"there is no namespace {name}. See: foldmem namespaces list")


def _remove_if_confirmed(call: Call, verb: str, remove: Callable[..., Removed]) -> Removed:
    """Call `remove`. Without --dry-run or --yes, first find out how much would go, and ask."""
    if call.dry_run or call.yes:
        return remove(dry_run=call.dry_run)
    preview = remove(dry_run=True)
    if not preview.turns and not preview.others:
        return preview
    confirm(call, f"{verb} {_amount(preview)}? This cannot be undone.")
    return remove(dry_run=False)


def _describe_removal(call: Call, verb: str, removed: Removed) -> list[str]:
    """Say what was removed and what was kept. For a dry run, also list the turns that would go."""
    if call.dry_run:
        lines = [f"Would {verb.lower()} {_amount(removed)}.", *_listed_turns(removed)]
    else:
        lines = [f"{verb}d {_amount(removed)}."]
    if removed.spared:
        lines.append(f"Spared: {counted(removed.spared, 'turn')}, shared with another session or cited.")
    return lines


def _listed_turns(removed: Removed) -> list[str]:
    lines = [f"  {turn_id}" for turn_id in removed.turns[:MAX_IDS_LISTED]]
    unlisted = len(removed.turns) - MAX_IDS_LISTED
    if unlisted > 0:
        lines.append(f"  and {unlisted:,} more")
    return lines


def _amount(removed: Removed) -> str:
    return " and ".join([counted(len(removed.turns), "turn"), *removed.others[:MAX_IDS_LISTED]])
