"""The memory tools that a model can call, written once for the MCP server and for foldmem's own agent.

A tool's docstring is the description that the model reads. It is sent with every request, so it is kept short.
"""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, suppress
from typing import Any, Literal

from foldmem.api.base import confined, namespace_of
from foldmem.briefing.brief import default_budget
from foldmem.conversation.prefixes import whole_name
from foldmem.core.errors import NotFound
from foldmem.core.ids import parse_handle
from foldmem.core.limits import PAGE_BYTES
from foldmem.core.reports import Unfolded
from foldmem.core.tokens import BYTES_PER_TOKEN
from foldmem.display import history, pages
from foldmem.display import text as replies
from foldmem.display.pages import Part
from foldmem.display.unfolded import format_unfolded
from foldmem.facts.judge import facts_to_show
from foldmem.memory import Memory

RememberedKind = Literal[
    "fact", "decision", "rejected", "preference", "procedure", "insight", "risk", "competitor", "open_question"
]

READING_TOOLS = ("search", "context", "unfold", "blame", "timeline", "brief", "wake")  # The tools that change nothing.
MAX_HITS = 50
MAX_CONTEXT_TOKENS = 4_500
DEFAULT_PAGE_BYTES = PAGE_BYTES - 100  # This leaves room for the line that tells how to get the next page.


def memory_tools(
    opened: Callable[[], AbstractContextManager[Memory]],
    source: Callable[[Memory], Mapping[str, Any]],
    page_bytes: int = DEFAULT_PAGE_BYTES,
) -> list[Callable[..., str]]:
    """Return the tools, as plain functions that return text.

    Each call gets its memory from `opened`. `source` returns the details of a proposed fact that the caller knows
    and the model does not, such as the session. A result that is longer than `page_bytes` is split into pages.
    """

    def paged(parts: Sequence[Part], number: int) -> str:
        return pages.page(parts, number, lambda next_page: f"call again with page={next_page}", page_bytes)

    def search(
        query: str = "",
        limit: int = 8,
        since: str = "",
        until: str = "",
        file: str = "",
        outcome: str = "",
        role: str = "",
        kind: str = "",
        session: str = "",
        host: str = "",
        all_namespaces: bool = False,
        page: int = 1,
    ) -> str:
        """Find passages of past sessions, notes and facts. "Quotes" match exactly. since: a date, or such as 7d.

        file, and outcome (passed, failed, refused), pick tool calls. role=user: the person. No query: the newest.
        """
        with opened() as memory:
            hits = memory.search(
                query,
                min(limit, MAX_HITS),
                since=since or None,
                until=until or None,
                file=file or None,
                outcome=outcome or None,
                role=role or None,
                kind=kind or None,
                session=_whole_name(memory, session) if session else None,
                host=host or None,
                all_namespaces=all_namespaces,
            )
        return paged(replies.format_hits(hits, all_namespaces) or ["Nothing matches."], page)

    def context(query: str, budget: int = 2_000) -> str:
        """The facts and exact past passages that best answer a question, within a budget of tokens."""
        with opened() as memory:
            pack = memory.context(query, min(budget, MAX_CONTEXT_TOKENS))
            if pack.text:
                return pack.text
            if memory.context(query).text:
                return "No match fits the budget. Give a larger one."
            return "Nothing matches."

    def unfold(handle: str, around: int = 0, page: int = 1) -> str:
        """The exact text behind any id. A large fold or a session gives an outline. around: turns on each side."""
        with opened() as memory:
            unfolded = _peek_in_any_namespace(memory, handle, around)
            return paged(format_unfolded(namespace_of(memory), unfolded, handle if around else ""), page)

    def blame(target: str, readers: bool = False, limit: int = history.BLAME_SESSIONS, page: int = 1) -> str:
        """Which sessions changed a file or folder, or led to a commit, and what they were asked."""
        with opened() as memory:
            entries = memory.blame(target, readers=readers)
            zone = namespace_of(memory).settings.zone
        return paged(history.format_blame(target, entries, max(limit, 1), zone), page)

    def timeline(
        since: str = "", until: str = "", branch: str = "", limit: int = history.TIMELINE_SESSIONS, page: int = 1
    ) -> str:
        """A line for each session: what it did and how it ended. For one day, give its date as since and until."""
        with opened() as memory:
            entries = memory.timeline(since=since or None, until=until or None, branch=branch or None)
            zone = namespace_of(memory).settings.zone
        return paged(history.format_timeline(entries, max(limit, 1), zone), page)

    def brief() -> str:
        """Pins, current facts, the project's commands, recent sessions, and what is unfinished."""
        with opened() as memory:
            budget = min(default_budget(namespace_of(memory)), PAGE_BYTES // BYTES_PER_TOKEN)
            return memory.brief(budget).text or "There is nothing yet."

    def wake(block: str = "", page: int = 1) -> str:
        """All notes, the older ones summarised. Given a block such as 16-31, its two halves."""
        with opened() as memory:
            lines = memory.zoom(block) if block else memory.wake()
            return paged(replies.format_notes(lines) or ["No notes yet."], page)

    def note(text: str) -> str:
        """Jot down one line of history, of at most 280 bytes: what was done or learned."""
        with opened() as memory:
            noted = memory.note(text)
        parts: list[Part] = [replies.format_saved_note(noted)]
        if noted.merge:
            parts += replies.format_summary_request(noted.merge, f"give it to nap, with block {noted.merge.block}")
        return paged(parts, 1)

    def nap(block: str, text: str) -> str:
        """Give the one-line summary that note asked for."""
        with opened() as memory:
            memory.nap(block, text)
        return "Saved."

    def remember(
        text: str,
        key: str = "",
        evidence: Sequence[str] = (),
        kind: RememberedKind = "fact",
        scope: Literal["project", "user_identity"] = "project",
        supersedes: str = "",
    ) -> str:
        """Propose one lasting fact, in the user's words. It replaces any with its key. evidence: turn ids, paths."""
        with opened() as memory:
            details: dict[str, Any] = {"key": key or None, "evidence": evidence, "scope": scope, **source(memory)}
            details["supersedes"] = supersedes or None
            if kind == "rejected":
                ticket = memory.decision(text, accepted=False, **details)
            else:
                ticket = memory.remember(text, kind=kind, **details)
            nearest = facts_to_show(namespace_of(memory), ticket)
        advice = "call remember again, with that one's id as supersedes."
        return paged([replies.format_verdict(ticket), *replies.format_nearest(nearest, advice)], 1)

    return [search, context, unfold, blame, timeline, brief, wake, note, nap, remember]


def _whole_name(memory: Memory, session: str) -> str:
    """Return a session's name from its start, which is all that `blame` and `timeline` print of a long one."""
    namespace = namespace_of(memory)
    with namespace.read():
        return whole_name(namespace, session)


def _peek_in_any_namespace(memory: Memory, item_id: str, around: int) -> Unfolded:
    """Return the text behind an id. A turn or fold may be in another namespace, since a search can span them all."""
    try:
        return memory.peek(item_id, around=around)
    except NotFound:
        is_turn_or_fold = parse_handle(item_id) is not None
        if is_turn_or_fold:
            for other in memory.namespaces():
                with suppress(NotFound):
                    return confined(memory, other.name).peek(item_id, around=around)
        raise
