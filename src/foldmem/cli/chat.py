"""The chat: a prompt with history, replies as Markdown, and a few commands."""

import sys
from typing import Any

from markdown_it import MarkdownIt
from prompt_toolkit import PromptSession
from prompt_toolkit.history import InMemoryHistory
from prompt_toolkit.key_binding import KeyBindings
from rich.live import Live
from rich.markdown import Markdown

from foldmem.agent import Agent, events
from foldmem.cli.agent import on_interrupt
from foldmem.cli.output import escape_controls, write
from foldmem.cli.run_view import Watcher, approver, spent, why_stopped
from foldmem.core.errors import FoldmemError
from foldmem.core.ids import span_of
from foldmem.display import pages
from foldmem.display import text as replies
from foldmem.memory import Memory
from foldmem.session import Session

HELP = "/model NAME, /pin TEXT, /unfold HANDLE or WORDS, /fork NAME, /exit. Alt-Enter starts a new line."
_NO_HTML = MarkdownIt("js-default")  # Or Vec<T> would lose its <T>.


class MarkdownWatcher(Watcher):
    live: Live | None = None

    def show(self, text: str) -> None:
        if text and not self.live:
            self.live = Live(refresh_per_second=8)
            self.live.start()
        if self.live:
            rendered = Markdown("", hyperlinks=False)
            rendered.parsed = _NO_HTML.parse(escape_controls(text))
            self.live.update(rendered)

    def end_reply(self) -> None:
        if self.live:
            self.live.stop()
        self.live, self.reply = None, ""


class Chat:
    def __init__(
        self, memory: Memory, options: dict[str, Any], model: str | None, session: str | None, verbose: bool
    ) -> None:
        self.memory = memory
        self.options: dict[str, Any] = options | {"memory": memory, "approve": approver()}
        self.watcher = MarkdownWatcher(as_json=False, verbose=verbose)
        self.window = self.cost = ""
        self.agent = self._agent(model, session)

    async def talk(self) -> None:
        keys = KeyBindings()
        keys.add("escape", "enter")(lambda event: event.current_buffer.insert_text("\n"))
        asking = PromptSession[str]("> ", history=self._history(), key_bindings=keys, bottom_toolbar=self._status)
        write(HELP)
        while True:
            try:
                text = (await asking.prompt_async()).strip()
                if text in ("/exit", "/quit"):
                    raise EOFError
                await self._take(text)
            except KeyboardInterrupt:
                continue
            except FoldmemError as error:
                write(f"foldmem: {error}", sys.stderr)
            except EOFError:
                return

    async def _take(self, text: str) -> None:
        word, _, rest = text.partition(" ")
        match word, rest.strip():
            case "", _:
                pass
            case "/model", name:
                self.agent = self._agent(name, self.agent.session) if name else self.agent
                write(f"The model is {self.agent.model}.")
            case "/pin", pinned:
                write(f"Pinned as {self.memory.pin(pinned).id}.")
            case "/unfold", wanted:
                found = self._session().unfold(wanted) if span_of(wanted) else self._session().unfold(query=wanted)
                write(pages.page(replies.of_unfolded(found), 1, lambda _: "foldmem unfold, in another terminal"))
            case "/fork", name:
                self.agent = self._agent(self.agent.model, self._session().fork(name or None).name)
                write(f"Now in the fork {self.agent.session}.")
            case _ if word.startswith("/") and word[1:].isalpha():
                write(HELP)
            case _:
                on_interrupt(self.agent.abort)
                if (result := await self.agent.run(text)).stop != "done":
                    write(why_stopped(result.stop, result.error), sys.stderr)

    def _session(self) -> Session:
        """It is not stored until something is said in it, or done with it."""
        return self.memory.session(self.agent.session, create=True)

    def _agent(self, model: str | None, session: str | None) -> Agent:
        """The cost cap is for the whole chat, so a new agent takes the old one's crew."""
        crew = self.agent._crew if hasattr(self, "agent") else None
        agent = Agent(model, session=session, _crew=crew, **self.options)
        agent.subscribe(self.watcher)
        agent.subscribe(self._note)
        return agent

    def _note(self, event: events.Event) -> None:
        if isinstance(event, events.Requested):
            self.window = f"{event.tokens:,} of {event.budget:,} tokens"
        elif isinstance(event, events.Result):
            self.cost = spent(event.session_usage)

    def _status(self) -> str:
        return " | ".join(filter(None, [self.agent.model, self.agent.session, self.window, self.cost]))

    def _history(self) -> InMemoryHistory:
        """From the log, and not from a file of its own, which redaction and erasure would not reach."""
        own = [info.name for info in self.memory.sessions() if not (info.host or info.parent)][:5]
        said = (turn for name in reversed(own) for turn in self.memory.session(name).turns(300))
        return InMemoryHistory([turn.text for turn in said if turn.role == "user" and not turn.removal])
