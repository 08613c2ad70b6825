"""Training unattended: whether the machine is idle, and the entry in the user's crontab."""

import os
import shlex
import shutil
import subprocess
import sys
from datetime import timedelta

from foldmem.core.errors import BadInput, FoldmemError
from foldmem.core.ids import make_id
from foldmem.core.text import one_line
from foldmem.core.times import now
from foldmem.machine import extras, lora_versions, settings
from foldmem.redaction.standard import redact
from foldmem.store import namespaces, sessions
from foldmem.store.open_namespace import OpenNamespace

QUIET = timedelta(minutes=15)
BUSY_PERCENT, SAMPLE_SECONDS = 25, 3
WHEN = "0 3 * * *"
_MARK = " # foldmem "


def why_busy(namespace: OpenNamespace) -> str | None:
    extras.require("train")
    import psutil

    with namespace.read():
        names = namespaces.names(namespace.db).values()
    for other in (namespace.other(name) for name in names):
        with other.read():
            latest = sessions.latest(other, ended=True)
        if latest and abs(now() - latest.info.last_active) < QUIET:
            return f"session {latest.info.name} was active in the last {QUIET.seconds // 60} minutes"
    if (battery := psutil.sensors_battery()) and battery.power_plugged is False:
        return "the machine is on battery"
    percent = psutil.cpu_percent(SAMPLE_SECONDS)
    return f"the processors are {percent:.0f}% busy" if percent > BUSY_PERCENT else None


def entry(namespace: str, steps: int | None) -> str:
    """Cron starts in another folder with a bare environment, so the line carries what the training depends on."""
    given = settings.load()
    variables = {"FOLDMEM_HOME": settings.home()}
    if url := os.environ.get("FOLDMEM_URL"):
        variables["FOLDMEM_URL"] = url if "://" in url else os.path.abspath(os.path.expanduser(url))
    if os.environ.get("FOLDMEM_BASE_MODEL") or lora_versions.canonical(given.base_model) != given.base_model:
        variables["FOLDMEM_BASE_MODEL"] = lora_versions.canonical(given.base_model)
    if cache := os.environ.get("HF_HOME"):
        variables["HF_HOME"] = os.path.abspath(os.path.expanduser(cache))
    words = ["nice", "env", *map("=".join, variables.items()), sys.executable, "-P", "-m", "foldmem", "skill-train"]
    words += ["--require-idle", f"--namespace={namespace}", *[f"--steps={steps}"] * bool(steps)]
    command = f"{shlex.join(words)} >>{shlex.quote(log_path())} 2>&1"
    if redact(command) != command:
        raise BadInput("FOLDMEM_URL holds a password, which a crontab should not. Set url in config.toml instead.")
    if not command.isprintable() or "\\%" in command:
        raise BadInput("a crontab cannot hold a name with a line break, or a backslash before %. Rename it.")
    escaped = command.replace("%", r"\%")  # To cron, a bare one ends the command.
    return f"{WHEN} {escaped}{_MARK}{make_id('training', settings.home(), namespace)}"


def install(line: str) -> None:
    """In place of this namespace's earlier entry. Every other line stays, byte for byte."""
    mark = os.fsencode(_MARK + line.rpartition(_MARK)[2])
    kept = [each for each in _installed() if not each.rstrip().endswith(mark)]
    os.makedirs(settings.home(), mode=0o700, exist_ok=True)
    if (written := _crontab("-", b"\n".join([*kept, os.fsencode(line), b""]))).returncode:
        raise _refusal(written)


def log_path() -> str:
    return os.path.join(settings.home(), "training.log")


def _installed() -> list[bytes]:
    """To take a crontab that cannot be read for an empty one would wipe it."""
    listed = _crontab("-l")
    if listed.returncode and not any(words in listed.stderr for words in (b"no crontab", b"No such file")):
        raise _refusal(listed)
    return listed.stdout.removesuffix(b"\n").split(b"\n") if listed.stdout else []


def _crontab(argument: str, text: bytes = b"") -> subprocess.CompletedProcess[bytes]:
    if not (program := shutil.which("crontab")):
        raise FoldmemError("there is no crontab program here. Give your scheduler what --setup-cron --dry-run shows.")
    return subprocess.run([program, argument], input=text, capture_output=True, env=os.environ | {"LC_ALL": "C"})


def _refusal(ran: subprocess.CompletedProcess[bytes]) -> FoldmemError:
    return FoldmemError(f"crontab failed ({one_line(ran.stderr.decode(errors='replace'), 200)}). Nothing was changed.")
