"""Detecting a file that other machines may write to. SQLite's locks cannot keep those writers out."""

import os
from contextlib import suppress
from typing import Literal

MOUNTS = "/proc/self/mounts"  # Only Linux has it.
_SYNCED_FOLDERS = ("dropbox", "onedrive", "google drive", "googledrive", "mobile documents", "nextcloud")
_NETWORK_FILE_SYSTEMS = ("nfs", "cifs", "smb", "ceph", "fuse.sshfs", "fuse.rclone", "fuse.glusterfs")


def kind_of_sharing(path: str) -> Literal["synced", "network"] | None:
    """Say whether a path is in a folder that a service such as Dropbox syncs, on a network drive, or neither."""
    real_path = os.path.realpath(path)  # On Windows, this turns a mapped drive into \\server\share.
    if any(name in real_path.lower() for name in _SYNCED_FOLDERS):
        return "synced"
    if real_path.startswith("\\\\") or _file_system(real_path).startswith(_NETWORK_FILE_SYSTEMS):
        return "network"
    return None


def _file_system(path: str) -> str:
    """Return the type of the innermost mount that holds the path, or "" if that is not known."""
    types_by_mount: dict[str, str] = {}
    with suppress(OSError), open(MOUNTS, encoding="utf-8", errors="replace") as file:
        for line in file:
            _device, escaped_folder, file_system, *_ = line.split()
            folder = os.path.join(escaped_folder.replace("\\040", " "), "")
            if path.startswith(folder):
                types_by_mount[folder] = file_system
    if not types_by_mount:
        return ""
    return types_by_mount[max(types_by_mount, key=len)]
