import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
import reference
import sample_project

from foldmem.cli.command import Command
from foldmem.machine.settings import RULES

ROOT = Path(__file__).resolve().parent.parent
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("docs/*.md"))]


def test_the_example_loop_never_outgrows_its_budget():
    lines = "".join(f"question {n} {'word ' * 40}\n" for n in range(100))
    ran = subprocess.run(
        [sys.executable, ROOT / "examples/endless_loop.py"], input=lines, text=True, capture_output=True
    )
    sizes = [(int(a), int(b)) for a, b in re.findall(r"\[(\d+) of (\d+)", ran.stdout.replace(",", ""))]
    assert len(sizes) == 100
    assert max(window for window, _ in sizes) <= 2_000 < sizes[-1][1]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_page_s_python_runs_and_its_links_lead_somewhere(page):
    text, names = page.read_text(encoding="utf-8"), {}
    for block in re.findall(r"(?s)```python\n(.*?)```", text):
        exec(block, names)
    assert [link for link in re.findall(r"\]\(([^):#]+)[#)]", text) if not (page.parent / link).exists()] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_page_s_links_to_headings_find_them(page):
    def headings(path):
        titles = re.findall(r"(?m)^#+ (.*)", path.read_text(encoding="utf-8"))
        return [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles]

    links = re.findall(r"\]\(([^):#]*)#([^)]+)\)", page.read_text(encoding="utf-8"))
    assert [link for link in links if link[1] not in headings(page.parent / link[0] if link[0] else page)] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_page_s_commands_are_well_formed(page, cli, monkeypatch):
    monkeypatch.setattr(Command, "invoke", lambda self, name, words: self.parse(name, words))
    blocks = "".join(re.findall(r"(?s)```(?:sh|console)\n(.*?)```", page.read_text(encoding="utf-8")))
    lines = re.findall(r"(?m)^(?:\$ )?(?:\w+=\S+ )?foldmem (.*?)(?: [&|<>].*)?$", blocks)
    assert [ran.err for line in lines if (ran := cli(*shlex.split(line, comments=True))).code] == []


@pytest.mark.parametrize("name", ["README.md", "docs/tour.md", "docs/concepts.md", "docs/which-memory.md"])
def test_a_page_shows_what_its_commands_print(name):
    os.environ["PATH"] = os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])
    sample_project.make(Path.cwd())
    if name != "docs/tour.md":
        shell("foldmem install claude-code --yes && foldmem hook claude-code < compacted.json")
    blocks = "".join(re.findall(r"(?s)```console\n(.*?)```", (ROOT / name).read_text(encoding="utf-8")))
    steps = [step.partition("\n") for step in re.split(r"(?m)^\$ ", blocks)[1:]]
    assert steps
    for line, _, shown in steps:
        pattern = ".*".join(map(re.escape, shown.strip().split("…")))
        printed = shell(line).strip()
        assert re.fullmatch(pattern, printed, re.DOTALL), printed


def shell(line):
    return subprocess.run(line, shell=True, input="", capture_output=True, encoding="utf-8", check=True).stdout


@pytest.mark.parametrize("name", reference.PAGES)
def test_a_generated_page_is_up_to_date(name):
    for framework in ("agents", "langchain") if name == "api.md" else ():
        pytest.importorskip(framework)
    assert (reference.DOCS / name).read_text(encoding="utf-8") == reference.PAGES[name](), "Run scripts/reference.py"


def test_the_index_lists_every_page():
    listed = re.findall(r"(?m)^- \[.*?\]\((.*?)\)", (ROOT / "docs/index.md").read_text(encoding="utf-8"))
    assert {page.name for page in PAGES} - {Path(link).name for link in listed} == {"README.md", "index.md"}


def test_the_readme_s_figures_are_the_benchmarks_held_out_ones():
    shown = re.findall(r"(?m)^\| (\w+) \| ([\d,]+) \| ([\d.]+)% \|", (ROOT / "README.md").read_text(encoding="utf-8"))
    page = (ROOT / "docs/benchmarks.md").read_text(encoding="utf-8")
    measured = re.findall(r"\| (\w+)-dev, ([\d,]+) \| foldmem \| \d+ held out \| ([\d.]+)", page)
    assert [(name.lower(), *rest) for name, *rest in shown] == measured != []


def test_every_setting_is_documented():
    page = (ROOT / "docs/settings.md").read_text(encoding="utf-8")
    assert [key for key in RULES if f"`{key}`" not in page] == []
