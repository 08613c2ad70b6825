from contextlib import ExitStack

import pytest

import foldmem


@pytest.fixture
def machine(tmp_path):
    """Opens the namespace `shop` in a store of that machine's own."""
    with ExitStack() as stack:
        yield lambda name, namespace="shop": stack.enter_context(foldmem.open(tmp_path / f"{name}.db", namespace))


@pytest.fixture
def a(machine):
    return machine("a")


@pytest.fixture
def b(machine, store):
    """Where a test is run on both stores, this is the one on PostgreSQL."""
    if store == "sqlite":
        yield machine("b")
    else:
        with foldmem.open(namespace="shop") as opened:
            yield opened


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "shared"


@pytest.fixture
def meet(a, b, folder):
    """Both sync, until each has heard the other. Returns the reports."""
    return lambda: [report for each in (a, b, a, b) for report in each.sync(folder)]
