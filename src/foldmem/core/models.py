"""The type of a language model as foldmem calls it, and the context sizes of well-known models."""

from collections.abc import Callable

Model = Callable[[str, str], str]  # Takes an instruction and the text that it concerns, and returns the answer.

# In tokens, by the start of the model's name. The first match wins.
_CONTEXT_SIZES = {
    "claude-": 200_000,
    "deepseek-": 128_000,
    "gemini-2": 1_048_576,
    "gpt-4.1": 1_047_576,
    "gpt-4o": 128_000,
    "gpt-5": 400_000,
    "o3": 200_000,
    "o4-mini": 200_000,
}


def context_size(model: str) -> int | None:
    """Return how many tokens a model can read, or None if it is unknown. A prefix such as `openai:` is ignored."""
    name = model.lower().replace(":", "/").rpartition("/")[2]
    for prefix, tokens in _CONTEXT_SIZES.items():
        if name.startswith(prefix):
            return tokens
    return None
