EDIT = {"type": "tool_use", "id": "c1", "name": "edit_file", "input": {"path": "src/cart.py"}}
WORK = [
    {"role": "user", "content": "Prices must be rounded half-up"},
    {"role": "assistant", "content": [EDIT]},
    {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "c1", "content": "ok"}]},
]


def test_blame_timeline_and_neighbours_over_http(api, server):
    ids = api.post("/v1/turns", params={"session": "work"}, json={"messages": WORK}).json()["ids"]
    (blamed,) = api.get("/v1/blame", params={"target": "cart.py"}).json()
    assert (blamed["session"], blamed["request_turn"], blamed["turn"]) == ("work", ids[0], ids[1])
    (entry,) = api.get("/v1/sessions/timeline", params={"since": "1d"}).json()
    assert (entry["title"], entry["files"]) == ("Prices must be rounded half-up", ["src/cart.py"])
    assert [turn["id"] for turn in api.get(f"/v1/unfold/{ids[1][:12]}?around=1").json()["turns"]] == ids
    assert server.client("read", ["other"]).get("/v1/blame", params={"target": "cart.py"}).json() == []


def test_sessions_have_titles_and_search_has_the_filters_of_the_index(api):
    ids = api.post("/v1/turns", params={"session": "work"}, json={"messages": WORK}).json()["ids"]
    assert api.get("/v1/sessions").json()[0]["title"] == "Prices must be rounded half-up"
    hits = api.get("/v1/search", params={"file": "cart.py", "outcome": "passed"}).json()
    assert ids[1] in {hit["id"] for hit in hits} <= set(ids[1:])
    assert api.get("/v1/search", params={"outcome": "failed"}).json() == []
