"""Merging a bundle that a peer sent."""

from collections.abc import Iterator
from contextlib import contextmanager

from foldmem.formats.bundles import Bundle
from foldmem.merge.apply import apply, prepare
from foldmem.merge.result import Merged
from foldmem.merge.slices import in_slices
from foldmem.store.open_namespace import OpenNamespace
from foldmem.sync.identity import adopt


def take(namespace: OpenNamespace, bundle: Bundle) -> Merged:
    """Merge the bundle, as `taking` does, and return what that did."""
    with taking(namespace, bundle) as merged:
        return merged


@contextmanager
def taking(namespace: OpenNamespace, bundle: Bundle) -> Iterator[Merged]:
    """Merge the bundle in short transactions, and run the block in the last, so that it can record that it came.

    Raise `MissingTurn`, and merge nothing, if it builds on a bundle that has not come.
    """
    *earlier, last = in_slices(namespace, bundle.records)
    merged = Merged()
    for records in earlier:
        merged.extend(apply(namespace, prepare(namespace, records), bundle.known_facts))
    prepared = prepare(namespace, last)
    with namespace.write():
        adopt(namespace, bundle.source)
        merged.extend(apply(namespace, prepared, bundle.known_facts))
        yield merged
