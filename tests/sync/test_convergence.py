"""Three stores, random writes, erasures and syncs."""

import gzip
import json
import os
import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path

from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from sync.histories import SYNCS, WRITES, act, contents, texts, views

import foldmem

STEP = st.one_of(*WRITES, *SYNCS)


def settle(stores, root):
    for _ in range(6):
        reports = [report for store in stores for report in store.sync(root / "hub") + store.sync()]
        if not any(report.sent or report.received or report.problems for report in reports):
            return
    raise AssertionError(f"it does not settle: {reports}")


def bundled(root):
    return b"".join(gzip.decompress(path.read_bytes()) for path in root.glob("*/*/*.bundle"))


@settings(max_examples=int(os.environ.get("EXAMPLES", 15)), phases=[Phase.generate])
@given(st.lists(st.tuples(st.integers(0, 2), STEP), min_size=15, max_size=45), st.permutations(range(3)))
def test_three_stores_end_equal(steps, order):
    with ExitStack() as stack:
        root = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        stores = [stack.enter_context(foldmem.open(root / f"{n}.db", "shop")) for n in range(3)]
        for store in stores:
            store._namespace.db.run("PRAGMA synchronous = OFF")
        for who, step in steps:
            with suppress(foldmem.NotFound, foldmem.BadInput):
                act(stores[who], root, step)
        before = set().union(*map(texts, stores))

        settle([stores[n] for n in order], root)
        differences = [set(contents(store)) ^ set(contents(stores[0])) for store in stores]
        assert not any(differences), differences
        assert views(stores[0]) == views(stores[1]) == views(stores[2])
        after = dict(texts(stores[0]))
        assert {item for item, _ in before} <= after.keys()
        erased = {item for item, text in before if text == "[erased]"}
        assert all(after[item] == "[erased]" for item in erased)
        sent = map(json.loads, bundled(root).splitlines())
        assert all(each["text"] == "[erased]" for each in sent if each.get("id") in erased)
        keys = [fact.key for fact in stores[0].facts() if fact.key]
        assert len(keys) == len(set(keys))

        stores[0].erase(matching="bison")
        settle(stores, root)
        assert b"bison" not in bundled(root) + b"".join(path.read_bytes() for path in root.glob("?.db*"))
