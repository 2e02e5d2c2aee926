"""Confirming, as each file is written or read, that it is the one that the catalogue means."""

import os
from contextlib import suppress
from typing import NamedTuple

from desktop_cbir.base.rewriting import CHANGED_MEANWHILE
from desktop_cbir.catalogue.files import Files, KnownFile, Stamp, stamp_of
from desktop_cbir.errors import InputError
from desktop_cbir.media import formats

_CHANGED = "Its picture has changed since the last scan. Index the folder, then export again."


class Confirmed(NamedTuple):
    """A file's path, and its stamp and digest at the moment when it was the right one."""

    path: str
    stamp: Stamp
    digest: int | None

    def check(self) -> None:
        """Raise `InputError` if the file has been touched or replaced since."""
        with suppress(FileNotFoundError):
            if stamp_of(os.stat(self.path)) == self.stamp:
                return
        raise InputError(CHANGED_MEANWHILE)


def confirm_by_stamp(known: KnownFile, files: Files) -> Confirmed | None:
    """Confirm a file without opening it, if it is untouched since the last scan."""
    now = stamp_of(os.stat(known.path))
    # Some drives number their inodes anew each time, so a new one matters only among alike files.
    may_be_swapped = now.inode != known.stamp.inode and files.has_alike(known)
    return (
        Confirmed(known.path, now, known.digest)
        if known.stamp.is_of(now) and not may_be_swapped
        else None
    )


def confirm(known: KnownFile) -> Confirmed:
    """Read a whole file, and raise `InputError` if it is another photo by now. For workers only.

    A file whose metadata alone was rewritten since the last scan is still the same photo.
    """
    now = stamp_of(os.stat(known.path))
    digest = formats.hash_file(known.path).digest
    is_same = digest == known.digest if known.digest else known.stamp.is_of(now)
    if not (is_same or _shows_the_same(known)):
        raise InputError(_CHANGED)
    confirmed = Confirmed(known.path, now, digest)
    confirmed.check()
    return confirmed


def require_outside_stores(path: str) -> None:
    """Refuse to write into another program's library, even one that was opened as a folder."""
    if formats.is_in_store(path):
        raise InputError("It lies in another program's library, which only that one may change.")


def _shows_the_same(known: KnownFile) -> bool:
    from desktop_cbir.media.decode import decode  # Only workers load the decoders.
    from desktop_cbir.media.extras import read_extras

    picture = decode(formats.Original(known.path, known.turn), throughout=True)
    return picture.key == known.picture and read_extras(known.path).key == (known.extras or 0)
