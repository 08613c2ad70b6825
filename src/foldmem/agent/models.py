"""From a model's name to a client, its context size and its price."""

import os
from functools import cached_property
from typing import NamedTuple

import genai_prices
from pydantic_ai.models import Model
from pydantic_ai.usage import RequestUsage

from foldmem.agent.events import Usage
from foldmem.core.errors import BadInput
from foldmem.core.models import context_size
from foldmem.core.text import quoted
from foldmem.machine import extras
from foldmem.machine.settings import Settings


class _Provider(NamedTuple):
    key: str | None
    prefixes: tuple[str, ...] = ()


PROVIDERS = {
    "anthropic": _Provider("ANTHROPIC_API_KEY", ("claude-",)),
    "openai": _Provider("OPENAI_API_KEY", ("gpt-", "o1", "o3", "o4", "chatgpt-")),
    "google": _Provider("GEMINI_API_KEY", ("gemini-",)),
    "deepseek": _Provider("DEEPSEEK_API_KEY", ("deepseek-",)),
    "openrouter": _Provider("OPENROUTER_API_KEY"),
    "ollama": _Provider(None),
    "local": _Provider(None),
}
# With no model set, the first of these whose key is there.
DEFAULTS = {"openrouter": "deepseek/deepseek-chat", "deepseek": "deepseek-chat"}
OLLAMA_URL = "http://127.0.0.1:11434/v1"
ENDPOINT_KEY = "FOLDMEM_API_KEY"  # For base_url, to which a provider's own key is not sent.


def default_name(settings: Settings) -> str:
    keyed = (name for provider, name in DEFAULTS.items() if os.environ.get(PROVIDERS[provider].key or ""))
    if not (name := settings.model or next(keyed, None)):
        raise BadInput("no model is set. Give --model, such as anthropic:claude-sonnet-5-5, or set OPENROUTER_API_KEY.")
    return name


class Named:
    """`provider:model`; or `owner/model`, on OpenRouter; or a well-known name; or any name, at `base_url`."""

    def __init__(self, name: str, settings: Settings) -> None:
        self.name, self.settings = name, settings
        prefix, _, rest = name.partition(":")
        prefix = {"gemini": "google"}.get(prefix, prefix)
        by_start = (provider for provider, known in PROVIDERS.items() if name.startswith(known.prefixes))
        guessed = "endpoint" if settings.base_url else "openrouter" if "/" in name else next(by_start, "")
        self.provider, self.own_name = (prefix, rest) if rest and prefix in PROVIDERS else (guessed, name)
        if not self.provider:
            raise BadInput(f"whose model is {quoted(name)}? Put one of {', '.join(PROVIDERS)} and a colon before it.")

    @cached_property
    def client(self) -> Model:
        url, key = self.settings.base_url, self._key()
        if self.provider == "local":
            extras.require("train")
            from foldmem.agent import local

            return local.client(self.own_name, self.settings)
        if self.provider == "anthropic":
            from pydantic_ai.models.anthropic import AnthropicModel
            from pydantic_ai.providers.anthropic import AnthropicProvider

            root = url and url.rstrip("/").removesuffix("/v1")
            return AnthropicModel(self.own_name, provider=AnthropicProvider(api_key=key, base_url=root))
        if self.provider == "google":
            from pydantic_ai.models.google import GoogleModel
            from pydantic_ai.providers.google import GoogleProvider

            return GoogleModel(self.own_name, provider=GoogleProvider(api_key=key, base_url=url))
        return _openai_compatible(self.provider, self.own_name, url, key)

    @property
    def context_size(self) -> int | None:
        listed = self._listed(RequestUsage())
        known = (listed and listed.model.context_window) or self.client.context_window or context_size(self.own_name)
        return self.settings.context_size or known

    def priced(self, used: RequestUsage) -> Usage:
        if self.settings.price:
            per_input, per_output = map(float, self.settings.price.split("/"))
            cost: float | None = (used.input_tokens * per_input + used.output_tokens * per_output) / 1e6
        elif self.provider in ("ollama", "local"):
            cost = 0
        else:
            cost = float(listed.total_price) if (listed := self._listed(used)) else None
        return Usage(input=used.input_tokens, cached=used.cache_read_tokens, output=used.output_tokens, cost_usd=cost)

    def _listed(self, used: RequestUsage) -> genai_prices.types.PriceCalculation | None:
        try:
            return genai_prices.calc_price(
                used, self.own_name, provider_id=self.provider if self.provider in PROVIDERS else None
            )
        except (LookupError, ValueError):
            return None

    def _key(self) -> str:
        if self.settings.base_url:
            return os.environ.get(ENDPOINT_KEY) or "none"
        variable = PROVIDERS[self.provider].key
        key = os.environ.get(variable or "") or (self.provider == "google" and os.environ.get("GOOGLE_API_KEY"))
        if variable and not key:
            raise BadInput(f"{self.name} needs a key. Set {variable}.")
        return (key or "none").strip()


def _openai_compatible(provider: str, name: str, url: str | None, key: str) -> Model:
    from pydantic_ai.models.openai import OpenAIChatModel, OpenAIResponsesModel
    from pydantic_ai.models.openrouter import OpenRouterModel
    from pydantic_ai.profiles.openai import OpenAIModelProfile
    from pydantic_ai.providers.deepseek import DeepSeekProvider
    from pydantic_ai.providers.ollama import OllamaProvider
    from pydantic_ai.providers.openai import OpenAIProvider
    from pydantic_ai.providers.openrouter import OpenRouterProvider

    # Otherwise a stream that is cut off passes for a whole reply.
    strict = OpenAIModelProfile(openai_chat_streaming_requires_finish_reason=True)
    if provider == "openrouter":
        return OpenRouterModel(name, provider=OpenRouterProvider(api_key=key, base_url=url), profile=strict)
    if provider == "ollama":
        local = OllamaProvider(base_url=url or os.environ.get("OLLAMA_BASE_URL") or OLLAMA_URL)
        return OpenAIChatModel(name, provider=local, profile=strict)
    if provider == "deepseek" and not url:
        return OpenAIChatModel(name, provider=DeepSeekProvider(api_key=key), profile=strict)
    if provider == "openai" and not (url or os.environ.get("OPENAI_BASE_URL")):
        return OpenAIResponsesModel(name, provider=OpenAIProvider(api_key=key))  # Few other servers have this API.
    return OpenAIChatModel(name, provider=OpenAIProvider(base_url=url, api_key=key), profile=strict)
