"""All that a person stored with release 2 opens whole. make_fixture.py says what that is."""

import json
import os
import shutil
import sqlite3
import subprocess
import sys
import tarfile
from contextlib import closing
from pathlib import Path

import pytest

from desktop_cbir import Library
from desktop_cbir.catalogue.labels import IMPORTED, REMOVED
from tests import clips, judge, pictures
from tests.media.test_sources import in_step
from tests.release_1.test_catalogue import KILLED, dump
from tests.release_2.make_fixture import said_by


@pytest.fixture
def old(home):
    """The fixture, with its paths rewritten as if release 2 had made it here."""
    with tarfile.open(Path(__file__).with_name("fixture.tar.xz")) as archive:
        archive.extraction_filter = getattr(tarfile, "data_filter", None)
        archive.extractall(root := home.parent.resolve())
    with closing(sqlite3.connect(home / "catalogue.sqlite")) as stored, stored:
        assert stored.execute("PRAGMA user_version").fetchall() == [(2,)]
        here = os.fsencode(root.as_posix())
        stored.create_function("moved", 1, lambda path: path.replace(b"/tmp/release-2", here))
        for table in "photos", "folders":
            stored.execute(f"UPDATE {table} SET path = moved(path)")
    return root


def opened(old):
    return Library.open(old / "photos", stacked=True, videos=True)


def expected(old):
    return json.loads((old / "expected.json").read_bytes())


def test_everything_is_as_it_was_and_no_photo_is_described_again(old):
    with opened(old) as library:
        assert said_by(library) == expected(old)
        report = library.index()
        assert report.read == 0 and list(report.problems) == ["green/1.jpg"]
        assert said_by(library) == expected(old)


def test_what_changed_between_the_two_releases_is_followed(old):
    photos = old / "photos"
    for one, other in ("blue/1", "blue/new"), ("blue/0", "blue/1"):
        (photos / f"{one}.jpg").rename(photos / f"{other}.jpg")
    (photos / "private").rename(photos / "secret")
    (photos / "scan.tif").rename(photos / "renamed.tif")
    shutil.copyfile(photos / "film.mp4", photos / "copy.mp4")
    with opened(old) as library:
        report, tags = library.index(), judge.tags(library)
        assert report.read == 1 and "blue/1.jpg" in report.problems
        assert (tags["blue/1.jpg"], tags["blue/new.jpg"]) == ({"Zero"}, {"One"})
        assert (tags["renamed.tif"], tags["copy.mp4"]) == ({"Scan"}, {"Film"})
        assert "secret" in library.excluded_folders() and "Secret" not in library.tags()


def test_a_large_file_that_was_copied_away_without_its_date_keeps_its_tags(old):
    shutil.copyfile(old / "photos/scan.tif", old / "photos/copied.tif")
    (old / "photos/scan.tif").unlink()
    with opened(old) as library:
        library.index()
        assert judge.tags(library)["copied.tif"] == {"Scan"}


@pytest.mark.parametrize("before", ["CREATE TABLE aliases", "DROP COLUMN"])
def test_a_killed_migration_leaves_the_old_catalogue_whole(old, before):
    whole = dump(old)
    assert subprocess.run([sys.executable, "-c", KILLED, old / "photos", before]).returncode == 9
    assert dump(old) == whole
    with opened(old) as library:
        assert said_by(library) == expected(old)


def test_facts_are_read_again_with_no_tag_lost_and_none_brought_back(old, home):
    """The rows are set as release 2 stored such files."""
    photos, fields = old / "photos", ("XMP:Subject", "XMP-microsoft:LastKeywordXMP")
    for name in "kept", "removed":
        path = pictures.save(photos / f"{name}.jpg", seed=len(name) + 30)
        judge.write(path, *(f"-{field}=Animals/Goat" for field in fields))
    judge.write(path := in_step(photos / "iptc.jpg", 40), "-Keywords-=Gone", "-Keywords+=Newer")
    clips.save(photos / "mirrored.mp4", [(pictures.picture(seed=41), 1)], matrix=(-1, 0, 0, 1))
    with opened(old) as library:
        library.index()
        before = judge.tags(library)
    stored = {
        "kept.jpg": {"Animals/Goat": IMPORTED},
        "removed.jpg": {"Animals/Goat": REMOVED},
        path.name: {"Old": IMPORTED, "Gone": IMPORTED},
    }
    with closing(sqlite3.connect(home / "catalogue.sqlite")) as catalogue, catalogue:
        catalogue.execute("UPDATE photos SET stages = json_set(stages, '$.facts', 3)")
        for name, labels in stored.items():
            sql = "UPDATE photos SET file_keywords = ? WHERE name = ? RETURNING id"
            [(photo,)] = catalogue.execute(sql, [json.dumps([[*labels], []]), name])
            catalogue.execute("DELETE FROM labels WHERE photo = ?", [photo])
            sql = "INSERT INTO labels (photo, tag, state) VALUES (?, ?, ?)"
            catalogue.executemany(sql, [(photo, *label) for label in labels.items()])
    with opened(old) as library:
        assert library.index().read == 1
        del before["removed.jpg"]
        assert judge.tags(library) == before | {path.name: {"Old", "Gone", "Newer"}}


def test_a_saved_search_keeps_its_meaning_where_its_words_now_read_otherwise(old, home):
    with closing(sqlite3.connect(home / "catalogue.sqlite")) as stored, stored:
        stored.execute("UPDATE searches SET text = 'Film Scan' WHERE name NOT NULL")
        stored.executescript("DELETE FROM marks; DELETE FROM examples")
    with opened(old) as library:
        matches = {match.path for match in library.open_search("With boxes").matches()}
        assert matches >= {"film.mp4", "scan.tif"}
