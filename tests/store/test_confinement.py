import pytest

import foldmem
from foldmem.api.base import confined

pytestmark = pytest.mark.contract


@pytest.fixture
def guest(memory):
    memory.start(name="work").capture("user", "the launch code is zebra")
    memory.remember("I prefer zebra stripes", scope="user_identity", by_person=True)
    view = confined(memory, "guest")
    view.start(name="visit").capture("user", "a zebra walked by")
    return view


def test_a_confined_view_reads_no_other_namespace(guest, memory):
    assert [hit.text for hit in guest.search("zebra", all_namespaces=True)] == ["a zebra walked by"]
    assert guest.facts() == []
    assert "stripes" not in guest.brief().text + guest.context("zebra stripes").text
    assert [each.name for each in guest.namespaces()] == ["guest"]
    assert guest.erase(matching="zebra", dry_run=True).copies == []
    with pytest.raises(foldmem.NotFound):
        guest.unfold(memory.search("launch")[0].id)


def test_a_confined_view_writes_no_other_namespace(guest, memory):
    guest.remember("I prefer spots", scope="user_identity", by_person=True)
    assert [fact.text for fact in guest.facts()] == ["I prefer spots"]
    assert [fact.text for fact in memory.facts()] == ["I prefer zebra stripes"]


def test_a_confined_view_reads_no_file(guest, memory, tmp_path):
    (path := tmp_path / "private.txt").write_text("The vault opens on Tuesday")
    assert memory.remember("The vault opens on Tuesday", evidence=[str(path)]).files
    ticket = guest.remember("The vault opens on Tuesday", evidence=[str(path)])
    assert (ticket.trust, ticket.files) == ("inferred", ())
    assert (guest.status().path, guest.status().sizes) == ("", {})
