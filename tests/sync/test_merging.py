"""What comes of two machines' changes meeting."""

import pytest

pytestmark = pytest.mark.contract


def said(memory, name="work"):
    return [turn.text for turn in memory.session(name).turns()]


def test_a_turn_arrives_exactly_and_is_found(a, b, meet):
    text = "nul \0, half an emoji \ud83d, 价格\r\n\u2028end"
    a.start("price the cart", name="work").extend(
        [
            {
                "role": "assistant",
                "content": text,
                "tool_calls": [{"id": "c", "function": {"name": "ls", "arguments": "{}"}}],
            }
        ]
    )
    a.note("carts are priced in cents")
    meet()
    assert b.session("work").turns() == a.session("work").turns()
    assert b.sessions() == a.sessions()
    assert {hit.kind for hit in b.search("价格 cents")} == {"turn", "note"}


def test_a_session_continued_on_two_machines_becomes_two_branches(a, b, meet):
    a.start(name="work").capture("user", "start")
    meet()
    a.session("work").capture("user", "first, on a")
    b.session("work").capture("user", "later, on b")
    (branch,) = {name for report in meet() for name in report.branches}
    for memory in (a, b):
        assert (said(memory), said(memory, branch)) == (["start", "first, on a"], ["start", "later, on b"])
    b.session(branch).capture("user", "more")
    meet()
    assert said(a, branch) == ["start", "later, on b", "more"]
    assert len(a.sessions()) == 2


def test_a_rewind_an_end_and_an_unpin_travel(a, b, meet):
    session = a.start(name="work")
    for text in ("one", "two", "three"):
        session.capture("user", text)
    a.pin("frozen")
    meet()
    assert len(b.session("work").window(budget=2_000).messages) == 4
    session.rewind(1)
    session.capture("user", "four")
    session.end()
    a.unpin("frozen")
    meet()
    assert [message["content"] for message in b.session("work").window(budget=2_000).messages] == ["one", "four"]
    assert [(info.name, info.state) for info in b.sessions()] == [("work", "ended")]


@pytest.mark.parametrize("key", ["orders-db", None])
def test_facts_that_compete_become_a_conflict_for_review(a, b, meet, key):
    a.remember("Orders are stored in MySQL", key=key, by_person=True)
    b.remember("Orders are stored in PostgreSQL", key=key, by_person=True)
    (ticket,) = {each for report in meet() for each in report.conflicts}
    assert [fact.text for fact in b.facts()] == ["Orders are stored in MySQL"]
    assert [(t.id, t.text) for t in a.tickets(waiting=True)] == [(ticket, "Orders are stored in PostgreSQL")]
    a.accept(ticket)
    meet()
    assert [fact.text for fact in b.facts()] == ["Orders are stored in PostgreSQL"]
    assert b.tickets(waiting=True) == []


def test_facts_that_a_person_kept_side_by_side_are_not_reopened(a, b, meet):
    a.remember("Orders are stored in MySQL", by_person=True)
    meet()
    a.accept(a.remember("Orders are stored in PostgreSQL", by_person=True).id, keep_both=True)
    a.remember("Tests run on Fridays", by_person=True)
    b.remember("Tests run on Fridays", by_person=True)
    assert [report.conflicts for report in meet()] == [[]] * 4
    assert len(b.facts()) == 3


def test_an_erasure_takes_what_the_other_machine_derived(a, b, meet):
    turn = a.start(name="work").capture("user", "The vault code is zyxwvut")
    meet()
    b.remember("The vault code is zyxwvut", evidence=[turn.id])
    b.session("work").capture("user", "and another thing")
    a.erase(session="work")
    meet()
    for memory in (a, b):
        assert said(memory) == ["[erased]", "and another thing"]
        assert memory.search("zyxwvut") == memory.facts() == []
        assert [info.state for info in memory.sessions()] == ["open"]


def test_a_pruning_stays_on_its_machine(a, b, machine, folder, tmp_path):
    a.start(name="work").capture("user", "old words")
    a.sync(folder)
    b.sync(folder)
    a.prune(0)
    c = machine("c")
    for memory, hub in ((a, tmp_path / "other"), (c, tmp_path / "other"), (a, folder), (b, folder)):
        memory.sync(hub)
    assert (said(a), said(b), said(c)) == (["[pruned]"], ["old words"], ["[pruned]"])
    c.sync(folder)
    a.sync(again=True)
    assert (said(a), said(c)) == (["[pruned]"], ["old words"])
    assert c.search("words")


def test_pins_that_do_not_fit_together_wait_for_room(a, b, meet):
    first, second = a.pin("a" * 3_000), b.pin("b" * 3_000)
    a.pin("both")
    b.pin("both")
    meet()
    assert a.pins() == b.pins() == [first]
    b.unpin(first.id)
    meet()
    assert [pin.text for pin in a.pins()] == [second.text, "both"]
    a.unpin("both")
    assert a.pins() == [second]


def test_a_summary_travels_where_its_notes_make_a_block_and_is_forgotten_everywhere(a, b, machine, meet, folder):
    a.note("one")
    a.note("two")
    a.nap("0-1", "both of them")
    meet()
    assert [line.text for line in b.wake(1)] == ["both of them"]
    (c := machine("c")).note("zero")
    c.sync(folder)
    assert "both of them" not in str(c.wake(2))
    b.forget("0-1")
    meet()
    assert "both of them" not in str(a.wake(1))


def test_stores_that_have_one_turn_after_different_ones_still_sync(machine, folder, transcript):
    """As when a transcript is read on two machines, and one of them left a turn out."""
    stores, order = [], "swyxz"
    for path in ("sw", "sxz", "sxy", "sy"):
        rows = ({"id": n, "role": "user", "text": n, "at": f"2026-03-01T10:0{order.index(n)}:00Z"} for n in path)
        stores.append(machine(path))
        stores[-1].ingest(transcript(*rows, name="work.jsonl"))
    for _ in range(4):
        reports = [report for each in stores for report in each.sync(folder)]
    assert not any(report.sent or report.received or report.problems for report in reports)
    for each in stores:
        assert {said(each, info.name)[-1] for info in each.sessions()} == set("wyz")
