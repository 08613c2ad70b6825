"""What the agent's model gets from memory, and gives to it."""

from itertools import count

import pytest
from scripted import Call, Reply

from foldmem.agent.prompt import DISTIL_NOW


def page(number: int) -> str:
    """Read a page."""
    return f"Page {number}. " + "Some words. " * 200


def paging(pages, answer="Done."):
    return [*(Reply(calls=[Call("page", {"number": number})]) for number in range(pages)), answer]


def test_the_master_context_comes_whole_beside_notes_and_facts(scripted, memory):
    master = "The shop is written in Django, and sells tea. " * 250 + "END"
    memory.master(master)
    for number in range(10):
        memory.note(f"Note {number}: " + "moved the importer; " * 10)
        memory.remember(f"Service {number} listens on port {7000 + number}.", key=f"port-{number}")
    agent = scripted(["Hello."])
    agent.run_sync("hi")
    assert master in agent.server.requests[0].text
    assert "Service 9 listens" in agent.server.requests[0].text


def test_a_fact_that_the_brief_has_no_room_for_comes_with_the_prompt_that_it_fits(scripted, memory):
    memory.remember("Staging listens on port 8443, behind the company's VPN and its own proxy.", key="staging")
    for number in range(80):
        memory.remember(f"Queue q{number} holds the jobs of worker w{number}.", key=f"queue-{number}")
    agent = scripted(["Hello.", "8443.", "You are welcome."])
    for prompt in ("hi", "What is the staging port?", "thanks"):
        agent.run_sync(prompt)
    before, asked, after = agent.server.requests
    assert ("8443" in before.text, "Staging listens on port 8443" in asked.text) == (False, True)
    assert after.body["messages"][: len(asked.body["messages"])] == asked.body["messages"]


def test_a_prompt_brings_what_an_earlier_session_said_of_it(scripted, memory):
    earlier = memory.start(name="earlier")
    earlier.capture("user", "Why does the frobnicator reject the quarterly ledger export?")
    earlier.capture("assistant", "The frobnicator rejects the quarterly ledger export for its byte order mark.")
    for number in range(30):
        session = memory.start(name=f"other-{number}")
        session.capture("user", f"Please tidy up module number {number} today.")
        session.capture("assistant", f"Module {number} is tidy.")
    agent = scripted(["Its byte order mark."])
    agent.run_sync("The frobnicator rejects the quarterly ledger export again. Why?")
    assert "for its byte order mark" in agent.server.requests[0].text


def test_a_run_asks_what_to_remember_at_an_interval_and_at_its_end(scripted, memory):
    def proposal(text):
        return f'<memory_update>{{"content": "{text}", "type": "risk"}}</memory_update>'

    script = paging(7, "Done." + proposal("The pages have no index"))
    script[3] = Reply(proposal("Page two is torn"), calls=[Call("page", {"number": 3})])
    agent = scripted(script, tools=[page], settings={"distil_every": 3}, budget=4_500)
    assert agent.run_sync("Read the whole manual.").text == "Done."
    requests = agent.server.requests
    assert "<memory_update>" in requests[0].text
    assert [n for n, request in enumerate(requests) if request.body["messages"][-1]["content"] == DISTIL_NOW.text] == [
        3,
        6,
    ]
    assert ("fold_" in requests[-1].text, "Read the whole manual." in requests[-1].text) == (True, True)
    proposed = {(each.text, each.kind) for each in [*memory.facts(), *memory.tickets()]}
    assert proposed == {("Page two is torn", "risk"), ("The pages have no index", "risk")}
    assert memory.search("reminder", role="user") == []


def test_distilling_can_be_switched_off(scripted):
    agent = scripted(paging(2), tools=[page], settings={"distil_every": 0})
    agent.run_sync("go")
    assert "memory_update" not in agent.server.requests[-1].text


@pytest.mark.parametrize("kind", ["insight", "risk", "competitor", "open_question"])
def test_remember_takes_each_kind(scripted, memory, kind):
    call = Call("remember", {"text": "Acme sells tea for less", "kind": kind})
    scripted([Reply(calls=[call]), "Noted."]).run_sync("Remember that Acme sells tea for less.")
    assert [fact.kind for fact in memory.facts()] == [kind]


@pytest.fixture
def chatted(scripted):
    """Fifteen exchanges in one session, each by a new agent, with a summariser that numbers its summaries."""
    summaries = count(1)

    def answer(request):
        return f"Summary number {next(summaries)}." if request.model == "small" else "An answer. " * 100

    def exchange(prompt):
        agent = scripted(answer, session="chat", settings={"summary_model": "small", "fold_every": 6})
        agent.run_sync(prompt)
        return agent

    exchange.agents = [exchange(f"Question {number}") for number in range(15)]
    return exchange


def test_folds_go_by_the_sessions_replies_and_the_summary_outlives_the_run(chatted, memory):
    summarising = [n for n, agent in enumerate(chatted.agents) if agent.server.requests[0].model == "small"]
    assert summarising == [6, 12]
    assert "Summary number 1." in chatted.agents[12].server.requests[0].text
    assert "Summary number 2." in chatted.agents[14].server.requests[0].text

    session = memory.session("chat")
    for shown in (session, session.fork("side")):
        window = shown.window(2_000)
        assert ("Summary number 2." in str(window.messages), window.tokens <= 2_000) == (True, True)
    assert "Summary number" not in str(session.window(500_000).messages)

    memory.erase(session.turns()[0].id)
    assert not any("Summary number" in str(memory.session(name).window(2_000).messages) for name in ("chat", "side"))


def test_a_result_names_the_calls_that_were_denied(scripted):
    calls = [Call("bash", {"command": "touch x"}), Call("glob", {"pattern": "*"})]
    agent = scripted([Reply(calls=calls), "All done!", "Hello."])
    result = agent.run_sync("make x")
    assert (result.stop, result.denied) == ("done", ["bash"])
    assert agent.run_sync("hi").denied == []


def test_what_one_user_s_agent_remembers_reaches_no_other(scripted, memory):
    allergy = "I am allergic to peanuts"
    alice = scripted([Reply(calls=[Call("remember", {"text": allergy, "scope": "user_identity"})]), "Noted."], user="a")
    alice.run_sync(allergy)
    [fact] = memory.for_user("a").facts()
    calls = [
        Call("search", {"query": "allergic", "all_namespaces": True}),
        Call("unfold", {"handle": fact.evidence[0]}),
        Call("unfold", {"handle": fact.id}),
        Call("timeline", {}),
    ]
    for user, knows in (("a", True), ("b", False), (None, False)):
        agent = scripted([Reply(calls=calls), "Done."] if user else ["Done."], user=user)
        agent.run_sync("What am I allergic to?")
        assert ("peanuts" in agent.server.requests[-1].text) == knows
