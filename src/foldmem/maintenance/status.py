"""How full a window is, and how the store is doing."""

import os
from collections.abc import Iterator
from shutil import disk_usage
from typing import Literal

from foldmem.conversation import budgets, windows
from foldmem.core.hosts import HOSTS
from foldmem.core.limits import MB, PIN_BYTES
from foldmem.core.reports import Budget, Status
from foldmem.core.text import size
from foldmem.core.times import minute
from foldmem.machine import drives, hook_log
from foldmem.store import pins, sessions, upkeep
from foldmem.store.open_namespace import OpenNamespace


def budget_of(namespace: OpenNamespace, session: str | None, budget: int | None) -> Budget:
    with namespace.read():
        info = sessions.get(namespace, session).info if session else None
    policy, (model, context) = (
        budgets.policy_for(info, namespace.settings, budget),
        budgets.model_of(info, namespace.settings),
    )
    if info and info.used_tokens and budget is None:  # The host decides what its model sees, and has told us how much.
        context = context if (context or 0) >= info.used_tokens else None
        limit = context or max(policy.budget, info.used_tokens)
        percent = round(100 * info.used_tokens / limit, 1)
        shown = info.used_tokens, limit, percent, _confidence(percent), model, context, False, limit, 0
        with namespace.read():
            dropped = sessions.compacted(namespace, sessions.get(namespace, info.name).row)
        return Budget(info.name, *shown, info.turns - dropped, info.turns, info.host)
    window = windows.window(namespace, session, policy) if session else None
    percent = round(100 * window.tokens / policy.budget, 1) if window else 0.0
    return Budget(
        session=session,
        tokens=window.tokens if window else 0,
        budget=policy.budget,
        window_pct=percent,
        confidence=_confidence(percent),
        model=model,
        context_size=context,
        throttled=bool(context and policy.budget < context),
        folds_at=window.folds_at if window else policy.trigger(),
        folds_in_window=len(window.folds) if window else 0,
        turns_in_window=window.turns if window else 0,
        turns_in_session=info.turns if info else 0,
    )


def status(namespace: OpenNamespace, session: str | None, budget: int | None) -> Status:
    window = budget_of(namespace, session, budget)
    with namespace.read():
        counts = upkeep.namespace_counts(namespace)
        if namespace.is_confined:
            return Status(window, namespace.name, "", {}, counts, [], {})
        sizes = upkeep.sizes(namespace.db)
        warnings = list(_warnings(namespace, window, sizes))
    outcomes: tuple[hook_log.Outcome, ...] = ("capture", "error")
    hosts = {host: {str(o): minute(last.at) for o in outcomes if (last := hook_log.last(host, o))} for host in HOSTS}
    return Status(
        window, namespace.name, namespace.db.location, sizes, counts, warnings, {h: t for h, t in hosts.items() if t}
    )


def _confidence(percent: float) -> Literal["high", "medium", "low", "critical"]:
    return "high" if percent < 50 else "medium" if percent < 75 else "low" if percent < 90 else "critical"


def _warnings(namespace: OpenNamespace, window: Budget, sizes: dict[str, int]) -> Iterator[str]:
    if window.context_size and window.budget > window.context_size:
        yield f"The budget is more than the model can read. Run: foldmem config set budget {window.context_size}"
    if not namespace.settings.redact:
        yield "Redaction is off, so secrets are stored as they come. Run: foldmem config set redact true"
    shown = {pin.text for pin in pins.active(namespace)}
    if waiting := [pin.id for pin in pins.pinned(namespace) if pin.text not in shown]:
        yield f"Pins from another machine do not fit: {', '.join(waiting)}. Make room with: foldmem unpin"
    elif sum(map(size, shown)) > PIN_BYTES * 0.9:
        yield f"The pins take nearly all of their {PIN_BYTES:,} bytes. See them with: foldmem pin --list"
    if not namespace.db.path and any(hook_log.last(host, "capture") for host in HOSTS):
        yield "Hooks use only the local store, and not this one. Unset the url setting, and use: foldmem sync"
    if namespace.db.path:
        yield from _file_warnings(namespace.db.path, sizes)


def _file_warnings(path: str, sizes: dict[str, int]) -> Iterator[str]:
    if sizes["free"] + sizes["journal"] > max(64 * MB, sizes["database"] // 3):
        yield "Much of the store is free space or journal. Run: foldmem gc"
    if disk_usage(path).free < max(100 * MB, sizes["database"]):
        yield "The disk is nearly full. Erasing and repairing need room for a copy of the store."
    if kind := drives.kind_of_sharing(path):
        yield f"The store is in a {kind} folder, which corrupts it. Move FOLDMEM_HOME, and use: foldmem sync"
    if os.name == "posix" and os.stat(path).st_mode & 0o077:
        yield f"Other users may read the store. Run: chmod 600 {path}"
