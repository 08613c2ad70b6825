"""The lines under one fold's heading in the map: as much of its digest as fits, the most useful first."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from foldmem.core.text import counted, one_line, utf8_size
from foldmem.window.digest import Digest, evenly_spaced
from foldmem.window.digest_parts import Request, Run, most_telling_first
from foldmem.window.file_lists import abbreviated, by_folder

_MAX_REQUEST_BYTES = 260
_MIN_REQUEST_BYTES = 56  # Rather than cut requests shorter than this, an entry lists fewer.
_MIN_LONE_REQUEST_BYTES = 28  # With only one left, a few words are better than nothing.
_USUAL_REQUEST_BYTES = 90  # So much is set aside for each request before the other lines take their room.
_REQUESTS_SHARE = 0.5  # But no more than this share of the room,
_MANY_REQUESTS = 6  # unless there are more than these. Such an entry is a table of contents.
_CONTENTS_SHARE = 0.8
_SHORT_TEXT_BYTES = 120
_CONTEXT_BYTES = 70  # What a request refers to has this much room of its own, and shares in the request's.
_FINDING_BYTES = 150  # Once the work has moved on, a shorter remark is seldom a finding, and is left out.
_MIN_ANSWER_BYTES = 70
_MAX_ANSWER_BYTES = 200

# The order in which the lines stand.
_LABELS = ("changed", "read", "used", "fixed", "failed", "refused", "passed", "committed", "noted", "latest", "to do")
# The order in which they get room, with how many items each then gets. The requests get theirs between these two.
_ESSENTIALS = (
    ("to do", 3), ("changed", 3), ("committed", 1), ("failed", 1), ("ended", 1), ("latest", 2), ("passed", 1),
    ("noted", 1), ("used", 3),
)  # fmt: skip
_EXTRAS = (
    ("changed", 8), ("committed", 4), ("to do", 10), ("latest", 4), ("refused", 1), ("fixed", 1), ("passed", 2),
    ("read", 4), ("ended", 2), ("noted", 2), ("failed", 2), ("changed", 20), ("committed", 12), ("passed", 3),
    ("fixed", 2), ("refused", 2), ("used", 6),
)  # fmt: skip
_COUNTED = ("changed", "committed", "to do")  # These say how many items they leave out.


class Headline(NamedTuple):
    """A request, and the words that stand for it in the map."""

    request: Request
    words: str
    is_quoted: bool = False  # Whether the window has it word for word elsewhere, so that a few words will do.


def entry_lines(
    digest: Digest, later: Sequence[Digest], headlines: Sequence[Headline], project: str, max_bytes: int
) -> list[str]:
    """Return the lines that describe a fold, in `max_bytes`, given the digests of the `later` folds.

    Only the last fold's lines say where the work stands, and a command that passes or fails again is named only then.
    """
    telling = _telling(headlines)
    share = _CONTENTS_SHARE if len(telling) > _MANY_REQUESTS else _REQUESTS_SHARE
    wanted = bytes_of([_request_line(headline, _USUAL_REQUEST_BYTES) for headline in telling])
    set_aside = min(wanted, int(max_bytes * share))
    if len(headlines) == 1:  # It says what all the rest is about.
        set_aside = min(wanted, max_bytes)

    work = _WorkLines(_items(digest, later, project))
    work.grow(_ESSENTIALS, max_bytes - set_aside)
    shown = _fitted_requests(headlines, max_bytes - work.size)
    footer = _more_requests(len(headlines) - len(shown)) if shown else []
    request_bytes = bytes_of([line for _, line in shown] + footer)

    answers = [request.answer if request is not digest.tasks[-1] or digest.steps else "" for request, _ in shown]
    spare = max_bytes - request_bytes - work.size
    for_answers = min(spare // 2, sum(min(utf8_size(answer), _MAX_ANSWER_BYTES) for answer in answers))
    work.grow(_EXTRAS, max_bytes - request_bytes - for_answers)
    lines = _with_answers([line for _, line in shown], answers, max_bytes - request_bytes - work.size)
    return lines + footer + work.lines


def bytes_of(lines: Sequence[str]) -> int:
    """Return the size of the lines, each with its line break."""
    return sum(utf8_size(line) + 1 for line in lines)


class _WorkLines:
    """The lines that say what was done, which grow item by item."""

    def __init__(self, items: dict[str, list[str]]) -> None:
        self.items = items
        self.shown: dict[str, int] = {}  # By label: how many of its items.
        self.line_by_label: dict[str, str] = {}
        self.size = 0

    @property
    def lines(self) -> list[str]:
        """The lines so far, in their order."""
        return [self.line_by_label[label] for label in (*_LABELS, "ended") if label in self.line_by_label]

    def grow(self, steps: Sequence[tuple[str, int]], max_bytes: int) -> None:
        """Give each label in turn up to its number of items, as far as all the lines then fit in `max_bytes`."""
        for label, limit in steps:
            shown = self.shown.get(label, 0)
            wanted = min(limit, len(self.items[label]))
            if wanted <= shown or self._show(label, wanted, max_bytes):
                continue
            for count in range(shown + 1, wanted):
                if not self._show(label, count, max_bytes):
                    break

    def _show(self, label: str, count: int, max_bytes: int) -> bool:
        """Show this many of a label's items if all the lines then fit, and say whether they do."""
        line = self._line(label, count)
        size = self.size + utf8_size(line) + len("\n")
        if label in self.line_by_label:
            size -= utf8_size(self.line_by_label[label]) + len("\n")
        if size > max_bytes:
            return False
        self.shown[label] = count
        self.line_by_label[label] = line
        self.size = size
        return True

    def _line(self, label: str, count: int) -> str:
        items = self.items[label][:count]
        if label in ("changed", "read"):
            items = by_folder(items)
        elif label in ("ended", "noted"):  # Their items are one text, first short and then whole.
            items = items[-1:]
        elif label in ("committed", "latest"):  # The latest are chosen first, but they read best in order.
            items.reverse()
        left_out = len(self.items[label]) - count
        more = f" (+{left_out})" if left_out and label in _COUNTED else ""
        return f"  {label}: {'; '.join(items)}{more}"


def _items(digest: Digest, later: Sequence[Digest], project: str) -> dict[str, list[str]]:
    """Return what could stand after each label, the most useful first."""
    runs = most_telling_first(digest.runs)
    later_runs = [run for other in later for run in other.runs]
    failed_again = [run.keys for run in later_runs if run.outcome == "failed"]
    failures = [run for run in runs if run.outcome == "failed" and run.keys not in failed_again]
    failures = _one_for_each_error(failures)
    refusals = [run for run in runs if run.outcome == "refused" and not run.is_fixed]
    run_again = {run.command for run in later_runs if run.outcome == "passed"}
    passes = [run for run in runs if run.outcome == "passed" and run.command and run.keys not in failed_again]
    todos = [] if later else digest.todos.still_open()
    only_looked = not (digest.files or digest.commits or passes)
    is_remark_stale = bool(later) and utf8_size(digest.remark) < _FINDING_BYTES
    return {
        "changed": [abbreviated(path, project) for path in digest.files],
        "read": [abbreviated(path, project) for path in digest.read] if only_looked else [],
        "used": list(digest.tools),
        "fixed": [run.note for run in failures if run.is_fixed and run.note],
        "failed": [_failure(run) for run in failures if not run.is_fixed],
        "refused": [f"`{run.command}`" for run in refusals],
        "passed": [_with_note(run) for run in passes if run.note or run.command not in run_again],
        "committed": digest.commits[::-1],
        "noted": [] if is_remark_stale else _short_and_whole(digest.remark),
        "latest": [] if later else digest.steps[::-1],
        "to do": [f"{todo.text} (started)" if todo.status == "in_progress" else todo.text for todo in todos],
        "ended": _short_and_whole(digest.ending),
    }


def _one_for_each_error(failures: Sequence[Run]) -> list[Run]:
    """Return the first failure with each error, and any that is unresolved. One cause often fails several commands."""
    distinct: list[Run] = []
    for run in failures:
        notes = [other.note for other in distinct if other.note]
        is_repeat = run.note and any(note.startswith(run.note) or run.note.startswith(note) for note in notes)
        if run.is_unresolved or not is_repeat:
            distinct.append(run)
    return distinct


def _failure(run: Run) -> str:
    if run.passed_instead:
        return f"{run.note or run.command} (then `{run.passed_instead}` passed)"
    return f"{_with_note(run)} (unresolved)"


def _with_note(run: Run) -> str:
    command = f"`{run.command}`" if run.command else ""
    return " → ".join(filter(None, [command, run.note]))


def _short_and_whole(text: str) -> list[str]:
    return [one_line(text, _SHORT_TEXT_BYTES), text] if text else []


def _fitted_requests(headlines: Sequence[Headline], max_bytes: int) -> list[tuple[Request, str]]:
    """Return as many of the requests as fit, each with its line. Those that say little are the first to go."""
    for chosen in _ever_fewer(headlines):
        room = max_bytes - bytes_of(_more_requests(len(headlines) - len(chosen)))
        bytes_each = _fair_length(chosen, room)
        if bytes_each >= (_MIN_REQUEST_BYTES if len(chosen) > 1 else _MIN_LONE_REQUEST_BYTES):
            return [(headline.request, _request_line(headline, bytes_each)) for headline in chosen]
    return []


def _ever_fewer(headlines: Sequence[Headline]) -> Iterator[Sequence[Headline]]:
    yield headlines
    telling = _telling(headlines)
    for count in range(len(telling), 0, -1):
        yield [telling[index] for index in evenly_spaced(len(telling), count)]


def _telling(headlines: Sequence[Headline]) -> list[Headline]:
    """Return the first request, and those that tell the reader something: not a bare "go on", nor what is quoted."""
    telling = list(headlines[:1])
    for headline in headlines[1:]:
        if headline.request.context or not (headline.request.is_brief or headline.is_quoted):
            telling.append(headline)
    return telling


def _fair_length(headlines: Sequence[Headline], max_bytes: int) -> int:
    """Return the length to cut the longer requests to, so that all fit. What short ones leave goes to the others."""
    bytes_left = max_bytes - sum(len(f"  {headline.request.label}: \n") for headline in headlines)
    bytes_left -= sum(len(" ()") + _context_room(headline) for headline in headlines if headline.request.context)
    sizes = sorted(map(_whole_size, headlines))
    for done, size in enumerate(sizes):
        share = bytes_left // (len(sizes) - done)
        if size > share:
            return min(share, _MAX_REQUEST_BYTES)
        bytes_left -= size
    return _MAX_REQUEST_BYTES


def _whole_size(headline: Headline) -> int:
    size = utf8_size(headline.words)
    if headline.is_quoted:
        size = min(size, _MIN_REQUEST_BYTES)
    size += utf8_size(headline.request.context) - _context_room(headline)
    return min(size, _MAX_REQUEST_BYTES)


def _context_room(headline: Headline) -> int:
    return min(utf8_size(headline.request.context), _CONTEXT_BYTES)


def _request_line(headline: Headline, max_bytes: int) -> str:
    """Return a request's line, with at most `max_bytes` of its words. Its context gets what they leave."""
    request = headline.request
    words = one_line(headline.words, _MIN_REQUEST_BYTES) if headline.is_quoted else headline.words
    words = one_line(words, max_bytes)
    if not request.context:
        return f"  {request.label}: {words}"
    context = one_line(request.context, _context_room(headline) + max_bytes - utf8_size(words))
    if request.label == "refused":
        return f"  refused {context}: {words}"
    return f"  {request.label}: {words} ({context})"


def _more_requests(count: int) -> list[str]:
    return [f"  and {counted(count, 'more request')}"] if count else []


def _with_answers(lines: list[str], answers: list[str], max_bytes: int) -> list[str]:
    """Return the requests' lines, with answers under as many of the latest as fit in `max_bytes`."""
    answered = [index for index, answer in enumerate(answers) if answer]
    prefix = "    → "
    overhead = bytes_of([prefix])
    count = min(len(answered), max_bytes // (_MIN_ANSWER_BYTES + overhead))
    if count <= 0:
        return lines
    bytes_each = min(max_bytes // count - overhead, _MAX_ANSWER_BYTES)
    result = []
    for index, line in enumerate(lines):
        result.append(line)
        if index in answered[-count:]:
            result.append(prefix + one_line(answers[index], bytes_each))
    return result
