"""The middleware for `create_agent` that records a conversation, and folds each request."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from itertools import takewhile
from typing import Any

from langchain.agents.middleware import AgentMiddleware, AgentState, ModelRequest, ModelResponse
from langchain_core.messages import AnyMessage, BaseMessage, SystemMessage, ToolMessage
from langchain_core.tools import BaseTool, StructuredTool
from langchain_core.utils.function_calling import convert_to_openai_tool
from langgraph.config import get_config
from langgraph.runtime import Runtime, get_runtime

from foldmem import BadInput, Message
from foldmem.core.metadata import Metadata
from foldmem.integrations.app_tools import offered, tools_of
from foldmem.integrations.chats import AnyMemory, Chat, chosen
from foldmem.integrations.langchain.messages import from_langchain, to_langchain

Name = str | Callable[[Runtime[Any]], str] | None


class FoldmemMiddleware(AgentMiddleware[AgentState[Any], Any, Any]):
    """Records every message, folds each request to the budget, and brings the tools to get the rest back.

    The agent's state stays whole. A checkpointer is optional, since the conversation goes on from the store.

    Args:
        session_id: The name of the conversation, or a function of the run's `Runtime` that returns it.
            The default is the config's `thread_id`.
        budget: The most tokens in a request. The default follows from the model and the settings.
        user: The end user, or such a function. The model then reaches all of this user's memory.
            Without, only this conversation.
        memory: What `foldmem.open`, `foldmem.aio.open` or `foldmem.connect` returns. The default is the first.
        metadata: A small dictionary for each turn that is added, which a search can filter on.
    """

    def __init__(
        self,
        session_id: Name = None,
        budget: int | None = None,
        *,
        user: Name = None,
        memory: AnyMemory | None = None,
        metadata: Metadata | None = None,
    ) -> None:
        self._session_id = session_id
        self._budget = budget
        self._user = user
        self._memory = memory
        self._metadata = metadata
        definitions = offered(memory, has_user=user is not None)
        self.tools = [self._as_tool(definition) for definition in definitions]

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], ModelResponse[Any]]
    ) -> ModelResponse[Any]:
        """Send the window in place of the history, and record the reply."""
        response = handler(self._folded(request))
        self._record([*request.messages, *response.result])
        return response

    async def awrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], Awaitable[ModelResponse[Any]]]
    ) -> ModelResponse[Any]:
        """Do the same, without blocking the event loop."""
        response = await handler(await asyncio.to_thread(self._folded, request))
        await asyncio.to_thread(self._record, [*request.messages, *response.result])
        return response

    def after_agent(self, state: AgentState[Any], runtime: Runtime[Any]) -> None:
        """Record the results of tools that end the run, which no request has carried."""
        if state["messages"] and isinstance(state["messages"][-1], ToolMessage):
            self._record(state["messages"])

    async def aafter_agent(self, state: AgentState[Any], runtime: Runtime[Any]) -> None:
        """Do the same, without blocking the event loop."""
        await asyncio.to_thread(self.after_agent, state, runtime)

    def _chat(self) -> Chat:
        session_id = chosen(self._session_id, get_runtime) or get_config().get("configurable", {}).get("thread_id")
        if session_id is None:
            raise BadInput('this run has no name. Give a session_id, or the config {"configurable": {"thread_id": …}}.')
        return Chat(self._memory, chosen(self._user, get_runtime), str(session_id), self._budget, self._metadata)

    def _folded(self, request: ModelRequest[Any]) -> ModelRequest[Any]:
        prompts = _leading_prompts(request.messages)
        system = "\n\n".join([request.system_prompt or "", *(prompt.text for prompt in prompts)])
        tools = [convert_to_openai_tool(tool) if isinstance(tool, BaseTool) else tool for tool in request.tools]
        window = self._chat().folded(_history(request.messages), system, tools)
        return request.override(messages=[*prompts, *map(to_langchain, window)])

    def _record(self, messages: Sequence[BaseMessage]) -> None:
        self._chat().record(_history(messages))

    def _as_tool(self, definition: dict[str, Any]) -> BaseTool:
        name = definition["name"]

        def run(**arguments: object) -> str:
            return tools_of(self._chat()).call(name, arguments)

        return StructuredTool(
            name=name, description=definition["description"], args_schema=definition["parameters"], func=run
        )


def _leading_prompts(messages: Sequence[AnyMessage]) -> list[AnyMessage]:
    return list(takewhile(lambda message: isinstance(message, SystemMessage), messages))


def _history(messages: Sequence[Any]) -> list[Message]:
    """Return what is recorded. A system prompt is not, since it may change with each request."""
    return [from_langchain(message) for message in messages[len(_leading_prompts(messages)) :]]
