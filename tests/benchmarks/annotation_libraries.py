"""Catalogues made from the Corel photos' vectors, with no files, which benchmarks may tag."""

from contextlib import contextmanager

import numpy as np

from desktop_cbir import Library
from desktop_cbir.descriptors.descriptor import CLASSIC
from tests.benchmarks.libraries import add_vectors, list_without_files
from tests.benchmarks.measuring import DATA, use_home

_AT_ONCE = 5000


@contextmanager
def corel(name, descriptor):
    """Yield a shared folder, indexed. Nothing is ever tagged in it."""
    use_home("corel")
    with Library.open(DATA / name, descriptor=descriptor) as library:
        library.index()
        yield library


def vectors_of(library, ids):
    """Return photos' stored vectors by descriptor: the library's own, and `classic`."""
    found = {}
    for descriptor in {CLASSIC, library.descriptors.chosen}:
        snapshot = library.snapshots.current([descriptor])
        rows, (wholes, *others) = snapshot.rows(ids), snapshot.channels
        bags = {c.key: [_packed(c.vectors, row) for row in rows] for c in others}
        found[descriptor] = wholes.vectors.raw(rows), bags
    return found


def _packed(channel, row):
    return channel.store[channel.slots[channel.members(np.array([row]))]]


@contextmanager
def made_up(vectors, sources, noise=0.0):
    """Yield a library whose photo n, named "n.jpg", has id n + 1 and row `sources[n]`'s vectors.

    The words' vectors are kept from one such library to the next.
    """
    home = use_home("annotation")
    for file in [*home.glob("catalogue.*"), *home.glob("backups/*")]:
        file.unlink()
    (folder := home / "photos").mkdir(parents=True, exist_ok=True)
    name = max((descriptor.name for descriptor in vectors), key=lambda name: name != "classic")
    with Library.open(folder, descriptor=name) as library:
        library._catalogue.cache.vectors.drop(None)
        library._catalogue.cache.vectors.delete_unused_files()
        _fill(library, vectors, np.asarray(sources), noise)
        yield library


def _fill(library, vectors, sources, noise):
    random = np.random.default_rng(0)
    pictures = random.permutation(len(sources)).tolist()
    list_without_files(library, {f"{n}.jpg": picture for n, picture in enumerate(pictures)})
    for descriptor, (table, parts) in vectors.items():
        for start in range(0, len(sources), _AT_ONCE):
            some = table[sources[start : start + _AT_ONCE]]
            some += noise * table.std(0) * random.standard_normal(some.shape, np.float32)
            keys = pictures[start : start + _AT_ONCE]
            add_vectors(library, descriptor, keys, some)
            for channel, bags in parts.items():  # Parts are copied as they are.
                own = (bags[source] for source in sources[start : start + _AT_ONCE])
                library._catalogue.cache.vectors.add(channel, dict(zip(keys, own, strict=True)))
