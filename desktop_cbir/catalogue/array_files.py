"""Arrays that take long to work out from a file of vectors, kept in files beside it.

A file holds one NumPy record, and is mapped to read. Its name ends in a key and a checksum.
"""

import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from desktop_cbir.base.arrays import Arrays, Make
from desktop_cbir.base.files import written_aside
from desktop_cbir.base.log import log


def kept(vectors: Path, key: int, name: str, make: Make) -> Arrays:
    """Return the arrays stored under a name if they have this `key`, or else make and store them.

    `make` is given the outdated arrays, if there are any.
    """
    stem = f"{vectors.name}.{name}"
    files = sorted(vectors.parent.glob(f"{stem}.*.index"), key=lambda f: f"{key:x}" not in f.name)
    stored = _read(files[0]) if files else []
    if stored and f"{key:x}" in files[0].name:
        return stored
    if not stored:
        log(f"The search index {stem} is {'damaged' if files else 'missing'}, and is being built.")
    arrays = make(stored)
    record = np.zeros(1, np.dtype([("", each.dtype, each.shape) for each in arrays], align=True))
    record[0] = tuple(arrays)
    path = vectors.with_name(f"{stem}.{key:x}.{_checksum(record)}.index")
    # A full disk must not stop a search, and Windows deletes no file that is mapped.
    with suppress(OSError):
        with written_aside(path) as file:
            np.save(file, record)
        for outdated in set(files) - {path}:
            outdated.unlink()
    return _read(path) or arrays


def _read(path: Path) -> Arrays:
    with suppress(Exception):  # A damaged header can raise anything that Python's parser does.
        record = np.asarray(np.load(path, "r"))
        if path.name.endswith(f".{_checksum(record)}.index"):
            return [record[field][0, ...] for field in record.dtype.names or ()]
    return []


def _checksum(record: NDArray[Any]) -> str:
    layout = [(record[field].dtype.str, record[field].shape) for field in record.dtype.names or ()]
    return f"{zlib.crc32(record.view(np.uint8).data, zlib.crc32(repr(layout).encode())):08x}"
