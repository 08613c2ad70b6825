"""How long each page of the dashboard takes in Chromium, from a change of address until nothing more is loading.

python benchmarks/dashboard.py TRANSCRIPTS     times the pages on these transcripts
python benchmarks/dashboard.py --screenshot    writes docs/dashboard.png, from made-up data
"""

import json
import shutil
import statistics
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlencode

from harness import FOLDMEM, sandbox
from playwright.sync_api import Page, sync_playwright

import foldmem

ROOT = Path(__file__).resolve().parent.parent
NAMESPACE = "shop"
REPEATS = 5
SHOW_AND_TIME = """async address => {
    const start = performance.now();
    location.hash = address;
    do await new Promise(requestAnimationFrame);
    while (document.querySelector("[aria-busy]") || location.hash !== address || performance.now() < start + 20);
    return (performance.now() - start) / 1000;
}"""


@contextmanager
def dashboard() -> Iterator[Page]:
    """Start a server, and yield a page that is signed in to it."""
    command = [FOLDMEM, "serve", "--port", "0", "--namespace", NAMESPACE, "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server, sync_playwright() as playwright:
        try:
            announced = ""
            while not announced.rstrip().endswith("}"):
                announced += server.stdout.readline()
            chromium = shutil.which("chromium")
            browser = playwright.chromium.launch(executable_path=chromium, args=["--disable-background-networking"])
            page = browser.new_page(viewport={"width": 1280, "height": 860})
            link = json.loads(announced)["link"]
            page.goto(link.replace(f"namespace={NAMESPACE}", "namespace=none"))  # So that no page is warm yet.
            page.wait_for_selector("h1")
            yield page
        finally:
            server.terminate()


def show(page: Page, name: str, **query: str) -> float:
    return page.evaluate(SHOW_AND_TIME, f"#/{name}?{urlencode({'namespace': NAMESPACE} | query)}")


def time_pages(transcripts: Path) -> None:
    with foldmem.open(namespace=NAMESPACE) as memory:
        memory.ingest(transcripts)
        longest = max(memory.sessions(), key=lambda session: session.turns).name
        entry = next(entry for entry in memory.timeline() if entry.files)
        hit = memory.search(entry.title, kind="turn")[-1]
    pages = {
        "project": ("project", {}),
        "a file's sessions": ("project", {"file": entry.files[0]}),
        "sessions": ("sessions", {}),
        "the longest session": ("sessions", {"session": longest}),
        "search": ("search", {"query": entry.title}),
        "a hit in its session": ("sessions", {"turn": hit.id, "words": entry.title}),
        "budget": ("budget", {"session": longest}),
        "budget, replayed": ("budget", {"session": longest, "budget": "32000"}),
        **{name: (name, {}) for name in ("notes", "facts", "tickets", "skills")},
    }
    with dashboard() as page:
        rounds = [[show(page, name, **query) for name, query in pages.values()] for _ in range(REPEATS)]
    for label, (first, *later) in zip(pages, zip(*rounds, strict=True), strict=True):
        print(f"{label:22} first {first:.2f} s, later {statistics.median(later):.2f} s")


def screenshot() -> None:
    sys.path.insert(0, str(ROOT / "tests"))
    from server.sample import furnish

    with foldmem.open(namespace=NAMESPACE) as memory:
        furnish(memory)
    with dashboard() as page:
        show(page, "project")
        page.screenshot(path=ROOT / "docs" / "dashboard.png")


if __name__ == "__main__":
    [argument] = sys.argv[1:]
    source = Path(argument).resolve()
    with sandbox():
        if argument == "--screenshot":
            screenshot()
        else:
            time_pages(source)
