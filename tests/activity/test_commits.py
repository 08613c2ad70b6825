"""The commits that a call made."""

import pytest
from activity.test_activity import bash

HEREDOC = "git add -A && git commit -q -m \"$(cat <<'EOF'\nRound totals\n\nThey were a cent out.\nEOF\n)\""


@pytest.mark.parametrize(
    ("command", "output", "commit"),
    [
        ("git commit -m x", "[fix/tax 3e25229] Round totals\n 1 file changed", ("3e25229", "fix/tax", "Round totals")),
        ("git -C /srv/shop commit -m x", "[main (Root-Commit) 83cc426] Anfang", ("83cc426", "main", "Anfang")),
        ("git rebase --continue", "[detached HEAD 74113d31] Add tax", ("74113d31", "", "Add tax")),
        (HEREDOC, "", ("", "", "Round totals")),
        ('git commit -qam "Say \\"hi\\""', "", ("", "", 'Say "hi"')),
        (
            "git commit -qm 'Add tax' && git log --oneline -2",
            "abc1234 Add tax\n0ab1234 Old",
            ("abc1234", "", "Add tax"),
        ),
    ],
)
def test_a_commit_is_read_from_the_output_or_else_the_command(command, output, commit):
    assert bash(command, output).commits == [commit]


def test_a_commit_counts_though_the_push_after_it_failed():
    done = bash("git commit -m x && git push", "Exit code 1\n[main 3e25229] Add tax\nerror: rejected", is_error=True)
    assert [commit.hash for commit in done.commits] == ["3e25229"]


@pytest.mark.parametrize(
    "done",
    [
        bash("git commit -m 'Add tax'", "The user doesn't want to proceed with this tool use.", is_error=True),
        bash("git commit -m 'Add tax'", "Exit code 1\npre-commit hook failed", is_error=True),
        bash("git commit -m 'Add tax' | tail -1", "nothing to commit, working tree clean"),
        bash("git commit --dry-run -m 'Add tax'"),
        bash("grep 'git commit' notes.md", "[main 3e25229] Add tax"),
        bash("cd /tmp && git init try && cd try && git commit -m init", "[main (root-commit) 83cc426] init"),
    ],
)
def test_no_commit_is_claimed_where_the_project_got_none(done):
    assert done.commits == []
