"""Memory for the OpenAI Agents SDK. It needs the `openai-agents` extra.

session = FoldmemSession("chat-1", budget=32_000, user="alice")
agent = Agent(name="Shop", tools=[*my_tools, *session.tools])
await Runner.run(agent, "Hello", session=session)
"""

from foldmem.machine.extras import require

require("openai-agents")

import asyncio
from collections.abc import Iterable, Sequence
from typing import Any

from agents import FunctionTool, SessionSettings, Tool, TResponseInputItem
from agents.memory.session_settings import resolve_session_limit
from agents.run_config import CallModelData, ModelInputData

from foldmem import Message, RemoteSession, Session, Window
from foldmem.core.metadata import Metadata
from foldmem.core.text import to_json
from foldmem.core.tokens import TokenCounter
from foldmem.integrations.app_tools import Tools, tools_of
from foldmem.integrations.chats import AnyMemory, Chat, without_prompt
from foldmem.integrations.originals import original_of, with_original
from foldmem.messages import responses
from foldmem.messages.parse import read_messages
from foldmem.messages.parts import as_json
from foldmem.messages.stand_ins import NO_RESULT

__all__ = ["FoldmemSession"]

_counter = TokenCounter()


class FoldmemSession:
    """The SDK's `Session`. It keeps every item, and gives back as many as fit the budget, with a map of the rest.

    Args:
        session_id: The name of the conversation.
        budget: The most tokens in the history. The default is the `budget` setting.
        user: The end user. The model then reaches all of this user's memory. Without, only this conversation.
        memory: What `foldmem.open`, `foldmem.aio.open` or `foldmem.connect` returns. The default is the first.
        metadata: A small dictionary for each turn that is added, which a search can filter on.
    """

    session_settings: SessionSettings | None = None

    def __init__(
        self,
        session_id: str,
        budget: int | None = None,
        *,
        user: str | None = None,
        memory: AnyMemory | None = None,
        metadata: Metadata | None = None,
    ) -> None:
        self.session_id = session_id
        self._chat = Chat(memory, user, session_id, budget, metadata)

    @property
    def tools(self) -> list[Tool]:
        """The tools for the agent: `unfold`, `search_memory` and, with a user, `remember`."""
        tools = tools_of(self._chat)
        return [_as_tool(tools, definition) for definition in tools.responses()]

    async def get_items(self, limit: int | None = None) -> list[TResponseInputItem]:
        """Return the history, folded to the budget. With a `limit`, return that many of the last items."""
        return await asyncio.to_thread(self._get_items, resolve_session_limit(limit, self.session_settings))

    async def add_items(self, items: list[TResponseInputItem]) -> None:
        """Add items to the history: all of them, or none."""
        await asyncio.to_thread(self._add_items, items)

    async def pop_item(self) -> TResponseInputItem | None:
        """Take the last item off the history, and return it. It stays in the log, where the model cannot find it."""
        return await asyncio.to_thread(self._pop_item)

    async def clear_session(self) -> None:
        """Empty the history. It stays in the log, where the model cannot find it, until `Memory.erase`."""
        await asyncio.to_thread(self._clear)

    async def fold(self, request: CallModelData[Any]) -> ModelInputData:
        """Fold before each request of a run: `RunConfig(call_model_input_filter=session.fold)`.

        The SDK reads a session only when a run starts, so without this, one long run can outgrow the budget.
        """
        return await asyncio.to_thread(self._fold, request.model_data)

    def _get_items(self, limit: int | None) -> list[TResponseInputItem]:
        if limit is not None and limit <= 0:
            return []
        with self._chat.session() as session:
            window = session.window(self._chat.budget)
            if limit is not None:
                last = _last_items(session, limit)  # The SDK compares these with what it wrote, so they stay whole.
                if _counter.text(to_json(last)) <= window.budget:
                    return last
            items = _items_of(_whole_if_it_fits(session, window))
        return items[-limit:] if limit else items

    def _add_items(self, items: Sequence[object]) -> None:
        messages = _messages_of(items)
        with self._chat.session() as session:
            session.extend(messages, metadata=self._chat.metadata)

    def _pop_item(self) -> TResponseInputItem | None:
        with self._chat.session() as session:
            items = _items_of([turn.message for turn in session.turns(last=1)])
            if not items:
                return None
            session.rewind(-1)
            session.extend(_messages_of(items[:-1]), metadata=self._chat.metadata)  # One reply may be several items.
        return items[-1]

    def _clear(self) -> None:
        with self._chat.session() as session:
            session.rewind(0)

    def _fold(self, request: ModelInputData) -> ModelInputData:
        """Return the window in place of the input, unless the input ends with items that are not stored yet."""
        system = request.instructions or ""
        with self._chat.session() as session:
            if not _end_alike(request.input, _last_items(session, 1)):
                return request
            messages = _whole_if_it_fits(session, session.window(self._chat.budget, system=system))
        return ModelInputData(_items_of(without_prompt(messages, system)), request.instructions)


def _as_tool(tools: Tools, definition: dict[str, Any]) -> FunctionTool:
    name = definition["name"]

    async def run(_: object, arguments: str) -> str:
        return await asyncio.to_thread(tools.call, name, arguments)

    return FunctionTool(name, definition["description"], definition["parameters"], run, strict_json_schema=False)


def _whole_if_it_fits(session: Session | RemoteSession, window: Window) -> list[Message]:
    """Return the window's messages. Until it has to fold, return the turns untouched, as the model has seen them."""
    if window.folds:
        return window.parts
    stored = [turn.message for turn in session.turns()]
    preamble = [part for part in window.parts if part.role == "system" and not part.meta]
    messages = [*preamble, *(message for message in stored if message not in preamble)]
    left_out = sum(map(_counter.message, messages)) - sum(map(_counter.message, window.parts))
    return messages if window.tokens + left_out <= window.folds_at else window.parts


def _messages_of(items: Iterable[object]) -> list[Message]:
    """Return a message for each item, except that the items of one reply make one message."""
    groups: list[list[Any]] = []
    for item in map(as_json, items):
        if not read_messages([item]):  # A window of ours added it.
            continue
        if groups and len(read_messages([*groups[-1], item])) == 1:
            groups[-1].append(item)
        else:
            groups.append([item])
    return [with_original(_read(group), group) for group in groups]


def _read(items: list[Any]) -> Message:
    [message] = read_messages(items)
    return message


def _items_of(messages: Sequence[Message]) -> list[TResponseInputItem]:
    """Return the items as they were given. A call that waits for approval gets no stand-in for its result."""
    items: list[Any] = []
    for message, rendered in zip(messages, responses.items_by_message(messages), strict=True):
        if message.role != "tool" or message.text != NO_RESULT:
            items += original_of(message, _read) or rendered
    return items


def _last_items(session: Session | RemoteSession, count: int) -> list[TResponseInputItem]:
    return _items_of([turn.message for turn in session.turns(last=count)])[-count:]


def _end_alike(sent: Sequence[Any], stored: Sequence[Any]) -> bool:
    """Say whether both end with the same item. A result is known by its call, since its text may be redacted."""
    if not (sent and stored):
        return False
    if "call_id" in stored[-1]:
        return all(sent[-1].get(key) == stored[-1].get(key) for key in ("type", "call_id"))
    return bool(sent[-1] == stored[-1])
