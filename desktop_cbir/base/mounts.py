"""Where a folder's drive is attached, and whether it is there."""

import os
from pathlib import Path

import psutil

_NETWORK_SYSTEMS = (
    *("nfs", "cifs", "smb", "afp", "afs", "webdav", "davfs", "9p", "ceph", "lustre", "gluster"),
    *("fuse.sshfs", "fuse.gvfs", "fuse.rclone", "fuse.gluster", "fuse.ceph"),
)
_OFFLINE_OR_RECALLED, _DATALESS = 0x1000 | 0x40000 | 0x400000, 0x40000000


def is_mount(folder: bytes) -> bool:
    """Return whether a volume is attached here. Windows says so of any drive letter."""
    return os.path.ismount(os.fsdecode(folder)) and os.path.isdir(folder)


def same_on_other_drives(folder: bytes, mount: bytes) -> list[bytes]:
    """Return where a folder would be if its drive were attached under another letter or name."""
    tail = folder[len(mount.rstrip(b"/\\")) :]
    drives = (Path(each.mountpoint).as_posix().rstrip("/") for each in psutil.disk_partitions())
    return [os.fsencode(drive) + tail for drive in drives]


def is_only_in_cloud(status: os.stat_result) -> bool:
    """Return whether a file is a placeholder, which would be downloaded if it were opened."""
    windows, mac = getattr(status, "st_file_attributes", 0), getattr(status, "st_flags", 0)
    return bool(windows & _OFFLINE_OR_RECALLED or mac & _DATALESS)


def mount_point(folder: bytes) -> bytes:
    """Return the folder at which this one's volume is attached."""
    path = os.path.realpath(folder)
    while not is_mount(path) and (parent := os.path.dirname(path)) != path:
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
