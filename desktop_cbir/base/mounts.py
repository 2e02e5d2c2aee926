"""Where a folder's drive is attached, and whether it is there."""

import os
from pathlib import Path

import psutil

_NETWORK_SYSTEMS = (
    *("nfs", "cifs", "smb", "afp", "afs", "webdav", "davfs", "9p", "ceph", "lustre", "gluster"),
    *("fuse.sshfs", "fuse.gvfs", "fuse.rclone", "fuse.gluster", "fuse.ceph"),
)


def mount_point(folder: bytes) -> bytes:
    """Return the folder at which this one's volume is attached."""
    path = os.path.realpath(folder)
    while not os.path.ismount(path) and (parent := os.path.dirname(path)) != path:
        path = parent
    return path


def is_away(folder: bytes) -> bool:
    """Return whether a folder is missing or empty, as it is while its drive is unplugged."""
    try:
        with os.scandir(folder) as entries:
            return all(entry.name.startswith(b".") for entry in entries)
    except OSError:
        return True


def is_on_network(folder: Path) -> bool:
    """Return whether a folder lies on another computer."""
    real = folder.resolve()
    if real.drive.startswith("\\\\"):
        return True
    holding = [
        each for each in psutil.disk_partitions(True) if real.is_relative_to(each.mountpoint)
    ]
    innermost = max(reversed(holding), key=lambda each: len(each.mountpoint), default=None)
    return innermost is not None and innermost.fstype.startswith(_NETWORK_SYSTEMS)
