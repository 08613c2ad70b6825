"""Records of work: `task` and `error`."""

from foldmem.cli.command import Call, command
from foldmem.cli.flags import PAGE, SESSION, MainText, flag, switch
from foldmem.cli.output import Reply
from foldmem.core.times import minute
from foldmem.display.pages import Framed


@command(
    'foldmem task open --objective "migrate the cart"',
    MainText("objective", "what is to be done", required=False),
    SESSION,
)
def task_open(call: Call) -> Reply:
    """Open a task. It is in every brief until it is done."""
    if call.objective is None:
        return _listed(call, done=False)
    task = call.memory.task(call.objective, session=call.session)
    return Reply(task, f"Opened {task.id}.")


@command("foldmem task list", switch("--all", "those that are done too"), PAGE)
def task_list(call: Call) -> Reply:
    """List the open tasks."""
    return _listed(call, done=call.all)


@command("foldmem task done task_3fa9c1d27e40b5a8", flag("id", "a task's id", metavar="ID"))
def task_done(call: Call) -> Reply:
    """Mark a task as done."""
    return Reply(task := call.memory.finish(call.id), f"Closed {task.id}.")


@command(
    'foldmem error --message "pytest: no module named cart"',
    MainText("message", "what went wrong", listed_by="resume"),
    SESSION,
)
def error(call: Call) -> Reply:
    """Record an error, for checkpoints and `resume`."""
    return Reply(entry := call.memory.error(call.message, session=call.session), f"Recorded {entry.id}.")


def _listed(call: Call, done: bool) -> Reply:
    tasks = call.memory.tasks(done=done)
    listed = [Framed(f"{task.id} {minute(task.at)} {'open' if task.live else 'done'}", task.text) for task in tasks]
    return Reply(tasks, listed or "No task is open.")
