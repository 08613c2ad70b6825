"""The numbers of the worked example in docs/window.md are those that the code gives."""

import re
from pathlib import Path

from foldmem.window.contents import Contents

PAGE = Path(__file__).resolve().parents[2] / "docs" / "window.md"


def test_the_worked_example_has_the_numbers_of_a_real_run(monkeypatch):
    example = PAGE.read_text(encoding="utf-8").partition("## A worked example")[2].partition("\n## ")[0]
    clip = Contents.clip
    sizes_before, clipped = [], []

    def recorded_clip(contents, step, turns, chars):
        sizes_before.append(contents.tokens)
        clipped.append(turns[0].number)
        clip(contents, step, turns, chars)

    monkeypatch.setattr(Contents, "clip", recorded_clip)
    names = {}
    exec(re.search(r"(?s)```python\n(.*?)```", example)[1], names)
    window = names["window"]

    assert clipped == [9, 13, 17, 21, 25, 5]
    in_table = re.findall(r"(?m)\| ([\d,]+) \|$", example)
    assert in_table == [f"{tokens:,}" for tokens in (sizes_before[0], sizes_before[-1], window.tokens)]
    assert window.messages[2]["content"] == "total = sum(lines)\n" * 150
