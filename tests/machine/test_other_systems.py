"""What differs on macOS and Windows, as far as Linux can stand in for them."""

import mimetypes
import os
import sys
from pathlib import Path

import pytest

from foldmem.agent.attachments import user_message
from foldmem.api.base import namespace_of
from foldmem.machine import pause, programs
from foldmem.machine.folder_search import slug_of


def test_windows_starts_neither_a_repository_s_git_nor_the_bash_of_wsl(tmp_path, monkeypatch):
    here = Path.cwd() / "git.exe"
    wsl, store_alias = tmp_path / "Windows/System32/bash.exe", tmp_path / "WindowsApps/bash.exe"
    git, bash = tmp_path / "Git/cmd/git.exe", tmp_path / "Git/bin/bash.exe"
    for program in (here, wsl, store_alias, git, bash):
        program.parent.mkdir(parents=True, exist_ok=True)
        program.touch()
    monkeypatch.setenv("SYSTEMROOT", str(tmp_path / "Windows"))
    monkeypatch.setenv("PATH", os.pathsep.join([".", "", str(wsl.parent), str(store_alias.parent), str(git.parent)]))
    monkeypatch.setattr(sys, "platform", "win32")

    assert programs.installed("git") == str(git)
    assert programs.installed("bash") == str(bash)
    with pytest.raises(FileNotFoundError, match=r"no make\.exe"):
        programs.installed("make")


@pytest.mark.skipif(os.name == "nt", reason="Windows ignores case whatever `sys.platform` says")
@pytest.mark.parametrize(("system", "ignores_case"), [("darwin", True), ("win32", True), ("linux", False)])
def test_an_exclusion_ignores_case_where_the_disk_does(monkeypatch, system, ignores_case):
    folder = str(Path.home() / "private" / "diary")
    monkeypatch.setattr(sys, "platform", system)

    assert pause.is_excluded(folder, ["~/Private"]) is ignores_case
    assert pause.is_excluded(folder, ["~/PRIV*"]) is ignores_case
    assert not pause.is_excluded(folder, ["~/Priv"])
    if ignores_case:
        assert pause.is_slug_excluded(slug_of(folder), ["~/Private"])


@pytest.mark.sqlite
def test_a_commit_is_flushed_from_the_drive_s_cache(memory):
    assert namespace_of(memory).db.value("PRAGMA fullfsync") == 1


def test_a_webp_is_attached_on_a_system_with_no_list_of_types(tmp_path, monkeypatch):
    monkeypatch.setattr(mimetypes, "_db", mimetypes.MimeTypes())
    (tmp_path / "cart.webp").write_bytes(b"RIFF\xff\xff\xff\xffWEBP")

    [picture] = user_message("Look.", [tmp_path / "cart.webp"], is_generated=False).attachments

    assert picture.media_type == "image/webp"
