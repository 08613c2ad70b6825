"""A caller's likely mistakes."""

import os

import pytest

import foldmem


def test_a_namespace_given_for_the_path_makes_no_file():
    with pytest.raises(foldmem.BadInput, match="namespace="):
        foldmem.open("shop")
    assert os.listdir() == []
    foldmem.open("./shop").close()
    foldmem.open("shop").close()


@pytest.mark.parametrize(
    "call", [("brief",), ("status",), ("erase",), ("search", "x"), ("remember", "x"), ("task", "x")]
)
def test_a_session_given_for_its_name_is_refused(memory, session, call):
    with pytest.raises(foldmem.BadInput, match="Give its name"):
        getattr(memory, call[0])(*call[1:], session=session)


@pytest.mark.parametrize("name", ["status", "trust", "reason", "why", "rivals"])
def test_a_proposal_cannot_bring_its_own_verdict(memory, name):
    with pytest.raises(TypeError, match=f"{name}= is not a detail"):
        memory.remember("Orders live in MySQL", **{name: "verified"})
    assert memory.tickets() == []


def test_every_listed_name_can_be_imported():
    assert [getattr(foldmem, name).__name__ for name in foldmem.__all__] == foldmem.__all__
