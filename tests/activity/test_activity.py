"""What one tool call did, in the shapes in which each host records it."""

import pytest
from skills.stories import calls, path_of, runs, says

from foldmem.activity import tools
from foldmem.activity.calls import Activity, actions, activities
from foldmem.core.turns import Message, ToolCall

PATCH = "*** Begin Patch\n*** Update File: cart.py\n@@\n import tax\n-a\n+b\n*** Add File: tax.py\n+c\n*** End Patch"


def activity(name, arguments, output="", is_error=False):
    return Activity(ToolCall("c", name, arguments), Message("tool", output, is_error=is_error))


def bash(command, output="", is_error=False):
    return activity("Bash", {"command": command}, output, is_error)


def test_no_two_hosts_use_one_name_for_different_kinds_of_tool():
    for host_tools in tools.TOOLS.values():
        for kind, names in host_tools.items():
            assert {tools.kind_of(ToolCall("c", name, {})) for name in names} == {kind}


@pytest.mark.parametrize(
    ("name", "arguments", "kind"),
    [
        ("str_replace_editor", {"command": "create"}, "edit"),
        ("mcp__files__write_file", {}, "edit"),
        ("mcp__plan__todo_write", {}, "bookkeeping"),
        ("terminal", {"cmd": "ls"}, "shell"),
        ("dispatch_order", {"id": 7}, "other"),
    ],
)
def test_a_tool_that_is_not_in_the_table_is_judged_by_its_name_and_arguments(name, arguments, kind):
    assert activity(name, arguments).kind == kind


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("Bash", {"command": "pytest -x", "description": "Run the tests"}),
        ("exec_command", {"cmd": "pytest -x"}),
        ("shell", {"command": ["bash", "-lc", "pytest -x"]}),
        ("shell", {"command": ["pytest", "-x"]}),
        ("run_shell_command", {"command": "pytest -x"}),
    ],
)
def test_every_hosts_shell_gives_the_same_command(name, arguments):
    done = activity(name, arguments)
    assert (done.command, done.checks, done.outcome) == ("pytest -x", ["pytest"], "passed")


@pytest.mark.parametrize(
    ("name", "arguments", "read", "changed"),
    [
        ("Read", {"file_path": "cart.py"}, ["cart.py"], []),
        ("read", {"filePath": "cart.py"}, ["cart.py"], []),
        ("read_file", {"path": "cart.py"}, ["cart.py"], []),
        ("Edit", {"file_path": "cart.py", "old_string": "a", "new_string": "b"}, [], ["cart.py"]),
        ("replace", {"file_path": "cart.py", "old_string": "a", "new_string": "b"}, [], ["cart.py"]),
        ("edit", {"filePath": "cart.py", "oldString": "a", "newString": "b"}, [], ["cart.py"]),
        ("edit_file", {"path": "cart.py", "old": "a", "new": "b"}, [], ["cart.py"]),
        ("apply_patch", PATCH, [], ["cart.py", "tax.py"]),
        ("apply_patch", {"changes": [{"path": "cart.py"}, {"path": "tax.py"}]}, [], ["cart.py", "tax.py"]),
        ("shell", {"command": ["apply_patch", PATCH]}, [], ["cart.py", "tax.py"]),
        ("exec_command", {"cmd": f"apply_patch <<'EOF'\n{PATCH}\nEOF"}, [], ["cart.py", "tax.py"]),
        ("bash", {"command": "grep apply_patch ./src/cart.py"}, ["src/cart.py"], []),
        ("bash", {"command": "sed -i 's/a/b/' 'cart.py' && pytest t/cart.py"}, ["t/cart.py"], ["cart.py"]),
        ("bash", {"command": "cat > try.py <<'EOF'\nopen('other.py')\nEOF"}, [], ["try.py"]),
        ("bash", {"command": 'sed -i s/a/b/ "$file"; patch -p1 < fix'}, [], []),
    ],
)
def test_files_read_are_told_from_files_changed(name, arguments, read, changed):
    done = activity(name, arguments)
    assert (done.files_read, done.files_changed) == (read, changed)


def test_an_edit_that_failed_or_was_refused_changed_nothing():
    for output in ("Could not find the old text.", "The user declined this call."):
        assert activity("edit", {"filePath": "cart.py"}, output, is_error=True).files_changed == []


@pytest.mark.parametrize(
    ("done", "outcome", "error"),
    [
        (bash("pytest", "3 passed"), "passed", ""),
        (bash("cat build.log", "npm ERR! missing script"), "passed", ""),
        (activity("Read", {"file_path": "log"}, "ValueError: no"), "passed", ""),
        (bash("make", "Exit code 2\nerror: no compiler", is_error=True), "failed", "error: no compiler"),
        (bash("make", '{"output": "no compiler", "exit_code": 2}'), "failed", "no compiler"),
        (bash("python a.py | tail -1", "ValueError: no"), "failed", "ValueError: no"),
        (activity("run_tests", {}, "FAILED test_cart"), "failed", "FAILED test_cart"),
        (bash("rm -r a", "The user doesn't want to proceed with this tool use.", is_error=True), "refused", ""),
        (bash("rm -r a", "Permission to use Bash with command rm -r a has been denied.", is_error=True), "refused", ""),
        (bash("sudo ls", "`sudo` is on the user's blocklist.", is_error=True), "refused", ""),
        (bash("pytest", "[Request interrupted by user for tool use]", is_error=True), "interrupted", ""),
        (bash("pytest", "aborted by user after 3.1s", is_error=True), "interrupted", ""),
        (bash("pytest", "Command running in background with ID: b1"), "unknown", ""),
        (bash("pytest || true"), "unknown", ""),
        (Activity(ToolCall("c", "Bash", {"command": "pytest"}), None), "unknown", ""),
    ],
)
def test_the_outcome_and_the_error_line(done, outcome, error):
    assert (done.outcome, done.error) == (outcome, error)


LINT = "[lint:go] cart.go:4:2: x is unused (unused)\n[lint:go] 1 issues:"
GO_TESTS = "Error: the log of a test that passed\n--- FAIL: TestTax (0.02s)\n    tax_test.go:9: got 1, want 2\nFAIL"


@pytest.mark.parametrize(
    ("done", "error"),
    [
        (bash("mise run lint 2>&1 | tail", LINT), "cart.go:4:2: x is unused (unused)"),
        (bash("go test ./... | tail -30", GO_TESTS), "--- FAIL: TestTax"),
        (bash("go test ./... | tail", "a.go:1:5: undefined: b\nFAIL\tshop [build failed]"), "a.go:1:5: undefined: b"),
        (bash("npx jest | tail", "  ● cart › rounds\nTests: 1 failed, 3 passed"), "● cart › rounds"),
        (bash("cargo test | tail", "test tax ... FAILED\ntest result: FAILED. 0 passed"), "test tax ... FAILED"),
        (bash('./ship now; echo "exit: $?"', "unknown target: now\nexit: 2"), "unknown target: now"),
        (bash("git merge main || true", "CONFLICT (content): in a.py\nAborted"), "CONFLICT (content): in a.py"),
        (bash("grep x a.py", "Exit code 2\ngrep: a.py: No such file", is_error=True), "grep: a.py: No such file"),
    ],
)
def test_a_failure_is_found_behind_a_pipe_and_named_by_its_cause(done, error):
    assert (done.outcome, done.error) == ("failed", error)


@pytest.mark.parametrize(
    ("done", "outcome"),
    [
        (bash('./ship; echo "exit: $?"', "exit: 0"), "passed"),
        (bash("make | tail", "a.c:1:2: warning: unused x"), "passed"),
        (bash("gh run view 7 --log | tail", "FAILED test_cart"), "passed"),
        (bash("grep tax cart.py", "Exit code 1", is_error=True), "passed"),
        (activity("mcp__tracker__get_issue", {}, "Seen:\nfatal: bad object"), "passed"),
        (activity("mcp__tracker__create_issue", {}, '{"body": "fatal: bad object"}'), "passed"),
        (bash("pytest | head -2", "collected 90 items\ntest_a.py ...."), "unknown"),
        (bash("pytest | grep cart", ""), "unknown"),
        (bash("make", "<tool_use_error>Sibling tool call errored</tool_use_error>", is_error=True), "interrupted"),
        (activity("Edit", {}, "File has been modified since read, either by the user or a linter", True), "failed"),
        (bash("psql", "Exit code 1\nrejected by user policy", is_error=True), "failed"),
    ],
)
def test_quoted_errors_and_missing_verdicts_are_not_misjudged(done, outcome):
    assert done.outcome == outcome


@pytest.mark.parametrize(
    ("command", "checks"),
    [
        ("mise run fmt && mise run test:ci", ["mise test:ci"]),
        ("pnpm --filter web run type-check", ["pnpm type-check"]),
        ("./gradlew :app:testDebugUnitTest", ["gradlew :app:testDebugUnitTest"]),
        ("pdm run test", ["test"]),
        ("yarn vitest run", ["vitest"]),
        ("mise exec -- golangci-lint run", ["golangci-lint"]),
        ("php artisan test", ["artisan test"]),
        ("npm install test-utils; go doc testing; test -f a", []),
    ],
)
def test_checks_are_known_through_each_ecosystems_task_runner(command, checks):
    assert bash(command).checks == checks


@pytest.mark.parametrize(
    ("command", "changed"),
    [
        ("cd /tmp/try && echo a > a.txt", ["/tmp/try/a.txt"]),
        ("git mv a.py b.py && rm -rf build *.pyc old.py", ["a.py", "b.py", "old.py"]),
        ("git add a.py", []),
    ],
)
def test_changed_files_follow_cd_and_include_moves_and_removals(command, changed):
    assert (bash(command).files_changed, bash(command).files_read) == (changed, [])


def test_a_folder_that_was_searched_is_no_file():
    assert [activity("Grep", {"path": path}).files_read for path in ("src/shop", "src/a.py")] == [[], ["src/a.py"]]


def two_calls():
    both = ToolCall("a", "bash", {"command": "make"}), ToolCall("b", "bash", {"command": "pytest"})
    return [Message("assistant", "", both)]


def test_results_without_ids_answer_the_latest_calls_in_order():
    never_answered = runs("ls")[:1]
    turns = path_of(never_answered, two_calls(), [Message("tool", "built"), Message("tool", "3 passed")])
    paired = [(done.command, done.output) for done in activities(turns)]
    assert paired == [("make", "built"), ("pytest", "3 passed"), ("ls", "")]


def test_a_result_with_no_call_still_shows_its_error_but_is_no_action():
    turns = path_of(says("Testing."), [Message("tool", "Traceback (most recent call last):\nKeyError: 'vat'")])
    assert [done.error for done in activities(turns)] == ["KeyError: 'vat'"]
    assert actions(turns) == []


def test_an_erased_call_is_left_out_and_one_with_an_erased_result_has_no_outcome():
    turns = path_of(runs("make"), calls("bash", {"command": "pytest"}, "1 failed"))
    for index in (0, 3):
        turns[index] = turns[index]._replace(removal="erased")
    assert [(done.command, done.outcome) for done in activities(turns)] == [("pytest", "unknown")]
