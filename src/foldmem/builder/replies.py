"""Taking a typed value out of a model's reply."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress

from pydantic import ValidationError

from foldmem.builder.documents import M, complaints
from foldmem.core.errors import BadInput


def typed(reply: str, model: type[M]) -> M:
    """The last JSON object in it that has one of the model's fields, whatever prose or fences stand around."""
    fitting = [found for found in _objects(reply) if model.model_fields.keys() & found.keys()]
    if not fitting:
        raise BadInput(f"it has no JSON object with {', '.join(model.model_fields)}.")
    try:
        return model.model_validate(fitting[-1])
    except ValidationError as error:
        raise BadInput(" ".join(message for _, message in complaints(error))) from None


def _objects(text: str) -> Iterator[dict[str, object]]:
    decoder, end = json.JSONDecoder(strict=False), 0  # Models leave newlines in strings.
    for opening in re.finditer(r'\{\s*"', text):
        if opening.start() >= end:
            with suppress(ValueError, RecursionError):
                found, end = decoder.raw_decode(text, opening.start())
                yield found
