"""The messages that pass between the roles of a run, and between a role and the gates that check its results."""

from typing import Annotated, Literal, NamedTuple

from pydantic import BaseModel, BeforeValidator, Field

from foldmem.builder.blueprint import Ability

PASS_MARK = 4  # Of 5.
DEFAULT_MAX_REPLIES = 30


def _as_list(given: object) -> object:
    """Accept one string, or null, where a model should have given a list."""
    if isinstance(given, str):
        return [given]
    return given or []


Texts = Annotated[list[str], BeforeValidator(_as_list)]


class Brief(BaseModel):
    """The PM's reading of a task: what it is for, and what must be true of its result."""

    intent: str
    criteria: Texts = Field(max_length=20)


# The lead's model reads this docstring, as the description of its `handoff` tool.
class Order(BaseModel):
    """Give a worker one piece of work. Its return has been through the QA gate."""

    to: str = Field(description="A worker's id")
    intent: str = Field(description="What it is to achieve")
    context: str = Field("", description="All that it needs to know")
    constraints: Texts = []
    allowed_tools: list[Ability] | None = Field(None, description="To narrow its own")
    required_output: str
    risk: Literal["low", "medium", "high"] = Field("low", description="High waits for a person")
    budget: int = Field(DEFAULT_MAX_REPLIES, ge=1, le=200, description="Replies that it may take")


class Handoff(Order):
    """An order as its worker gets it, with the fields that no model chooses."""

    sender: str = Field(serialization_alias="from")
    return_to: str


class Return(BaseModel):
    """The result of a role's work. Its evidence is quotations from the output of tools."""

    status: Literal["completed", "blocked", "needs_clarification"]
    output: str = ""
    evidence: Texts = []
    blockers: Texts = []


class Score(BaseModel):
    """The judge's mark for one criterion, which it names by number."""

    criterion: int
    score: int = Field(ge=1, le=5)
    reason: str = ""


class Scores(BaseModel):
    """The judge's whole answer."""

    scores: list[Score]


class Fault(NamedTuple):
    """A reason why a gate refused a result. Its kind and subject go in the log, where `agent evolve` finds them."""

    kind: Literal["form", "evidence", "check", "criterion"]
    subject: str  # The command of a check, or the text of a criterion.
    message: str  # What the role is told.

    @property
    def first_line(self) -> str:
        """Return the message without any command output that follows it."""
        return self.message.partition("\n")[0]
