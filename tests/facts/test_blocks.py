import pytest

from foldmem.formats.memory_blocks import without_blocks

BLOCK = '<memory_update>{"content": "Staging is in Ohio"}</memory_update>'


def test_a_sentence_may_stand_between_the_heading_and_its_fence(memory, session):
    reply = 'Done.\n## Memory Events\nHere is what I learnt:\n\n```json\n[{"content": "Builds are slow"}]\n```'
    session.capture("assistant", reply)
    assert ([fact.text for fact in memory.facts()], without_blocks(reply)) == (["Builds are slow"], "Done.\n")


@pytest.mark.parametrize(
    "prose",
    [
        "I can write a <memory_update> block. The tests pass. ",
        "A <memory_update> opens it.\n\nAnd </memory_update> closes it. ",
        "## Memory Events\nNone today. Now run:\n```sh\nmake\n```\n",
    ],
)
def test_a_mention_is_only_text(memory, session, prose):
    assert without_blocks(prose) == without_blocks(prose + BLOCK) == prose
    session.capture("assistant", prose + BLOCK)
    assert [ticket.text for ticket in memory.tickets()] == ["Staging is in Ohio"]
