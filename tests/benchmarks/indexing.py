"""Indexing speed, the check of an unchanged folder, and how indexing and exporting scale."""

import os
import shutil
from functools import partial

import numpy as np
from PIL import Image

from desktop_cbir import Library
from tests.benchmarks.libraries import crops, full_size, indexed_crops, seconds_to_index
from tests.benchmarks.measuring import DATA, SCRATCH, Figure, seconds, use_home


def camera_files(count=240):
    sources = sorted((DATA / "fullsize").glob("*.jpg"))
    loop = lambda: [Image.open(f).convert("RGB").resize((224, 224)) for f in sources]  # noqa: E731
    plain = seconds(loop, 7) / len(sources)
    ours = seconds_to_index(full_size(count), repeats=3) / count
    detail = f"{1 / ours:.0f} against {1 / plain:.1f} photos/s"
    yield Figure("Full-size JPEGs, times the plain Pillow loop", plain / ours, 4, detail=detail)


def first_index():
    small, large = (seconds_to_index(crops(n), f"home-{n}") for n in (10_000, 100_000))
    detail = f"{large:.0f} against {small:.0f} s"
    yield Figure("Indexing 100,000 over 10,000", large / small, at_most=12, detail=detail)


def unchanged():
    folder = indexed_crops(100_000)

    def walk():
        for parent, _, names in os.walk(folder):
            for name in names:
                os.stat(os.path.join(parent, name))

    with Library.open(folder) as library:
        ours, plain = seconds(library.index, 5), seconds(walk, 5)
    detail = f"{ours:.2f} against {plain:.2f} s"
    yield Figure("An unchanged folder of 100,000, over the walk", ours / plain, None, 4, detail)


def all_renamed():
    def rename(old, new):
        for path in list(folder.glob(f"*/*{old}")):
            path.rename(path.with_suffix(new))

    with Library.open(folder := indexed_crops(100_000)) as library:
        rename(".jpg", ".jpeg")
        try:
            reports = []
            took = seconds(lambda: reports.append(library.index()), 1)
        finally:
            rename(".jpeg", ".jpg")
            library.index()
    detail = f"{reports[0].photos:,} photos in {took:.0f} s"
    yield Figure("Photos described again when all are renamed", reports[0].read, None, 0, detail)


def tagged(count):
    """Return an open library of crops that all have two tags."""
    folder = indexed_crops(count)
    shutil.rmtree(home := use_home(f"tagged-{count}"), ignore_errors=True)
    home.mkdir()
    shutil.copy(SCRATCH / f"home-{count}" / "catalogue.sqlite", home)
    library = Library.open(folder)
    library.add_tags({p.path: ["Birds|Heron", p.path[:3]] for p in library.photos()})
    return library


def exporting():
    """Time the two by turns, so that a slow spell of the computer falls on both."""
    with tagged(10_000) as few, tagged(100_000) as many:
        exports = [partial(library.export, SCRATCH / "tags.csv") for library in (few, many)]
        small, large = np.median([[seconds(each, 1) for each in exports] for _ in range(7)], 0)
    detail = f"{large:.2f} against {small:.2f} s"
    yield Figure("Exporting 100,000 over 10,000", large / small, at_most=12, detail=detail)


def run():
    for part in camera_files, first_index, unchanged, all_renamed, exporting:
        yield from part()
