"""The `skill-train` command: train and manage LoRA adapters. Torch is loaded only once there is something to train."""

import shlex
import sys
from typing import TYPE_CHECKING, Any

from foldmem.cli.command import Call, UsageError, command
from foldmem.cli.flags import DRY_RUN, PAGE, flag, number, switch
from foldmem.cli.output import Reply, progress_bar, table, write
from foldmem.cli.stdin import confirm
from foldmem.core.text import counted
from foldmem.core.times import format_minute, now
from foldmem.machine.lora_versions import AdapterVersions, Version, canonical

if TYPE_CHECKING:
    from foldmem.train.examples import DataSet
    from foldmem.train.training import Plan


@command(
    "foldmem skill-train --dry-run",
    switch("--status", "list the versions and their scores"),
    switch("--rollback", "go back to the adapter before the current one"),
    flag("--export", "write the data set as JSON Lines, for a hosted trainer", metavar="FILE"),
    switch("--setup-cron", "show a nightly entry for your crontab, and install it if you agree"),
    number(
        "--steps", "train for at most so many steps, of one example each (default: 200)", minimum=1, maximum=1_000_000
    ),
    switch("--require-idle", "do nothing if the machine or an agent is busy"),
    DRY_RUN,
    switch("--yes -y", "install the entry without asking"),
    PAGE,
)
def skill_train(call: Call) -> Reply:
    """Train a LoRA adapter on work that succeeded, and promote it if it is better."""
    modes = [call.status, call.rollback, call.export is not None, call.setup_cron]
    if modes.count(True) > 1:
        raise UsageError("give one of --status, --rollback, --export and --setup-cron. See: foldmem skill-train --help")
    if call.status:
        return _status(call)
    if call.rollback:
        return _rollback(call)
    if call.export is not None:
        return _export(call)
    if call.setup_cron:
        return _set_up_cron(call)
    return _train(call)


def _train(call: Call) -> Reply:
    from foldmem.train import nightly, training

    namespace = call.open_namespace
    heading = []
    if call.require_idle:  # This is the nightly job, whose log needs a date and a namespace for each run.
        heading.append(f"{format_minute(now(), namespace.settings.zone)}, namespace {namespace.name}")
        reason = nightly.why_busy(namespace)
        if reason:
            return _skipped(heading, reason)
    if not call.dry_run:
        call.stack.enter_context(training.training_lock())

    recipe = training.Recipe(call.steps) if call.steps else training.Recipe()
    plan = training.plan(namespace, _base_model(call), recipe)
    if plan.repeats:
        return _skipped(heading, f"nothing is new since {plan.repeats.name}")
    if call.dry_run:
        return _describe_plan(plan)

    version = training.train(namespace, plan, progress_bar)
    verdict = f"Promoted {version.name}." if version.promoted else f"{version.name} is no better, and was not promoted."
    data = _version_data(call, version, _versions(call).current(version.base_model))
    return Reply(data, [*heading, f"Held-out loss: {_losses(version)}.", verdict, _how_to_use(call)])


def _skipped(heading: list[str], reason: str) -> Reply:
    return Reply({"skipped": reason}, [*heading, f"Not training: {reason}."])


def _describe_plan(plan: "Plan") -> Reply:
    data = {
        "base_model": plan.base_model,
        "recipe": plan.recipe,
        "dry_run": True,
        "trained": plan.training.turn_ids(),
        "held_out": plan.held_out.turn_ids(),
    }
    lines = [
        f"Would train {plan.base_model} for {counted(plan.recipe.steps, 'step')} on {_amount(plan.training)},",
        f"and score it on {_amount(plan.held_out)} held out.",
    ]
    return Reply(data, lines)


def _amount(part: "DataSet") -> str:
    return f"{counted(len(part.examples), 'example')} from {counted(len(part.sessions), 'session')}"


def _status(call: Call) -> Reply:
    stored = _versions(call)
    versions = stored.versions()
    base_model = _base_model(call)
    # Finding a model's current version reads every version's record, so it is done once for each model.
    models = {version.base_model for version in versions} | {base_model}
    current = {model: stored.current(model) for model in models}

    described = []
    rows = []
    warnings = []
    for version in versions:
        data = _version_data(call, version, current[version.base_model])
        described.append(data)
        rows.append(_row(version, data["state"]))
        if data["erased"]:
            turns = counted(len(data["erased"]), "turn")
            warnings.append(f"{version.name} was trained on {turns} since erased. Delete {data['folder']}")

    lines = []
    if rows:
        lines = table(rows, header=("VERSION", "DATE", "STATE", "MODEL", "SESSIONS", "HELD-OUT LOSS"))
    lines += warnings
    lines.append(_how_to_use(call))
    return Reply({"base_model": base_model, "current": _name(current[base_model]), "versions": described}, lines)


def _row(version: Version, state: str) -> list[object]:
    date = version.at[: len("YYYY-MM-DD")]
    model = version.base_model.rpartition("/")[2]
    return [version.name, date, state, model, len(version.trained), _losses(version)]


def _rollback(call: Call) -> Reply:
    rolled_back, current = _versions(call).roll_back(_base_model(call), dry_run=call.dry_run)
    data = {"rolled_back": rolled_back.name, "current": _name(current), "dry_run": call.dry_run}
    verb = "Would roll" if call.dry_run else "Rolled"
    return Reply(data, f"{verb} back from {rolled_back.name} to {_name(current) or 'the base model'}.")


def _export(call: Call) -> Reply:
    from foldmem.train import trajectories

    count = trajectories.export(call.open_namespace, call.export, dry_run=call.dry_run)
    data = {"path": call.export, "trajectories": count, "dry_run": call.dry_run}
    verb = "Would write" if call.dry_run else "Wrote"
    return Reply(data, f"{verb} {counted(count, 'trajectory')} to {call.export}.")


def _set_up_cron(call: Call) -> Reply:
    from foldmem.machine.extras import require_permanent_install
    from foldmem.train import nightly

    require_permanent_install()
    entry = nightly.crontab_line(call.memory.namespace, call.steps)
    data = {"entry": entry, "dry_run": call.dry_run}
    if call.dry_run:
        return Reply(data, entry)
    write(entry, sys.stderr)
    confirm(call, "Add this to your crontab?")
    nightly.install(entry)
    return Reply(data, f"Installed. It logs to {nightly.log_path()}. To remove it, run: crontab -e")


def _version_data(call: Call, version: Version, current: Version | None) -> dict[str, Any]:
    """Return the version's record, with its state, its folder, and the turns that it read that were since erased."""
    from foldmem.train.training import erased_turns

    stored = _versions(call)
    if version == current:
        state = "current"
    elif not version.promoted:
        state = "rejected"
    elif stored.is_rolled_back(version):
        state = "rolled back"
    else:
        state = "superseded"
    return version._asdict() | {
        "state": state,
        "erased": erased_turns(call.open_namespace, version),
        "folder": str(stored.folder / version.name),
    }


def _losses(version: Version) -> str:
    """Return the version's held-out loss, beside those of the models that it was compared with."""
    own = "diverged" if version.loss is None else f"{version.loss:.3f}"
    others = ", ".join(f"{name} {loss:.3f}" for name, loss in version.rivals.items())
    return f"{own}, against {others}"


def _how_to_use(call: Call) -> str:
    """Say how to run an agent with the current adapter, or that there is none."""
    base_model = _base_model(call)
    current = _versions(call).current(base_model)
    if current is None:
        return f"Namespace {call.memory.namespace} has no promoted adapter for {base_model}."
    words = ["foldmem", "run", "--model", f"local:{base_model}"]
    if call.namespace:
        words += ["--namespace", call.namespace]
    return f"To use {current.name}: {shlex.join(words)} PROMPT"


def _versions(call: Call) -> AdapterVersions:
    return AdapterVersions(call.memory.namespace)


def _base_model(call: Call) -> str:
    return canonical(call.open_namespace.settings.base_model)


def _name(version: Version | None) -> str | None:
    return version.name if version else None
