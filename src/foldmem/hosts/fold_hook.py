"""The command with which a mod or a plugin asks for a fold: `foldmem hook HOST --fold`.

It reads one JSON object:

    session_id, cwd   As in any hook's event. A sub-agent's `session_id` is its session's name in the store.
    transcript_path   Optional. Without it, the transcript is looked for among the host's history.
    occasion          "compaction" if the host will keep only the answer, or "request" if it asks before each request.
    unfold_call       How the model calls the unfold tool, with HANDLE for the handle.
    limit             For a request: the tokens at which the host would compact.
    used_tokens       For a request: what the provider counted in the one before, if that is known.
    entries           The history. Each has a `role` and its size in `bytes`, and may have the other fields of `Entry`,
                      and a `fingerprint` that stays the same in a fork.

It prints the `text`, `carried`, `start` and `stale_before` of a `Cut`, or `{}` if there is none. If it prints nothing,
it has failed, and `doctor` says why. Either way the host then does what it would have done without foldmem.
"""

import json
import os
import sys
import time

from foldmem.core.errors import BadInput, FoldmemError
from foldmem.core.fields import Fields, as_fields, as_role, list_of_objects, optional, required
from foldmem.core.hosts import HOSTS, match_host
from foldmem.core.limits import RECORD_BYTES
from foldmem.core.text import checked_name
from foldmem.core.tokens import BYTES_PER_TOKEN, TOKENS_PER_MESSAGE
from foldmem.folding import occasions
from foldmem.folding.history import Caller, Cut, Entry, History, keys_of
from foldmem.machine import fold_marks, hook_log, pause
from foldmem.machine.settings import load as load_settings
from foldmem.readers.lenient import listed, number, string

ANSWERED = ("text", "carried", "start", "stale_before")
SECONDS = 20  # The mod and the plugin wait a little longer than this.


def main(arguments: list[str]) -> int:
    """Answer the request on standard input, and always return 0. The arguments are `HOST [--home FOLDER] --fold`."""
    host = match_host(arguments[0], HOSTS)
    if not host:
        print(f"foldmem: name the host, one of: {', '.join(HOSTS)}.", file=sys.stderr)
        return 0
    if len(arguments) >= 3 and arguments[1] == "--home":
        os.environ.setdefault("FOLDMEM_HOME", arguments[2])
    try:
        cut = _cut_for(host, _parsed(sys.stdin.buffer.read(RECORD_BYTES)))
        answer = {field: getattr(cut, field) for field in ANSWERED} if cut else {}
        sys.stdout.write(json.dumps(answer) + "\n")
        sys.stdout.flush()
    except Exception as error:  # Whatever happens, the host must not hear of it.
        log_failure(host, error)
    return 0


def log_failure(host: str, error: Exception) -> None:
    """Record for `doctor` why a history was not folded. Only our own errors' messages are known to hold no secret."""
    reason = str(error) if isinstance(error, FoldmemError) else type(error).__name__
    hook_log.record(host, "error", f"could not fold: {reason}")


def _cut_for(host: str, request: Fields) -> Cut | None:
    deadline = time.monotonic() + SECONDS
    session = checked_name(required(request, "session_id", str), "session")
    folder = optional(request, "cwd", str) or os.getcwd()
    caller = Caller(host, session, folder, string(request.get("unfold_call")), string(request.get("transcript_path")))
    history = _history(request)
    settings = load_settings()
    if pause.is_disabled() or pause.is_excluded(folder, settings.exclude):
        return None

    with occasions.opened(folder, settings) as namespace:
        if request.get("occasion") == "compaction":
            cut = None if pause.paused_since() else occasions.at_compaction(namespace, caller, history, deadline)
            if cut:
                fold_marks.leave(session)
            return cut
        standing = occasions.standing_cut(namespace, history)
        policy = occasions.policy_with(occasions.usual_budget(number(request.get("limit")), settings), settings)
        try:
            return occasions.before_request(namespace, caller, history, standing, policy, deadline) or standing
        except FoldmemError as error:  # A store that cannot be written still has the earlier fold.
            log_failure(host, error)
            return standing


def _parsed(data: bytes) -> Fields:
    try:
        return as_fields(json.loads(data), "a request for a fold")
    except ValueError:
        raise BadInput("the request was not JSON. If this recurs, run: foldmem install") from None


def _history(request: Fields) -> History:
    given = list_of_objects(request, "entries")
    keys = keys_of(str(fields.get("fingerprint") or fields.get("id")) for fields in given)
    return History(keys, lambda index: _entry(given[index]), used_tokens=number(request.get("used_tokens")))


def _entry(fields: Fields) -> Entry:
    return Entry(
        role=as_role(fields.get("role")),
        tokens=number(fields.get("bytes")) // BYTES_PER_TOKEN + TOKENS_PER_MESSAGE,
        id=optional(fields, "id", str) or "",
        text=optional(fields, "text", str) or "",
        calls=tuple(map(str, listed(fields.get("calls")))),
        answers=tuple(map(str, listed(fields.get("answers")))),
    )
