"""Importing an export and syncing give the same store, whatever the two stores have been through."""

import json
import os
import re
import sqlite3
import tempfile
from contextlib import ExitStack, closing, suppress
from datetime import UTC, datetime
from itertools import count
from pathlib import Path
from unittest import mock

from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from sync.histories import WRITES, act, contents, texts, views

import foldmem
from foldmem.transfer import import_files

TRANSFER = st.just(("transfer",))
STEPS = st.lists(st.tuples(st.integers(0, 1), st.one_of(*WRITES, TRANSFER, TRANSFER)), min_size=15, max_size=40)
RANDOM = settings(max_examples=int(os.environ.get("EXAMPLES", 15)), phases=[Phase.generate], deadline=None)


class Stores:
    """Two stores in a temporary folder, and copies of them."""

    def __init__(self, stack):
        self.stack = stack
        self.root = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        self.numbers = count()
        self.pair = [self.open(self.new_path()), self.open(self.new_path())]
        for store in self.pair:
            store.note("both have a namespace")

    def new_path(self):
        return self.root / f"{next(self.numbers)}.db"

    def open(self, path):
        store = self.stack.enter_context(foldmem.open(path, "shop"))
        store._namespace.db.run("PRAGMA synchronous = OFF")
        return store

    def copy(self, store):
        path = self.new_path()
        with closing(sqlite3.connect(store._namespace.db.path)) as source, closing(sqlite3.connect(path)) as target:
            source.backup(target)
        return self.open(path)

    def export(self, store):
        path = self.new_path().with_suffix(".jsonl")
        store.export(path)
        return path

    def send_by_sync(self, sender, receiver):
        folder = self.new_path().with_suffix("")
        self.copy(sender).sync(folder)
        assert receiver.sync(folder)[0].problems == []

    def transfers(self, steps):
        """Apply the steps, and yield the sender and the receiver of each transfer, which ends them too."""
        for who, step in [*steps, (0, ("transfer",)), (1, ("transfer",))]:
            if step == ("transfer",):
                yield self.pair[who], self.pair[1 - who]
            else:
                with suppress(foldmem.NotFound, foldmem.BadInput):
                    act(self.pair[who], self.root, step)


def without_times_since(start, memory):
    """A merge stamps what it erases with the time, which differs between two runs."""

    def earlier_or_now(found):
        return found[0] if datetime.fromisoformat(found[0]) < start else "now"

    return sorted(re.sub(r"\d{4}-\d\d-\d\dT[\d:.]+(?:Z|\+00:00)", earlier_or_now, line) for line in contents(memory))


@RANDOM
@given(STEPS)
def test_an_import_that_applies_erasures_gives_the_store_that_a_sync_does(steps):
    with ExitStack() as stack:
        stores = Stores(stack)
        for sender, receiver in stores.transfers(steps):
            start = datetime.now(UTC)
            synced = stores.copy(receiver)
            stores.send_by_sync(sender, synced)
            receiver.ingest(stores.export(sender), apply_erasures=True)

            assert without_times_since(start, receiver) == without_times_since(start, synced)
            assert views(receiver) == views(synced)
            assert receiver.wake() == synced.wake()


@RANDOM
@given(STEPS, st.sampled_from([1, 2_000]))
def test_the_size_of_an_import_s_batches_changes_no_text_head_or_fact(steps, batch_bytes):
    def outcome(memory):
        heads = {(info.name, info.head, info.state) for info in memory.sessions()}
        return texts(memory), heads, {fact.id for fact in memory.facts()}, views(memory)

    with ExitStack() as stack:
        stores = Stores(stack)
        for sender, receiver in stores.transfers(steps):
            export = stores.export(sender)
            in_pieces = stores.copy(receiver)
            with mock.patch.object(import_files, "BATCH_BYTES", batch_bytes):
                in_pieces.ingest(export, apply_erasures=True)
            receiver.ingest(export, apply_erasures=True)

            assert outcome(in_pieces) == outcome(receiver)


@RANDOM
@given(STEPS)
def test_a_plain_import_erases_nothing_here_and_passes_on_no_erasure_of_what_it_kept(steps):
    def words(memory):
        """Each text that the store holds. A pin loses its text by being unpinned, which is no erasure."""
        found = set()
        for record in map(json.loads, contents(memory)):
            text = record.get("text") or record.get("goal") or record.get("reason")
            if text and text != "[erased]" and record.get("type") != "pin":
                found.add((record.get("id") or record["name"], text))
        return found

    with ExitStack() as stack:
        stores = Stores(stack)
        for sender, receiver in stores.transfers(steps):
            before = words(receiver)
            third = stores.copy(receiver)
            receiver.ingest(stores.export(sender))
            assert before <= words(receiver)

            stores.send_by_sync(receiver, third)
            assert before <= words(third)
