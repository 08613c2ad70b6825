"""Commands that show how full the window is and how the store is doing: `status` and `budget`."""

import sys
from datetime import tzinfo

from foldmem.cli.command import Call, command
from foldmem.cli.flags import BUDGET, SESSION
from foldmem.cli.output import Reply, byte_size, table
from foldmem.core.reports import Budget, Status
from foldmem.core.text import counted
from foldmem.core.times import format_minute
from foldmem.folding.report import Folded, folded_in_host

BAR_WIDTH = 30


@command("foldmem status --json", SESSION, BUDGET)
def status(call: Call) -> Reply:
    """Show the window's use of its budget, the store's sizes, and any warnings."""
    report = call.memory.status(call.session, budget=call.budget)
    data = report.window._asdict() | report._asdict()
    del data["window"]  # Its fields are at the top level.
    rows = _window_rows(report.window)
    folded = folded_in_host(call.open_namespace, report.window.session) if report.window.session else None
    if folded:
        data["folded"] = folded
        rows += _folded_rows(folded, call.open_namespace.settings.zone)
    return Reply(data, table(rows + _store_rows(report)))


@command("foldmem budget --budget 32000", SESSION, BUDGET)
def budget(call: Call) -> Reply:
    """Show the window's use of its budget, and when the next fold comes."""
    window = call.memory.status(call.session, budget=call.budget).window
    rows = _window_rows(window)
    rows.append(("Next fold", _next_fold(window)))
    return Reply(window, table(rows))


def _window_rows(window: Budget) -> list[tuple[str, str]]:
    return [
        ("Session", _session(window)),
        ("Window", _usage(window)),
        ("Confidence", window.confidence),
        ("Model", _model(window)),
    ]


def _folded_rows(folded: Folded, zone: tzinfo) -> list[tuple[str, str]]:
    size = f"{counted(folded.turns, 'turn')} ({counted(folded.tokens, 'token')})"
    when = f"{counted(folded.folds, 'time')}, last at {format_minute(folded.last_at, zone)}"
    return [("Folded", f"{size} inside the host: {when}"), ("Unfolded", counted(folded.unfolds, "time"))]


def _session(window: Budget) -> str:
    if not window.session:
        return "none is open"
    turns = f"{window.turns_in_window:,} of {counted(window.turns_in_session, 'turn')}"
    if window.host:  # Its folds are the host's, and have a row of their own.
        return f"{window.session}: {turns} in the window"
    return f"{window.session}: {turns} in the window, {counted(window.folds_in_window, 'fold')}"


def _usage(window: Budget) -> str:
    text = f"{window.tokens:,} of {window.budget:,} tokens ({window.window_pct}%)"
    if window.host:
        text += f", as {window.host} reports"
    if not sys.stdout.isatty():
        return text
    filled = round(BAR_WIDTH * window.window_pct / 100)
    bar = ("█" * filled).ljust(BAR_WIDTH, "░")
    return f"{bar} {text}"


def _model(window: Budget) -> str:
    details = [window.model or "not set"]
    if window.context_size:
        details.append(f"context {window.context_size:,} tokens")
    else:
        details.append("context size unknown")
    if window.throttled:
        details.append(f"throttled to {window.budget:,}")
    return ", ".join(details)


def _next_fold(window: Budget) -> str:
    if window.host:
        return f"up to {window.host}"
    tokens_left = max(0, window.folds_at - window.tokens)
    return f"after about {counted(tokens_left, 'more token')}, when the window passes {window.folds_at:,}"


def _store_rows(report: Status) -> list[tuple[str, str]]:
    rows = [("Namespace", f"{report.namespace}: {_contents(report.counts)}")]
    for host, last_times in report.hosts.items():
        events = ", ".join(f"last {event} {time}" for event, time in last_times.items())
        rows.append(("Host", f"{host}: {events}"))
    sizes = ", ".join(f"{name} {byte_size(count)}" for name, count in report.sizes.items())
    rows.append(("Store", report.path))
    rows.append(("Sizes", sizes))
    for warning in report.warnings:
        rows.append(("Warning", warning))
    if not report.warnings:
        rows.append(("Health", "no warnings"))
    return rows


def _contents(counts: dict[str, int]) -> str:
    amounts = [counted(counts[f"{noun}s"], noun) for noun in ("session", "turn", "token", "pin", "note", "fact")]
    if counts["removed"]:
        amounts.append(f"{counts['removed']:,} removed")
    return ", ".join(amounts)
