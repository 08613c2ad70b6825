import re

import pytest
from anthropic.types import ToolParam
from google.genai import types as gemini
from openai.types.chat import ChatCompletionToolParam
from openai.types.responses import FunctionToolParam
from pydantic import TypeAdapter

from foldmem.integrations import Tools


def say(memory, session, text):
    return memory.session(session, create=True).extend([{"role": "user", "content": text}])[0]


def test_each_provider_s_own_types_take_the_definitions():
    tools = Tools(user="alice")
    shapes = [
        (ChatCompletionToolParam, tools.openai),
        (FunctionToolParam, tools.responses),
        (ToolParam, tools.anthropic),
    ]
    for kind, definitions in shapes:
        assert TypeAdapter(list[kind]).validate_python(definitions()) == definitions()
    [declared] = gemini.GenerateContentConfig(tools=tools.gemini()).tools
    assert [each.name for each in declared.function_declarations] == ["unfold", "search_memory", "remember"]
    assert declared.function_declarations[0].parameters_json_schema["required"] == ["handle"]


def test_with_a_user_they_reach_all_of_that_user_and_nobody_else(app):
    hers = say(app.for_user("alice"), "monday", "I am allergic to peanuts")
    alice, bob = Tools(app, user="alice", session="monday"), Tools(app.for_user("bob"), session="monday")
    assert alice.call("remember", '{"text": "I am allergic to peanuts"}').startswith("Remembered")
    found = Tools(app, user="alice", session="tuesday").call("search_memory", {"query": "allergic"})
    assert re.findall(r"> *\n(.*)\n</", found) == ["I am allergic to peanuts"] * 2
    assert "peanuts" in alice.call("unfold", {"handle": hers.id})
    assert bob.call("search_memory", {"query": "allergic"}) == "Nothing matches."
    assert bob.call("unfold", {"handle": hers.id}).startswith("Error")


def test_without_a_user_they_reach_one_conversation(app):
    theirs, ours = say(app, "theirs", "I am allergic to peanuts"), say(app, "ours", "I am allergic to shrimp")
    fact = app.remember("I am allergic to peanuts", by_person=True).fact
    tools = Tools(app, session="ours")
    assert "remember" not in tools
    assert re.findall("peanuts|shrimp", tools.call("search_memory", {"query": "allergic"})) == ["shrimp"]
    assert "shrimp" in tools.call("unfold", {"handle": ours.id})
    for handle in (theirs.id, theirs.id[:-2], fact, "theirs"):
        assert tools.call("unfold", {"handle": handle}).startswith("Error: this conversation has no")


def test_a_long_result_comes_exactly_in_pages_that_a_window_keeps_whole(app):
    text = "".join(f"line {number}\n" for number in range(2_000))
    handle, tools = say(app, "chat", text).id, Tools(app, session="chat", budget=4_000)
    count = int(re.search(r"Page 1 of (\d+)", tools.call("unfold", {"handle": handle}))[1])
    pages = [tools.call("unfold", {"handle": handle, "page": page + 1}) for page in range(count)]
    assert max(map(len, pages)) <= 4_000
    assert "".join(re.findall(r"(?s)<foldmem-[^>]*>\n(.*?)\n</foldmem-", "".join(pages))) == text


@pytest.mark.parametrize(
    ("name", "arguments", "cause"),
    [
        ("nope", {}, 'no tool "nope"'),
        ("unfold", "{", "JSON"),
        ("unfold", "[]", "object"),
        ("unfold", "", "handle: Missing"),
        ("search_memory", {"query": "a", "user": "bob"}, "user: Unexpected"),
        ("remember", {"text": "a", "scope": "user_identity"}, "scope: Unexpected"),
    ],
)
def test_a_model_s_mistake_is_answered(name, arguments, cause):
    assert re.match(f"Error: .*{cause}", Tools(user="alice").call(name, arguments))
