import re
import subprocess
import sys
from itertools import pairwise

import pytest
from apps import shop_models

import foldmem

BUDGET = 4_000
FRAMEWORKS = ["openai_agents", "pydantic_ai", "langchain"]
FIRST_ORDER = "\n".join(f"order 1, day {day}: scanned at depot {day}" for day in range(1, 60))


def handles(texts):
    return re.findall(r"(?:fold|turn)_[0-9a-f]+", "".join(texts))


@pytest.mark.parametrize("framework", [*FRAMEWORKS, "bare_client"])
def test_an_example_runs_to_ten_times_its_budget_and_unfolds_its_first_result_after_a_restart(framework):
    script = shop_models.Script()
    ask = shop_models.example(framework, script)
    for number in range(1, 71):
        assert ask(f"Where is order {number}?").endswith(f"scanned at depot {number * 59}")

    with foldmem.open(user="alice") as memory:
        session = memory.session("chat-1")
        assert session.info.tokens > 10 * BUDGET
        assert [turn.role for turn in session.turns()] == ["user", "assistant", "tool", "assistant"] * 70
        assert session.checkpoints() == []
    assert max(len("".join(texts)) for texts in script.requests) // 4 <= BUDGET
    assert FIRST_ORDER not in "\n".join(script.requests[-1])
    for earlier, later in pairwise(script.requests):
        has_folded = handles(later) != handles(earlier)
        assert has_folded or later[: len(earlier)] == earlier

    command = [sys.executable, shop_models.__file__, framework, "Quote the first order."]
    assert f">\n{FIRST_ORDER}\n</foldmem-" in subprocess.run(command, text=True, capture_output=True, check=True).stdout


@pytest.mark.parametrize("framework", FRAMEWORKS)
def test_memory_costs_an_example_three_lines_at_most(framework):
    lines = (shop_models.EXAMPLES / f"{framework}_shop.py").read_text(encoding="utf-8").splitlines()
    ours = [line for line in lines if "foldmem" in line.lower() or "session.tools" in line]
    assert ours == [line for line in lines if line.endswith("# memory")]
    assert len(ours) <= 3
