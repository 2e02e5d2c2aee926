"""Whether tags stay on their photos: random housekeeping, edits under new names, and renames."""

import os
import random
import shutil
import tempfile
from collections import Counter
from pathlib import Path

from PIL import Image, ImageDraw, ImageEnhance

from desktop_cbir import Library
from tests.benchmarks.measuring import DATA, Figure, seconds
from tests.indexing.housekeeping import Household

# The matching was worked out on the seeds below 400, and its thresholds on Corel-10k.
SEEDS, STEPS = range(400, 410), 1000


def housekeeping():
    faults, counts = [], Counter()
    for seed in SEEDS:
        with tempfile.TemporaryDirectory() as scratch:
            os.environ["DESKTOP_CBIR_HOME"] = f"{scratch}/home"
            household = Household(Path(scratch), seed)
            faults += [(seed, *fault) for fault in household.run(STEPS)]
            counts += household.counts
    name = f"Contents, tags or marks lost or on a wrong photo, in {len(SEEDS) * STEPS:,} steps"
    given = f"{counts['tag']:,} tags and {counts['mark']:,} marks given, "
    given += f"{counts['photos trashed']:,} photos trashed. {faults or ''}"
    yield Figure(name, len(faults), at_most=0, detail=given)
    for what in "tags", "marks":
        name = f"{what} that went to a copy of their photo"
        yield Figure(f"  {name}", counts[name])
    yield Figure("  questions to the user", counts["questions to the user"])


def _edit(image, number, dice):
    width, height = image.size
    if number % 3 == 0:
        scale = dice.uniform(0.3, 0.8)
        return image.resize((round(scale * width), round(scale * height)))
    if number % 3 == 1:
        return ImageEnhance.Brightness(image).enhance(dice.uniform(1.1, 1.4))
    left, top, right, bottom = (dice.uniform(0, 0.1) for _ in range(4))
    return image.crop((left * width, top * height, (1 - right) * width, (1 - bottom) * height))


def edits():
    """Save 200 photos smaller, lighter or cropped, with no metadata. 200 others take the names."""
    dice, sources = random.Random(0), sorted((DATA / "objects").glob("*.jpg"))
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["DESKTOP_CBIR_HOME"] = f"{scratch}/home"
        (folder := Path(scratch, "photos")).mkdir()
        for number in range(200):
            shutil.copyfile(sources[number], folder / f"{number}.jpg")
        with Library.open(folder, "classic") as library:
            fresh = seconds(library.index, 1)
            library.add_tags({f"{number}.jpg": [f"edit {number}.jpg"] for number in range(200)})
            for number in range(200):
                image = Image.open(sources[number]).convert("RGB")
                _edit(image, number, dice).save(folder / f"edit {number}.jpg", quality=85)
                shutil.copyfile(sources[200 + number], folder / f"{number}.jpg")
            rescan, report = seconds(library.index, 1), library.index()
            right = [tag == photo.path for photo in library.photos() for tag in photo.tags]
    detail = f"{report.unclear} put before the user"
    yield Figure(
        "Edited and renamed photos of 200 that keep their tags", sum(right), 190, None, detail
    )
    yield Figure("  tags on a wrong photo", right.count(False), at_most=0)
    detail = f"{rescan:.1f} s for the 400 files, against {fresh:.1f} s for the first 200"
    yield Figure("  that scan, over a fresh index", rescan / fresh, None, 3, detail)


def alike():
    """Save 50 frames of one scene again under new names. All have the same date."""
    scene, dated = Image.open(min((DATA / "objects").glob("*.jpg"))), Image.Exif()
    dated[0x8769] = {0x9003: "2020:01:01 12:00:00"}
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["DESKTOP_CBIR_HOME"] = f"{scratch}/home"
        (folder := Path(scratch, "photos")).mkdir()
        for number in range(50):
            frame, left = scene.convert("RGB"), number * scene.width // 56
            ImageDraw.Draw(frame).ellipse((left, 100, left + 60, 160), "yellow")
            frame.save(folder / f"{number}.jpg", quality=90, exif=dated)
        with Library.open(folder, "classic") as library:
            fresh = seconds(library.index, 1)
            library.add_tags({f"{number}.jpg": [f"new {number}.jpg"] for number in range(50)})
            for path in list(folder.iterdir()):
                Image.open(path).save(folder / f"new {path.name}", quality=80, exif=dated)
                path.unlink()
            rescan = seconds(library.index, 1)
            right = [tag == photo.path for photo in library.photos() for tag in photo.tags]
    detail = f"{rescan:.1f} against {fresh:.1f} s; {sum(right)} keep their tags"
    yield Figure(
        "50 alike photos saved again: the scan over a fresh index", rescan / fresh, None, 3, detail
    )
    yield Figure("  tags on a wrong photo", right.count(False), at_most=0)


def run():
    yield from edits()
    yield from alike()
    yield from housekeeping()
