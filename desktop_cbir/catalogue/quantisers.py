"""Keeping the cell of every stored part, as parts are added.

A file of parts only grows, so new rows are sorted into the cells that there are. The cells are
found again when the file has doubled, or has been replaced.
"""

import io
import math
import os

import numpy as np

from desktop_cbir.base.arrays import NO_ROWS
from desktop_cbir.base.tasks import UNWATCHED, Task
from desktop_cbir.catalogue.cache import Cache
from desktop_cbir.descriptors.descriptor import Descriptor
from desktop_cbir.vectors.codecs import Packed
from desktop_cbir.vectors.index import CellNumbers, Quantiser, is_large

# The quantiser's key. Each chunk of rows has its number for a key, and bears its token.
_QUANTISER, _CHUNK, _TOKEN = -1, 65_536, 8


def load_cells(
    cache: Cache, channel: str, file: str, store: Packed, task: Task = UNWATCHED
) -> tuple[Quantiser, CellNumbers]:
    """Return the quantiser for a file's `store`, and the cell of each row. What is new is kept."""
    kind = f"quantiser {channel}"
    quantiser, token = _quantiser(cache, kind, file, store, task)
    chunks = range(math.ceil(len(store) / _CHUNK))
    stored = {
        key: kept for key, kept in cache.items(kind, chunks).items() if kept[:_TOKEN] == token
    }

    def unsorted(key: int) -> Packed:
        done = (len(stored.get(key, token)) - _TOKEN) // 2
        return store[key * _CHUNK + done : (key + 1) * _CHUNK]

    missing = [key for key in chunks if len(unsorted(key))]
    for key in task.track("Sorting the parts", missing, len(missing)):
        cells = quantiser.cells_of(unsorted(key))
        stored[key] = stored.get(key, token) + cells.astype("<u2").tobytes()
        cache.add_items(kind, {key: stored[key]})
    numbers = (np.frombuffer(stored[key], "<u2", offset=_TOKEN) for key in chunks)
    return quantiser, np.concatenate(list(numbers))


def update_cells(cache: Cache, descriptor: Descriptor, photos: int, task: Task) -> None:
    """If so many photos need the index, sort a model's new parts before a search must wait."""
    for key, channel in descriptor.channels.items():
        if channel.has_parts and is_large(photos):
            bags = cache.vectors.open_bags(key, NO_ROWS)
            if len(bags.store):
                load_cells(cache, key, bags.file, bags.store, task)


def _quantiser(
    cache: Cache, kind: str, file: str, store: Packed, task: Task
) -> tuple[Quantiser, bytes]:
    if kept := cache.items(kind, [_QUANTISER]).get(_QUANTISER):
        saved = np.load(io.BytesIO(kept[_TOKEN:]))
        if saved["name"] == file and len(store) < 2 * saved["rows"]:
            return Quantiser(saved["centres"], saved["ends"]), kept[:_TOKEN]
    task.report("Sorting the parts")
    quantiser, token, content = Quantiser.train(store, task), os.urandom(_TOKEN), io.BytesIO()
    np.savez(content, name=file, rows=len(store), centres=quantiser.centres, ends=quantiser.ends)
    cache.add_items(kind, {_QUANTISER: token + content.getvalue()})
    return quantiser, token
