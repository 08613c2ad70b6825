"""Recognising a way past an error that nobody should be taught, although it worked."""

import re
from collections.abc import Iterable

from foldmem.activity.calls import Activity
from foldmem.activity.commands import Command

_UNDOING = r"git (?:-C \S+ )?(?:checkout|restore|stash|reset|revert|apply|clean)\b"
# A lock keeps out a second writer, or pins versions. Whether one may go has to be judged afresh each time.
_REMOVING_A_LOCK = r"(?i)\b(?:rm|unlink|del|Remove-Item) [^;&|\n]*(?:[./_-]lock(?:file|b)?|\.pid|go\.sum)\b"
_KILLING_BY_NAME = r"\b(?:pkill|killall)\b"
# Words that get round a check or a guard.
_BYPASS = (
    r"(?i)-[ktux]|-run|-dtest=.*|sudo|--?(?:deselect|ignore|exclude|d?skip|no-verify|force|insecure|break-system|fix"
    r"|dry-run|short|collect-only|grep|filter|update|snapshot|passwithno|trusted-host|strict-ssl).*"
    r"|\w*(?:husky|skip|no_verify|unauthorized|insecure)\w*=.*"
)
_SILENCING = (
    r"(?i)no(?:lint|qa|sec|sonar)|lint[:-](?:ignore|disable)|(?:type|pyright): ?ignore|@ts-|(?:cop|lint): ?disable"
    r"|#\[allow|SuppressWarnings"
)


def silences_a_check(diff: Iterable[str]) -> bool:
    """Say whether a change adds a comment that tells a linter to look away."""
    return any(line.startswith("+") and re.search(_SILENCING, line) for line in diff)


def is_destructive(failure: Activity, remedy: Iterable[Activity]) -> bool:
    """Say whether a remedy undoes work, removes a lock or kills programs, and the failed command had not done so."""
    for action in remedy:
        for pattern in (_UNDOING, _REMOVING_A_LOCK, _KILLING_BY_NAME):
            if re.search(pattern, action.command) and not re.search(pattern, failure.command):
                return True
    return False


def bypasses_a_check(old: Command, new: Command) -> bool:
    """Say whether the new command gets round what stopped the old one, as `--no-verify` and `sudo` do."""
    added = set(new.text.split()) - set(old.text.split())
    is_forced = "-f" in added and old.operands == new.operands  # With a new operand, -f names a file.
    return is_forced or any(re.fullmatch(_BYPASS, word) for word in added)
