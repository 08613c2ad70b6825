"""Requests that Schemathesis makes up from the OpenAPI document, both valid and not."""

import os
import subprocess
import sys
from pathlib import Path

EXAMPLES = os.environ.get("SCHEMATHESIS_EXAMPLES", "5")  # For each route.
CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"


def test_no_request_gets_a_500_or_an_answer_outside_the_schema(server):
    """Made-up names would only ever meet a 403 or a 404, so most requests use real ones."""
    turn = server.store.start(name="s").capture("user", "Orders live in PostgreSQL.")
    fact = server.store.remember("Orders live in PostgreSQL", key="db").fact
    waiting = server.store.remember("Orders live in MySQL", key="db")
    ids = [fact, waiting.id, server.store.pin("frozen").id, server.store.task("ship").id]
    server.store.note("one"), server.store.note("two")
    real = {"namespace": ["shop"], "session": ["s"], "id": ids, "handle": [turn.id], "block": ["0-1"]}
    Path("schemathesis.toml").write_text(
        "".join(f"dictionaries.{name}.values = {values}\n" for name, values in real.items())
        + "".join(f"parameters.{name} = {{dictionary = '{name}', probability = 0.8}}\n" for name in real)
    )
    token = server.token("read write review run", None)
    command = [Path(sys.executable).with_name("schemathesis"), "run", f"{server.url}/openapi.json", "--checks", CHECKS]
    options = ["--max-examples", EXAMPLES, "--phases", "fuzzing", "--generation-deterministic", "--no-color"]
    ran = subprocess.run([*command, *options, "-H", f"Authorization: Bearer {token}"], capture_output=True, text=True)
    print(ran.stdout, ran.stderr)
    assert ran.returncode == 0
    assert len(server.client("review").get("/v1/audit").json()) > 5
