"""Folding inside opencode 2 and Pi, held to the same test as the other hosts. See run.sh."""

import json

import pytest
from e2e import test_folding
from e2e.long_tasks import LIMIT, Limited
from e2e.more_drivers import Opencode2, Pi
from e2e.test_folding import folding  # noqa: F401
from scripted.rules import chat


class LimitedOpencode2(Limited, Opencode2):
    rules = chat
    unfold_call = r'tools.foldmem.unfold\(\{handle: "HANDLE"\}\)'

    def configure(self, url):
        variables = super().configure(url)
        limit = {"provider": {"scripted": {"models": {"model": {"limit": {"context": LIMIT, "output": 16_000}}}}}}
        return variables | {"OPENCODE_CONFIG_CONTENT": json.dumps(limit)}

    def unfold_first_output(self, found):
        yield self.wait()
        yield from super().unfold_first_output(found)


class LimitedPi(Limited, Pi):
    rules = chat
    unfold_call = r'mcp__foldmem__unfold with \{"handle": "HANDLE"\}'
    context_size = LIMIT


@pytest.mark.parametrize("driver", [LimitedOpencode2, LimitedPi], ids=lambda driver: driver.__name__)
def test_one_turn_runs_to_five_times_the_limit(driver, folding, foldmem, memory):  # noqa: F811
    test_folding.test_one_turn_runs_to_five_times_the_limit_and_its_start_unfolds(driver, folding, foldmem, memory)
