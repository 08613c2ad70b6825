"""Turning texts into vectors, with an ONNX model on this machine or with an OpenAI-compatible endpoint."""

import os
from collections.abc import Callable, Sequence
from functools import cache, lru_cache, partial
from typing import TYPE_CHECKING

import numpy
from numpy.typing import NDArray

from foldmem.core.errors import FoldmemError
from foldmem.core.text import one_line, well_formed
from foldmem.machine.settings import Settings

if TYPE_CHECKING:
    from ssl import SSLContext

Vectors = NDArray[numpy.float32]  # One row for each text.
Embedder = Callable[[Sequence[str]], Vectors]

KEY_VARIABLE = "FOLDMEM_EMBEDDING_KEY"
MAX_TOKENS = 256  # The local model reads no more of a text.
BASE_TIMEOUT_SECONDS = 10
TIMEOUT_SECONDS_PER_TEXT = 2
MIN_DIVISOR = 1e-9  # So that a vector of zeros can be scaled.


def embedder(settings: Settings, *, download: bool) -> Embedder:
    """Return a function from texts to vectors of length 1. With `download`, a missing local model is fetched."""
    embed: Embedder
    if settings.embedding_url:
        embed = partial(_embed_remotely, settings.embedding_url, settings.embedding_model)
    else:
        embed = _local_embedder(settings.embedding_model, download)

    def embed_normalised(texts: Sequence[str]) -> Vectors:
        vectors = embed([well_formed(text) for text in texts])
        lengths: Vectors = numpy.linalg.norm(vectors, axis=1, keepdims=True).clip(MIN_DIVISOR)
        return vectors / lengths

    return embed_normalised


def _embed_remotely(url: str, model: str, texts: Sequence[str]) -> Vectors:
    """Ask the endpoint for the vectors. A redirect is an error, so the key and the texts go nowhere else."""
    import httpx2

    endpoint = url.rstrip("/").removesuffix("/embeddings") + "/embeddings"
    headers = {}
    key = os.environ.get(KEY_VARIABLE, "").strip()
    if key:
        headers["Authorization"] = f"Bearer {key}"
    timeout = BASE_TIMEOUT_SECONDS + TIMEOUT_SECONDS_PER_TEXT * len(texts)
    body = {"model": model, "input": texts}

    try:
        response = httpx2.post(endpoint, json=body, headers=headers, timeout=timeout, verify=_tls_context())
    except (httpx2.HTTPError, httpx2.InvalidURL, OSError, ValueError, ImportError) as error:
        # An ImportError means that the environment names a SOCKS proxy, which needs a package that we lack.
        raise _endpoint_error(str(error)) from None
    if not response.is_success:
        raise _endpoint_error(f"HTTP Error {response.status_code}: {response.reason_phrase}")

    try:
        by_index = {item["index"]: item["embedding"] for item in response.json()["data"]}
        in_order = [by_index[index] for index in range(len(texts))]
        return numpy.array(in_order, numpy.float32).reshape(len(texts), -1)
    except (ValueError, LookupError, TypeError) as error:
        raise _endpoint_error(str(error)) from None


@cache
def _tls_context() -> "SSLContext":
    """Load the trusted certificates once. That takes longer than a request to an endpoint on this machine."""
    import httpx2

    return httpx2.create_ssl_context()


def _endpoint_error(cause: str) -> FoldmemError:
    return FoldmemError(
        f"no embeddings came from embedding_url ({one_line(cause, 120)}). "
        f"Check that setting, embedding_model and {KEY_VARIABLE}."
    )


@lru_cache(2)
def _local_embedder(model: str, download: bool) -> Embedder:
    """Load the model, and return a function that sums its states over each text's tokens."""
    from onnxruntime import InferenceSession
    from tokenizers import Tokenizer

    weights_path = _model_file(model, "onnx/model.onnx", download)
    tokenizer_path = _model_file(model, "tokenizer.json", download)
    try:
        session = InferenceSession(weights_path, providers=["CPUExecutionProvider"])
        tokenizer = Tokenizer.from_file(tokenizer_path)
    except Exception as error:  # Neither library's errors have a narrower base.
        raise FoldmemError(f"cannot load {model} ({one_line(str(error), 160)}). Check embedding_model.") from None
    tokenizer.enable_truncation(MAX_TOKENS)
    tokenizer.enable_padding()

    def embed(texts: Sequence[str]) -> Vectors:
        encodings = tokenizer.encode_batch(list(texts))
        ids = numpy.array([encoding.ids for encoding in encodings])
        mask = numpy.array([encoding.attention_mask for encoding in encodings])
        available = {"input_ids": ids, "attention_mask": mask, "token_type_ids": numpy.zeros_like(ids)}
        inputs = {wanted.name: available[wanted.name] for wanted in session.get_inputs()}
        states = session.run(None, inputs)[0]
        without_padding = states * mask[..., None]
        return numpy.asarray(without_padding.sum(axis=1), numpy.float32)

    return embed


def _model_file(model: str, name: str, download: bool) -> str:
    """Return the path of one of the model's files. The model is a folder, or a repository on Hugging Face."""
    path = os.path.join(os.path.expanduser(model), name)
    if os.path.isfile(path):
        return path
    from huggingface_hub import hf_hub_download

    try:
        return hf_hub_download(model, name, local_files_only=not download)
    except (OSError, ValueError) as error:
        remedy = "Check embedding_model and the network." if download else "Run: foldmem index --semantic"
        raise FoldmemError(f"cannot get {name} of {model} ({type(error).__name__}). {remedy}") from None
