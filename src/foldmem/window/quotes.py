"""Keeping what the person typed in the window, word for word, after the turns around it have been folded.

Their words are small and cannot be made again. They are listed in one frame after the map, and not left as messages
of their own, which a model would take for requests that have had no answer.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from foldmem.activity.person import own_prose, typed_words
from foldmem.core.frames import FramedList
from foldmem.core.text import well_formed
from foldmem.core.tokens import TokenCounter
from foldmem.core.turns import Message, Turn

LABEL = "what the user said in the folded turns, word for word, oldest first"
MAX_QUOTE_CHARS = 2_000  # A longer message is mostly pasted. Only the person's own lines of it are kept,
MAX_OWN_LINES_CHARS = 600  # and only if they are few. Otherwise the map speaks for it.


class Quote(NamedTuple):
    """A person's words, and the number of the turn in which they typed them."""

    number: int
    text: str


def quotes_in(turns: Iterable[Turn]) -> list[Quote]:
    """Return what the person typed in these turns: requests, answers, and reasons for refusing a call."""
    quotes = []
    for turn in turns:
        words = _words_to_quote(turn)
        if words:
            speaker = f"{turn.speaker}: " if turn.speaker else ""
            quotes.append(Quote(turn.number, well_formed(speaker + words)))
    return quotes


def _words_to_quote(turn: Turn) -> str:
    words = "" if turn.removal else typed_words(turn.message)
    if len(words) > MAX_QUOTE_CHARS:
        own_lines = own_prose(words)
        return f"{own_lines}\n[… and pasted text: {turn.id}]" if 0 < len(own_lines) <= MAX_OWN_LINES_CHARS else ""
    if words and words == turn.text.strip():
        return turn.text  # With the white space at its ends, so that it is exact.
    return words


def as_messages(quotes: Sequence[Quote]) -> list[Message]:
    """Return the one message that lists the quotes, or none if there are no quotes."""
    if not quotes:
        return []
    framed = FramedList(LABEL, [quote.text for quote in quotes])
    return [Message("user", framed.render([(f"turn {quote.number}", quote.text) for quote in quotes]))]


def tokens_of(quotes: Sequence[Quote], counter: TokenCounter) -> int:
    """Return the tokens that the quotes take in a window."""
    return sum(map(counter.message, as_messages(quotes)))


def fitted(quotes: Iterable[Quote], max_tokens: int, counter: TokenCounter) -> list[Quote]:
    """Return as many of the quotes as fit, oldest first. The long and old give way first, and repeats stand once."""
    latest_by_text = {quote.text: quote for quote in sorted(quotes)}
    newest_first = sorted(latest_by_text.values(), reverse=True)
    cost = {quote: counter.text(f"@turn {quote.number}: {quote.text}\n") for quote in newest_first}
    age = {quote: later_quotes + 1 for later_quotes, quote in enumerate(newest_first)}

    chosen = []
    tokens_left = max_tokens
    for quote in sorted(newest_first, key=lambda quote: cost[quote] * age[quote]):
        if cost[quote] <= tokens_left:
            chosen.append(quote)
            tokens_left -= cost[quote]
    while chosen and tokens_of(sorted(chosen), counter) > max_tokens:  # The frame takes some room too.
        chosen.pop()
    return sorted(chosen)
