"""A model with a context limit, which works through a long task in a real host and then unfolds its start."""

import json
import os
import re
import subprocess
from collections.abc import Callable, Iterator
from types import ModuleType
from unittest import mock

from e2e.drivers import Claude, Codex, Opencode
from e2e.host import Host, write_settings
from scripted import Call, Failure, Reply, Request
from scripted.rules import anthropic, chat, responses

LIMIT = 100_000  # In tokens. Claude Code cannot be told of a smaller context.
OUTPUT_LINES = 550  # About 7,000 tokens, which every host passes whole.
SUBTASK = "Print the steps for me."
THOUGHT = "On to the next."
HANDLE = r"fold_[0-9a-f]{12,}"


def command(step: int) -> str:
    return f"seq -f 'step {step} printed line %g of its ordinary output' {OUTPUT_LINES}"


def output(step: int) -> str:
    return subprocess.run(command(step), shell=True, capture_output=True, text=True, check=True).stdout.strip()


def tokens(request: Request) -> int:
    return len(json.dumps(request.body)) // 4


class Limited(Host):
    """Its model counts what it gets, refuses what is too long or invalid, thinks, and follows a generator's plan."""

    rules: ModuleType
    shell: Callable[[str], Call]
    unfold_call: str  # A pattern for the call that a map names.

    def __init__(self, programs) -> None:
        super().__init__(programs)
        self.summaries = 0
        self.refused: list[str] = []
        self.seen: list[Request] = []
        self.subagent_plan: Iterator[Call] = iter(())

    def work(self, prompt: str, plan: Iterator[Call], *words: str) -> None:
        """Take a turn in which the model makes the plan's calls. The plan finds each result in `seen[-1]`."""
        self._plan = plan
        self.run(*(words or self.arguments(resume=self._started)), stdin=prompt)
        self._started = True
        assert next(plan, None) is None, f"{self.name} stopped before the end of the task"

    def steps(self, numbers: range) -> Iterator[Call]:
        return (self.shell(command(step)) for step in numbers)

    def unfold_first_output(self, found: list[str]) -> Iterator[Call]:
        """Follow the map's own call, and then the part that has turn 3, which is the first step's output."""
        handle = re.search(self.unfold_call.replace("HANDLE", f"({HANDLE})"), self.seen[-1].text)[1]
        for _ in range(5):
            yield self.unfold(handle, 1)
            if "too many to show" not in self.seen[-1].result:
                break
            parts = re.findall(rf"(?m)^({HANDLE}) turns \d+-(\d+)", self.seen[-1].result)
            handle = next(part for part, last in parts if int(last) >= 3)
        pages = [self.seen[-1].result]
        while following := re.search(r"call again with page=(\d+)\s*$", pages[-1]):
            yield self.unfold(handle, int(following[1]))
            pages.append(self.seen[-1].result)
        pieces = re.findall(r"(?s)<(foldmem-\w+) turn_[^>]* tool in [^>]*>\n(.*?)\n</\1>", "".join(pages))
        found.append("".join(text for _, text in pieces))

    def unfold(self, handle: str, page: int) -> Call:
        return self.mcp_call("unfold", {"handle": handle, "page": page})

    def fork_arguments(self) -> list[str]:
        raise NotImplementedError

    def delegate(self) -> list[Call]:
        """The calls that start a sub-agent and wait for it."""
        raise NotImplementedError

    def is_subagent(self, request: Request) -> bool:
        return any(SUBTASK in message.text for message in request.messages if message.role == "user")

    def as_checked(self, body: dict) -> dict:
        return body

    def _answer(self, request: Request) -> Reply | Failure:
        try:
            assert tokens(request) <= LIMIT, f"prompt is too long: {tokens(request)} tokens > {LIMIT} maximum"
            with mock.patch.object(self.rules, "check_type"):  # Hosts send fields that no SDK has yet.
                self.rules.check(self.as_checked(request.body))
        except AssertionError as error:
            self.refused.append(str(error))
            return Failure(400, str(error))
        if self.is_compaction(request):
            self.summaries += 1
            return Reply(self.summary, input_tokens=tokens(request))
        if not request.tools:
            return Reply("A title")
        self.seen.append(request)
        call = next(self.subagent_plan if self.is_subagent(request) else self._plan, None)
        calls = [call] if call else []
        return Reply("Next." if call else "Done.", calls, tokens(request), thinking=THOUGHT)


class LimitedClaude(Limited, Claude):
    rules = anthropic
    unfold_call = r'mcp__foldmem__unfold with \{"handle": "HANDLE"\}'

    def configure(self, url):
        return super().configure(url) | {"CLAUDE_CODE_AUTO_COMPACT_WINDOW": str(LIMIT)}

    def arguments(self, resume):
        return [*super().arguments(resume), "--allowedTools=Bash,Agent,mcp__foldmem"]

    def shell(self, line):
        return Call("Bash", {"command": line})

    def fork_arguments(self):
        return [*self.arguments(resume=True), "--fork-session"]

    def delegate(self):
        task = {"description": "Print", "prompt": SUBTASK, "subagent_type": "general-purpose"}
        return [Call("Agent", task | {"run_in_background": False})]

    def as_checked(self, body):
        # The scripted stream has no deltas of thinking, so Claude Code sends back only the signatures.
        return json.loads(json.dumps(body).replace('"thinking": ""', f'"thinking": "{THOUGHT}"'))


class LimitedOpencode(Limited, Opencode):
    rules = chat
    unfold_call = r'foldmem_unfold with \{"handle": "HANDLE"\}'

    def configure(self, url):
        variables = super().configure(url)
        limit = {"provider": {"scripted": {"models": {"model": {"limit": {"context": LIMIT, "output": 16_000}}}}}}
        return variables | {"OPENCODE_CONFIG_CONTENT": json.dumps(limit)}

    def shell(self, line):
        return Call("bash", {"command": line, "description": "Print"})

    def fork_arguments(self):
        return [*self.arguments(resume=True), "--fork"]

    def delegate(self):
        return [Call("task", {"description": "Print", "prompt": SUBTASK, "subagent_type": "general"})]


class WrappedCodex(Limited, Codex):
    rules = responses
    unfold_call = r'exec with: text\(\(await tools.mcp__foldmem__unfold\(\{handle: "HANDLE"\}\)\).content\[0\].text\)'

    def configure(self, url):
        variables = super().configure(url)
        with open(os.path.expanduser("~/.codex/config.toml")) as file:
            write_settings(".codex/config.toml", f"model_context_window = {LIMIT}\n{file.read()}")
        return variables

    def command(self):
        return ["foldmem", "wrap", "codex"]

    def fork_arguments(self):
        return ["exec", "--dangerously-bypass-hook-trust", "fork", self.transcripts()[0].stem[-36:], "-"]

    def delegate(self):
        task = {"message": SUBTASK, "task_name": "printer", "fork_turns": "all"}
        return [Call("collaboration.spawn_agent", task), Call("collaboration.wait_agent", {"timeout_ms": 150_000})]

    def is_subagent(self, request):
        metadata = request.body["client_metadata"]
        return metadata["thread_id"] != metadata["session_id"]

    def shell(self, line):
        return Call("exec", f"text(await tools.exec_command({json.dumps({'cmd': line, 'max_output_tokens': 10_000})}))")

    def unfold(self, handle, page):
        return Call(
            "exec", f'text((await tools.mcp__foldmem__unfold({{handle: "{handle}", page: {page}}})).content[0].text)'
        )

    def as_checked(self, body):
        return body | {"input": [item for item in body["input"] if item["type"] != "additional_tools"]}


class WrappedClaude(LimitedClaude):
    def command(self):
        return ["foldmem", "wrap", "--budget", "60000", "claude"]


class WrappedCodexOnOpenAI(WrappedCodex):
    """Codex's own provider tries a websocket first, and this model calls its tools directly."""

    unfold_call = r'mcp__foldmem.unfold with \{"handle": "HANDLE"\}'

    def configure(self, url):
        lines = [f'openai_base_url = "{url}/v1"', 'model = "gpt-5.5"', f"model_context_window = {LIMIT}"]
        lines += ["check_for_update_on_startup = false", "[analytics]", "enabled = false"]
        write_settings(".codex/config.toml", "\n".join(lines) + "\n")
        return {"CODEX_API_KEY": "made-up"}

    def shell(self, line):
        return Call("exec_command", {"cmd": line, "max_output_tokens": 10_000})

    def unfold(self, handle, page):
        return Call("mcp__foldmem.unfold", {"handle": handle, "page": page})
