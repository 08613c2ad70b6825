"""What a tool is, and how a Python function becomes one. The modules of this package hold the built-in tools."""

from collections.abc import Awaitable, Callable
from typing import Any, NamedTuple, cast

import pydantic_ai
from pydantic import ValidationError
from pydantic_ai.tools import ToolDefinition
from pydantic_core import to_json

from foldmem.core.errors import BadInput


class Tool(NamedTuple):
    """A definition to show the model, and a function that runs a call with the model's arguments."""

    definition: ToolDefinition
    run: Callable[[dict[str, Any]], Awaitable[str]]
    is_risky: bool = False  # A risky tool needs approval, unless the user's rules say otherwise.

    @property
    def name(self) -> str:
        """The name by which the model calls it."""
        return self.definition.name


def from_function(function: Callable[..., Any], *, is_risky: bool = False) -> Tool:
    """Return a tool that the function's name, annotations and docstring describe. A plain function runs in a thread."""
    described = pydantic_ai.Tool[Any](function, takes_ctx=False)
    schema = described.function_schema
    no_run_context = cast(Any, None)

    async def run(arguments: dict[str, Any]) -> str:
        try:
            valid_arguments = schema.validator.validate_python(arguments)
        except ValidationError as error:
            raise BadInput(f"bad arguments. {_describe(error)}") from None
        return as_output(await schema.call(valid_arguments, no_run_context))

    return Tool(described.tool_def, run, is_risky)


def as_output(value: object) -> str:
    """Return what a tool gave as text for the model: a string as it is, and anything else as JSON."""
    if isinstance(value, str):
        return value
    return to_json(value, serialize_unknown=True).decode()


def _describe(error: ValidationError) -> str:
    descriptions = []
    for invalid in error.errors():
        argument = ".".join(map(str, invalid["loc"]))
        descriptions.append(f"{argument}: {invalid['msg']}")
    return "; ".join(descriptions)
