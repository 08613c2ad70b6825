"""A repair, written up as a skill. Every step is something that the agent really did."""

import re
from itertools import groupby

from foldmem.activity import edits, errors
from foldmem.activity.calls import Action
from foldmem.activity.shell import Part, file_name
from foldmem.core.facts import Ticket
from foldmem.core.frames import without_frames
from foldmem.core.ids import make_id
from foldmem.core.limits import FACT_BYTES
from foldmem.core.skills import skill_text
from foldmem.core.text import one_line, size
from foldmem.facts.english.keywords import terms_of
from foldmem.skills.episodes import Episode
from foldmem.skills.fixes import Repair, main_part

COMMAND_BYTES = 240
MOST_LINES = 12  # Of a change. A longer one hides what mattered in it.
TESTING = "run tests", "tests fail", "tests pass", "test suite"
INSTALLING = ("install dependencies",)
# To name one of these says nothing of what a task is about.
_EVERYDAY = r"make|just|go|git|p?npm|yarn|bun|cargo|pip\d?|uv|python[\d.]*|node|(?:ba)?sh|.*test.*|manage|main|app|run"
_REASON = (
    r"(?!(?:Now,? )?(?:I'll|I will|[Ll]et me|[Ll]et's)\b)"
    r".*(?:n't|\b(?:because|since|due to|need\w*|require\w*|must|forgot|before|missing|instead|without|not|only))\b"
)


def lesson(episode: Episode, repair: Repair) -> Ticket | None:
    """None if the change cannot be shown in a few lines."""
    failure, error, retry, request = repair.failure, repair.error, repair.retry, episode.turns[0]
    steps = _steps(repair)
    failed, tried = _command(failure), main_part(failure)
    if not (all(steps) and failed and _command(retry)):
        return None
    is_about_tests = (tried.runs_tests or main_part(retry).runs_tests) and not repair.edited
    if repair.is_another_way:
        when = f"running {'the tests, or ' * is_about_tests}`{_manner(failure)}`"
        steps.append(f"Run it like this: `{_command(retry)}`")
        trap, symptom = f"`{failed}` failed with: {error}", error
        key = f"{_remedy(retry)} for {tried.program}"
    else:
        when, trap = f"`{failed}` fails with: {error}", _explanation(repair, steps[0])
        # A way of misusing the project is the same under any name. One missing module is not another.
        key = symptom = errors.kind_of(error) if repair.edited and repair.edited <= set(repair.own) else error
    rewritten = [action for path, action in repair.own.items() if path in repair.edited]
    sources = (*rewritten, failure, *repair.steps, retry)
    quoted = (turn.id for action in sources for turn in (action.asked, action.answer))
    if size(text := skill_text(when, steps, trap)) > FACT_BYTES:
        return None
    return Ticket(
        make_id("ticket", "skill", failure.answer.id),
        text,
        repair.success.answer.at,
        "skill",
        key=f"skill: {key}",
        tags=(request.text, symptom, _manner(failure), *_subjects(tried), *TESTING * is_about_tests),
        session=request.session,
        source=repair.success.answer.id,
        evidence=tuple(dict.fromkeys([request.id, *quoted, repair.success.answer.id])),
        trust="memory_derived",
        reason=f"the command passed in {repair.success.answer.id}",
    )


def _steps(repair: Repair) -> list[str]:
    """Changes in a row to the same files are one step. One that cannot be shown is empty."""
    done = [*repair.before, *repair.steps]
    changes = {step: edits.difference(step, done[: done.index(step)]) for step in repair.steps if step.edited}
    steps = []
    for paths, run in groupby(repair.steps, lambda step: step.edited * bool(changes.get(step))):
        if paths:
            lines = edits.net([changes[step] for step in run])
            shown = lines if len(lines) <= MOST_LINES else [line for line in lines if line.startswith("+")]
            heading = f"Change {', '.join(dict.fromkeys(map(file_name, paths)))}:"
            steps.append("\n".join([heading, *(line[:160] for line in shown)]) * (0 < len(shown) <= MOST_LINES))
        else:
            steps += [f"Run `{command}`" if command else "" for command in map(_command, run)]
    return steps


def _command(action: Action) -> str:
    """On one line, and whole or not at all: half a command is a trap of its own."""
    stripped = map(str.strip, action.command.replace("\\\n", " ").splitlines())
    lines = [line for line in stripped if line and not line.startswith("#")]
    line = "; ".join(lines)
    is_plain = len(lines) == 1 or not re.search(r"<<|['\"]|[&|(]$", "\n".join(lines), re.MULTILINE)
    return line if is_plain and len(line) <= COMMAND_BYTES and line.isprintable() else ""


def _manner(action: Action) -> str:
    """Such as `python -m pytest` or `npm run build`: without the files that it was given."""
    part = main_part(action)
    words = [] if part.check == part.program else part.arguments[:2]  # Those of pytest name tests, not subcommands.
    return " ".join([*part.words[: len(part.launcher) + 1], *(w for w in words if re.fullmatch(r"[a-z][a-z:-]*", w))])


def _subjects(part: Part) -> list[str]:
    """Cues for a task that names its tool, such as terraform, or that is about what it does."""
    tool = re.sub(r"\.\w+$|(?<=gradle)w|(?<=mvn)w", "", part.program.lower())
    is_installing = bool({"install", "ci", "sync"} & set(part.arguments[:1]))
    return [f"`{tool}`"] * (tool.isalpha() and not re.fullmatch(_EVERYDAY, tool)) + [*INSTALLING] * is_installing


def _remedy(action: Action) -> str:
    """The same for `./bin/test a.py` and `python3 bin/test b.py`."""
    part = main_part(action)
    others = [each.words[0] for each in action.work if each is not part]
    marks = re.findall(r"(?<!\S)(?:\w+(?==)|--\w[\w-]*)", part.bare)
    return " ".join([*others, *marks, part.program])


def _explanation(repair: Repair, step: str) -> str:
    """The sentence in which the agent, about to mend it, said most about the error and the change."""
    prose = re.sub(r"(?s)```.*?```|\A[A-Z]+:", "\n", without_frames(repair.steps[0].asked.text))
    subject = set(terms_of(f"{repair.error} {step}"))
    sentences = [each.strip() for each in re.split(r"(?<=[.!?])\s+|\n", prose.strip())[:4] if 30 < len(each) < 300]
    gist = errors.gist(repair.error)
    telling = [each for each in sentences if gist not in each.lower() and re.match(_REASON, each)]
    best = max(telling, key=lambda each: len(subject.intersection(terms_of(each))), default="")
    return f'in the agent\'s words, "{one_line(best, 300)}"' if subject.intersection(terms_of(best)) else ""
