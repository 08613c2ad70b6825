"""Following which of a transcript's turns still stand, as its host rewinds to earlier points.

A transcript only grows, so what was rewound is still in it. Each step remembers the one that it followed, and what
stands is the way back from the latest.
"""

from foldmem.readers.base import Rewinds


class Step:
    """One row, or one message, of a transcript, with the source ids of the turns that it gave."""

    def __init__(self, before: "Step | None", is_request: bool = False) -> None:
        self.before = before
        self.is_request = is_request
        self.source_ids: list[str] = []


class Trail:
    """The steps of one session. It lives only as long as a read, so it knows only the rows which that read has seen."""

    def __init__(self) -> None:
        self.start = Step(None)
        self.latest = self.start
        self.steps: dict[str, Step] = {}  # By the host's id for each.
        self.is_rewound = False  # Whether a row has shown, or hinted at, a rewind.
        self._left: dict[Step, None] = {}  # The steps that a rewind has ever gone back on, in order.

    def advance(self, key: str, *, is_request: bool = False) -> None:
        """Add a step after the latest, unless the host is only repeating it."""
        if key not in self.steps:
            self.latest = self.steps[key] = Step(self.latest, is_request)

    def go_back_to(self, step: Step) -> None:
        """Go on from this step, if that leaves a request behind. Otherwise the rows are only out of order."""
        self.is_rewound = True
        if step is not self.latest and any(each.is_request for each in self._steps_left_by(step)):
            self._move_to(step)

    def undo(self, key: str) -> None:
        """Take back the step with this id, and all after it."""
        self.is_rewound = True
        step = self.steps.get(key)
        if step and step.before:
            self._move_to(step.before)

    def undo_requests(self, count: int) -> None:
        """Take back the last `count` requests, and all that followed them."""
        self.is_rewound = True
        undone = [step for step in _way_back(self.latest) if step.is_request][: max(count, 0)]
        if undone:
            self._move_to(undone[-1].before or self.start)

    def rewinds(self) -> Rewinds:
        """Return the turns that are rewound now, and those that once were and stand again."""
        standing = set(_way_back(self.latest))
        rewinds = Rewinds([], [])
        for step in self._left:
            (rewinds.standing if step in standing else rewinds.rewound).extend(step.source_ids)
        return rewinds

    def standing_ids(self) -> list[str]:
        """Return the source ids of all the turns that stand."""
        return [source_id for step in _way_back(self.latest) for source_id in step.source_ids]

    def _move_to(self, step: Step) -> None:
        self._left.update(dict.fromkeys(self._steps_left_by(step)))
        self.latest = step

    def _steps_left_by(self, step: Step) -> list[Step]:
        """Return, oldest first, the steps that stand now and would not if this one were the latest."""
        kept = set(_way_back(step))
        return [each for each in reversed(_way_back(self.latest)) if each not in kept]


def _way_back(step: Step | None) -> list[Step]:
    steps = []
    while step:
        steps.append(step)
        step = step.before
    return steps
