import gzip
import io
import json
import typing

import pytest

import foldmem

pytestmark = pytest.mark.contract


def fill(memory, word):
    session = memory.start(f"plan for {word}", name="chat", metadata={"topic": word})
    turn = session.capture("user", f"I am allergic to {word}", metadata={"about": word})
    session.checkpoint(f"before {word}")
    memory.remember(f"The user is allergic to {word}", scope="user_identity", by_person=True)
    memory.decision(f"Order {word}", accepted=False)
    memory.note(f"avoided {word}")
    memory.pin(f"no {word}")
    memory.task(f"replace {word}")
    memory.master(f"careful with {word}")
    return turn


def exported(memory):
    memory.export(file := io.StringIO())
    return file.getvalue()


def test_nothing_crosses_between_users_or_to_the_app(memory):
    memory.remember("The developer likes walnuts", scope="user_identity", by_person=True)
    turn = fill(memory.for_user("alice"), "peanuts")
    bob = memory.for_user("bob")
    fill(bob, "shrimp")

    seen = [bob.brief().text, bob.context("allergic", all_namespaces=True).text, exported(bob)]
    seen += [str(bob.search("allergic peanuts walnuts", all_namespaces=True)), str(bob.facts()), str(bob.wake())]
    seen.append(str(bob.session("chat").window().messages))
    for text in seen:
        assert "shrimp" in text
        assert "nuts" not in text
    with pytest.raises(foldmem.NotFound):
        bob.peek(turn.id)
    assert [fact.text for fact in memory.facts()] == ["The developer likes walnuts"]


def test_a_user_is_found_again_from_any_folder(memory, tmp_path, monkeypatch):
    memory.for_user("alice").note("likes tea")
    monkeypatch.chdir(tmp_path)
    with foldmem.open(user="alice") as alice:
        assert (alice.user, alice.namespace, alice.wake()[0].text) == ("alice", "users/alice", "likes tea")
    with foldmem.open(namespace="other-app", user="alice") as alice:
        assert (alice.namespace, alice.wake()) == ("other-app/users/alice", [])


def test_no_name_leads_to_another_user_s_memory(memory):
    names = ["a", "a/users/b", "a%2Fusers%2Fb", "A", "user", "../a"]
    found = [memory.for_user(name).namespace for name in names]
    assert memory.for_user("a").for_user("a").confined().namespace == found[0]
    with pytest.raises(foldmem.BadInput, match='the memory of "a"'):
        memory.for_user("a").for_user("b")
    assert len(set(found)) == len(found)
    for name in (None, "", 7):
        with pytest.raises(foldmem.BadInput, match="cannot name a user"):
            memory.for_user(name)


@pytest.mark.parametrize("by_herself", [False, True])
def test_one_call_erases_all_of_a_user(memory, home, store, by_herself):
    alice = memory.for_user("alice")
    fill(alice, "peanuts")
    fill(memory.for_user("bob"), "shrimp")
    memory.remember("The developer likes walnuts", scope="user_identity", by_person=True)
    bobs = exported(memory.for_user("bob"))

    eraser = alice if by_herself else memory
    assert eraser.erase(user="alice", dry_run=True).turns
    assert "peanuts" in exported(alice)
    assert len(eraser.erase(user="alice").turns) == 1

    assert "peanut" not in exported(alice)
    assert (alice.sessions(), alice.facts(), alice.pins(), alice.search("allergic")) == ([], [], [], [])
    assert exported(memory.for_user("bob")) == bobs
    assert len(memory.facts()) == 1
    if store == "sqlite":
        assert [path.name for path in home.glob("memory.db*") if b"peanut" in path.read_bytes()] == []


def test_erasing_a_user_names_her_export_and_makes_no_namespace_for_a_stranger(memory, tmp_path):
    fill(memory.for_user("alice"), "peanuts")
    memory.for_user("alice").export(tmp_path / "alice.jsonl")
    assert memory.erase(user="alice").copies[0] == str(tmp_path / "alice.jsonl")
    assert memory.erase(user="nobody").turns == []
    assert [each.name for each in memory.namespaces()] == ["users/alice"]


def test_a_user_s_memory_can_neither_erase_nor_take_in_another(memory):
    fill(memory.for_user("alice"), "peanuts")
    with pytest.raises(foldmem.BadInput):
        memory.for_user("bob").erase(user="alice")
    with pytest.raises(foldmem.BadInput):
        memory.for_user("bob").merge("users/alice")


def test_closing_a_user_s_memory_leaves_the_app_s_open(memory):
    with memory.for_user("alice") as alice:
        alice.note("hello")
    assert memory.for_user("alice").wake()


@pytest.mark.sqlite
def test_every_type_that_a_public_method_returns_can_be_imported():
    names = {name: getattr(foldmem, name) for name in foldmem.__all__}
    names["NoteLine"] = foldmem.Note | foldmem.Summary
    hints = []
    for kind in (foldmem.Memory, foldmem.Session):
        for name in dir(kind):
            if not name.startswith("_"):
                member = getattr(kind, name)
                hints.append(getattr(member, "fget", member).__annotations__["return"])
    reached = set()
    for hint in hints:  # It grows as we go.
        if isinstance(hint, typing.ForwardRef):
            hint = hint.__forward_arg__
        if isinstance(hint, str):
            hint = eval(hint, dict(names))
        if typing.get_origin(hint) is not typing.Literal:
            hints += typing.get_args(hint)
        if isinstance(hint, type) and hint.__module__.startswith("foldmem") and hint not in reached:
            reached.add(hint)
            hints += hint.__annotations__.values()
    assert len(reached) > 35
    assert [kind for kind in reached if names.get(kind.__name__) is not kind] == []


def test_a_confined_memory_keeps_what_is_said_about_the_user_to_itself(memory):
    memory.remember("The developer likes walnuts", scope="user_identity", by_person=True)
    memory.confined().remember("The user is allergic to peanuts", scope="user_identity", by_person=True)
    assert [fact.text for fact in memory.confined().facts()] == ["The user is allergic to peanuts"]
    with foldmem.open(namespace="other") as other:
        assert [fact.text for fact in other.facts()] == ["The developer likes walnuts"]


def test_a_user_who_was_merged_into_a_namespace_does_not_take_it_along(memory):
    fill(memory.for_user("alice"), "peanuts")
    memory.note("the shop's own")
    memory.merge("users/alice")
    with pytest.raises(foldmem.BadInput, match="merged into shop"):
        memory.erase(user="alice")


def test_a_search_filters_on_the_metadata_of_turns_and_of_their_sessions(memory):
    free, paid = memory.start(metadata={"plan": "free"}), memory.start(metadata={"plan": "paid", "seats": 3})
    first = free.capture("user", "refund the kettle", metadata={"channel": "mail"})
    second = paid.capture("user", "refund the toaster")
    [third] = paid.extend([{"role": "user", "content": "refund a mug"}], metadata={"plan": "trial", "channel": "mail"})

    def found(query="refund", **wanted):
        return {hit.id for hit in memory.search(query, metadata=wanted)}

    assert (first.metadata, paid.metadata) == ({"channel": "mail"}, {"plan": "paid", "seats": 3})
    assert found(plan="paid") == {second.id}
    assert found(channel="mail") == found("", channel="mail") == {first.id, third.id}
    assert found(channel="mail", seats=3) == {third.id}
    assert found(seats="3") == set()
    assert "toaster" not in memory.context("refund", metadata={"plan": "free"}).text
    assert "paid" not in memory.brief().text


def test_metadata_survives_an_export(memory, tmp_path):
    memory.start(name="chat", metadata={"plan": "free"}).capture("user", "refund", metadata={"channel": "mail"})
    memory.export(tmp_path / "all.jsonl")
    with foldmem.open(tmp_path / "copy.db", "shop") as copy:
        copy.ingest(tmp_path / "all.jsonl")
        assert len(copy.search("refund", metadata={"plan": "free", "channel": "mail"})) == 1


@pytest.mark.parametrize(("metadata", "version"), [(None, 1), ({"plan": "free"}, 2)])
def test_only_metadata_asks_for_a_newer_reader(memory, tmp_path, metadata, version):
    memory.start(metadata=metadata).capture("user", "refund")
    memory.sync(tmp_path / "shared")
    bundles = [gzip.decompress(path.read_bytes()) for path in (tmp_path / "shared").rglob("*.bundle")]
    assert max(json.loads(bundle.splitlines()[0])["version"] for bundle in bundles) == version
    assert json.loads(exported(memory).splitlines()[0])["version"] == version


@pytest.mark.parametrize("metadata", [{"a": [1]}, {1: "a"}, {"a": float("nan")}, {"a": "x" * 2_000}, ["a"]])
def test_metadata_is_small_and_plain(memory, metadata):
    with pytest.raises(foldmem.BadInput, match="metadata"):
        memory.start(metadata=metadata)
    assert memory.sessions() == []


def test_a_user_s_namespace_keeps_its_facts_when_it_is_opened_by_name(memory):
    memory.remember("The developer likes walnuts", scope="user_identity", by_person=True)
    with foldmem.open(namespace="shop/users/alice") as alice:
        alice.remember("The user is allergic to peanuts", scope="user_identity", by_person=True)
        assert [fact.text for fact in alice.facts() + memory.facts()] == [
            "The user is allergic to peanuts",
            "The developer likes walnuts",
        ]
