"""What the map says of folded turns, read as the agent that resumes from it would."""

import json
import re
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st
from skills.stories import calls, edits, fails, path_of, runs, says, user

from foldmem.core.text import utf8_size
from foldmem.core.turns import Message
from foldmem.window.digest import Digest, digest_of, merge_digests
from foldmem.window.fold_map import map_entries, outline
from foldmem.window.folds import Fold, split
from foldmem.window.layout import Layout

REFUSAL = "The user doesn't want to proceed with this tool use. The tool use was rejected."
OPTIONS = "There are two ways:\n1. **Round each line** when it is added\n2. Round the total\n\nWhich do you prefer?"


def folds_of(*spans):
    """Return a fold for each list of pieces, all of one session."""
    turns = path_of(*(piece for span in spans for piece in span))
    folds = []
    for span in spans:
        count = sum(map(len, span))
        own, turns = turns[:count], turns[count:]
        folds.append(Fold(own[0].number, own[-1].number, own[-1].id, 1, digest_of(own)))
    return folds


def lines_of(folds, max_bytes=4_000, **options):
    return [line.strip() for line in map_entries(folds, max_bytes, **options).splitlines() if line.startswith(" ")]


def told(*pieces):
    """Return the lines for a finished task, by label."""
    lines = lines_of(folds_of([user("Fix the cart."), *pieces, says("It is fixed.")]))
    return dict(line.split(": ", 1) for line in lines)


def both_ways(*spans):
    """Return the lines for spans as folds of their own, and as one merged fold."""
    folds = folds_of(*spans)
    merged = Fold(1, folds[-1].last, folds[-1].last_id, len(folds), merge_digests([fold.digest for fold in folds]))
    return lines_of(folds), lines_of([merged])


@pytest.mark.parametrize(
    ("reply", "words", "line"),
    [
        (OPTIONS, "yes, do 1", "asked: yes, do 1 (1: Round each line when it is added)"),
        ("### Option A: a cache\n### Option B: an index", "B please", "asked: B please (B: an index)"),
        ("方案：\n1、加缓存\n2、加索引\n选哪个？", "用2吧", "asked: 用2吧 (2: 加索引)"),
        ("The tax is wrong too. Shall I?", "ja", "asked: ja (to: The tax is wrong too. Shall I?)"),
        ("Shall I write it? It would take:\n- a flag", "yes", "asked: yes (to: Shall I write it?)"),
        (OPTIONS, "I want two things: 1. a flag 2. a test", "asked: I want two things: 1. a flag 2. a test"),
        (OPTIONS, "First upgrade the package to 1.2 and report", "asked: First upgrade the package to 1.2 and report"),
    ],
)
def test_a_choice_says_what_was_chosen_even_across_folds(reply, words, line):
    for lines in both_ways([user("Fix the cart."), says(reply)], [user(words), says("It is done.")]):
        assert line in lines


def test_an_approved_plan_is_known_by_its_title():
    approved = calls("ExitPlanMode", {"plan": "# Round once\n\n## Steps"}, "User has approved your plan.")
    assert told(approved)["approved plan"] == "Round once"
    assert told(user("Implement the following plan:\n\n# Split tax\n\n## Why"))["approved plan"] == "Split tax"


def test_what_the_person_types_on_refusing_or_answering_is_carried():
    refusal = fails("git push", f"{REFUSAL} To tell you how to proceed, the user said:\nopen a draft first")
    answer = (
        'User has answered your questions: "Where?"="In SQL". You can now continue with the user\'s answers in mind.'
    )
    found = told(refusal, calls("AskUserQuestion", {"questions": [{"question": "Where?"}]}, answer))
    assert "refused" not in found
    assert (found["refused `git push`"], found["chose"]) == ("open a draft first", "In SQL (to: Where?)")


def test_a_reminder_is_no_request_and_a_pasted_log_gives_way_to_the_persons_words():
    reminder = user("<system-reminder>The list is empty.</system-reminder>")
    log = "2026-03-01 10:00:01 ERROR no total\n" * 80
    folds = folds_of([reminder, user(f"{log}why does this happen?"), user(log)])
    assert lines_of(folds) == ["asked: why does this happen?", "pasted: 2026-03-01 10:00:01 ERROR no total"]


def test_files_are_those_changed_without_scratch_and_their_folder_is_named_once():
    root = "/home/ana/projects/shop/"
    scratch = runs("cat > try.py <<'EOF'\nimport shop\nEOF"), runs("rm try.py"), runs("echo a > /tmp/a.txt")
    changes = [edits(f"{root}{path}") for path in ("src/cart.py", "src/tax.py", "tests/test_cart.py", "README.md")]
    pieces = [
        user("Fix the cart."),
        calls("Read", {"file_path": f"{root}setup.py"}),
        *scratch,
        *changes,
        says("Fixed."),
    ]
    text = map_entries(folds_of(pieces), 2_000)
    assert "  changed: …/src/{cart.py,tax.py}; …/tests/test_cart.py; …/README.md\n" in text
    assert text.endswith(f"\n…/ is {root}")
    assert "setup.py" not in text


def test_a_file_is_named_once_and_patches_and_windows_paths_are_read():
    patch = calls("apply_patch", {"input": "*** Begin Patch\n*** Update File: src/tax.py\n@@"})
    found = told(
        patch, edits("/a/t/cart.py"), runs("sed -i s/a/b/ t/cart.py"), edits("C:\\a\\b.cs"), edits("C:\\a\\c.cs")
    )
    assert found["changed"] == "src/tax.py; /a/t/cart.py; C:\\a\\{b.cs,c.cs}"


def test_files_that_were_read_are_named_only_if_nothing_else_was_done():
    assert told(calls("shell", {"command": ["bash", "-lc", "cat README.md"]}), runs("ls"))["read"] == "README.md"


@pytest.mark.parametrize(
    ("script", "command"),
    [
        ("cd app\nCI=1 pytest -k 'cart and tax' 2>&1 | tail -5", "cd app && CI=1 pytest -k 'cart and tax'"),
        ("set -e\n# Build first.\nmake \\\n  all\nls\nuv run pytest -q", "make all && uv run pytest -q"),
        ("cat > try.py <<'EOF'\nimport shop\nEOF\npython try.py", "python try.py"),
        ("for name in a b; do\n  mkdir $name\n  go vet ./$name\ndone", "go vet ./$name"),
        (f'gh issue create --body "{"word " * 80}"', "gh issue create --body …"),
    ],
)
def test_a_command_that_passed_is_whole_enough_to_run(script, command):
    assert told(runs(script))["passed"] == f"`{command}`"


def test_commits_and_the_address_of_what_was_made_are_carried():
    found = told(
        runs("git commit -m 'Round totals'", "[main 1111111] Round totals"),
        runs("git commit --amend --no-edit", "[main 2222222] Round totals"),
        runs("gh pr create --fill", "https://example.com/pull/7\n"),
    )
    assert found["committed"] == "2222222 Round totals"
    assert found["passed"] == "`gh pr create --fill` → https://example.com/pull/7"


@pytest.mark.parametrize(
    ("later", "line"),
    [
        (runs("pytest -v tests/cart.py"), "fixed: ValueError: bad total"),
        (runs("npm test"), "failed: ValueError: bad total (then `npm test` passed)"),
        (runs("ruff check"), "failed: `pytest tests/cart.py` → ValueError: bad total (unresolved)"),
    ],
)
def test_a_failure_says_whether_it_was_fixed_even_in_a_later_fold(later, line):
    failure = fails("pytest tests/cart.py", "ValueError: bad total")
    for lines in both_ways([user("Fix the cart."), failure], [edits("cart.py"), later, says("Done.")]):
        assert line in lines


def test_an_error_that_several_commands_met_is_told_once():
    failures = [fails(f"pytest {name}.py", "ValueError: bad total") for name in ("cart", "tax")]
    lines = lines_of(folds_of([user("Fix the cart."), *failures, runs("pytest tax.py"), says("Done.")]))
    assert "\n".join(lines).count("bad total") == 1


def test_a_latest_step_names_its_command_and_not_its_folder():
    assert digest_of(path_of(user("Look."), runs("cd /home/dev/shop && git log"))).steps == ["`git log`"]


def test_a_command_that_failed_after_it_passed_is_not_said_to_pass():
    for lines in both_ways([user("Fix the cart."), runs("make")], [fails("make", "error: no tax.h"), says("Stuck.")]):
        assert "failed: `make` → error: no tax.h (unresolved)" in lines
        assert "passed: `make`" not in lines


def test_a_refused_command_did_not_run_and_tools_are_no_commands():
    found = told(
        fails("rm -r src/a.py", REFUSAL),
        calls("Task", {"description": "Look"}),
        calls("WebFetch", {"url": "https://example.com"}),
        calls("Edit", {"path": "a.py"}, "<tool_use_error>Error: read it first</tool_use_error>", failed=True),
        calls("refund_order", {"id": 7}),
    )
    expected = {"used": "refund_order", "refused": "`rm -r src/a.py`"}
    assert found == {"asked": "Fix the cart.", **expected, "ended": "It is fixed."}


def test_an_error_that_a_file_only_quotes_is_no_error():
    quoted = "ValueError: the total is wrong"
    assert "failed" not in told(calls("Read", {"file_path": "notes.md"}, quoted), runs("cat notes.md", quoted))


def test_a_failure_with_no_clear_error_line_is_known_by_its_first():
    assert "Usage:" in told(fails("./ship", "Exit code 1\nUsage:\n a\n b\n c\n d\n e"))["failed"]


def test_work_in_progress_has_its_latest_steps_and_open_items_and_no_earlier_ending():
    def task(number, subject):
        return calls("TaskCreate", {"subject": subject}, f"Task #{number} created")

    def update(number, status):
        return calls("TaskUpdate", {"taskId": number, "status": status})

    first = [
        user("Fix the cart."),
        says("It rounds once now."),
        user("Now the tax."),
        task(1, "Rates"),
        task(2, "Docs"),
    ]
    second = [update(1, "completed"), update(2, "in_progress"), edits("tax.py"), fails("make"), says("Let me see why:")]
    for lines in both_ways(first, second):
        assert lines[:3] == ["asked: Fix the cart.", "→ It rounds once now.", "asked: Now the tax."]
        assert lines[-2:] == ["latest: edit tax.py; `make` (failed)", "to do: Docs (started)"]


def test_a_text_before_a_call_in_the_next_turn_is_no_ending():
    *folded, following, _ = path_of(user("Fix the cart."), edits("cart.py"), says("I will test it."), runs("make"))
    [fold] = split(folded, 100, 1_000, following)
    assert (fold.digest.ending, fold.digest.steps) == ("", ["edit cart.py"])


@pytest.mark.parametrize(
    ("reply", "ending"),
    [
        (
            "Perfect! All set:\n## Changes\n- **[cart.py](src/cart.py#L4)** rounds\n- so does tax",
            "cart.py rounds; so does tax",
        ),
        ("太好了！总额现在只取整一次。", "总额现在只取整一次。"),
        ("Run this\n```sh\nmake\nmake test\n```\nIt is quick.", "Run this; It is quick."),
        ("```bash\ngit push origin main\n```\nIt is quick.", "`git push origin main`; It is quick."),
        ("```bash\nmake\nmake test\n```", "make make test"),
        ("Good question - it rounds twice.", "it rounds twice."),
        ("It passes. Here is a summary of the changes:\n1. Tax\n\n**Try it:**\n```\na\nb\n```", "It passes. 1. Tax"),
        ("Done!", "Done!"),
        ("Use a**2 + b**2 and table[0](x)", "Use a**2 + b**2 and table[0](x)"),
    ],
)
def test_an_ending_is_plain_words_without_filler(reply, ending):
    assert digest_of(path_of(user("Fix it."), says(reply))).ending == ending


@pytest.mark.parametrize(
    "after",
    [says("No response requested."), says("Noted."), [Message("assistant", "A summary. " * 9, meta={"compaction": 1})]],
)
def test_what_the_host_adds_does_not_replace_the_ending(after):
    notice = user("<task-notification>done</task-notification>")
    assert digest_of(path_of(user("Fix it."), says("It rounds once."), notice, after)).ending == "It rounds once."


def test_a_request_that_is_quoted_elsewhere_is_only_named():
    folds = folds_of([user("Fix the cart, " + "and then the tax, " * 10)])
    assert len(lines_of(folds, quoted=[1])[0]) < 70 < len(lines_of(folds)[0])


def test_an_outline_covers_the_session_in_parts_that_start_at_requests():
    tasks = [[*user(f"Fix part {name}."), *runs("make", "log " * 500), *says("Fixed.")] for name in "abcdef"]
    folds, text = outline(path_of(*tasks), 500, ZoneInfo("Asia/Tokyo"))
    assert [(fold.first, fold.last) for fold in folds] == [(1, 12), (13, 24)]
    assert len(re.findall("asked: Fix part", text)) == 6
    assert "2026-03-01 09:00 +09:00" in text


WORDS = st.text(max_size=300)
PIECES = st.one_of(
    WORDS.map(user),
    WORDS.map(says),
    WORDS.map(edits),
    st.builds(runs, WORDS, WORDS),
    st.builds(fails, WORDS, WORDS),
    WORDS.map(lambda words: fails("make", f"{REFUSAL} the user said: {words}")),
    WORDS.map(lambda words: calls("TodoWrite", {"todos": [{"content": words}]})),
    st.sampled_from([says(OPTIONS), user("yes, 1 and 2"), runs("make"), edits("/home/ana/projects/shop/a.py")]),
)


@given(st.lists(st.lists(PIECES, min_size=1, max_size=8), min_size=1, max_size=3), st.integers(0, 1_500))
def test_any_entries_fit_their_room_forge_no_line_and_survive_saving(spans, spare_bytes):
    folds = folds_of(*spans)
    room = utf8_size(map_entries(folds, 0)) + spare_bytes
    text = map_entries(folds, room)
    assert utf8_size(text) <= room
    assert len([line for line in text.splitlines() if not line.startswith(("  ", "…"))]) == len(folds)
    assert [Digest.from_json(json.loads(json.dumps(fold.digest))) for fold in folds] == [fold.digest for fold in folds]


def test_a_layout_with_the_released_digests_is_made_again():
    digest = ["2026-03-01 10:00", "2026-03-01 10:00", 9, 1, [["Fix it."]], {}, {}, {}, ""]
    assert Layout.loads(json.dumps([2, [[1, 2, "turn_1", 1, digest]], "map", [], [], [], 0, 9])) == Layout()
