"""What foldmem needs of a model, and the context sizes of well-known ones."""

from collections.abc import Callable

Model = Callable[[str, str], str]  # From an instruction and the text that it concerns, to an answer.

# By the start of the name; the first match wins.
_CONTEXT_SIZES = (
    ("claude-", 200_000),
    ("deepseek-", 128_000),
    ("gemini-2", 1_048_576),
    ("gpt-4.1", 1_047_576),
    ("gpt-4o", 128_000),
    ("gpt-5", 400_000),
    ("o3", 200_000),
    ("o4-mini", 200_000),
)


def context_size(model: str) -> int | None:
    name = model.lower().replace(":", "/").rpartition("/")[2]
    return next((size for prefix, size in _CONTEXT_SIZES if name.startswith(prefix)), None)
