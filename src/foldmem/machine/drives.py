"""Whether other machines may touch a file, which SQLite's locks cannot keep out."""

import os
from contextlib import suppress
from typing import Literal

MOUNTS = "/proc/self/mounts"  # Only Linux has it.
_SYNCED_FOLDERS = ("dropbox", "onedrive", "google drive", "googledrive", "mobile documents", "nextcloud")
_NETWORK_SYSTEMS = ("nfs", "cifs", "smb", "ceph", "fuse.sshfs", "fuse.rclone", "fuse.glusterfs")


def kind_of_sharing(path: str) -> Literal["synced", "network"] | None:
    real = os.path.realpath(path)  # On Windows, this spells out a mapped drive's server.
    if any(name in real.lower() for name in _SYNCED_FOLDERS):
        return "synced"
    return "network" if real.startswith("\\\\") or _file_system(real).startswith(_NETWORK_SYSTEMS) else None


def _file_system(path: str) -> str:
    systems = {"": ""}
    with suppress(OSError), open(MOUNTS, encoding="utf-8", errors="replace") as file:
        systems |= {os.path.join(line[1].replace("\\040", " "), ""): line[2] for line in map(str.split, file)}
    return systems[max(filter(path.startswith, systems), key=len)]
