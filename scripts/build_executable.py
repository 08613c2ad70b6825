"""Build foldmem for people without Python, for the system that this runs on: python3 scripts/build_executable.py

It leaves the folder dist/foldmem, and an archive of it. Not one file, which would unpack itself at every hook.
"""

import platform
import shutil
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
DIST = ROOT / "dist"
SYSTEM = {"darwin": "macos", "win32": "windows"}.get(sys.platform, sys.platform)
MACHINE = {"amd64": "x86_64", "aarch64": "arm64"}.get(platform.machine().lower(), platform.machine().lower())

ENTRY = """
import os
import sys

from foldmem.__main__ import run

# PyInstaller points this at our copies of system libraries, which git and ssh must not load.
if sys.platform == "linux":
    os.environ.pop("LD_LIBRARY_PATH", None)
    if theirs := os.environ.pop("LD_LIBRARY_PATH_ORIG", None):
        os.environ["LD_LIBRARY_PATH"] = theirs
if sys.argv[1:] == ["-P", "-m", "foldmem.agent.rpc"]:  # This is how `run --subprocess` starts its child.
    import runpy

    runpy.run_module(sys.argv[-1], run_name="__main__")
    sys.exit()
sys.exit(run())
"""

SPEC = """
from importlib.metadata import distributions
from pathlib import Path

import foldmem
from PyInstaller.utils.hooks import collect_data_files, copy_metadata

# Commands are imported by name, so no analysis would find them.
top = Path(foldmem.__file__).parent
modules = [".".join(path.relative_to(top.parent).with_suffix("").parts) for path in top.rglob("*.py")]
# Every library's metadata comes along: it has the licences, and some of them read their own versions from it.
metadata = []
for installed in distributions():
    if not installed.name.lower().startswith(("pip", "pyinstaller", "setuptools", "altgraph")):
        metadata += copy_metadata(installed.name)
found = Analysis(
    ["entry.py"],
    hiddenimports=[name.removesuffix(".__init__") for name in modules],
    datas=collect_data_files("foldmem") + metadata,
    excludes=["pkg_resources", "setuptools", "tkinter"],
)
# These would import inspect, multiprocessing and more at every start, to mend what we do not use.
scripts = [script for script in found.scripts if not script[0].startswith("pyi_rth_")]
datas = [data for data in found.datas if not data[0].endswith("direct_url.json")]  # It names the builder's folder.
program = EXE(PYZ(found.pure), scripts, exclude_binaries=True, name="foldmem")
COLLECT(program, found.binaries, datas, name="foldmem")
"""


def build(work: Path) -> str:
    """In an environment of its own, so that it holds the base install, the agent, the proxy, and nothing else."""
    venv.create(work / "venv", with_pip=True)
    python = work / "venv" / ("Scripts" if SYSTEM == "windows" else "bin") / "python"
    install = ["pip", "install", "--quiet", "--no-compile", "--constraint", "constraints.txt"]
    install += [".[agent,proxy]", "pyinstaller"]
    subprocess.run([python, "-m", *install], cwd=ROOT, check=True)
    (work / "entry.py").write_text(ENTRY, encoding="utf-8")
    (work / "foldmem.spec").write_text(SPEC, encoding="utf-8")
    freeze = ["PyInstaller", "--noconfirm", "--log-level=WARN", "--distpath", DIST, "foldmem.spec"]
    subprocess.run([python, "-m", *freeze], cwd=work, check=True)
    kind = "zip" if SYSTEM == "windows" else "gztar"
    return shutil.make_archive(str(DIST / f"foldmem-{SYSTEM}-{MACHINE}"), kind, DIST, "foldmem")


if __name__ == "__main__":
    if sys.argv[1:]:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        print(build(Path(folder)))
