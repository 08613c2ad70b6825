"""`status` and `budget`: how full the window is, and how the store is doing."""

import sys

from foldmem.cli.command import Call, command
from foldmem.cli.flags import BUDGET, SESSION
from foldmem.cli.output import Reply, byte_size, table
from foldmem.core.reports import Budget
from foldmem.core.text import counted

BAR_WIDTH = 30


@command("foldmem status --json", SESSION, BUDGET)
def status(call: Call) -> Reply:
    """Show the window's use of its budget, the store's sizes, and any warnings."""
    report = call.memory.status(call.session, budget=call.budget)
    sizes, counts = report.sizes, report.counts
    kept = [counted(counts[f"{noun}s"], noun) for noun in ("session", "turn", "token", "pin", "note", "fact")]
    rows = [
        *_window_rows(report.window),
        (
            "Namespace",
            f"{report.namespace}: {', '.join(kept)}" + f", {counts['removed']:,} removed" * bool(counts["removed"]),
        ),
        *(("Host", f"{host}: {', '.join(map(_last, times.items()))}") for host, times in report.hosts.items()),
        ("Store", report.path),
        ("Sizes", ", ".join(f"{name} {byte_size(count)}" for name, count in sizes.items())),
        *([("Warning", warning) for warning in report.warnings] or [("Health", "no warnings")]),
    ]
    data = report._asdict()
    return Reply(data.pop("window")._asdict() | data, table(rows))


@command("foldmem budget --budget 32000", SESSION, BUDGET)
def budget(call: Call) -> Reply:
    """Show the window's use of its budget, and when the next fold comes."""
    window = call.memory.status(call.session, budget=call.budget).window
    left = max(0, window.folds_at - window.tokens)
    hint = f"after about {counted(left, 'more token')}, when the window passes {window.folds_at:,}"
    return Reply(window, table([*_window_rows(window), ("Next fold", f"up to {window.host}" if window.host else hint)]))


def _last(logged: tuple[str, str]) -> str:
    return "last {} {}".format(*logged)


def _window_rows(window: Budget) -> list[tuple[str, str]]:
    filled = round(BAR_WIDTH * window.window_pct / 100)
    bar = f"{'█' * filled}{'░' * (BAR_WIDTH - filled)} " if sys.stdout.isatty() else ""
    turns = f"{window.turns_in_window:,} of {counted(window.turns_in_session, 'turn')} in the window"
    context = f"context {window.context_size:,} tokens" if window.context_size else "context size unknown"
    throttled = f", throttled to {window.budget:,}" if window.throttled else ""
    return [
        (
            "Session",
            f"{window.session}: {turns}, {counted(window.folds_in_window, 'fold')}"
            if window.session
            else "none is open",
        ),
        (
            "Window",
            f"{bar}{window.tokens:,} of {window.budget:,} tokens ({window.window_pct}%)"
            + f", as {window.host} reports" * bool(window.host),
        ),
        ("Confidence", window.confidence),
        ("Model", f"{window.model or 'not set'}, {context}{throttled}"),
    ]
