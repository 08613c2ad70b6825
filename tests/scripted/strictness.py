"""Refusing a request that is too long."""

import json
from collections.abc import Callable

from scripted.values import Failure, Request


def strict(script: Callable[[Request], object], context: int) -> Callable[[Request], object]:
    """A token is four bytes of the request's JSON, so escapes and field names count."""

    def answer(request: Request) -> object:
        if (tokens := tokens_of(request)) > context:
            return Failure(400, f"prompt is too long: {tokens} tokens > {context} maximum")
        return script(request)

    return answer


def tokens_of(request: Request) -> int:
    return len(json.dumps(request.body, ensure_ascii=False).encode()) // 4
