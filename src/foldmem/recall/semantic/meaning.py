"""Filling the cache of vectors, and finding the passages nearest to a query."""

import re
from collections.abc import Collection, Sequence

import numpy

from foldmem.core.errors import FoldmemError
from foldmem.core.progress import Progress
from foldmem.machine.settings import Settings
from foldmem.recall import items
from foldmem.recall.passages import PASSAGE_BITS, keys_of, passages
from foldmem.recall.semantic.embedders import Vectors, embedder
from foldmem.store import vectors
from foldmem.store.database import chunks
from foldmem.store.open_namespace import OpenNamespace
from foldmem.store.terms import Index

NEAREST = 300
UNRELATED = 0.15  # The cosine of texts with nothing in common is about this, or higher in some models.


def fill(namespace: OpenNamespace, progress: Progress | None) -> int:
    """Embed the passages that have no vector yet, and return how many. It can be stopped and run again."""
    embed, count = embedder(namespace.settings, download=True), 0
    with namespace.read():
        done = {key >> PASSAGE_BITS for key in vectors.keys(namespace, namespace.settings.embedding_model)}
        waiting = [ref for ref in items.every(namespace) if ref not in done]
    for number, refs in enumerate(chunks(waiting, 256)):
        with namespace.read():
            texts = _texts(namespace, refs)
        made: dict[int, bytes] = {}
        for keys in chunks(sorted(texts, key=lambda key: len(texts[key])), 16):  # Like lengths need little padding.
            made.update(zip(keys, map(bytes, _bytes(embed([texts[key] for key in keys]))), strict=True))
        with namespace.write():
            current = _texts(namespace, refs)  # Some may have been erased meanwhile.
            vectors.put(
                namespace,
                namespace.settings.embedding_model,
                [(k, made[k]) for k in made if current.get(k) == texts[k]],
            )
        count += len(made)
        if progress:
            progress(number * 256 + len(refs), len(waiting))
    return count


def nearness(index: Index, query: str, speakers: Collection[str], settings: Settings) -> dict[int, float]:
    """By key, the nearest first: from 1 for that down to 0 for the last, which evens out the models' scales."""
    # A speaker's name would draw the query towards every greeting, and the ranker weighs it anyway.
    names = "|".join(re.escape(speaker) for speaker in sorted(speakers, key=len, reverse=True))
    subject = re.sub(rf"(?i)\b(?:{names})(?:['’]s)?\b", "", query[:4_000]).strip()
    wanted = embedder(settings, download=False)([subject or query[:4_000]])[0]
    best: list[tuple[float, int]] = []
    for batch in vectors.batches(index.db, index.namespaces, settings.embedding_model):
        if any(len(vector) != len(wanted) for _, vector in batch):
            raise FoldmemError("the vectors are another model's. Run: foldmem repair, then: foldmem index --semantic")
        stored = numpy.frombuffer(b"".join(vector for _, vector in batch), numpy.int8).reshape(len(batch), -1)
        matrix = stored.astype(numpy.float32)
        cosines = matrix @ wanted / numpy.linalg.norm(matrix, axis=1).clip(1)
        best += [(float(cosines[at]), batch[at][0]) for at in numpy.argsort(-cosines)[:NEAREST]]
    best = sorted(best, reverse=True)[:NEAREST]
    floor = best[-1][0] if len(best) == NEAREST else 0
    return {key: (cosine - floor) / (best[0][0] - floor) for cosine, key in best if cosine > max(floor, UNRELATED)}


def _texts(namespace: OpenNamespace, refs: Sequence[int]) -> dict[int, str]:
    return {
        key: f"{item.title}: {passage}" if item.title else passage
        for ref, item in items.load(namespace, refs).items()
        for key, passage in zip(keys_of(ref), passages(item.text), strict=False)
        if passage.strip()
    }


def _bytes(found: Vectors) -> Vectors:
    """One byte a dimension, which is a quarter of the size and ranks the same."""
    scaled: Vectors = (found * 127 / abs(found).max(axis=1, keepdims=True).clip(1e-9)).round().astype(numpy.int8)
    return scaled
