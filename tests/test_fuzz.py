"""A few rounds of scripts/fuzz.py, which always gives the same input for the same number."""

from random import Random

import fuzz
import pytest

import foldmem

pytestmark = pytest.mark.sqlite

ROUNDS = {"transcript": 20, "export": 10, "bundle": 10}


@pytest.mark.parametrize("target", fuzz.TARGETS)
def test_spoiled_input_is_refused_or_leaves_a_store_that_works(target):
    taken = [fuzz.attempt(target, number) for number in range(ROUNDS.get(target, 3))]
    assert any(taken)


@pytest.mark.parametrize("seed", fuzz.SEEDS, ids=lambda seed: seed.name)
def test_each_seed_imports_as_it_stands(monkeypatch, seed):
    for spoiler in ("of_value", "of_text"):
        monkeypatch.setattr(fuzz.mutation, spoiler, lambda _, given: given)
    with foldmem.open(namespace="shop") as memory:
        fuzz.transcript(Random(0), memory, [seed])
        assert "Fix the cart." in memory.search("fix cart", role="user")[0].text
