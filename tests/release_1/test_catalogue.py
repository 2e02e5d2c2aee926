"""All that a person stored with release 1 opens whole. make_fixture.py says what that is."""

import json
import os
import sqlite3
import subprocess
import sys
import tarfile
from contextlib import closing
from pathlib import Path

import pytest
from PIL import Image

from desktop_cbir import CatalogueError, Filter, Library
from desktop_cbir.tagging.vocabulary import current_keywords
from tests import judge
from tests.catalogue.test_safety import disk_full_after
from tests.systems import any_bytes_in_names

FIXTURE = Path(__file__).with_name("fixture.tar.xz")


pytestmark = any_bytes_in_names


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
        return [sorted(match.path for match in matches) for matches in calls]

    return {
        "photos": [[p.path, p.width, p.height, p.tags, p.problem] for p in library.photos()],
        "tags": library.tags(),
        "searches": {n: listed(library.open_search(n)) for n in library.saved_searches()},
    }


def expected(old, name):
    """Return what release 1 said. The order of a search's results is the learner's to improve."""
    said = json.loads((old / "expected.json").read_bytes())[name]
    return said | {"searches": {n: list(map(sorted, each)) for n, each in said["searches"].items()}}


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


def test_settings_filters_crops_and_the_windows_search_come_along(old, dinov2):
    with Library.open(old / "photos") as library:
        assert library.descriptor == "classic"
        assert current_keywords(library._catalogue) == ["Birds|Heron", "Boats"]
        marks = [(mark.path, mark.relevant) for mark in library.current_search().marks()]
        assert marks == [("blue/7.jpg", True), ("red/7.jpg", False)]
        crop, filtered = library.open_search("A crop"), library.open_search("Filtered")
        assert (len(crop.matches()), crop.round, len(crop.marks())) == (5, 1, 2)
        assert {match.path for match in filtered.results()} == {f"red/{n}.jpg" for n in (1, 10, 11)}


def test_a_rename_of_release_1_is_no_rejection_but_a_removal_is(old):
    with Library.open(old / "photos") as library:
        library.add_tags({"green/5.jpg": ["old name"]})
        assert {"green/1.jpg", "green/2.jpg"} <= {each.path for each in library.review("old name")}
        assert "red/3.jpg" not in {each.path for each in library.review("Colours|red")}


def test_a_photo_edited_since_release_1_is_recognised_by_its_thumbnail(old):
    Image.open(old / "photos/red/0.jpg").resize((80, 60)).save(old / "drive/smaller.jpg")
    (old / "photos/red/0.jpg").unlink()
    with Library.open(old / "drive") as library:
        library.index()
        assert library.photos(Filter(name="smaller"))[0].tags == ["Colours|red"]


KILLED = """
import os, sys
from PIL import Image
from desktop_cbir import CatalogueError, Filter, Library
from desktop_cbir.tagging.vocabulary import current_keywords
from tests.catalogue.test_safety import disk_full_after
from desktop_cbir.catalogue.database import Database

def rows(self, sql, *parameters, real=Database.rows):
    if sys.argv[2] in sql:
        os._exit(9)
    return real(self, sql, *parameters)

Database.rows = rows
Library.open(sys.argv[1])
"""


def dump(old):
    with closing(sqlite3.connect(old / "home/catalogue.sqlite")) as stored:
        return stored.execute("PRAGMA user_version").fetchall(), list(stored.iterdump())


@pytest.mark.parametrize("before", ["CREATE TABLE steps", "CREATE TRIGGER", "user_version = "])
def test_a_killed_migration_leaves_the_old_catalogue_whole(old, before):
    whole = dump(old)
    assert subprocess.run([sys.executable, "-c", KILLED, old / "photos", before]).returncode == 9
    assert dump(old) == whole
    with Library.open(old / "photos") as library:
        assert said_by(library) == expected(old, "photos")


@pytest.mark.parametrize("room", [40_000, 100_000])
def test_a_migration_on_a_full_disk_leaves_the_old_catalogue_whole(old, room):
    whole = dump(old)
    with disk_full_after(room), pytest.raises(CatalogueError, match="disk is full"):
        Library.open(old / "photos")
    assert dump(old) == whole
    with Library.open(old / "photos") as library:
        assert said_by(library) == expected(old, "photos")


def test_facts_are_gained_with_no_photo_described_again(old):
    with closing(sqlite3.connect(old / "home/catalogue.sqlite")) as stored, stored:
        photo = old / "photos/red/0.jpg"
        judge.write(photo, "-Model=X-T3", "-XMP:Rating=4")
        now = photo.stat()  # As if release 1 had indexed it with these.
        sql = "UPDATE photos SET size = ?, modified = ? WHERE path = ?"
        stored.execute(sql, [now.st_size, now.st_mtime_ns, os.fsencode(photo.resolve())])
    with Library.open(old / "photos") as library:
        assert library.photos(Filter(camera="X-T3")) == []
        assert library.index().read == 0
        assert [p.path for p in library.photos(Filter(camera="x-t3", rating=4))] == ["red/0.jpg"]
