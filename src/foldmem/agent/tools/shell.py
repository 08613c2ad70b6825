"""The bash tool."""

import asyncio
import os
import re
import shutil
import signal
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile

from foldmem.agent.tools import Tool, from_function
from foldmem.core.errors import BadInput, FoldmemError
from foldmem.core.limits import MB
from foldmem.machine import settings as configuration
from foldmem.machine.settings import Settings

MOST_OUTPUT = 32 * MB
BLOCKED = ("sudo", "su", "shutdown", "reboot", "mkfs", "rm -rf /", "rm -rf ~", "git push --force", "git push -f")
_SECRET_NAME = r"(?i)KEY|TOKEN|SECRET|PASSW|CREDENTIAL|OTLP.*HEADERS"


def bash_tool(workspace: Path, settings: Settings, *, read_only_memory: bool) -> Tool:
    async def bash(command: str) -> str:
        """Run a shell command in the workspace."""
        if blocked := blocked_in(command, [*BLOCKED, *settings.blocked_commands]):
            raise BadInput(f"`{blocked}` is on the user's blocklist.")
        environment = {name: value for name, value in os.environ.items() if not re.search(_SECRET_NAME, name)}
        environment |= {"FOLDMEM_AGENT": "1"} | ({"FOLDMEM_READ_ONLY": "1"} if read_only_memory else {})
        # A file and not a pipe, which a process left in the background would hold open.
        with TemporaryFile() as output:
            process = await asyncio.create_subprocess_exec(
                *_sandbox(workspace, settings), "bash", "-c", command,
                stdin=asyncio.subprocess.DEVNULL, stdout=output, stderr=output,
                cwd=workspace, env=environment, start_new_session=True,
            )  # fmt: skip
            ending = await _ending(process, output.fileno(), settings.bash_timeout)
            output.seek(0)
            text = output.read(MOST_OUTPUT).decode(errors="replace")
        if ending:
            raise FoldmemError(f"{ending}\n{text}")
        return text

    return from_function(bash, is_risky=True)


def blocked_in(command: str, blocked: Sequence[str]) -> str | None:
    """A guard rail against slips. A shell has endless ways round it."""
    starts = [" ".join(each.split()) + " " for each in re.split(r"[;&|()`\n]", command)]
    return next(
        (words for words in blocked for each in starts if re.match(rf"(?:\S*/)?{re.escape(words)}[ .]", each)), None
    )


async def _ending(process: asyncio.subprocess.Process, output: int, seconds: float) -> str | None:
    """Why it failed, if it did. Unless it ended by itself, its whole process group is killed."""
    waiting = asyncio.ensure_future(process.wait())
    try:
        async with asyncio.timeout(seconds):
            while not (await asyncio.wait([waiting], timeout=0.1))[0]:
                if os.fstat(output).st_size > MOST_OUTPUT:
                    return f"killed for writing over {MOST_OUTPUT // MB} MB."
        return f"exit status {process.returncode}." if process.returncode else None
    except TimeoutError:
        return f"killed after {seconds:g} seconds."
    finally:
        if process.returncode is None:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL) if os.name == "posix" else process.kill()
            await waiting


def _sandbox(workspace: Path, settings: Settings) -> list[str]:
    """The system read-only, the home hidden, and only the workspace writable."""
    if not settings.sandbox:
        return []
    if not (program := shutil.which("bwrap")):
        raise FoldmemError("the sandbox setting is on, and bubblewrap (bwrap) is not installed. Nothing was run.")
    words = [program, "--unshare-all", "--die-with-parent", *["--share-net"] * settings.sandbox_network]
    words += ["--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc", "--tmpfs", "/tmp", "--tmpfs", "/run"]
    words += ["--tmpfs", str(Path.home()), "--bind", str(workspace), str(workspace), "--tmpfs", configuration.home()]
    return [*words, "--chdir", str(workspace)]
