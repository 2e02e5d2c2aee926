"""Writing a file so that a crash or a full disk leaves either the old one or the new one."""

import errno
import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO


@contextmanager
def written_aside(destination: str | Path) -> Iterator[BinaryIO]:
    """Yield a file that replaces `destination` once the block has ended well."""
    target = Path(os.path.realpath(destination))
    if target.is_dir():
        raise IsADirectoryError(errno.EISDIR, "It is a folder")
    if target.exists() and not (target.is_file() and os.access(target, os.W_OK)):
        raise PermissionError(errno.EACCES, "It is read-only, or not an ordinary file")
    aside = target.with_name(f".desktop-cbir-{os.urandom(6).hex()}.tmp")
    nameless = _open_nameless(target.parent)
    try:
        with nameless or open(aside, "xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
            if nameless:
                _give_name(file, aside)
        with suppress(OSError):  # There may be no old file, or no modes on this file system.
            shutil.copymode(target, aside)
        os.replace(aside, target)
    finally:
        aside.unlink(missing_ok=True)


def write_whole(destination: str | Path, content: bytes) -> None:
    """Replace or create `destination` in one step."""
    with written_aside(destination) as file:
        file.write(content)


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
