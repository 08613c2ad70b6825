"""From a conversation to a model's tokens, in its own chat template, knowing which tokens are the assistant's."""

import re
from collections.abc import Sequence
from itertools import groupby
from typing import Any, NamedTuple

from jinja2 import TemplateError

from foldmem.core.errors import FoldmemError
from foldmem.train.chat import Line

# For a model that was never tuned to chat.
_PLAIN = (
    "{% for message in messages %}{{ message.role }}: {{ message.content }}{{ eos_token }}{% endfor %}"
    "{% if add_generation_prompt %}assistant: {% endif %}"
)


class Tokens(NamedTuple):
    ids: list[int]
    learned: list[int]  # The places of those that the loss counts.

    def within(self, limit: int) -> "Tokens":
        """Without what follows the last that is learned. Past the limit, the context gives way first, down to half."""
        start = max(min(self.learned[-1] + 1 - limit, self.learned[0] - limit // 2), 0)
        learned = [at - start for at in self.learned if at < start + limit]
        return Tokens(self.ids[start : start + learned[-1] + 1], learned)


def encode(tokenizer: Any, lines: Sequence[Line], *, to_answer: bool = False) -> Tokens:
    """The template gets numbers in place of the texts, so no text can pass for one of its special tokens."""
    tokens, specials = Tokens([], []), special_ids(tokenizer)

    def add(ids: list[int], learned: int) -> None:
        tokens.learned.extend(range(len(tokens.ids), len(tokens.ids) + learned))
        tokens.ids.extend(ids)

    opening, *pieces = re.split(r"@(\d+)@", _skeleton(tokenizer, lines, to_answer))
    add(tokenizer.encode(opening, add_special_tokens=False), 0)
    for number, following in zip(pieces[::2], pieces[1::2], strict=True):
        line = lines[int(number)]
        said = tokenizer.encode(line.text, add_special_tokens=False, split_special_tokens=True, verbose=False)
        add(said, len(said) * line.is_learned)
        # To end its turn is the assistant's doing too.
        joint = tokenizer.encode(following, add_special_tokens=False)
        add(joint, next((at for at, token in enumerate(joint, 1) if token in specials), 0) * line.is_learned)
    return tokens


def special_ids(tokenizer: Any) -> set[int]:
    return {number for number, token in tokenizer.added_tokens_decoder.items() if token.special}


def _skeleton(tokenizer: Any, lines: Sequence[Line], to_answer: bool) -> str:
    """A run of one role is one message, since some templates insist that roles take turns."""
    runs = groupby(range(len(lines)), lambda number: lines[number].role)
    messages = [{"role": role, "content": "\n".join(f"@{number}@" for number in run)} for role, run in runs]
    template = None if tokenizer.chat_template else _PLAIN
    try:
        return str(
            tokenizer.apply_chat_template(
                messages, chat_template=template, add_generation_prompt=to_answer, tokenize=False
            )
        )
    except TemplateError as error:
        raise FoldmemError(f"the chat template of {tokenizer.name_or_path} says: {error}. Use another model.") from None
