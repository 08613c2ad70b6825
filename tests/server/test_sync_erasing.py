"""Erasing needs the scope review, by sync as by its route."""

import os
from contextlib import suppress
from random import Random

import pytest
from sync.test_convergence import act, contents, texts

import foldmem
from foldmem.formats.bundles import Bundle, write_bundle
from foldmem.sync.identity import identity

SECRET = "zyxwvut"


def furnish(memory):
    session = memory.start(f"find {SECRET}", name="a-work")
    session.capture("user", "shared with the fork")
    session.fork("b-fork")
    turn = session.capture("user", f"The password is {SECRET}")
    session.checkpoint(f"before {SECRET}")
    fact = memory.remember(f"The password is {SECRET}", session="a-work").fact
    made = memory.note(f"it is {SECRET}"), memory.task(f"change {SECRET}")
    return {
        "turn": {"handle": turn.id},
        "fact": {"handle": fact},
        "note": {"handle": made[0].id},
        "task": {"handle": made[1].id},
        "session": {"session": "a-work"},
        "text": {"matching": SECRET},
    }


def settled(*laptops):
    rounds = ([report for each in laptops for report in each.sync()] for _ in range(6))
    return any(not any(report.sent or report.received for report in reports) for reports in rounds)


def worded(memory):
    return {item for item in texts(memory) if item[1] != "[erased]"}, memory.sessions()


@pytest.mark.contract
@pytest.mark.parametrize("what", ["turn", "fact", "note", "task", "session", "text"])
def test_an_erasure_waits_for_a_token_that_may_review(server, api, laptop, what):
    ana, bob = laptop("ana"), laptop("bob")
    target = furnish(ana)[what]
    for memory in (ana, bob):
        memory.sync(server.url, token=server.token())
    before = worded(server.store)
    removed = ana.erase(**target)
    assert any("scope review" in place for place in removed.copies)

    (notice,) = ana.sync()[0].notices
    assert "still have what you erased" in notice
    unerased = next(row["receipt"] for row in api.get("/v1/audit").json() if "unerased" in row["receipt"])["unerased"]
    assert {*removed.turns, target.get("handle")} - {None} <= set(unerased)
    assert settled(ana, bob)
    assert worded(server.store) == worded(bob) == before != worded(ana)
    assert [saved.reason for saved in bob.session("a-work").checkpoints()] == [f"before {SECRET}"]

    assert ana.sync(server.url, token=server.token("read write review"))[0].notices == []
    assert {*removed.turns, target.get("handle")} - {None} <= set(api.get("/v1/audit").json()[0]["receipt"]["erased"])
    assert settled(ana, bob)
    assert contents(server.store) == contents(bob) == contents(ana)
    assert worded(bob) != before


def test_what_was_erased_before_the_server_had_it_needs_no_review(server, laptop):
    furnish(ana := laptop("ana"))
    ana.erase(matching=SECRET)
    ana.erase(session="a-work")
    assert ana.sync(server.url, token=server.token())[0].notices == []
    assert contents(server.store) == contents(ana)


def test_the_stub_of_a_ticket_that_the_server_never_had_spares_its_fact(server, laptop, tmp_path):
    ana, bob = laptop("ana"), laptop("bob")
    bob.remember("Orders are in MySQL", key="db", by_person=True)
    fact = server.store.remember("Orders are in PostgreSQL", key="db", by_person=True).fact
    ana.sync(server.url, token=server.token())
    for memory in (bob, ana):  # Ana's store makes a ticket of the conflict.
        memory.sync(tmp_path / "shared")
    ana.erase(fact)
    assert fact in ana.sync(server.url)[0].notices[0]
    assert server.store.history(fact)[0].fact.text == "Orders are in PostgreSQL"


def test_a_hand_made_bundle_neither_rewords_nor_erases_by_a_link(server):
    ticket = server.store.remember("Orders are in MySQL", by_person=True)
    (fact,) = server.store.facts()
    stub = ticket._replace(id="ticket_0123456789abcdef", text="[erased]")

    def push(*records):
        data = write_bundle(Bundle(identity(server.store._namespace), records))
        return server.client().post("/v1/sync/push", content=data)

    assert push(fact._replace(text="zzz"), ticket._replace(text="zzz")).status_code == 200
    assert "scope review" in push(stub, fact._replace(ticket=stub.id, importance=3)).json()["detail"]
    assert (server.store.facts(), server.store.tickets()) == ([fact], [ticket])


@pytest.mark.parametrize("seed", range(int(os.environ.get("EXAMPLES", 2))))
def test_whatever_writers_do_the_server_loses_no_text(server, laptop, seed):
    dice, laptops = Random(seed), [laptop("ana"), laptop("bob")]
    for memory in laptops:
        memory.sync(server.url, token=server.token())
    for _ in range(40):
        name, word, number = (
            dice.choice(["work", "other"]),
            dice.choice(["alpaca", "bison", "dingo"]),
            dice.randrange(9),
        )
        steps = [("capture", name, word, 2), ("remember", word, "pet", number % 2)] * 3
        steps += [(verb, word) for verb in ("note", "task", "master", "share", "skill", "erase_text")]
        steps += [(verb, name, number) for verb in ("fork", "rewind", "checkpoint", "erase_session", "erase_turn")]
        steps += [(verb, number) for verb in ("accept", "erase_fact")]
        with suppress(foldmem.NotFound, foldmem.BadInput):
            act(memory := dice.choice(laptops), None, dice.choice(steps))
        if number < 4:
            before = worded(server.store)[0]
            assert memory.sync()[0].problems == []
            assert before <= worded(server.store)[0]
    assert settled(*laptops)
    for memory in laptops:
        memory.sync(server.url, token=server.token("read write review"))
    assert settled(*laptops)
    assert contents(server.store) == contents(laptops[0]) == contents(laptops[1])
