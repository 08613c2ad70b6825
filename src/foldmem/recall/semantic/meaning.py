"""Storing a vector for each passage, and finding the passages nearest in meaning to a query."""

import re
from collections.abc import Collection, Mapping, Sequence

import numpy

from foldmem.core.errors import FoldmemError
from foldmem.core.progress import Progress
from foldmem.machine.settings import Settings
from foldmem.recall import items
from foldmem.recall.passages import Key, Ref, key_of, passages, ref_of_key
from foldmem.recall.semantic.embedders import MIN_DIVISOR, Embedder, Vectors, embedder
from foldmem.store import vectors
from foldmem.store.database import batched
from foldmem.store.open_namespace import OpenNamespace
from foldmem.store.terms import Index

ITEMS_PER_WRITE = 256
TEXTS_PER_CALL = 16
MAX_QUERY_CHARS = 4_000
MAX_SIMILAR = 300
UNRELATED_COSINE = 0.15  # Texts with nothing in common come to about this, or higher in some models.
INT8_MAX = 127


def embed_missing(namespace: OpenNamespace, progress: Progress | None) -> int:
    """Embed the passages that have no vector yet, and return how many. It can be stopped and run again."""
    model = namespace.settings.embedding_model
    embed = embedder(namespace.settings, download=True)
    with namespace.read():
        embedded = {ref_of_key(Key(key)) for key in vectors.keys(namespace, model)}
        waiting = [ref for ref in items.all_refs(namespace) if ref not in embedded]

    passage_count = 0
    items_done = 0
    for refs in batched(waiting, ITEMS_PER_WRITE):
        with namespace.read():
            texts = _passage_texts(namespace, refs)
        new_vectors = _embed_all(embed, texts)
        with namespace.write():
            texts_now = _passage_texts(namespace, refs)  # Some may have been erased meanwhile.
            unchanged = [(key, vector) for key, vector in new_vectors.items() if texts_now.get(key) == texts[key]]
            vectors.put(namespace, model, unchanged)
        passage_count += len(new_vectors)
        items_done += len(refs)
        if progress:
            progress(items_done, len(waiting))
    return passage_count


def similar_passages(index: Index, query: str, speakers: Collection[str], settings: Settings) -> dict[Key, float]:
    """Return the similarity of the passages nearest to the query, the nearest first.

    It runs from 1 for the nearest down to 0 for the last, which evens out the scales of different models.
    """
    query = query[:MAX_QUERY_CHARS]
    subject = _without_names(query, speakers) or query
    [query_vector] = embedder(settings, download=False)([subject])
    nearest = _nearest(index, query_vector, settings.embedding_model)
    if not nearest:
        return {}

    highest, _ = nearest[0]
    lowest = 0.0
    if len(nearest) == MAX_SIMILAR:
        lowest, _ = nearest[-1]
    similarity = {}
    for cosine, key in nearest:
        if cosine > max(lowest, UNRELATED_COSINE):
            similarity[key] = (cosine - lowest) / (highest - lowest)
    return similarity


def _without_names(query: str, speakers: Collection[str]) -> str:
    """Remove the speakers' names. One would draw the query towards every greeting, and ranking weighs it anyway."""
    longest_first = sorted(speakers, key=len, reverse=True)
    any_name = "|".join(map(re.escape, longest_first))
    return re.sub(rf"(?i)\b(?:{any_name})(?:['’]s)?\b", "", query).strip()


def _nearest(index: Index, query_vector: Vectors, model: str) -> list[tuple[float, Key]]:
    """Compare the query with every stored vector, and return the highest cosines with their passages."""
    nearest = []
    for batch in vectors.batches(index.db, index.namespaces, model):
        keys = [key for key, _ in batch]
        stored = [vector for _, vector in batch]
        if any(len(vector) != len(query_vector) for vector in stored):
            raise FoldmemError("the vectors are another model's. Run: foldmem repair, then: foldmem index --semantic")
        matrix = numpy.frombuffer(b"".join(stored), numpy.int8).reshape(len(stored), -1).astype(numpy.float32)
        cosines = matrix @ query_vector / numpy.linalg.norm(matrix, axis=1).clip(1)
        for row in numpy.argsort(-cosines)[:MAX_SIMILAR]:
            nearest.append((float(cosines[row]), Key(keys[row])))
    return sorted(nearest, reverse=True)[:MAX_SIMILAR]


def _passage_texts(namespace: OpenNamespace, refs: Sequence[Ref]) -> dict[Key, str]:
    """Return the text to embed for each passage of these items that is not blank."""
    texts = {}
    for ref, item in items.load(namespace, refs, as_indexed=True).items():
        prefix = f"{item.title}: " if item.title else ""
        for number, passage in enumerate(passages(item.text)):
            if passage.strip():
                texts[key_of(ref, number)] = prefix + passage
    return texts


def _embed_all(embed: Embedder, texts: Mapping[Key, str]) -> dict[Key, bytes]:
    """Return each text's vector in its stored form."""
    by_length = sorted(texts, key=lambda key: len(texts[key]))  # Texts of like length need little padding.
    stored: dict[Key, bytes] = {}
    for keys in batched(by_length, TEXTS_PER_CALL):
        batch = embed([texts[key] for key in keys])
        stored.update(zip(keys, _quantised(batch), strict=True))
    return stored


def _quantised(batch: Vectors) -> list[bytes]:
    """Return each vector with one byte for a dimension, which is a quarter of the size and ranks the same."""
    largest = abs(batch).max(axis=1, keepdims=True).clip(MIN_DIVISOR)
    scaled = (batch * INT8_MAX / largest).round().astype(numpy.int8)
    return [bytes(vector) for vector in scaled]
