"""The `bash` tool, with its blocklist, its limits on time and output, and its optional sandbox."""

import asyncio
import os
import re
import shutil
import signal
import subprocess
from asyncio.subprocess import Process
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

from foldmem.agent.tools import Tool, from_function
from foldmem.core.errors import BadInput, FoldmemError
from foldmem.core.limits import MB
from foldmem.machine import programs
from foldmem.machine import settings as configuration
from foldmem.machine.settings import Settings

MAX_OUTPUT_BYTES = 32 * MB
POLL_SECONDS = 0.1  # How often the size of the output is checked.
BLOCKED = ("sudo", "su", "shutdown", "reboot", "mkfs", "rm -rf /", "rm -rf ~", "git push --force", "git push -f")

_SECRET_VARIABLE = r"(?i)KEY|TOKEN|SECRET|PASSW|CREDENTIAL|OTLP.*HEADERS"
_COMMAND_SEPARATOR = r"[;&|()`\n]"


def bash_tool(workspace: Path, settings: Settings, *, read_only_memory: bool) -> Tool:
    """Return the tool. With `read_only_memory`, a `foldmem` command that it runs cannot write to the store."""

    async def bash(command: str) -> str:
        """Run a shell command in the workspace."""
        blocked = find_blocked(command, [*BLOCKED, *settings.blocked_commands])
        if blocked:
            raise BadInput(f"`{blocked}` is on the user's blocklist.")
        arguments = [programs.installed("bash"), "-c", command]
        if settings.sandbox:
            arguments = _sandbox_arguments(workspace, settings) + arguments
        return await _run(arguments, workspace, _environment(read_only_memory), settings.bash_timeout)

    return from_function(bash, is_risky=True)


def find_blocked(script: str, blocklist: Sequence[str]) -> str | None:
    """Return the first entry of the blocklist that a command in the script starts with, or None.

    This guards against slips, and is no boundary: a shell has endless ways round it.
    """
    commands = [" ".join(command.split()) for command in re.split(_COMMAND_SEPARATOR, script)]
    for entry in blocklist:
        # A folder may come before the entry, as in /usr/bin/sudo, and a dot after it, as in mkfs.ext4.
        pattern = rf"(?:\S*/)?{re.escape(entry)}[ .]"
        if any(re.match(pattern, f"{command} ") for command in commands):
            return entry
    return None


def _environment(read_only_memory: bool) -> dict[str, str]:
    """Return this process's environment, without the variables that are named like secrets."""
    environment = {name: value for name, value in os.environ.items() if not re.search(_SECRET_VARIABLE, name)}
    environment["FOLDMEM_AGENT"] = "1"
    if read_only_memory:
        environment["FOLDMEM_READ_ONLY"] = "1"
    return environment


def _sandbox_arguments(workspace: Path, settings: Settings) -> list[str]:
    """Return a bubblewrap command under which the system is read-only, the home hidden and the workspace writable."""
    bubblewrap = shutil.which("bwrap")
    if not bubblewrap:
        raise FoldmemError("the sandbox setting is on, and bubblewrap (bwrap) is not installed. Nothing was run.")
    arguments = [bubblewrap, "--unshare-all", "--die-with-parent"]
    if settings.sandbox_network:
        arguments.append("--share-net")
    # A later mount covers an earlier one. The workspace may be in the user's home, and foldmem's in the workspace.
    arguments += ["--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc", "--tmpfs", "/tmp", "--tmpfs", "/run"]
    arguments += ["--tmpfs", str(Path.home())]
    arguments += ["--bind", str(workspace), str(workspace)]
    arguments += ["--tmpfs", configuration.home()]
    arguments += ["--chdir", str(workspace)]
    return arguments


async def _run(arguments: list[str], folder: Path, environment: dict[str, str], timeout: float) -> str:
    """Run a program and return its output and errors together. If it fails, raise FoldmemError with them."""
    # The output goes to a file. A process left in the background would hold a pipe open.
    with TemporaryFile() as output:
        process = await asyncio.create_subprocess_exec(
            *arguments,
            stdin=asyncio.subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            cwd=folder,
            env=environment,
            start_new_session=True,  # It gets a process group of its own, which can be killed as one.
        )
        failure = await _wait(process, output, timeout)
        output.seek(0)
        text = output.read(MAX_OUTPUT_BYTES).decode(errors="replace")
    if failure:
        raise FoldmemError(f"{failure}\n{text}")
    return text


async def _wait(process: Process, output: IO[bytes], timeout: float) -> str | None:
    """Wait for the process, and return why it failed, or None. It is killed at a limit, or if this is cancelled."""
    exited = asyncio.create_task(process.wait())
    try:
        async with asyncio.timeout(timeout):
            while True:
                await asyncio.wait([exited], timeout=POLL_SECONDS)
                if exited.done():
                    break
                if os.fstat(output.fileno()).st_size > MAX_OUTPUT_BYTES:
                    return f"killed for writing over {MAX_OUTPUT_BYTES // MB} MB."
    except TimeoutError:
        return f"killed after {timeout:g} seconds."
    finally:
        if process.returncode is None:
            _kill_with_children(process)
            await exited
    if process.returncode:
        return f"exit status {process.returncode}."
    return None


def _kill_with_children(process: Process) -> None:
    with suppress(ProcessLookupError):
        if os.name == "posix":
            os.killpg(process.pid, signal.SIGKILL)
        else:
            taskkill = os.path.join(os.environ["SYSTEMROOT"], "System32", "taskkill.exe")
            subprocess.run([taskkill, "/F", "/T", "/PID", str(process.pid)], capture_output=True)
