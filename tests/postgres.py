"""A real PostgreSQL of the tests' own, on loopback."""

import glob
import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import psycopg

# Debian keeps the server's programs off the PATH.
INITDB = shutil.which("initdb") or max(glob.glob("/usr/lib/postgresql/*/bin/initdb"), default=None)
IS_ROOT = hasattr(os, "geteuid") and os.geteuid() == 0


class Cluster:
    """Its files are in a folder of their own, since PostgreSQL will not run as root, and cannot read root's."""

    def __init__(self, folder=None, durable=True):
        self.folder = Path(tempfile.mkdtemp(prefix="foldmem-pg-", dir="/tmp" if IS_ROOT else folder))
        self.user = "nobody" if IS_ROOT else None
        if self.user:
            shutil.chown(self.folder, self.user)
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.options = f"-h 127.0.0.1 -p {self.port} -c unix_socket_directories= -c fsync={'on' if durable else 'off'}"
        self.url = f"postgresql://foldmem@127.0.0.1:{self.port}/postgres"
        self._run("initdb", "--username=foldmem", "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync")

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        if (self.folder / "data" / "postmaster.pid").exists():
            self.stop(immediate=True)
        shutil.rmtree(self.folder)

    def start(self):
        self._run("pg_ctl", "start", "--wait", "--log", self.folder / "log", "-o", self.options)

    def stop(self, immediate=False):
        self._run("pg_ctl", "stop", "--wait", "--mode", "immediate" if immediate else "fast")

    def emptied(self):
        """Its URL, with no store there. That is quicker than a new database."""
        with psycopg.connect(self.url, autocommit=True) as connection:
            connection.execute("DROP SCHEMA IF EXISTS foldmem CASCADE")
        return self.url

    def _run(self, program, *arguments):
        command = [Path(INITDB).with_name(program), "-D", self.folder / "data", *arguments]
        subprocess.run(command, user=self.user, cwd=self.folder, check=True, stdout=subprocess.DEVNULL)
