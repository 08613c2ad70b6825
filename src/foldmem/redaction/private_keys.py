"""Finding private keys in PEM, OpenSSH, PGP and PuTTY form, whatever stands around each of their lines.

A key that an agent reads has line numbers, diff signs, quotes or a log's timestamps between its lines. So the search
does not describe those. It follows a chain of base64 lines, each close to the last, from a key's first line or up to
its last line. Either may be missing, as in the output of `head` or `tail`.
"""

import re

from foldmem.redaction.randomness import is_opaque
from foldmem.redaction.rules import Rule, Span, compiled

_LABEL = r"[A-Z0-9 ]{0,30} PRIVATE\ KEY (?:\ BLOCK)? \ ?----"
_PIECE = rf"""
      (?P<first> -----?\ ? BEGIN\ {_LABEL} -? | Private-Lines:\ \d+ )
    | (?P<last> -----?\ ? END\ {_LABEL} -? | Private-MAC:\ [0-9a-f]+ )
    | (?P<other> -----(?:BEGIN|END)\  )                 # A certificate or a public key.
    | (?<![A-Za-z0-9+/]) [A-Za-z0-9+/]{{16,}}+ =*+"""

_MAX_GAP = 300  # Characters between two lines of one key. That is room for its headers, or for a log's prefixes.
_FULL_LINE = 60  # Characters. Every format wraps its lines at 64 or more.


def _find_private_keys(text: str, _lowered: str) -> list[Span]:
    """Return the span of each private key. Its first and last lines alone, as a parser's code has them, are no key."""
    spans = []
    for chain in _chains(text):
        has_edge = chain[0]["first"] or chain[-1]["last"]
        has_body = any(piece.lastgroup is None for piece in chain)
        if has_edge and has_body:
            spans.append((chain[0].start(), chain[-1].end(), "private_key"))
    return spans


def _chains(text: str) -> list[list[re.Match[str]]]:
    """Return the runs of pieces that may be one key each."""
    chains: list[list[re.Match[str]]] = []
    previous = None
    for piece in compiled(_PIECE).finditer(text):
        if piece["other"]:
            previous = None
        elif piece.lastgroup or _is_key_material(piece, previous):
            if not previous or previous["last"] or piece["first"] or piece.start() - previous.end() > _MAX_GAP:
                chains.append([])
            chains[-1].append(piece)
            previous = piece
    return chains


def _is_key_material(piece: re.Match[str], previous: re.Match[str] | None) -> bool:
    """Tell a line of a key from a long name, a path or a hash."""
    line = piece[0]
    is_near = previous and piece.start() - previous.end() <= _MAX_GAP
    if previous and is_near and piece.string[previous.end() : piece.start()].isspace():
        return not line.islower() or len(line) >= _FULL_LINE
    has_both_cases = not line.islower() and not line.isupper()
    if is_near and has_both_cases and (line.endswith("=") or len(line) >= _FULL_LINE):
        return True
    return "AAAA" in line or (has_both_cases and is_opaque(line))  # Zero bytes become A's.


STANDARD = (
    Rule(("key", "private key", "----"), _find_private_keys),
    Rule(("key", "putty-user-key-file"), _find_private_keys),
)
