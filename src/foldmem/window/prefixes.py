"""Deciding which of a session's signed thinking may still be sent back.

Anthropic's signature on a block of thinking covers the system prompt, the tools and every earlier message, and a
request in which any of those has changed is refused. Thinking may be left out from the start of a conversation, but
not from its middle. So once a prefix changes, all thinking up to that point is stale for good, and later thinking
is kept again.

To know when that happens, a session remembers how its latest windows began.
"""

import json
from collections.abc import Collection, Sequence
from typing import NamedTuple

from foldmem.core.ids import make_id
from foldmem.core.turns import Message, Turn
from foldmem.messages.thinking import has_bound_thinking
from foldmem.window.layout import Layout
from foldmem.window.policy import Policy


class Prefix(NamedTuple):
    """All that shapes a window apart from the log itself, and since when windows have been shaped so."""

    opening: str  # A hash of the system prompt, tools and pins, and of which turns are folded or unfolded.
    clips: dict[str, int]  # The lengths of clipped turns, by id. Each changes only what follows it.
    since: int  # The number of the session's last reply when such a window was first given out.
    stale_through: int = 0  # Thinking in the turns up to this number is left out of these windows.

    def agrees_with(self, other: "Prefix", turn_ids: Collection[str]) -> bool:
        """Return whether both give the same request as far as these turns."""
        if self.opening != other.opening:
            return False
        return all(self.clips.get(turn_id) == other.clips.get(turn_id) for turn_id in turn_ids)


def prefix_of(layout: Layout, turns: Sequence[Turn], preamble: Sequence[Message], tools: str, policy: Policy) -> Prefix:
    """Describe the window that has this layout and these turns, after the `preamble`. `tools` is their JSON."""
    texts = [message.text for message in (*preamble, *layout.messages())]
    choices = [layout.kept, layout.unfolded, layout.thinking_dropped_through, policy.budget, policy.clip_chars]
    opening = make_id("prefix", tools, json.dumps(choices), *texts)
    replies = [turn.number for turn in turns if turn.role == "assistant"]
    last_reply = max([layout.folded_through, *replies])
    return Prefix(opening, dict(layout.clips), last_reply)


def advance(given: Sequence[Prefix], now: Prefix, turns: Sequence[Turn], is_as_received: bool) -> list[Prefix]:
    """Return the prefixes to remember once a window with the prefix `now` and these turns has been given out.

    `given` are those remembered so far, oldest first. The last one returned is `now`, and says which thinking is stale.
    If no reply followed any of those, the thinking stays only if the window shows the session as it was received.
    """
    # A window that got no reply was only a look, and no thinking is bound to it.
    answered = [prefix for prefix in given if prefix.since < now.since]
    if not answered:
        return [now._replace(stale_through=0 if is_as_received else now.since)]
    last = answered[-1]
    if (last.opening, last.clips) == (now.opening, now.clips):
        return answered
    if last.agrees_with(now, {turn.id for turn in up_to_last_thinking(turns)}):
        return [last, now._replace(stale_through=last.stale_through)]
    return [last, now._replace(stale_through=now.since)]


def up_to_last_thinking(turns: Sequence[Turn]) -> Sequence[Turn]:
    """Return the turns from the first to the last one that has signed thinking, or none if none has."""
    for index in reversed(range(len(turns))):
        if has_bound_thinking(turns[index].message):
            return turns[: index + 1]
    return []


def dumps(prefixes: Sequence[Prefix]) -> str:
    """Return the prefixes as JSON."""
    return json.dumps(prefixes)


def loads(text: str) -> list[Prefix]:
    """Return the prefixes that `dumps` wrote."""
    return [Prefix(*fields) for fields in json.loads(text)]
