"""Estimating what each family of models counts, from the pieces of a text, with no tokenizer's tables."""

from collections.abc import Callable
from functools import partial
from operator import mul

from foldmem.core.models import look_up
from foldmem.core.text_pieces import Pieces, pieces_of
from foldmem.core.tokens import Tokenizer

# The tokens that each of these families spends on a piece, as `benchmarks/tokens.py --fit` prints them. Claude's
# tokenizer is not public, so its rates come from reported usage, and outside ASCII from Claude 2's tokenizer.
_FAMILIES = ("o200k", "cl100k", "gemini", "deepseek", "qwen", "claude")
_RATES = {
    "words": (0.42, 0.49, 0.44, 0.48, 0.34, 0.37),
    "letters": (0.10, 0.10, 0.10, 0.10, 0.12, 0.13),
    "rare_letters": (0.88, 0.62, 0.82, 0.44, 0.98, 0.34),
    "capitals": (0.26, 0.37, 0.27, 0.34, 0.34, 0.09),
    "humps": (0.85, 0.79, 0.76, 0.92, 0.52, 0.88),
    "digits": (0.02, 0.02, 0.83, 0.02, 0.70, 0.02),
    "digit_groups": (1.39, 1.42, 0.61, 1.31, 1.14, 1.47),
    "spaced_numbers": (0.36, 0.25, 0.16, 0.00, 0.56, 0.00),
    "marks": (0.12, 0.10, 0.10, 0.10, 0.10, 0.10),
    "mark_runs": (0.50, 0.46, 0.83, 0.65, 0.46, 0.88),
    "lines": (0.28, 0.10, 0.52, 0.34, 0.10, 1.04),
    "gaps": (0.78, 0.88, 0.82, 0.58, 0.83, 0.92),
    "blanks": (0.02, 0.02, 0.02, 0.02, 0.02, 0.05),
    "controls": (2.04, 1.07, 1.00, 1.79, 1.00, 1.32),
    "accented": (1.07, 2.27, 0.84, 2.01, 1.41, 3.75),
    "vietnamese": (0.00, 0.17, 0.00, 0.00, 0.00, 1.15),
    "greek": (0.45, 1.08, 0.44, 0.55, 1.04, 1.39),
    "cyrillic": (0.31, 0.48, 0.28, 0.34, 0.39, 0.57),
    "middle_eastern": (0.42, 0.88, 0.42, 0.48, 0.49, 1.13),
    "indic": (0.42, 1.37, 0.32, 0.67, 1.20, 1.50),
    "thai": (0.46, 1.00, 0.37, 0.43, 0.63, 1.93),
    "rare_scripts": (0.42, 2.15, 0.49, 0.83, 1.15, 1.44),
    "symbols": (0.87, 0.79, 0.66, 0.80, 0.74, 0.80),
    "kana": (0.70, 1.03, 0.42, 0.69, 0.67, 1.04),
    "han": (0.95, 1.27, 0.75, 0.75, 0.86, 1.13),
    "hangul": (0.80, 1.21, 0.71, 0.90, 0.93, 1.40),
    "emoji": (2.24, 2.35, 1.58, 2.28, 1.74, 2.58),
}

_MARGIN = 1.07
_CLAUDE_MARGIN = 1.12  # Its rates are less sure.
_NEWER_CLAUDE_RATIO = 1.3  # Anthropic says that from Opus 4.7 on, the same text takes about 30% more tokens.
_MAX_REMEMBERED_TEXTS = 20_000

# By a text's hash and length, so that no text is kept alive. Each window has mostly the texts of the one before.
_remembered: dict[tuple[int, int], Pieces] = {}


def _estimate(rates: list[float], text: str) -> float:
    key = hash(text), len(text)
    pieces = _remembered.get(key)
    if pieces is None:
        if len(_remembered) >= _MAX_REMEMBERED_TEXTS:
            _remembered.clear()
        pieces = _remembered[key] = pieces_of(text)
    tokens: float = sum(map(mul, rates, pieces))
    return tokens


def _estimator(family: str, ratio: float = 1) -> Callable[[str], float]:
    column = _FAMILIES.index(family)
    return partial(_estimate, [ratio * _RATES[piece][column] for piece in Pieces._fields])


_O200K = Tokenizer(_estimator("o200k"), margin=_MARGIN, tokens_per_call=20)
_CL100K = _O200K._replace(measure=_estimator("cl100k"))
_GEMINI = _O200K._replace(measure=_estimator("gemini"))
_DEEPSEEK = _O200K._replace(measure=_estimator("deepseek"))
_QWEN = _O200K._replace(measure=_estimator("qwen"))
_CLAUDE = Tokenizer(
    _estimator("claude"),
    prose_bytes_per_token=3.7,
    margin=_CLAUDE_MARGIN,
    tokens_per_message=10,
    tokens_per_call=90,
    max_request_bytes=30_000_000,  # The limit is 32 MB.
)
_NEWER_CLAUDE = _CLAUDE._replace(
    measure=_estimator("claude", _NEWER_CLAUDE_RATIO),
    prose_bytes_per_token=_CLAUDE.prose_bytes_per_token / _NEWER_CLAUDE_RATIO,
    max_image_tokens=4_784,
)

# By the start of the model's name.
_TOKENIZERS = {
    "claude-": _NEWER_CLAUDE,
    "claude-3": _CLAUDE,
    "claude-4": _CLAUDE,
    "claude-haiku-4": _CLAUDE,
    "claude-opus-4": _CLAUDE,
    "claude-opus-4-7": _NEWER_CLAUDE,
    "claude-opus-4-8": _NEWER_CLAUDE,
    "claude-sonnet-4": _CLAUDE,
    "deepseek": _DEEPSEEK,
    "gemini": _GEMINI,
    "gemma": _GEMINI,
    "chatgpt-": _O200K,
    "codex-": _O200K,
    "gpt-": _O200K,
    "gpt-3": _CL100K,
    "gpt-4": _CL100K,
    "gpt-4-1106": _CL100K,  # Or it would be taken for gpt-4.1.
    "gpt-4.1": _O200K,
    "gpt-4.5": _O200K,
    "gpt-4o": _O200K,
    "o1": _O200K,
    "o3": _O200K,
    "o4": _O200K,
}


def tokenizer_of(model: str) -> Tokenizer:
    """Return how a model counts. One of no known family counts as Qwen does, with a token for every digit."""
    return look_up(model, _TOKENIZERS) or _QWEN
