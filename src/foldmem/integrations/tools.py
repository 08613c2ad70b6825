"""The memory tools, for MCP and for the runtime. Their descriptions are sent with every request, so they are short."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, suppress
from typing import Any, Literal

from foldmem.api.base import confined
from foldmem.core.errors import NotFound
from foldmem.core.ids import span_of
from foldmem.core.limits import PAGE_BYTES
from foldmem.core.reports import Unfolded
from foldmem.display import pages
from foldmem.display import text as replies
from foldmem.display.pages import Part
from foldmem.memory import Memory

READING_TOOLS = ("search", "context", "unfold", "brief", "wake")
MOST_HITS, MOST_TOKENS = 50, 4_500


def memory_tools(
    opened: Callable[[], AbstractContextManager[Memory]],
    source: Callable[[Memory], Mapping[str, Any]],
    page_bytes: int = PAGE_BYTES - 100,
) -> list[Callable[..., str]]:
    """`source` gives the details of a proposal that its caller knows, such as the session."""

    def paged(parts: Sequence[Part], number: int) -> str:
        return pages.page(parts, number, lambda following: f"call again with page={following}", page_bytes)

    def search(query: str, limit: int = 8, since: str = "", all_namespaces: bool = False, page: int = 1) -> str:
        """Find passages of past sessions, notes and facts. "Quotes" match exactly. since: a date, or such as 7d."""
        with opened() as memory:
            hits = memory.search(query, min(limit, MOST_HITS), since=since or None, all_namespaces=all_namespaces)
        return paged(replies.of_hits(hits, all_namespaces) or ["Nothing matches."], page)

    def context(query: str, budget: int = 2_000) -> str:
        """The facts and exact past passages that best answer a question, within a budget of tokens."""
        with opened() as memory:
            if text := memory.context(query, min(budget, MOST_TOKENS)).text:
                return text
            return "No match fits the budget. Give a larger one." if memory.context(query).text else "Nothing matches."

    def unfold(handle: str, page: int = 1) -> str:
        """The exact text behind a fold_… handle or any other id. A large fold gives the handles inside it."""
        with opened() as memory:
            return paged(replies.of_unfolded(_peek(memory, handle)), page)

    def brief() -> str:
        """Pins, current facts, open tasks, and where the last session stood."""
        with opened() as memory:
            return memory.brief().text or "There is nothing yet."

    def wake(block: str = "", page: int = 1) -> str:
        """All notes, the older ones summarised. Given a block such as 16-31, its two halves."""
        with opened() as memory:
            return paged(replies.of_notes(memory.zoom(block) if block else memory.wake()) or ["No notes yet."], page)

    def note(text: str) -> str:
        """Jot down one line of history, of at most 280 bytes: what was done or learned."""
        with opened() as memory:
            noted = memory.note(text)
        how = f"give it to nap, with block {noted.merge.block}" if noted.merge else ""
        return paged([replies.of_note(noted), *replies.of_merge(noted.merge, how)], 1)

    def nap(block: str, text: str) -> str:
        """Give the one-line summary that note asked for."""
        with opened() as memory:
            memory.nap(block, text)
        return "Saved."

    def remember(
        text: str,
        key: str = "",
        evidence: Sequence[str] = (),
        kind: Literal["fact", "decision", "rejected", "preference", "procedure"] = "fact",
        scope: Literal["project", "user_identity"] = "project",
    ) -> str:
        """Propose one lasting fact, in the user's words. It replaces any with its key. evidence: turn ids, paths."""
        with opened() as memory:
            details: dict[str, Any] = {"key": key or None, "evidence": evidence, "scope": scope}
            details |= source(memory)
            if kind == "rejected":
                return replies.of_ticket(memory.decision(text, accepted=False, **details))
            return replies.of_ticket(memory.remember(text, kind=kind, **details))

    return [search, context, unfold, brief, wake, note, nap, remember]


def _peek(memory: Memory, name: str) -> Unfolded:
    """A search of all namespaces gives handles from any of them."""
    try:
        return memory.peek(name)
    except NotFound:
        for other in memory.namespaces() if span_of(name) else ():
            with suppress(NotFound):
                return confined(memory, other.name).peek(name)
        raise
