"""Memory for pydantic-ai. It needs the `pydantic-ai` extra.

agent = Agent(model, capabilities=[FoldmemHistory("chat-1", budget=32_000, user="alice")])
"""

from foldmem.machine.extras import require

require("pydantic-ai")

import asyncio
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any

from pydantic_ai import AgentRunResult, FunctionToolset, RunContext, Tool
from pydantic_ai import messages as ai
from pydantic_ai.capabilities import AbstractCapability
from pydantic_ai.models import ModelRequestContext

from foldmem import BadInput, Message
from foldmem.conversation.trail import MESSAGE_ID
from foldmem.core.metadata import Metadata
from foldmem.integrations.app_tools import offered, tools_of
from foldmem.integrations.chats import AnyMemory, Chat, chosen
from foldmem.integrations.originals import content_key
from foldmem.integrations.pydantic_messages import from_request_part, from_response, to_model_messages

__all__ = ["FoldmemHistory"]

Name = str | Callable[[RunContext[Any]], str] | None


@dataclass
class FoldmemHistory(AbstractCapability[Any]):
    """A history processor with its toolset. It records every message, and folds each request to the budget.

    The run's own history stays whole. `message_history` is optional, since the conversation goes on from the store.

    Args:
        session_id: The name of the conversation, or a function of the run's context that returns it.
            The default is the run's `conversation_id`.
        budget: The most tokens in a request. The default follows from the model and the settings.
        user: The end user, or such a function. The model then reaches all of this user's memory.
            Without, only this conversation.
        memory: What `foldmem.open`, `foldmem.aio.open` or `foldmem.connect` returns. The default is the first.
        metadata: A small dictionary for each turn that is added, which a search can filter on.
    """

    session_id: Name = None
    budget: int | None = None
    _: KW_ONLY
    user: Name = None
    memory: AnyMemory | None = None
    metadata: Metadata | None = None

    @classmethod
    def get_serialization_name(cls) -> str | None:
        """Return None, since a memory cannot be written into an agent's spec."""
        return None

    def get_toolset(self) -> FunctionToolset[Any]:
        """Return the tools: `unfold`, `search_memory` and, with a user, `remember`."""
        definitions = offered(self.memory, has_user=self.user is not None)
        return FunctionToolset([self._as_tool(definition) for definition in definitions], id="foldmem")

    async def before_model_request(
        self, ctx: RunContext[Any], request_context: ModelRequestContext
    ) -> ModelRequestContext:
        """Record what is new, and send the window in place of the history."""
        request_context.messages = await asyncio.to_thread(_folded, self._chat(ctx), request_context)
        return request_context

    async def after_run(self, ctx: RunContext[Any], *, result: AgentRunResult[Any]) -> AgentRunResult[Any]:
        """Record the run's last messages, which no request has carried."""
        chat = self._chat(ctx)
        await asyncio.to_thread(lambda: chat.record(_History(result.all_messages()).messages))
        return result

    def _chat(self, ctx: RunContext[Any]) -> Chat:
        session_id = chosen(self.session_id, lambda: ctx) or ctx.conversation_id
        if not session_id:
            raise BadInput("this run has no conversation_id. Give FoldmemHistory a session_id.")
        return Chat(self.memory, chosen(self.user, lambda: ctx), session_id, self.budget, self.metadata)

    def _as_tool(self, definition: dict[str, Any]) -> Tool[Any]:
        name = definition["name"]

        def run(ctx: RunContext[Any], /, **arguments: object) -> str:
            return tools_of(self._chat(ctx)).call(name, arguments)

        return Tool.from_schema(run, name, definition["description"], definition["parameters"], takes_ctx=True)


class _History:
    """A run's history as our messages, with the parts that they were made from.

    Some parts only steer the run, such as a change of instructions. Those are not recorded. Each goes along with the
    message before it, or to the front once that is folded.
    """

    def __init__(self, history: Sequence[ai.ModelMessage]) -> None:
        self.messages: list[Message] = []
        self.prompts: list[ai.SystemPromptPart] = []  # Those before anything that was said.
        self._leading: list[ai.ModelRequestPart] = []
        self._originals: list[tuple[str, list[ai.ModelRequestPart]]] = []  # Each with its message's content key.
        for each in history:
            if isinstance(each, ai.ModelResponse):
                self.messages.append(from_response(each, {"model": each.model_name} if each.model_name else {}))
            else:
                for part in each.parts:
                    self._add_part(part)

    def with_window(self, window: Sequence[Message]) -> list[ai.ModelMessage]:
        """Return the window as pydantic-ai's messages, with the original of each part that is in it whole."""
        shown = Counter(content_key(message) for message in window)
        originals: dict[str, list[list[ai.ModelRequestPart]]] = defaultdict(list)
        folded_away: list[ai.ModelRequestPart] = []
        for key, parts in reversed(self._originals):  # Of equal messages, the window has the last.
            if len(originals[key]) < shown[key]:
                originals[key].append(parts)
            else:
                folded_away[:0] = parts[1:]

        def take_original(message: Message) -> list[ai.ModelRequestPart]:
            waiting = originals[content_key(message)]
            return waiting.pop() if waiting else []

        pins = [ai.SystemPromptPart(message.text) for message in window if message.role == "system"]
        front = [*self.prompts, *pins, *self._leading, *folded_away]
        first, *rest = to_model_messages(window, take_original)
        if isinstance(first, ai.ModelRequest):
            return [ai.ModelRequest([*front, *first.parts]), *rest]
        return [ai.ModelRequest(front), first, *rest] if front else [first, *rest]

    def _add_part(self, part: ai.ModelRequestPart) -> None:
        message = from_request_part(part)
        if message:
            timestamp = getattr(part, "timestamp", "")  # A part has no id, and this is as good as one.
            self.messages.append(message._replace(meta={MESSAGE_ID: str(timestamp)}))
            self._originals.append((content_key(message), [part]))
        elif self._originals:
            _, parts = self._originals[-1]
            parts.append(part)
        elif isinstance(part, ai.SystemPromptPart):
            self.prompts.append(part)
        else:
            self._leading.append(part)


def _folded(chat: Chat, request: ModelRequestContext) -> list[ai.ModelMessage]:
    """Record the request's history, and return the messages to send in its place."""
    history = _History(request.messages)
    if not history.messages:
        return request.messages
    parameters = request.model_request_parameters
    system = "\n\n".join(part.content for part in [*history.prompts, *(parameters.instruction_parts or ())])
    tools = []
    for tool in [*parameters.function_tools, *parameters.output_tools]:
        tools.append({"name": tool.name, "description": tool.description, "parameters": tool.parameters_json_schema})

    *earlier, last = history.with_window(chat.folded(history.messages, system, tools))
    current = request.messages[-1]
    if isinstance(last, ai.ModelRequest) and isinstance(current, ai.ModelRequest):
        last = replace(current, parts=last.parts)  # It has the instructions, and the run's id.
    return [*earlier, last]
