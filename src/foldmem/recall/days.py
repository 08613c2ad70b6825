"""Answering a question about a day, or any other period, from the timeline."""

from datetime import tzinfo

from foldmem.core.text import counted, utf8_size
from foldmem.core.times import format_minute
from foldmem.core.tokens import BYTES_PER_TOKEN
from foldmem.recall.candidates import Finder
from foldmem.recall.filters import Filter
from foldmem.recall.packs import Lead
from foldmem.recall.periods import Period
from foldmem.worklog.timeline import line, timeline

MAX_SESSIONS = 200
SPARE_BYTES = 160  # For the frame, and the count of the sessions that do not fit.
HEADING_BYTES = 12


def timeline_leads(finder: Finder, budget: int) -> list[Lead]:
    """Return a line for each session of the period that the question is about, oldest first, as far as they fit."""
    period = finder.query.period
    if not period or finder.only != Filter():
        return []
    namespace = finder.namespace
    entries = timeline(namespace, during=period.micros, limit=MAX_SESSIONS)
    if not entries:
        return [Lead("", "timeline", f"No session was active {_from_until(period, namespace.settings.zone)}.")]
    entries.sort(key=lambda entry: bool(entry.commits or entry.files), reverse=True)

    lines = {}
    free_bytes = budget * BYTES_PER_TOKEN - SPARE_BYTES
    for entry in entries:
        text = line(entry, namespace.settings.zone)
        free_bytes -= HEADING_BYTES + utf8_size(text)
        if free_bytes < 0:
            break
        lines[entry.at, entry.handle] = text
    leads = [Lead(handle, "session", lines[at, handle]) for at, handle in sorted(lines)]
    if leads and len(leads) < len(entries):
        others = counted(len(entries) - len(leads), "more session")
        leads.append(Lead("", "timeline", f"It has {others} from that time."))
    return leads


def _from_until(period: Period, zone: tzinfo) -> str:
    return f"from {format_minute(period.start, zone)} until {format_minute(period.stop, zone)}"
