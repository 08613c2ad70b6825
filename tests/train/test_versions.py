import shutil
import subprocess
import sys
from unittest.mock import Mock

import pytest
import torch

from foldmem.machine import lora_versions
from foldmem.machine.lora_versions import WEIGHTS, AdapterVersions
from foldmem.train import training
from foldmem.train.network import Network
from foldmem.train.training import Recipe


@pytest.fixture
def train(memory, base, work):
    work(*range(5))

    def run(**recipe):
        with training.training_lock():
            return training.train(memory._namespace, training.plan(memory._namespace, base, Recipe(**recipe)))

    return run


def states(cli):
    return [each["state"] for each in cli("skill-train", "--status", "--json").json["versions"]]


def files(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_a_training_lowers_held_out_loss_and_records_how(cli, base, work, memory, adapters):
    work(*range(5))
    made = cli("skill-train", "--json").json
    assert (made["name"], made["state"], made["recipe"]["steps"]) == ("v1", "current", 12)
    assert made["loss"] < made["rivals"]["base"]
    recorded = made["trained"] | made["held_out"]
    assert recorded == {str(n): sorted(turn.id for turn in memory.session(str(n)).turns()) for n in range(5)}
    assert not any(b"cart" in content for content in files(adapters.folder / "v1").values())
    assert not any(path.stat().st_mode & 0o222 for path in (adapters.folder / "v1").iterdir())
    assert f"To use v1: foldmem run --model local:{base}" in cli("skill-train", "--status").out


def test_the_saved_weights_score_as_they_did_and_the_next_version_must_beat_them(cli, train):
    first, second, third = train(steps=6), train(steps=12), train(steps=3)
    assert second.rivals == {"base": first.rivals["base"], "v1": pytest.approx(first.loss)}
    assert second.loss < first.loss < third.loss < first.rivals["base"]
    assert states(cli) == ["superseded", "current", "rejected"]


@pytest.mark.parametrize("factor", [-1, 0, float("nan")], ids=["trained backwards", "unchanged", "diverged"])
def test_a_bad_adapter_is_not_promoted(cli, train, adapters, base, monkeypatch, factor):
    backward = torch.autograd.backward
    monkeypatch.setattr(torch.autograd, "backward", lambda loss: backward(loss * factor))
    assert not train().promoted
    assert adapters.current(base) is None
    assert list(files(adapters.folder / "v1")) == ["version.json"]
    assert states(cli) == ["rejected"]


def test_a_rollback_restores_the_earlier_weights_and_the_next_night_leaves_it_so(cli, train, adapters, base):
    before = files(adapters.verified_folder(train(steps=3)))
    assert files(adapters.verified_folder(train()))[WEIGHTS] != before[WEIGHTS]
    assert cli("skill-train", "--rollback", "--dry-run").out == "Would roll back from v2 to v1.\n"
    assert cli("skill-train", "--rollback").out == "Rolled back from v2 to v1.\n"
    assert files(adapters.verified_folder(adapters.current(base))) == before
    assert cli("skill-train").out == "Not training: nothing is new since v2.\n"
    assert cli("skill-train", "--rollback").out == "Rolled back from v1 to the base model.\n"
    assert cli("skill-train", "--rollback").code == 1


def test_a_deleted_version_s_rollback_does_not_pass_to_the_next(cli, train, adapters):
    train()
    cli("skill-train", "--rollback")
    shutil.rmtree(adapters.folder / "v1")
    assert (train().name, states(cli)) == ("v2", ["current"])


def test_an_interrupted_training_leaves_the_current_adapter(cli, train, adapters, monkeypatch):
    before, save = files(adapters.verified_folder(train(steps=3))), Network.save

    def cut_short(network, folder):
        save(network, folder)
        raise KeyboardInterrupt

    with monkeypatch.context() as patched:
        patched.setattr(Network, "save", cut_short)
        assert cli("skill-train").code == 130
    assert (states(cli), files(adapters.folder / "v1")) == (["current"], before)
    assert cli("skill-train", "--json").json["name"] == "v2"


def test_two_trainings_cannot_overlap_and_a_killed_one_frees_the_lock(cli, base, work):
    work(*range(5))
    script = "from foldmem.train.training import training_lock\nwith training_lock(): print(flush=True); input()"
    with subprocess.Popen([sys.executable, "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        holder.stdout.readline()
        assert "another training is running" in cli("skill-train").err
        holder.kill()
    assert cli("skill-train", "--steps", 1).code == 0


def test_erasing_a_turn_flags_the_adapters_trained_on_it_until_one_replaces_them(cli, train, memory, adapters, work):
    work("one to spare")
    first = train()
    (held, *_), erased = next(iter(first.held_out.values())), min(first.turn_ids)
    assert (lora_versions.trained_on([held]), lora_versions.trained_on([erased])) == ([], [str(adapters.folder / "v1")])
    memory.erase(erased)
    assert cli("skill-train", "--status", "--json").json["versions"][0]["erased"] == [erased]
    assert "v1 was trained on 1 turn since erased" in cli("skill-train", "--status").out
    second = train(steps=3)
    assert second.loss > first.loss
    assert second.promoted
    assert erased not in second.turn_ids


def test_pruning_flags_nothing(train, memory):
    version = train(steps=1)
    assert memory.prune(0).turns
    assert training.erased_turns(memory._namespace, version) == []


def test_damage_is_named_and_does_not_stop_an_erasure(cli, train, adapters):
    folder = adapters.verified_folder(train(steps=1))
    for name, complaint in ((WEIGHTS, "missing or changed"), ("version.json", "is damaged")):
        (folder / name).chmod(0o600)
        (folder / name).write_text("[]")
        assert complaint in cli("skill-train").err
    assert lora_versions.trained_on(["turn_0"]) == [str(folder)]


def test_a_model_that_does_not_load_is_one_line(cli, work, monkeypatch, tmp_path):
    work(*range(5))
    monkeypatch.setenv("FOLDMEM_BASE_MODEL", str(tmp_path))
    (line,) = cli("skill-train").err.splitlines()
    assert line.startswith("foldmem: cannot load")


def test_any_namespace_has_a_folder_of_its_own():
    folders = {AdapterVersions(name).folder for name in ("a/b", "a-b", "A-B", "..", "../..", "店")}
    assert (len(folders), {folder.resolve().parent for folder in folders}) == (6, {lora_versions.root().resolve()})


def test_a_full_gpu_is_one_line(cli, base, work, monkeypatch):
    work(*range(5))
    monkeypatch.setattr(torch.autograd, "backward", Mock(side_effect=torch.OutOfMemoryError))
    assert cli("skill-train").err == "foldmem: the GPU is out of memory. Free some, or use a smaller model.\n"
