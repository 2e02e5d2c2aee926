"""Moving files to the system's trash: all of them or none, and never to delete them for good."""

import ctypes
import os
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

import psutil

from desktop_cbir.base.files import temporary_name
from desktop_cbir.base.text import readable
from desktop_cbir.errors import InputError, reason

_IS_WINDOWS = sys.platform == "win32"
_LONGEST_RECYCLED_PATH = 259
_EXPLORER = r"Software\Microsoft\Windows\CurrentVersion\Explorer"
_POLICIES = r"Software\Microsoft\Windows\CurrentVersion\Policies\Explorer"


def require_trash(path: str) -> None:
    """Refuse a file that cannot be moved to the trash, as far as that shows beforehand."""
    if not (os.access(path, os.W_OK) and os.access(os.path.dirname(path), os.W_OK)):
        raise InputError(f"{readable(path)} or its folder is read-only.")
    if _IS_WINDOWS and (cause := _why_not_recycled(os.path.realpath(path))):
        raise InputError(f"Windows would delete {readable(path)} for good: {cause}.")


def move_to_trash(paths: Sequence[str], check: Callable[[list[str]], object]) -> None:
    """Move the files. If one fails or `check` raises, put back those that have gone.

    `check` is given each file just before it goes, and none after the last.
    The trash does not say where a file went, so each keeps a second, hidden name until the end.
    A drive without hard links, such as a memory card, can only stop at the first failure.
    """
    from send2trash import send2trash

    second_names = {}
    try:
        for path in paths:
            check([path])
            with suppress(OSError):
                os.link(path, hidden := temporary_name(Path(path)))
                second_names[path] = hidden
            try:
                send2trash(os.path.normpath(path))
            except OSError as error:
                message = f"{readable(path)} cannot be moved to the trash: {reason(error)}."
                raise InputError(message) from error
        check([])
    except BaseException:
        for path, hidden in second_names.items():
            if not os.path.lexists(path):
                os.rename(hidden, path)
        raise
    finally:
        for hidden in second_names.values():
            hidden.unlink(missing_ok=True)


def is_one_folder(one: str, other: str) -> bool:
    """Return whether two paths lead to one folder. A network mount may give no other sign of it."""
    probe = temporary_name(Path(one, "probe"))
    probe.touch(exist_ok=False)
    try:
        return os.path.lexists(os.path.join(other, probe.name))
    finally:
        probe.unlink()


def _why_not_recycled(path: str) -> str | None:
    """Where Windows cannot put a file in the Recycle Bin, it deletes it without a word."""
    drives = [each for each in psutil.disk_partitions(True) if path.startswith(each.mountpoint)]
    drive = max(drives, key=lambda each: len(each.mountpoint), default=None)
    if drive is None or "fixed" not in drive.opts.split(","):
        return "a removable or network drive has no Recycle Bin"
    if len(path) > _LONGEST_RECYCLED_PATH:
        return "its path is too long for the Recycle Bin"
    megabytes = _recycle_bin_size(drive.mountpoint)
    if megabytes is not None and os.path.getsize(path) >= megabytes * 2**20:
        return "the Recycle Bin of its drive is switched off, or too small for it"
    return None


def _recycle_bin_size(drive: str) -> int | None:
    """Return the limit that the user has set, in MB: 0 if it is switched off."""
    if sys.platform != "win32":
        return None
    import winreg

    def setting(root: int, key: str, name: str) -> int | None:
        with suppress(OSError), winreg.OpenKey(root, key) as opened:
            return int(winreg.QueryValueEx(opened, name)[0])
        return None

    name = ctypes.create_unicode_buffer(64)
    ctypes.windll.kernel32.GetVolumeNameForVolumeMountPointW(drive, name, len(name))
    key = rf"{_EXPLORER}\BitBucket\Volume\{name.value[name.value.find('{') : -1]}"
    user, machine = winreg.HKEY_CURRENT_USER, winreg.HKEY_LOCAL_MACHINE
    switches = [
        (user, key, "NukeOnDelete"),
        *((r, _POLICIES, "NoRecycleFiles") for r in (user, machine)),
    ]
    return 0 if any(setting(*each) for each in switches) else setting(user, key, "MaxCapacity")
