"""The type of a language model as foldmem calls it, and the context sizes of well-known models."""

from collections.abc import Callable, Mapping
from typing import TypeVar

T = TypeVar("T")
Model = Callable[[str, str], str]  # Takes an instruction and the text that it concerns, and returns the answer.

# In tokens, by the start of the model's name. Models that people run themselves are left out, since whoever starts
# the server chooses their size.
_CONTEXT_SIZES = {
    "claude-": 200_000,
    "claude-fable-": 1_000_000,
    "claude-haiku-5": 1_000_000,
    "claude-mythos-": 1_000_000,
    "claude-opus-4-6": 1_000_000,
    "claude-opus-4-7": 1_000_000,
    "claude-opus-4-8": 1_000_000,
    "claude-opus-5": 1_000_000,
    "claude-sonnet-4-6": 1_000_000,
    "claude-sonnet-5": 1_000_000,
    "deepseek-": 128_000,
    "deepseek-flash": 1_000_000,
    "deepseek-v4": 1_000_000,
    "gemini-2": 1_048_576,
    "gemini-3": 1_048_576,
    "gemini-4": 1_048_576,
    "chatgpt-4o": 128_000,
    "codex-mini": 200_000,
    "gpt-3.5-turbo": 16_385,
    "gpt-4-1106": 128_000,
    "gpt-4-turbo": 128_000,
    "gpt-4.1": 1_047_576,
    "gpt-4o": 128_000,
    "gpt-5": 400_000,
    "gpt-5-chat": 128_000,
    "gpt-5.1-chat": 128_000,
    "gpt-5.2-chat": 128_000,
    "gpt-5.3": 128_000,
    "gpt-5.3-codex": 400_000,
    "gpt-5.4": 1_050_000,
    "gpt-5.4-mini": 400_000,
    "gpt-5.4-nano": 400_000,
    "gpt-5.5": 1_000_000,
    "gpt-5.6": 1_050_000,
    "gpt-6": 1_050_000,
    "o1": 200_000,
    "o1-mini": 128_000,
    "o1-preview": 128_000,
    "o3": 200_000,
    "o4-mini": 200_000,
    "grok-3": 131_072,
    "grok-4": 256_000,
    "grok-4.20": 1_000_000,
    "grok-4.3": 1_000_000,
    "grok-4.5": 500_000,
    "grok-4.6": 500_000,
    "grok-4.7": 500_000,
}


def context_size(model: str) -> int | None:
    """Return how many tokens a model can read, or None if it is unknown. A prefix such as `openai:` is ignored."""
    return look_up(model, _CONTEXT_SIZES)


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
