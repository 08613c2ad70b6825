import subprocess
import sys
from pathlib import Path

import pytest
from postgres import INITDB

BENCHMARK = Path(__file__).resolve().parents[2] / "benchmarks" / "replicas.py"
CLIENTS = 32  # As many as the benchmark starts.
WRITES_PER_CLIENT = 12


def figure(report, measure):
    """Return the number that the benchmark printed after the name of a measure."""
    (line,) = [line for line in report.splitlines() if line.startswith(measure)]
    return float(line.removeprefix(measure).split()[0])


@pytest.mark.skipif(not INITDB, reason="PostgreSQL's server is not installed")
def test_a_killed_replica_and_a_database_crash_lose_nothing_and_double_nothing():
    ran = subprocess.run([sys.executable, BENCHMARK, str(WRITES_PER_CLIENT)], capture_output=True, text=True)

    assert ran.returncode == 0, ran.stdout + ran.stderr
    assert figure(ran.stdout, "writes acknowledged") == CLIENTS * WRITES_PER_CLIENT
    assert figure(ran.stdout, "acknowledged writes lost") == 0
    assert figure(ran.stdout, "writes doubled") == 0
