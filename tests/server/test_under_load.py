"""Reads beside a writer that holds the lock, long lists of turns, and what a sync may remove."""

import json
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import pytest

from foldmem.core.ids import fold_handle
from foldmem.server import pool


@pytest.mark.contract
def test_reads_and_health_do_not_wait_for_a_writer(server):
    server.store.start(name="s").extend([{"role": "user", "content": f"cart {n} " * 500} for n in range(9)])
    client = server.client(requests_per_minute=600)
    server.app.openapi()
    search = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "wake", "arguments": {}}}
    sending = threading.Semaphore(0)

    def write(number):
        sending.release()
        return client.post("/v1/notes", json={"text": f"note {number}"}).status_code

    writer_count = pool.MAX_WRITERS + 2
    with ThreadPoolExecutor(writer_count) as threads:
        with server.store._namespace.write():
            writes = [threads.submit(write, number) for number in range(writer_count)]
            for _ in writes:
                sending.acquire()
            paths = ["/health", "/v1/pins", "/v1/search?query=cart", "/v1/brief", "/v1/turns?session=s"]
            answers = [client.get(path, timeout=20) for path in paths]
            answers.append(client.post("/v1/window?session=s", json={"budget": 2_000}, timeout=20))
            answers.append(client.post("/mcp", json=search, headers={"Accept": "application/json"}, timeout=20))
            assert [answer.status_code for answer in answers] == [200] * 7
            assert not any(each.done() for each in writes)
        assert [each.result() for each in writes] == [200] * writer_count


@pytest.mark.parametrize("route", ["turns", "unfold"])
def test_a_list_of_turns_is_not_held_in_memory(server, api, route):
    session = server.store.start(name="s")
    last = [session.capture("tool", f"{n}" + " " * 500_000) for n in range(60)][-1]
    path = "/v1/turns?session=s" if route == "turns" else f"/v1/unfold/{fold_handle(last.id, 60)}?all=true"
    api.get("/v1/pins")
    tracemalloc.start()
    with api.stream("GET", path) as answer:
        length = sum(map(len, answer.iter_bytes()))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 15_000_000 < 30_000_000 < length == int(answer.headers["content-length"])


def test_a_page_of_turns_links_to_the_next(server, api):
    server.store.start(name="a b&c").extend([{"role": "user", "content": str(n)} for n in range(5)])
    answer, texts = api.get("/v1/turns", params={"session": "a b&c", "limit": 2}), []
    while "next" in answer.links:
        texts += [turn["text"] for turn in answer.json()]
        answer = api.get("/v1/turns" + answer.links["next"]["url"])
    assert texts + [turn["text"] for turn in answer.json()] == list("01234")


@pytest.mark.contract
def test_a_verdict_over_http_is_checked_and_can_be_undone(server, api):
    server.store.remember("The cache lives in Redis", key="cache", by_person=True)
    ticket = server.store.remember("The cache lives in Memcached", key="cache")
    newer = server.store.remember("The cache lives in Valkey", key="cache", by_person=True).fact
    path = f"/v1/tickets/{ticket.id}"
    assert [fact["id"] for fact in api.get(path).json()["rivals"]] == [newer]
    assert api.post(f"{path}/accept", json={"replacing": ticket.rivals}).status_code == 400
    assert api.post(f"{path}/accept", json={"replacing": [newer]}).json()["action"] == "update"
    assert server.client().post(f"{path}/reopen").status_code == 403
    assert api.post(f"{path}/reopen").json()["status"] == "open"
    assert [fact.text for fact in server.store.facts()] == ["The cache lives in Valkey"]


def furnish(memory):
    memory.start("the goal", name="s").capture("user", "hello")
    pin = memory.pin("never touch billing")
    memory.note("n0"), memory.note("n1"), memory.nap("0-1", "qqsummary")
    return pin


def remove(memory):
    memory.erase(matching="billing"), memory.erase(matching="qqsummary")


def has_both(memory):
    return [bool(memory.pins()), "qqsummary" in str(memory.wake(1))]


@pytest.mark.contract
def test_a_token_without_review_cannot_remove_a_teammate_s_pin_or_summary(server, api, laptop):
    ana, bob = laptop("ana"), laptop("bob")
    pin = furnish(ana)
    for memory in (ana, bob):
        memory.sync(server.url, token=server.token())
    remove(bob), bob.erase(session="s")
    assert pin.id in bob.sync()[0].notices[0]
    ana.sync()
    assert has_both(server.store) == has_both(ana) == [True, True]
    receipt = api.get("/v1/audit").json()[0]["receipt"]
    assert {pin.id, "summary #0-1"} <= set(receipt["unerased"])
    assert '"erased"' not in json.dumps(api.get("/v1/audit").json())

    bob.sync(server.url, token=server.token("read write review")), ana.sync()
    assert has_both(server.store) == has_both(ana) == [False, False]
    (erased,) = [row["receipt"]["erased"] for row in api.get("/v1/audit").json() if "erased" in row["receipt"]]
    assert {pin.id, "summary #0-1", "session s"} <= set(erased)


def test_a_token_may_remove_the_pin_and_the_summary_that_it_brought(server, laptop):
    furnish(ana := laptop("ana"))
    ana.sync(server.url, token=server.token())
    remove(ana)
    assert ana.sync()[0].notices == []
    assert has_both(server.store) == [False, False]
