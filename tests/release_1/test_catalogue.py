"""All that a person stored with release 1 opens whole. make_fixture.py says what that is."""

import json
import os
import sqlite3
import tarfile
from contextlib import closing
from pathlib import Path

import pytest

from desktop_cbir import Library

FIXTURE = Path(__file__).with_name("fixture.tar.xz")


def unpack(root):
    """Unpack the fixture, and rewrite its paths as if release 1 had made it in `root`."""
    with tarfile.open(FIXTURE) as archive:
        archive.extraction_filter = getattr(tarfile, "data_filter", None)
        archive.extractall(root)
    old, new = b"/tmp/release-1", os.fsencode(root.resolve())
    with closing(sqlite3.connect(root / "home/catalogue.sqlite")) as stored, stored:
        stored.create_function("moved", 1, lambda path: path.replace(old, new))
        longer = len(new) - len(old)
        stored.execute(
            f"UPDATE photos SET path = moved(path), folder_length = folder_length + {longer}"
        )
        stored.execute("UPDATE searches SET folder = moved(folder)")
        stored.execute("UPDATE settings SET name = moved(name)")
    return root


@pytest.fixture
def old(home):
    return unpack(home.parent)


def said_by(library):
    def listed(search):
        calls = search.results(None), search.matches(), search.new_matches()
        return [[match.path for match in matches] for matches in calls]

    return {
        "photos": [[p.path, p.width, p.height, p.tags, p.problem] for p in library.photos()],
        "tags": library.tags(),
        "searches": {n: listed(library.open_search(n)) for n in library.saved_searches()},
    }


def expected(old, name):
    return json.loads((old / "expected.json").read_text())[name]


@pytest.mark.parametrize("name", ["photos", "drive"])
def test_tags_and_searches_are_as_they_were_and_no_photo_is_read_again(old, name):
    with Library.open(old / name) as library:
        assert said_by(library) == expected(old, name)
        report = library.index()
        assert (report.read, report.offline) == (0, name == "drive")
        assert said_by(library) == expected(old, name)


def test_what_was_away_comes_back_with_its_tags(old):
    (old / "drive").rmdir()
    (old / "unplugged").rename(old / "drive")
    (old / "deleted.jpg").rename(old / "photos/returned.jpg")
    with Library.open(old / "drive") as drive, Library.open(old / "photos") as photos:
        assert drive.index().read == photos.index().read == 0
        assert said_by(drive) == expected(old, "drive")
        assert photos.tags()["Comes back"] == 1


def test_removed_and_rejected_tags_stay_away_and_imported_ones_follow_their_sidecar(old):
    sidecar = old / "photos/green/0.xmp"
    sidecar.write_text(sidecar.read_text().replace("Lawn", "Meadow"))
    with Library.open(old / "photos") as library:
        library.index()
        tags = {photo.path: photo.tags for photo in library.photos()}
        assert tags["green/0.jpg"] == ["Meadow", "Places|Garden"]
        offered = library.suggest(["red/3.jpg", "red/9.jpg", "red/10.jpg"], top=99)
        assert [p for p in offered if "Colours|red" in [s.tag for s in offered[p]]] == [
            "red/10.jpg"
        ]
