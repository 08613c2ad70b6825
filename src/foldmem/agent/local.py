"""Run a model named `local:NAME` in this process, with the namespace's promoted LoRA adapter, for pydantic-ai."""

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

from pydantic_ai import messages as ai
from pydantic_ai.exceptions import ModelContextWindowExceededError
from pydantic_ai.models import Model, ModelRequestParameters, StreamedResponse
from pydantic_ai.profiles import ModelProfile
from pydantic_ai.settings import ModelSettings
from pydantic_ai.usage import RequestUsage

from foldmem.api.base import namespace_of
from foldmem.core.errors import BadInput
from foldmem.core.times import now
from foldmem.core.turns import Message
from foldmem.integrations import pydantic_messages
from foldmem.machine.lora_versions import AdapterVersions, canonical
from foldmem.machine.settings import Settings
from foldmem.memory import Memory
from foldmem.train import chat, tokens
from foldmem.train.network import Network
from foldmem.train.training import erased_turns

PROVIDER = "local"
DEFAULT_REPLY_TOKENS = 2_048
MIN_REPLY_TOKENS = 256  # A prompt that leaves less room than this is refused as too long.


def client(name: str, settings: Settings) -> Model:
    """Load the base model with this name, with the namespace's adapter for it. Warn if there is none.

    The last part of the `base_model` setting's path is enough of a name for that model.
    """
    is_short_name = name == Path(settings.base_model).name
    base_model = canonical(settings.base_model if is_short_name else name)
    with Memory(settings.url, settings.namespace) as memory:
        adapters = AdapterVersions(memory.namespace)
        version = adapters.current(base_model)
        weights = adapters.verified_folder(version) if version else None
        network = _load(base_model, weights)
        if not version:
            warnings.warn(f"namespace {memory.namespace} has no adapter for {name}, so none is used.", stacklevel=1)
        elif erased_turns(namespace_of(memory), version):
            warnings.warn(f"{version.name} was trained on text since erased. Run: foldmem skill-train", stacklevel=1)
    return _LocalModel(name, network)


@lru_cache(1)  # A chat asks for its client again at every turn.
def _load(base_model: str, adapter: Path | None) -> Network:
    network = Network(base_model)
    if adapter:
        network.load_adapter(adapter)
    return network


class _LocalModel(Model):
    """The streaming half of pydantic-ai's interface to a model."""

    def __init__(self, name: str, network: Network) -> None:
        super().__init__(profile=ModelProfile(context_window=network.context_size))
        self._name = name
        self._network = network

    @property
    def model_name(self) -> str:
        """The name that followed `local:`."""
        return self._name

    @property
    def system(self) -> str:
        """The provider's name."""
        return PROVIDER

    async def request(self, *args: Any, **kwargs: Any) -> ai.ModelResponse:
        """Refuse a request that is not streamed. The base class requires this method, and nothing calls it."""
        raise NotImplementedError("the agent always streams")

    @asynccontextmanager
    async def request_stream(
        self,
        messages: list[ai.ModelMessage],
        model_settings: ModelSettings | None,
        model_request_parameters: ModelRequestParameters,
        run_context: object = None,
    ) -> AsyncIterator[StreamedResponse]:
        """Yield the stream of the model's reply, or raise if the prompt leaves too little room for one."""
        conversation = [_system_message(model_request_parameters), *_conversation(messages)]
        prompt = tokens.encode(self._network.tokenizer, chat.lines(conversation), to_answer=True).ids
        context_size = self._network.context_size
        free_tokens = context_size - len(prompt)
        max_tokens = (model_settings or {}).get("max_tokens", DEFAULT_REPLY_TOKENS)
        if free_tokens < min(max_tokens, MIN_REPLY_TOKENS):
            raise ModelContextWindowExceededError(self._name, f"{len(prompt):,} of {context_size:,} tokens")
        yield _LocalStream(model_request_parameters, self._name, self._network, prompt, min(max_tokens, free_tokens))


@dataclass
class _LocalStream(StreamedResponse):
    """A reply, as pydantic-ai's stream of events. Its prose comes as it is written, and its tool calls at the end."""

    name: str
    network: Network
    prompt: list[int]
    max_tokens: int
    started: datetime = field(default_factory=now)

    async def _get_event_iterator(self) -> AsyncIterator[ai.ModelResponseStreamEvent]:
        generated: list[int] = []
        text = ""
        chars_sent = 0
        async for token in self._generate():
            generated.append(token)
            self._usage = RequestUsage(input_tokens=len(self.prompt), output_tokens=len(generated))
            text = self.network.tokenizer.decode(generated, clean_up_tokenization_spaces=False)
            # The end of the text is held back while it may be the start of a tool call, or half a character.
            new_prose = chat.streamable_prose(text)[chars_sent:]
            chars_sent += len(new_prose)
            for event in self._text_events(new_prose):
                yield event

        prose, calls = chat.parse_reply(text)
        for event in self._text_events(prose[chars_sent:]):
            yield event
        for number, (name, arguments) in enumerate(calls):
            yield self._parts_manager.handle_tool_call_part(
                vendor_part_id=number, tool_name=name, args=arguments, tool_call_id=f"call_{os.urandom(6).hex()}"
            )

        if len(generated) == self.max_tokens:
            self.finish_reason = "length"
        elif calls:
            self.finish_reason = "tool_call"
        else:
            self.finish_reason = "stop"

    async def _generate(self) -> AsyncIterator[int]:
        """Yield the reply's tokens. The model runs in a thread, so that an abort can stop it at the next token."""
        loop = asyncio.get_running_loop()
        queue: asyncio.Queue[int | None] = asyncio.Queue()  # None marks the end.
        stopped = threading.Event()

        def on_token(token: int) -> bool:
            """Pass a token to the event loop, and return whether the model should go on."""
            loop.call_soon_threadsafe(queue.put_nowait, token)
            return not stopped.is_set()

        generating = loop.run_in_executor(None, self.network.reply, self.prompt, self.max_tokens, on_token)
        generating.add_done_callback(lambda _: queue.put_nowait(None))
        try:
            while (token := await queue.get()) is not None:
                yield token
            await generating  # Raises what the thread raised.
        finally:
            stopped.set()

    def _text_events(self, text: str) -> Iterator[ai.ModelResponseStreamEvent]:
        if text:
            yield from self._parts_manager.handle_text_delta(vendor_part_id="prose", content=text)

    @property
    def model_name(self) -> str:
        """The name that followed `local:`."""
        return self.name

    @property
    def provider_name(self) -> str:
        """The provider's name."""
        return PROVIDER

    @property
    def provider_url(self) -> None:
        """None, since no server is involved."""
        return None

    @property
    def timestamp(self) -> datetime:
        """When the reply began."""
        return self.started


def _system_message(parameters: ModelRequestParameters) -> Message:
    """Return the request's instructions, followed by a description of its tools."""
    tools = [
        {"name": tool.name, "description": tool.description, "parameters": tool.parameters_json_schema}
        for tool in parameters.function_tools
    ]
    paragraphs = [part.content for part in parameters.instruction_parts or ()]
    paragraphs.append(chat.tools_prompt(tools))
    return Message("system", "\n\n".join(filter(None, paragraphs)))


def _conversation(messages: Sequence[ai.ModelMessage]) -> Iterator[Message]:
    """Yield pydantic-ai's messages as foldmem's own."""
    for message in messages:
        if isinstance(message, ai.ModelResponse):
            yield pydantic_messages.from_response(message, meta={})
            continue
        for part in message.parts:
            match part:
                case ai.ToolReturnPart():
                    yield Message("tool", str(part.content))
                case ai.UserPromptPart(content=str(text)):
                    yield Message("user", text)
                case ai.UserPromptPart():
                    raise BadInput("a local model reads only text. Leave the image or PDF out, or use another model.")
