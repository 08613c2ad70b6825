"""Running a host behind the proxy, for one run. The proxy's address goes on its command line, and into no file."""

import json
import os
import shutil
import signal
import subprocess
from collections.abc import Sequence

from foldmem.core.errors import BadInput, NotFound
from foldmem.hosts import claude_code, json_config
from foldmem.hosts.installer import Installer
from foldmem.machine import pause
from foldmem.proxy import codex_run
from foldmem.proxy.listener import ADDRESS, running
from foldmem.proxy.rewriting import Options
from foldmem.proxy.upstream import Upstream, checked_url
from foldmem.readers.lenient import mapping, string

ANTHROPIC_URL = "https://api.anthropic.com"
STATUS_OF_SIGNAL = 128  # Shells add a signal's number to this.


def run(host: Installer, words: Sequence[str], options: Options) -> int:
    """Run a host with these arguments until it ends, and return its exit status."""
    if host.name not in ("codex", "claude-code") or not host.program:
        raise BadInput(f"{host.name} is not run behind the proxy. To see how it folds, run: foldmem doctor")
    program = shutil.which(host.program)
    if not program:
        raise NotFound(f"there is no {host.program} on the PATH. Install it first.")
    if pause.is_disabled():
        return _run_to_its_end([program, *words])

    if host.name == "codex":
        config = codex_run.config_for(words)
        with running(codex_run.upstream(config), options) as url:
            return _run_to_its_end([program, *codex_run.arguments(config, words, url)])
    with running(Upstream(checked_url(_claude_url())), options) as url:
        # A variable would lose to one in Claude Code's settings, and this flag does not.
        return _run_to_its_end([program, "--settings", json.dumps({"env": {"ANTHROPIC_BASE_URL": url}}), *words])


def _claude_url() -> str:
    """Return where Claude Code would send its requests."""
    variables = mapping(json_config.read(claude_code.home() / "settings.json").get("env"))
    return string(variables.get("ANTHROPIC_BASE_URL")) or os.environ.get("ANTHROPIC_BASE_URL") or ANTHROPIC_URL


def _run_to_its_end(command: list[str]) -> int:
    """Run a command on our terminal. Ctrl-C reaches it directly, and is for it alone to act on."""
    unproxied = ",".join(filter(None, [os.environ.get("NO_PROXY") or os.environ.get("no_proxy"), ADDRESS]))
    with subprocess.Popen(command, env=os.environ | {"NO_PROXY": unproxied, "no_proxy": unproxied}) as process:
        on_interrupt = signal.signal(signal.SIGINT, signal.SIG_IGN)
        on_termination = signal.signal(signal.SIGTERM, lambda *_: process.terminate())
        try:
            status = process.wait()
        finally:
            signal.signal(signal.SIGINT, on_interrupt)
            signal.signal(signal.SIGTERM, on_termination)
    return status if status >= 0 else STATUS_OF_SIGNAL - status
