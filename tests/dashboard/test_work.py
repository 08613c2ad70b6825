"""The project's page, a session's events, and the figures."""

from datetime import UTC, datetime

import pytest
from dashboard.conftest import loaded, press, visit
from playwright.sync_api import expect

from foldmem.conversation.append import NewTurn, append
from foldmem.core.records import Injection, SessionInfo
from foldmem.core.times import now
from foldmem.core.turns import Message, ToolCall
from foldmem.store import injections, working_folders

pytestmark = pytest.mark.contract


def hosted(memory, name, *messages, **details):
    info = SessionInfo(name, now(), now(), "", host="claude-code", model="claude-opus-4-5", **details)
    info = info._replace(branch="fix-cart")
    append(memory._namespace, info, [NewTurn(messages[0])])
    with memory._namespace.write():
        working_folders.save(memory._namespace, name, "/home/dev/shop")
    append(memory._namespace, name, [NewTurn(message) for message in messages[1:]])
    return memory.session(name).turns()


def call(tool, output="ok", failed=False, **arguments):
    asked = Message("assistant", "", (ToolCall(str(arguments), tool, arguments),))
    return asked, Message("tool", output, tool_call_id=str(arguments), is_error=failed)


def edit(path):
    return call("Edit", file_path=f"/home/dev/shop/{path}", old_string="a", new_string="b")


def reply(sent, text="Done."):
    return Message("assistant", text, meta={"usage": {"input": sent, "output": 0}})


def test_the_first_page_shows_the_brief_the_sessions_and_their_files(page, server):
    memory = server.store
    memory.remember("I prefer tabs", scope="user_identity", by_person=True)
    hosted(memory, "one", Message("user", "Round the cart's total"), *edit("cart.py"), *edit("tax.py"), reply(100_000))
    hosted(memory, "helper", Message("user", "Look at the tests"), reply(20_000), parent="one")
    turns = hosted(memory, "two", Message("user", "Add coupons to the cart"), *edit("cart.py"), reply(1, "Shall I?"))

    main = visit(page, "project")
    expect(main.locator(".brief")).to_contain_text("I prefer tabs")
    first, second = main.locator(".columns section").first.locator(".row").all()
    for text in ("Add coupons", "claude-code", "on fix-cart", "ended on a question", "$0.000005"):
        expect(first).to_contain_text(text)
    expect(second).to_contain_text("$0.60")
    expect(main.locator(".columns section").last.locator(".title")).to_have_text(["cart.py", "tax.py"])

    main.get_by_role("link", name="cart.py").click()
    expect(main.locator(".row .title")).to_have_text(["Add coupons to the cart", "Round the cart's total"])
    main.get_by_role("link", name="Add coupons").click()
    expect(main.locator(".sought")).to_contain_text(turns[1].id)


def test_a_session_links_to_its_injections_folds_bad_calls_sub_agents_and_cost(page, server):
    memory = server.store
    fact = memory.remember("Prices are in cents", by_person=True).fact
    refusal = "The user doesn't want to proceed with this tool use. The tool use was rejected."
    turns = hosted(
        memory,
        "one",
        Message("user", "Fix the cart"),
        *call("Bash", "Exit code 1\nerror: no such table", failed=True, command="make test"),
        *call("Bash", refusal, failed=True, command="git push --force"),
        Message("assistant", "So far the tests fail.", meta={"compaction": True}),
        *[Message("user", "word " * 600)] * 6,
        reply(100_000),
    )
    hosted(memory, "helper", Message("user", "Look at the tests"), parent="one")
    memory.session("one").window(2_000)
    with memory._namespace.write():
        told = Injection("claude-code", "one", "recall", now(), 1, {fact: "it has the prompt's words"}, "In cents.")
        injections.add(memory._namespace, told)

    def follow(group, name):
        visit(page, "notes")
        main = visit(page, "sessions", session="one")
        main.locator("summary").get_by_text(group, exact=True).click()
        main.locator(".events[open]").get_by_role("link", name=name).first.click()
        return main

    expect(follow("Injected", fact).locator(".fact.sought")).to_contain_text("Prices are in cents")
    page.go_back()
    expect(page.locator(".injected")).to_contain_text(f"In cents.{fact} it has the prompt's words")
    expect(follow("Injected", "after turn 1").locator(".sought")).to_contain_text(turns[0].id)
    expect(follow("Folded", "with a summary").locator(".sought")).to_contain_text("So far the tests fail.")
    expect(follow("Folded", "in the window of 2K").locator(".sought")).to_be_focused()
    expect(follow("Failed or refused", "failed").locator(".sought")).to_contain_text("make test")
    expect(follow("Failed or refused", "refused").locator(".sought")).to_contain_text("git push --force")
    follow("Sub-agents", "helper").get_by_role("link", name="for one").click()
    page.get_by_role("link", name="Cost $0.50").click()
    expect(page.locator(".stats")).to_contain_text("$0.50")


def test_a_replayed_figure_says_so_and_the_list_says_which_session_it_is(page, server):
    hosted(server.store, "one", Message("user", "Round the cart's total"), reply(2))
    main = visit(page, "budget")
    expect(main.locator(".stats")).to_contain_text("Largest context2")
    expect(main.locator(".stats")).to_contain_text("$0.00001")
    expect(main.locator("#session option")).to_contain_text(f"{now().year}")
    expect(main.locator("#session option")).to_contain_text("· claude-code · Round the cart's total")
    main.get_by_label("Window").select_option("Replayed at 8K")
    expect(main.locator(".stats")).to_contain_text("Largest window, replayed")
    expect(main.locator(".stats")).to_contain_text("Cost, as it ran")


def test_a_bare_date_stays_its_day_and_as_of_is_the_reader_s_day(page, server, transcript, monkeypatch):
    server.store.ingest(transcript({"role": "user", "text": "an old remark", "at": "2024-02-15", "session": "old"}))
    expect(visit(page, "sessions", session="old").locator(".turn time")).to_have_text("Feb 15, 2024")

    monkeypatch.setattr("foldmem.core.times.now", lambda: datetime(2024, 2, 16, 3, tzinfo=UTC))
    server.store.remember("Prices are in cents", by_person=True)
    monkeypatch.undo()
    main = visit(page, "facts", as_of="2024-02-15")
    expect(main.locator(".fact time")).to_contain_text("Feb 15, 2024, 7:00")
    main.get_by_label("As of").fill("2024-02-14")
    press(main, "Show")
    expect(loaded(page)).to_contain_text("No fact fits")
