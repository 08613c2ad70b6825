"""What an edit changed, as far as the calls themselves show."""

import re
from collections.abc import Iterable
from difflib import SequenceMatcher
from os.path import normpath
from textwrap import dedent

from foldmem.activity import shell
from foldmem.activity.calls import Action, argument
from foldmem.core.turns import strings

_OLD = ("old_string", "oldString", "old_str", "old_text", "old")
_NEW = ("new_string", "newString", "new_str", "new_text", "new")
_WHOLE = ("content", "file_text", "text")
# A substitution by sed, of text that is no pattern.
_SWAP = r"""\bsed -i (['"])s([/|#])((?:\\\W|(?!\2)[^\\*^$[])+)\2((?:\\\D|(?!\2)[^\\&])*)\2g?\1"""
_IDLE = r"\s*(?:$|#|//|print\(|console\.log\()"


def written(action: Action) -> dict[str, str]:
    """The whole new content of each file, by its path."""
    if not action.command:
        text = argument(action.call, _WHOLE)
        return {normpath(path): text for path in action.edited if text}
    files = [part.written for part in action.parts if "<<" in part.bare]
    texts = [] if re.search(r">> ?[\w./]", action.command.partition("\n")[0]) else shell.documents(action.command)
    return {normpath(path): text for path, text in zip(files, texts, strict=False) if path}


def difference(action: Action, earlier: Iterable[Action]) -> list[str]:
    """Lines that start with + or -. A file that was written whole is compared with how it was last written."""
    if new := argument(action.call, _NEW):
        return _changed(argument(action.call, _OLD), new)
    if files := written(action):
        before = {name: text for each in earlier for name, text in written(each).items()}
        return [line for name, text in files.items() for line in _changed(before.get(name, ""), text)]
    if swaps := re.findall(_SWAP, action.command):
        plain = ([re.sub(r"\\(.)", r"\1", side.replace("\\n", "\n")) for side in swap[2:]] for swap in swaps)
        return [line for old, new in plain for line in _changed(old, new)]
    patch = action.command or "\n".join(strings(action.call.input))
    return re.findall(r"(?m)^[-+](?![-+]{2}).*\S", patch) if re.search(r"(?m)^(?:@@|\*\*\* )", patch) else []


def net(changes: Iterable[list[str]]) -> list[str]:
    """Where a change only rewrites lines that an earlier one added, the two are shown as one."""
    lines: list[str] = []
    for change in changes:
        old, new = ([line[1:].strip() for line in change if line[0] == sign] for sign in "-+")
        added = {line[1:].strip(): at for at, line in enumerate(lines) if line[0] == "+"}
        if len(old) == len(new) and added.keys() >= set(old):
            for before, after in zip(old, new, strict=True):
                lines[added[before]] = lines[added[before]].replace(before, after)
        else:
            lines += change
    return lines


def _changed(old: str, new: str) -> list[str]:
    """Comments, prints and a change of indentation do not count."""
    before, after = ([line for line in text.splitlines()[:2_000] if not re.match(_IDLE, line)] for text in (old, new))
    matcher = SequenceMatcher(None, [line.strip() for line in before], [line.strip() for line in after])
    return [
        f"{sign} {line}"
        for change, start, stop, first, last in matcher.get_opcodes()
        for sign, lines in (("-", before[start:stop]), ("+", after[first:last]))
        for line in dedent("\n".join(lines)).splitlines()
        if change != "equal"
    ]
