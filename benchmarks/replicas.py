"""Two replicas on one PostgreSQL under 32 writers, while one replica is killed and the database crashes and restarts.

python benchmarks/replicas.py [WRITES FOR EACH CLIENT]

It exits 1 if an acknowledged write is lost, a retried one is doubled, or a request gets a status other than 200 or 503.
"""

import json
import subprocess
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from datetime import timedelta
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from statistics import quantiles
from urllib.parse import urlsplit

from harness import FOLDMEM, report, sandbox

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tests"))
from postgres import Cluster

import foldmem
from foldmem.api.base import confined
from foldmem.core.times import now
from foldmem.server.tokens import issue
from foldmem.store import access_log

CLIENTS, NAMESPACES, SESSIONS = 32, 4, 8  # So four clients share each session.
RESEND_EVERY = 10  # So many writes apart, a client acts as if an answer had been lost.
PATIENCE_SECONDS = 120  # For one write.


class Client:
    """It sends each write until one replica or the other acknowledges it."""

    def __init__(self, number: int, ports: list[int], token: str) -> None:
        self.number, self.ports, self.token = number, ports, token
        self.namespace, self.session = f"team-{number % NAMESPACES}", f"s{number % SESSIONS}"
        self.acknowledged: dict[str, str] = {}  # Each text's turn.
        self.waits: list[float] = []
        self.met = Counter[str]()
        self._replica = number % 2

    def work(self, writes: int) -> None:
        for count in range(writes):
            text, start = f"client {self.number} wrote line {count} of the log", time.perf_counter()
            self.acknowledged[text], was_there = self._write(text)
            self.waits.append(time.perf_counter() - start)
            self.met["committed unanswered"] += was_there
            if count % RESEND_EVERY == 0:
                self._replica ^= 1
                self.met["changed"] += self._write(text) != (self.acknowledged[text], True)

    def _write(self, text: str) -> tuple[str, bool]:
        body = json.dumps({"messages": [{"role": "user", "content": text}]})
        headers = {"Authorization": f"Bearer {self.token}", "Content-Type": "application/json", "Idempotency-Key": text}
        deadline = time.monotonic() + PATIENCE_SECONDS
        while time.monotonic() < deadline:
            try:
                with closing(HTTPConnection("127.0.0.1", self.ports[self._replica], timeout=60)) as connection:
                    connection.request("POST", f"/v1/turns?session={self.session}", body, headers)
                    answer = connection.getresponse()
                    if answer.status == 200:
                        return json.load(answer)["ids"][0], "Idempotent-Replayed" in answer.headers
                    self.met["unavailable" if answer.status == 503 else "other status"] += 1
            except (OSError, HTTPException):
                self.met["unreachable"] += 1
            self._replica ^= 1
            time.sleep(0.1)
        raise TimeoutError(text)


def replica(stack: ExitStack) -> subprocess.Popen[bytes]:
    command = [FOLDMEM, "serve", "--port", "0", "--json"]
    process = stack.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL))
    stack.callback(process.kill)
    return process


def token(store: foldmem.Memory, namespace: str) -> str:
    """With a rate limit that is never reached, so that each request is counted too."""
    return issue(store._namespace.db, "load", ["write"], [namespace], now() + timedelta(1), requests_per_minute=10**6)[
        0
    ]


def load(cluster: Cluster, store: foldmem.Memory, writes: int) -> tuple[list[Client], float]:
    with ExitStack() as stack:
        replicas = [replica(stack), replica(stack)]
        tokens = [token(store, f"team-{number}") for number in range(NAMESPACES)]
        ports = [urlsplit(json.loads(each.stdout.readline())["url"]).port for each in replicas]
        clients = [Client(number, ports, tokens[number % NAMESPACES]) for number in range(CLIENTS)]

        def wait_for(share: float) -> None:
            while sum(len(each.waits) for each in clients) < share * CLIENTS * writes:
                if all(job.done() for job in jobs):
                    return
                time.sleep(0.005)

        start = time.perf_counter()
        with ThreadPoolExecutor(CLIENTS) as pool:
            jobs = [pool.submit(client.work, writes) for client in clients]
            wait_for(1 / 3)
            replicas[0].kill()
            wait_for(2 / 3)
            cluster.stop(immediate=True)
            cluster.start()
        for job in jobs:
            job.result()
        return clients, time.perf_counter() - start


def main(writes: int) -> bool:
    with Cluster() as cluster, sandbox(FOLDMEM_URL=cluster.url), foldmem.open(namespace="team-0") as store:
        clients, seconds = load(cluster, store, writes)
        sessions = (confined(store, name).session(each) for name, each in {(c.namespace, c.session) for c in clients})
        stored = [(turn.text, turn.id) for session in sessions for turn in session.turns()]
        with store._namespace.db.read():
            log = access_log.latest(store._namespace.db, None, 10**9)
    audited = Counter(each.receipt["ids"][0] for each in log if each.action == "capture")
    acknowledged = {pair for client in clients for pair in client.acknowledged.items()}
    met = sum((client.met for client in clients), Counter[str]())
    cuts = quantiles([wait for client in clients for wait in client.waits], n=100)
    report("writes acknowledged", len(acknowledged))
    report("writes a second, through both faults", len(acknowledged) / seconds)
    report("milliseconds for a write with its retries: median", cuts[49] * 1_000)
    report("  99th percentile", cuts[98] * 1_000)
    report("attempts that met the dead replica", met["unreachable"])
    report("attempts answered 503 while the database was down", met["unavailable"])
    report("writes committed but unanswered, which a retry then found", met["committed unanswered"])
    faults = {
        "acknowledged writes lost": len(acknowledged - set(stored)),
        "writes doubled": len(stored) - len({text for text, _ in stored}),
        "writes without exactly one audit row": sum(audited[turn] != 1 for _, turn in stored),
        "resent writes that got another answer": met["changed"],
        "answers other than 200 and 503": met["other status"],
        "faults that no client met": [met["unreachable"], met["unavailable"]].count(0),
    }
    for name, count in faults.items():
        report(name, count, 0)
    return not any(faults.values())


if __name__ == "__main__":
    sys.exit(not main(int(sys.argv[1]) if sys.argv[1:] else 200))
