"""From a search to the words, and back."""

import pytest
from dashboard.conftest import loaded, press, visit
from playwright.sync_api import expect
from server.sample import furnish

from foldmem.core.ids import make_id
from foldmem.core.notes import Note
from foldmem.core.times import now
from foldmem.store import notes

pytestmark = pytest.mark.contract

FILLER = "".join(f"line {number} of a long log about staging\n" for number in range(300))


def follow_hit(page, query):
    main = visit(page, "search", query=query)
    main.locator(".hit").first.click()
    expect(main.locator(".sought")).to_be_focused()
    return main


def test_a_hit_on_a_rewound_turn_shows_that_turn(page, server):
    session = server.store.start(name="trip")
    session.capture("user", "Fly to Oslo")
    session.rewind(0)
    session.capture("user", "Fly to Rome")
    expect(visit(page, "search", query="Oslo").locator(".hit")).to_contain_text("rewound")
    main = follow_hit(page, "Oslo")
    expect(main.locator(".sought .stored")).to_have_text("Fly to Oslo")
    expect(main).to_contain_text("This turn was rewound")


@pytest.mark.parametrize("place", ["text", "call", "thinking"])
def test_a_hit_deep_in_a_long_turn_scrolls_to_its_words(page, server, place):
    long = f"{FILLER}the staging certificate expired\n{FILLER}"
    blocks = {
        "text": {"type": "text", "text": long},
        "call": {"type": "tool_use", "id": "c", "name": "Write", "input": {"content": long}},
        "thinking": {"type": "thinking", "thinking": long, "signature": ""},
    }
    session = server.store.start()
    session.extend([{"role": "assistant", "content": [blocks[place]]}, *[{"role": "user", "content": "go on"}] * 8])
    main = follow_hit(page, "staging certificates")
    expect(main.locator(".sought mark", has_text="certificate")).to_be_in_viewport()


def test_a_note_s_hit_opens_that_note_and_it_can_be_read_on_a_phone(page, server):
    namespace = server.store._namespace
    server.store.note("moved CI to the new runners")
    with namespace.write():
        for number in range(1, 8_192):
            notes.add(namespace, Note(make_id("note", str(number)), number, f"step {number}", now()))
    page.set_viewport_size({"width": 390, "height": 800})
    main = follow_hit(page, "runners")
    expect(main.locator(".sought mark")).to_be_in_viewport()
    assert main.locator(".fold:has(.sought)").count() >= 10
    assert main.locator(".sought .stored").bounding_box()["width"] > 300


def test_the_same_search_or_filter_is_fetched_again(page, server):
    turn = server.store.start().capture("user", "the password is swordfish")
    fact = server.store.remember("The door's code is swordfish", by_person=True).fact
    main = visit(page, "search", query="swordfish", kind="turn")
    expect(main.locator(".hit")).to_have_count(1)
    server.store.erase(turn.id)
    press(main, "Search")
    expect(main).to_contain_text("Nothing matches")

    visit(page, "facts", containing="code")
    server.store.erase(fact)
    press(main, "Show")
    expect(main).not_to_contain_text("swordfish")


def test_back_finds_the_place_the_rows_and_the_open_folds(page, server):
    furnish(server.store, bugs=8)
    for number in range(70):
        server.store.start(f"errand {number}")
    main = visit(page, "sessions")
    main.get_by_role("button", name="Show more").click()
    main.get_by_role("link", name="bug-list").click()
    main.locator(".fold:not(.events) summary").nth(1).click()
    turn = main.locator(".fold[open] .turn").last
    turn.scroll_into_view_if_needed()
    shown = turn.locator(".id").text_content()
    page.get_by_role("link", name="Notes").click()
    expect(main.locator("h1")).to_have_text("Notes")

    page.go_back()
    expect(main.locator(".turn", has_text=shown)).to_be_in_viewport()
    page.go_back()
    expect(main.get_by_role("link", name="bug-list")).to_be_in_viewport()
    expect(loaded(page).locator(".row")).to_have_count(74)


def test_a_hit_names_its_session_and_a_skill_s_turns_lead_to_theirs(page, server):
    furnish(server.store, bugs=2)
    expect(visit(page, "search", query="41872", kind="turn").locator(".hit")).to_contain_text("in Clear the checkout")
    main = visit(page, "skills")
    main.get_by_text("Where it was learned").click()
    main.get_by_role("link", name="in invoices").first.click()
    expect(main.locator(".sought")).to_be_focused()
