"""Notes: `note`, `wake`, `nap`, `recall`, `zoom` and `forget`."""

from foldmem.cli.command import Call, UsageError, command, model_named
from foldmem.cli.flags import PAGE, MainText, flag, number, switch
from foldmem.cli.output import Reply
from foldmem.core.limits import NOTE_BYTES, PAGE_BYTES
from foldmem.core.models import Model
from foldmem.core.notes import Line, Merge, Note, name_of
from foldmem.core.text import counted, size
from foldmem.display import text
from foldmem.display.pages import Part
from foldmem.machine import settings

BLOCK = flag("block", "its first and last note, such as 16-31", metavar="LO-HI")


@command(
    'foldmem note "moved CI to the new runners"',
    MainText("text", f"one line of at most {NOTE_BYTES} bytes", listed_by="wake"),
)
def note(call: Call) -> Reply:
    """Append a note."""
    noted = call.memory.note(call.text)
    return Reply(noted, [text.of_note(noted), *_request(call, noted.merge)])


@command(
    "foldmem wake",
    number("--lines", "at most this many (default: the wake_lines setting)", 1, 100_000),
    number("--count", "only the first so many notes; this keeps pages consistent", maximum=1 << 50),
    number("--start", "from the line that starts at this note", maximum=1 << 50, default=0),
)
def wake(call: Call) -> Reply:
    """Print all the notes in a few lines: recent ones whole, older ones summarised."""
    cover = call.memory.wake(call.lines, count=call.count)
    lines, room = [line for line in cover if _span(line).start >= call.start], PAGE_BYTES - 1_500
    shown = [line for line in lines if (room := room - size(str(line)) - 1) >= 0]
    parts = text.of_notes(shown) or ['There are no notes yet. Add one: foldmem note "TEXT"', *_elsewhere(call)]
    if len(shown) < len(lines):
        flags = f"--lines {len(cover)} --count {_span(cover[-1]).stop} --start {_span(shown[-1]).stop}"
        parts.append(f"There is more. Next: foldmem wake {flags}{_namespace(call)}")
    return Reply(lines, parts)


@command(
    'foldmem nap 0-1 "CI and the cache moved to new hosts"',
    flag("block", "the block, such as 16-31", metavar="LO-HI", nargs="?"),
    MainText("text", "its summary, in one line", required=False),
    switch("--auto", "have summary_model, or else the model setting, write the missing ones"),
    number("--limit", "with --auto, at most this many", 1, default=100),
)
def nap(call: Call) -> Reply:
    """Give a block's summary. With none, show the next block that wants one."""
    if call.auto:
        if not (model := _configured("summary_model") or _configured("model")):
            raise UsageError("--auto needs a model. Run: foldmem config set summary_model NAME")
        made = call.memory.nap_with(model, call.limit)
        merge = call.memory.nap()
        more = " More are missing: run it again." * bool(merge)
        saved = [name_of(summary.block) for summary in made]
        return Reply({"saved": saved, "merge": merge}, f"Wrote {counted(len(made), 'summary')}.{more}")
    if (call.block is None) != (call.text is None):
        raise UsageError("give a block and its summary, or neither. See: foldmem nap --help")
    merge = call.memory.nap(call.block, call.text or "")
    if call.block:
        block = call.block.lstrip("#")
        return Reply({"saved": [block], "merge": merge}, f"Saved the summary of #{block}.")
    return Reply({"saved": [], "merge": merge}, _request(call, merge) or "Every block has its summary.")


@command(
    'foldmem recall "runner|cache"',
    MainText("pattern", "a regular expression; letter case is ignored"),
    number("--limit", "keep this many of the newest", 1, default=50),
    PAGE,
)
def recall(call: Call) -> Reply:
    """Search every note."""
    found = call.memory.recall(call.pattern, call.limit + 1)
    more = ["Older notes match too. Narrow the pattern, or raise --limit."] * (len(found) > call.limit)
    shown = found[-call.limit :]
    return Reply(shown, [*text.of_notes(shown), *more] or ["No note matches.", *_elsewhere(call)])


@command("foldmem zoom 16-31", BLOCK)
def zoom(call: Call) -> Reply:
    """Open a block into its halves."""
    return Reply(lines := call.memory.zoom(call.block), text.of_notes(lines))


@command("foldmem forget 16-31", BLOCK)
def forget(call: Call) -> Reply:
    """Drop a summary and those built on it. Every note stays."""
    count = call.memory.forget(call.block)
    return Reply({"forgotten": count}, f"Forgot {counted(count, 'summary')}. To write new ones: foldmem nap")


def _elsewhere(call: Call) -> list[str]:
    count = call.memory.user_notes()
    return [f"The namespace user has {counted(count, 'note')}. To read there, add: --namespace user"] * bool(count)


def _span(line: Line) -> range:
    return range(line.number, line.number + 1) if isinstance(line, Note) else line.block


def _request(call: Call, merge: Merge | None) -> list[Part]:
    return text.of_merge(merge, f'run: foldmem nap {merge.block} "SUMMARY"{_namespace(call)}' if merge else "")


def _namespace(call: Call) -> str:
    if not call.namespace:
        return ""
    from shlex import quote

    return f" --namespace={quote(call.namespace)}"


def _configured(setting: str) -> Model | None:
    name = getattr(settings.load(), setting)
    return model_named(name) if name else None
