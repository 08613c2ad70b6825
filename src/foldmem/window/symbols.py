"""An index of the names that the agent worked with in files whose text has left the window.

With it, the agent can still spell a function or a field that it has used, and knows which file to read for the rest:

    cart.py: CartTotal round_half_up line.unit_price
"""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from foldmem.activity.calls import Action
from foldmem.core.frames import frame
from foldmem.core.text import one_line, well_formed
from foldmem.core.tokens import TokenCounter
from foldmem.core.turns import Message, strings_in
from foldmem.window.worth import files_shown_by

LABEL = "names in the files of the folded turns: read a file again before you edit it"

# A name that has several parts, as in round_half_up, CartTotal or line.price. A single word is easy to guess.
_COMPOUND_NAME = r"\b[A-Za-z]\w{0,60}?(?:[a-z][A-Z]|[A-Za-z][_.][A-Za-z])\w{0,60}(?:\.[A-Za-z]\w{0,60}){0,3}"
_WRITTEN_WEIGHT = 3.0  # A name that the agent wrote is likelier to be needed again than one that it only read.
_READ_WEIGHT = 1.0
_FADING = 0.7  # What is left of a name's weight after each fold.
_MAX_REMEMBERED = 400
_FILE_NAME_BYTES = 80


class Symbol(NamedTuple):
    """A name, the file in which it was last seen, and a weight that grows with use and fades with time."""

    name: str
    file: str
    weight: float


def updated(known: Sequence[Symbol], actions: Iterable[Action]) -> list[Symbol]:
    """Return the known symbols with those of these later calls added, the most worth their room first."""
    symbols = {symbol.name: symbol._replace(weight=symbol.weight * _FADING) for symbol in known}
    for action in actions:
        files = files_shown_by(action)
        if len(files) != 1:
            continue
        file = one_line(well_formed(re.split(r"[/\\]", files[0])[-1]), _FILE_NAME_BYTES)
        if action.files_changed:
            text = _text_written_by(action, files[0])
            weight = _WRITTEN_WEIGHT
        else:
            text = action.answer.text
            weight = _READ_WEIGHT
        for name in dict.fromkeys(re.findall(_COMPOUND_NAME, text, re.ASCII)):
            earlier = symbols[name].weight if name in symbols else 0
            symbols[name] = Symbol(name, file, earlier + weight)
    ranked = sorted(symbols.values(), key=lambda symbol: symbol.weight / len(symbol.name), reverse=True)
    return ranked[:_MAX_REMEMBERED]


def _text_written_by(action: Action, path: str) -> str:
    """Return the values of the call's arguments, other than the file's path."""
    arguments = action.call.input
    values = list(arguments.values()) if isinstance(arguments, dict) else arguments
    return "\n".join(text for text in strings_in(values) if text != path)


def index_of(ranked: Sequence[Symbol], shown: str, max_tokens: int, counter: TokenCounter) -> str:
    """Return the framed index of the best symbols that do not stand in the text `shown`, or "" if none fits."""
    chosen: list[Symbol] = []
    files: set[str] = set()
    tokens_left = max_tokens - counter.message(Message("user", frame(LABEL, "")))
    for symbol in ranked:
        if symbol.name in shown:
            continue
        tokens_left -= counter.text(symbol.name)
        if symbol.file not in files:
            tokens_left -= counter.text(f"{symbol.file}: ")
        if tokens_left < 0:
            break
        files.add(symbol.file)
        chosen.append(symbol)
    while chosen and counter.message(Message("user", _framed(chosen))) > max_tokens:
        chosen.pop()
    return _framed(chosen) if chosen else ""


def _framed(symbols: Sequence[Symbol]) -> str:
    names_by_file: dict[str, list[str]] = {}
    for symbol in symbols:
        names_by_file.setdefault(symbol.file, []).append(symbol.name)
    return frame(LABEL, "\n".join(f"{file}: {' '.join(names)}" for file, names in names_by_file.items()))
