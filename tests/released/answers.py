"""What is asked of a released store, and of the commands that print JSON."""

import json
import shlex

import foldmem
from foldmem.cli.output import as_json

COMMANDS = """
sessions list; sessions show work; sessions search invoices; resume work; status; budget; window; pin --list
window --shape anthropic; unfold PDFs; search invoice; context invoice; wake; zoom 0-1; recall cart; nap
memory list; memory master; memory inspect; brief; tickets list; task list; skills list; skills stats; why
token list --all; audit; namespaces list; config list; doctor; gc --dry-run; erase --matching cart --dry-run
prune --keep-days 1 --dry-run; skill-train --status; fold; index
start goal --session new; capture hello; checkpoint here; sessions fork --name twin; sessions rewind --to 0; end
pin text; unpin text; note text; forget 0-1; remember 'Tests run nightly'; decision --accepted 'Use make'
task open text; error text; skills learn; skills export skills; export --output out.jsonl; import out.jsonl
sync ./box; token create someone; token revoke someone; config set budget 9000; config unset budget; pause --off; repair
"""


def answers(memory):
    """All that the API gives back of what was stored. A later version may add keys."""
    found = {
        "sessions": {info.name: [info, memory.session(info.name).checkpoints()] for info in memory.sessions()},
        "turns": {info.name: memory.session(info.name).turns() for info in memory.sessions()},
        "metadata": {info.name: memory.session(info.name).metadata for info in memory.sessions()},
        "pins": memory.pins(),
        "notes": [memory.wake(), memory.wake(2)],
        "facts": [memory.history(fact.id) for fact in memory.facts()],
        "tickets": memory.tickets(),
        "work": [memory.tasks(done=True), memory.session("work").work().errors, memory.master()],
        "skills": memory.skills(),
        "injections": memory.why(),
        "peers": memory.peers(),
        "namespaces": memory.namespaces(),
        "found": {
            word: sorted(hit.id for hit in memory.search(word)) for word in ("价格", "renamed", "Redis", "total")
        },
    }
    return json.loads(as_json(found))


def shapes(run):
    """A line for each key in each command's JSON. `run` takes a command's words, and gives that JSON."""
    for line in COMMANDS.strip().replace("\n", ";").split(";"):
        if line == "window --shape anthropic":
            _reply_with_thinking()
        yield from (f"foldmem {line.strip()} prints {path}" for path in _paths(run(*shlex.split(line))))


def _reply_with_thinking():
    """Answer the window that was just printed. The store's own thinking is stale, since a pin now stands before it."""
    thought = {"type": "thinking", "thinking": "Try it.", "signature": "c2ln"}
    with foldmem.open() as memory:
        memory.session("work").extend([{"role": "assistant", "content": [thought, {"type": "text", "text": "Done."}]}])


def _paths(value, path=""):
    if isinstance(value, list):
        yield from (inner for item in value for inner in _paths(item, f"{path}[]"))
    elif isinstance(value, dict):
        for key, item in value.items():
            if key.replace("_", "").isalpha():  # Others are ids.
                yield f"{path}.{key}"
                yield from _paths(item, f"{path}.{key}")
