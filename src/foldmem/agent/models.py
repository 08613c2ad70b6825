"""Find, from a model's name, its provider, a client for it, its context size and its price.

Each provider's library is imported only when it is needed, because they are slow to load.
"""

import os
from contextlib import suppress
from typing import NamedTuple

import genai_prices
from pydantic_ai.models import Model
from pydantic_ai.usage import RequestUsage

from foldmem.agent.events import Usage
from foldmem.core.errors import BadInput
from foldmem.core.models import context_size, spellings
from foldmem.core.text import quoted
from foldmem.machine import extras
from foldmem.machine.settings import Settings


class _Provider(NamedTuple):
    key_variables: tuple[str, ...] = ()  # The first of these that is set holds its API key.
    name_prefixes: tuple[str, ...] = ()  # How the names of its well-known models start.
    is_free: bool = False


PROVIDERS = {
    "anthropic": _Provider(("ANTHROPIC_API_KEY",), ("claude-",)),
    "openai": _Provider(("OPENAI_API_KEY",), ("gpt-", "o1", "o3", "o4", "chatgpt-")),
    "google": _Provider(("GEMINI_API_KEY", "GOOGLE_API_KEY"), ("gemini-",)),
    "deepseek": _Provider(("DEEPSEEK_API_KEY",), ("deepseek-",)),
    "openrouter": _Provider(("OPENROUTER_API_KEY",)),
    "ollama": _Provider(is_free=True),
    "local": _Provider(is_free=True),
}
PROVIDER_ALIASES = {"gemini": "google"}
# If no model is set, the first of these providers whose key is set supplies it.
DEFAULT_MODELS = {"openrouter": "deepseek/deepseek-v4.1-flash", "deepseek": "deepseek-flash"}

ENDPOINT = "endpoint"  # In place of a provider, for whatever server is at the `base_url` setting.
ENDPOINT_KEY_VARIABLE = "FOLDMEM_API_KEY"  # A provider's own key is never sent to that server.
NO_KEY = "none"  # Clients insist on a key, even for a server that needs none.
OLLAMA_URL = "http://127.0.0.1:11434/v1"


def default_name(settings: Settings) -> str:
    """Return the name of the model to use when none is given: that of the settings, or one that there is a key for."""
    if settings.model:
        return settings.model
    for provider, name in DEFAULT_MODELS.items():
        if _key_from_environment(provider):
            return name
    raise BadInput("no model is set. Give --model, such as anthropic:claude-sonnet-5-5, or set OPENROUTER_API_KEY.")


class ConfiguredModel:
    """A model with its pydantic-ai `client`. Creating one raises BadInput if its provider or its key is unknown.

    The name is `provider:model`; or any name, at `base_url`; or `owner/model`, on OpenRouter; or a well-known name.
    """

    def __init__(self, name: str, settings: Settings) -> None:
        self.name = name
        self._settings = settings
        self._provider, self._provider_model = _split_name(name, settings)
        self.client = _create_client(self._provider, self._provider_model, self._api_key(), settings)

    @property
    def context_size(self) -> int | None:
        """How many tokens the model's context holds, or None if neither the settings nor any list of models says."""
        if self._settings.context_size:
            return self._settings.context_size
        listed = self._look_up_price(RequestUsage())
        if listed and listed.model.context_window:
            return listed.model.context_window
        return self.client.context_window or context_size(self._provider_model)

    @property
    def has_price(self) -> bool:
        """Whether the cost of a request can be worked out."""
        return self._cost_usd(RequestUsage(input_tokens=1)) is not None

    def price(self, used: RequestUsage) -> Usage:
        """Return a request's token counts together with their cost."""
        return Usage(
            input=used.input_tokens,
            cached=used.cache_read_tokens,
            output=used.output_tokens,
            cost_usd=self._cost_usd(used),
        )

    def _cost_usd(self, used: RequestUsage) -> float | None:
        if self._settings.price:  # Dollars for a million tokens in and out, as "3/15".
            input_price, output_price = map(float, self._settings.price.split("/"))
            return (used.input_tokens * input_price + used.output_tokens * output_price) / 1_000_000
        if self._provider != ENDPOINT and PROVIDERS[self._provider].is_free:
            return 0
        listed = self._look_up_price(used)
        if listed is None:
            return None
        return float(listed.total_price)

    def _look_up_price(self, used: RequestUsage) -> genai_prices.types.PriceCalculation | None:
        provider = None if self._provider == ENDPOINT else self._provider
        names = spellings(self._provider_model)
        if provider is None:  # A gateway puts the maker's name first, which the makers' own lists do not.
            names += spellings(self._provider_model.rpartition("/")[2])
        for name in names:
            with suppress(LookupError, ValueError):
                return genai_prices.calc_price(used, name, provider_id=provider)
        return None

    def _api_key(self) -> str:
        if self._settings.base_url:
            return os.environ.get(ENDPOINT_KEY_VARIABLE) or NO_KEY
        variables = PROVIDERS[self._provider].key_variables
        if not variables:
            return NO_KEY
        key = _key_from_environment(self._provider)
        if not key:
            raise BadInput(f"{self.name} needs a key. Set {variables[0]}.")
        return key.strip()


def _key_from_environment(provider: str) -> str | None:
    for variable in PROVIDERS[provider].key_variables:
        if os.environ.get(variable):
            return os.environ[variable]
    return None


def _split_name(name: str, settings: Settings) -> tuple[str, str]:
    """Return a model's provider, and the name by which that provider knows it."""
    prefix, _, rest = name.partition(":")
    prefix = PROVIDER_ALIASES.get(prefix, prefix)
    if rest and prefix in PROVIDERS:
        return prefix, rest
    if settings.base_url:
        return ENDPOINT, name
    if "/" in name:
        return "openrouter", name
    for provider, details in PROVIDERS.items():
        if name.startswith(details.name_prefixes):
            return provider, name
    raise BadInput(f"whose model is {quoted(name)}? Put one of {', '.join(PROVIDERS)} and a colon before it.")


def _create_client(provider: str, model: str, key: str, settings: Settings) -> Model:
    if provider == "local":
        extras.require("train")
        from foldmem.agent import local

        return local.client(model, settings)
    if provider == "anthropic":
        return _anthropic_client(model, key, settings.base_url)
    if provider == "google":
        return _google_client(model, key, settings.base_url)
    return _openai_compatible_client(provider, model, key, settings.base_url)


def _anthropic_client(model: str, key: str, url: str | None) -> Model:
    from pydantic_ai.models.anthropic import AnthropicModel
    from pydantic_ai.providers.anthropic import AnthropicProvider

    if url:
        url = url.rstrip("/").removesuffix("/v1")  # The client adds /v1 itself.
    return AnthropicModel(model, provider=AnthropicProvider(api_key=key, base_url=url))


def _google_client(model: str, key: str, url: str | None) -> Model:
    from pydantic_ai.models.google import GoogleModel
    from pydantic_ai.providers.google import GoogleProvider

    return GoogleModel(model, provider=GoogleProvider(api_key=key, base_url=url))


def _openai_compatible_client(provider: str, model: str, key: str, url: str | None) -> Model:
    from pydantic_ai.models.openai import OpenAIChatModel, OpenAIResponsesModel
    from pydantic_ai.models.openrouter import OpenRouterModel
    from pydantic_ai.profiles.openai import OpenAIModelProfile
    from pydantic_ai.providers.deepseek import DeepSeekProvider
    from pydantic_ai.providers.ollama import OllamaProvider
    from pydantic_ai.providers.openai import OpenAIProvider
    from pydantic_ai.providers.openrouter import OpenRouterProvider

    # Without this, a stream that is cut off passes for a whole reply.
    strict = OpenAIModelProfile(openai_chat_streaming_requires_finish_reason=True)
    if provider == "openrouter":
        return OpenRouterModel(model, provider=OpenRouterProvider(api_key=key, base_url=url), profile=strict)
    if provider == "ollama":
        ollama_url = url or os.environ.get("OLLAMA_BASE_URL") or OLLAMA_URL
        return OpenAIChatModel(model, provider=OllamaProvider(base_url=ollama_url), profile=strict)
    if provider == "deepseek" and not url:
        return OpenAIChatModel(model, provider=DeepSeekProvider(api_key=key), profile=strict)
    if provider == "openai" and not url and not os.environ.get("OPENAI_BASE_URL"):
        # Few servers but OpenAI's own have the Responses API.
        return OpenAIResponsesModel(model, provider=OpenAIProvider(api_key=key))
    return OpenAIChatModel(model, provider=OpenAIProvider(base_url=url, api_key=key), profile=strict)
