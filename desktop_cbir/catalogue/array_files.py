"""Arrays that take long to work out from a file of vectors, kept in files beside it."""

import zipfile
from contextlib import suppress
from pathlib import Path

import numpy as np

from desktop_cbir.base.arrays import Arrays, Make
from desktop_cbir.base.files import written_aside
from desktop_cbir.base.log import log

SUFFIX = ".index"


def kept(vectors: Path, key: int, name: str, make: Make) -> Arrays:
    """Return the arrays stored under a name if they have this `key`, or else make and store them.

    `make` is given the outdated arrays, if there are any.
    """
    path = Path(f"{vectors}.{name}{SUFFIX}")
    stored = _read(path)
    is_whole = bool(stored) and stored[0][1] == len(stored) - 1
    if is_whole and stored[0][0] == key:
        return stored[1:]
    arrays = make(stored[1:] if is_whole else [])
    with suppress(OSError), written_aside(path) as file:  # A full disk must not stop a search.
        np.savez(file, [key, len(arrays)], *arrays)
    return arrays


def _read(path: Path) -> Arrays:
    arrays = []
    try:
        with zipfile.ZipFile(path) as archive:
            for member in archive.infolist():
                with archive.open(member) as stream:
                    arrays.append(np.lib.format.read_array(stream))
                    stream.read()  # Its checksum is tested at its end.
    except Exception:  # Damage can raise anything that the two parsers do.
        state = "damaged" if path.exists() else "missing"
        log(f"The search index {path.name} is {state}, and is being built.")
        return []
    return arrays
