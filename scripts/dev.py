"""Set up .venv if need be, then run a development task in it.

python3 scripts/dev.py demo           foldmem's demo
python3 scripts/dev.py test [ARGS]    the test suite; ARGS go to pytest
python3 scripts/dev.py lint           ruff, mypy and import-linter
python3 scripts/dev.py docs           the manual as a site, in dist/site; a broken link fails it
python3 scripts/dev.py run CMD ARGS   any command, such as foldmem, with .sandbox/ as its home
"""

import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

from isolation import isolated

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"
BIN = VENV / ("Scripts" if os.name == "nt" else "bin")
LINTERS = [["ruff", "check", "."], ["ruff", "format", "--check", "."], ["mypy"], ["lint-imports"]]
SPHINX = ["sphinx-build", "--quiet", "--fresh-env", "--fail-on-warning", "--conf-dir", "docs", ".", "dist/site"]


def install(target: str) -> None:
    """Install the project into .venv, unless it is there from these same requirements."""
    stamp = VENV / f"installed{target}"
    wanted = b"".join((ROOT / name).read_bytes() for name in ("pyproject.toml", "constraints.txt"))
    if stamp.exists() and stamp.read_bytes() == wanted:
        return
    print("Setting up .venv ...", file=sys.stderr)
    if not shutil.which("pip", path=BIN):
        venv.create(VENV, with_pip=True)
    pip = [str(BIN / "python"), "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    subprocess.run([*pip, "--constraint", "constraints.txt", "--editable", target], cwd=ROOT, check=True)
    stamp.write_bytes(wanted)


def run(command: list[str], folder: Path | None = ROOT) -> int:
    environment = isolated(ROOT / ".sandbox")
    environment["PATH"] = os.pathsep.join([str(BIN), environment.get("PATH", "")])
    program = shutil.which(command[0], path=environment["PATH"]) or command[0]
    return subprocess.run([program, *command[1:]], cwd=folder, env=environment).returncode


def main(arguments: list[str]) -> int | str | None:
    match arguments:
        case ["demo"]:
            install(".")
            return run(["foldmem", "demo"])
        case ["test", *rest]:
            install(".[dev]")
            return run(["pytest", *(rest or ["-n", "auto"])])
        case ["lint"]:
            install(".[dev]")
            return max(run(linter) for linter in LINTERS)
        case ["docs"]:
            install(".[dev]")
            return run(SPHINX)
        case ["run", *command] if command:
            install(".[dev]")
            return run(command, folder=None)
    return __doc__


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
