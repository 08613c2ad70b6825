"""The HTTP side: pick the protocol by path, record the request, send what the script says."""

import json
import re
import threading
from collections.abc import Callable, Iterable, Mapping
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Self

from scripted import anthropic, chat, gemini, responses
from scripted.rules.common import Refused
from scripted.values import Failure, Json, Reply, Request

PROTOCOLS = (anthropic, chat, gemini, responses)

Answer = str | Reply | Failure
Script = Iterable[Answer] | Callable[[Request], Answer]


class ModelServer(ThreadingHTTPServer):
    """Serves inside a `with` block. A script is the answers in order, or a function from a request to its answer.

    If it `enforces_rules`, it answers 400 to what the provider would refuse, and the block then ends in an error.
    """

    def __init__(self, script: Script = (), *, enforces_rules: bool = False) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests: list[Request] = []
        self.enforces_rules = enforces_rules
        self.refusals: list[str] = []
        self._script = script if callable(script) else _in_order(script)
        self._lock = threading.Lock()

    def __enter__(self) -> Self:
        threading.Thread(target=self.serve_forever, kwargs={"poll_interval": 0.01}, daemon=True).start()
        return self

    def __exit__(self, *error: object) -> None:
        self.shutdown()
        self.server_close()
        assert not self.refusals, self.refusals[0]

    def answer(self, request: Request) -> Reply | Failure:
        with self._lock:
            self.requests.append(request)
            answer = self._script(request)
        return Reply(answer) if isinstance(answer, str) else answer


def _in_order(answers: Iterable[Answer]) -> Callable[[Request], Answer]:
    remaining = iter(answers)
    # Status 400, since clients do not retry it.
    return lambda request: next(remaining, Failure(400, "The script has no more answers."))


class _Handler(BaseHTTPRequestHandler):
    server: ModelServer

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        path = self.path.partition("?")[0]
        protocol = next((protocol for protocol in PROTOCOLS if re.search(protocol.PATH, path)), None)
        if protocol is None:
            return self._fail(Failure(404, f"No protocol is served at {path}."))
        request = protocol.read(path, json.loads(body))
        try:
            if self.server.enforces_rules:
                protocol.rules.check(request.body)
        except Refused as refusal:
            self.server.refusals.append(str(refusal))
            return self._fail(Failure(400, str(refusal)))
        answer = self.server.answer(request)
        if isinstance(answer, Failure):
            return self._fail(answer)
        if request.streamed:
            events = list(protocol.stream(request, answer))[: -3 if answer.is_cut else None]
            return self._send(200, "text/event-stream", "".join(map(_event, events)), {})
        return self._send(200, "application/json", json.dumps(protocol.whole(request, answer)), {})

    def _fail(self, failure: Failure) -> None:
        """One shape that the clients of all four protocols can read."""
        error = {"type": "scripted_error", "code": failure.status, "message": failure.message}
        self._send(failure.status, "application/json", json.dumps({"type": "error", "error": error}), failure.headers)

    def _send(self, status: int, kind: str, text: str, headers: Mapping[str, str]) -> None:
        data = text.encode()
        self.send_response(status)
        for name, value in {"Content-Type": kind, "Content-Length": str(len(data)), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, format: str, *args: object) -> None:
        """Silent: the recorded requests are the log."""


def _event(event: Json | str) -> str:
    if isinstance(event, str):
        return f"data: {event}\n\n"
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n"
