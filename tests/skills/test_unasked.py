"""What is learned with nobody asking, and what never is."""

import pytest
from skills.stories import edits, fails, fumble, path_of, runs, user

from foldmem.activity.errors import error_in
from foldmem.skills.episodes import episodes
from foldmem.skills.learn import learn_after_import
from foldmem.store import rewound


def rewind(memory, turns, mark=rewound.mark):
    with memory._namespace.write():
        mark(memory._namespace, "one", [turn.id for turn in turns])


def test_an_import_learns_from_its_own_sessions_unless_learning_is_off(memory, told):
    told(fumble())
    namespace = memory._namespace
    assert learn_after_import(namespace, ["elsewhere"]) == []
    namespace.settings = namespace.settings._replace(learn=False)
    assert learn_after_import(namespace, ["one"]) == []
    namespace.settings = namespace.settings._replace(learn=True)
    (ticket,) = learn_after_import(namespace, ["one", "elsewhere"])
    assert "FONT_DIR=assets/fonts make invoices" in ticket.text


def test_rewound_work_teaches_nothing(memory, told):
    rewind(memory, told(fumble()))
    assert memory.learn() == []


def test_a_skill_is_out_of_use_while_its_work_is_rewound(memory, told):
    turns = told(fumble())
    memory.learn()
    rewind(memory, turns)
    assert memory.skills_for("Build the invoice PDFs for March").text == ""
    rewind(memory, turns, rewound.restore)
    assert "FONT_DIR" in memory.skills_for("Build the invoice PDFs for March").text


def test_only_the_persons_words_are_a_request():
    first, *rest = fumble("<system-reminder>Deploy the docs.</system-reminder>\nBuild the invoices")
    notice = user("<task-notification>Still failing</task-notification>")
    (episode,) = episodes(path_of([first], rest[:2], notice, rest[2:]))
    assert episode.request == "Build the invoices"
    assert episode.outcome == "succeeded"


@pytest.mark.parametrize(
    ("command", "error", "step"),
    [
        ("git pull", "fatal: Unable to create '.git/index.lock': File exists.", runs("rm -f .git/index.lock")),
        ("npm ci", "npm error Invalid: lock file is out of date", runs("rm package-lock.json && npm install")),
        ("npm start", "Error: port 3000 is already in use", runs("pkill node")),
        ("go build ./...", "cmd/config.go:12:2: undefined: load", edits("cmd/config.go")),
    ],
)
def test_a_removed_lock_a_killed_program_or_a_corrected_line_is_no_skill(memory, told, command, error, step):
    told(user("Get it going"), fails(command, error), step, runs(command, "ok"))
    assert memory.learn() == []


def test_a_task_runner_s_last_word_does_not_hide_the_error():
    output = "go: updates to go.mod needed; to update it:\n\tgo mod tidy\n[test] ERROR task failed"
    assert error_in(output) == "go: updates to go.mod needed; to update it: go mod tidy"
