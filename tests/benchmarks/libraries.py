"""Large folders made from the Corel photos. They are kept in the scratch folder between runs."""

import json
import os
import shutil

from PIL import Image

from desktop_cbir import Library
from desktop_cbir.catalogue.files import Stamp
from desktop_cbir.indexing.reading import FILE_STEPS
from desktop_cbir.indexing.walk import current_stamp
from desktop_cbir.vectors.codecs import pack
from tests.benchmarks.measuring import DATA, SCRATCH, seconds, use_home


def crops(count):
    """Return a folder of `count` different JPEGs, 500 to a subfolder, dated 100 minutes apart."""
    folder = SCRATCH / f"crops-{count}"
    if not (folder / ".complete").exists():
        sources = sorted((DATA / "corel10k").glob("*/*.jpg"))[:count]
        for number, source in enumerate(sources):
            photo = Image.open(source).convert("RGB")
            for cut, at in enumerate(range(number, count, len(sources))):
                path = folder / f"{at // 500:03}" / f"{at}.jpg"
                path.parent.mkdir(parents=True, exist_ok=True)
                box = 2 * cut, cut, photo.width - 18 + 2 * cut, photo.height - 9 + cut
                photo.crop(box).save(path, quality=85)
                os.utime(path, (1_100_000_000 + 6000 * at,) * 2)
        (folder / ".complete").touch()
    return folder


def index(folder, descriptor="classic"):
    with Library.open(folder, descriptor=descriptor) as library:
        return library.index()


def indexed_crops(count):
    """Return that folder, indexed in a catalogue of its own, which is then the current one."""
    use_home(f"home-{count}")
    index(folder := crops(count))
    return folder


def seconds_to_index(folder, home="fresh", descriptor="classic", repeats=1):
    """Return the time of a first index, start-up included."""

    def once():
        shutil.rmtree(use_home(home), ignore_errors=True)
        return seconds(lambda: index(folder, descriptor), 1)

    return sorted(once() for _ in range(repeats))[repeats // 2]


def list_without_files(library, pictures):
    """Add photos that exist only in the catalogue: their picture keys, by relative path."""
    catalogue, root = library._catalogue, os.fsencode(library.names.folder) + b"/"
    files = {root + os.fsencode(name): picture for name, picture in pictures.items()}
    stages = {stage.name: stage.version for stage in FILE_STEPS}
    with catalogue.database.transaction():
        for path in files:  # One at a time, so that ids are in the order given.
            catalogue.files.insert({path: current_stamp(path) or Stamp(0, 0, 0)}, 1)
        catalogue.database.many(
            """UPDATE photos SET picture = ?2, newcomer = 0, stages = json(?3)
               WHERE path = ?1 AND state < 2""",
            ((*file, json.dumps(stages, sort_keys=True)) for file in files.items()),
        )


def add_vectors(library, descriptor, pictures, vectors):
    bags = {picture: pack(vector[None]) for picture, vector in zip(pictures, vectors, strict=True)}
    library._catalogue.cache.vectors.add(descriptor.key, bags)


def full_size(count):
    """Return a folder of `count` camera JPEGs. Each is decoded: no two share a file."""
    folder, sources = SCRATCH / f"fullsize-{count}", sorted((DATA / "fullsize").glob("*.jpg"))
    folder.mkdir(parents=True, exist_ok=True)
    for number in range(len(os.listdir(folder)), count):
        content = sources[number % len(sources)].read_bytes()
        (folder / f"{number}.jpg").write_bytes(content + number.to_bytes(4))
    return folder
