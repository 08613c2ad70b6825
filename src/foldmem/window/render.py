"""Rendering a window: the messages that go to the model."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

from foldmem.core.frames import frame
from foldmem.core.records import Pin
from foldmem.core.text import well_formed
from foldmem.core.turns import Message
from foldmem.messages import anthropic, openai, responses
from foldmem.messages.thinking import without_gaps_in_thinking
from foldmem.window.contents import Contents
from foldmem.window.layout import Layout


class Window(NamedTuple):
    """The messages to send to a model: the system prompt, the pins, a map of folds, and recent turns."""

    tokens: int
    budget: int
    messages: list[dict[str, Any]]  # In the shape of OpenAI's chat completions.
    folds: list[str]  # The handles in the map, oldest first.
    turns: int  # How many turns are in it, whole or clipped.
    folds_at: int  # The size past which it folds next.
    parts: list[Message]  # The same messages, in no provider's shape.

    def anthropic(self, *, cache: bool | Literal["5m", "1h"] = False) -> dict[str, Any]:
        """Return keyword arguments for Anthropic's Messages API: `messages`, and `system` if there is any.

        With `cache`, up to three blocks get a mark for the prompt cache. `"1h"` keeps it for an hour.
        """
        return anthropic.request(self.parts, cache=cache, is_folded=bool(self.folds))

    def responses(self) -> dict[str, Any]:
        """Return keyword arguments for OpenAI's Responses API: `input`, and `instructions` if there are any."""
        return responses.request(self.parts)

    def gemini(self) -> dict[str, Any]:
        """Return keyword arguments for Gemini's `generate_content`: `contents`, and `config` for a system prompt."""
        from foldmem.messages import gemini  # Its table of media types is slow to load.

        return gemini.request(self.parts)


def pins_frame(texts: Sequence[str]) -> str:
    """Return the texts of pins as one framed list, or "" if there are none."""
    if not texts:
        return ""
    return frame("pinned: these hold until unpinned", "\n".join(f"- {text}" for text in texts))


def preamble(system: str, pins: Sequence[Pin]) -> list[Message]:
    """Return the system messages that never fold: the caller's system prompt, and the pins."""
    texts = [well_formed(system), pins_frame([pin.text for pin in pins])]
    return [Message("system", text) for text in texts if text.strip()]


def render(layout: Layout, contents: Contents, preamble: list[Message], tool_tokens: int) -> Window:
    """Return the window. What changes least comes first, for prompt caches: system prompts, pins, map, turns."""
    parts = []
    for step in contents.system_prompt:
        parts += contents.messages(step)
    parts += preamble
    parts += layout.messages()
    for step in contents.steps[len(contents.system_prompt) :]:
        parts += contents.messages(step)
    parts = without_gaps_in_thinking(_with_distinct_call_ids(parts))

    return Window(
        tokens=tool_tokens + sum(map(contents.policy.counter.message, parts)),
        budget=contents.policy.budget,
        messages=openai.messages(parts),
        folds=[fold.handle for fold in layout.folds],
        turns=contents.turn_count,
        folds_at=contents.policy.trigger(layout.tokens_after_fold),
        parts=parts,
    )


def _with_distinct_call_ids(messages: list[Message]) -> list[Message]:
    """Give each tool call an id of its own, and its result the same one.

    Some models number their calls from 0 in every turn, and some providers reject an id that recurs.
    """
    used: set[str] = set()
    awaiting_result: dict[str | None, list[str]] = {}  # By a call's original id: the new ids that it was given.
    latest: dict[str | None, str] = {}  # By the same: the last of those.
    result = []
    for message in messages:
        calls = []
        for call in message.tool_calls:
            new_id = well_formed(call.id)
            while new_id in used:
                new_id += f"_{len(used)}"
            used.add(new_id)
            awaiting_result.setdefault(call.id, []).append(new_id)
            latest[call.id] = new_id
            calls.append(call._replace(id=new_id, name=well_formed(call.name)))

        if message.role == "tool":
            new_id = awaiting_result[message.tool_call_id].pop(0)
            result.append(message._replace(tool_call_id=new_id))
        elif calls:
            result.append(message._replace(tool_calls=tuple(calls)))
        elif message.tool_call_id in latest:  # A later result, of a call that was answered as still running.
            result.append(message._replace(tool_call_id=latest[message.tool_call_id]))
        else:
            result.append(message)
    return result
