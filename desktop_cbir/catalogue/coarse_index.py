"""Keeping the cell of every stored part, as parts are added.

A file of parts only grows, so new rows are sorted into the cells that there are. The cells are
found again when the file has doubled, or has been replaced.
"""

import io
import os

import numpy as np

from desktop_cbir.base.tasks import UNWATCHED, Task
from desktop_cbir.catalogue.cache import Cache
from desktop_cbir.learning.feedback import parts
from desktop_cbir.learning.feedback.cells import CellNumbers, Tree
from desktop_cbir.learning.feedback.space import Packed

# The tree's key. Each whole chunk of rows has its number for a key, and bears the tree's mark.
_TREE, _CHUNK, _MARK = -1, 65_536, 8


def coarse_index(
    cache: Cache, descriptor: str, file: str, store: Packed, task: Task = UNWATCHED
) -> tuple[Tree, CellNumbers]:
    """Return the cells, and that of each row of a file's `store`. What is new is stored."""
    kind = f"cells {descriptor}"
    tree, mark = _tree(cache, kind, file, store, task)
    whole = range(len(store) // _CHUNK)
    stored = {key: kept for key, kept in cache.items(kind, whole).items() if kept[:_MARK] == mark}
    missing = [key for key in whole if key not in stored]
    for key in task.track("Sorting the parts", missing, len(missing)):
        cells = tree.cells_of(store[key * _CHUNK :][:_CHUNK])
        stored[key] = mark + cells.astype("<u2").tobytes()
        cache.add_items(kind, {key: stored[key]})
    numbers = (np.frombuffer(stored[key], "<u2", offset=_MARK) for key in whole)
    return tree, np.concatenate([*numbers, tree.cells_of(store[len(whole) * _CHUNK :])])


def bring_up_to_date(cache: Cache, key: str, photos: int, task: Task) -> None:
    """If so many photos need the index, sort a channel's new parts before a search must wait."""
    if photos <= parts.MOST_READ_WHOLE:
        return
    descriptor = key
    bags = cache.vectors.open_bags(descriptor, cache.vectors.described(descriptor)[:1])
    if len(bags.store):
        coarse_index(cache, descriptor, bags.file, bags.store, task)


def _tree(cache: Cache, kind: str, file: str, store: Packed, task: Task) -> tuple[Tree, bytes]:
    if kept := cache.items(kind, [_TREE]).get(_TREE):
        saved = np.load(io.BytesIO(kept[_MARK:]))
        if saved["name"] == file and len(store) < 2 * saved["rows"]:
            return Tree(saved["packed"], saved["ends"]), kept[:_MARK]
    task.report("Sorting the parts")
    tree, mark, content = Tree.grown(store, task), os.urandom(_MARK), io.BytesIO()
    np.savez(content, name=file, rows=len(store), packed=tree.packed, ends=tree.ends)
    cache.add_items(kind, {_TREE: mark + content.getvalue()})
    return tree, mark
