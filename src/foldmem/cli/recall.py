"""Commands that find things again: `search`, `context` and `index`."""

from typing import TYPE_CHECKING, Any

from foldmem.cli.command import Call, UsageError, command
from foldmem.cli.flags import PAGE, MainText, checked, flag, number, switch
from foldmem.cli.output import Reply, progress_bar
from foldmem.core.fields import as_role
from foldmem.core.text import counted
from foldmem.core.times import now
from foldmem.display.pages import reframed
from foldmem.display.text import format_hits
from foldmem.readers.registry import agent_named
from foldmem.recall.search import kinds_named, outcome_named, time_bound

if TYPE_CHECKING:  # Loading the reports would slow every `search`.
    from foldmem.core.reports import Indexed


def _check_kind(kind: str) -> None:
    kinds_named([kind])


def _check_time(text: str) -> None:
    time_bound(text, now(), 0)


FILTERS = (
    flag("--session", "only this session", metavar="NAME"),
    checked("--host", "only sessions of this host, such as codex", agent_named),
    checked("--role", "only turns of this role: user, assistant, system or tool", as_role),
    checked("--kind", "only turn, code, note or fact; may be repeated", _check_kind, action="append"),
    flag("--file", "only tool calls that read or changed this file or folder, and their results", metavar="PATH"),
    checked("--outcome", "only tool calls that passed, failed, were refused or interrupted", outcome_named),
    checked("--since", "from this date, time or age, such as 2026-03-01 or 7d", _check_time, metavar="TIME"),
    checked("--until", "up to and including this date, time or age", _check_time, metavar="TIME"),
    switch("--all-namespaces --all", "in every namespace"),
)


@command(
    'foldmem search "auth flow" --since 30d',
    MainText(
        "query", 'any text; a "quoted phrase" matches exactly; beside a filter, none lists the newest', required=False
    ),
    number("--limit", "at most this many hits", minimum=1, default=10),
    *FILTERS,
    PAGE,
)
def search(call: Call) -> Reply:
    """Find turns, code, notes and facts, the best match first."""
    filters = _filters(call)
    if call.query is None and not any(value for name, value in filters.items() if name != "all_namespaces"):
        raise UsageError("give the query once, in quotes, or a filter. See: foldmem search --help")
    hits = call.memory.search(call.query or "", call.limit, **filters)
    return Reply(hits, format_hits(hits, call.all_namespaces) or _no_match(call))


@command(
    'foldmem context "why did we keep the old flow?" --budget 2000',
    MainText("query", "the question"),
    number("--budget", "at most this many tokens", minimum=1, default=2_000),
    *FILTERS,
    PAGE,
)
def context(call: Call) -> Reply:
    """Print the best exact passages for a question, within a budget."""
    pack = call.memory.context(call.query, call.budget, **_filters(call))
    if pack.text:
        return Reply(pack, reframed(pack.text))
    with_default_budget = call.memory.context(call.query, **_filters(call))
    if with_default_budget.text:
        return Reply(pack, "No match fits the budget. Give a larger one.")
    return Reply(pack, _no_match(call))


@command(
    "foldmem index --path src",
    MainText("path", "a folder or a file (default: the whole repository)", required=False),
    number("--limit", "index at most this many files, and leave the rest for the next run"),
    switch("--semantic", "embed all that is stored, to find it by meaning too; reads files only if given a path"),
)
def index(call: Call) -> Reply:
    """Make the repository's files searchable. Only what has changed is indexed."""
    data = {}
    lines = []
    if call.path or not call.semantic:
        with progress_bar("Indexing") as progress:
            indexed = call.memory.index(call.path, limit=call.limit, progress=progress)
        data = indexed._asdict()
        lines = _describe_indexed(indexed)
    if call.semantic:
        with progress_bar("Embedding") as progress:
            embedded = call.memory.embed(progress=progress)
        data["embedded"] = embedded
        lines.append(f"Embedded {counted(embedded, 'passage')}.")
    return Reply(data, lines)


def _filters(call: Call) -> dict[str, Any]:
    return {
        "session": call.session,
        "host": call.host,
        "role": call.role,
        "kind": call.kind,
        "file": call.file,
        "outcome": call.outcome,
        "since": call.since,
        "until": call.until,
        "all_namespaces": call.all_namespaces,
    }


def _no_match(call: Call) -> str:
    if call.all_namespaces:
        return "Nothing matches."
    return f"Nothing in namespace {call.memory.namespace} matches. To look in the others, add: --all-namespaces"


def _describe_indexed(indexed: "Indexed") -> list[str]:
    others = f"{indexed.unchanged:,} unchanged, {indexed.removed:,} removed"
    if indexed.skipped:
        others += f", {indexed.skipped:,} skipped as empty, binary or too large"
    lines = [f"Indexed {counted(indexed.files, 'file')}: {others}."]
    if indexed.left:
        lines.append(f"{counted(indexed.left, 'file')} left. Run it again to go on.")
    return lines
