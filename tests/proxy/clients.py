"""Clients of the three APIs that keep their whole history, as hosts do, and send it through the proxy."""

import copy

import httpx2
from scripted import Call, Reply

INSTRUCTIONS = "You are a careful engineer."
SCHEMA = {"type": "object", "properties": {}}


def working_model(request):
    """Thinks, and runs a command until a result says that it was the last."""
    is_done = request.messages[-1].role == "tool" and "the last step" in request.result
    if is_done or request.prompt.endswith("?"):
        return Reply("Done.", thinking="That is all.")
    return Reply("Next.", [Call("bash", {"command": "make step"})], thinking="One more.")


def output(name, lines=60):
    return "".join(f"{name} printed line {line} of its ordinary output\n" for line in range(lines))


class Client:
    path: str
    key = "messages"

    def __init__(self, url, headers=None):
        self.url = url
        self.headers = headers or {}
        self.history = []

    def fork(self):
        return copy.deepcopy(self)

    def post(self, *more, path=None):
        body = self.request([*self.history, *more])
        return httpx2.post(self.url + (path or self.path), json=body, headers=self.headers, verify=False, timeout=60)

    def send(self):
        """Send the history, add the reply to it, and return the id of the reply's call, if any."""
        response = self.post()
        assert response.status_code == 200, response.text
        return self.take(response.json())

    def ask(self, text):
        self.history.append({"role": "user", "content": text})
        return self.send()

    def work(self, task, steps, lines=60):
        call_id = self.ask(task)
        for step in range(steps):
            ending = "That was the last step." if step == steps - 1 else ""
            self.history.append(self.result(call_id, output(f"{task[:6]} step {step}", lines) + ending))
            call_id = self.send()


class Anthropic(Client):
    path = "/v1/messages"

    def request(self, history):
        # The mark for the cache moves to the last message, which must then be a list of blocks.
        *earlier, last = copy.deepcopy(history)
        if isinstance(last["content"], str):
            last["content"] = [{"type": "text", "text": last["content"]}]
        last["content"][-1]["cache_control"] = {"type": "ephemeral"}
        tools = [{"name": name, "input_schema": SCHEMA} for name in ("bash", "mcp__foldmem__unfold")]
        return {"model": "model", "system": INSTRUCTIONS, "tools": tools, "messages": [*earlier, last]}

    def take(self, reply):
        self.history.append({"role": "assistant", "content": reply["content"]})
        return reply["content"][-1].get("id")

    def result(self, call_id, text):
        return {"role": "user", "content": [{"type": "tool_result", "tool_use_id": call_id, "content": text}]}


class Chat(Client):
    path = "/v1/chat/completions"

    def request(self, history):
        tools = [{"type": "function", "function": {"name": "bash", "parameters": SCHEMA}}]
        return {"model": "model", "tools": tools, "messages": [{"role": "system", "content": INSTRUCTIONS}, *history]}

    def take(self, reply):
        message = reply["choices"][0]["message"]
        self.history.append(message)
        return message["tool_calls"][0]["id"] if "tool_calls" in message else None

    def result(self, call_id, text):
        return {"role": "tool", "tool_call_id": call_id, "content": text}


class Responses(Client):
    path = "/v1/responses"
    key = "input"

    def request(self, history):
        tools = [{"type": "function", "name": "bash", "parameters": SCHEMA}]
        return {"model": "model", "tools": tools, "input": [{"role": "developer", "content": INSTRUCTIONS}, *history]}

    def take(self, reply):
        self.history += reply["output"]
        return reply["output"][-1].get("call_id")

    def result(self, call_id, text):
        return {"type": "function_call_output", "call_id": call_id, "output": text}
