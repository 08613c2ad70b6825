"""What an agent shares with its sub-agents, and a workflow among its steps: the memory, the gate and the cost cap."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, TypedDict

from foldmem.agent import webhooks
from foldmem.agent.client import Asker
from foldmem.agent.events import Usage
from foldmem.agent.permissions import Approver, Gate, Rule
from foldmem.api.base import namespace_of
from foldmem.core.errors import BadInput
from foldmem.core.text import quoted
from foldmem.machine import settings as configuration
from foldmem.machine.settings import Settings
from foldmem.memory import Memory
from foldmem.store.open_namespace import OpenNamespace


class Options(TypedDict, total=False):
    memory: Memory | None
    workspace: str | Path | None
    base_url: str | None
    budget: int | None
    max_cost_usd: float | None
    permissions: Mapping[str, Rule]  # By a tool's name or a pattern. They add to those of the settings.
    approve: Approver | None  # With none, to ask is to deny.
    skip_permissions: bool
    settings: Mapping[str, object]  # Any other settings, by their keys.


class Crew(NamedTuple):
    memory: Memory
    namespace: OpenNamespace  # The memory's, under the agent's settings.
    settings: Settings
    workspace: Path
    asker: Asker
    gate: Gate

    @classmethod
    def of(cls, options: Options) -> "Crew":
        if unknown := sorted(options.keys() - Options.__annotations__):  # It may be a limit, so never passed over.
            way = f"Give it as settings={{{unknown[0]!r}: …}}" if unknown[0] in Settings._fields else ""
            raise TypeError(f"{unknown[0]}= is not an option. {way or 'Use: ' + ', '.join(Options.__annotations__)}.")
        given = {**options.get("settings", {}), **{key: options.get(key) for key in ("base_url", "budget")}}
        checked = {key: configuration.checked(key, value, "Agent") for key, value in given.items() if value is not None}
        if not isinstance(memory := options.get("memory") or Memory(), Memory):
            raise BadInput(f"memory is {quoted(memory)}. Give what foldmem.open(namespace=…) returns.")
        opened = {
            "namespace": memory.namespace,
            "url": namespace_of(memory).db.path or namespace_of(memory).settings.url,
        }
        settings = configuration.combined(namespace_of(memory).settings._asdict() | opened | checked)
        if settings.webhook_url:
            webhooks.key()
        if settings.price and not re.fullmatch(r"\d+(\.\d+)?/\d+(\.\d+)?", settings.price):
            raise BadInput(f"price is {quoted(settings.price)}. Give dollars for a million tokens in and out, as 3/15.")
        if not (cap := options.get("max_cost_usd") or 0) >= 0:
            raise BadInput(f"the cost cap is {cap}. Use 0 or more dollars.")
        switched(settings.switch, 0, Usage())
        gate = Gate(
            settings, options.get("permissions", {}), options.get("approve"), options.get("skip_permissions", False)
        )
        workspace = Path(options.get("workspace") or ".").resolve()
        namespace = namespace_of(memory).with_settings(settings)
        return cls(memory, namespace, settings, workspace, Asker(settings, options.get("max_cost_usd")), gate)

    async def close(self) -> None:
        """At the end of a run. The next may be on another event loop."""
        self.gate.close()
        await self.asker.close()


def switched(rules: Sequence[str], turns: int, used: Usage) -> str | None:
    """The model of the last rule that applies. A rule reads `turns>20=MODEL`, or likewise with cost or tokens."""
    measures, model = {"turns": turns + 1, "cost": used.cost_usd or 0, "tokens": used.input + used.output}, None
    for rule in rules:
        if not (found := re.fullmatch(r"(turns|cost|tokens) *> *(\d+(?:\.\d+)?) *= *(\S+)", rule)):
            raise BadInput(f"the switch rule {quoted(rule)} cannot be read. Write it like cost>0.5=deepseek-chat.")
        model = found[3] if measures[found[1]] > float(found[2]) else model
    return model
