"""What passes between roles."""

from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, Field

from foldmem.builder.blueprint import Ability

PASS_MARK = 4
Texts = Annotated[list[str], BeforeValidator(lambda given: [given] if isinstance(given, str) else given or [])]


class Brief(BaseModel):
    intent: str
    criteria: Texts = Field(max_length=20)


class Order(BaseModel):
    """Give a worker one piece of work. Its return has been through the QA gate."""

    to: str = Field(description="A worker's id")
    intent: str = Field(description="What it is to achieve")
    context: str = Field("", description="All that it needs to know")
    constraints: Texts = []
    allowed_tools: list[Ability] | None = Field(None, description="To narrow its own")
    required_output: str
    risk: Literal["low", "medium", "high"] = Field("low", description="High waits for a person")
    budget: int = Field(30, ge=1, le=200, description="Replies that it may take")


class Handoff(Order):
    """An order, with the fields that no model chooses."""

    sender: str = Field(serialization_alias="from")
    return_to: str


class Return(BaseModel):
    status: Literal["completed", "blocked", "needs_clarification"]
    output: str = ""
    evidence: Texts = []
    blockers: Texts = []


class Score(BaseModel):
    criterion: int
    score: int = Field(ge=1, le=5)
    reason: str = ""


class Scores(BaseModel):
    scores: list[Score]
