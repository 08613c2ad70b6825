"""How foldmem was installed, and so what command would add an optional part that is missing."""

import os
import sys
from importlib.util import find_spec

from foldmem.core.errors import FoldmemError

_MODULES = {
    "semantic": ("numpy", "onnxruntime", "tokenizers", "huggingface_hub"),
    "agent": ("pydantic_ai", "genai_prices", "prompt_toolkit", "markdownify"),
    "train": ("torch", "transformers", "peft", "filelock", "psutil"),
    "server": ("fastapi", "uvicorn", "jwt", "psycopg", "genai_prices"),
}


def require(extra: str) -> None:
    if _has(extra):
        return
    if is_standalone():
        raise FoldmemError(
            f"this needs the {extra} extra, which the standalone executable lacks. "
            f"With Python or uv, in a clone of foldmem, run: sh scripts/install.sh --extras {extra}"
        )
    if is_in_a_cache():
        runner = ["pipx", "run", "--spec"] if _is_marked("pipx_metadata.json") else ["uvx", "--from"]
        advice = _advice(runner, extra, then=["foldmem", *sys.argv[1:]])
    elif _is_marked("pipx_metadata.json"):
        advice = _advice(["pipx", "install", "--force"], extra)
    elif _is_marked("uv-receipt.toml"):
        advice = _advice(["uv", "tool", "install"], extra)
    elif _recorded("INSTALLER") == "uv":  # Its environments have no pip.
        advice = _advice(["uv", "pip", "install", "--python", sys.executable], extra, is_additive=True)
    else:
        advice = _advice([sys.executable, "-m", "pip", "install"], extra, is_additive=True)
    raise FoldmemError(f"this needs the {extra} extra. {advice}")


def require_lasting() -> None:
    """For whatever writes foldmem's path down, to be run another day."""
    if is_in_a_cache():
        installer = ["pipx", "install"] if _is_marked("pipx_metadata.json") else ["uv", "tool", "install"]
        raise FoldmemError(
            "this foldmem runs from a cache, so what points to it would break when that is cleaned. "
            f"Install it first. {_advice(installer)}"
        )


def is_standalone() -> bool:
    return hasattr(sys, "frozen")


def is_in_a_cache() -> bool:
    """As under uvx and `pipx run`. Only folders above count: uv also tags every environment that it makes."""
    from pathlib import Path

    return not is_standalone() and any(os.path.exists(up / "CACHEDIR.TAG") for up in Path(sys.prefix).resolve().parents)


def _advice(installer: list[str], *extras: str, then: list[str] | None = None, is_additive: bool = False) -> str:
    """Never by name alone: on a package index, that may be someone else's."""
    import shlex
    from subprocess import list2cmdline

    kept = [] if is_additive else filter(_has, _MODULES)
    wanted = f"[{names}]" if (names := ",".join(sorted({*extras, *kept}))) else ""
    source = _source()
    words = [*installer, f"foldmem{wanted} @ {source}" if source else f".{wanted}", *(then or ())]
    line = list2cmdline(words) if os.name == "nt" else shlex.join(words)
    return f"Run: {line}" if source else f"In a clone of foldmem, run: {line}"


def _source() -> str | None:
    """The URL that the installer recorded (PEP 610), if it can be installed from again."""
    import json
    from urllib.parse import urlsplit
    from urllib.request import url2pathname

    origin = json.loads(_recorded("direct_url.json") or "{}")
    url: str = origin.get("url", "")
    is_gone = url.startswith("file:") and not os.path.exists(url2pathname(urlsplit(url).path))
    if not url or is_gone or origin.get("dir_info", {}).get("editable"):
        return None
    if control := origin.get("vcs_info"):
        revision = control.get("requested_revision")
        url = url.replace("file:///", "file://localhost/")  # Older pips refuse a repository's URL that has no host.
        url = f"{control['vcs']}+{url}" + f"@{revision}" * bool(revision)
    return f"{url}#subdirectory={origin['subdirectory']}" if origin.get("subdirectory") else url


def _recorded(name: str) -> str:
    from importlib.metadata import distributions

    return next(((found.read_text(name) or "").strip() for found in distributions(name="foldmem")), "")


def _has(extra: str) -> bool:
    return all(map(find_spec, _MODULES[extra]))


def _is_marked(name: str) -> bool:
    return os.path.exists(os.path.join(sys.prefix, name))
