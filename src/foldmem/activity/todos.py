"""An agent's to-do list, as the calls to its host's plan or to-do tool leave it.

Most tools send the whole list each time. Claude Code's `TaskCreate` and `TaskUpdate` send one item, by its number.
"""

import re
from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:  # A saved digest holds a list, and loading it should not load the rest of this package.
    from foldmem.activity.calls import Activity

_LIST_ARGUMENTS = ("todos", "plan", "todoList", "items", "tasks")
_TEXT_FIELDS = ("content", "step", "subject", "title", "description", "text")
_CLOSED = ("completed", "done", "cancelled", "canceled", "deleted")
_LISTED_TASK = r"(?m)^#(?P<key>\d+)\.? \[(?P<status>\w+)\] (?P<text>.*?)(?: \[blocked by .*\])?$"


class Todo(NamedTuple):
    """One item. In a change to an earlier item, a text or status that stays the same is ""."""

    key: str  # Its number in the host's list.
    text: str
    status: str  # Such as "pending", "in_progress" or "completed".

    @property
    def is_open(self) -> bool:
        """Whether the item is still to be done."""
        return self.status not in _CLOSED


class TodoList(NamedTuple):
    """What some calls did to the list."""

    items: tuple[Todo, ...] = ()
    is_whole: bool = False  # Whether these are all of its items. If not, they are changes to an earlier list.

    def then(self, later: "TodoList") -> "TodoList":
        """Return the list after the later changes."""
        if later.is_whole:
            return later
        by_key = {item.key: item for item in self.items}
        for item in later.items:
            before = by_key.get(item.key, item)
            by_key[item.key] = Todo(item.key, item.text or before.text, item.status or before.status)
        return TodoList(tuple(by_key.values()), self.is_whole)

    def still_open(self) -> list[Todo]:
        """Return the items that are still to be done, in order. One whose text is unknown is left out."""
        return [item for item in self.items if item.is_open and item.text]


def open_todos(activities: Iterable["Activity"]) -> list[Todo]:
    """Return the to-do items that are still open after these calls, in the order of the list."""
    return todo_list(activities).still_open()


def todo_list(activities: Iterable["Activity"]) -> TodoList:
    """Return what these calls did to the to-do list."""
    todos = TodoList()
    for activity in activities:
        if activity.kind == "bookkeeping" and activity.outcome in ("passed", "unknown"):
            todos = todos.then(_change(activity))
    return todos


def _change(activity: "Activity") -> TodoList:
    arguments = activity.call.input
    if not isinstance(arguments, dict):
        return TodoList()
    for name in _LIST_ARGUMENTS:
        if isinstance(arguments.get(name), list):
            numbered = enumerate(arguments[name], start=1)
            return TodoList(tuple(_item(str(number), fields) for number, fields in numbered), is_whole=True)

    if activity.call.name == "TaskCreate":
        number = re.search(r"#(\d+)", activity.output)
        return TodoList((_item(number[1] if number else activity.call.id, arguments),))
    if activity.call.name == "TaskUpdate":
        key, subject, status = (str(arguments.get(name) or "") for name in ("taskId", "subject", "status"))
        return TodoList((Todo(key, subject, status),))
    if activity.call.name == "TaskList" and (listed := list(re.finditer(_LISTED_TASK, activity.output))):
        listed.sort(key=lambda task: int(task["key"]))
        return TodoList(tuple(Todo(task["key"], task["text"], task["status"]) for task in listed), is_whole=True)
    return TodoList()


def _item(key: str, fields: object) -> Todo:
    if not isinstance(fields, dict):
        return Todo(key, str(fields), "pending")
    text = next((str(fields[name]) for name in _TEXT_FIELDS if fields.get(name)), "")
    status = "completed" if fields.get("completed") is True else str(fields.get("status") or "pending")
    return Todo(key, text, status.lower().replace("-", "_"))
