import json

import pytest

from foldmem.conversation.append import NewTurn, append
from foldmem.core.turns import Message

EXACT = "价格 \x00 <b>&amp;</b>\r\n half an emoji \ud83d"


def post(api, path, **body):
    answer = api.post(path, content=json.dumps(body), headers={"Content-Type": "application/json"})
    assert answer.status_code == 200, answer.text
    return answer.json()


def fill(session, count):
    session.extend(
        {"role": role, "content": f"{role} {n} {'word ' * 150}"} for n in range(count) for role in ("user", "assistant")
    )


@pytest.mark.contract
def test_text_comes_back_exactly(api):
    (turn,) = post(api, "/v1/turns?session=a/b%3F", messages=[{"role": "user", "content": EXACT}])["ids"]
    assert api.get(f"/v1/unfold/{turn}").json()["turns"][0]["text"] == EXACT
    assert [each["text"] for each in api.get("/v1/turns", params={"session": "a/b?"}).json()] == [EXACT]
    assert api.get("/v1/search", params={"query": "价格", "kind": ["turn", "note"]}).json()[0]["id"] == turn
    assert turn in api.get("/v1/context", params={"query": "emoji"}).json()["ids"]


def test_a_number_that_json_lacks_does_not_spoil_an_answer(server, api):
    server.store.start(name="s").capture("assistant", "", tool_calls=[{"name": "plot", "input": [float("nan")]}])
    assert api.get("/v1/turns?session=s").json()[0]["tool_calls"][0]["input"] == [None]


def test_json_sent_as_a_form_is_told_so(api):
    answer = api.post("/v1/notes", content='{"text": "as curl -d sends it"}')
    assert (answer.status_code, "Content-Type" in answer.text) == (415, True)


def test_answers_are_what_the_commands_print(server, api, cli):
    server.store.start("a goal", name="s").capture("user", "Orders live in PostgreSQL.")
    fact = server.store.remember("Orders live in PostgreSQL").fact
    server.store.note("one"), server.store.pin("frozen"), server.store.task("ship")
    same = {
        "sessions": "sessions list",
        "facts": "memory list",
        "tickets": "tickets list --all",
        "notes": "wake",
        "pins": "pin --list",
        "tasks": "task list",
        "search?query=orders": "search orders",
        "context?query=orders": "context orders",
        "brief": "brief",
        f"facts/{fact}/history": f"memory history {fact}",
    }
    for path, words in same.items():
        assert api.get(f"/v1/{path}").json() == cli(*words.split(), "--json", "--namespace", "shop").json != []
    for shape in ("openai", "anthropic"):
        printed = cli("window", "--shape", shape, "--json", "--namespace", "shop").json
        assert post(api, "/v1/window?session=s", shape=shape) == {"system": None} | printed


def test_a_body_with_nothing_to_say_may_be_left_out(api):
    name = api.post("/v1/sessions").json()["session"]
    for path in ("checkpoints", "sessions/fork", "window", "sessions/end"):
        assert api.post(f"/v1/{path}?session={name}").status_code == 200


def test_a_session_s_life(server, api):
    post(api, "/v1/sessions", name="s", goal="ship")
    fill(server.store.session("s"), 20)
    (saved,) = post(api, "/v1/checkpoints?session=s", reason="before")["ids"]
    window = post(api, "/v1/window?session=s", budget=2_000, system="Be brief.", shape="anthropic")
    assert {key: window[key] for key in ("system", "messages")} == server.store.session("s").window(
        2_000, system="Be brief."
    ).anthropic()
    assert (window["tokens"] <= 2_000, bool(window["folds"])) == (True, True)
    assert post(api, "/v1/sessions/rewind?session=s", to=-4)["turns"] == 36
    assert post(api, "/v1/sessions/fork?session=s", name="t", at=saved)["turns"] == 40
    assert post(api, "/v1/sessions/end?session=s")["state"] == "ended"
    assert [each["number"] for each in api.get("/v1/turns?session=t&after=30&limit=3").json()] == [31, 32, 33]
    assert [each["id"] for each in api.get("/v1/checkpoints?session=s").json()] == [saved]


def test_a_timeline_opens_to_every_turn_once(server, api):
    def opened(outline, depth):
        depths.add(depth)
        inner = (api.get(f"/v1/unfold/{fold['handle']}").json() for fold in outline["folds"])
        return [text for each in inner for text in opened(each, depth + 1)] + [t["text"] for t in outline["turns"]]

    depths, session = set(), server.store.start(name="s")
    fill(session, 420)
    assert opened(api.get("/v1/timeline?session=s").json(), 0) == [turn.text for turn in session.turns()]
    assert depths == {0, 1, 2}


def test_usage_replays_the_window_that_the_session_would_have_had(server, api):
    session, real = server.store.start(name="s"), []
    for number in range(60):
        session.capture("assistant" if number % 2 else "user", f"turn {number} {'word ' * 100}")
        real.append(session.window(3_000).tokens)
    usage = api.get("/v1/usage?session=s&budget=3000").json()
    assert [point["tokens"] for point in usage["points"]] == real != sorted(real)
    assert (usage["reported"], usage["cost_usd"]) == (False, None)


def test_usage_adds_up_recorded_and_listed_prices(server, api):
    metas = [
        {"usage": {"input": 900, "output": 100, "cost_usd": 0.25}},
        {"usage": {"input": 100_000, "cached": 0, "output": 10_000}, "model": "claude-sonnet-4-0"},
        {"usage": {"input": 5, "output": "many", "cached": -1}, "model": "nobody-lists-this"},
        {"usage": "none"},
    ]
    server.store.start(name="s")
    spoken = [NewTurn(Message("assistant", "Done.", meta=meta)) for meta in metas]
    append(server.store._namespace, "s", spoken)
    usage = api.get("/v1/usage?session=s").json()
    assert [(point["tokens"], point["cost_usd"]) for point in usage["points"]] == [
        (1000, 0.25),
        (110_000, 0.7),
        (5, 0.7),
    ]
    assert (usage["reported"], usage["cost_usd"], usage["unpriced"]) == (True, 0.7, 1)


def test_notes_pins_and_tasks(api):
    post(api, "/v1/notes", text="one")
    assert post(api, "/v1/notes", text="two")["merge"] == "0-1"
    post(api, "/v1/notes/0-1/summary", text="both")
    assert [line["text"] for line in api.get("/v1/notes?lines=1").json()] == ["both"]
    assert [line["text"] for line in api.get("/v1/notes/0-1").json()] == ["one", "two"]
    pin, task = post(api, "/v1/pins", text="frozen")["id"], post(api, "/v1/tasks", text="ship")["id"]
    assert {pin, task} <= {*api.get("/v1/brief").json()["ids"]}
    api.delete(f"/v1/pins/{pin}"), post(api, f"/v1/tasks/{task}/done")
    assert api.get("/v1/pins").json() == api.get("/v1/tasks").json() == []


def test_what_names_no_session_is_not_erased_with_somebody_s(server, api):
    server.store.start(name="ana").capture("user", "Staging is in Ohio.")
    server.store.start(name="bo").capture("user", "Something private.")
    assert post(api, "/v1/facts", text="Staging is in Ohio")["trust"] == "verified"
    post(api, "/v1/tasks", text="ship")
    post(api, "/v1/facts?session=bo", text="Lunch is at noon")
    server.store.erase(session="bo")
    assert [each["text"] for path in ("/v1/facts", "/v1/tasks") for each in api.get(path).json()] == [
        "Staging is in Ohio",
        "ship",
    ]


def test_a_conflict_waits_for_a_review(api):
    old = post(api, "/v1/facts", text="Orders live in MySQL", key="db", by_person=True)["fact"]
    ticket = post(api, "/v1/facts", text="Orders live in PostgreSQL", key="db")["id"]
    case = api.get(f"/v1/tickets/{ticket}").json()
    assert (case["ticket"]["status"], case["ticket"]["agent"], case["rivals"][0]["id"]) == ("open", "ana", old)
    assert api.post(f"/v1/tickets/{ticket}/accept").json()["action"] == "update"
    assert [fact["text"] for fact in api.get("/v1/facts").json()] == ["Orders live in PostgreSQL"]
    assert "already" in api.post(f"/v1/tickets/{ticket}/reject").json()["detail"]


@pytest.mark.parametrize(
    ("path", "body", "status", "cause"),
    [
        ("/v1/notes", '{"text": ', 422, "not valid JSON. Expecting value: line 1 column 10"),
        ("/v1/notes", b'{"text": "caf\xe9"}', 400, "UTF-8"),
        ("/v1/notes?namespce=blog", '{"text": "a"}', 422, '"namespce". It takes: namespace, user.'),
        ("/v1/erase?dry_run=true", '{"matching": "a"}', 422, '"dry_run"'),
        ("/v1/note", '{"text": "a"}', 404, "/openapi.json"),
        ("/v1/sessions/rewind?session=s", '{"to": true}', 422, "body.to"),
        ("/v1/facts?session=s", '{"text": "Mine"}', 404, "no session"),
        ("/v1/notes", '{"txet": "a"}', 422, "body.text: Field required"),
        ("/v1/notes", '{"text": NaN}', 422, "body.text"),
        ("/v1/notes", "[" * 100_000, 400, "parsing"),
        ("/v1/turns?session=s", '{"messages": [{"role": "bot", "content": ""}]}', 400, 'message 1: "role" is "bot"'),
        ("/v1/sessions/end?session=s", "{}", 404, "no session"),
        ("/v1/facts", '{"text": "Mine", "scope": "session"}', 400, "?session="),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_request_is_told_why_and_leaves_nothing(server, api, path, body, status, cause):
    answer = api.post(path, content=body, headers={"Content-Type": "application/json"})
    assert (answer.status_code, cause in answer.json()["detail"]) == (status, True), answer.text
    assert server.store.namespaces() == []
