import pytest

import foldmem

pytestmark = pytest.mark.contract


def say(session, *texts):
    return [session.capture("user", text) for text in texts]


def test_fork_and_rewind_move_heads_and_copy_nothing(memory, session):
    turns = say(session, "one", "two", "three")
    fork = session.fork("other", at=2)
    session.rewind(turns[0].id)
    assert (session.turns(), fork.turns(), memory.status().counts["turns"]) == (turns[:1], turns[:2], 3)
    session.rewind(turns[2].id)
    assert session.turns() == turns


def test_the_same_words_after_a_rewind_are_a_new_turn(session):
    (first,) = say(session, "yes")
    session.rewind(0)
    assert say(session, "yes")[0].id != first.id


def test_a_checkpoint_is_a_place_to_rewind_to(session):
    turns, saved = say(session, "one"), session.checkpoint("tests pass")
    say(session, "two")
    session.rewind(saved.id)
    assert session.turns() == turns


def test_a_rewind_cannot_jump_to_another_session(memory, session):
    say(session, "mine")
    with pytest.raises(foldmem.BadInput, match="not on the path"):
        session.rewind(say(memory.start(), "theirs")[0].id)


def test_resume_reopens_and_gives_the_request_however_far_back(memory, session):
    (request,) = say(session, "the request")
    session.extend([{"role": "assistant", "content": f"step {n}"} for n in range(30)])
    saved = session.checkpoint("lunch")
    session.end()
    with pytest.raises(foldmem.NotFound, match="no open session"):
        memory.session()
    resumed = memory.session(ended=True).resume()
    assert (resumed.checkpoint, resumed.turns[0], resumed.turns[-1].text) == (saved, request, "step 29")
    assert memory.session().name == "work"


def test_extend_takes_all_or_nothing(session):
    with pytest.raises(foldmem.BadInput, match="message 2"):
        session.extend([{"role": "user", "content": "fine"}, {"role": "bot", "content": "x"}])
    assert session.turns() == []


def test_a_write_never_guesses_a_host_s_session(memory, session):
    memory._namespace.db.run("UPDATE sessions SET host = 'codex'")
    assert memory.session().name == "work"
    assert memory.session(create=True).name != "work"


def test_changes_that_a_union_cannot_carry_are_recorded_in_order(memory, session):
    say(session, "one")
    memory.unpin(memory.pin("frozen").id)
    session.rewind(0)
    session.end()
    rows = memory._namespace.db.rows("SELECT kind, sequence, clock FROM operations ORDER BY clock")
    assert rows == [("start", 1, 1), ("unpin", 2, 2), ("rewind", 3, 3), ("state", 4, 4)]


def test_an_sdk_s_reply_objects_are_taken_as_they_come(session):
    class Block:
        def model_dump(self, **_):
            return {"type": "text", "text": "Done."}

    assert session.extend([{"role": "assistant", "content": [Block()]}])[0].text == "Done."
