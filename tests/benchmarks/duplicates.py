"""Copies of 200 photos among Corel-10k, and pages and screenshots that only look alike."""

import os
import random
import shutil

from PIL import Image

from desktop_cbir import Library
from tests import signs
from tests.benchmarks.measuring import DATA, SCRATCH, Figure, seconds, use_home

_TURNS = Image.Transpose.ROTATE_90, Image.Transpose.ROTATE_180, Image.Transpose.ROTATE_270


def make(folder, chosen, seed):
    """Write three copies of each photo: smaller, at a low quality, and turned."""
    draws = random.Random(seed)
    for number, source in enumerate(chosen):
        photo, scale = Image.open(source).convert("RGB"), draws.uniform(0.5, 0.9)
        smaller = photo.resize([round(side * scale) for side in photo.size], Image.LANCZOS)
        smaller.save(folder / f"{number} resized.jpg", quality=85)
        photo.save(folder / f"{number} recompressed.jpg", quality=draws.randint(30, 60))
        photo.transpose(draws.choice(_TURNS)).save(folder / f"{number} turned.jpg", quality=85)
    for number in range(1, 21):
        signs.page(number).save(folder / f"page {number}.png")
        signs.screenshot(number).save(folder / f"screen {number}.png")
        signs.screenshot(100 + number, changed=1).save(folder / f"screen {100 + number}.png")


def run(seed=1):
    sources = sorted((DATA / "corel10k").glob("*/*.jpg"))
    chosen, folder = random.Random(seed).sample(sources, 200), SCRATCH / "duplicates"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    make(folder, chosen, seed)
    os.symlink(DATA / "corel10k", folder / "corel")
    use_home("duplicates-home")
    with Library.open(folder, "classic") as library:
        library.index()
        groups = []
        took = seconds(lambda: groups.extend(library.duplicates()), 1)
    group_of = {path: group for group in groups for path in group}
    for kind in "resized", "recompressed", "turned":
        found = sum(
            f"corel/{source.relative_to(DATA / 'corel10k')}"
            in group_of.get(f"{number} {kind}.jpg", [])
            for number, source in enumerate(chosen)
        )
        yield Figure(f"Copies grouped with their photo: {kind}", found / 200, 0.98)
    wrong = [path for path in group_of if path.startswith(("page", "screen"))]
    yield Figure("Of 60 different pages and screenshots, grouped", len(wrong), at_most=0)
    own = sum(sum(path.startswith("corel/") for path in group) > 1 for group in groups)
    yield Figure("Groups among Corel's own photos", own, detail=f"in {took:.1f} s")
