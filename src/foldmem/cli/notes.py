"""Commands for notes and the summaries of blocks of them: `note`, `wake`, `nap`, `recall`, `zoom` and `forget`."""

from foldmem.cli.command import Call, UsageError, command, model_named
from foldmem.cli.flags import DRY_RUN, PAGE, MainText, number, positional, switch
from foldmem.cli.output import Reply
from foldmem.core.limits import NOTE_BYTES, PAGE_BYTES
from foldmem.core.notes import Merge, Note, NoteLine, block_name
from foldmem.core.text import counted, utf8_size
from foldmem.display.pages import Part
from foldmem.display.text import format_notes, format_saved_note, format_summary_request
from foldmem.machine import settings

BLOCK = positional("block", "its first and last note, such as 16-31", metavar="LO-HI")
MAX_NOTE_NUMBER = 1 << 50  # More than any store holds, and within the database's integers.
WAKE_BYTES = PAGE_BYTES - 1_500  # The rest of a page is for the frame, and the command that prints more.


@command(
    'foldmem note "moved CI to the new runners"',
    MainText("text", f"one line of at most {NOTE_BYTES} bytes", listed_by="wake"),
)
def note(call: Call) -> Reply:
    """Append a note."""
    saved = call.memory.note(call.text)
    return Reply(saved, [format_saved_note(saved), *_request_for_summary(call, saved.merge)])


@command(
    "foldmem wake",
    number("--lines", "at most this many (default: the wake_lines setting)", minimum=1, maximum=100_000),
    number("--count", "only the first so many notes; this keeps pages consistent", maximum=MAX_NOTE_NUMBER),
    number("--start", "from the line that starts at this note", maximum=MAX_NOTE_NUMBER, default=0),
)
def wake(call: Call) -> Reply:
    """Print all the notes in a few lines: recent ones whole, older ones summarised."""
    all_lines = call.memory.wake(call.lines, count=call.count)
    lines = [line for line in all_lines if _note_numbers(line).start >= call.start]
    if not lines:
        return Reply(lines, ['There are no notes yet. Add one: foldmem note "TEXT"', *_user_notes_hint(call)])

    shown = _first_page(lines)
    parts = format_notes(shown)
    if len(shown) < len(lines):
        # With --lines and --count, the next page continues these same lines even if notes are added meanwhile.
        count = _note_numbers(all_lines[-1]).stop
        next_start = _note_numbers(shown[-1]).stop
        flags = f"--lines {len(all_lines)} --count {count} --start {next_start}{_namespace_flag(call)}"
        parts.append(f"There is more. Next: foldmem wake {flags}")
    return Reply(lines, parts)


@command(
    'foldmem nap 0-1 "CI and the cache moved to new hosts"',
    positional("block", "the block, such as 16-31", metavar="LO-HI", nargs="?"),
    MainText("text", "its summary, in one line", required=False),
    switch("--auto", "have summary_model, or else the model setting, write the missing ones"),
    number("--limit", "with --auto, at most this many", minimum=1, default=100),
)
def nap(call: Call) -> Reply:
    """Give a block's summary. With none, show the next block that needs one."""
    if call.auto:
        return _nap_with_model(call)
    has_block = call.block is not None
    has_summary = call.text is not None
    if has_block != has_summary:
        raise UsageError("give a block and its summary, or neither. See: foldmem nap --help")
    merge = call.memory.nap(call.block, call.text or "")
    if call.block:
        block = call.block.lstrip("#")
        return Reply({"saved": [block], "merge": merge}, f"Saved the summary of #{block}.")
    return Reply({"saved": [], "merge": merge}, _request_for_summary(call, merge) or "Every block has its summary.")


@command(
    'foldmem recall "runner|cache"',
    MainText("pattern", "a regular expression; letter case is ignored"),
    number("--limit", "keep this many of the newest", minimum=1, default=50),
    PAGE,
)
def recall(call: Call) -> Reply:
    """Search every note."""
    found = call.memory.recall(call.pattern, call.limit + 1)  # The extra one shows whether there are more.
    if not found:
        return Reply(found, ["No note matches. To look in sessions too: foldmem search", *_user_notes_hint(call)])
    shown = found[-call.limit :]
    parts = format_notes(shown)
    if len(found) > call.limit:
        parts.append("Older notes match too. Narrow the pattern, or raise --limit.")
    return Reply(shown, parts)


@command("foldmem zoom 16-31", BLOCK)
def zoom(call: Call) -> Reply:
    """Open a block into its halves."""
    halves = call.memory.zoom(call.block)
    return Reply(halves, format_notes(halves))


@command("foldmem forget 16-31", BLOCK, DRY_RUN)
def forget(call: Call) -> Reply:
    """Drop a summary and those built on it. Every note stays, so it does not ask."""
    count = call.memory.forget(call.block, dry_run=call.dry_run)
    if call.dry_run:
        return Reply({"forgotten": count, "dry_run": True}, f"Would forget {counted(count, 'summary')}.")
    return Reply({"forgotten": count}, f"Forgot {counted(count, 'summary')}. To write new ones: foldmem nap")


def _nap_with_model(call: Call) -> Reply:
    configured = settings.load()
    model = model_named(configured.summary_model or configured.model)
    if model is None:
        raise UsageError("--auto needs a model. Run: foldmem config set summary_model NAME")
    summaries = call.memory.nap_with(model, call.limit)
    merge = call.memory.nap()
    text = f"Wrote {counted(len(summaries), 'summary')}."
    if merge:
        text += " More are missing: run it again."
    blocks = [block_name(summary.block) for summary in summaries]
    return Reply({"saved": blocks, "merge": merge}, text)


def _first_page(lines: list[NoteLine]) -> list[NoteLine]:
    """Return as many of the first lines as fit one page."""
    total_bytes = 0
    for index, line in enumerate(lines):
        total_bytes += utf8_size(f"{line}\n")
        if total_bytes > WAKE_BYTES:
            return lines[:index]
    return lines


def _note_numbers(line: NoteLine) -> range:
    """Return the numbers of the notes that a line stands for."""
    if isinstance(line, Note):
        return range(line.number, line.number + 1)
    return line.block


def _request_for_summary(call: Call, merge: Merge | None) -> list[Part]:
    """Ask for the summary that is due, if one is, with the command that saves it."""
    if merge is None:
        return []
    return format_summary_request(merge, f'run: foldmem nap {merge.block} "SUMMARY"{_namespace_flag(call)}')


def _user_notes_hint(call: Call) -> list[str]:
    """Point to the notes of the namespace `user`, if it has any, since `wake` and `recall` do not read them."""
    count = call.memory.user_notes()
    if not count:
        return []
    return [f"The namespace user has {counted(count, 'note')}. To read there, add: --namespace user"]


def _namespace_flag(call: Call) -> str:
    """Return this call's --namespace, if it has one, to append to a suggested command."""
    if not call.namespace:
        return ""
    import shlex

    return f" --namespace={shlex.quote(call.namespace)}"
