import subprocess
import sys
from pathlib import Path

import pytest
from postgres import INITDB


@pytest.mark.skipif(not INITDB, reason="PostgreSQL's server is not installed")
def test_a_killed_replica_and_a_database_crash_lose_nothing_and_double_nothing():
    script = Path(__file__).resolve().parents[2] / "benchmarks" / "replicas.py"
    ran = subprocess.run([sys.executable, script, "12"], capture_output=True, text=True)
    assert ran.returncode == 0, ran.stdout + ran.stderr
    assert ran.stdout.splitlines()[0].split()[-1] == "384.00"
