"""The `switch` setting: rules such as `cost>0.5=deepseek-flash`, which change the model as a run goes on."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from foldmem.agent.events import Usage
from foldmem.core.errors import BadInput
from foldmem.core.text import quoted

_RULE = r"(?P<measure>turns|cost|tokens) *> *(?P<threshold>\d+(?:\.\d+)?) *= *(?P<model>\S+)"


class SwitchRule(NamedTuple):
    """A rule to use `model` once the run's turns, cost or tokens are past the threshold."""

    measure: str
    threshold: float
    model: str


def parse_rule(text: str) -> SwitchRule:
    """Return the rule that the text spells. Raises BadInput."""
    match = re.fullmatch(_RULE, text)
    if not match:
        raise BadInput(f"the switch rule {quoted(text)} cannot be read. Write it like cost>0.5=deepseek-flash.")
    return SwitchRule(match["measure"], float(match["threshold"]), match["model"])


def switched_model(rules: Sequence[SwitchRule], replies_so_far: int, used: Usage) -> str | None:
    """Return the model that the last applicable rule names for the next reply, or None if no rule applies."""
    measures = {"turns": replies_so_far + 1, "cost": used.cost_usd or 0, "tokens": used.input + used.output}
    for rule in reversed(rules):
        if measures[rule.measure] > rule.threshold:
            return rule.model
    return None
