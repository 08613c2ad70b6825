"""Choosing the fixes that are worth keeping as skills.

A pitfall of the project or its tools is worth keeping. Luck, a typo and a way round a failing check are not.
"""

import re
from collections.abc import Iterator
from posixpath import splitext

from foldmem.activity import errors
from foldmem.activity.commands import Command
from foldmem.activity.paths import file_name, is_settings, is_temporary, paths_in
from foldmem.skills.episodes import Episode
from foldmem.skills.fixes import Fix, find_fixes, lead_up, main_command, only_changes_folder
from foldmem.skills.shortcuts import bypasses_a_check, is_destructive

MAX_STEPS = 3  # With more, nobody can tell which one helped.

_REDIRECTED_TO = r"> ?(?!/dev/)(/\S+)"
_VERBOSITY_FLAG = r"-[vqs]+|--(?:verbose|quiet|silent|debug|info|stacktrace|no-color|tb=\w+)"


def useful_fixes(episode: Episode) -> Iterator[Fix]:
    """Yield the fixes in an episode that would help someone who met the same error again."""
    request = episode.request.lower()
    for fix in find_fixes(episode.actions):
        if is_destructive(fix.failure, [*fix.steps, fix.retry]):
            continue
        fix = _without_unrelated_steps(fix)
        if _is_useful(fix, request):
            yield fix


def _without_unrelated_steps(fix: Fix) -> Fix:
    """If a step installed, started or generated something, drop the others, which were just the task going on."""
    has_setup = False
    changed_code = False
    related = []
    for step in fix.steps:
        if step.edited and all(map(is_settings, step.edited)):
            related.append(step)
        elif step.edited:
            changed_code = True
        elif any(part.sets_up for part in step.work):
            has_setup = True
            related.append(step)
        elif only_changes_folder(step):
            related.append(step)

    if not has_setup:
        return fix
    if changed_code and not errors.is_something_missing(fix.error):
        return fix  # The change to the code is as likely to be what helped.
    return fix._replace(steps=related)


def _is_useful(fix: Fix, request: str) -> bool:
    if len(fix.steps) > MAX_STEPS or _is_about_agents_own_script(fix):
        return False
    if errors.is_vague(fix.error) or _is_an_experiment(fix) or _corrects_the_code(fix):
        return False
    edits_only_settings = all(map(is_settings, fix.edited))  # True as well if nothing was edited.
    if fix.changes_command:
        return edits_only_settings and _is_useful_new_command(fix)
    if edits_only_settings:
        return _is_useful_setup(fix)
    return _is_useful_code_change(fix, request)


def _is_about_agents_own_script(fix: Fix) -> bool:
    """Say whether the fix depends on a script that the agent wrote, which no later session will have."""
    step_programs = {command.program for command in _commands_in_steps(fix)}
    if any(map(fix.before.wrote_script, step_programs)):
        return True  # The script made some change that we cannot see.
    if fix.before.wrote_script(main_command(fix.failure).program) and step_programs & {"mkdir", "touch"}:
        return True  # The steps only made files for the script to use.
    new_files = {file_name(path) for path in fix.edited if not fix.before.writer_of(path)}
    ran_before_it_was_written = any(part.program in new_files for part in fix.failure.work)
    return ran_before_it_was_written and "no such file" in fix.error.lower()


def _is_useful_new_command(fix: Fix) -> bool:
    """Say whether the retry differs in how it does the job: in its program, variables, folder or flags.

    A retry that only names another file has corrected a typo, or is doing another job.
    """
    old = main_command(fix.failure)
    new = main_command(fix.retry, like=fix.failure)
    if bypasses_a_check(old, new):
        return False
    if old.program != new.program:
        is_typo = sorted(old.program) == sorted(new.program)
        return errors.is_setup_problem(fix.error) and not is_typo

    has_new_lead_up = lead_up(fix.retry, new) != lead_up(fix.failure, old)
    if not has_new_lead_up and (_may_be_luck(fix) or _differs_only_in_verbosity(old, new)):
        return False
    if not has_new_lead_up and _drops_what_was_not_blamed(fix.error, old, new):
        return False
    if old.operands == new.operands:
        return has_new_lead_up or not errors.is_compile_error(fix.error)
    adds_operands = old.operands < new.operands
    return (has_new_lead_up or adds_operands) and errors.is_setup_problem(fix.error)


def _is_useful_setup(fix: Fix) -> bool:
    """Judge a fix in which the same command passed after other commands, or after a change of settings."""
    if _may_be_luck(fix):
        return any(command.sets_up or command.builds for command in _commands_in_steps(fix))
    return bool(fix.steps)


def _is_useful_code_change(fix: Fix, request: str) -> bool:
    """Judge a fix in which the same command passed after a change to the code."""
    was_the_task = errors.gist(fix.error) in request
    if was_the_task or _may_be_luck(fix) or errors.is_compile_error(fix.error):
        return False
    if fix.edits_only_agents_files:  # The project was not changed, so it had been used in the wrong way.
        return errors.is_setup_problem(fix.error) or errors.is_library_exception(fix.error)
    may_be_agents_own_bug = fix.before.has_edits
    changes_tests = any(re.search("test|spec", file_name(path)) for path in fix.edited)
    return not (may_be_agents_own_bug or changes_tests or fix.retry.failed)


def _may_be_luck(fix: Fix) -> bool:
    """Say whether the error might have gone by itself, so that whatever came next deserves no credit."""
    return errors.is_wrong_result(fix.error, fix.failure.output) or errors.is_transient(fix.error)


def _is_an_experiment(fix: Fix) -> bool:
    """Say whether the commands work in a temporary folder, which no later session will have."""
    for action in (fix.failure, fix.retry):
        for part in action.parts:
            goes_there = part.words[0] in ("cd", "mkdir") and is_temporary(part.words[-1])
            saves_there = any(map(is_temporary, re.findall(_REDIRECTED_TO, part.unquoted)))
            if goes_there or saves_there or is_temporary(part.words[0]):
                return True
    return False


def _corrects_the_code(fix: Fix) -> bool:
    """Say whether the error was at a line of code, and code of that language was changed, even if named config.go."""
    if not errors.is_compile_error(fix.error):
        return False
    languages = {splitext(path)[1] for path in paths_in(fix.error)}
    return any(splitext(path)[1] in languages for path in fix.edited)


def _drops_what_was_not_blamed(error: str, old: Command, new: Command) -> bool:
    """Say whether the retry only leaves out words that the error does not name, and so just asks for less."""
    dropped = set(old.words) - set(new.words)
    is_shorter = bool(dropped) and set(new.words) <= set(old.words)
    return is_shorter and not any(word.lstrip("-").partition("=")[0] in error for word in dropped)


def _differs_only_in_verbosity(old: Command, new: Command) -> bool:
    differences = set(old.words) ^ set(new.words)
    return all(re.fullmatch(_VERBOSITY_FLAG, word) for word in differences)


def _commands_in_steps(fix: Fix) -> list[Command]:
    commands = []
    for step in fix.steps:
        commands += step.work
    return commands
