"""`skill-train`. Torch is imported only once there is something to train."""

import shlex
import sys
from typing import TYPE_CHECKING, Any

from foldmem.api.base import namespace_of
from foldmem.cli.command import Call, UsageError, command
from foldmem.cli.flags import PAGE, flag, number, switch
from foldmem.cli.output import Reply, progress_bar, table, write
from foldmem.cli.stdin import confirm
from foldmem.core.text import counted
from foldmem.machine.lora_versions import Shelf, Version, canonical

if TYPE_CHECKING:
    from foldmem.train.training import Plan


@command(
    "foldmem skill-train --dry-run",
    switch("--status", "list the versions and their scores"),
    switch("--rollback", "go back to the adapter before the current one"),
    flag("--export", "write the data set as JSON Lines, for a hosted trainer", metavar="FILE"),
    switch("--setup-cron", "show a nightly entry for your crontab, and install it if you agree"),
    number("--steps", "train for at most so many steps, of one example each (default: 200)", 1, 1_000_000),
    switch("--require-idle", "do nothing if the machine or an agent is busy"),
    switch("--dry-run", "say what would happen, and change nothing"),
    switch("--yes -y", "install the entry without asking"),
    PAGE,
)
def skill_train(call: Call) -> Reply:
    """Train a LoRA adapter on work that succeeded, and promote it if it is better."""
    asked = {_status: call.status, _rollback: call.rollback, _export: call.export is not None, _cron: call.setup_cron}
    action, *others = [action for action, is_asked in asked.items() if is_asked] or [_train]
    if others:
        raise UsageError("give one of --status, --rollback, --export and --setup-cron. See: foldmem skill-train --help")
    return action(call)


def _train(call: Call) -> Reply:
    from foldmem.core.times import minute, now
    from foldmem.train import nightly, training

    namespace, recipe = namespace_of(call.memory), training.Recipe(call.steps) if call.steps else training.Recipe()
    heading = [f"{minute(now())} UTC, namespace {namespace.name}"] * call.require_idle  # For the nightly log.
    if call.require_idle and (reason := nightly.why_busy(namespace)):
        return Reply({"skipped": reason}, [*heading, f"Not training: {reason}."])
    if not call.dry_run:
        call.stack.enter_context(training.alone())
    plan = training.plan(namespace, _base_model(call), recipe)
    if plan.repeats:
        reason = f"nothing is new since {plan.repeats.name}"
        return Reply({"skipped": reason}, [*heading, f"Not training: {reason}."])
    if call.dry_run:
        return _planned(plan)
    version = training.train(namespace, plan, progress_bar)
    shown = _described(call, version, _shelf(call).current(version.base_model))
    verdict = f"Promoted {version.name}." if version.promoted else f"{version.name} is no better, and was not promoted."
    return Reply(shown, [*heading, f"Held-out loss: {_losses(version)}.", verdict, *_in_use(call)])


def _planned(plan: "Plan") -> Reply:
    parts = {"trained": plan.training, "held_out": plan.held_out}
    training, held_out = (
        f"{counted(len(part.examples), 'example')} from {counted(len(part.sessions), 'session')}"
        for part in parts.values()
    )
    data = {"base_model": plan.base_model, "recipe": plan.recipe, "dry_run": True}
    return Reply(
        data | {side: part.turn_ids() for side, part in parts.items()},
        f"Would train {plan.base_model} for {counted(plan.recipe.steps, 'step')} on {training},\n"
        f"and score it on {held_out} held out.",
    )


def _status(call: Call) -> Reply:
    shelf = _shelf(call)
    versions, base = shelf.versions(), _base_model(call)
    current = {model: shelf.current(model) for model in {base, *(each.base_model for each in versions)}}
    shown = [_described(call, each, current[each.base_model]) for each in versions]
    rows = [
        (each.name, each.at[:10], data["state"], each.base_model.rpartition("/")[2], len(each.trained), _losses(each))
        for each, data in zip(versions, shown, strict=True)
    ]
    lines = table([("VERSION", "DATE", "STATE", "MODEL", "SESSIONS", "HELD-OUT LOSS"), *rows]) if rows else []
    lines += [
        f"{data['name']} was trained on {counted(len(data['erased']), 'turn')} since erased. Delete {data['folder']}"
        for data in shown
        if data["erased"]
    ]
    return Reply({"base_model": base, "current": _name(current[base]), "versions": shown}, lines + _in_use(call))


def _rollback(call: Call) -> Reply:
    shelf, base = _shelf(call), _base_model(call)
    leaving, earlier = shelf.roll_back(base, dry_run=call.dry_run)
    verb = "Would roll" if call.dry_run else "Rolled"
    told = f"{verb} back from {leaving.name} to {_name(earlier) or 'the base model'}."
    data = {"rolled_back": leaving.name, "current": _name(earlier), "dry_run": call.dry_run}
    return Reply(data, told)


def _export(call: Call) -> Reply:
    from foldmem.train import trajectories

    count = trajectories.export(namespace_of(call.memory), call.export, dry_run=call.dry_run)
    told = f"{'Would write' if call.dry_run else 'Wrote'} {counted(count, 'trajectory')} to {call.export}."
    return Reply({"path": call.export, "trajectories": count, "dry_run": call.dry_run}, told)


def _cron(call: Call) -> Reply:
    from foldmem.machine.extras import require_lasting
    from foldmem.train import nightly

    require_lasting()
    entry = nightly.entry(call.memory.namespace, call.steps)
    if call.dry_run:
        return Reply({"entry": entry, "dry_run": True}, entry)
    write(entry, sys.stderr)
    confirm(call, "Add this to your crontab?")
    nightly.install(entry)
    return Reply(
        {"entry": entry, "dry_run": False},
        f"Installed. It logs to {nightly.log_path()}. To remove it, run: crontab -e",
    )


def _described(call: Call, version: Version, current: Version | None) -> dict[str, Any]:
    from foldmem.train.training import erased

    shelf = _shelf(call)
    former = "rolled back" if shelf.is_rolled_back(version) else "superseded"
    state = "current" if version == current else former if version.promoted else "rejected"
    folder = str(shelf.folder / version.name)
    return version._asdict() | {"state": state, "erased": erased(namespace_of(call.memory), version), "folder": folder}


def _losses(version: Version) -> str:
    own = "diverged" if version.loss is None else f"{version.loss:.3f}"
    return f"{own}, against {', '.join(f'{name} {loss:.3f}' for name, loss in version.rivals.items())}"


def _in_use(call: Call) -> list[str]:
    base = _base_model(call)
    if not (current := _shelf(call).current(base)):
        return [f"Namespace {call.memory.namespace} has no promoted adapter for {base}."]
    words = ["foldmem", "run", "--model", f"local:{base}", *["--namespace", call.namespace] * bool(call.namespace)]
    return [f"To use {current.name}: {shlex.join(words)} PROMPT"]


def _shelf(call: Call) -> Shelf:
    return Shelf(call.memory.namespace)


def _base_model(call: Call) -> str:
    return canonical(namespace_of(call.memory).settings.base_model)


def _name(version: Version | None) -> str | None:
    return version.name if version else None
