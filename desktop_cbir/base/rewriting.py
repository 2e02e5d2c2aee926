"""Giving a file new bytes while it keeps all that its file system holds for it.

A file that takes another's name has none of that one's creation date, access lists, extended
attributes or streams, and no system can copy them all. So a complete new file holds the name only
while the old one is overwritten aside. The name leads to a whole photo throughout.
"""

import ctypes
import errno
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from desktop_cbir.base import files
from desktop_cbir.errors import InputError

CHANGED_MEANWHILE = "Another program changed it meanwhile."
_CURRENT_FOLDER, _RENAME_EXCHANGE = -100, 2
_CANNOT_EXCHANGE = errno.EINVAL, errno.ENOSYS, errno.EOPNOTSUPP


def rewrite(path: str, content: bytes, is_old: Callable[[Path], bool], keep_date: bool) -> int:
    """Write `content` into the file for which `is_old` holds, and return its new date.

    If another file has taken the path, at any moment, that one stays as it is.
    """

    def is_new(file: Path) -> bool:
        return file.stat().st_size == len(content) and file.read_bytes() == content

    target = Path(os.path.realpath(path))
    files.require_writable_file(target)
    aside = files.temporary_name(target)
    try:
        _write(aside, "xb", content)
        files.inherit_attributes(target, aside, keep_date)
        status = aside.stat()
        _exchange_with(is_old, aside, target, is_new)
        try:
            _make_room(aside, len(content))
        except OSError:
            _exchange_with(is_new, aside, target, is_old)
            raise
        _write(aside, "r+b", content)
        os.utime(aside, ns=(status.st_atime_ns, status.st_mtime_ns))
        _exchange_with(is_new, aside, target, is_new)
    finally:
        aside.unlink(missing_ok=True)
    files.sync_folder(target.parent)
    return status.st_mtime_ns


def _make_room(path: Path, size: int) -> None:
    """Make a file longer or, if the disk is full, leave it as it was."""
    old = path.stat()
    try:
        _write(path, "ab", bytes(max(size - old.st_size, 0)))
    except OSError:
        os.truncate(path, old.st_size)
        os.utime(path, ns=(old.st_atime_ns, old.st_mtime_ns))
        raise


def _write(path: Path, mode: str, content: bytes) -> None:
    with open(path, mode) as file:
        file.write(content)
        file.truncate()
        file.flush()
        os.fsync(file.fileno())


def _exchange_with(
    is_expected: Callable[[Path], bool], aside: Path, target: Path, is_ours: Callable[[Path], bool]
) -> None:
    """Exchange two files' names, if the target is as expected. Only our own file stays aside."""
    if not is_expected(target):
        raise InputError(CHANGED_MEANWHILE)
    is_done = False
    try:
        _exchange(aside, target)
        if not (is_done := is_expected(aside)):
            _exchange(aside, target)
            raise InputError(CHANGED_MEANWHILE)
    finally:
        if not is_done and aside.exists():
            _rescue(aside, target, is_ours)
    files.sync_folder(target.parent)  # After a power cut, the name must not be on half a file.


def _rescue(aside: Path, target: Path, is_ours: Callable[[Path], bool]) -> None:
    """Give a visible name to another photo that is aside, because it was renamed just then."""
    with suppress(OSError):
        if is_ours(aside):
            return
    files.rename(aside, _free_name(target))


def _exchange(one: Path, other: Path) -> None:
    """Give each of two files the other's name: in one step, where the system can."""
    if sys.platform == "linux" and (renameat2 := getattr(_c_library(), "renameat2", None)):
        paths = _CURRENT_FOLDER, os.fsencode(one), _CURRENT_FOLDER, os.fsencode(other)
        if renameat2(*paths, _RENAME_EXCHANGE) == 0:
            return
        if (number := ctypes.get_errno()) not in _CANNOT_EXCHANGE:
            raise OSError(number, os.strerror(number))
    # The name in between is a visible one, so that a crash here leaves only a renamed photo.
    files.rename(other, between := _free_name(other))
    try:
        files.rename(one, other)
    except BaseException:
        files.rename(between, other)
        raise
    files.rename(between, one)


def _c_library() -> ctypes.CDLL:
    return ctypes.CDLL(None, use_errno=True)


def _free_name(path: Path) -> Path:
    return next(name for name in files.numbered_names(path) if not os.path.lexists(name))
