"""Read and check a workflow's definition, and fill in the slots of its prompts.

A slot is `{input}`, `{previous}`, or an earlier step's name in braces. `{{word}}` stands for the literal text `{word}`.
"""

import re
import tomllib
from collections.abc import Mapping
from itertools import pairwise
from pathlib import Path
from typing import Any, Self

import yaml
from pydantic import BaseModel, Field, ValidationError, field_validator, model_validator

from foldmem.core.errors import BadInput

BUILT_IN_SLOTS = ("input", "previous")

# {name} or {{word}}, but not a shell's ${NAME}. The group is what the outer braces hold.
_SLOT = r"(?<!\$)\{(\{[\w-]+\}|[\w-]+)\}"


class Step(BaseModel, extra="forbid"):
    """One agent's part in a workflow. Nothing here can widen permissions: `tools` only narrows them."""

    name: str = Field(pattern=r"^[\w-]{1,40}$")
    prompt: str = "{previous}"
    role: str = ""
    model: str | None = None
    tools: list[str] | None = None
    max_turns: int | None = Field(None, ge=1)

    @property
    def slots(self) -> list[str]:
        """The names of the slots in the prompt."""
        return [inside for inside in re.findall(_SLOT, self.prompt) if not inside.startswith("{")]

    def filled_prompt(self, values: Mapping[str, str]) -> str:
        """Return the prompt with each slot replaced by its value, and doubled braces made single."""
        return re.sub(_SLOT, lambda slot: values.get(slot[1], slot[1]), self.prompt)


class Workflow(BaseModel, extra="forbid"):
    """Steps that run one after another."""

    name: str = Field("workflow", pattern=r"^[\w -]{1,60}$")
    steps: list[Step] = Field(min_length=1)

    @property
    def needs_input(self) -> bool:
        """Whether any prompt has the slot {input}."""
        return any("input" in step.slots for step in self.steps)

    def needs_answer_of(self, name: str) -> bool:
        """Return whether a later step's prompt holds the answer of the step with this name."""
        for previous, step in pairwise(self.steps):
            if name in step.slots:
                return True
            if previous.name == name and "previous" in step.slots:
                return True
        return False

    @field_validator("steps", mode="before")
    @classmethod
    def _name_the_nameless(cls, steps: object) -> object:
        if not isinstance(steps, list):
            return steps
        named = []
        for number, step in enumerate(steps, start=1):
            named.append({"name": f"step-{number}", **step} if isinstance(step, Mapping) else step)
        return named

    @model_validator(mode="after")
    def _check_names_are_unique(self) -> Self:
        taken = set(BUILT_IN_SLOTS)
        for step in self.steps:
            if step.name in taken:
                raise ValueError("each step needs a name of its own, other than input and previous")
            taken.add(step.name)
        return self

    @model_validator(mode="after")
    def _check_slots_are_known(self) -> Self:
        known = list(BUILT_IN_SLOTS)
        for step in self.steps:
            for slot in step.slots:
                if slot not in known:
                    raise ValueError(
                        f"{{{slot}}} in the prompt of {step.name} is not one of {', '.join(known)}."
                        " To send it as it is, double its braces"
                    )
            known.append(step.name)
        return self


def read_workflow(source: str | Path | Mapping[str, Any]) -> Workflow:
    """Return the workflow in a YAML, JSON or TOML file, or in a mapping. Raises BadInput with its first fault."""
    where = "the workflow" if isinstance(source, Mapping) else source
    try:
        return Workflow.model_validate(_load(source))
    except ValidationError as error:
        first = error.errors()[0]
        field = ".".join(map(str, first["loc"])) or "steps"
        message = first["msg"].removeprefix("Value error, ")
        raise BadInput(f"{where}: {field}: {message}.") from None
    except (OSError, ValueError, yaml.YAMLError) as error:
        on_one_line = " ".join(str(error).split())
        raise BadInput(f"{where} cannot be read: {on_one_line}") from None


def _load(source: str | Path | Mapping[str, Any]) -> object:
    if isinstance(source, Mapping):
        return source
    text = Path(source).read_text("utf-8-sig")
    if str(source).lower().endswith(".toml"):
        return tomllib.loads(text)
    return yaml.safe_load(text)  # JSON is YAML too.
