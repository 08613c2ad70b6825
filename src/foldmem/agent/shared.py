"""What an agent shares with its sub-agents, and a workflow among its steps: memory, permissions and the cost cap."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple, TypedDict

from foldmem.agent import webhooks
from foldmem.agent.client import ModelClient
from foldmem.agent.permissions import Approver, Permissions, Rule
from foldmem.agent.switching import SwitchRule, parse_rule
from foldmem.api.base import namespace_of
from foldmem.core.errors import BadInput
from foldmem.core.text import quoted
from foldmem.machine import settings as configuration
from foldmem.machine.settings import Settings
from foldmem.memory import Memory
from foldmem.store.open_namespace import OpenNamespace

_PRICE = r"\d+(\.\d+)?/\d+(\.\d+)?"


class Options(TypedDict, total=False):
    """The keyword arguments that `Agent` and `run_workflow` both take. `Agent` documents each."""

    memory: Memory | None
    user: str | None
    workspace: str | Path | None
    base_url: str | None
    budget: int | None
    max_cost_usd: float | None
    permissions: Mapping[str, Rule]
    approve: Approver | None
    skip_permissions: bool
    settings: Mapping[str, object]


class SharedState(NamedTuple):
    """The state that all the agents of one run share."""

    memory: Memory
    namespace: OpenNamespace  # That of `memory`, but under these settings.
    settings: Settings
    switch_rules: list[SwitchRule]
    workspace: Path
    client: ModelClient
    permissions: Permissions

    @classmethod
    def from_options(cls, options: Options) -> "SharedState":
        """Check the options and the settings, and return the state for a run under them."""
        _refuse_unknown(options)
        overrides = _setting_overrides(options)
        memory = options.get("memory") or Memory()
        if not isinstance(memory, Memory):
            raise BadInput(f"memory is {quoted(memory)}. Give what foldmem.open(namespace=…) returns.")
        user = options.get("user")
        if user is not None:
            memory = memory.for_user(user)
        settings = _settings_for(memory, overrides)
        max_cost_usd = options.get("max_cost_usd")
        _check_early(settings, max_cost_usd)
        switch_rules = [parse_rule(rule) for rule in settings.switch]
        permissions = Permissions(
            settings,
            rules=options.get("permissions", {}),
            approver=options.get("approve"),
            skip_asking=options.get("skip_permissions", False),
        )
        return cls(
            memory=memory,
            namespace=namespace_of(memory).with_settings(settings),
            settings=settings,
            switch_rules=switch_rules,
            workspace=Path(options.get("workspace") or ".").resolve(),
            client=ModelClient(settings, max_cost_usd),
            permissions=permissions,
        )

    async def close(self) -> None:
        """Release what belongs to the event loop, at the end of a run. The next run may be on another loop."""
        self.permissions.close()
        await self.client.close()


def _refuse_unknown(options: Options) -> None:
    """Raise TypeError for a keyword that is not an option. It may be meant as a limit, so it must not be ignored."""
    unknown = options.keys() - Options.__annotations__
    if not unknown:
        return
    name = min(unknown)
    if name in Settings._fields:
        raise TypeError(f"{name}= is not an option. Give it as settings={{{name!r}: …}}.")
    raise TypeError(f"{name}= is not an option. Use: {', '.join(Options.__annotations__)}.")


def _setting_overrides(options: Options) -> dict[str, object]:
    """Return the settings that the options give, each checked. An option of its own wins over a key in `settings`."""
    given = dict(options.get("settings", {}))
    for key in ("base_url", "budget"):
        if options.get(key) is not None:
            given[key] = options.get(key)
    return {key: configuration.validated(key, value, "Agent") for key, value in given.items() if value is not None}


def _settings_for(memory: Memory, overrides: dict[str, object]) -> Settings:
    """Return the memory's settings with the overrides. They name its store and namespace, so it can be opened again."""
    namespace = namespace_of(memory)
    values = namespace.settings._asdict()
    values["namespace"] = memory.namespace
    values["url"] = namespace.db.path or namespace.settings.url
    return configuration.combined(values | overrides)


def _check_early(settings: Settings, max_cost_usd: float | None) -> None:
    """Raise BadInput now for what would otherwise fail only after money was spent."""
    if settings.webhook_url:
        webhooks.signing_key()
    if settings.price and not re.fullmatch(_PRICE, settings.price):
        raise BadInput(f"price is {quoted(settings.price)}. Give dollars for a million tokens in and out, as 3/15.")
    if max_cost_usd and not max_cost_usd >= 0:  # Unlike `< 0`, this refuses NaN too.
        raise BadInput(f"the cost cap is {max_cost_usd}. Use 0 or more dollars.")
