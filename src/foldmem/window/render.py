"""The window itself: the messages that go to the model."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from foldmem.core.frames import frame
from foldmem.core.records import Pin
from foldmem.core.text import well_formed
from foldmem.core.tokens import message_tokens
from foldmem.core.turns import Message
from foldmem.messages import anthropic, openai
from foldmem.window.contents import Scene
from foldmem.window.layout import Layout


class Window(NamedTuple):
    tokens: int
    budget: int
    messages: list[dict[str, Any]]  # In the shape of OpenAI's chat completions.
    folds: list[str]  # The handles in the map, oldest first.
    turns: int  # How many turns stand in it, whole or clipped.
    folds_at: int  # The size past which it folds next.
    parts: list[Message]  # The same messages, in no provider's shape.

    def anthropic(self) -> dict[str, Any]:
        """`messages`, and `system` if there is any: keyword arguments for Anthropic's Messages API."""
        return anthropic.request(self.parts)


def pins_frame(texts: Sequence[str]) -> str:
    """Return the texts of pins as one framed list, or "" if there are none."""
    if not texts:
        return ""
    return frame("pinned: these hold until unpinned", "\n".join(f"- {text}" for text in texts))


def preamble(system: str, pins: Sequence[Pin]) -> list[Message]:
    """Return the system messages that never fold: the caller's system prompt, and the pins."""
    texts = [well_formed(system), pins_frame([pin.text for pin in pins])]
    return [Message("system", text) for text in texts if text.strip()]


def render(layout: Layout, scene: Scene, leading: list[Message], overhead: int) -> Window:
    """System prompts and pins, then the map, then the turns: what changes least comes first."""
    parts = [message for step in scene.opening for message in scene.messages(step)] + leading
    parts += [Message("user", layout.map)] if layout.map else []
    parts += [message for step in scene.steps[len(scene.opening) :] for message in scene.messages(step)]
    parts = list(_with_distinct_call_ids(parts))
    return Window(
        tokens=overhead + sum(map(message_tokens, parts)),
        budget=scene.policy.budget,
        messages=[openai.message(part) for part in parts],
        folds=[fold.handle for fold in layout.folds],
        turns=scene.turns,
        folds_at=scene.policy.trigger(layout.landed),
        parts=parts,
    )


def _with_distinct_call_ids(messages: list[Message]) -> Iterator[Message]:
    """Some models number their calls from 0 in every turn, and some providers reject an id that recurs."""
    used: set[str] = set()
    renamed: dict[str | None, list[str]] = {}
    for message in messages:
        calls = []
        for call in message.tool_calls:
            name = well_formed(call.id)
            while name in used:
                name += f"_{len(used)}"
            used.add(name)
            renamed.setdefault(call.id, []).append(name)
            calls.append(call._replace(id=name, name=well_formed(call.name)))
        if message.role == "tool":
            yield message._replace(tool_call_id=renamed[message.tool_call_id].pop(0))
        else:
            yield message._replace(tool_calls=tuple(calls)) if calls else message
