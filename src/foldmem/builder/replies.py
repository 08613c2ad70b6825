"""Find the JSON object in a model's reply, and validate it."""

import json
import re
from collections.abc import Iterator

from pydantic import ValidationError

from foldmem.builder.documents import ModelT, explain
from foldmem.core.errors import BadInput


def parse_reply(reply: str, form: type[ModelT]) -> ModelT:
    """Return the last JSON object in the reply that has a field of `form`, whatever prose or fences stand around it.

    Raises BadInput, with a message that can be sent back to the model.
    """
    candidates = [fields for fields in _json_objects(reply) if fields.keys() & form.model_fields.keys()]
    if not candidates:
        raise BadInput(f"it has no JSON object with {', '.join(form.model_fields)}.")
    try:
        return form.model_validate(candidates[-1])
    except ValidationError as error:
        raise BadInput(explain(error)) from None


def _json_objects(text: str) -> Iterator[dict[str, object]]:
    """Yield each outermost JSON object in the text."""
    decoder = json.JSONDecoder(strict=False)  # Models leave newlines in strings.
    end = 0
    for opening in re.finditer(r'\{\s*"', text):
        if opening.start() < end:
            continue
        try:
            fields, end = decoder.raw_decode(text, opening.start())
        except (ValueError, RecursionError):
            continue
        yield fields
