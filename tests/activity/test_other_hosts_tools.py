import pytest

from foldmem.activity.calls import Activity
from foldmem.core.turns import Message, ToolCall


def done(name, arguments):
    return Activity(ToolCall("c", name, arguments), Message("tool", "ok"))


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("exec", {"command": "pytest"}),
        ("Execute", {"command": "pytest"}),
        ("run_commands", {"commands": ["ls", "pytest"]}),
    ],
)
def test_a_command_is_found(name, arguments):
    assert done(name, arguments).checks == ["pytest"]


def test_a_tool_that_runs_code_under_a_shell_tool_s_name_is_no_shell():
    assert done("exec", "text(await tools.recall())").kind == "other"


def test_files_are_found_under_other_names():
    assert done("create", {"path": "a.py", "file_text": "x"}).files_changed == ["a.py"]
    assert done("read_file_v2", {"targetFile": "b.py"}).files_read == ["b.py"]
