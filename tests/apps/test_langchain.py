import asyncio
from uuid import uuid4

import pytest
from apps.shop_models import Script, langchain_model
from hypothesis import given, settings
from hypothesis import strategies as st
from langchain.agents import create_agent
from langchain.tools import ToolRuntime, tool
from langchain_core.messages import AIMessage, HumanMessage, SystemMessage, ToolMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.store.memory import InMemoryStore

import foldmem
from foldmem.integrations.langchain import FoldmemMiddleware, FoldmemStore

THREAD = {"configurable": {"thread_id": "chat"}}


def order(number: int) -> str:
    """Look an order up."""
    return f"order {number} " * 200


def shop(script, *arguments, tools=(order,), checkpointer=None, store=None, **options):
    middleware = [FoldmemMiddleware(*arguments, **options)]
    return create_agent(langchain_model(script), tools, middleware=middleware, checkpointer=checkpointer, store=store)


def test_with_a_checkpointer_the_history_is_stored_once_and_the_state_stays_whole(app):
    agent = shop(script := Script(), budget=3_000, memory=app, checkpointer=InMemorySaver(), metadata={"plan": "free"})
    for number in range(8):
        state = agent.invoke({"messages": f"Where is order {number}?"}, THREAD)
    assert len(state["messages"]) == len(app.session("chat").turns()) == 32
    assert "folded turns" in script.requests[-1][0]
    assert max(len("".join(texts)) for texts in script.requests) // 4 < 3_000
    assert app.search("order", metadata={"plan": "free"})


def test_going_back_in_time_makes_a_branch(memory):
    agent = shop(script := Script(), checkpointer=InMemorySaver())
    agent.invoke({"messages": "Hello"}, THREAD)
    earlier = agent.get_state(THREAD).config
    agent.invoke({"messages": "Fly to Oslo"}, THREAD)
    agent.invoke({"messages": "Fly to Rome"}, earlier)
    assert script.requests[-1] == ["Hello", "Fine.", "Fly to Rome"]
    assert memory.search("Oslo")[0].marks == ("rewound",)


def test_messages_go_back_as_they_came_after_a_restart():
    thought = {"type": "thinking", "thinking": "I should look it up.", "signature": "c2lnbmVk"}
    use = {"type": "tool_use", "id": "c1", "name": "order", "input": {"number": 1}}
    image = {"type": "image_url", "image_url": {"url": "data:image/png;base64,iVBORw0KGgoAAAAA"}}
    call = {"name": "order", "args": {"number": 1}, "id": "c1"}
    history = [
        HumanMessage([{"type": "text", "text": "What is this thing?"}, image], id="1", name="ana"),
        AIMessage([thought, use], id="2", tool_calls=[call], response_metadata={"model_provider": "anthropic"}),
        ToolMessage("It is a kettle.", tool_call_id="c1", name="order", id="3", status="error"),
        AIMessage("A kettle.", id="4", additional_kwargs={"refusal": None}),
        HumanMessage("Thanks", id="5"),
    ]
    shop(Script()).invoke({"messages": [SystemMessage("It is Monday."), *history]}, THREAD)
    shop(script := Script()).invoke({"messages": [SystemMessage("It is Monday."), "Bye"]}, THREAD)
    assert script.messages[1:6] == history
    assert [script.requests[0][0], *script.requests[0][6:]] == ["It is Monday.", "Fine.", "Bye"]


def test_one_agent_serves_many_users(app):
    @tool
    def keep(text: str, runtime: ToolRuntime[dict]) -> str:
        """Keep a text."""
        runtime.store.put(("notes",), "one", {"text": text})
        return "Kept."

    def user(runtime):
        return runtime.context["user"]

    agent = shop(Script(), user=user, memory=app, tools=[keep], store=FoldmemStore(user=user, memory=app))

    def ask(name, text):
        return asyncio.run(agent.ainvoke({"messages": text}, THREAD, context={"user": name}))["messages"][-1].text

    ask("alice", 'Call keep {"text": "allergic to peanuts"}')
    assert "peanuts" in ask("alice", 'Call search_memory {"query": "allergic"}')
    assert "peanuts" not in ask("bob", 'Call search_memory {"query": "allergic"}')
    assert [len(FoldmemStore(user=name, memory=app).search(())) for name in ("alice", "bob")] == [1, 0]
    app.erase(user="alice")
    assert FoldmemStore(user="alice", memory=app).search(()) == []


def test_a_result_that_ends_the_run_is_recorded(memory):
    shop(Script(), tools=[tool(return_direct=True)(order)]).invoke({"messages": "Where is order 1?"}, THREAD)
    assert [turn.role for turn in memory.session("chat").turns()] == ["user", "assistant", "tool"]


def test_a_run_needs_a_name():
    with pytest.raises(foldmem.BadInput, match="thread_id"):
        shop(Script()).invoke({"messages": "Hello"})


def test_the_store_ranks_by_a_query_and_forgets_what_was_replaced(app):
    store = FoldmemStore(memory=app)
    store.put(("memories", "food"), "a", {"text": "She likes pizza"})
    store.put(("memories", "food"), "a", {"text": "She likes green tea"})
    store.put(("memories", "travel"), "b", {"text": "She flies to Oslo", "aside": "tea"}, index=["text"])
    store.put(("memories", "travel"), "c", {"text": "tea in Rome"}, index=False)
    found = asyncio.run(store.asearch(("memories",), query="tea"))
    assert [(item.key, item.score is not None) for item in found] == [("a", True), ("c", False), ("b", False)]
    assert found[0].created_at < found[0].updated_at
    assert [item.score for item in store.search(("memories",), query="pizza")] == [None] * 3
    with pytest.raises(foldmem.BadInput, match="operator"):
        store.search((), filter={"text": {"$in": []}})


PATHS = st.lists(st.sampled_from(["a", "b", "a/b"]), min_size=1, max_size=3).map(tuple)
VALUES = st.fixed_dictionaries({"n": st.integers(0, 2), "deep": st.sampled_from([{"x": 1}, {"x": [1]}, "text", None])})
FILTERS = [None, {"n": 1}, {"n": {"$gt": 0, "$lte": 1}}, {"n": {"$ne": 2}}, {"deep": {"x": [1]}}, {"missing": None}]


@settings(max_examples=15)
@given(st.lists(st.tuples(PATHS, st.sampled_from("xy"), st.none() | VALUES), max_size=8))
def test_the_store_answers_as_langgraph_s_own_does(memory, writes):
    def answers(store):
        for path, key, value in writes:
            store.delete(path, key) if value is None else store.put(path, key, value)
        items = [store.get(path, key) for path, key, _ in writes]
        yield [item and item.value for item in items]
        for prefix in ((), ("a",), ("a", "b")):
            for wanted in FILTERS:
                yield sorted((item.namespace, item.key) for item in store.search(prefix, filter=wanted, limit=50))
        if all(items):  # LangGraph's store goes on listing a namespace that has been emptied.
            yield store.list_namespaces(prefix=("*", "b")), store.list_namespaces(suffix=("a",), max_depth=2)
            yield store.list_namespaces(offset=1, limit=2)

    assert list(answers(FoldmemStore(user=uuid4().hex, memory=memory))) == list(answers(InMemoryStore()))
