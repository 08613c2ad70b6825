import json
import tarfile
from collections import Counter
from pathlib import Path

import pytest
from host_files import Claude, as_released

import foldmem
from foldmem.machine import settings
from foldmem.server.usage import spending_of

SHARED = Path(__file__).resolve().parents[3] / "shared"
MODEL = "claude-opus-4-5"  # In dollars a million: 5 in, 25 out, 0.5 to read a cache, and 10 to write one for an hour.


def spent(name):
    with foldmem.open() as memory:
        return spending_of(memory.session(name), settings.load(), None)


def test_cache_writes_and_a_provider_s_compaction_are_priced():
    written = {"cache_creation_input_tokens": 20_000, "cache_creation": {"ephemeral_1h_input_tokens": 20_000}}
    usage = {"input_tokens": 10_000, "cache_read_input_tokens": 100_000, "output_tokens": 1_000} | written
    compaction = {"type": "compaction", "input_tokens": 40_000, "output_tokens": 2_000}
    chat = Claude().user("Go.").reply("Done.", model=MODEL, usage=usage | {"iterations": [compaction]})
    chat.hook("Stop")
    spending = spent(chat.session)
    assert spending.cost_usd == pytest.approx(0.05 + 0.05 + 0.2 + 0.025 + 0.2 + 0.05)
    assert (spending.input, spending.output, spending.points[0].tokens) == (170_000, 3_000, 131_000)


def test_replies_of_one_size_are_each_counted():
    usage = {"input_tokens": 100}
    chat = Claude().user("Go.").call("t1", usage=usage).result("t1", "ok").reply("Done.", usage=usage)
    chat.hook("Stop")
    assert spent(chat.session).input == 200


@pytest.mark.sqlite
@pytest.mark.parametrize(("last", "expected"), [(300, (600, 17)), (200, (700, 25))])
def test_a_session_from_the_first_release_counts_each_reply_once(memory, home, transcript, last, expected):
    """Its transcript is gone. If a size recurs after a prompt, only turns that follow each other are one reply."""

    def reply(sent, output):
        return {"role": "assistant", "text": "…", "meta": {"usage": {"input": sent, "output": output}}}

    prompt, result = {"role": "user", "text": "Go."}, {"role": "tool", "text": "ok"}
    rows = [reply(100, 1), reply(100, 5), result, reply(200, 8), result, reply(200, 9), prompt, reply(last, 3)]
    chat = Claude().user("Go.")
    chat.hook("Stop")
    memory.ingest(transcript(*rows), session=chat.session)
    as_released(home)
    spending = spent(chat.session)
    assert (spending.input, spending.output) == expected


def test_the_model_setting_does_not_change_the_limit_of_a_host_s_session(monkeypatch):
    chat = Claude().user("Go.").reply("Done.", model=MODEL, usage={"input_tokens": 100})
    chat.hook("Stop")
    monkeypatch.setenv("FOLDMEM_MODEL", "gpt-4o")
    with foldmem.open() as memory:
        assert spent(chat.session).budget == memory.status(chat.session).window.context_size == 200_000


def own_totals(rows):
    """Return a transcript's tokens in and out by its own records, each message counted once."""
    by_message = {}
    for number, row in enumerate(rows):
        message, payload = row.get("message"), row.get("payload")
        if row.get("type") == "assistant" and (usage := message.get("usage")):
            sent = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
            counts = sum(usage.get(key) or 0 for key in sent), usage.get("output_tokens") or 0
            by_message[message.get("id") or number] = counts
        elif row.get("type") == "gemini" and (tokens := row.get("tokens")):
            by_message[row["id"]] = tokens["input"], tokens["output"] + tokens.get("thoughts", 0)
        elif isinstance(payload, dict) and (usage := (payload.get("info") or {}).get("last_token_usage")):
            running_total = json.dumps(payload["info"].get("total_token_usage"))  # Codex repeats a count, with this.
            by_message[running_total] = usage["input_tokens"], usage["output_tokens"]
    return [sum(counts[side] for counts in by_message.values()) for side in (0, 1)]


@pytest.mark.sqlite
@pytest.mark.skipif(not SHARED.exists(), reason="the public transcripts are not part of the repository")
def test_totals_equal_those_of_the_public_transcripts(server, tmp_path):
    with tarfile.open(SHARED / "data" / "public-transcripts.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    client, hosts, wrong = server.client("read", None), Counter(), {}
    for number, path in enumerate(sorted(tmp_path.rglob("*.json*"))):
        if path.suffix == ".json":
            rows = json.loads(path.read_bytes()).get("messages", [])
        else:
            rows = [json.loads(line) for line in path.read_bytes().splitlines()]
        if not any(expected := own_totals(rows)):
            continue
        alone = tmp_path / "alone" / str(number) / path.name  # Without the sub-agents' files beside it.
        alone.parent.mkdir(parents=True)
        path.rename(alone)
        with foldmem.open(namespace=str(number)) as memory:
            memory.ingest(alone)
            sessions = memory.sessions()
        if not any(each.turns for each in sessions):  # Nothing was said in it, so there is no session to show.
            assert b'"Warmup"' in alone.read_bytes() or b'"role"' not in alone.read_bytes()
            continue
        spendings = [client.get("/v1/usage", params={"namespace": number, "session": each.name}) for each in sessions]
        totals = [sum(answer.json()[side] for answer in spendings) for side in ("input", "output")]
        hosts.update({each.host for each in sessions})
        if totals != expected:
            wrong[str(path.relative_to(tmp_path))] = totals, expected
    assert wrong == {}
    assert hosts.keys() == {"claude-code", "codex", "gemini"}
