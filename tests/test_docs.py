import re
import subprocess
import sys
from pathlib import Path

import pytest

from foldmem.cli.main import MODULES
from foldmem.machine.settings import RULES

ROOT = Path(__file__).resolve().parent.parent
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("docs/*.md"))]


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


def test_every_command_and_setting_is_documented():
    commands, settings = ((ROOT / "docs" / name).read_text(encoding="utf-8") for name in ("cli.md", "settings.md"))
    assert [name for name in MODULES if f"`{name}" not in commands] == []
    assert [key for key in RULES if f"`{key}`" not in settings] == []
