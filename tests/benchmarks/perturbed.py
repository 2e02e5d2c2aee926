"""Very large libraries with parts: noisy copies of real vectors, written into a catalogue."""

import shutil
from contextlib import contextmanager

import numpy as np

from desktop_cbir import Library
from desktop_cbir.base.tasks import UNWATCHED
from desktop_cbir.catalogue.quantisers import update_cells
from tests.benchmarks import retrieval, small_things
from tests.benchmarks.libraries import add_vectors, list_without_files
from tests.benchmarks.measuring import SCRATCH, use_home


class Originals:
    """A real library's vectors, packed parts and folder names."""

    def __init__(self, library):
        snapshot = library.snapshots.current()
        wholes, parts = (channel.vectors for channel in snapshot.channels)
        self.vectors, self.sizes = wholes.raw(np.arange(len(wholes))), parts.sizes
        self.parts = parts.store[parts.slots]
        self.kinds = [path[:3] for path in library.names.in_order(snapshot.ids.tolist())]

    def noisy(self, random):
        """Move each value by half its standard deviation, which is one step of a stored part."""
        noise = np.sqrt(12) * (random.random(self.vectors.shape, np.float32) - 0.5)
        parts, half = self.parts.copy(), self.vectors.shape[1] // 2
        for some in np.array_split(parts, len(parts) // 1000 + 1):
            pairs = some[:, :half]
            bits = np.frombuffer(random.bytes(pairs.size), np.int8).reshape(pairs.shape)
            high = ((pairs >> 4) + (bits & 2) - 1).clip(-8, 7)
            pairs[:] = 16 * high + ((pairs & 15) + (bits & 1) * 2 - 1).clip(0, 15)
        scales = np.ascontiguousarray(parts[:, -4:]).view("<f4")
        parts[:, -4:] = ((scales**-2 + 2 * half) ** -0.5).astype("<f4").view(np.int8)
        return self.vectors + 0.5 * self.vectors.std(0) * noise, parts

    def add_to(self, library, name, vectors, parts, random):
        descriptor, keys = library.descriptors.chosen, random.integers(2**62, size=len(vectors))
        bags = zip(keys.tolist(), np.split(parts, np.cumsum(self.sizes)[:-1]), strict=True)
        library._catalogue.cache.vectors.add([*descriptor.channels][1], dict(bags))
        add_vectors(library, descriptor, keys.tolist(), vectors)
        names = (f"{kind}-{name}-{row}.jpg" for row, kind in enumerate(self.kinds))
        list_without_files(library, dict(zip(names, keys.tolist(), strict=True)))


@contextmanager
def perturbed(count):
    """Yield `count` copies of Corel-10k's photos, and among them each of `objects` once.

    A path starts with its category. The library is kept between runs.
    """
    folder, home = SCRATCH / "rounds-photos", SCRATCH / f"rounds-{count}"
    if not (home / "complete").exists():
        with retrieval.opened("corel10k", "siglip2") as library:
            corel = Originals(library)
        with small_things.opened() as library:
            scenes = Originals(library)
        shutil.rmtree(use_home(home.name), ignore_errors=True)
        folder.mkdir(parents=True, exist_ok=True)
        random = np.random.default_rng(0)
        with Library.open(folder, "siglip2") as library:
            for copy in range(count // len(corel.vectors)):
                corel.add_to(library, copy, *corel.noisy(random), random)
            scenes.add_to(library, "scene", scenes.vectors, scenes.parts, random)
            update_cells(library._catalogue.cache, library.descriptors.chosen, count, UNWATCHED)
        (home / "complete").touch()
    use_home(home.name)
    with Library.open(folder, "siglip2") as library:
        yield library
