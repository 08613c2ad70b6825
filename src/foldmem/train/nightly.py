"""Training unattended: checking that the machine is idle, and keeping an entry in the user's crontab."""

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

QUIET_MINUTES = 15
BUSY_PERCENT = 25
SAMPLE_SECONDS = 3
SCHEDULE = "0 3 * * *"  # Every night at three.
QUOTED_ERROR_BYTES = 200
_TAG = " # foldmem "  # Each of our entries ends in this and an id, by which it is found again.


def why_busy(namespace: OpenNamespace) -> str | None:
    """Return why this is a bad time to train, or None if the machine is idle."""
    extras.require("train")
    import psutil

    if session := _recently_active_session(namespace):
        return f"session {session} was active in the last {QUIET_MINUTES} minutes"
    battery = psutil.sensors_battery()
    if battery and battery.power_plugged is False:  # It is None where the system cannot tell.
        return "the machine is on battery"
    percent = psutil.cpu_percent(SAMPLE_SECONDS)
    if percent > BUSY_PERCENT:
        return f"the processors are {percent:.0f}% busy"
    return None


def crontab_line(namespace: str, steps: int | None) -> str:
    """Return the crontab line that trains this namespace every night. Raise BadInput if no safe line can."""
    variables = [f"{name}={value}" for name, value in _environment().items()]
    words = ["nice", "env", *variables, sys.executable, "-P", "-m", "foldmem"]
    words += ["skill-train", "--require-idle", f"--namespace={namespace}"]
    if steps:
        words.append(f"--steps={steps}")
    command = f"{shlex.join(words)} >>{shlex.quote(log_path())} 2>&1"
    if redact(command) != command:
        raise BadInput("FOLDMEM_URL holds a password, which a crontab should not. Set url in config.toml instead.")
    if not command.isprintable() or "\\%" in command:
        raise BadInput("a crontab cannot hold a name with a line break, or a backslash before %. Rename it.")
    escaped = command.replace("%", r"\%")  # To cron, a bare % ends the command.
    entry_id = make_id("training", settings.home(), namespace)
    return f"{SCHEDULE} {escaped}{_TAG}{entry_id}"


def install(line: str) -> None:
    """Put a line from `entry` in the crontab, in place of the same namespace's earlier one. Others stay as they are."""
    _, _, entry_id = line.rpartition(_TAG)
    ending = os.fsencode(_TAG + entry_id)
    lines = [other for other in _crontab_lines() if not other.rstrip().endswith(ending)]
    lines.append(os.fsencode(line))
    os.makedirs(settings.home(), mode=0o700, exist_ok=True)  # For the log.
    written = _run_crontab("-", b"\n".join(lines) + b"\n")
    if written.returncode:
        raise _crontab_error(written)


def log_path() -> str:
    """Return the file to which nightly trainings append their output."""
    return os.path.join(settings.home(), "training.log")


def _recently_active_session(namespace: OpenNamespace) -> str | None:
    """Return the name of a session, in any namespace of the store, that someone may still be working in."""
    with namespace.read():
        names = namespaces.names(namespace.db).values()
    for name in names:
        other = namespace.other(name)
        with other.read():
            latest = sessions.latest(other, ended=True)
        if latest and abs(now() - latest.info.last_active) < timedelta(minutes=QUIET_MINUTES):
            return latest.info.name
    return None


def _environment() -> dict[str, str]:
    """Return the variables that a training depends on. Cron starts with none, and in another folder."""
    configured_model = settings.load().base_model
    variables = {"FOLDMEM_HOME": settings.home()}
    if url := os.environ.get("FOLDMEM_URL"):
        variables["FOLDMEM_URL"] = url if "://" in url else _absolute(url)
    base_model = lora_versions.canonical(configured_model)
    if os.environ.get("FOLDMEM_BASE_MODEL") or base_model != configured_model:
        variables["FOLDMEM_BASE_MODEL"] = base_model
    if cache := os.environ.get("HF_HOME"):
        variables["HF_HOME"] = _absolute(cache)
    return variables


def _absolute(path: str) -> str:
    return os.path.abspath(os.path.expanduser(path))


def _crontab_lines() -> list[bytes]:
    """Return the lines of the user's crontab. Raise if it cannot be read: to take it for empty would wipe it."""
    listed = _run_crontab("-l")
    has_none = b"no crontab" in listed.stderr or b"No such file" in listed.stderr
    if listed.returncode and not has_none:
        raise _crontab_error(listed)
    if not listed.stdout:
        return []
    return listed.stdout.removesuffix(b"\n").split(b"\n")


def _run_crontab(argument: str, stdin: bytes = b"") -> subprocess.CompletedProcess[bytes]:
    program = shutil.which("crontab")
    if not program:
        raise FoldmemError("there is no crontab program here. Give your scheduler what --setup-cron --dry-run shows.")
    in_english = os.environ | {"LC_ALL": "C"}  # We read its error messages.
    return subprocess.run([program, argument], input=stdin, capture_output=True, env=in_english)


def _crontab_error(process: subprocess.CompletedProcess[bytes]) -> FoldmemError:
    cause = one_line(process.stderr.decode(errors="replace"), QUOTED_ERROR_BYTES)
    return FoldmemError(f"crontab failed ({cause}). Nothing was changed.")
