"""Why a gate refused a result. A verdict keeps these in the log, where `evolve` finds them."""

from typing import Literal, NamedTuple


class Fault(NamedTuple):
    kind: Literal["form", "evidence", "check", "criterion"]
    subject: str  # The command or the criterion.
    told: str  # What the role is told.

    @property
    def gist(self) -> str:
        return self.told.partition("\n")[0]
