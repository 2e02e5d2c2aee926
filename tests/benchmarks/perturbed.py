"""Very large libraries with all three models: noisy copies of real vectors, in a catalogue."""

import shutil
from contextlib import contextmanager

import numpy as np

from desktop_cbir import Library
from desktop_cbir.base.tasks import UNWATCHED
from desktop_cbir.catalogue.quantisers import update_cells
from desktop_cbir.descriptors.descriptor import CLASSIC
from desktop_cbir.vectors.codecs import pack
from tests.benchmarks import people, teaching
from tests.benchmarks.libraries import list_without_files
from tests.benchmarks.measuring import DATA, SCRATCH, use_home

FOLDER = SCRATCH / "rounds-photos"


def originals(library):
    """Return a real library's packed vectors and their bags' sizes by channel, and its folders."""
    snapshot = library.snapshots.current([*library.descriptors.in_use(), CLASSIC])
    channels = {c.key: (c.vectors, c.vectors.sizes) for c in snapshot.channels}
    return channels, [path[:3] for path in library.names.in_order(snapshot.ids.tolist())]


def noisy(channel, numbers, random):
    """Move each value by half its standard deviation, which is one step of a stored part."""
    if not channel.has_parts:
        vectors = channel.raw(numbers)
        noise = np.sqrt(12) * (random.random(vectors.shape, np.float32) - 0.5)
        boxes = channel.boxes(numbers) if channel.has_faces else None
        return pack(vectors + 0.5 * vectors.std(0) * noise, boxes=boxes)
    parts, half = channel.store[channel.slots[numbers]], len(channel.mean) // 2
    for some in np.array_split(parts, len(parts) // 1000 + 1):
        pairs = some[:, :half]
        bits = np.frombuffer(random.bytes(pairs.size), np.int8).reshape(pairs.shape)
        high = ((pairs >> 4) + (bits & 2) - 1).clip(-8, 7)
        pairs[:] = 16 * high + ((pairs & 15) + (bits & 1) * 2 - 1).clip(0, 15)
    scales = np.ascontiguousarray(parts[:, -4:]).view("<f4")
    parts[:, -4:] = ((scales**-2 + 2 * half) ** -0.5).astype("<f4").view(np.int8)
    return parts


def add_copy(library, name, channels, kinds, random, count=None):
    """Add a copy of some photos. A channel with fewer photos than that is repeated."""
    kinds = kinds[:count]
    keys = random.integers(2**62, size=len(kinds)).tolist()
    for key, (channel, sizes) in channels.items():
        numbers = channel.members(rows := np.arange(len(kinds)) % len(sizes))
        packed = (
            channel.store[channel.slots[numbers]]
            if name == "scene"
            else noisy(channel, numbers, random)
        )
        bags = np.split(packed, np.cumsum(sizes[rows])[:-1])
        library._catalogue.cache.vectors.add(key, dict(zip(keys, bags, strict=True)))
    names = (f"{kind}-{name}-{row}.jpg" for row, kind in enumerate(kinds))
    list_without_files(library, dict(zip(names, keys, strict=True)))


def fill(count):
    with teaching.opened("corel10k") as library:
        corel, kinds = originals(library)
    use_home("objects-with-faces")
    with Library.open(DATA / "objects", "siglip2") as library:
        library.add_model("dinov2")
        library.add_model("faces", people.MODEL)
        library.index()
        scenes, scene_kinds = originals(library)
    shutil.rmtree(use_home(f"rounds-{count}"), ignore_errors=True)
    FOLDER.mkdir(parents=True, exist_ok=True)
    random, copied = np.random.default_rng(0), min(count, len(kinds))
    with Library.open(FOLDER, "siglip2") as library:
        library.add_model("dinov2")
        library.add_model("faces", people.MODEL)
        for copy in range(count // copied):
            add_copy(library, copy, scenes | corel, kinds, random, copied)
        add_copy(library, "scene", scenes, scene_kinds, random, count // 10)
        update_cells(library._catalogue.cache, library.descriptors.chosen, count, UNWATCHED)
        library.snapshots.prepare(UNWATCHED)


@contextmanager
def perturbed(count):
    """Yield `count` copies of Corel-10k's photos, and among them those of `objects` once.

    The copies have the faces of `objects`, over and over. A path starts with its category. The
    library is kept between runs.
    """
    people.use_own_models()
    if not (complete := SCRATCH / f"rounds-{count}" / "complete").exists():
        fill(count)
        complete.touch()
    use_home(f"rounds-{count}")
    with Library.open(FOLDER, "siglip2") as library:
        yield library
