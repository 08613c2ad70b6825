"""From texts to vectors: with an ONNX model on this machine, or an OpenAI-compatible endpoint."""

import json
import os
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from http.client import HTTPException
from urllib.request import Request, urlopen

import numpy
from numpy.typing import NDArray

from foldmem.core.errors import FoldmemError
from foldmem.core.text import one_line, well_formed
from foldmem.machine.settings import Settings

Vectors = NDArray[numpy.float32]
Embedder = Callable[[Sequence[str]], Vectors]

MOST_TOKENS = 256
KEY_VARIABLE = "FOLDMEM_EMBEDDING_KEY"


def embedder(settings: Settings, *, download: bool) -> Embedder:
    """Its vectors have length 1."""
    model, url = settings.embedding_model, settings.embedding_url
    raw = partial(_ask, url, model) if url else _local(model, download)

    def embed(texts: Sequence[str]) -> Vectors:
        vectors = raw([well_formed(text) for text in texts])
        lengths: Vectors = numpy.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-9)
        return vectors / lengths

    return embed


def _ask(url: str, model: str, texts: Sequence[str]) -> Vectors:
    try:
        body = json.dumps({"model": model, "input": texts}).encode()
        request = Request(f"{url.rstrip('/').removesuffix('/embeddings')}/embeddings", body)
        request.add_header("Content-Type", "application/json")
        if key := os.environ.get(KEY_VARIABLE, "").strip():
            request.add_unredirected_header("Authorization", f"Bearer {key}")
        with urlopen(request, timeout=10 + 2 * len(texts)) as response:
            by_index = {item["index"]: item["embedding"] for item in json.load(response)["data"]}
        return numpy.array([by_index[index] for index in range(len(texts))], numpy.float32).reshape(len(texts), -1)
    except (OSError, HTTPException, ValueError, LookupError, TypeError) as error:
        raise FoldmemError(
            f"no embeddings came from embedding_url ({one_line(str(error), 120)}). "
            f"Check that setting, embedding_model and {KEY_VARIABLE}."
        ) from None


@lru_cache(2)
def _local(model: str, download: bool) -> Embedder:
    from onnxruntime import InferenceSession
    from tokenizers import Tokenizer

    weights, vocabulary = _file(model, "onnx/model.onnx", download), _file(model, "tokenizer.json", download)
    try:
        session = InferenceSession(weights, providers=["CPUExecutionProvider"])
        tokenizer = Tokenizer.from_file(vocabulary)
    except Exception as error:  # Neither library's errors have a narrower base.
        raise FoldmemError(f"cannot load {model} ({one_line(str(error), 160)}). Check embedding_model.") from None
    tokenizer.enable_truncation(MOST_TOKENS)
    tokenizer.enable_padding()

    def embed(texts: Sequence[str]) -> Vectors:
        encoded = tokenizer.encode_batch(list(texts))
        ids, mask = numpy.array([e.ids for e in encoded]), numpy.array([e.attention_mask for e in encoded])
        given = {"input_ids": ids, "attention_mask": mask, "token_type_ids": numpy.zeros_like(ids)}
        states = session.run(None, {wanted.name: given[wanted.name] for wanted in session.get_inputs()})[0]
        return numpy.asarray((states * mask[..., None]).sum(axis=1), numpy.float32)

    return embed


def _file(model: str, name: str, download: bool) -> str:
    """The model is a folder, or the name of one on Hugging Face."""
    if os.path.isfile(path := os.path.join(os.path.expanduser(model), name)):
        return path
    from huggingface_hub import hf_hub_download

    try:
        return hf_hub_download(model, name, local_files_only=not download)
    except (OSError, ValueError) as error:
        remedy = "Check embedding_model and the network." if download else "Run: foldmem index --semantic"
        raise FoldmemError(f"cannot get {name} of {model} ({type(error).__name__}). {remedy}") from None
