"""`local:NAME`: a model that runs in this process, wearing the namespace's promoted adapter."""

import asyncio
import os
import threading
import warnings
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from datetime import datetime
from functools import lru_cache
from pathlib import Path
from typing import Any

from pydantic_ai import messages as theirs
from pydantic_ai.exceptions import ModelContextWindowExceededError
from pydantic_ai.models import Model, ModelRequestParameters, StreamedResponse
from pydantic_ai.profiles import ModelProfile
from pydantic_ai.settings import ModelSettings
from pydantic_ai.usage import RequestUsage

from foldmem.agent import convert
from foldmem.api.base import namespace_of
from foldmem.core.errors import BadInput
from foldmem.core.times import now
from foldmem.core.turns import Message
from foldmem.machine.lora_versions import Shelf, canonical
from foldmem.machine.settings import Settings
from foldmem.memory import Memory
from foldmem.train import chat, tokens
from foldmem.train.network import Network
from foldmem.train.training import erased

PROVIDER = "local"
LEAST_REPLY, LONGEST_REPLY = 256, 2_048


def client(name: str, settings: Settings) -> Model:
    """The last part of the base_model setting will do for a name."""
    base_model = canonical(settings.base_model if name == Path(settings.base_model).name else name)
    with Memory(settings.url, settings.namespace) as memory:
        shelf = Shelf(memory.namespace)
        version = shelf.current(base_model)
        network = _loaded(base_model, shelf.checked(version) if version else None)
        if not version:
            warnings.warn(f"namespace {memory.namespace} has no adapter for {name}, so none is used.", stacklevel=1)
        elif erased(namespace_of(memory), version):
            warnings.warn(f"{version.name} was trained on text since erased. Run: foldmem skill-train", stacklevel=1)
    return _Local(name, network)


@lru_cache(1)  # A chat asks for its client again at every turn.
def _loaded(base_model: str, adapter: Path | None) -> Network:
    network = Network(base_model)
    if adapter:
        network.wear(adapter)
    return network


class _Local(Model):
    def __init__(self, name: str, network: Network) -> None:
        super().__init__(profile=ModelProfile(context_window=network.context_size))
        self._name, self._network = name, network

    @property
    def model_name(self) -> str:
        return self._name

    @property
    def system(self) -> str:
        return PROVIDER

    async def request(self, *arguments: Any, **named: Any) -> theirs.ModelResponse:
        raise NotImplementedError("the agent always streams")

    @asynccontextmanager
    async def request_stream(
        self,
        messages: list[theirs.ModelMessage],
        model_settings: ModelSettings | None,
        model_request_parameters: ModelRequestParameters,
        run_context: object = None,
    ) -> AsyncIterator[StreamedResponse]:
        lines = chat.lines([Message("system", _instructions(model_request_parameters)), *_conversation(messages)])
        prompt = tokens.encode(self._network.tokenizer, lines, to_answer=True).ids
        wanted, room = (model_settings or {}).get("max_tokens", LONGEST_REPLY), self._network.context_size - len(prompt)
        if room < min(wanted, LEAST_REPLY):
            raise ModelContextWindowExceededError(
                self._name, f"{len(prompt):,} of {self._network.context_size:,} tokens"
            )
        yield _Reply(model_request_parameters, self._name, self._network, prompt, min(wanted, room))


@dataclass
class _Reply(StreamedResponse):
    name: str
    network: Network
    prompt: list[int]
    limit: int
    started: datetime = field(default_factory=now)

    async def _get_event_iterator(self) -> AsyncIterator[theirs.ModelResponseStreamEvent]:
        written, text, sent = list[int](), "", ""
        async for token in self._tokens():
            written.append(token)
            self._usage = RequestUsage(input_tokens=len(self.prompt), output_tokens=len(written))
            text = self.network.tokenizer.decode(written, clean_up_tokenization_spaces=False)
            for event in self._said(fresh := chat.settled(text)[len(sent) :]):
                yield event
            sent += fresh
        prose, calls = chat.parsed(text)
        for event in self._said(prose[len(sent) :]):
            yield event
        for number, (name, arguments) in enumerate(calls):
            yield self._parts_manager.handle_tool_call_part(
                vendor_part_id=number, tool_name=name, args=arguments, tool_call_id=f"call_{os.urandom(6).hex()}"
            )
        self.finish_reason = "length" if len(written) == self.limit else "tool_call" if calls else "stop"

    async def _tokens(self) -> AsyncIterator[int]:
        """The model writes in a thread, so that an abort is heard, and stops at the next token after one."""
        loop, queue, unwanted = asyncio.get_running_loop(), asyncio.Queue[int | None](), threading.Event()

        def take(token: int) -> bool:
            loop.call_soon_threadsafe(queue.put_nowait, token)
            return not unwanted.is_set()

        writing = loop.run_in_executor(None, self.network.reply, self.prompt, self.limit, take)
        writing.add_done_callback(lambda _: queue.put_nowait(None))
        try:
            while (token := await queue.get()) is not None:
                yield token
            await writing
        finally:
            unwanted.set()

    def _said(self, text: str) -> Iterator[theirs.ModelResponseStreamEvent]:
        if text:
            yield from self._parts_manager.handle_text_delta(vendor_part_id="prose", content=text)

    @property
    def model_name(self) -> str:
        return self.name

    @property
    def provider_name(self) -> str:
        return PROVIDER

    @property
    def provider_url(self) -> None:
        return None

    @property
    def timestamp(self) -> datetime:
        return self.started


def _instructions(parameters: ModelRequestParameters) -> str:
    tools = [
        {"name": tool.name, "description": tool.description, "parameters": tool.parameters_json_schema}
        for tool in parameters.function_tools
    ]
    return "\n\n".join(
        filter(None, [*(part.content for part in parameters.instruction_parts or ()), chat.offer(tools)])
    )


def _conversation(messages: Sequence[theirs.ModelMessage]) -> Iterator[Message]:
    for message in messages:
        if isinstance(message, theirs.ModelResponse):
            yield convert.incoming(message, {})
        for part in message.parts:
            match part:
                case theirs.ToolReturnPart():
                    yield Message("tool", str(part.content))
                case theirs.UserPromptPart(content=str(text)):
                    yield Message("user", text)
                case theirs.UserPromptPart():
                    raise BadInput("a local model reads only text. Leave the image or PDF out, or use another model.")
