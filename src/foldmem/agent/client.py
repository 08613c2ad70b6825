"""Send requests to models, under a cost cap and a rate limit, with retries and fallback models."""

import asyncio
import time
from collections.abc import Sequence
from contextlib import AsyncExitStack
from copy import copy
from itertools import zip_longest
from typing import NamedTuple

from pydantic_ai import messages as ai
from pydantic_ai.direct import model_request_stream
from pydantic_ai.exceptions import AgentRunError, ModelConnectionError, UserError
from pydantic_ai.models import ModelRequestParameters
from pydantic_ai.settings import ModelSettings
from pydantic_ai.tools import ToolDefinition
from pydantic_ai.usage import RequestUsage

from foldmem.agent import failures, telemetry
from foldmem.agent.events import Emit, Retrying, Spent, TextDelta, ThinkingDelta, Usage
from foldmem.agent.models import ConfiguredModel
from foldmem.core.errors import BadInput, FoldmemError
from foldmem.core.tokens import message_tokens, text_tokens
from foldmem.core.turns import Message
from foldmem.integrations import pydantic_messages
from foldmem.machine.settings import Settings

COOLDOWN_SECONDS = 300  # For so long, a model that has failed is tried after the others.
TIMEOUT_SECONDS = 600


class ContextOverflow(FoldmemError):
    """The provider refused the request as too long."""


class CostCapReached(FoldmemError):
    """The cost cap has been reached."""


class Request(NamedTuple):
    """What a model is sent. Its system prompt is in two parts, with the provider's cache breakpoint between them."""

    frozen: str  # The part that stays the same all session.
    changing: str
    messages: Sequence[Message]
    tools: Sequence[ToolDefinition] = ()


class Reply(NamedTuple):
    """A model's whole reply to one request."""

    message: Message
    usage: Usage
    finish_reason: str  # In pydantic-ai's words, such as "stop", "tool_call" or "length".


class ModelClient:
    """Asks models by name, and adds up what is `spent`.

    An agent shares one with its summariser and its sub-agents, so that the cost cap and the rate limit cover them all.
    """

    def __init__(self, settings: Settings, max_cost_usd: float | None) -> None:
        self.spent = Usage()
        self._settings = settings
        self._max_cost_usd = max_cost_usd
        self._models: dict[str, ConfiguredModel] = {}
        self._connected: set[ConfiguredModel] = set()
        self._connections = AsyncExitStack()
        self._next_request_at = 0.0
        self._cooldown_ends: dict[str, float] = {}  # By a model's name.

    def model(self, name: str) -> ConfiguredModel:
        """Return the model with this name. Raises BadInput if its key is missing, or if a cap needs its price."""
        if name not in self._models:
            self._models[name] = ConfiguredModel(name, self._settings)
        model = self._models[name]
        if self._max_cost_usd is not None and not model.has_price:
            raise BadInput(
                f"the price of {name} is not known, so a cost cap cannot be kept. Set price, or drop the cap."
            )
        return model

    async def close(self) -> None:
        """Close every connection, since each belongs to one event loop. The next request opens new ones."""
        self._models.clear()
        self._connected.clear()
        await self._connections.aclose()

    async def ask(self, names: Sequence[str], request: Request, emit: Emit) -> Reply:
        """Return the reply of the first of these models that gives one. Those that failed lately are tried last."""
        ordered = sorted(names, key=self._is_cooling_down)
        for name, next_name in zip_longest(ordered, ordered[1:]):
            try:
                return await self._ask_with_retries(self.model(name), request, emit)
            except (AgentRunError, UserError) as error:
                self._cooldown_ends[name] = time.monotonic() + COOLDOWN_SECONDS
                if not next_name:
                    raise FoldmemError(f"{name} failed: {failures.describe(error)}") from error
                emit(Retrying(reason=f"{name} failed, so trying {next_name}: {failures.describe(error)}"))
        raise BadInput("there is no model to ask.")

    def _is_cooling_down(self, name: str) -> bool:
        return self._cooldown_ends.get(name, 0) > time.monotonic()

    async def _ask_with_retries(self, model: ConfiguredModel, request: Request, emit: Emit) -> Reply:
        if model not in self._connected:
            self._connected.add(model)
            await self._connections.enter_async_context(model.client)
        retries = 0
        while True:
            try:
                return await self._ask_once(model, request, emit)
            except AgentRunError as error:
                cause = failures.describe(error)
                if failures.is_overflow(error):
                    raise ContextOverflow(f"{model.name} refused the request as too long: {cause}") from error
                seconds = failures.retry_delay(error, retries)
                if seconds is None or retries >= self._settings.retries:
                    raise
                emit(Retrying(reason=cause, seconds=seconds))
                await asyncio.sleep(seconds)
                retries += 1

    async def _ask_once(self, model: ConfiguredModel, request: Request, emit: Emit) -> Reply:
        await self._wait_for_rate_limit()
        self._check_cost_cap()
        async with model_request_stream(
            model.client,
            pydantic_messages.to_model_messages(request.messages),
            model_settings=_model_settings(self._settings),
            model_request_parameters=_request_parameters(request),
            instrument=telemetry.instrumentation(),
        ) as stream:
            try:
                async for event in stream:
                    _emit_delta(event, emit)
            finally:  # A stream that is cut off or aborted is paid for too.
                usage = model.price(_tokens_used(request, stream.get()))
                self.spent += usage
                emit(Spent(model=model.name, usage=usage))
            response = stream.get()
        if response.finish_reason is None:
            raise ModelConnectionError(model.name, "the stream ended before the reply did")
        meta: dict[str, object] = {"model": model.name, "usage": usage.model_dump()}
        if not response.usage.input_tokens:
            meta["is_usage_estimated"] = True  # Windows must not learn from it.
        message = pydantic_messages.from_response(response, meta=meta)
        return Reply(message, usage, response.finish_reason)

    async def _wait_for_rate_limit(self) -> None:
        """Wait as long as it takes to space requests evenly over the minute."""
        per_minute = self._settings.requests_per_minute
        if not per_minute:
            return
        start_at = max(self._next_request_at, time.monotonic())
        self._next_request_at = start_at + 60 / per_minute
        await asyncio.sleep(start_at - time.monotonic())

    def _check_cost_cap(self) -> None:
        cost_usd = self.spent.cost_usd or 0
        if self._max_cost_usd is not None and cost_usd >= self._max_cost_usd:
            raise CostCapReached(f"${cost_usd:.4f} is spent, of ${self._max_cost_usd:g}.")


def _model_settings(settings: Settings) -> ModelSettings:
    options = ModelSettings(max_retries=0, cache=True, timeout=TIMEOUT_SECONDS)  # Retrying is `ModelClient`'s job.
    if settings.max_output:
        options["max_tokens"] = settings.max_output
    if settings.thinking:
        options["thinking"] = True
    return options


def _request_parameters(request: Request) -> ModelRequestParameters:
    instructions = []
    if request.frozen:
        instructions.append(ai.InstructionPart(request.frozen, dynamic=False))
    if request.changing:
        instructions.append(ai.InstructionPart(request.changing, dynamic=True))
    return ModelRequestParameters(function_tools=list(request.tools), instruction_parts=instructions)


def _emit_delta(stream_event: object, emit: Emit) -> None:
    """Emit the text or the thinking that an event of pydantic-ai's stream brings, if it brings any."""
    match stream_event:
        case ai.PartStartEvent(part=ai.TextPart(content=text)) if text:
            emit(TextDelta(text=text))
        case ai.PartDeltaEvent(delta=ai.TextPartDelta(content_delta=text)) if text:
            emit(TextDelta(text=text))
        case ai.PartStartEvent(part=ai.ThinkingPart(content=text)) if text:
            emit(ThinkingDelta(text=text))
        case ai.PartDeltaEvent(delta=ai.ThinkingPartDelta(content_delta=str(text))) if text:
            emit(ThinkingDelta(text=text))


def _tokens_used(request: Request, response: ai.ModelResponse) -> RequestUsage:
    """Return the tokens that the server reported. Those that it did not are estimated, or they would cost nothing."""
    used = copy(response.usage)
    if not used.input_tokens:
        used.input_tokens = _estimate_input_tokens(request)
    if not used.output_tokens:
        used.output_tokens = message_tokens(pydantic_messages.from_response(response, meta={}))
    return used


def _estimate_input_tokens(request: Request) -> int:
    schemas = [tool.parameters_json_schema for tool in request.tools]
    instruction_tokens = text_tokens(f"{request.frozen}{request.changing}{schemas}")
    # The text of the system messages is in the instructions already.
    conversation_tokens = sum(message_tokens(message) for message in request.messages if message.role != "system")
    return instruction_tokens + conversation_tokens
