"""Commands that record the state of work: `task open`, `task list`, `task done` and `error`."""

from foldmem.cli.command import Call, command
from foldmem.cli.flags import PAGE, SESSION, MainText, positional, switch
from foldmem.cli.output import Reply
from foldmem.display.pages import framed_record


@command(
    'foldmem task open --objective "migrate the cart"',
    MainText("objective", "what is to be done", required=False),
    SESSION,
)
def task_open(call: Call) -> Reply:
    """Open a task. It is in every brief until it is done."""
    if call.objective is None:  # A bare `foldmem task` comes here.
        return _list_tasks(call, include_done=False)
    task = call.memory.task(call.objective, session=call.session)
    return Reply(task, f"Opened {task.id}.")


@command("foldmem task list", switch("--all", "those that are done too"), PAGE)
def task_list(call: Call) -> Reply:
    """List the open tasks."""
    return _list_tasks(call, include_done=call.all)


@command("foldmem task done task_3fa9c1d27e40b5a8", positional("id", "a task's id"))
def task_done(call: Call) -> Reply:
    """Mark a task as done."""
    task = call.memory.finish(call.id)
    return Reply(task, f"Closed {task.id}.")


@command(
    'foldmem error --message "pytest: no module named cart"',
    MainText("message", "what went wrong", listed_by="resume"),
    SESSION,
)
def error(call: Call) -> Reply:
    """Record an error, for checkpoints and `resume`."""
    entry = call.memory.error(call.message, session=call.session)
    return Reply(entry, f"Recorded {entry.id}.")


def _list_tasks(call: Call, include_done: bool) -> Reply:
    tasks = call.memory.tasks(done=include_done)
    parts = []
    for task in tasks:
        state = "open" if task.live else "done"
        parts.append(framed_record(task, task.text, state))
    return Reply(tasks, parts or "No task is open.")
