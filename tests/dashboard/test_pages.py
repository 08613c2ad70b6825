import pytest
from axe_playwright_python.sync_playwright import Axe
from dashboard.conftest import loaded, press, sign_in, visit
from playwright.sync_api import expect
from server.sample import REMARK, furnish
from skills.stories import fumble

from foldmem.api.base import confined
from foldmem.conversation.append import NewTurn, append
from foldmem.core.turns import Message, Thinking, ToolCall
from foldmem.server import tokens

pytestmark = pytest.mark.contract

PAGES = "project", "sessions", "search", "budget", "notes", "facts", "tickets", "skills"
MARKUP = '<img src=x onerror="alert(1)"><i>plain</i>'


def test_the_link_leaves_no_trace_and_works_once(page, server):
    assert "sign-in" not in page.url
    assert all(each.url.startswith(server.url) and page.link not in each.url.partition("#")[0] for each in page.asked)
    assert not any(each.all_headers().get("referer") for each in page.asked)
    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_label("Token")).to_be_visible()
    page.goto(f"{server.url}/#sign-in={page.link}")
    expect(page.get_by_role("alert")).to_contain_text("has been used")
    server.store.remember("Deploys need two approvals", scope="team_memory")
    page.get_by_label("Token").fill(f" {server.token('read')} ")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="shop", exact=True)).to_be_visible()
    expect(visit(page, "tickets")).to_contain_text("scope review")
    tokens.revoke(server.store._namespace.db, "ana")
    page.get_by_role("link", name="Notes").click()
    expect(page.get_by_role("alert")).to_contain_text("revoked")


def test_every_page_says_what_to_do_when_it_is_empty(page, server):
    server.store.mute("fact_0123456789abcdef")  # The namespace is there, and shows nothing.
    for name in PAGES:
        expect(visit(page, name).locator(".empty")).to_have_count(1)


@pytest.mark.sqlite
def test_the_theme_is_the_system_s_until_one_is_chosen(page, browser):
    if browser.browser_type.name == "firefox":
        pytest.skip("Playwright cannot set the system's theme in Firefox")
    ground = "getComputedStyle(document.body).backgroundColor"
    light = page.evaluate(ground)
    page.emulate_media(color_scheme="dark")
    assert page.evaluate(ground) != light
    page.get_by_label("Theme").select_option("Light")
    page.reload()
    assert page.evaluate(ground) == light


def test_from_a_search_to_the_exact_turn_and_on_to_a_review_by_keyboard(page, server):
    furnish(server.store, bugs=8)
    main, keys = visit(page, "sessions"), page.keyboard

    def tab_to(target):
        expect(target).to_be_visible()
        for _ in range(60):
            if target.evaluate("element => element === document.activeElement"):
                return
            keys.press("Tab")
        pytest.fail("Tab does not reach it")

    keys.press("/")
    expect(page.get_by_label("Words")).to_be_focused()
    keys.type("staging port\n")
    tab_to(main.get_by_role("link").filter(has_text="41872"))
    keys.press("Enter")
    expect(main.locator(".fold[open] .sought")).to_be_focused()
    assert main.locator(".sought .stored").text_content() == REMARK
    tab_to(main.locator(".sought ~ .tool .expand").first)
    keys.press("Enter")
    assert page.evaluate("document.activeElement.previousSibling.textContent") in [
        turn.text for turn in server.store.session("bug-list").turns() if len(turn.text) > 3_000
    ]

    visit(page, "budget", session="bug-list")
    tab_to(main.locator(".plot").first)
    keys.press("Home")
    expect(main.locator("figcaption").first).to_contain_text("at turn 3,")
    cost = server.client().get("/v1/usage?session=bug-list").json()["cost_usd"]
    expect(main.locator(".stats")).to_contain_text(f"${cost:.2f}")

    waiting = [ticket.id for ticket in server.store.tickets(waiting=True)]
    visit(page, "tickets")
    for label, left in (("Accept", "1 proposal"), ("Reject", "0 proposals")):
        tab_to(main.locator("fieldset:enabled").get_by_role("button", name=label).first)
        keys.press("Enter")
        expect(main.locator("hgroup")).to_contain_text(left)
    assert [ticket.status for ticket in server.store.tickets() if ticket.id in waiting] == ["accepted", "rejected"]

    visit(page, "facts").get_by_text("half-even").click()
    expect(main.locator(".version").last).to_contain_text("half-up")
    main.locator("summary").get_by_text("Orders live in PostgreSQL now").click()
    expect(main.locator(".turn .stored")).to_have_text(REMARK)
    visit(page, "notes").get_by_text("#30–31").click()
    expect(main.locator(".fold .turn b")).to_have_text(["#31", "#30"])


def test_stored_markup_is_shown_as_text_on_every_page(page, server):
    memory = confined(server.store, MARKUP)
    memory.start(MARKUP, name=MARKUP, model=MARKUP)
    call = ToolCall("c", MARKUP, {MARKUP: MARKUP})
    messages = [Message("assistant", MARKUP, (call,), thinking=(Thinking(MARKUP),), speaker=MARKUP)]
    messages += [*fumble(f"Build {MARKUP}"), *[Message("user", f"{MARKUP} {'word ' * 500}")] * 12]
    append(memory._namespace, MARKUP, [NewTurn(message) for message in messages])
    memory.note(MARKUP), memory.pin(MARKUP), memory.learn()
    memory.decision(MARKUP, reason=MARKUP, key=MARKUP, evidence=[MARKUP], agent=MARKUP, by_person=True)
    memory.remember(f"Not {MARKUP}", key=MARKUP, agent=MARKUP)
    for name, query in [*((name, {"query": "plain"}) for name in PAGES[::-1]), ("sessions", {"session": MARKUP})]:
        main = visit(page, name, namespace=MARKUP, **query)
        if "session" in query:
            expect(main.locator("h1")).to_have_text(MARKUP)
        for summary in main.locator("summary").element_handles():
            summary.click()
        expect(main).to_contain_text(MARKUP)
        expect(page.locator("[aria-busy]")).to_have_count(0)
        assert page.locator("main img, i, option img").count() == 0, name
    assert "require-trusted-types-for" in server.client().get("/").headers["content-security-policy"]


def test_signing_out_clears_the_other_tabs_and_revokes_the_owner_s_token(page, server):
    server.store.note("a private note")
    token = page.evaluate("localStorage.getItem('foldmem-token')")
    other = page.context.new_page()
    other.goto(f"{server.url}/#/notes?namespace=shop")
    expect(other.locator("main")).to_contain_text("a private note")
    press(page, "Sign out")
    expect(other.locator("main")).to_contain_text("token create NAME --scopes read,review --namespace=shop")
    expect(other.locator("body")).not_to_contain_text("private")
    assert server.client(token=token).get("/v1/token").status_code == 401

    shared = server.client("read")
    assert (shared.post("/v1/sign-out").json(), shared.get("/v1/token").status_code) == ({"revoked": False}, 200)


def test_a_namespace_that_is_unknown_or_forbidden_is_not_swapped_for_another(page, server):
    server.store.note("the shop's")
    confined(server.store, "bank").note("the bank's")
    sign_in(page, server.token("read"))
    for name in ("bank", "nowhere"):
        page.goto(f"{server.url}/#/notes?namespace={name}")
        expect(page.locator("h1")).to_have_text(name)
        expect(loaded(page)).to_contain_text("cannot be shown")
    page.get_by_label("Namespace").select_option("shop")
    expect(page.locator("main")).to_contain_text("the shop's")


@pytest.mark.sqlite
@pytest.mark.parametrize("theme", ["Light", "Dark"])
def test_axe_finds_nothing_serious(page, server, theme):
    def findings():
        violations = Axe().run(page).response["violations"]
        serious = [each for each in violations if each["impact"] in ("serious", "critical")]
        return [(each["id"], each["nodes"][0]["html"]) for each in serious]

    furnish(server.store, bugs=4)
    page.get_by_label("Theme").select_option(theme)
    for name, query in [*((name, {"query": "staging"}) for name in PAGES), ("sessions", {"session": "bug-list"})]:
        main = visit(page, name, **query)
        for summary in main.locator("summary").element_handles()[:3]:
            summary.click()
        loaded(page)
        assert findings() == [], name
    main.get_by_role("button", name="Erase…").first.click()
    expect(page.get_by_role("button", name="Cancel")).to_be_focused()
    assert findings() == []
