"""Cutting a source file into chunks: runs of lines that start at a definition where they can."""

import re
from collections.abc import Sequence
from itertools import pairwise

from foldmem.recall.passages import PASSAGE_CHARS
from foldmem.store.code import Chunk

MAX_CHUNK_CHARS = PASSAGE_CHARS
MIN_CHUNK_CHARS = PASSAGE_CHARS // 4  # A definition starts a new chunk only after so much text.
MAX_DEFINITION_CHARS = 300  # No more of a line is matched against the pattern.

# One pattern for all languages. It misses some definitions, which are then found by their words alone.
# Its three branches: a keyword and a name; a name bound to a type or a function; a signature as in C or Java.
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
_PREAMBLE_STARTS = ("@", "#", "//", "/*", "*")  # Decorators and comments go with the definition below them.


def split_into_chunks(text: str) -> list[Chunk]:
    """Return the chunks of a file's text, each with its line numbers and the names that it defines."""
    lines = _lines(text)
    names = [_name_defined_in(line) for line in lines]
    chunks = []
    for start, stop in pairwise([*_chunk_starts(lines, names), len(lines)]):
        chunk_text = _joined(lines[start:stop])
        if chunk_text:
            symbols = " ".join(filter(None, names[start:stop]))
            chunks.append(Chunk(start + 1, stop, symbols, chunk_text))
    return chunks


def chunks_match(chunks: Sequence[Chunk], text: str) -> bool:
    """Return whether the chunks hold this very text at the same lines. This is far quicker than cutting it again."""
    lines = _lines(text)
    starts = [chunk.first - 1 for chunk in chunks]
    before_first, *texts = (_joined(lines[start:stop]) for start, stop in pairwise([0, *starts, len(lines)]))
    return not before_first and texts == [chunk.text for chunk in chunks]


def _chunk_starts(lines: Sequence[str], names: Sequence[str]) -> list[int]:
    """Return the index of each chunk's first line. `names` has what each line defines, if anything."""
    starts = [0]
    chunk_chars = 0
    for index, line in enumerate(lines):
        is_full = chunk_chars + len(line) > MAX_CHUNK_CHARS
        is_good_place = bool(names[index]) and chunk_chars > MIN_CHUNK_CHARS
        if is_full or is_good_place:
            cut = index
            while names[index] and cut > starts[-1] and lines[cut - 1].lstrip().startswith(_PREAMBLE_STARTS):
                cut -= 1
            if cut > starts[-1]:
                starts.append(cut)
                chunk_chars = sum(map(len, lines[cut:index]))
        chunk_chars += len(line)
    return starts


def _name_defined_in(line: str) -> str:
    """Return the name that the line defines, or an empty string."""
    match = _DEFINITION.match(line[:MAX_DEFINITION_CHARS])
    if not match:
        return ""
    return match[1] or match[2] or match[3]


def _lines(text: str) -> list[str]:
    """Split after each newline. `str.splitlines` also splits at form feeds, which would shift the line numbers."""
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def _joined(lines: Sequence[str]) -> str:
    return "".join(lines).rstrip()
