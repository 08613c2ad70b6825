"""The content of a message, which in all three APIs is either a text or a list of blocks."""

from foldmem.core.fields import Fields
from foldmem.readers.lenient import mappings, string


def blocks_of(message: Fields) -> list[Fields]:
    """Return a message's content as blocks."""
    content = message.get("content")
    if isinstance(content, str):
        return [{"type": "text", "text": content}] if content else []
    return mappings(content)


def unmarked(block: Fields) -> Fields:
    """Return a block without its mark for the prompt cache, which clients move along with every request."""
    return {key: value for key, value in block.items() if key != "cache_control"}


def only_text(message: Fields) -> str:
    """Return a message's text, or "" if it has anything else."""
    texts = [string(block.get("text")) for block in blocks_of(message)]
    return "\n".join(texts) if all(texts) else ""
