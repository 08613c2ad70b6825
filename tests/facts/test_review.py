"""A person's verdicts: what they replace, and undoing them."""

import sys
from datetime import UTC, datetime

import pytest

import foldmem

pytestmark = pytest.mark.contract

REDIS, MEMCACHED, VALKEY = (f"The cache lives in {name}" for name in ("Redis", "Memcached", "Valkey"))


def held(memory):
    return sorted((fact.text, fact.key, fact.trust) for fact in memory.facts())


@pytest.fixture
def ticket(memory):
    memory.remember(REDIS, key="cache", by_person=True)
    return memory.remember(MEMCACHED, key="cache")


def test_keeping_both_keeps_a_fact_with_the_same_key(memory, ticket):
    assert memory.accept(ticket.id, keep_both=True).rivals == ()
    assert held(memory) == [(MEMCACHED, None, "verified"), (REDIS, "cache", "verified")]


def test_a_ticket_shows_what_would_go_now_and_refuses_what_was_not_shown(memory, ticket, cli, monkeypatch):
    newer = memory.remember(VALKEY, key="cache", by_person=True).fact
    assert memory.tickets(waiting=True, current_rivals=True)[0].rivals == (newer,)
    shown = cli("tickets", "show", ticket.id).out
    assert (VALKEY in shown, REDIS in shown) == (True, False)
    for seen in (ticket.rivals[0], "none"):
        assert f"would now replace {newer}" in cli("tickets", "accept", ticket.id, "--replacing", seen).err
    with monkeypatch.context() as patch:
        patch.setattr(sys.stdout, "isatty", lambda: True)
        assert cli("tickets", "accept", ticket.id).code == 1
    assert held(memory) == [(VALKEY, "cache", "verified")]
    assert cli(*shown.rpartition("foldmem ")[2].split()).out.count(f"in place of {newer}") == 1
    assert held(memory) == [(MEMCACHED, "cache", "verified")]


def test_an_expired_proposal_can_only_be_rejected(memory):
    ticket = memory.remember("The freeze is on", scope="team_memory", expires="2020-01-01")
    with pytest.raises(foldmem.BadInput, match="expired on 2020-01"):
        memory.accept(ticket.id)
    assert memory.reject(ticket.id).status == "rejected"


@pytest.mark.parametrize("verdict", [["accept"], ["accept", "--keep-both"], ["reject"]])
def test_a_verdict_can_be_undone_again_and_again(memory, ticket, cli, verdict):
    before = held(memory)
    for _ in range(2):
        cli("tickets", *verdict, ticket.id)
        reopened = memory.reopen(ticket.id)
        assert "undone already" in cli("tickets", "reopen", ticket.id).err
        assert (held(memory), memory.tickets(waiting=True)) == (before, [reopened])
        assert (reopened.trust, reopened.rivals) == ("inferred", (memory.facts()[0].id,))
        ticket = reopened
    memory.accept(ticket.id)
    assert held(memory) == [(MEMCACHED, "cache", "verified")]


def test_undoing_a_verdict_that_only_verified_a_fact_lowers_its_trust_again(memory):
    memory.remember(REDIS)
    ticket = memory.accept(memory.remember(REDIS, scope="team_memory").id)
    assert held(memory) == [(REDIS, None, "verified")]
    assert memory.reopen(ticket.id).status == "blocked"
    assert held(memory) == [(REDIS, None, "inferred")]


def test_only_a_person_s_last_word_can_be_undone(memory, ticket):
    with pytest.raises(foldmem.BadInput, match="still waits"):
        memory.reopen(ticket.id)
    with pytest.raises(foldmem.BadInput, match="not a person"):
        memory.reopen(memory.tickets()[0].id)
    memory.accept(ticket.id), memory.remember(VALKEY, key="cache", by_person=True)
    with pytest.raises(foldmem.BadInput, match="has ended since"):
        memory.reopen(ticket.id)


def test_an_undone_verdict_travels_by_sync(memory, ticket, tmp_path):
    memory.accept(ticket.id)
    with foldmem.open(tmp_path / "other.db", memory.namespace) as other:
        memory.sync(tmp_path / "shared"), other.sync(tmp_path / "shared")
        other.reopen(ticket.id), other.sync(), memory.sync()
        assert held(memory) == held(other) == [(REDIS, "cache", "verified")]
        assert memory.tickets() == other.tickets()


@pytest.mark.parametrize("scope", ["project", "user_identity"])
def test_as_of_shows_the_trust_of_that_time(memory, session, scope):
    moments = []
    for role in ("assistant", "tool", "user", "user"):
        session.capture(role, f"{REDIS}.")
        memory.remember(REDIS, scope=scope)
        moments.append(datetime.now(UTC))
    assert [memory.facts(at)[0].trust for at in moments] == ["inferred", "memory_derived", "verified", "verified"]


def test_remember_shows_the_nearest_facts_and_how_to_replace_one(memory, cli):
    old = memory.remember("The user is vegetarian and lives in Porto").fact
    memory.remember("Builds take nine minutes")
    shown = cli("remember", "In Porto the user eats steak").out
    assert (old in shown, "--supersedes ID" in shown, "Builds" in shown) == (True, True, False)
    assert "near" not in cli("remember", "In Porto the user eats steak", "--supersedes", old).out
    assert [text for text, *_ in held(memory)] == ["Builds take nine minutes", "In Porto the user eats steak"]


def test_a_retired_fact_is_in_no_list_and_stays_in_its_history(memory, cli):
    fact = memory.remember("I prefer tabs", scope="user_identity", by_person=True).fact
    assert cli("memory", "retire", fact[:-3]).out.strip() == f"Retired {fact}."
    assert (memory.facts(), memory.context("tabs").text) == ([], "")
    assert "Ended on" in cli("memory", "history", fact).out
    assert "not a current fact" in cli("memory", "retire", fact).err


def test_a_project_s_files_are_checked_in_its_own_folder_from_anywhere(tmp_path, monkeypatch):
    (project := tmp_path / "blog").mkdir()
    (project / "ports.txt").write_text("Staging listens on port 8443")
    monkeypatch.chdir(project)
    with foldmem.open() as blog:
        blog.remember("Staging listens on port 8443", evidence=["ports.txt"], by_person=True)
    monkeypatch.chdir(tmp_path)
    with foldmem.open(namespace="blog") as blog:
        assert blog.facts()[0].trust == "verified"
        (project / "ports.txt").write_text("moved")
        assert blog.facts()[0].trust == "stale_check_needed"
