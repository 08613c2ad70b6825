"""The type of a language model as foldmem calls it, and what is known of a model from its name."""

import re
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import TypeVar

T = TypeVar("T")
Model = Callable[[str, str], str]  # Takes an instruction and the text that it concerns, and returns the answer.

# Sizes in tokens that the generated table lacks: those of whole families, for their newest members, and of variants
# that are smaller than their namesakes.
_UNLISTED_SIZES = {
    "chatgpt-4o": 128_000,
    "claude-": 200_000,
    "claude-fable-": 1_000_000,
    "claude-haiku-5": 1_000_000,
    "claude-mythos-": 1_000_000,
    "deepseek-": 128_000,
    "deepseek-v4": 1_000_000,
    "gemini-2": 1_048_576,
    "gemini-3": 1_048_576,
    "gemini-4": 1_048_576,
    "gpt-3.5-turbo": 16_385,
    "gpt-4-1106": 128_000,
    "gpt-5-chat": 128_000,
    "gpt-5.1-chat": 128_000,
    "gpt-5.2-chat": 128_000,
    "gpt-5.6": 1_050_000,
    "gpt-6": 1_050_000,
    "grok-4": 256_000,
}
_LOCAL_PROVIDER = "ollama"  # Whoever starts such a server chooses the size.


@lru_cache(maxsize=64)  # Every capture asks.
def context_size(model: str) -> int | None:
    """Return how many tokens a model can read, or None if it is unknown. A prefix such as `openai:` is ignored."""
    if not model or model.lower().startswith(_LOCAL_PROVIDER):
        return None
    from foldmem.core.context_sizes import LISTED_SIZES

    return look_up(model, _UNLISTED_SIZES | LISTED_SIZES)


def spellings(model: str) -> list[str]:
    """Return the ways in which a list of prices may spell a model's name, starting with the one given.

    Anthropic's `claude-sonnet-4-5-20250929` is OpenRouter's `anthropic/claude-sonnet-4.5`.
    """
    bare = re.sub(r"(?:[-@]\d{8}|-\d{4}-\d\d-\d\d|-latest|\[\w+\])+$", "", model.lower())
    dotted = re.sub(r"(?<=\d)-(?=\d(?:$|\D))", ".", bare)
    hyphenated = re.sub(r"(?<=\d)\.(?=\d)", "-", bare)
    return list(dict.fromkeys([model, bare, dotted, hyphenated]))


def look_up(model: str, table: Mapping[str, T]) -> T | None:
    """Return the value for the longest of the table's keys that the model's name starts with, or None.

    Providers and gateways spell one model in many ways, so what comes before a colon or a slash is passed over, as is
    Bedrock's `us.anthropic.`, and a dot equals a hyphen.
    """
    name = model.lower().rpartition("anthropic.")[2].replace(".", "-")
    for part in reversed(name.replace(":", "/").split("/")):
        matches = [start for start in table if part.startswith(start.replace(".", "-"))]
        if matches:
            return table[max(matches, key=len)]
    return None
