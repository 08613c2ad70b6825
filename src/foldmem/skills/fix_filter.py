"""Which repairs are worth keeping. A trap of the project or its tools is. Luck, a slip and a dodged test are not."""

import re
from collections.abc import Iterator

from foldmem.activity import errors
from foldmem.activity.calls import Action, actions
from foldmem.activity.shell import file_name, is_settings
from foldmem.skills.episodes import Episode
from foldmem.skills.fixes import Repair, main_part, repair_of, setting

MOST_STEPS = 3

_UNDOING = r"git (?:checkout|restore|stash|reset|revert|apply)\b"
# Ways round a check or a guard, which nobody should be taught.
_DODGING = (
    r"(?i)-[ktux]|-run|-dtest=.*|sudo|--?(?:deselect|ignore|exclude|d?skip|no-verify|force|insecure|break-system|fix|dry-run|short"
    r"|collect-only|grep|filter|update|snapshot|passwithno|trusted-host|strict-ssl).*"
    r"|\w*(?:husky|skip|no_verify|unauthorized|insecure)\w*=.*"
)
_CHATTER = r"-[vqs]+|--(?:verbose|quiet|silent|debug|info|stacktrace|no-color|tb=\w+)"


def traps(episode: Episode) -> Iterator[Repair]:
    done = list(actions(episode.turns))
    for at, action in enumerate(done):
        repair = repair_of(done, at) if action.work and action.failed else None
        if repair and _teaches(repair := _pared(repair), episode.turns[0].text.lower()):
            yield repair


def _pared(repair: Repair) -> Repair:
    """If something was installed, started or generated, that was the cure, and the rest was the task going on."""
    commands = [step for step in repair.steps if not step.edited]
    cures = [step for step in commands if any(part.sets_up for part in step.work)]
    settings = [step for step in repair.steps if step.edited and all(map(is_settings, step.edited))]
    changed_code = len(commands) + len(settings) < len(repair.steps)
    if not cures or _undoes(repair) or (changed_code and not errors.is_lack(repair.error)):
        return repair
    return repair._replace(steps=[step for step in repair.steps if step in cures + settings or step.only_moves])


def _teaches(repair: Repair, request: str) -> bool:
    failure, error, steps = repair[:3]
    edited, own = repair.edited, set(repair.own)
    ran = [part for step in steps for part in step.work]
    if len(steps) > MOST_STEPS or _undoes(repair):
        return False
    if {part.program for part in ran} & set(map(file_name, own)):
        return False  # A script of the agent's made some change that we cannot see.
    if main_part(failure).program in map(file_name, own) and {part.program for part in ran} & {"mkdir", "touch"}:
        return False  # Scaffolding for a script that is thrown away.
    if {part.program for part in failure.work} & set(map(file_name, edited - own)) and "no such file" in error.lower():
        return False  # It ran a script before writing it.
    # A wrong result or a bad connection may pass by itself, so what happened to come next gets no credit for it.
    may_be_luck = errors.is_wrong_result(error, failure.output) or errors.is_transient(error)
    only_sets_up = all(map(is_settings, edited))
    if repair.is_another_way:
        return only_sets_up and _differs_in_manner(failure, repair.retry, error, may_be_luck)
    if only_sets_up:
        return any(part.sets_up or part.builds for part in ran) if may_be_luck else bool(steps)
    if may_be_luck or errors.is_slip(error) or errors.gist(error) in request:
        return False
    if edited <= own:  # The project was not changed, so it had been used in the wrong way.
        return errors.is_complaint(error) or errors.is_particular(error)
    was_broken = not any(each.edited for each in repair.before)
    return was_broken and not repair.retry.failed and not any(re.search("test|spec", file_name(p)) for p in edited)


def _undoes(repair: Repair) -> bool:
    return any(re.search(_UNDOING, step.command) for step in repair.steps)


def _differs_in_manner(failure: Action, retry: Action, error: str, may_be_luck: bool) -> bool:
    """By its program, variables, folder or flags. Another file to work on is a typo mended, or another job."""
    old, new = main_part(failure), main_part(retry, like=failure)
    added = set(new.text.split()) - set(old.text.split())
    if any(re.fullmatch(_DODGING, word) for word in added) or ("-f" in added and old.operands == new.operands):
        return False
    if old.program != new.program:
        return errors.is_complaint(error) and sorted(old.program) != sorted(new.program)
    is_set_up = setting(retry, new) != setting(failure, old)
    if not is_set_up and (may_be_luck or all(re.fullmatch(_CHATTER, word) for word in {*old.words} ^ {*new.words})):
        return False
    if old.operands == new.operands:
        return is_set_up or not errors.is_slip(error)
    return (is_set_up or old.operands < new.operands) and errors.is_complaint(error)
