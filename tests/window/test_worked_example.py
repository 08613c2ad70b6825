"""The numbers of the worked example in docs/window.md are those that the code gives."""

import re
from pathlib import Path

from foldmem.window import plan

PAGE = Path(__file__).resolve().parents[2] / "docs" / "window.md"
STAGES = ("evict_excess_unfolded", "clip_expendable_turns", "evict_down_to")


def test_the_worked_example_has_the_numbers_of_a_real_run(monkeypatch):
    example = PAGE.read_text(encoding="utf-8").partition("## A worked example")[2].partition("\n## ")[0]
    after_stages = []

    def record(stage):
        def recorded(planner, *arguments):
            result = stage(planner, *arguments)
            after_stages.append(planner.tokens)
            return result

        return recorded

    for name in STAGES:
        monkeypatch.setattr(plan._Planner, name, record(getattr(plan._Planner, name)))
    names = {}
    exec(re.search(r"(?s)```python\n(.*?)```", example)[1], names)
    window = names["window"]

    _, *in_table = re.findall(r"(?m)\| ([\d,]+) \|$", example)
    assert in_table == [f"{tokens:,}" for tokens in (*after_stages, window.tokens)]
    first, second, third = re.findall(r"turns (\d+-\d+)", window.parts[0].text)
    assert f"turns {first}, {second} and {third}," in example
