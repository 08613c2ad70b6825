"""Folding the requests that pass through the proxy. All of this blocks, so the server runs it in threads."""

import json
import time
from collections.abc import Mapping
from typing import NamedTuple

from foldmem.conversation.budgets import room_for_request, tokenizer_for
from foldmem.core.errors import BadInput, StoreError
from foldmem.core.fields import Fields
from foldmem.core.limits import MB
from foldmem.core.models import context_size
from foldmem.core.tokens import TokenCounter
from foldmem.folding import occasions
from foldmem.folding.history import Caller, Cut, Entry
from foldmem.folding.storing import reported_context_size
from foldmem.machine import pause
from foldmem.machine.settings import Settings
from foldmem.machine.settings import load as load_settings
from foldmem.proxy import paused
from foldmem.proxy.callers import caller_of
from foldmem.proxy.dialects import Dialect
from foldmem.proxy.histories import RequestHistory
from foldmem.proxy.recent import Recent
from foldmem.readers.compressed import unpack_frames
from foldmem.readers.lenient import mapping, string
from foldmem.store.open_namespace import OpenNamespace
from foldmem.window.policy import Policy

MAX_BODY_BYTES = 128 * MB
FOLD_SECONDS = 20  # After this long, a request goes on as it would have without a new fold.


class Options(NamedTuple):
    """What the user asked of the proxy. None leaves the choice to the settings."""

    budget: int | None = None
    namespace: str | None = None


class Rewriter:
    """Opens requests for folding, and remembers what makes the next one quick."""

    def __init__(self, options: Options) -> None:
        self.options = options
        self.entries: Recent[Entry] = Recent(20_000)
        self.cuts: Recent[Cut] = Recent(100)  # By their keys, for when the store cannot be read.
        self.context_sizes: Recent[int] = Recent(100)  # By session and model.

    def open(self, dialect: Dialect, headers: Mapping[str, str], body: bytes) -> "Foldable | None":
        """Return the request with its standing fold, or None if it has no history of its own or foldmem is off."""
        if pause.is_disabled():
            return None
        request = _parsed(body, headers.get("content-encoding", "identity"))
        if not _has_whole_history(request, dialect):
            return None
        settings = load_settings()
        settings = settings._replace(namespace=self.options.namespace or settings.namespace)
        caller = caller_of(headers, request)
        if pause.is_excluded(caller.folder, settings.exclude):
            return None
        return Foldable(self, request, dialect, caller, settings)


class Foldable:
    """One request, and the `cut` under which it is to be sent, if any."""

    def __init__(
        self, rewriter: Rewriter, request: Fields, dialect: Dialect, caller: Caller, settings: Settings
    ) -> None:
        self.caller = caller
        self._rewriter = rewriter
        self._request = request
        self._dialect = dialect
        self._settings = settings
        self._model = string(request.get("model"))
        tokenizer = tokenizer_for(self._model)
        self._counter = TokenCounter(tokenizer, tokenizer.margin)
        self._history = RequestHistory(request, dialect, caller.host, self._counter, rewriter.entries).history()
        self.cut: Cut | None = None
        self._use(self._standing_cut())

        paused.record(self._history.keys[-1], is_paused=pause.paused_since() is not None)
        since_cut = self._history.keys[self.cut.stale_before if self.cut else 0 :]
        if not paused.keys().isdisjoint(since_cut):
            self._history = self._history._replace(as_turns=None)

    def fold_if_due(self, was_too_long: bool = False) -> None:
        """Make a new cut if the request has outgrown its budget, or if the provider has said that it is too long."""
        deadline = time.monotonic() + FOLD_SECONDS
        with occasions.opened(self.caller.folder, self._settings) as namespace:
            policy = self._policy(namespace)
            self._use(
                occasions.before_request(
                    namespace, self.caller, self._history, self.cut, policy, deadline, was_too_long=was_too_long
                )
            )

    def drop_all_thinking(self) -> None:
        """Leave out all thinking so far, from now on. This is for when the provider has refused a signature."""
        if self.cut:
            with occasions.opened(self.caller.folder, self._settings) as namespace:
                self._use(occasions.with_all_thinking_stale(namespace, self._history, self.cut))

    def body(self) -> bytes | None:
        """Return the folded request, or None if there is no cut."""
        if not self.cut:
            return None
        text = json.dumps(self._dialect.folded(self._request, self.cut), ensure_ascii=False, separators=(",", ":"))
        return text.encode(errors="backslashreplace")  # A lone surrogate gets back the escape that it came with.

    def _use(self, cut: Cut | None) -> None:
        if cut:
            self.cut = cut
            self._rewriter.cuts.put(self._history.keys[cut.stale_before - 1], cut)

    def _standing_cut(self) -> Cut | None:
        try:
            with occasions.opened(self.caller.folder, self._settings) as namespace:
                return occasions.standing_cut(namespace, self._history)
        except StoreError:
            return next(filter(None, map(self._rewriter.cuts.get, reversed(self._history.keys))), None)

    def _policy(self, namespace: OpenNamespace) -> Policy:
        budget = self._rewriter.options.budget
        if not budget:
            size = self._codex_context_size(namespace)
            size = size or self._settings.context_size or context_size(self._model)
            budget = occasions.usual_budget(size and room_for_request(size, self._settings), self._settings)
        return occasions.policy_with(budget, self._settings)._replace(counter=self._counter)

    def _codex_context_size(self, namespace: OpenNamespace) -> int | None:
        """Return the context that Codex allows itself. It compacts there, though the model may take far more."""
        if self.caller.host != "codex" or pause.paused_since():
            return None
        key = f"{self.caller.session} {self._model}"
        size = self._rewriter.context_sizes.get(key) or reported_context_size(namespace, self.caller)
        if size:
            self._rewriter.context_sizes.put(key, size)
        return size


def _parsed(body: bytes, encoding: str) -> Fields:
    """Return a request's JSON. One that cannot be read gives no fields, and it is for the provider to refuse it."""
    if encoding == "zstd":  # As Codex sends it with a ChatGPT login.
        body = unpack_frames(body, MAX_BODY_BYTES)
    elif encoding != "identity":
        raise BadInput("the request is compressed, and not with zstd. Have the client send it plain.")
    try:
        return dict(mapping(json.loads(body)))
    except (ValueError, RecursionError):
        return {}


def _has_whole_history(request: Fields, dialect: Dialect) -> bool:
    """Return whether a request has a history, and no part of it is kept by the provider."""
    items = request.get(dialect.key)
    if not items or not isinstance(items, list) or request.get("previous_response_id") or request.get("conversation"):
        return False
    return all(isinstance(item, dict) and item.get("type") != "item_reference" for item in items)
