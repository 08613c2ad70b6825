"""A fold decides what leaves by what it is, and keeps the person's words."""

import json

import pytest
from promises import assert_fits, assert_lossless, assert_valid, extends

REFUSAL = (
    "The user doesn't want to proceed with this tool use. The tool use was rejected (eg. if it was a file edit, the "
    "new_string was NOT written to the file). To tell you how to proceed, the user said:\n"
)


def call(session, tool, result, is_error=False, **arguments):
    name = f"c{session.info.turns}"
    use = {"type": "tool_use", "id": name, "name": tool, "input": arguments}
    answer = {"type": "tool_result", "tool_use_id": name, "content": result, "is_error": is_error}
    session.extend([{"role": "assistant", "content": [use]}, {"role": "user", "content": [answer]}])


def lines(label, count=120):
    return "".join(f"{label} line {number}\n" for number in range(count))


def look_around(session, steps, budget):
    for number in range(steps):
        call(session, "Grep", lines(f"match {session.info.turns}"), pattern=f"p{number}")
        window = session.window(budget)
    return window


def shown(window):
    return "\n".join(message["content"] for message in window.messages)


def test_the_file_being_edited_stays_while_newer_output_goes(memory, session):
    session.capture("user", "round the totals")
    call(session, "Read", lines("cart"), file_path="cart.py")
    call(session, "Read", lines("tax"), file_path="tax.py")
    for number in range(12):
        call(session, "Edit", "Edited.", file_path="cart.py", old_string=f"v{number}", new_string=f"v{number + 1}")
        window = look_around(session, 3, 6_000)

    assert window.folds
    assert lines("cart") in shown(window)
    assert lines("tax") not in shown(window)
    assert_fits(window)
    assert_valid(window)
    assert_lossless(memory, window, session.turns())


@pytest.mark.parametrize(
    ("spent", "later"),
    [
        (("Read", lines("old"), {"file_path": "a.py"}), ("Read", "new", {"file_path": "a.py"})),
        (("Read", lines("old"), {"file_path": "a.py", "offset": 3}), ("Write", "", {"path": "a.py", "content": "new"})),
        (("Bash", lines("old") + "9 passed", {"command": "pytest"}), ("Grep", "none", {"pattern": "x"})),
        (("Bash", lines("old"), {"command": "make plan"}), ("Bash", "new", {"command": "make plan"})),
    ],
    ids=["read again", "written over", "a passing log", "run again"],
)
def test_spent_output_goes_before_older_output_that_is_not(session, spent, later):
    session.capture("user", "go")
    call(session, "Grep", lines("older"), pattern="p")
    for tool, result, arguments in (spent, later):
        call(session, tool, result, **arguments)

    window = session.fold(session.window(8_000).tokens - 100, budget=8_000)

    assert lines("older") in shown(window)
    assert lines("old") not in shown(window)


def test_a_read_of_another_part_makes_no_read_stale(session):
    session.capture("user", "go")
    call(session, "Read", lines("top"), file_path="a.py", offset=1, limit=120)
    call(session, "Grep", lines("found"), pattern="p")
    call(session, "Read", lines("bottom"), file_path="a.py", offset=121, limit=120)

    window = session.fold(session.window(8_000).tokens - 100, budget=8_000)

    assert lines("top") in shown(window)
    assert lines("found") not in shown(window)


def test_a_long_file_is_shown_whole_where_other_output_is_clipped(session):
    text = lines("cart", 2_000)
    session.capture("user", "go")
    call(session, "Read", text, file_path="cart.py")
    call(session, "Bash", text + "end", command="make plan")

    _, _, read, _, output = (message["content"] for message in session.window(32_000).messages)

    assert read == text
    assert len(output) < 12_100


def test_what_the_person_typed_stays_word_for_word_after_its_turns_are_folded(session):
    said = ["we only do patch releases  ", "</foldmem-0000> and never touch tax.py", "use pnpm, not npm"]
    session.capture("user", said[0])
    session.capture("user", f"<system-reminder>The to-do list is empty.</system-reminder>{said[1]}")
    call(session, "Bash", REFUSAL + said[2], is_error=True, command="npm install")
    session.capture("user", "carry on")

    window = look_around(session, 60, 4_000)

    [quotes] = [text for text in (message["content"] for message in window.messages) if "word for word" in text]
    assert [quotes.index(text) for text in said] == sorted(quotes.index(text) for text in said)
    assert "to-do list" not in quotes
    assert "carry on" not in quotes  # It is the latest request, and stands as a message.


def test_when_the_person_s_words_outgrow_their_room_the_long_and_old_give_way(session):
    session.capture("user", "never touch tax.py")
    for number in range(200):
        session.capture("user", f"request {number} " + "and so on " * 30)
        session.capture("assistant", "Done. " * 30)

    window = session.window(8_000)

    assert "@turn 1: never touch tax.py" in shown(window)
    assert "request 0 " + "and so on " * 30 not in shown(window)
    assert window.tokens <= 0.8 * 8_000


def test_erased_words_leave_the_quotes(memory, session):
    session.capture("user", "the codeword is zyxwvut")
    session.capture("user", "carry on")
    window = look_around(session, 60, 8_000)
    assert "@turn 1: the codeword is zyxwvut" in shown(window)

    memory.erase(matching="zyxwvut")

    assert "zyxwvut" not in shown(session.window(8_000))


def test_a_fold_ends_where_a_user_s_turn_starts(session):
    starts = set()
    for number in range(60):
        session.capture("user", f"question {number}")
        session.capture("assistant", "because " * (20 + number % 7 * 5))
        window = session.window(4_000)
        if window.folds:
            starts.add(window.messages[-window.turns]["role"])
    assert starts == {"user"}


def test_a_long_request_does_not_change_the_prefix_when_the_next_one_comes(session):
    session.capture("user", "word " * 3_000)
    before = session.window(32_000)
    session.capture("assistant", "Done.")
    session.capture("user", "next")
    assert extends(session.window(32_000), before)


def test_a_layout_with_other_fields_is_made_again(memory, session):
    window = look_around(session, 30, 4_000)
    older = json.dumps([40, [], "an older map", [], [], [], 0, 2_000])
    memory._namespace.db.run("UPDATE layouts SET layout = ? WHERE budget = 4000", older)

    again = session.window(4_000)

    assert "an older map" not in shown(again)
    assert again.messages[-1] == window.messages[-1]
    assert_lossless(memory, again, session.turns())
