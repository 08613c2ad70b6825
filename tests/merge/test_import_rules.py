"""An export, and another namespace, are merged by the rules of sync."""

import pytest

import foldmem


@pytest.fixture
def there(tmp_path):
    with foldmem.open(tmp_path / "there.db", "shop") as opened:
        yield opened


@pytest.fixture
def bring(there, memory, tmp_path):
    """Export `there`, and import that into `memory`."""

    def run(**options):
        there.export(tmp_path / "export.jsonl")
        return memory.ingest(tmp_path / "export.jsonl", **options)

    return run


def said(memory):
    return {info.name: [turn.text for turn in memory.session(info.name).turns()] for info in memory.sessions()}


@pytest.mark.contract
def test_an_unpin_and_a_rewind_arrive(there, memory, bring):
    pin = there.pin("ship on Fridays")
    session = there.start(name="work")
    session.extend([{"role": "user", "content": text} for text in ("one", "two", "three")])
    bring()
    there.unpin(pin.id)
    session.rewind(1)

    report = bring()

    assert memory.pins() == []
    assert said(memory) == {"work": ["one"]}
    assert report.notices == ["Session work was rewound, as it was there.", f"Unpinned, as there: {pin.id}."]
    assert bring().notices == []


@pytest.mark.contract
def test_a_session_that_went_on_in_both_is_split_once(there, memory, bring):
    session = there.start(name="work")
    session.capture("user", "shared")
    bring()
    memory.session("work").capture("user", "here")
    for text in ("there", "again", "and again"):
        session.capture("user", text)
        bring()

    assert sorted(said(memory).values()) == [["shared", "here"], ["shared", "there", "again", "and again"]]
    assert said(memory)["work"] == ["shared", "here"]


def test_of_two_verified_facts_with_one_key_the_older_stands_and_the_newer_waits(there, memory, bring):
    memory.remember("The cache lives in Redis", key="cache", by_person=True)
    there.remember("The cache lives in Memcached", key="cache", by_person=True)

    report = bring()

    [waiting] = memory.tickets(waiting=True)
    assert [fact.text for fact in memory.facts()] == ["The cache lives in Redis"]
    assert waiting.text == "The cache lives in Memcached"
    assert report.notices == [f"Facts conflict, and wait for you: {waiting.id}. See: foldmem tickets list"]


@pytest.fixture
def erased_there(there, bring):
    """The ids of a turn, a note and a fact that both stores had, and that have since been erased there."""
    turn = there.start("the zyxwvut launch", name="work").capture("user", "the codeword is zyxwvut")
    note = there.note("zyxwvut was chosen")
    ticket = there.remember("The codeword is zyxwvut", by_person=True)
    bring()
    there.erase(matching="zyxwvut")
    return turn.id, note.id, ticket.fact


@pytest.mark.contract
def test_an_import_keeps_text_that_was_erased_there_and_says_which(memory, bring, erased_there):
    [notice] = bring().notices

    assert {hit.id for hit in memory.search("zyxwvut")} == set(erased_there)
    assert memory.session("work").info.goal == "the zyxwvut launch"
    assert all(name in notice for name in (*erased_there, "the goal of work", "--apply-erasures"))


def test_an_import_passes_on_no_erasure_of_text_that_it_kept(memory, bring, erased_there, tmp_path):
    bring()
    with foldmem.open(tmp_path / "third.db", "shop") as third:
        for store in (memory, memory, third):  # The second sync is when a store scrubs its own bundles.
            store.sync(tmp_path / "hub")

        assert {hit.id for hit in third.search("zyxwvut")} == set(erased_there)
        assert third.session("work").info.goal == "the zyxwvut launch"


@pytest.mark.contract
def test_an_import_erases_when_it_is_asked_to(memory, bring, erased_there):
    bring()
    [notice] = [each for each in bring(apply_erasures=True).notices if each.startswith("Erased, as")]

    assert memory.search("zyxwvut") == []
    assert memory.session("work").info.goal == "[erased]"
    assert erased_there[0] in notice


def test_what_was_erased_before_it_came_arrives_as_a_tombstone(there, memory, bring, tmp_path):
    turn = there.start(name="work").capture("user", "the codeword is zyxwvut")
    there.export(tmp_path / "older.jsonl")
    there.erase(turn.id)

    assert bring().notices == []
    memory.ingest(tmp_path / "older.jsonl")
    assert [each.removal for each in memory.session("work").turns()] == ["erased"]


def test_importing_the_export_of_a_fork_leaves_shared_turns_with_their_session(memory, tmp_path):
    trunk = memory.start(name="trunk")
    trunk.capture("user", "shared")
    trunk.fork("a-fork").capture("user", "own")
    memory.export(tmp_path / "fork.jsonl", session="a-fork")

    memory.ingest(tmp_path / "fork.jsonl")

    assert [turn.session for turn in memory.session("a-fork").turns()] == ["trunk", "a-fork"]


def test_pins_that_do_not_fit_are_kept_and_wait(there, memory, bring):
    first = memory.pin("a" * 3_000)
    there.pin("b" * 3_000)

    assert bring().notices == ["Windows have no room for the latest 1 pin. Run: foldmem unpin"]
    memory.unpin(first.id)
    assert [pin.text for pin in memory.pins()] == ["b" * 3_000]


@pytest.mark.contract
def test_merging_namespaces_applies_unpins_rewinds_and_the_erasures_of_both(memory, tmp_path):
    session = memory.start(name="work")
    secret = session.capture("user", "the codeword is zyxwvut")
    session.extend([{"role": "user", "content": text} for text in ("two", "three")])
    pin, note = memory.pin("ship on Fridays"), memory.note("qwertzu was chosen")
    memory.export(tmp_path / "export.jsonl")
    with foldmem.open(namespace="twin") as twin:
        twin.ingest(tmp_path / "export.jsonl")
        twin.remember("The codeword is zyxwvut", evidence=[secret.id])
        twin.unpin(pin.id)
        twin.session("work").rewind(2)
        twin.erase(note.id)
    memory.erase(secret.id)

    report = memory.merge("twin")

    assert memory.pins() == memory.facts() == memory.search("zyxwvut qwertzu") == []
    assert said(memory) == {"work": ["[erased]", "two"]}
    assert [notice for notice in report.notices if secret.id in notice and "note #0" in notice]


def test_an_erased_session_that_stays_passes_on_no_erasure_of_a_goal(there, memory, bring, tmp_path):
    there.start(name="work").capture("user", "the codeword is zyxwvut")
    bring()
    there.erase(session="work")
    bring()
    with foldmem.open(tmp_path / "third.db", "shop") as third:
        third.start("a goal of its own", name="work")
        for store in (memory, memory, third):
            store.sync(tmp_path / "hub")

        assert (memory.session("work").info.goal, third.session("work").info.goal) == ("", "a goal of its own")


def test_the_export_of_one_session_carries_its_rewinds(there, memory, tmp_path):
    session = there.start(name="work")
    session.extend([{"role": "user", "content": text} for text in ("one", "two", "three")])
    for keep in (3, 1):
        session.rewind(keep)
        there.export(tmp_path / "work.jsonl", session="work")
        memory.ingest(tmp_path / "work.jsonl")

    assert said(memory) == {"work": ["one"]}


def test_the_report_says_whose_side_became_the_branch(there, memory, bring):
    there.start(name="work").capture("user", "shared")
    bring()
    there.session("work").capture("user", "there, and first")
    memory.session("work").capture("user", "here")

    [notice] = bring().notices

    [branch] = [name for name, texts in said(memory).items() if texts == ["shared", "here"]]
    assert notice == f"A session went on in two places. What was said here is now in {branch}."
