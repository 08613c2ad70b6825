"""Cutting a source file into runs of lines that start at a definition where they can."""

import re
from collections.abc import Sequence
from itertools import pairwise

from foldmem.recall.passages import PASSAGE_CHARS
from foldmem.store.code import Chunk

# One pattern for all languages. It misses some definitions, which are then found by their words alone.
_DEFINITION = re.compile(
    r"""(?x) \s{0,8}
    (?: (?:export|default|pub(?:\(\w+\))?|public|private|protected|internal
          |static|final|abstract|async|open|data) \s+ )*
    (?: (?:def|class|function\*?|fn|fun|func(?:\s*\([^)]*\))?|struct|enum|interface|trait|module|record) \s+
          (?:self\.)? ([^\W\d]\w*) (?=\s*(?:$|[(:<{\[;]|extends|implements))
      | (?:type|const|let) \s+ ([^\W\d]\w*) \s* (?:struct|interface|=\s*(?:async\s*)?(?:\([^)]*\)[^=]*=>|function|\{$))
      | (?!(?:return|else|new|await|throw|yield|raise|assert|with|if|for|while|case|elif|not|in|and|or)\b)
          [\w<>\[\],:]+ [\s*&]+ ([^\W\d][\w:]*) \([^;=]*\) \s* (?:const|throws[\w\s,]+)? \s* \{ \s* $ )"""
)
_PREAMBLE = ("@", "#", "//", "/*", "*")  # Decorators and comments go with the definition below them.


def chunked(text: str) -> list[Chunk]:
    lines = _lines(text)
    names = [found[found.lastindex or 0] if (found := _DEFINITION.match(line[:300])) else "" for line in lines]
    chunks, start, length = [], 0, 0
    for index, (line, name) in enumerate(zip([*lines, ""], [*names, ""], strict=True)):
        stop = index
        while name and stop > start and lines[stop - 1].lstrip().startswith(_PREAMBLE):
            stop -= 1
        if stop > start and (not line or length + len(line) > PASSAGE_CHARS or (name and length > PASSAGE_CHARS // 4)):
            symbols = " ".join(filter(None, names[start:stop]))
            chunks.append(Chunk(start + 1, stop, symbols, "".join(lines[start:stop]).rstrip()))
            start, length = stop, sum(map(len, lines[stop:index]))
        length += len(line)
    return [chunk for chunk in chunks if chunk.text]


def are_of(chunks: Sequence[Chunk], text: str) -> bool:
    """Whether the chunks hold this very text, at the same lines. This is far quicker than cutting it again."""
    lines = _lines(text)
    starts = [0, *(chunk.first - 1 for chunk in chunks), len(lines)]
    return ["".join(lines[start:stop]).rstrip() for start, stop in pairwise(starts)] == ["", *(c.text for c in chunks)]


def _lines(text: str) -> list[str]:
    return re.findall(r"[^\n]*\n|[^\n]+", text)
