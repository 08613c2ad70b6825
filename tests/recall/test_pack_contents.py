"""What a pack spends its budget on, and what it says when it has no answer or is asked about a day."""

from datetime import UTC, datetime

import pytest

pytestmark = pytest.mark.contract

NOW = datetime(2026, 3, 4, 12, tzinfo=UTC)
NOTICE = "Nothing stored has"


def reply(session, *blocks):
    [turn] = session.extend([{"role": "assistant", "content": list(blocks)}])
    return turn


@pytest.fixture
def talk(session):
    for n in range(60):
        session.capture("user", f"We decided to move service {n} to the new cluster, since the old one is slow.")


@pytest.mark.parametrize(
    ("question", "word"),
    [
        ("why did we move to Kubernetes?", "Kubernetes"),
        ("where did we move parse_invoice?", "parse_invoice"),
        ("which service did we move to C++?", "C++"),
        ("the giraffe sanctuary service", "giraffe"),
    ],
)
def test_a_pack_says_when_the_key_words_occur_nowhere(memory, talk, question, word):
    pack = memory.context(question, 4_000)
    assert f'{NOTICE} "{word}"' in pack.text
    assert pack.tokens < 400
    assert "" not in pack.ids


@pytest.mark.parametrize("question", ["why did we relocate the service to the new cluster?", "Which cluster is slow?"])
def test_a_question_in_partly_other_words_fills_its_budget(memory, talk, question):
    pack = memory.context(question, 1_000)
    assert NOTICE not in pack.text
    assert pack.tokens > 800


def test_a_long_question_about_a_new_name_still_gets_what_is_known_of_the_rest(memory, talk):
    pack = memory.context("we decided to move the slow service to a new cluster in Oslo", 2_000)
    assert f'{NOTICE} "Oslo"' in pack.text
    assert 900 < pack.tokens < 1_100


def test_a_word_that_only_a_filter_hides_is_not_said_to_occur_nowhere(memory, session, talk):
    session.capture("assistant", "Kubernetes it is.")
    memory.note("move the Nomad jobs")
    assert NOTICE not in memory.context("why did we move to Kubernetes?", role="user").text
    assert NOTICE not in memory.context("why did we move to Kubernetes?", kind="note").text


def test_a_word_in_a_pin_is_not_said_to_occur_nowhere(memory, talk):
    memory.pin("We move to Kubernetes for its scheduler")
    assert NOTICE not in memory.context("why did we move to Kubernetes?").text


def test_thinking_is_shown_only_for_words_that_the_reply_lacks(memory, session):
    thinking = "Let me weigh the options. " * 60 + "The quota resets at midnight. " + "Hmm, so then. " * 60
    reply(session, {"type": "thinking", "thinking": thinking, "signature": "s"}, {"type": "text", "text": "Use Redis."})
    assert "weigh the options" not in memory.context("redis").text
    pack = memory.context("quota")
    assert "The quota resets at midnight." in pack.text
    assert "Use Redis." in pack.text
    assert pack.tokens < 200


def test_a_long_call_and_a_printed_file_are_cut_to_the_matching_lines(memory, session):
    lines = [f"    value_{n} = compute({n})" for n in range(100)]
    lines[60] = "    quota = 17"
    code = "\n".join(lines)
    reply(session, {"type": "tool_use", "id": "c1", "name": "Write", "input": {"file_path": "a.py", "content": code}})
    session.capture("tool", code, tool_call_id="c1")
    pack = memory.context("quota", 4_000)
    assert pack.text.count("quota = 17") == 2
    assert "a.py" in pack.text
    assert pack.tokens < 400


@pytest.fixture
def days(memory):
    for name, day, request in [("login", 2, "Fix the login redirect"), ("export", 3, "Add an export to CSV")]:
        at = datetime(2026, 3, day, 9, tzinfo=UTC)
        session = memory.start(name=name)
        session.capture("user", request, at=at)
        session.capture("assistant", "That is done.", at=at)
        session.capture("tool", "2026-03-02 09:00 server.log rotated", tool_call_id="c1", at=at)


@pytest.mark.parametrize(
    "question",
    [
        "what happened on 2026-03-02?",
        "What did we work on on March 2?",
        "what did we do two days ago",
        "前天做了什么？",
    ],
)
def test_a_question_about_a_day_is_answered_from_the_timeline(memory, days, question):
    text = memory.context(question, now=NOW).text
    assert "2026-03-02 09:00 UTC login: Fix the login redirect" in text
    assert "server.log" not in text
    assert "export" not in text


def test_a_question_about_a_day_leaves_out_other_days_that_share_its_digits(memory, days):
    memory.start().capture("user", "Bump it to 03 for 2026, in 02 places", at=datetime(2026, 3, 3, tzinfo=UTC))
    assert "Bump" not in memory.context("what happened on 2026-03-02?", now=NOW).text


def test_a_busy_day_says_how_many_sessions_did_not_fit(memory):
    for n in range(12):
        memory.start(name=f"task-{n}").capture("user", f"Fix the login redirect on page {n}", at=NOW)
    text = memory.context("what did we do today?", 200, now=NOW).text
    assert f"It has {12 - text.count('@session: ')} more sessions" in text


def test_a_day_on_which_nothing_was_stored_is_said_to_be_empty(memory, days):
    memory.start().capture("user", "What happened to the work on the cache?", at=NOW)
    pack = memory.context("what happened on 2026-02-10?", now=NOW)
    assert "No session was active" in pack.text
    assert pack.ids == []


def test_output_that_holds_the_date_is_found_when_the_date_is_what_is_sought(memory, days):
    assert "server.log" not in memory.search("what happened on 2026-03-02?", now=NOW)[0].text
    for query in ("2026-03-02", 'what has "2026-03-02"', "which log rotated on 2026-03-02?"):
        assert any("server.log" in hit.text for hit in memory.search(query, 3, now=NOW))
