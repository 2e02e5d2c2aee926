"""Words drawn on everyday photos, and what reading adds to an index of photos that have few."""

import os
import random
import shutil

from PIL import Image

from desktop_cbir import Filter, Library
from desktop_cbir.descriptors.neural.lexicon import everyday_words
from tests.benchmarks.measuring import DATA, SCRATCH, Figure, seconds, use_home
from tests.signs import with_word

HEIGHTS, ANGLES = (0.03, 0.045, 0.07, 0.12), (0, 0, 10, -20, 45, 90, 180)


def fresh(name):
    folder = SCRATCH / name
    for old in use_home(f"{name}-home"), folder:
        shutil.rmtree(old, ignore_errors=True)
    folder.mkdir(parents=True)
    return folder


def drawn_words():
    """The settings were chosen on the other half of the photos, with other draws."""
    folder, draws = fresh("writing"), random.Random(4)
    sources = sorted((DATA / "objects").rglob("*.jpg"))[1::2]
    words = [word for word in everyday_words() if word.isalpha() and 5 <= len(word) <= 9]
    signs = {}
    for number, (source, word) in enumerate(
        zip(sources, draws.sample(words, len(sources)), strict=True)
    ):
        signs[f"{number}.jpg"] = word, height = word, HEIGHTS[number % len(HEIGHTS)]
        spelled, at = draws.choice([word.upper(), word.title()]), (draws.random(), draws.random())
        how = height, draws.choice(ANGLES), at, draws.random() < 0.5
        with_word(Image.open(source), spelled, *how).save(folder / f"{number}.jpg", quality=88)
    with Library.open(folder, "siglip2") as library:
        library.index(writing=True)
        found = {
            path: path in {photo.path for photo in library.photos(Filter(text=word))}
            for path, (word, _) in signs.items()
        }
    missed = [height for path, (_, height) in signs.items() if not found[path]]
    detail = "missed by height: " + ", ".join(f"{h:.1%}: {missed.count(h)}" for h in HEIGHTS)
    share = sum(found.values()) / len(found)
    return Figure(f"Of {len(found)} drawn words, found", share, 0.95, detail=detail)


def cost_on_corel(every=10):
    folder = fresh("little-writing")
    for number, source in enumerate(sorted((DATA / "corel10k").glob("*/*.jpg"))[::every]):
        os.symlink(source, folder / f"{number}.jpg")
    with Library.open(folder, "siglip2") as library:
        indexing = seconds(library.index, 1)
        reading = seconds(lambda: library.index(writing=True), 1)
    detail = f"{reading:.0f} s after {indexing:.0f} s"
    name = f"Reading over indexing, on one in {every} of Corel-10k"
    return Figure(name, reading / indexing, at_most=0.3, detail=detail)


def run():
    yield cost_on_corel()
    yield drawn_words()
