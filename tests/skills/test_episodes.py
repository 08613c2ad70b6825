import pytest
from skills.stories import calls, edits, fails, path_of, runs, says, user

from foldmem.skills.episodes import episodes


def outcome(*pieces):
    return next(episodes(path_of(user("Fix the cart."), *pieces))).outcome


def test_each_request_starts_an_episode_and_being_told_to_go_on_does_not():
    path = path_of(says("Hi."), user("Fix it."), says("May I?"), user("Yes, go ahead!"), says("Done."), user("Next."))
    assert [[turn.number for turn in each.turns] for each in episodes(path)] == [[2, 3, 4, 5], [6]]


def test_a_harness_that_repeats_itself_starts_nothing():
    nudges = [user(f"Found {n} actions. " + "Give exactly one action in a code block. " * 6) for n in (2, 3, 2)]
    assert len(list(episodes(path_of(user("Fix it."), *nudges)))) == 1


def test_a_passing_check_is_the_evidence_of_success():
    path = path_of(user("Fix it."), fails("pytest"), edits("cart.py"), runs("uv run pytest -q | tail"), says("Done."))
    (episode,) = episodes(path)
    assert (episode.outcome, episode.evidence) == ("succeeded", (path[6].id,))


@pytest.mark.parametrize(
    ("pieces", "expected"),
    [
        ([edits("cart.py"), says("Fixed. All tests pass.")], "unknown"),
        ([runs("ls tests"), runs("cat test_cart.py"), runs("pytest --version")], "unknown"),
        ([runs("pytest"), edits("cart.py")], "unknown"),
        ([runs("pytest"), runs("sed -i s/a/b/ cart.py")], "unknown"),
        ([runs("pytest"), edits("README.md")], "succeeded"),
        ([fails("pytest"), runs("ruff check .")], "unknown"),
        ([runs("ruff check ."), fails("npm run test")], "failed"),
        ([runs("pytest | tail -1", "2 failed, 7 passed")], "failed"),
        ([runs("cargo test", "<returncode>101</returncode>")], "failed"),
        ([runs("go test ./...", "Output: no\nExit Code: 1\nProcess Group PGID: 140")], "failed"),
        ([runs("cargo test", "test result: ok. 4 passed; 0 failed")], "succeeded"),
        ([calls("shell", {"command": ["bash", "-lc", "cd web && make"]})], "succeeded"),
        ([fails("./deploy.sh"), runs("REGION=eu ./deploy.sh")], "succeeded"),
        ([runs("pytest"), fails("pytest", "The user doesn't want to proceed with this tool use.")], "succeeded"),
        ([runs("cat <<'EOF' > notes.md\npytest\nEOF")], "unknown"),
    ],
)
def test_only_a_check_of_the_final_code_counts(pieces, expected):
    assert outcome(*pieces) == expected


@pytest.mark.parametrize(
    ("word", "expected"),
    [
        ("Thanks, that works. Now the invoice.", "succeeded"),
        ("Excellent work, thank you!", "succeeded"),
        ("It works, but only on Linux", "unknown"),
        ("Perfect forward secrecy is what we need next", "unknown"),
        ("Thanks", "unknown"),
        ("That didn’t work", "failed"),
        ("no, still failing", "failed"),
        ("The login does not pass the token on", "unknown"),
    ],
)
def test_the_users_word_counts(word, expected):
    assert outcome(says("Done."), user(word)) == expected


def test_a_verdict_outweighs_the_user_who_outweighs_a_check():
    assert outcome(runs("pytest"), user("It still fails.")) == "failed"
    assert outcome(runs("pytest"), user("Rejected.", verdict="failed"), user("Perfect!")) == "failed"
    assert outcome(fails("pytest"), user("Approved.", verdict="passed")) == "succeeded"
    assert outcome(says("Done."), user("Perfect!", generated=True)) == "unknown"
