"""What an edit changed, as lines that start with + or -, as far as the tool calls themselves show it."""

import re
from collections.abc import Iterable
from difflib import SequenceMatcher
from posixpath import normpath
from textwrap import dedent

from foldmem.activity import shell, tools
from foldmem.activity.calls import Action
from foldmem.core.turns import strings_in

MAX_COMPARED_LINES = 2_000  # Comparing takes quadratic time at worst.

# `sed -i 's/old/new/'`, where neither side uses a pattern or a group.
_SED_SUBSTITUTION = (
    r"""\bsed -i (['"])s([/|#])(?P<old>(?:\\\W|(?!\2)[^\\*^$[])+)\2(?P<new>(?:\\\D|(?!\2)[^\\&])*)\2g?\1"""
)
_APPENDS_TO_FILE = r">> ?[\w./]"
_PATCH_MARKER = r"(?m)^(?:@@|\*\*\* )"
_PATCH_LINE = r"(?m)^[-+](?![-+]{2}).*\S"
_BLANK_COMMENT_OR_PRINT = r"\s*(?:$|#|//|print\(|console\.log\()"


def whole_files(action: Action) -> dict[str, str]:
    """Return the files that the action wrote whole, by a tool or a here-document: each path with its new content."""
    if not action.command:
        content = tools.argument(action.call, tools.WHOLE_CONTENT)
        if not content:
            return {}
        return {normpath(path): content for path in action.edited}

    first_line = action.command.partition("\n")[0]
    if re.search(_APPENDS_TO_FILE, first_line):
        return {}
    readers = [part for part in action.parts if "<<" in part.unquoted]
    files = {}
    for reader, content in zip(readers, shell.here_documents(action.command), strict=False):
        if reader.written_file:
            files[normpath(reader.written_file)] = content
    return files


def diff(action: Action, earlier: Iterable[Action]) -> list[str]:
    """Return the lines that the action removed and added, or none if its call does not show them.

    A file that was written whole is compared with how the `earlier` actions last wrote it.
    """
    if new_text := tools.argument(action.call, tools.NEW_TEXT):
        return _compare(tools.argument(action.call, tools.OLD_TEXT), new_text)

    lines = []
    if files := whole_files(action):
        previous = {}
        for other in earlier:
            previous.update(whole_files(other))
        for path, content in files.items():
            lines += _compare(previous.get(path, ""), content)
        return lines

    if substitutions := list(re.finditer(_SED_SUBSTITUTION, action.command)):
        for substitution in substitutions:
            lines += _compare(_unescaped(substitution["old"]), _unescaped(substitution["new"]))
        return lines

    patch = action.command or "\n".join(strings_in(action.call.input))
    if re.search(_PATCH_MARKER, patch):
        return re.findall(_PATCH_LINE, patch)
    return []


def combine(diffs: Iterable[list[str]]) -> list[str]:
    """Join diffs into one. Where a diff only rewrites lines that an earlier one added, show just their final form."""
    combined: list[str] = []
    for lines in diffs:
        removed = [line[1:].strip() for line in lines if line.startswith("-")]
        added = [line[1:].strip() for line in lines if line.startswith("+")]
        added_earlier = {line[1:].strip(): index for index, line in enumerate(combined) if line.startswith("+")}
        if len(removed) == len(added) and all(line in added_earlier for line in removed):
            for old, new in zip(removed, added, strict=True):
                index = added_earlier[old]
                combined[index] = combined[index].replace(old, new)
        else:
            combined += lines
    return combined


def _compare(old_text: str, new_text: str) -> list[str]:
    """Return the lines that differ. Comments, prints and a change of indentation do not count."""
    old = _code_lines(old_text)
    new = _code_lines(new_text)
    matcher = SequenceMatcher(None, [line.strip() for line in old], [line.strip() for line in new])
    lines = []
    for change, old_start, old_stop, new_start, new_stop in matcher.get_opcodes():
        if change != "equal":
            lines += _marked("-", old[old_start:old_stop])
            lines += _marked("+", new[new_start:new_stop])
    return lines


def _code_lines(text: str) -> list[str]:
    lines = text.splitlines()[:MAX_COMPARED_LINES]
    return [line for line in lines if not re.match(_BLANK_COMMENT_OR_PRINT, line)]


def _marked(sign: str, lines: list[str]) -> list[str]:
    return [f"{sign} {line}" for line in dedent("\n".join(lines)).splitlines()]


def _unescaped(sed_text: str) -> str:
    return re.sub(r"\\(.)", r"\1", sed_text.replace("\\n", "\n"))
