"""Tickets, and correcting what is remembered."""

import shlex
import sys
from datetime import timedelta

import pytest
from dashboard.conftest import loaded, press, sign_in, visit
from playwright.sync_api import expect
from server.sample import furnish

import foldmem
from foldmem.core.times import now
from foldmem.store import records

pytestmark = pytest.mark.contract


def texts(memory):
    return sorted(fact.text for fact in memory.facts())


def conflict(memory, **details):
    memory.remember("The cache lives in Redis", key="cache", by_person=True, **details)
    return memory.remember("The cache lives in Memcached", key="cache", **details)


def test_keep_both_keeps_both_and_a_verdict_can_be_undone(page, server):
    conflict(server.store)
    main = visit(page, "tickets")
    press(main, "Keep both")
    expect(main).to_contain_text("beside the older fact")
    assert texts(server.store) == ["The cache lives in Memcached", "The cache lives in Redis"]
    press(main, "Undo")
    expect(main.locator("hgroup")).to_contain_text("1 proposal")
    assert texts(server.store) == ["The cache lives in Redis"]
    press(loaded(page), "Accept")
    expect(main.locator("hgroup")).to_contain_text("0 proposals")
    assert texts(server.store) == ["The cache lives in Memcached"]


def test_accept_is_refused_if_another_fact_would_go_than_the_one_shown(page, server):
    conflict(server.store)
    main = visit(page, "tickets")
    server.store.remember("The cache lives in Valkey", key="cache", by_person=True)
    main.get_by_label("Reason").fill("it is faster")
    press(main, "Accept")
    expect(main.get_by_role("alert")).to_contain_text("facts have changed")
    expect(main.locator(".rival .stored")).to_have_text("The cache lives in Valkey")
    expect(main.get_by_label("Reason")).to_have_value("it is faster")
    assert texts(server.store) == ["The cache lives in Valkey"]


def test_an_expired_proposal_can_only_be_rejected(page, server):
    ticket = conflict(server.store)
    with server.store._namespace.write():
        records.put(server.store._namespace, ticket._replace(expires=now() - timedelta(1)))
    expect(visit(page, "tickets").locator(".verdict button")).to_have_text(["Reject"])


@pytest.mark.parametrize("is_owner", [True, False])
def test_a_ticket_about_the_user_lands_with_the_user_and_its_fact_shows_its_turn(page, server, is_owner):
    turn = server.store.start(name="chat").capture("assistant", "The cache lives in Memcached, I think")
    server.store.remember("The cache lives in Redis", key="cache", by_person=True, scope="user_identity")
    server.store.remember("The cache lives in Memcached", key="cache", scope="user_identity", evidence=[turn.id])
    if not is_owner:
        sign_in(page, server.token("read review", ["shop", "user"]))
    main = visit(page, "tickets")
    expect(main.locator(".rival")).to_contain_text("Redis")
    press(main, "Accept")
    expect(main).to_contain_text("Accepted")
    with foldmem.open(namespace="blog") as elsewhere:
        assert texts(elsewhere) == ["The cache lives in Memcached"]

    visit(page, "facts", namespace="user").locator("summary").click()
    main.get_by_role("link", name="in chat").click()
    expect(main.locator(".sought .stored")).to_have_text(turn.text)


def test_a_verdict_leaves_the_rest_of_the_page_alone_and_costs_one_request(page, server):
    for number in range(20):
        server.store.remember(f"Service s{number} needs approval a{number}", scope="team_memory")
    main = visit(page, "tickets")
    main.get_by_label("Reason").last.fill("typed earlier")
    accept = main.get_by_role("button", name="Accept").nth(10)
    accept.scroll_into_view_if_needed()
    box, scrolled = accept.bounding_box(), page.evaluate("scrollY")
    page.asked.clear()
    for _ in range(2):  # A double click, so slow that the first has its answer.
        page.mouse.click(box["x"] + 5, box["y"] + 5)
        expect(main.locator("hgroup")).to_contain_text("19 proposals")
    expect(page.locator("nav")).to_contain_text("Tickets19")
    expect(main.get_by_label("Reason").last).to_have_value("typed earlier")
    assert (len(page.asked), page.evaluate("scrollY"), len(server.store.facts())) == (1, scrolled, 1)


def test_a_fact_shows_the_marks_that_a_brief_gives_it(page, server, tmp_path):
    memory, cited = server.store, tmp_path / "ports.txt"
    cited.write_text("Staging listens on port 8443")
    memory.remember("Staging listens on port 8443", evidence=[str(cited)], by_person=True)
    cited.write_text("moved")
    conflict(memory)
    memory.mute(memory.remember("Builds take nine minutes", by_person=True).fact)
    memory.remember("Prices are in cents", by_person=True)
    expect(visit(page, "facts").locator(".fact .badge")).to_have_text(["verified", "muted", "disputed", "stale"])


def test_a_fact_is_corrected_muted_and_retired_and_a_link_to_it_says_what_became_of_it(page, server):
    old = server.store.remember("Orders live in MySQL", key="db", by_person=True).fact
    main, dialog = visit(page, "facts", fact=old), page.get_by_role("dialog")
    press(main, "Correct…")
    dialog.get_by_label("What holds now").fill("Orders live in PostgreSQL")
    press(dialog, "Save")
    expect(main.locator(".card.sought")).to_contain_text("Orders live in MySQLreplaced")
    assert [(fact.text, fact.key, fact.trust) for fact in server.store.facts()] == [
        ("Orders live in PostgreSQL", "db", "verified")
    ]

    main.get_by_role("link", name="See what replaced it").click()
    press(main, "Mute")
    expect(main.locator(".fact > summary")).to_contain_text("muted")
    assert "PostgreSQL" not in server.store.brief().text
    press(main, "Unmute")
    expect(main.locator(".fact > summary")).to_contain_text("verified")
    press(main, "Retire…")
    press(dialog, "Retire")
    expect(main.locator(".card.sought")).to_contain_text("Orders live in PostgreSQLretired")
    assert server.store.facts() == []


def test_a_reviewer_retires_a_skill_and_unpins(page, server):
    furnish(server.store, bugs=2)
    sign_in(page, server.token("read review"))
    main = visit(page, "skills")
    press(main, "Retire")
    expect(main.get_by_role("button", name="Use it again")).to_be_visible()
    press(visit(page, "facts"), "Unpin…")
    press(page.get_by_role("dialog"), "Unpin")
    expect(main).not_to_contain_text("Pinned")
    assert (server.store.skills(), server.store.pins()) == ([], [])


@pytest.mark.parametrize("is_owner", [True, False])
def test_erasing_first_shows_what_will_go_and_what_is_out_of_reach(page, server, tmp_path, is_owner):
    session = server.store.start(name="chat")
    for text in ("Ana lives in Bergen", "Bergen is wet", "Keep this", "And drop this"):
        session.capture("user", text)
    server.store.remember("Ana lives in Bergen", by_person=True)
    server.store.export(tmp_path / "backup.jsonl")
    if not is_owner:
        sign_in(page, server.token("read review"))
    main, dialog = visit(page, "search", query="Bergen"), page.get_by_role("dialog")
    press(main, "Erase all that holds this text…")
    expect(dialog).to_contain_text("2 whole turns and 2 other records")
    expect(dialog.locator(".stored")).to_have_text(["Ana lives in Bergen", "Bergen is wet", "Ana lives in Bergen"])
    assert (str(tmp_path / "backup.jsonl") in dialog.text_content()) == is_owner
    expect(dialog).to_contain_text("backup")
    assert server.store.search("Bergen")
    press(dialog, "Erase")
    expect(main).to_contain_text("Nothing matches")

    press(visit(page, "sessions", session="chat").locator(".turn").last, "Erase…")
    press(dialog, "Erase")
    expect(main.locator(".turn .stored")).to_have_text(["[erased]", "[erased]", "Keep this", "[erased]"])


def test_without_the_scope_the_page_gives_commands_that_work(page, server, cli, monkeypatch):
    furnish(server.store, bugs=2)
    server.store.note("it's -$(odd)")
    fact = server.store.remember("Builds run on Mondays", by_person=True).fact
    sign_in(page, server.token("read"))
    for stream in (sys.stdin, sys.stdout):  # A person is at the terminal.
        monkeypatch.setattr(stream, "isatty", lambda: True)

    def run(command, *more):
        ran = cli(*shlex.split(command.text_content())[1:], *more)
        assert ran.code == 0, ran.err

    def run_for(label, *more):
        page.get_by_role("button", name=label).first.click()
        run(page.get_by_role("dialog").locator(".command"), *more)
        press(page.get_by_role("dialog"), "Close")

    visit(page, "facts", fact=fact)
    for label in ("Mute", "Correct…", "Unpin…"):
        run_for(label)
    visit(page, "facts", fact=server.store.history(fact)[-1].fact.id)
    run_for("Retire…")
    visit(page, "skills")
    run_for("Retire")
    visit(page, "search", query="it's -$(odd)")
    run_for("Erase all", "--yes")
    run(visit(page, "tickets").locator(".command").first)
    assert (server.store.pins(), server.store.skills(), server.store.search("odd")) == ([], [], [])
    assert not any(fact.text.startswith(("WHAT", "Builds")) for fact in server.store.facts())
    assert len(server.store.tickets(waiting=True)) == 1
