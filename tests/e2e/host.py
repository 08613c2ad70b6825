"""What it takes to drive any real host, headless, against the scripted model."""

import json
import os
import subprocess
from abc import ABC, abstractmethod
from pathlib import Path

from scripted import Call, ModelServer, Reply, Request

FULL = 990_000  # Reported input tokens at which every host compacts.
# It keeps none of the conversation, so whatever survives a compaction was put back by foldmem.
SUMMARY = "Some work was done on the shop."


class Host(ABC):
    """One session of a host, in the current HOME and folder. `server` must be entered before the first prompt."""

    name: str  # In `foldmem install`.
    program = ""  # Its path from npm's folder of programs, if that is not its name.
    transcript_pattern: str  # Under HOME.
    summary = SUMMARY
    shell_words: tuple[str, ...] = ()  # The arguments that let it run commands and sub-agents.
    more_words: tuple[str, ...] = ()  # Arguments for every turn.

    def __init__(self, programs: Path) -> None:
        self.server = ModelServer(self._answer)
        self._program = programs / (self.program or self.name)
        self._variables = self.configure(self.server.url)
        self._started = False
        self._replies: list[Reply] = []
        self._heard: list[Request] = []

    @abstractmethod
    def configure(self, url: str) -> dict[str, str]:
        """Write the settings that point the host at `url`, and return the variables that it needs."""

    @abstractmethod
    def arguments(self, resume: bool) -> list[str]:
        """For one turn, with the prompt on stdin."""

    @abstractmethod
    def mcp_call(self, tool: str, arguments: dict[str, str]) -> Call:
        """How this host's model calls a tool of the MCP server "foldmem"."""

    @abstractmethod
    def is_compaction(self, request: Request) -> bool:
        """Whether the host is asking for a summary."""

    def command(self) -> list[str]:
        """The words that start it."""
        return [str(self._program)]

    def say(self, prompt: str, *replies: Reply) -> list[Request]:
        """Take a turn, and return the agent's own requests: not those for titles or summaries."""
        self._replies, self._heard = list(replies), []
        self.run(*self.arguments(resume=self._started), *self.more_words, stdin=prompt)
        assert not self._replies, f"{self.name} stopped before the end of the script"
        self._started = True
        return self._heard

    def run(self, *words: str, stdin: str = "") -> str:
        """Run the host's program, which must succeed, and return all that it printed."""
        done = subprocess.run(
            [*self.command(), *words],
            input=stdin,
            env=os.environ | {"SHELL": "/bin/bash", "PWD": os.getcwd()} | self._variables,
            capture_output=True,
            text=True,
            timeout=180,
        )
        print(f"{self.name} {words} < {stdin}", done.stdout, done.stderr, sep="\n")  # pytest shows it on a failure.
        assert done.returncode == 0, f"{self.name} failed"
        return done.stdout + done.stderr

    def call(self, tool: str, **arguments: str) -> str:
        """Have the model call one of foldmem's tools, and return the result as the model gets it."""
        asking = Reply(calls=[self.mcp_call(tool, arguments)])
        return self.say("Go on.", asking, Reply("Done."))[-1].result

    def compact(self) -> Request:
        """Force a compaction and carry on. Return the first request after it that a hook can add to."""
        requests = self.start_compaction() + self.say("What is next?")
        compacted = [request for request in requests if SUMMARY in request.text]
        assert compacted, f"{self.name} did not compact"
        return compacted[0]

    def start_compaction(self) -> list[Request]:
        return self.say("Keep going.", Reply("The context is full.", input_tokens=FULL))

    def offers(self, tool: str, request: Request) -> bool:
        """Whether the model is shown this tool of foldmem's. A script can call a hidden one; a model would not."""
        return self.mcp_call(tool, {}).name in request.tools

    def let_capture_finish(self) -> None:  # noqa: B027
        """Do whatever must happen before the store has the last turn. For most hosts that is nothing."""

    def transcripts(self) -> list[Path]:
        return sorted(Path.home().glob(self.transcript_pattern))

    def _answer(self, request: Request) -> Reply:
        if self.is_compaction(request):
            return Reply(self.summary)
        if not request.tools:
            return Reply("A title")
        self._heard.append(request)
        return self._replies.pop(0) if self._replies else Reply("Understood.")


def write_settings(path: str, settings: str | dict[str, object]) -> None:
    file = Path.home() / path
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(settings if isinstance(settings, str) else json.dumps(settings))
