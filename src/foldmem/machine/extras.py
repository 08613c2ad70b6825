"""Saying how to install an optional part that is missing."""

from importlib.util import find_spec

from foldmem.core.errors import FoldmemError

_MODULES = {
    "semantic": ("numpy", "onnxruntime", "tokenizers", "huggingface_hub"),
    "agent": ("pydantic_ai", "genai_prices", "prompt_toolkit", "markdownify"),
    "train": ("torch", "transformers", "peft", "filelock", "psutil"),
    "server": ("fastapi", "uvicorn", "jwt", "psycopg"),
}


def require(extra: str) -> None:
    if not all(map(find_spec, _MODULES[extra])):
        raise FoldmemError(f"this needs the {extra} extra. In foldmem's folder, run: pip install '.[{extra}]'")
