"""The to-do list, through each host's tool."""

import pytest
from activity.test_activity import activity

from foldmem.activity.todos import open_todos, todo_list


def texts(*done):
    return [todo.text for todo in open_todos(done)]


@pytest.mark.parametrize(
    ("name", "argument", "field"),
    [
        ("TodoWrite", "todos", "content"),
        ("update_plan", "plan", "step"),
        ("write_todos", "todos", "description"),
        ("todowrite", "todos", "content"),
    ],
)
def test_the_latest_whole_list_says_what_is_open(name, argument, field):
    def write(**statuses):
        return activity(name, {argument: [{field: text, "status": status} for text, status in statuses.items()]})

    latest = write(tax="completed", cart="in_progress", coupons="cancelled", docs="pending")
    assert texts(write(old="pending"), latest) == ["cart", "docs"]


def created(number, subject):
    return activity("TaskCreate", {"subject": subject, "description": "More."}, f"Task #{number} created successfully")


def test_tasks_are_created_and_closed_one_at_a_time():
    closed = activity("TaskUpdate", {"taskId": "7", "status": "completed"})
    assert texts(created(7, "tax"), created(8, "cart"), closed) == ["cart"]
    assert todo_list([created(7, "tax")]).then(todo_list([closed])).still_open() == []


def test_a_listing_names_tasks_that_were_made_elsewhere():
    listing = activity("TaskList", {}, "#10 [pending] docs [blocked by #2]\n#1 [completed] tax\n#2 [in_progress] cart")
    assert texts(listing) == ["cart", "docs"]


def test_a_refused_or_malformed_call_changes_nothing():
    refused = activity("TodoWrite", {"todos": []}, "The user declined this call.", is_error=True)
    assert texts(created(1, "tax"), refused, activity("TodoWrite", "todos")) == ["tax"]
