"""Digests of tool calls in the shapes that real hosts send."""

import pytest
from skills.stories import calls, fails, path_of, runs, user

from foldmem.window.digest import digest_of


def digest(*pieces):
    return digest_of(path_of(user("Fix the cart."), *pieces))


def codex(script):
    return calls("shell", {"command": ["bash", "-lc", script]})


def test_a_command_given_as_a_list_is_read_as_its_script_and_looking_around_is_left_out():
    found = digest(codex("cat README.md"), codex("ls"), codex("git status"), codex("pytest -x"))
    assert (found.commands, found.files) == ({"pytest -x": 1}, {"README.md": 1})


@pytest.mark.parametrize(
    ("script", "commands"),
    [
        ("cd app\npytest -x", ["pytest -x"]),
        ("set -e\n# Build first.\nmake \\\n  all\nCI=1 uv run pytest -q 2>&1 | tail", ["make all", "uv run pytest -q"]),
        ("cat > try.py <<'EOF'\nimport shop\nEOF\npython try.py", ["python try.py"]),
        ("for name in a b; do\n  mkdir $name\n  go vet ./$name\ndone", ["go vet ./$name"]),
        ('git commit -m "Round totals\n\nmake them exact"', ["git commit -m …"]),
    ],
)
def test_every_line_of_a_script_is_read(script, commands):
    assert list(digest(runs(script)).commands) == commands


@pytest.mark.parametrize(
    ("command", "output"), [("npm test", "npm ERR! missing script"), ("foo", "foo: command not found")]
)
def test_an_error_is_found_though_the_host_did_not_mark_it(command, output):
    assert digest(runs(command, output)).errors == {output: 1}


def test_a_failure_with_no_clear_error_line_is_known_by_its_first():
    assert list(digest(fails("./ship", "Exit code 1\nUsage:\n a\n b\n c\n d\n e")).errors) == ["Usage:"]


def test_an_error_that_a_file_only_quotes_is_no_error():
    quoted = "ValueError: the total is wrong"
    assert digest(calls("Read", {"file_path": "notes.md"}, quoted), runs("cat notes.md", quoted)).errors == {}


def test_a_refused_command_did_not_run():
    found = digest(fails("git push origin src/a.py", "The user doesn't want to proceed with this tool use."))
    assert (found.commands, found.files, found.errors) == ({}, {}, {})


def test_a_file_that_a_command_changed_ranks_above_one_that_was_read():
    assert list(digest(runs("cat a.py"), runs("cat a.py"), runs("sed -i s/x/y/ b.py")).files) == ["b.py", "a.py"]
