import os
import socket
import subprocess
from contextlib import ExitStack
from pathlib import Path

import pytest

# Read at import: the `home` fixture clears the environment.
PREFIX = os.environ.get("FOLDMEM_TEST_HOSTS")


@pytest.fixture
def foldmem():
    """Run the installed command, as a user would."""

    def run(*words):
        done = subprocess.run(["foldmem", *words], stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=60)
        assert done.returncode == 0, done.stderr

    return run


@pytest.fixture
def started(home):
    """Set a host up in the test's home and project, with a model of its own."""
    if not PREFIX:
        pytest.skip("FOLDMEM_TEST_HOSTS is not set. Run: tests/e2e/run.sh PREFIX")
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        pytest.skip("hosts run only where loopback is the whole network. Run: tests/e2e/run.sh PREFIX")
    programs = Path(PREFIX, "node_modules", ".bin")
    os.environ["PATH"] = os.pathsep.join([str(programs), os.environ["PATH"]])
    subprocess.run(["git", "init", "--quiet", "--initial-branch=main"], check=True)

    def start(driver):
        if not (programs / (driver.program or driver.name)).exists():
            pytest.skip(f"{driver.name} is not in {programs}. See tests/e2e/run.sh")
        host = driver(programs)
        servers.enter_context(host.server)
        return host

    with ExitStack() as servers:
        yield start


@pytest.fixture
def installed(started, foldmem):
    """Likewise, and install foldmem into it."""

    def install(driver):
        host = started(driver)
        foldmem("install", host.name, "--yes")
        return host

    return install
