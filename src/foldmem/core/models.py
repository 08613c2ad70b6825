"""The context sizes of well-known models, for when neither a setting nor the session gives one."""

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
