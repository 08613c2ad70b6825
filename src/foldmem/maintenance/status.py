"""Reporting how full a session's window is, what the store holds, and what needs attention."""

import os
from collections.abc import Iterator
from datetime import tzinfo
from shutil import disk_usage

from foldmem.briefing.brief import brief, unasked_budget
from foldmem.conversation import budgets, lifecycle, windows
from foldmem.core.hosts import HOSTS
from foldmem.core.limits import HOOK_TEXT_BYTES, MB, PIN_BYTES
from foldmem.core.records import SessionInfo
from foldmem.core.reports import Budget, Confidence, Status
from foldmem.core.text import counted, utf8_size
from foldmem.core.times import format_minute
from foldmem.core.tokens import BYTES_PER_TOKEN
from foldmem.machine import drives, hook_log
from foldmem.store import housekeeping, injections, pins, sessions
from foldmem.store.open_namespace import OpenNamespace

_PIN_BYTES_WARNING = 0.9 * PIN_BYTES
_MIN_WASTE_WARNING = 64 * MB  # Less free space and journal than this is not worth a warning, however small the store.
_MIN_FREE_DISK = 100 * MB
_GROUP_AND_OTHER_PERMISSIONS = 0o077


def status(namespace: OpenNamespace, session: str | None, budget: int | None) -> Status:
    """Return the status of a session's window, its namespace and (except to a server's clients) the store."""
    window = budget_of(namespace, session, budget)
    with namespace.read():
        counts = housekeeping.namespace_counts(namespace)
        if namespace.is_confined:
            return Status(window, namespace.name, path="", sizes={}, counts=counts, warnings=[], hosts={})
        sizes = housekeeping.sizes(namespace.db)
        warnings = list(_warnings(namespace, window, sizes))
    zone = namespace.settings.zone
    return Status(window, namespace.name, namespace.db.location, sizes, counts, warnings, _hook_activity(zone))


def budget_of(namespace: OpenNamespace, session: str | None, budget: int | None) -> Budget:
    """Return how full a session's window is at this budget, or with None at its usual one."""
    info = None
    if session:
        with namespace.read():
            info = sessions.get(namespace, session).info
    settings = budgets.without_own_model(info, namespace.settings)
    policy = budgets.policy_for(info, settings, budget)
    model, context_size = budgets.model_of(info, settings)
    empty = Budget(
        session=session,
        tokens=0,
        budget=policy.budget,
        window_pct=0.0,
        confidence="high",
        model=model,
        context_size=context_size,
        throttled=bool(context_size and policy.budget < budgets.room_for_request(context_size, settings)),
        folds_at=policy.trigger(),
        folds_in_window=0,
        turns_in_window=0,
        turns_in_session=0,
    )
    if info is None:
        return empty
    if info.used_tokens and budget is None:  # The host decides what its model sees, and has told us how much that is.
        return _as_host_reported(namespace, info, info.used_tokens, empty)

    window = windows.arrange(namespace, info.name, policy, is_for_request=False).window
    percent = _percent(window.tokens, policy.budget)
    return empty._replace(
        tokens=window.tokens,
        window_pct=percent,
        confidence=_confidence(percent),
        folds_at=window.folds_at,
        folds_in_window=len(window.folds),
        turns_in_window=window.turns,
        turns_in_session=info.turns,
    )


def _as_host_reported(namespace: OpenNamespace, info: SessionInfo, used_tokens: int, empty: Budget) -> Budget:
    """Return how full a host's own context is. `empty` has the session's model, context size and usual budget."""
    context_size = empty.context_size
    if context_size is not None and context_size < used_tokens:  # Then our figure for this model is wrong.
        context_size = None
    limit = context_size or max(empty.budget, used_tokens)
    percent = _percent(used_tokens, limit)
    with namespace.read():
        compacted_turns = sessions.compacted_turns(namespace, sessions.get(namespace, info.name).row)
    return empty._replace(
        tokens=used_tokens,
        budget=limit,
        window_pct=percent,
        confidence=_confidence(percent),
        context_size=context_size,
        throttled=False,
        folds_at=limit,
        turns_in_window=info.turns - compacted_turns,
        turns_in_session=info.turns,
        host=info.host,
    )


def _percent(part: int, whole: int) -> float:
    return round(100 * part / whole, 1)


def _confidence(percent_full: float) -> Confidence:
    if percent_full < 50:
        return "high"
    if percent_full < 75:
        return "medium"
    if percent_full < 90:
        return "low"
    return "critical"


def _hook_activity(zone: tzinfo) -> dict[str, dict[str, str]]:
    """Return the times of the last capture and the last error, for each host that has had either."""
    outcomes: tuple[hook_log.Outcome, ...] = ("capture", "error")
    activity: dict[str, dict[str, str]] = {}
    for host in HOSTS:
        for outcome in outcomes:
            last = hook_log.last(host, outcome)
            if last:
                activity.setdefault(host, {})[outcome] = format_minute(last.at, zone)
    return activity


def _warnings(namespace: OpenNamespace, window: Budget, sizes: dict[str, int]) -> Iterator[str]:
    if window.context_size and window.budget > window.context_size:
        room = budgets.room_for_request(window.context_size, namespace.settings)
        yield f"The budget is more than the model can read. Run: foldmem config set budget {room}"
    if not namespace.settings.redact:
        yield "Redaction is off, so secrets are stored as they come. Run: foldmem config set redact true"
    abandoned = lifecycle.abandoned(namespace)
    if abandoned:
        yield f"{counted(len(abandoned), 'session')} stayed open and empty for over a day. Run: foldmem repair"
    yield from _pin_warnings(namespace)
    yield from _brief_warnings(namespace)
    if namespace.db.path:
        yield from _file_warnings(namespace.db.path, sizes)
    elif any(hook_log.last(host, "capture") for host in HOSTS):
        yield "Hooks use only the local store, and not this one. Unset the url setting, and use: foldmem sync"


def _pin_warnings(namespace: OpenNamespace) -> Iterator[str]:
    shown_texts = {pin.text for pin in pins.shown(namespace)}
    left_out = [pin.id for pin in pins.pinned(namespace) if pin.text not in shown_texts]
    if left_out:
        yield f"Pins from another machine do not fit: {', '.join(left_out)}. Make room with: foldmem unpin"
    elif sum(map(utf8_size, shown_texts)) > _PIN_BYTES_WARNING:
        yield f"The pins take nearly all of their {PIN_BYTES:,} bytes. See them with: foldmem pin --list"


def _brief_warnings(namespace: OpenNamespace) -> Iterator[str]:
    """Warn of what should be in every brief, and does not fit the one that hooks inject."""
    budget = unasked_budget(namespace, HOOK_TEXT_BYTES)
    if budget == 0:  # The user has switched it off.
        return
    left_out = brief(namespace, budget, None, namespace.settings.wake_lines, injections.muted(namespace)).left_out
    most = HOOK_TEXT_BYTES // BYTES_PER_TOKEN
    remedy = f"Run: foldmem config set brief_budget {most}" if budget < most else "Hosts take no more, so shorten it."
    if left_out["master"]:
        yield f"The master context is clipped in the brief of {budget:,} tokens that hooks inject. {remedy}"
    elif left_out["pins"]:
        yield f"The list of pins does not fit the brief of {budget:,} tokens that hooks inject. {remedy}"


def _file_warnings(path: str, sizes: dict[str, int]) -> Iterator[str]:
    wasted = sizes["free"] + sizes["journal"]
    if wasted > max(_MIN_WASTE_WARNING, sizes["database"] // 3):
        yield "Much of the store is free space or journal. Run: foldmem gc"
    if disk_usage(path).free < max(_MIN_FREE_DISK, sizes["database"]):
        yield "The disk is nearly full. Erasing and repairing need room for a copy of the store."
    sharing = drives.kind_of_sharing(path)
    if sharing:
        yield f"The store is in a {sharing} folder, which corrupts it. Move FOLDMEM_HOME, and use: foldmem sync"
    if os.name == "posix" and os.stat(path).st_mode & _GROUP_AND_OTHER_PERMISSIONS:
        yield f"Other users may read the store. Run: chmod 600 {path}"
