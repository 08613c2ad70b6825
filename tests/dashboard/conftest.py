"""A real browser. Any script error, and anything that the content security policy blocks, fails a test."""

import shutil
from contextlib import ExitStack
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect, sync_playwright
from server.conftest import Replica

from foldmem.server import tokens

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
QUIET = ["--disable-background-networking", "--disable-component-update"]

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser(tmp_path_factory, pytestconfig):
    firefox = pytestconfig.getoption("firefox")
    if not (firefox or CHROMIUM):
        pytest.skip("Chromium is not installed")
    own = {"HOME": str(tmp_path_factory.mktemp("browser")), "PATH": "/usr/bin:/bin"}
    with sync_playwright() as playwright:
        if firefox:
            yield playwright.firefox.launch(channel="moz-firefox", executable_path=firefox, env=own)
        else:
            yield playwright.chromium.launch(executable_path=CHROMIUM, env=own, args=QUIET)


@pytest.fixture
def server():
    with ExitStack() as stack:
        yield Replica(stack)


@pytest.fixture
def page(browser, server):
    """In Los Angeles, signed in by the owner's link. `asked` has each request that it has made."""
    with browser.new_context(timezone_id="America/Los_Angeles", locale="en-US") as context:
        opened, faults = context.new_page(), []
        opened.asked, opened.link = [], tokens.issue_for_link(server.store._namespace.db)
        opened.on("request", lambda request: opened.asked.append(request))
        opened.on("pageerror", lambda error: faults.append(error))
        opened.on("console", lambda said: "Failed to load" in said.text or said.type != "error" or faults.append(said))
        opened.goto(f"{server.url}/#sign-in={opened.link}")
        expect(opened.get_by_role("heading", name="Welcome")).to_be_visible()
        yield opened
        assert faults == []


def loaded(page):
    expect(page.locator("[aria-busy]")).to_have_count(0)
    return page.locator("main")


def visit(page, name, **query):
    address = f"#/{name}?{urlencode({'namespace': 'shop'} | query)}"
    page.evaluate("address => { location.hash = address; dispatchEvent(new Event('hashchange')) }", address)
    expect(page.locator("nav [aria-current]")).to_contain_text(name.capitalize())
    return loaded(page)


def sign_in(page, token):
    page.evaluate("token => localStorage.setItem('foldmem-token', token)", token)


def press(within, name):
    within.get_by_role("button", name=name, exact=True).click()
