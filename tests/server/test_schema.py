"""Requests that Schemathesis makes up from the OpenAPI document, both valid and not."""

import json
import os
import re
import subprocess
import sys
from itertools import product
from pathlib import Path
from urllib.parse import quote

import pytest

EXAMPLES = os.environ.get("SCHEMATHESIS_EXAMPLES", "5")  # For each route.
PHASES = "examples,coverage,fuzzing" if "SCHEMATHESIS_EXAMPLES" in os.environ else "fuzzing"
HOOKS = "from schemathesis import serializer; serializer.alias('application/gzip', 'application/octet-stream')"
CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"


def url(operation, path, **given):
    """With only those parameters that it takes."""
    names = {each["name"] for each in operation.get("parameters", ()) if each["in"] == "query"}
    query = {"session": "s", "query": "orders"} | given
    return f"{path}?" + "&".join(f"{name}={value}" for name, value in query.items() if name in names)


@pytest.mark.contract
def test_values_that_a_database_may_not_hold_get_no_500_in_any_field(server, api):
    server.store.start(name="s").capture("user", "Orders live in PostgreSQL.")
    waiting, document = server.store.remember("Ours", scope="team_memory").id, server.app.openapi()
    usual = {"text": "One", "to": 1, "prompt": "Go"}
    for (path, operations), odd in product(document["paths"].items(), ("\ud83d", "a\0b", 10**30)):
        if named := re.search(r"schemas/(\w+)", json.dumps(operations.get("post", {}).get("requestBody"))):
            fields = document["components"]["schemas"][named[1]]["properties"]
            listed = {"evidence": [odd], "tags": [odd], "messages": [{"role": "user", "content": "", "name": odd}]}
            for field in fields:
                body = {name: usual[name] for name in fields if name in usual} | {field: listed.get(field, odd)}
                target = url(operations["post"], path.format(id=waiting, block="0-1"))
                answer = api.post(target, content=json.dumps(body), headers={"Content-Type": "application/json"})
                assert answer.status_code < 500, (path, body)
        given = quote(str(odd), errors="surrogatepass")
        for name in {each["name"] for each in operations.get("get", {}).get("parameters", ())} - {"namespace"}:
            target = url(operations["get"], re.sub(r"\{.*?}", given, path), **{name: given})
            assert api.get(target).status_code < 500, target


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
    Path("hooks.py").write_text(HOOKS)
    os.environ["SCHEMATHESIS_HOOKS"] = "hooks"
    token = server.token("read write review run")
    command = [Path(sys.executable).with_name("schemathesis"), "run", f"{server.url}/openapi.json", "--checks", CHECKS]
    options = ["--max-examples", EXAMPLES, "--phases", PHASES, "--generation-deterministic", "--no-color"]
    ran = subprocess.run([*command, *options, "-H", f"Authorization: Bearer {token}"], capture_output=True, text=True)
    print(ran.stdout, ran.stderr)
    assert ran.returncode == 0
    assert len(server.client("review").get("/v1/audit").json()) > 5
