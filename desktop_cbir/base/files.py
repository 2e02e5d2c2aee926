"""Reading small files, and writing one so that a crash leaves either the old one or the new one."""

import errno
import os
import shutil
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import BinaryIO

from desktop_cbir.base.mounts import is_only_in_cloud
from desktop_cbir.errors import InputError

_PAUSES = 0.05, 0.1, 0.25, 0.5, 1.0


def read_small(path: str, most_bytes: int) -> bytes:
    """Return a file's bytes, unless it is too large or reading it would download it."""
    if is_only_in_cloud(status := os.stat(path)):
        raise InputError("it is only in the cloud, and was not downloaded")
    if status.st_size > most_bytes:
        size, limit = status.st_size / 1e6, most_bytes // 10**6
        raise InputError(f"it has {size:,.0f} MB, and the limit is {limit} MB")
    return Path(path).read_bytes()


@contextmanager
def written_aside(
    destination: str | Path, replace: bool = True, check: Callable[[], object] = lambda: None
) -> Iterator[BinaryIO]:
    """Yield a file that becomes `destination` once the block has ended well.

    Without `replace`, a file of that name raises `FileExistsError`, however late it appears.
    `check` is called at the last moment before the file gets its name, and may raise.
    """
    target = Path(os.path.realpath(destination))
    require_writable_file(target)
    aside = temporary_name(target)
    nameless = _open_nameless(target.parent)
    try:
        with nameless or open(aside, "xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
            check()
            if nameless:
                _give_name(file, aside if replace else target)
        if replace:
            inherit_attributes(target, aside, keep_date=False)
            _replace(aside, target)
        elif not nameless:
            rename(aside, target)
        sync_folder(target.parent)
    finally:
        aside.unlink(missing_ok=True)


def temporary_name(path: Path) -> Path:
    """Return an unused, hidden name beside a file."""
    return path.with_name(f".desktop-cbir-{os.urandom(6).hex()}.tmp")


def numbered_names(path: Path) -> Iterator[Path]:
    """Yield "photo (2).jpg", "photo (3).jpg" and so on for "photo.jpg"."""
    return (path.with_stem(f"{path.stem} ({number})") for number in count(2))


def rename(old: Path, new: Path) -> None:
    """Give a file a name that no other has."""
    if os.path.lexists(new):
        raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST))
    _replace(old, new)


def _replace(new: Path, old: Path) -> None:
    """On Windows, wait for a program that has the file open: a virus scanner soon lets go."""
    for pause in _PAUSES if sys.platform == "win32" else ():
        with suppress(PermissionError):
            return os.replace(new, old)
        time.sleep(pause)
    try:
        return os.replace(new, old)
    except PermissionError as error:
        if sys.platform == "win32":
            raise OSError(errno.EBUSY, "Another program has the file open") from error
        raise


def sync_folder(folder: Path) -> None:
    """Make a folder's new names outlast a power cut, where the system can."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def write_whole(destination: str | Path, content: bytes) -> None:
    """Replace or create `destination` in one step."""
    with written_aside(destination) as file:
        file.write(content)


def require_writable_file(path: Path) -> None:
    """Raise the error that writing this file would meet, without writing."""
    if path.is_dir():
        raise IsADirectoryError(errno.EISDIR, "It is a folder")
    if path.exists() and not (path.is_file() and os.access(path, os.W_OK)):
        raise PermissionError(errno.EACCES, "It is read-only, or not an ordinary file")
    if not path.parent.is_dir():
        raise FileNotFoundError(errno.ENOENT, "Its folder does not exist")
    require_writable_folder(path.parent)


def require_writable_folder(path: Path) -> None:
    """Raise the error that making this folder and writing in it would meet, without writing."""
    nearest = next(folder for folder in (path, *path.absolute().parents) if folder.exists())
    if not nearest.is_dir():
        raise NotADirectoryError(errno.ENOTDIR, f"{nearest.name} is a file, not a folder")
    if not os.access(nearest, os.W_OK):
        raise PermissionError(errno.EACCES, "The folder is read-only")


def inherit_attributes(old: Path, new: Path, keep_date: bool) -> None:
    """Keep the owner, permissions and extended attributes, where the file system has them."""
    if sys.platform != "win32":
        with suppress(OSError):
            os.chown(new, old.stat().st_uid, old.stat().st_gid)
    with suppress(OSError):
        shutil.copystat(old, new)
    with suppress(OSError):  # Other programs notice a change by its time.
        now = time.time_ns()
        os.utime(new, ns=(now, old.stat().st_mtime_ns if keep_date else now))


def _open_nameless(folder: Path) -> BinaryIO | None:
    """Return a file that vanishes if the process is killed, where the system has those."""
    if sys.platform == "linux" and os.path.isdir("/proc/self/fd"):
        with suppress(OSError):
            return os.fdopen(os.open(folder, os.O_TMPFILE | os.O_WRONLY, 0o666), "wb")
    return None


def _give_name(file: BinaryIO, path: Path) -> None:
    descriptors = os.open("/proc/self/fd", os.O_RDONLY)
    try:
        os.link(str(file.fileno()), path, src_dir_fd=descriptors, follow_symlinks=True)
    finally:
        os.close(descriptors)
