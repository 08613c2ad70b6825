"""Every request to a model passes here: the cost cap, the rate limit, retries and fallbacks."""

import asyncio
import random
import re
import time
from collections.abc import Sequence
from contextlib import AsyncExitStack
from copy import copy
from typing import NamedTuple

from pydantic_ai import exceptions as failures
from pydantic_ai import messages as theirs
from pydantic_ai.direct import model_request_stream
from pydantic_ai.models import ModelRequestParameters
from pydantic_ai.settings import ModelSettings
from pydantic_ai.tools import ToolDefinition
from pydantic_ai.usage import RequestUsage

from foldmem.agent import convert, telemetry
from foldmem.agent.events import Emit, Retrying, Spent, TextDelta, ThinkingDelta, Usage
from foldmem.agent.models import Named
from foldmem.core.errors import BadInput, FoldmemError
from foldmem.core.text import one_line
from foldmem.core.tokens import message_tokens, text_tokens
from foldmem.core.turns import Message
from foldmem.machine.settings import Settings
from foldmem.redaction.standard import redact

FIRST_WAIT, LONGEST_WAIT = 0.5, 120
REST_SECONDS = 300
_TOO_LONG = (
    r"(?i)context.?(?:length|size|window)|(?:prompt|input|request) is too l|too many (?:input )?tokens|token limit"
)


class Overflow(FoldmemError):
    """The provider says that the request is too long."""


class OverCap(FoldmemError):
    """The cost cap is reached."""


class Request(NamedTuple):
    frozen: str  # The cache breakpoint comes after this.
    changing: str
    messages: Sequence[Message]
    tools: Sequence[ToolDefinition] = ()


class Answer(NamedTuple):
    message: Message
    usage: Usage
    finish: str | None


class Asker:
    """One serves an agent with all its summarisers and sub-agents, so that they share the cap and the rate."""

    def __init__(self, settings: Settings, max_cost_usd: float | None) -> None:
        self.settings, self.cap = settings, max_cost_usd
        self.spent = Usage()
        self._models: dict[str, Named] = {}
        self._clients = AsyncExitStack()
        self._open: set[Named] = set()
        self._next_slot = 0.0
        self._resting: dict[str, float] = {}  # Until when each model that has failed is tried last.

    def model(self, name: str) -> Named:
        """Refuses one that has no key, or no price when there is a cap."""
        model = self._models[name] = self._models.get(name) or Named(name, self.settings)
        if model.client and self.cap is not None and model.priced(RequestUsage(input_tokens=1)).cost_usd is None:
            raise BadInput(
                f"the price of {name} is not known, so a cost cap cannot be kept. Set price, or drop the cap."
            )
        return model

    async def close(self) -> None:
        """Clients belong to the event loop that first used them."""
        self._models.clear()
        self._open.clear()
        await self._clients.aclose()

    async def ask(self, names: Sequence[str], request: Request, emit: Emit) -> Answer:
        """From the first of these models that answers."""
        names = sorted(names, key=lambda name: self._resting.get(name, 0) > time.monotonic())
        for name, following in zip(names, [*names[1:], None], strict=True):
            try:
                return await self._with_retries(self.model(name), request, emit)
            except (failures.AgentRunError, failures.UserError) as error:
                self._resting[name] = time.monotonic() + REST_SECONDS
                if not following:
                    raise FoldmemError(f"{name} failed: {_told(error)}") from error
                emit(Retrying(reason=f"{name} failed, so trying {following}: {_told(error)}"))
        raise BadInput("there is no model to ask.")

    async def _with_retries(self, model: Named, request: Request, emit: Emit) -> Answer:
        if model not in self._open:
            self._open.add(model)
            await self._clients.enter_async_context(model.client)
        attempt = 0
        while True:
            try:
                return await self._once(model, request, emit)
            except failures.AgentRunError as error:
                if _is_overflow(error):
                    raise Overflow(f"{model.name} refused the request as too long: {_told(error)}") from error
                asked_for = getattr(error, "retry_after", None)
                wait = FIRST_WAIT * 2**attempt * random.uniform(1, 1.3) if asked_for is None else asked_for
                if attempt >= self.settings.retries or wait > LONGEST_WAIT or not _may_pass(error):
                    raise
                emit(Retrying(reason=_told(error), seconds=wait))
                await asyncio.sleep(wait)
                attempt += 1

    async def _once(self, model: Named, request: Request, emit: Emit) -> Answer:
        await self._take_slot()
        if self.cap is not None and (self.spent.cost_usd or 0) >= self.cap:
            raise OverCap(f"${self.spent.cost_usd:.4f} is spent, of ${self.cap:g}.")
        texts = (request.frozen, False), (request.changing, True)
        instructions = [theirs.InstructionPart(text, dynamic=changes) for text, changes in texts if text]
        async with model_request_stream(
            model.client,
            convert.outgoing(request.messages),
            model_settings=_options(self.settings),
            model_request_parameters=ModelRequestParameters(
                function_tools=list(request.tools), instruction_parts=instructions
            ),
            instrument=telemetry.instrumentation(),
        ) as stream:
            try:
                async for event in stream:
                    _pass_on(event, emit)
            finally:  # A stream that is cut or aborted is paid for too.
                self.spent += (usage := model.priced(_counted(stream.get(), request)))
                emit(Spent(model=model.name, usage=usage))
            response = stream.get()
        if response.finish_reason is None:
            raise failures.ModelConnectionError(model.name, "the stream ended before the reply did")
        return Answer(
            convert.incoming(response, {"model": model.name, "usage": usage.model_dump()}),
            usage,
            response.finish_reason,
        )

    async def _take_slot(self) -> None:
        if rate := self.settings.requests_per_minute:
            slot = max(self._next_slot, time.monotonic())
            self._next_slot = slot + 60 / rate
            await asyncio.sleep(slot - time.monotonic())


def _counted(response: theirs.ModelResponse, request: Request) -> RequestUsage:
    """What a server does not report is estimated, or it would cost nothing."""
    used, said = copy(response.usage), (message for message in request.messages if message.role != "system")
    asked = f"{request.frozen}{request.changing}{[tool.parameters_json_schema for tool in request.tools]}"
    used.input_tokens = used.input_tokens or text_tokens(asked) + sum(map(message_tokens, said))
    used.output_tokens = used.output_tokens or message_tokens(convert.incoming(response, {}))
    return used


def _options(settings: Settings) -> ModelSettings:
    options = ModelSettings(max_retries=0, cache=True, timeout=600)
    if settings.max_output:
        options["max_tokens"] = settings.max_output
    if settings.thinking:
        options["thinking"] = True
    return options


def _pass_on(event: object, emit: Emit) -> None:
    match event:
        case theirs.PartStartEvent(part=theirs.TextPart(content=text)) if text:
            emit(TextDelta(text=text))
        case theirs.PartDeltaEvent(delta=theirs.TextPartDelta(content_delta=text)) if text:
            emit(TextDelta(text=text))
        case theirs.PartStartEvent(part=theirs.ThinkingPart(content=text)) if text:
            emit(ThinkingDelta(text=text))
        case theirs.PartDeltaEvent(delta=theirs.ThinkingPartDelta(content_delta=str(text))) if text:
            emit(ThinkingDelta(text=text))


def _is_overflow(error: Exception) -> bool:
    status = getattr(error, "status_code", None)
    is_known = isinstance(error, failures.ModelContextWindowExceededError) or status == 413
    return is_known or (status in (400, 422) and bool(re.search(_TOO_LONG, str(error))))


def _may_pass(error: Exception) -> bool:
    """An error with no status is a broken connection or a garbled stream."""
    status = getattr(error, "status_code", None) or 500
    is_final = isinstance(error, failures.ModelQuotaExceededError | failures.ModelRequestRejectedError)
    return not is_final and (status in (200, 408, 409, 429) or status >= 500)


def _told(error: Exception) -> str:
    return one_line(redact(str(error)), 300)
