"""Merging a bundle that a peer sent."""

from collections.abc import Iterator
from contextlib import contextmanager

from foldmem.formats.bundles import Bundle
from foldmem.merge.apply import apply, prepare
from foldmem.merge.result import Merged
from foldmem.store.open_namespace import OpenNamespace
from foldmem.sync.identity import adopt


def take(namespace: OpenNamespace, bundle: Bundle) -> Merged:
    """Merge the whole bundle or none of it. Raise `MissingTurn` if it builds on a bundle that has not come."""
    with taking(namespace, bundle) as merged:
        return merged


@contextmanager
def taking(namespace: OpenNamespace, bundle: Bundle) -> Iterator[Merged]:
    """Merge the bundle, and run the block in the same transaction, so that it can record that the bundle came."""
    prepared = prepare(namespace, bundle.records)
    with namespace.write():
        adopt(namespace, bundle.source)
        yield apply(namespace, prepared, bundle.known_facts)
