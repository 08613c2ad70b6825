"""Writing up a fix as a skill, without a model. Every step in it is something that the agent really did."""

import re
from itertools import groupby
from typing import NamedTuple

from foldmem.activity import edits, errors
from foldmem.activity.calls import Action
from foldmem.activity.commands import Command
from foldmem.activity.paths import file_name
from foldmem.core.facts import Ticket
from foldmem.core.frames import without_frames
from foldmem.core.ids import make_id
from foldmem.core.limits import FACT_BYTES
from foldmem.core.skills import skill_text
from foldmem.core.text import one_line, utf8_size
from foldmem.facts.english.keywords import terms_of
from foldmem.skills.episodes import Episode
from foldmem.skills.fixes import Fix, main_command

MAX_COMMAND_CHARS = 240
MAX_DIFF_LINES = 12  # A longer change hides what mattered in it.
DIFF_LINE_CHARS = 160
# The agent's reason for a fix is one of its first few sentences, and neither a fragment nor a paragraph.
REASON_SENTENCES = 4
MIN_REASON_CHARS = 30
MAX_REASON_CHARS = 300

# A skill is given to a task that matches one of its tags. These are ways to word two common tasks.
TESTING_TAGS = ("run tests", "tests fail", "tests pass", "test suite")
INSTALLING_TAG = "install dependencies"

# A task that names one of these programs could be about anything.
_EVERYDAY_PROGRAM = (
    r"make|just|go|git|p?npm|yarn|bun|cargo|pip\d?|uv|python[\d.]*|node|(?:ba)?sh|.*test.*|manage|main|app|run"
)
_GIVES_A_REASON = (
    r"(?!(?:Now,? )?(?:I'll|I will|[Ll]et me|[Ll]et's)\b)"
    r".*(?:n't|\b(?:because|since|due to|need\w*|require\w*|must|forgot|before|missing|instead|without|not|only))\b"
)
_CODE_BLOCK_OR_LABEL = r"(?s)```.*?```|\A[A-Z]+:"
_SPANS_LINES = r"""(?m)<<|['"]|[&|(]$"""
_VARIABLE_OR_LONG_FLAG = r"(?<!\S)(?:\w+(?==)|--\w[\w-]*)"


class _WriteUp(NamedTuple):
    text: str
    key: str  # Skills with the same key are duplicates.
    symptom: str  # A task that quotes this is given the skill.


def skill_from_fix(episode: Episode, fix: Fix) -> Ticket | None:
    """Return a ticket that proposes the fix as a skill, or None if it cannot be shown in a few lines."""
    steps = _steps(fix)
    if not (all(steps) and _as_one_line(fix.failure) and _as_one_line(fix.retry)):
        return None
    write_up = _write_up_new_command(fix, steps) if fix.changes_command else _write_up_steps(fix, steps)
    if utf8_size(write_up.text) > FACT_BYTES:
        return None

    request = episode.turns[0]
    passed = fix.success.answer
    return Ticket(
        make_id("ticket", "skill", fix.failure.answer.id),
        write_up.text,
        passed.at,
        "skill",
        key=f"skill: {write_up.key}",
        tags=(episode.request, write_up.symptom, _short_form(fix.failure), *_topic_tags(fix)),
        session=request.session,
        source=passed.id,
        evidence=tuple(dict.fromkeys([request.id, *_quoted_turns(fix), passed.id])),
        trust="memory_derived",
        reason=f"the command passed in {passed.id}",
    )


def _write_up_new_command(fix: Fix, steps: list[str]) -> _WriteUp:
    """Write up a fix whose point is to run something in another way."""
    when = f"running `{_short_form(fix.failure)}`"
    if _is_about_tests(fix):
        when = f"running the tests, or `{_short_form(fix.failure)}`"
    last_step = f"Run it like this: `{_as_one_line(fix.retry)}`"
    pitfall = f"`{_as_one_line(fix.failure)}` failed with: {fix.error}"
    key = f"{_distinctive_words(fix.retry)} for {main_command(fix.failure).program}"
    return _WriteUp(skill_text(when, [*steps, last_step], pitfall), key, symptom=fix.error)


def _write_up_steps(fix: Fix, steps: list[str]) -> _WriteUp:
    """Write up a fix in which the same command passed after some steps."""
    when = f"`{_as_one_line(fix.failure)}` fails with: {fix.error}"
    symptom = fix.error
    if fix.edited and fix.edits_only_agents_files:
        # A way of misusing the project is the same under any name. One missing module is not the same as another.
        symptom = errors.kind_of(fix.error)
    return _WriteUp(skill_text(when, steps, _agents_reason(fix, steps[0])), key=symptom, symptom=symptom)


def _steps(fix: Fix) -> list[str]:
    """Return the text of each step, or "" for one that cannot be shown. Edits in a row to the same files are one."""
    done = [*fix.first_versions, *fix.steps]
    diffs = {step: edits.diff(step, earlier=done[: done.index(step)]) for step in fix.steps if step.edited}

    def files_in_diff(step: Action) -> list[str]:
        return step.edited if diffs.get(step) else []

    texts = []
    for paths, group in groupby(fix.steps, files_in_diff):
        if paths:
            texts.append(_edit_step(paths, edits.combine(diffs[step] for step in group)))
        else:
            texts += map(_command_step, group)
    return texts


def _edit_step(paths: list[str], diff: list[str]) -> str:
    if len(diff) > MAX_DIFF_LINES:
        diff = [line for line in diff if line.startswith("+")]
    if not diff or len(diff) > MAX_DIFF_LINES:
        return ""
    names = ", ".join(dict.fromkeys(map(file_name, paths)))
    lines = [line[:DIFF_LINE_CHARS] for line in diff]
    return "\n".join([f"Change {names}:", *lines])


def _command_step(action: Action) -> str:
    if command := _as_one_line(action):
        return f"Run `{command}`"
    return ""


def _as_one_line(action: Action) -> str:
    """Return the action's whole command on one line, or "" if it cannot be. Half a command would mislead."""
    lines = []
    for line in map(str.strip, action.command.replace("\\\n", " ").splitlines()):
        if line and not line.startswith("#"):
            lines.append(line)
    if len(lines) > 1 and re.search(_SPANS_LINES, "\n".join(lines)):
        return ""  # Joining its lines with semicolons might change its meaning.
    command = "; ".join(lines).removesuffix(" 2>&1")
    if len(command) > MAX_COMMAND_CHARS or not command.isprintable():
        return ""
    return command


def _short_form(action: Action) -> str:
    """Return the main command without its files or flags, such as `python -m pytest` or `npm run build`."""
    command = main_command(action)
    words = command.words[: len(command.launcher) + 1]
    if command.check != command.program:  # The arguments of a program like pytest name tests, not subcommands.
        words += [word for word in command.arguments[:2] if re.fullmatch(r"[a-z][a-z:-]*", word)]
    return " ".join(words)


def _distinctive_words(action: Action) -> str:
    """Return the action's programs, variables and long flags. `./bin/test a.py` and `python3 bin/test b.py` agree."""
    command = main_command(action)
    other_programs = [part.words[0] for part in action.work if part is not command]
    variables_and_flags = re.findall(_VARIABLE_OR_LONG_FLAG, command.unquoted)
    return " ".join([*other_programs, *variables_and_flags, command.program])


def _is_about_tests(fix: Fix) -> bool:
    """Say whether the fix is about how to run the tests."""
    if fix.edited:
        return False
    return main_command(fix.failure).runs_tests or main_command(fix.retry).runs_tests


def _topic_tags(fix: Fix) -> list[str]:
    """Return tags for a task that names the program that failed, such as terraform, or is about what it does."""
    command = main_command(fix.failure)
    tags = []
    program = _plain_name(command)
    if program.isalpha() and not re.fullmatch(_EVERYDAY_PROGRAM, program):
        tags.append(f"`{program}`")
    if command.arguments and command.arguments[0] in ("install", "ci", "sync"):
        tags.append(INSTALLING_TAG)
    if _is_about_tests(fix):
        tags += TESTING_TAGS
    return tags


def _plain_name(command: Command) -> str:
    """Return the program as a person would name it: with no extension, and `gradle` for its wrapper `gradlew`."""
    return re.sub(r"\.\w+$|(?<=gradle)w|(?<=mvn)w", "", command.program.lower())


def _quoted_turns(fix: Fix) -> list[str]:
    """Return the ids of the turns that the skill's text draws on."""
    turn_ids = []
    for action in [*fix.first_versions, fix.failure, *fix.steps, fix.retry]:
        turn_ids += [action.asked.id, action.answer.id]
    return turn_ids


def _agents_reason(fix: Fix, first_step: str) -> str:
    """Quote the sentence in which the agent, about to make the fix, best explained it. Return "" if none does."""
    prose = re.sub(_CODE_BLOCK_OR_LABEL, "\n", without_frames(fix.steps[0].asked.text))
    sentences = re.split(r"(?<=[.!?])\s+|\n", prose.strip())[:REASON_SENTENCES]
    topic = set(terms_of(f"{fix.error} {first_step}"))

    best = ""
    most_shared_terms = 0
    for sentence in sentences:
        if not MIN_REASON_CHARS < len(sentence) < MAX_REASON_CHARS:
            continue
        sentence = sentence.strip()
        only_repeats_error = errors.gist(fix.error) in sentence.lower()
        if only_repeats_error or not re.match(_GIVES_A_REASON, sentence):
            continue
        shared_terms = len(topic.intersection(terms_of(sentence)))
        if shared_terms > most_shared_terms:
            best = sentence
            most_shared_terms = shared_terms
    if not best:
        return ""
    return f'in the agent\'s words, "{one_line(best, MAX_REASON_CHARS)}"'
