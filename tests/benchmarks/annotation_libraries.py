"""Catalogues made from the Corel photos' vectors, with no files, which benchmarks may tag."""

import os
from contextlib import contextmanager

import numpy as np

from desktop_cbir import Library
from desktop_cbir.descriptors.descriptor import CLASSIC
from tests.benchmarks.measuring import DATA, use_home

_AT_ONCE = 5000


@contextmanager
def corel(name, descriptor):
    """Yield the workspace of a shared folder, indexed. Nothing is ever tagged in it."""
    use_home("corel")
    with Library.open(DATA / name, descriptor=descriptor) as library:
        library.index()
        yield library.workspace


def vectors_of(workspace, ids):
    """Return photos' stored vectors by descriptor: the workspace's own, and `classic`."""
    snapshots = [workspace.snapshot(each) for each in {CLASSIC, workspace.descriptor}]
    return {s.descriptor: s.space.raw(s.rows(ids)) for s in snapshots}


@contextmanager
def made_up(vectors, sources, noise=0.0):
    """Yield a library whose photo n, named "n.jpg", has id n + 1 and row `sources[n]`'s vectors.

    The words' vectors are kept from one such library to the next.
    """
    home = use_home("annotation")
    for file in [*home.glob("catalogue.*"), *home.glob("cache/*.vectors")]:
        file.unlink()
    (folder := home / "photos").mkdir(parents=True, exist_ok=True)
    name = max((descriptor.name for descriptor in vectors), key=lambda name: name != "classic")
    with Library.open(folder, descriptor=name) as library:
        _fill(library.workspace, vectors, np.asarray(sources), noise)
        yield library


def _fill(workspace, vectors, sources, noise):
    catalogue, root, random = workspace.catalogue, workspace.root, np.random.default_rng(0)
    pictures = random.permutation(len(sources)).tolist()
    rows = ((root + os.fsencode(f"{n}.jpg"), len(root), n, p) for n, p in enumerate(pictures))
    with catalogue.database.transaction():
        catalogue.database.many(
            """INSERT INTO photos (path, folder_length, stack, picture, name, is_raw, size,
               modified, sidecars, unread) VALUES (?, ?, ?, ?, '', 0, 0, 0, x'', 0)""",
            rows,
        )
        catalogue.database.revise("photos")
    for descriptor, table in vectors.items():
        for start in range(0, len(sources), _AT_ONCE):
            some = table[sources[start : start + _AT_ONCE]]
            some += noise * table.std(0) * random.standard_normal(some.shape, np.float32)
            keys = pictures[start : start + _AT_ONCE]
            catalogue.cache.vectors.add(descriptor.key, dict(zip(keys, some, strict=True)))
