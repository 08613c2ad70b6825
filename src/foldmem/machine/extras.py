"""Checking for foldmem's optional dependencies, and advising the command that adds them to this installation."""

import os
import sys
from collections.abc import Collection, Sequence
from importlib.util import find_spec

from foldmem.core.errors import FoldmemError

_MODULES = {
    "semantic": ("numpy", "onnxruntime", "tokenizers", "huggingface_hub"),
    "agent": ("pydantic_ai", "genai_prices", "prompt_toolkit", "markdownify"),
    "train": ("torch", "transformers", "peft", "filelock", "psutil"),
    "server": ("fastapi", "uvicorn", "jwt", "psycopg", "genai_prices"),
    "langchain": ("langchain", "langgraph"),
    "openai-agents": ("agents", "openai"),
    "pydantic-ai": ("pydantic_ai",),
}


def require(extra: str) -> None:
    """Raise FoldmemError, with a command that installs the extra, unless it is installed."""
    if _is_installed(extra):
        return
    if is_standalone():
        raise FoldmemError(
            f"this needs the {extra} extra, which the standalone executable lacks. "
            f"With Python or uv, in a clone of foldmem, run: sh scripts/install.sh --extras {extra}"
        )
    raise FoldmemError(f"this needs the {extra} extra. {_how_to_add(extra)}")


def require_permanent_install() -> None:
    """Raise FoldmemError if foldmem runs from a cache. Call this before writing its path into a config or a crontab."""
    if not is_in_a_cache():
        return
    installer = ["pipx", "install"] if _is_from_pipx() else ["uv", "tool", "install"]
    raise FoldmemError(
        "this foldmem runs from a cache, so what points to it would break when that is cleaned. "
        f"Install it first. {_advice(installer, _installed_extras())}"
    )


def is_standalone() -> bool:
    """Return whether this is the standalone executable, which has its own Python."""
    return hasattr(sys, "frozen")


def is_in_a_cache() -> bool:
    """Return whether foldmem runs from a temporary environment, as it does under `uvx` and `pipx run`."""
    from pathlib import Path

    if is_standalone():
        return False
    # Only the folders above the environment count, because uv tags every environment that it makes.
    return any(os.path.exists(folder / "CACHEDIR.TAG") for folder in Path(sys.prefix).resolve().parents)


def _how_to_add(extra: str) -> str:
    """Return advice that suits the tool with which foldmem was installed."""
    # pipx and uv's tools build a new environment, which has only the extras that are named.
    all_extras = {extra, *_installed_extras()}
    if is_in_a_cache():
        runner = ["pipx", "run", "--spec"] if _is_from_pipx() else ["uvx", "--from"]
        return _advice(runner, all_extras, then=["foldmem", *sys.argv[1:]])
    if _is_from_pipx():
        return _advice(["pipx", "install", "--force"], all_extras)
    if _environment_has("uv-receipt.toml"):
        return _advice(["uv", "tool", "install"], all_extras)
    if _metadata_file("INSTALLER") == "uv":  # Its environments have no pip.
        return _advice(["uv", "pip", "install", "--python", sys.executable], [extra])
    return _advice([sys.executable, "-m", "pip", "install"], [extra])


def _advice(installer: Sequence[str], extras: Collection[str], then: Sequence[str] = ()) -> str:
    """Return a sentence with the command that installs foldmem and these extras.

    The command never gives foldmem by its name alone, because on a package index that name may be someone else's.
    """
    bracketed = f"[{','.join(sorted(extras))}]" if extras else ""
    url = _source_url()
    if url:
        return "Run: " + _shell_line([*installer, f"foldmem{bracketed} @ {url}", *then])
    return "In a clone of foldmem, run: " + _shell_line([*installer, f".{bracketed}", *then])


def _shell_line(words: Sequence[str]) -> str:
    import shlex
    from subprocess import list2cmdline

    if os.name == "nt":
        return list2cmdline(words)
    return shlex.join(words)


def _source_url() -> str | None:
    """Return the URL that foldmem was installed from (PEP 610), if it can be installed from there again."""
    import json
    from urllib.parse import urlsplit
    from urllib.request import url2pathname

    origin = json.loads(_metadata_file("direct_url.json") or "{}")
    url: str = origin.get("url", "")
    is_gone = url.startswith("file:") and not os.path.exists(url2pathname(urlsplit(url).path))
    is_editable = origin.get("dir_info", {}).get("editable")
    if not url or is_gone or is_editable:
        return None

    repository = origin.get("vcs_info")
    if repository:
        url = url.replace("file:///", "file://localhost/")  # Older pips refuse a repository's URL that has no host.
        url = f"{repository['vcs']}+{url}"
        if repository.get("requested_revision"):
            url += f"@{repository['requested_revision']}"
    if origin.get("subdirectory"):
        url += f"#subdirectory={origin['subdirectory']}"
    return url


def _metadata_file(name: str) -> str:
    """Return the text of a file that the installer left in foldmem's dist-info folder, or ""."""
    from importlib.metadata import distributions

    for distribution in distributions(name="foldmem"):
        return (distribution.read_text(name) or "").strip()
    return ""


def _installed_extras() -> list[str]:
    return [extra for extra in _MODULES if _is_installed(extra)]


def _is_installed(extra: str) -> bool:
    return all(find_spec(module) for module in _MODULES[extra])


def _is_from_pipx() -> bool:
    return _environment_has("pipx_metadata.json")


def _environment_has(name: str) -> bool:
    return os.path.exists(os.path.join(sys.prefix, name))
