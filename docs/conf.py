"""Sphinx's settings for the manual as a site: python3 scripts/dev.py docs

The pages are plain Markdown that also reads well in the repository, so the menu is made from the lists in index.md.
"""

import re
from pathlib import Path

from sphinx.application import Sphinx

import foldmem

project = "foldmem"
release = foldmem.__version__
html_title = f"foldmem {release}"
html_theme = "furo"
html_show_copyright = False

extensions = ["myst_parser"]
root_doc = "docs/index"
include_patterns = ["docs/*.md", "CHANGELOG.md", "CONTRIBUTING.md"]
myst_heading_anchors = 4


def add_menu(_app: Sphinx, name: str, source: list[str]) -> None:
    """Give the index a hidden table of contents for each of its sections."""
    if name != root_doc:
        return
    for section in source[0].split("\n## ")[1:]:
        heading = section.partition("\n")[0]
        pages = "\n".join(re.findall(r"(?m)^- \[.*?\]\((.*?)\.md\)", section))
        source[0] += f"\n```{{toctree}}\n:hidden:\n:caption: {heading}\n\n{pages}\n```\n"


def add_front_page(app: Sphinx, _error: Exception | None) -> None:
    """Lead from the site's root to the index."""
    Path(app.outdir, "index.html").write_text(f'<meta http-equiv="refresh" content="0; url={root_doc}.html">')


def setup(app: Sphinx) -> None:
    app.connect("source-read", add_menu)
    app.connect("build-finished", add_front_page)
