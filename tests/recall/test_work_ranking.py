"""How the work of a session ranks its turns. Among equal turns the newest leads, so the wanted one is stored first."""

import pytest

from foldmem.api.base import namespace_of
from foldmem.store import sessions
from foldmem.worklog.update import catch_up

pytestmark = pytest.mark.contract


def work(memory, name, request, tool=None, path=None, output="Saved."):
    session = memory.start(name=name)
    session.capture("user", request)
    if tool:
        use = {"type": "tool_use", "id": f"call-{name}", "name": tool, "input": {"file_path": path}}
        result = {"type": "tool_result", "tool_use_id": f"call-{name}", "content": output}
        session.extend([{"role": "assistant", "content": [use]}, {"role": "user", "content": [result]}])
    catch_up(namespace_of(memory))
    return session


def test_the_session_that_changed_a_file_ranks_above_one_that_read_it(memory):
    work(memory, "changed", "Look at the rounding here", "Edit", "src/invoice.py")
    work(memory, "read", "Rounding: have another look", "Read", "src/invoice.py")
    assert memory.search("invoice rounding")[0].session == "changed"


def test_what_was_said_ranks_above_a_printed_file_with_the_same_words(memory):
    said = work(memory, "said", "Carry on").capture("assistant", "The retry loop now backs off.")
    work(memory, "printed", "Go ahead", "Read", "a.py", output="# The retry loop now backs off.")
    assert memory.search("retry loop")[0].id == said.id


def test_the_name_of_a_branch_speaks_for_its_session(memory):
    work(memory, "wanted", "Add a flag for telemetry")
    work(memory, "other", "Put 1 flag on telemetry")
    assert memory.search("telemetry flag")[0].session == "other"
    namespace = namespace_of(memory)
    with namespace.write():
        sessions.update_details(namespace, sessions.get(namespace, "wanted").row, None, None, "feature/telemetry", None)
    assert memory.search("telemetry flag")[0].session == "wanted"


def test_a_note_is_not_crowded_out_by_the_turns_of_a_change(memory):
    work(memory, "changed", "Carry on", "Edit", "src/a.py").capture("assistant", "The invoice rounding is fixed.")
    note = memory.note("The invoice rounding is half up")
    assert memory.search("invoice rounding")[0].id == note.id
