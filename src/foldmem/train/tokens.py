"""Turning a conversation into a model's tokens, in its own chat template, and marking those that are to be learned."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from jinja2 import TemplateError

from foldmem.core.errors import FoldmemError
from foldmem.train.chat import ChatLine

# For a model that was never tuned to chat.
_PLAIN_TEMPLATE = (
    "{% for message in messages %}{{ message.role }}: {{ message.content }}{{ eos_token }}{% endfor %}"
    "{% if add_generation_prompt %}assistant: {% endif %}"
)


class Tokens(NamedTuple):
    """The tokens of a conversation."""

    ids: list[int]
    learned: list[int]  # The indexes of those that the loss counts.

    def within(self, limit: int) -> "Tokens":
        """Return at most `limit` of the tokens, ending with a learned one.

        The context before the first learned token is cut first, down to half of the limit. Then the end is cut.
        """
        start_to_keep_all_learned = self.learned[-1] + 1 - limit
        start_with_half_as_context = self.learned[0] - limit // 2
        start = max(0, min(start_to_keep_all_learned, start_with_half_as_context))
        learned = [index - start for index in self.learned if index < start + limit]
        return Tokens(self.ids[start : start + learned[-1] + 1], learned)


def encode(tokenizer: Any, lines: Sequence[ChatLine], *, to_answer: bool = False) -> Tokens:
    """Return the tokens of a conversation. With `to_answer`, they end where the assistant's next reply begins.

    The template is given a numbered placeholder for each text, and the texts are encoded apart from it.
    So no text can pass for one of the template's special tokens.
    """
    special = special_ids(tokenizer)
    opening, *rest = re.split(r"@(\d+)@", _apply_template(tokenizer, lines, to_answer))
    line_numbers = rest[0::2]
    markups = rest[1::2]  # What the template puts after each line.

    ids = list(tokenizer.encode(opening, add_special_tokens=False))
    learned: list[int] = []
    for number, markup in zip(line_numbers, markups, strict=True):
        line = lines[int(number)]
        text_ids = tokenizer.encode(line.text, add_special_tokens=False, split_special_tokens=True, verbose=False)
        markup_ids = tokenizer.encode(markup, add_special_tokens=False)
        if line.is_learned:  # The model must also learn to end its turn.
            count = len(text_ids) + _count_through_first(markup_ids, special)
            learned += range(len(ids), len(ids) + count)
        ids += text_ids + markup_ids
    return Tokens(ids, learned)


def special_ids(tokenizer: Any) -> set[int]:
    """Return the ids of the tokenizer's special tokens, such as the one that ends a turn."""
    return {token_id for token_id, token in tokenizer.added_tokens_decoder.items() if token.special}


def _count_through_first(ids: list[int], wanted: set[int]) -> int:
    """Return how many ids there are up to and including the first wanted one, or 0 if there is none."""
    for count, token_id in enumerate(ids, start=1):
        if token_id in wanted:
            return count
    return 0


def _apply_template(tokenizer: Any, lines: Sequence[ChatLine], to_answer: bool) -> str:
    """Return the conversation in the chat template, with `@0@` in place of the first line's text, and so on."""
    messages: list[dict[str, str]] = []
    for number, line in enumerate(lines):
        if messages and messages[-1]["role"] == line.role:  # Some templates insist that roles take turns.
            messages[-1]["content"] += f"\n@{number}@"
        else:
            messages.append({"role": line.role, "content": f"@{number}@"})

    template = None if tokenizer.chat_template else _PLAIN_TEMPLATE
    try:
        text = tokenizer.apply_chat_template(
            messages, chat_template=template, add_generation_prompt=to_answer, tokenize=False
        )
    except TemplateError as error:
        raise FoldmemError(f"the chat template of {tokenizer.name_or_path} says: {error}. Use another model.") from None
    return str(text)
