"""What was muted stays muted when it meets its twin, in a merge of namespaces or in a sync."""

import os

import pytest

from foldmem.core.facts import Ticket
from foldmem.core.ids import make_id
from foldmem.core.times import now
from foldmem.facts import curator, entries

pytestmark = pytest.mark.contract

TEXT = "Feed the alpaca at noon"


def skill(memory, text):
    made = Ticket(make_id("ticket", os.urandom(8).hex()), text, now(), "skill", key="feed", tags=("feed alpaca",))
    return curator.submit(memory._namespace, made._replace(reason="it worked")).fact


MAKERS = {
    "fact": lambda memory, text: memory.remember(text, by_person=True).fact,
    "skill": skill,
    "pin": lambda memory, text: memory.pin(text).id,
    "master": lambda memory, text: memory.master(text) and entries.master(memory._namespace).id,
}


def is_given(memory):
    return "alpaca" in memory.brief().text + memory.skills_for("feed the alpaca").text


@pytest.fixture(params=["merge", "sync"])
def two(request, a, machine, meet, b):
    """Two namespaces, and what joins them. That returns those that are left."""
    if request.param == "sync":
        return a, b, lambda: meet() and [a, b]
    return a, machine("a", "old"), lambda: a.merge("old") and [a]


@pytest.mark.parametrize("kind", MAKERS)
@pytest.mark.parametrize("side", [0, 1])
def test_a_twin_is_muted_too_until_either_is_unmuted(two, kind, side):
    *sides, join = two
    ids = [MAKERS[kind](each, TEXT) for each in sides]
    sides[side].mute(ids[side])
    assert is_given(sides[1 - side])
    assert not any(map(is_given, join()))
    sides[0].mute(ids[side], False)
    (standing,) = sides[0].brief().ids + sides[0].skills_for("feed the alpaca").ids
    for by, undone_by in ((ids[side], standing), (standing, ids[side])):
        sides[0].mute(by)
        assert not is_given(sides[0])
        sides[0].mute(undone_by, False)
        assert is_given(sides[0])


@pytest.mark.parametrize("side", [0, 1])
def test_a_fact_stays_muted_when_an_import_brings_its_twin(a, b, side, tmp_path):
    ids = [MAKERS["fact"](each, TEXT) for each in (a, b)]
    (a, b)[side].mute(ids[side])
    b.export(tmp_path / "b.jsonl")
    a.ingest(tmp_path / "b.jsonl")
    assert not is_given(a)


@pytest.mark.parametrize("side", [0, 1])
def test_another_fact_under_the_same_key_is_not_muted(two, side):
    *sides, join = two
    ids = [each.remember(f"Our alpaca is {n}", key="age", by_person=True).fact for n, each in enumerate(sides)]
    sides[side].mute(ids[side])
    left = join()[0]
    assert is_given(left) == (left.facts()[0].id != ids[side])


@pytest.mark.parametrize("kind", MAKERS)
def test_a_mute_that_comes_late_holds_and_so_does_its_undoing(a, b, meet, folder, kind):
    ids = [MAKERS[kind](each, TEXT) for each in (a, b)]
    b.sync(folder), a.sync(folder)
    b.mute(ids[1])
    meet()
    assert not is_given(a)
    a.mute(ids[0], False)
    meet()
    assert (is_given(a), is_given(b)) == (True, True)
    assert not any(report.sent for report in meet())


def test_a_fact_about_the_user_stays_muted_in_its_project(a, machine, folder):
    other = machine("other")
    ids = [each.remember(TEXT, scope="user_identity", by_person=True).fact for each in (other, a)]
    a.mute(ids[1])
    for name in ("other", "a"):
        machine(name, "user").sync(folder)
    assert ([fact.id for fact in a.facts()], is_given(a)) == (ids[:1], False)


@pytest.mark.parametrize("is_source", [False, True])
def test_an_old_unmute_in_the_other_namespace_undoes_nothing(a, machine, is_source):
    old = machine("a", "old")
    muting, busy = (old, a) if is_source else (a, old)
    fact = a.remember(TEXT, scope="user_identity", by_person=True).fact
    for is_muted in (True, False, True, False):
        busy.mute(fact, is_muted)
    muting.mute(fact)
    a.merge("old")
    assert not is_given(a)
