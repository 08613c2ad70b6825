"""The memory tools of an app's model, as definitions for each provider, with a dispatcher.

A tool's docstring is the description that the model reads. It is sent with every request, so it is kept short.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from pydantic import TypeAdapter, ValidationError, validate_call

from foldmem import BadInput, Memory, NotFound, RemoteMemory
from foldmem.core.fields import parse_json
from foldmem.core.ids import parse_handle
from foldmem.core.text import quoted, well_formed
from foldmem.display import pages
from foldmem.display import text as replies
from foldmem.integrations.chats import AnyMemory, Chat, opened
from foldmem.machine import settings

Json = dict[str, Any]

HITS_SHOWN = 8
HITS_ASKED_FOR = 40  # Some may be hidden.


class Tools:
    """The tools `unfold`, `search_memory` and `remember`, for a model that is sent a window.

    Args:
        memory: What `foldmem.open`, `foldmem.aio.open` or `foldmem.connect` returns. The default is the first.
        user: The end user. The tools reach all of this user's memory, and nothing else.
        session: The conversation. With no user, the tools reach only this, and there is no `remember`.
        budget: The window's budget in tokens, so that a page of results fits in it whole.
    """

    def __init__(
        self,
        memory: AnyMemory | None = None,
        *,
        user: str | None = None,
        session: str | None = None,
        budget: int | None = None,
    ) -> None:
        self._memory = memory
        self._user = user
        self._session = session
        self._budget = budget
        has_user = user is not None or getattr(memory, "user", None) is not None
        self._only_session = None if has_user else session

        functions: list[Callable[..., str]] = [self._unfold, self._search_memory]
        if self._only_session is None:
            functions.append(self._remember)
        self._functions = {function.__name__.removeprefix("_"): function for function in functions}

    def __contains__(self, name: object) -> bool:
        return name in self._functions

    def openai(self) -> list[Json]:
        """Return the `tools` for OpenAI's chat completions."""
        return [{"type": "function", "function": each} for each in self._definitions("parameters")]

    def responses(self) -> list[Json]:
        """Return the `tools` for OpenAI's Responses API."""
        return [{"type": "function", "strict": False} | each for each in self._definitions("parameters")]

    def anthropic(self) -> list[Json]:
        """Return the `tools` for Anthropic's Messages API."""
        return self._definitions("input_schema")

    def gemini(self) -> list[Json]:
        """Return the `tools` for the config of Gemini's `generate_content`."""
        return [{"function_declarations": self._definitions("parameters_json_schema")}]

    def call(self, name: str, arguments: Mapping[str, Any] | str) -> str:
        """Run a model's call, whose arguments may be JSON text, and return the text of its result.

        A mistake of the model's is answered with its cause, and not raised.
        """
        try:
            return well_formed(self._run(name, arguments))
        except (BadInput, NotFound) as error:
            return f"Error: {error}"
        except ValidationError as error:
            causes = [f"{invalid['loc'][0]}: {invalid['msg']}" for invalid in error.errors()]
            return f"Error: bad arguments. {'; '.join(causes)}"

    def _run(self, name: str, arguments: object) -> str:
        if name not in self._functions:
            raise NotFound(f"there is no tool {quoted(name)}. Use: {', '.join(self._functions)}.")
        if isinstance(arguments, str):
            arguments = parse_json(arguments or "{}")
        if not isinstance(arguments, Mapping):
            raise BadInput("the arguments must be a JSON object.")
        return validate_call(self._functions[name])(**arguments)

    def _definitions(self, schema_key: str) -> list[Json]:
        definitions = []
        for name, function in self._functions.items():
            definitions.append({"name": name, "description": function.__doc__, schema_key: _schema_of(function)})
        return definitions

    def _unfold(self, handle: str, page: int = 1) -> str:
        """The exact text behind a fold_ or turn_ handle. A large fold gives the folds inside it."""
        with opened(self._memory, self._user) as memory:
            self._check_reach(memory, handle)
            found = memory.peek(handle)
        return self._page([found.map] if found.map else list(map(pages.framed_turn, found.turns)), page)

    def _search_memory(self, query: str, page: int = 1) -> str:
        """Find what was said or remembered earlier. "Quotes" match exactly."""
        with opened(self._memory, self._user) as memory:
            hits = memory.search(query, HITS_ASKED_FOR, session=self._only_session)
        # What was cleared or edited away must not come back, and system turns hold the app's own data.
        shown = [hit for hit in hits if "rewound" not in hit.marks and hit.role != "system"]
        return self._page(replies.format_hits(shown[:HITS_SHOWN], with_namespace=False) or ["Nothing matches."], page)

    def _remember(self, text: str, key: str = "") -> str:
        """Save one lasting fact that the user stated, in their words. It replaces any with the same key."""
        with opened(self._memory, self._user) as memory:
            ticket = memory.remember(text, key=key or None, session=self._session)
        return replies.format_verdict(ticket).splitlines()[0]  # The rest is a command, which an app's user cannot run.

    def _check_reach(self, memory: Memory | RemoteMemory, handle: str) -> None:
        """Raise NotFound if the tools are held to one conversation, and the handle is not of that."""
        if self._only_session is None:
            return
        last_id, _ = parse_handle(handle) or (None, 0)
        if not any(turn.id == last_id for turn in memory.session(self._only_session, create=True).turns()):
            raise NotFound(f"this conversation has no {quoted(handle)}. Give a whole handle, as it is shown.")

    def _page(self, parts: Sequence[pages.Part], number: int) -> str:
        size = pages.size_for_window(settings.load().clip_chars, self._budget)
        return pages.page(parts, number, lambda next_page: f"call again with page={next_page}", size)


def tools_of(chat: Chat) -> Tools:
    """Return the tools for one conversation."""
    return Tools(chat.memory, user=chat.user, session=chat.session_id, budget=chat.budget)


def offered(memory: AnyMemory | None, has_user: bool) -> list[Json]:
    """Return the definitions for an adapter that learns its conversation and its user only when it runs."""
    return Tools(memory, user="any" if has_user else None, session="any").responses()


def _schema_of(function: Any) -> Json:
    """Return the JSON schema of a function's arguments, without the titles, which only cost tokens."""
    schema = TypeAdapter[Any](function).json_schema()
    for argument in schema["properties"].values():
        del argument["title"]
    return schema
