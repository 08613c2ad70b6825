"""What an agent is told when it comes back to earlier work."""

import re

import foldmem
from foldmem.briefing.recap import recap
from foldmem.integrations.tools import memory_tools
from foldmem.store import sessions

REQUEST = "Move the cart to the new payment service, and keep the old flow behind a flag."


def test_small_talk_does_not_hide_the_request_before_it(memory):
    session = memory.start(name="work")
    for text in ("Rename the invoice tables", REQUEST, "yes", "ok, go on"):
        session.capture("user", text)
        session.capture("assistant", "Working.")
    way_back = recap(memory._namespace, "work", 5_000, ()).text
    assert re.findall(r"(\w+) request: .*\n(.*)", way_back) == [("earlier", REQUEST), ("latest", "ok, go on")]
    session.capture("user", "go on")
    assert re.findall(r"stopped during: (.*)", memory.brief().text) == [REQUEST, "go on"]


def test_a_short_turn_leaves_its_room_to_a_long_request(memory, session):
    long = session.capture("user", REQUEST * 40)
    session.capture("user", "go on")
    assert long.text in recap(memory._namespace, "work", 5_000, ()).text
    assert REQUEST not in recap(memory._namespace, "work", 5_000, {long.id}).text


def test_resume_spends_its_room_on_words_and_gives_a_handle_for_the_rest(cli, memory, session):
    session.capture("user", REQUEST)
    for n in range(6):
        session.capture("assistant", "", tool_calls=[{"id": f"c{n}", "name": "bash", "input": {"command": "ls"}}])
        session.capture("tool", "output " * 500, tool_call_id=f"c{n}")
    last = session.capture("assistant", "Summary. " * 300)
    out = cli("resume").out
    assert REQUEST in out
    assert last.text in out
    assert out.count("output") < 200
    assert memory.unfold(out.split()[-1]) == session.turns()


def test_sub_agents_are_listed_under_their_session(cli, memory, session):
    with memory._namespace.write():
        for name, parent in (("helper", "work"), ("orphan", "lost")):
            sessions.add(memory._namespace, session.info._replace(name=name, parent=parent))
    listed = cli("sessions").out
    assert ("helper" in listed, "orphan" in listed, "And 1 session of" in listed) == (False, True, True)
    assert "Sub-agent: helper" in cli("sessions", "show", "work").out
    assert len(cli("sessions", "--json").json) == 3


def test_a_hit_from_another_project_unfolds_in_the_tools(session):
    turn = session.capture("user", REQUEST)
    tools = {tool.__name__: tool for tool in memory_tools(lambda: foldmem.open(namespace="other"), lambda _: {})}
    assert turn.id in tools["search"]("payment service", all_namespaces=True)
    assert REQUEST in tools["unfold"](turn.id)


def test_a_ticket_has_its_reason_on_a_line_of_its_own(cli, memory):
    ticket = memory.decision("Use Redis", accepted=False)
    label, text, _, reason = cli("tickets", "--all").out.splitlines()
    assert label.endswith("accepted, inferred, a decision against>")
    assert (text, reason) == ("Use Redis", f"Reason: {ticket.reason}")


def test_commands_that_report_the_same_thing_use_the_same_keys(cli, memory, session):
    memory.task("migrate the cart")
    assert cli("checkpoint", "--json").json["work"] == cli("resume", "--json").json["work"]
    memory.note("one")
    merge = cli("note", "two", "--json").json["merge"]
    assert cli("nap", "--json").json == {"saved": [], "merge": merge}
    assert cli("nap", "0-1", "both", "--json").json == {"saved": ["0-1"], "merge": None}


def test_the_brief_does_not_pair_a_request_with_an_earlier_reply(memory, session):
    session.capture("user", "rename the cart module"), session.capture("assistant", "Renamed it.")
    assert "Renamed it." in memory.brief().text
    session.capture("user", "now migrate the orders table")
    assert ("orders table" in (text := memory.brief().text), "Renamed it." in text) == (True, False)
