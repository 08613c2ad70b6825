"""No part of the brief vanishes unannounced."""

import re

import pytest

import foldmem
from foldmem.briefing.sections import SECTIONS


@pytest.fixture
def crowded(project):
    memory = project.memory
    for number in range(10):
        memory.note(f"Note {number}: " + "moved the importer to the new queue; " * 5)
        memory.remember(f"Service {number} listens on port {7000 + number}.", key=f"port-{number}")
        memory.task(f"Move service {number} to the new cluster")
    memory.pin("Never touch the billing tables.")
    for name in ("one", "two"):
        with project.session(name) as session:
            session.user("We always squash before merging.")
            session.edit("cart.py")
            session.run("pytest")
            session.user(f"Now add coupons to the cart, part {name}")
    return project


def prose(size):
    return ("The shop is written in Django, and sells tea. " * 400)[: size - 4] + "END."


@pytest.mark.parametrize("size", [1_400, 1_600, 4_500, 7_000])
def test_the_master_context_comes_whole_in_a_crowded_brief(cli, crowded, size):
    crowded.memory.master(prose(size))
    assert prose(size) in crowded.brief()
    assert prose(size) in cli("brief").out
    assert not any("master" in warning for warning in crowded.memory.status().warnings)


def test_the_longest_master_context_comes_whole_when_the_budget_allows(crowded):
    crowded.memory.master(prose(16_000))
    assert prose(16_000) in crowded.memory.brief(4_300).text


def test_a_master_context_that_cannot_fit_is_clipped_with_a_handle_and_status_says_so(cli, crowded):
    crowded.memory.master(prose(12_000))
    text = crowded.brief()
    [handle] = re.findall(r"the rest: foldmem unfold (\w+)", text)
    assert prose(12_000) in cli("unfold", handle).out
    assert "Never touch the billing tables." in text
    assert any("master context is clipped" in warning for warning in crowded.memory.status().warnings)


def test_a_budget_that_the_user_chose_holds_and_status_says_how_to_raise_it(cli, memory):
    memory.master(prose(3_000))
    cli("config", "set", "brief_budget", "300")
    assert "config set brief_budget 2050" in cli("status").out


def test_the_users_short_master_context_survives_the_projects_long_one(memory):
    memory.master(prose(9_000))
    with foldmem.open(namespace="user") as user:
        user.master("I write British English.")
    text = memory.brief(500).text
    assert "I write British English.\n" in text
    assert "The shop is written in Django" in text


def test_whatever_does_not_fit_is_announced_at_every_budget(crowded):
    memory = crowded.memory
    memory.master(prose(900))
    roomy = memory.inspect(20_000)
    assert [name for name in SECTIONS if not roomy.parts[name]] == []
    assert "no room for" not in roomy.pack.text
    for budget in range(130, roomy.pack.tokens + 40, 37):
        inspected = memory.inspect(budget)
        assert inspected.pack.tokens <= budget
        announcement = inspected.pack.text.partition("no room for")[2]
        for name, section in SECTIONS.items():
            is_clipped_master = name == "master" and "the rest: foldmem unfold" in inspected.pack.text
            if not inspected.parts[name] or inspected.left_out[name]:
                assert is_clipped_master or f"{section.noun} (foldmem {section.command})" in announcement


@pytest.mark.parametrize("section", SECTIONS.values(), ids=SECTIONS)
def test_the_command_that_an_announcement_names_runs(cli, memory, section):
    memory.note("A first note.")
    assert cli(*section.command.split()).code == 0


def test_of_many_notes_the_latest_come_whole_and_the_brief_says_how_to_read_the_rest(project):
    notes = [f"Note {number}: " + "the importer now retries twice; " * 3 + "done" for number in range(300)]
    for note in notes:
        project.memory.note(note)
    text = project.brief()
    assert all(note in text for note in notes[-12:])
    assert "foldmem wake" in text
