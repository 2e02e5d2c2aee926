"""Facts against GeoNames for countries, FFmpeg for pictures, and ExifTool for dates and sizes."""

import json
import os
import shutil
import subprocess
import time

import numpy as np
from PIL import Image
from scipy.spatial import KDTree

from desktop_cbir import Library
from desktop_cbir.indexing import reading
from desktop_cbir.media.decode import decode
from desktop_cbir.media.gazetteer import gazetteer
from tests import clips, judge, pictures
from tests.benchmarks.measuring import DATA, SCRATCH, Figure, seconds, use_home

# A model-labelled list.
REMOTE = """
Iceland 65.04 -16.73; Iceland 64.42 -17.33; Greenland 72.58 -38.46; Greenland 77.45 -51.06
Canada 60.57 -140.41; Canada 82.50 -62.35; Canada 61.28 -73.66; Canada 51.38 -68.70
United States 63.07 -151.01; United States 68.00 -153.00; United States 25.00 -168.00
Australia -25.34 127.00; Australia -28.37 137.36; Australia -19.17 127.80; Australia -31.00 127.00
Algeria 23.29 3.00; Algeria 27.00 -5.00; Libya 24.92 17.76; Libya 23.00 22.00; Egypt 23.44 25.84
Chad 19.79 18.55; Chad 19.05 20.49; Niger 17.75 10.07; Mali 22.68 -3.98; Mauritania 21.12 -11.40
Sudan 19.00 26.00; Namibia -24.73 15.29; Botswana -22.50 23.50; Saudi Arabia 20.00 50.00
Oman 19.50 55.00; Iran 30.60 58.60; China 38.90 82.20; China 40.20 90.50; China 35.30 87.00
Mongolia 43.50 97.50; Kazakhstan 44.00 55.00; Turkmenistan 40.25 58.44; Russia 60.89 101.89
Russia 69.00 94.00; Russia 67.50 172.08; Russia 71.23 -179.40; Brazil -5.00 -66.00
Brazil 2.00 -54.00; Peru -11.90 -71.70; Bolivia -22.20 -67.80; Chile -47.00 -73.50
Argentina -26.60 -67.50; Venezuela 4.50 -64.50; Antarctica -78.46 106.84; Suriname 3.00 -56.50
"""
ZONES = "UTC0", "PST8", "NZST-12"


def countries():
    """A town with a foreign one within 5 km is that near a border. Outlines know no towns."""
    (folder := SCRATCH / "towns").mkdir(exist_ok=True)
    towns = gazetteer(folder)
    north, east = np.radians([towns._latitudes, towns._longitudes])
    points = 6371 * np.c_[np.cos(north) * np.cos(east), np.cos(north) * np.sin(east), np.sin(north)]
    pairs = KDTree(points).query_pairs(5, output_type="ndarray")
    near = np.unique(pairs[np.not_equal(*towns._countries[pairs].T)])
    right = np.array(
        [
            towns.locate(towns._latitudes[row], towns._longitudes[row]).country
            == towns._names[towns._countries[row].decode()][0]
            for row in near
        ]
    )
    drawn = np.random.default_rng(0).choice(right, 100, replace=False)
    detail = f"{right.mean():.1%} of all {len(near):,}"
    yield Figure("Of 100 towns near a border, in their country", drawn.sum(), 97, detail=detail)
    rows = [each.rsplit(" ", 2) for line in REMOTE.strip().split("\n") for each in line.split("; ")]
    found = [towns.locate(float(north), float(east)) for _, north, east in rows]
    wrong = [row for row, place in zip(rows, found, strict=True) if place.country != row[0]]
    detail = f"{sum(not place.town for place in found)} have no town; wrong: {wrong}"
    yield Figure(f"Of {len(rows)} remote places", len(rows) - len(wrong), 50, detail=detail)


def matrices():
    right, shown = 0, SCRATCH / "shown.png"
    for matrix in (m for x in (1, -1) for y in (1, -1) for m in ((x, 0, 0, y), (0, x, y, 0))):
        path = clips.save(SCRATCH / "matrix.mp4", [(pictures.picture(), 1)], matrix=matrix)
        subprocess.run(["ffmpeg", "-v", "error", "-y", "-i", path, "-frames:v", "1", shown])
        ours, theirs = (np.asarray(i, float) for i in (decode(str(path)).image, Image.open(shown)))
        right += ours.shape == theirs.shape and np.abs(ours - theirs).mean() < 3
    yield Figure("Of 8 display matrices, as FFmpeg shows them", right, 8)


def by_exiftool(folder):
    """Return each file's first date, and its size as displayed."""
    fields = "-DateTimeOriginal", "-CreateDate", "-ImageSize", "-Orientation", "-Rotation"
    found = {}
    for each in json.loads(judge.exiftool("-json", "-n", "-r", *fields, folder)):
        size = [int(float(side)) for side in str(each.get("ImageSize", "0 0")).split()]
        is_turned = each.get("Orientation") in (5, 6, 7, 8) or each.get("Rotation") in (
            1,
            3,
            90,
            270,
        )
        date = str(each.get("DateTimeOriginal") or each.get("CreateDate") or "")[:19]
        found[os.path.relpath(each["SourceFile"], folder)] = (
            "" if date.startswith(("0000", " ")) else date,
            size[:: -1 if is_turned else 1],
        )
    return found


def against_exiftool():
    for name in "wild", "reported":
        theirs, differing = by_exiftool(DATA / name), {}
        for zone in ZONES:
            os.environ["TZ"] = zone
            time.tzset()
            shutil.rmtree(use_home("facts"), ignore_errors=True)
            with Library.open(DATA / name, "classic", videos=True) as library:
                library.index()
                for photo in (photos := library.photos()):
                    taken = f"{photo.taken:%Y:%m:%d %H:%M:%S}" if photo.taken else ""
                    ours = taken, [photo.width, photo.height]
                    for own, other in zip(ours, theirs.get(photo.path, ours), strict=True):
                        if own != other:
                            differing.setdefault((photo.path, str(other)), {})[str(own)] = None
        for (path, other), own in differing.items():
            print(f"{path}: {' or '.join(own)}, and ExifTool has {other or 'none'}")
        same = len(photos) - len({path for path, _ in differing})
        yield Figure(f"{name}: files that agree with ExifTool", same, detail=f"of {len(photos)}")


def speed():
    """Read 10,000 small photos that have a date, a camera, a caption and a position each."""
    folder, random = SCRATCH / "dated", np.random.default_rng(0)
    positions = random.uniform((36, -9), (54, 25), (10_000, 2)).tolist()
    paths = [folder / f"{number}.jpg" for number in range(len(positions))]
    for path, position in zip(paths, positions, strict=True):
        if not path.exists():
            tags = {270: "At the harbour", 271: "Acme", 272: "Z1"}
            pictures.save_with(path, 0, "2019:06:15 14:20:09", position, tags=tags)
    (cache := SCRATCH / "towns").mkdir(exist_ok=True)
    gazetteer(cache)

    def read_all():
        for path in paths:
            job = reading.Job(str(path), 1, None, None, (), (), 1, cache, [], [])
            reading.FACTS.run(reading.Source(job), reading.Reading())

    yield Figure("Seconds to read the facts of 10,000 photos", seconds(read_all, 3))


def run():
    for part in countries, matrices, against_exiftool, speed:
        yield from part()
