"""The interactive chat with an agent: a prompt with history, replies as Markdown, and a few slash commands."""

import sys
from typing import Any

from markdown_it import MarkdownIt
from prompt_toolkit import PromptSession
from prompt_toolkit.history import InMemoryHistory
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from rich.live import Live
from rich.markdown import Markdown

from foldmem.activity.person import is_prompt
from foldmem.agent import Agent, events
from foldmem.api.base import namespace_of
from foldmem.cli.output import escape_controls, warn, write
from foldmem.cli.run_view import RunView, approver, describe_usage, on_interrupt, why_stopped
from foldmem.core.errors import FoldmemError
from foldmem.core.ids import parse_handle
from foldmem.display.pages import page
from foldmem.display.text import format_hits
from foldmem.display.unfolded import format_unfolded
from foldmem.memory import Memory
from foldmem.session import Session

HELP = """/model NAME, /pin TEXT, /search WORDS, /unfold HANDLE or WORDS, /fork NAME, /cost, /exit.
Alt-Enter starts a new line."""
SEARCH_HITS = 5

# The prompt's history is what the user said in the last so many turns of the last so many sessions.
HISTORY_SESSIONS = 5
HISTORY_TURNS = 300

_MARKDOWN_WITHOUT_HTML = MarkdownIt("js-default")  # With HTML, Vec<T> would lose its <T>.


class MarkdownView(RunView):
    """Shows a run with each reply rendered as Markdown, and drawn again as it grows."""

    _live: Live | None = None

    def _show_reply(self, text: str) -> None:
        if self._live is None:
            if not text:
                return
            self._live = Live(refresh_per_second=8)
            self._live.start()
        markdown = Markdown("", hyperlinks=False)
        markdown.parsed = _MARKDOWN_WITHOUT_HTML.parse(escape_controls(text))
        self._live.update(markdown)

    def _end_reply(self) -> None:
        if self._live:
            self._live.stop()
            self._live = None
        super()._end_reply()


class Chat:
    """A conversation at the terminal. Its `agent` is replaced when the user changes the model or forks the session."""

    def __init__(
        self, memory: Memory, options: dict[str, Any], model: str | None, session: str | None, verbose: bool
    ) -> None:
        self._memory = memory
        self._options: dict[str, Any] = options | {"memory": memory, "approve": approver()}
        self._view = MarkdownView(verbose=verbose)
        self._window_status = ""
        self._cost_status = ""
        self.agent = self._subscribed(Agent(model, session=session, **self._options))

    async def talk(self) -> None:
        """Read and answer what the user types, until /exit or Ctrl-D."""
        keys = KeyBindings()
        keys.add("escape", "enter")(_insert_line_break)  # A terminal sends Alt-Enter as these two keys.
        prompt = PromptSession[str]("> ", history=self._history(), key_bindings=keys, bottom_toolbar=self._status)
        write(HELP)
        while True:
            try:
                typed = await prompt.prompt_async()
                text = typed.strip()
                if text in ("/exit", "/quit"):
                    return
                if text:
                    await self._answer(text)
            except KeyboardInterrupt:
                continue
            except FoldmemError as error:
                warn(error)
            except EOFError:
                return

    async def _answer(self, text: str) -> None:
        """Run a slash command, or else give the text to the agent."""
        first_word, _, rest = text.partition(" ")
        if first_word.startswith("/") and first_word[1:].isalpha():  # A path such as /etc/hosts is no command.
            self._run_command(first_word, rest.strip())
            return
        on_interrupt(self.agent.abort)
        result = await self.agent.run(text)
        if result.stop != "done":
            write(why_stopped(result.stop, result.error), sys.stderr)

    def _run_command(self, name: str, argument: str) -> None:
        match name:
            case "/model":
                if argument:
                    self._replace_agent(argument, self.agent.session)
                write(f"The model is {self.agent.model}.")
            case "/pin":
                pin = self._memory.pin(argument)
                write(f"Pinned as {pin.id}.")
            case "/unfold":
                self._unfold(argument)
            case "/search":
                hits = format_hits(self._memory.search(argument, SEARCH_HITS), with_namespace=False)
                write(page(hits or ["Nothing matches."], 1, lambda _: "foldmem search, in another terminal"))
            case "/cost":
                write(f"This session: {describe_usage(self.agent._recorder.session_usage)}.")
            case "/fork":
                fork = self._session().fork(argument or None)
                self._replace_agent(self.agent.model, fork.name)
                write(f"Now in the fork {self.agent.session}.")
            case _:
                write(HELP)

    def _unfold(self, handle_or_words: str) -> None:
        if parse_handle(handle_or_words):
            found = self._session().unfold(handle_or_words)
        else:
            found = self._session().unfold(query=handle_or_words)
        write(
            page(
                format_unfolded(namespace_of(self._session()), found),
                1,
                lambda _: "foldmem unfold, in another terminal",
            )
        )

    def _session(self) -> Session:
        """Return the agent's session. It is created here if nothing has been said in it yet."""
        return self._memory.session(self.agent.session, create=True)

    def _replace_agent(self, model: str | None, session: str) -> None:
        """Switch to a new agent that shares the old one's run state, since the cost cap is for the whole chat."""
        self.agent = self._subscribed(Agent(model, session=session, _shared=self.agent._shared, **self._options))

    def _subscribed(self, agent: Agent) -> Agent:
        agent.subscribe(self._view.show_event)
        agent.subscribe(self._update_status)
        return agent

    def _update_status(self, event: events.Event) -> None:
        if isinstance(event, events.Requested):
            self._window_status = f"{event.tokens:,} of {event.budget:,} tokens"
        elif isinstance(event, events.Result):
            self._cost_status = describe_usage(event.session_usage)

    def _status(self) -> str:
        """Return the line below the prompt."""
        fields = [self.agent.model, self.agent.session, self._window_status, self._cost_status]
        return " | ".join(field for field in fields if field)

    def _history(self) -> InMemoryHistory:
        """Return earlier prompts from the log. A history file would be out of reach of redaction and erasure."""
        own_sessions = [info for info in self._memory.sessions() if not info.host and not info.parent]
        prompts = []
        for info in reversed(own_sessions[:HISTORY_SESSIONS]):
            for turn in self._memory.session(info.name).turns(HISTORY_TURNS):
                if is_prompt(turn.message) and not turn.removal:
                    prompts.append(turn.text)
        return InMemoryHistory(prompts)


def _insert_line_break(event: KeyPressEvent) -> None:
    event.current_buffer.insert_text("\n")
