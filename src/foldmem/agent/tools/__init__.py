"""A tool: a schema for the model, and something to run."""

from collections.abc import Awaitable, Callable
from typing import Any, NamedTuple, cast

import pydantic_ai
from pydantic import ValidationError
from pydantic_ai.tools import ToolDefinition
from pydantic_core import to_json

from foldmem.core.errors import BadInput


class Tool(NamedTuple):
    definition: ToolDefinition
    run: Callable[[dict[str, Any]], Awaitable[str]]
    is_risky: bool = False  # It asks first, unless the user has said otherwise.

    @property
    def name(self) -> str:
        return self.definition.name


def from_function(function: Callable[..., Any], *, is_risky: bool = False) -> Tool:
    """The schema comes from its annotations and docstring. One that is not async runs in a thread."""
    wrapped = pydantic_ai.Tool[Any](function, takes_ctx=False)

    async def run(arguments: dict[str, Any]) -> str:
        try:
            valid = wrapped.function_schema.validator.validate_python(arguments)
        except ValidationError as error:
            problems = (f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors())
            raise BadInput(f"bad arguments. {'; '.join(problems)}") from None
        return as_output(await wrapped.function_schema.call(valid, cast(Any, None)))

    return Tool(wrapped.tool_def, run, is_risky)


def as_output(value: object) -> str:
    return value if isinstance(value, str) else to_json(value, serialize_unknown=True).decode()
