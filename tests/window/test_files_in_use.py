"""A fold takes as little as it can of the files that the agent is working on."""

import pytest
from promises import assert_fits, assert_lossless, assert_valid
from window.test_worth import call, lines, shown

from foldmem.window.line_numbers import without_line_numbers


def numbered(text, first=1):
    return "".join(f"{number:6}→{line}\n" for number, line in enumerate(text.splitlines(), first))


def work_until_fold(session, budget, paths=("cart.py",)):
    """Edit the files and search, in turn, and return the first window that is smaller than the one before."""
    window = session.window(budget)
    for number in range(20):
        for path in paths:
            call(session, "Edit", "Edited.", file_path=path, old_string=f"v{number}", new_string=f"v{number + 1}")
        call(session, "Grep", lines(f"match {number}", 60), pattern=f"p{number}")
        before, window = window, session.window(budget)
        if window.tokens < before.tokens:
            return window
    raise AssertionError("The window never folded.")


@pytest.mark.parametrize("form", ["{:6}→", "{:6}\t", "{:05}| ", "{}: "])
def test_a_listing_loses_its_numbers_and_keeps_its_indentation(form):
    text = ["def total():", "\treturn 1", "", "    7: seven", "end\r"]
    listing = "\n".join(form.format(number) + line for number, line in enumerate(text, 98))
    assert without_line_numbers(listing + "\n") == ("\n".join(text) + "\n", range(98, 103))


@pytest.mark.parametrize("text", ["", "3: a\n9: b\n10: c", "Steps\n1: cut\n2: sew\nThat is all.", "9" * 5_000 + ": a"])
def test_other_numbers_stay(text):
    assert without_line_numbers(text) == (text, range(0))


def test_a_fold_keeps_a_file_without_its_line_numbers(memory, session):
    session.capture("user", "round the totals")
    call(session, "Read", numbered(lines("cart"), first=40), file_path="cart.py")
    assert "    40→cart line 0" in shown(session.window(6_000))

    window = work_until_fold(session, 6_000)
    assert f"{lines('cart')}\n[… line numbers 40-159 folded: {session.turns()[2].id} …]" in shown(window)
    assert_valid(window)
    assert_lossless(memory, window, session.turns())


def test_a_fold_ends_above_its_aim_for_a_file_in_use_and_the_next_comes_later(session):
    session.capture("user", "round the totals")
    call(session, "Read", lines("cart", 1_600), file_path="cart.py")
    window = work_until_fold(session, 12_000)
    assert lines("cart", 1_600) in shown(window)
    assert 6_000 < window.tokens <= 7_200
    assert window.folds_at - window.tokens > 3_600


def test_files_that_are_too_long_together_lose_only_what_they_must(memory, session):
    session.capture("user", "round the totals")
    call(session, "Read", lines("tax", 1_200), file_path="tax.py")
    call(session, "Read", lines("cart", 1_200), file_path="cart.py")
    window = work_until_fold(session, 12_000, paths=("tax.py", "cart.py"))
    assert lines("cart", 1_200) in shown(window)
    assert lines("tax", 200) in shown(window)
    assert "tax line 700\n" not in shown(window)
    assert_fits(window)
    assert_lossless(memory, window, session.turns())


def test_a_file_written_by_a_here_document_is_shown_whole(session):
    session.capture("user", "write the cart")
    call(session, "Bash", "", command=f"cat > cart.py <<'EOF'\n{lines('cart', 1_200)}EOF")
    (write,) = session.window(32_000).parts[1].tool_calls
    assert lines("cart", 1_200) in write.input["command"]
