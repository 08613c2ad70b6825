"""Fitting the table of rates in core/tokenizers.py, for tokens.py --fit."""

from collections.abc import Callable, Sequence

import numpy
from token_samples import Growth, texts_of

from foldmem.core.text_pieces import Pieces, pieces_of

# A fit may give one piece's cost to another that tends to come with it. Text made of only that piece would be free.
FLOORS = {"letters": 0.1, "marks": 0.1, "lines": 0.1, "blanks": 0.02, "digits": 0.02, "controls": 1, "symbols": 0.5}


def rates_for(texts: Sequence[str], count: Callable[[str], int]) -> numpy.ndarray:
    """The rates with the least relative error against a real tokenizer."""
    rows = _relative_rows(texts, count)
    return _least_squares(rows, numpy.ones(len(rows)))


def rates_for_claude(
    growths: Sequence[Growth], own: Sequence[str], others: Sequence[str], count_old: Callable[[str], int]
) -> numpy.ndarray:
    """The rates, and then the tokens for each message and each call, that best explain the growth of usage.

    The history has few kinds of text. For the `others`, Claude 2's tokenizer stands in, raised by as much as it
    falls short on the history's `own`.
    """
    rows = numpy.array([_row(growth) for growth in growths], float)
    reported = numpy.array([growth.reported for growth in growths], float)
    alone = _least_absolute(rows, reported)
    ratio = numpy.median(_relative_rows(own, count_old) @ alone[:-2])

    stand_ins = numpy.pad(_relative_rows(others, count_old), ((0, 0), (0, 2))) * reported.mean() / ratio
    return _least_absolute(numpy.vstack([rows, stand_ins]), numpy.append(reported, [reported.mean()] * len(others)))


def table(columns: dict[str, numpy.ndarray]) -> str:
    lines = [f"# {', '.join(columns)}"]
    for index, piece in enumerate(Pieces._fields):
        rates = ", ".join(f"{column[index]:.2f}" for column in columns.values())
        lines.append(f'    "{piece}": ({rates}),')
    per_message, per_call = columns["claude"][-2:]
    return "\n".join([*lines, f"# claude: {per_message:.0f} for each message, {per_call:.0f} for each call"])


def _row(growth: Growth) -> list[int]:
    pieces = numpy.sum([pieces_of(text) for text in texts_of(growth.added)], axis=0)
    return [*pieces, len(growth.added), sum(len(message.tool_calls) for message in growth.added)]


def _relative_rows(texts: Sequence[str], count: Callable[[str], int]) -> numpy.ndarray:
    return numpy.array([numpy.array(pieces_of(text)) / count(text) for text in texts])


def _least_absolute(rows: numpy.ndarray, targets: numpy.ndarray) -> numpy.ndarray:
    """A fit that outliers hardly move: a host adds text to some requests that its transcript does not show."""
    weights = targets**-0.5
    for _ in range(5):
        rates = _least_squares(rows * weights[:, None], targets * weights)
        weights = numpy.maximum(abs(rows @ rates - targets), 10 + 0.02 * targets) ** -0.5
    return rates


def _least_squares(rows: numpy.ndarray, targets: numpy.ndarray) -> numpy.ndarray:
    """Coordinate descent, which keeps each rate at or above its floor."""
    floors = numpy.zeros(rows.shape[1])
    floors[: len(Pieces._fields)] = [FLOORS.get(piece, 0) for piece in Pieces._fields]
    products, goals = rows.T @ rows, rows.T @ targets
    rates = floors.copy()
    for _ in range(2_000):
        for index in numpy.flatnonzero(products.diagonal()):
            step = (goals[index] - products[index] @ rates) / products[index, index]
            rates[index] = max(floors[index], rates[index] + step)
    return rates
