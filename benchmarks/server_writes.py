"""How many turns a second a server stores for 24 clients, side by side with other installations of foldmem.

python benchmarks/server_writes.py FOLDMEM...

Each client has a connection and a session of its own, and waits for each answer. The installations take turns, and a
figure is the median of three rounds. PostgreSQL is tried if it is installed.
"""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path
from statistics import median
from tempfile import mkdtemp

from harness import sandbox

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tests"))
from postgres import INITDB, Cluster

CLIENTS = 24
WRITES_EACH = 40
ROUNDS = 3
TEXT = "The cart rounds its total wrongly when a coupon and a refund meet, so I changed the order of the steps. " * 3


def write(port: int, token: str, client: int, count: int) -> None:
    headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
    with closing(HTTPConnection("127.0.0.1", port)) as connection:
        for number in range(count):
            body = json.dumps({"messages": [{"role": "user", "content": f"{number}: {TEXT}"}]}).encode()
            connection.request("POST", f"/v1/turns?session=client{client}", body, headers)
            answer = connection.getresponse()
            content = answer.read()
            assert answer.status == 200, content


def writes_a_second(executable: str, variables: dict[str, str]) -> float:
    options = {"env": os.environ | variables | {"FOLDMEM_NAMESPACE": "team"}, "stdout": subprocess.PIPE, "text": True}
    create = [executable, "token", "create", "load", "--scopes", "write", "--requests-per-minute", "0", "--json"]
    token = json.loads(subprocess.run(create, check=True, **options).stdout)["token"]
    with subprocess.Popen([executable, "serve", "--port", "0", "--json"], **options) as server:
        try:
            announced = ""
            while not announced.rstrip().endswith("}"):
                announced += server.stdout.readline()
            port = int(json.loads(announced)["url"].rpartition(":")[2])
            for count in (2, WRITES_EACH):  # The first round opens the connections and starts the sessions.
                start = time.perf_counter()
                with ThreadPoolExecutor(CLIENTS) as pool:
                    for each in [pool.submit(write, port, token, client, count) for client in range(CLIENTS)]:
                        each.result()
            return CLIENTS * WRITES_EACH / (time.perf_counter() - start)
        finally:
            server.terminate()


def compare(store: str, executables: list[str], new_store: Callable[[], dict[str, str]]) -> None:
    rounds = [[writes_a_second(each, new_store()) for each in executables] for _ in range(ROUNDS)]
    print(f"{store:12}", *(f"{median(rates):7.0f}" for rates in zip(*rounds, strict=True)), flush=True)


def main(executables: list[str]) -> None:
    with sandbox() as home:
        compare("SQLite", executables, lambda: {"FOLDMEM_HOME": mkdtemp(dir=home)})
        if INITDB:
            with Cluster() as cluster:
                compare("PostgreSQL", executables, lambda: {"FOLDMEM_URL": cluster.emptied()})


if __name__ == "__main__":
    main([os.path.abspath(each) for each in sys.argv[1:]])
