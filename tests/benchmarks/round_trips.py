"""Tags through the real darktable and digiKam. It also needs Xvfb, Openbox, xdotool and D-Bus."""

import shutil
from collections import defaultdict
from dataclasses import astuple

import numpy as np
from PIL import Image

from desktop_cbir import Box, Crop, Library
from desktop_cbir.base.text import leaf
from tests import judge, pictures
from tests.benchmarks.measuring import DATA, SCRATCH, Figure
from tests.benchmarks.other_programs import Darktable, Digikam, screen
from tests.benchmarks.writing import fresh

OURS = {"Birds|Heron", "Orte|Köln|Dom", "été", "Paris, France", "AC/DC", "soon gone"}
# darktable 4.2 ends a tag at a comma, and digiKam takes a slash for a new level.
CUT = {
    Darktable: {"Paris, France": {"Paris"}},
    Digikam: {"AC/DC": {"AC|DC"}},
}


def fill(folder):
    """A JPEG, a RAW file, a pair of both, and a HEIC. Each gets a tag of its own too."""
    wild = DATA / "wild"
    pictures.save(folder / "alone.jpg")
    pictures.save(folder / "pair.JPG", seed=1)
    shutil.copyfile(wild / "raw" / "RAW_KODAK_DC50_é.KDC", folder / "raw.KDC")
    shutil.copyfile(wild / "raw" / "Canon-R6-pruned.CR3", folder / "pair.CR3")
    shutil.copyfile(wild / "heif-avif-jxl" / "arrow.heic", folder / "phone.heic")
    return {path.name: {*OURS, f"Own|{path.name}"} for path in folder.iterdir()}


def trips(kind):
    folder, home = fresh("round-trips"), SCRATCH / "round-trips-theirs"
    shutil.rmtree(home, ignore_errors=True)
    expected, wrong, disturbed, unseen = fill(folder), [], 0, []

    def change(add=None, remove=None):
        for tags in expected.values():
            tags |= {add} - {None}
            tags -= {remove}

    def around(**changes):
        nonlocal disturbed
        sidecars = sorted(folder.glob("*.xmp"))
        before = judge.fields(*sidecars) if sidecars else []
        library.write_sidecars()
        for old, new in zip(before, judge.fields(*sidecars) if sidecars else [], strict=True):
            disturbed += judge.all_but_keywords(old) != judge.all_but_keywords(new)
        other.visit(**changes)
        library.index()
        change(changes.get("add"))
        ours, theirs = judge.tags(library), other.tags()
        for name, tags in expected.items():
            wrong.extend(ours[name] ^ tags)
            cut = set().union(*(CUT[kind].get(tag, {tag}) for tag in tags))
            unseen.extend(theirs.get(name, set()) ^ (cut - {changes.get("remove")}))

    with screen(home) as environment, Library.open(folder, "classic") as library:
        other = kind(environment, home, folder)
        library.index()
        library.use_programs(kind.title)
        library.add_tags(expected)
        around(add="Über", rating=4)
        library.delete_tag("soon gone")
        library.add_tags({name: ["Later|On"] for name in expected})
        change("Later|On", "soon gone")
        around()
        around(remove="Birds|Heron")
        listed = library.conflicts() == {name: ["Birds|Heron"] for name in expected}
        library.settle_conflicts(keep=False)
        change(remove="Birds|Heron")
        around()
        rated = sum(photo.rating == 4 for photo in library.photos())
    name = kind.title
    yield Figure(
        f"{name}: tags wrong here, over 4 trips", len(wrong), None, 0, f"{set(wrong) or ''}"
    )
    yield Figure(f"{name}: tags wrong there", len(unseen), None, 0, f"{set(unseen) or ''}")
    yield Figure(f"{name}: its deletion, and nothing else, is listed", listed, 1)
    yield Figure(f"{name}: sidecars in which an export changed more", disturbed, at_most=0)
    yield Figure(f"{name}: of 5 files, still with its rating", rated, 5)


def stars(kind):
    """Rate here, rate again there, and rate again here. One photo has no tag and no sidecar."""
    folder, home = fresh("round-trips"), SCRATCH / "round-trips-theirs"
    shutil.rmtree(home, ignore_errors=True)
    names, wrong, disturbed = sorted(fill(folder)), 0, 0
    with screen(home) as environment, Library.open(folder, "classic") as library:
        other = kind(environment, home, folder)
        library.index()
        library.use_programs(kind.title)
        library.add_tags({name: ["Heron"] for name in names[1:]})
        for first in 1, 0:
            given = {name: first + at for at, name in enumerate(names)}
            library.set_ratings(given)
            before = {file: judge.fields(file)[0] for file in folder.glob("*.xmp")}
            library.write_sidecars()
            for file, old in before.items():
                changed = {
                    key for key, value in judge.fields(file)[0].items() if old.get(key) != value
                }
                disturbed += bool(changed - {"XMP-xmp:Rating"})
            other.visit()
            wrong += sum(other.stars().get(name) != given[name] for name in names)
            other.visit(rating=3)
            library.index()
            wrong += sum(photo.rating != 3 for photo in library.photos())
    yield Figure(f"{kind.title}: of 20 ratings, wrong there or here", wrong, at_most=0)
    yield Figure(f"{kind.title}: sidecars in which stars changed more", disturbed, at_most=0)


def faces():
    """Name a face here and another in digiKam, on photos that are stored in every orientation."""
    folder, home = fresh("round-trips"), SCRATCH / "round-trips-theirs"
    shutil.rmtree(home, ignore_errors=True)
    for orientation in range(1, 9):
        exif, size = Image.Exif(), (400, 600) if orientation >= 5 else (600, 400)
        exif[0x112] = orientation
        pictures.save(folder / f"{orientation}.jpg", seed=orientation, size=size, exif=exif)
    wanted = {"Ana": [60, 40, 120, 120], "Tom": [360, 200, 90, 120]}

    def count_wrong(found):
        places = [
            (found.get(p.path, {}).get(n), wanted[n]) for p in library.photos() for n in wanted
        ]
        return sum(at is None or not np.allclose(at, right, atol=3) for at, right in places)

    def ours():
        found = defaultdict(dict)
        for photo, places in library._catalogue.people.faces().items():
            for tag, place in places.items():
                left, top, right, bottom = astuple(place.box)
                edges = 600 * left, 400 * top, 600 * (right - left), 400 * (bottom - top)
                found[library.names.in_order([photo])[0]][leaf(tag)] = edges
        return found

    with screen(home) as environment, Library.open(folder, "classic") as library:
        other = Digikam(environment, home, folder)
        library.index()
        library.use_programs("digikam")
        library.name_faces([Crop(p.path, Box(0.1, 0.1, 0.3, 0.4)) for p in library.photos()], "Ana")
        library.write_sidecars()
        other.visit()
        other.name_face("Tom", wanted["Tom"])
        library.index()
        yield Figure("digiKam: of 16 faces, wrong there", count_wrong(other.faces()), at_most=0)
        yield Figure("digiKam: of 16 faces, wrong here", count_wrong(ours()), at_most=0)
        yield Figure("digiKam: sidecars out of date", len(library.stale_sidecars()), at_most=0)


def run():
    yield from faces()
    for kind in Darktable, Digikam:
        yield from trips(kind)
        yield from stars(kind)
