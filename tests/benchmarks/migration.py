"""The time to upgrade a catalogue of release 1, with its cache, at 100,000 tagged photos."""

import shutil
import sqlite3
import statistics
from contextlib import closing

from desktop_cbir import Library
from desktop_cbir.catalogue.formats import format_1
from tests.benchmarks.libraries import indexed_crops
from tests.benchmarks.measuring import SCRATCH, Figure, seconds, use_home

_CATALOGUE = """
INSERT INTO photos (id, path, folder_length, name, stack, is_raw, size, modified, sidecars, unread,
                    fingerprint, picture, width, height)
SELECT photos.id, photos.path, length(folders.path), name, stack, role = 3, size, photos.modified,
       sidecars, 0, fingerprint, picture, width, height
FROM new.photos JOIN new.folders ON folders.id = folder WHERE state = 0;
INSERT INTO labels SELECT id, 'Birds|Heron', 'typed' FROM photos;
INSERT INTO labels SELECT id, 'Trip ' || (id / 500), 'typed' FROM photos;
"""
_CACHE = """
INSERT INTO thumbnails SELECT * FROM new.thumbnails;
INSERT INTO vector_files SELECT descriptor, file, length, count FROM new.vector_files;
INSERT INTO slots SELECT descriptor, picture, start FROM new.bags;
"""


def in_format_1(source, home):
    """Write an indexed home folder's content as release 1 stored it, with two tags a photo."""
    shutil.rmtree(home, ignore_errors=True)
    (home / "cache").mkdir(parents=True)
    for name, script in [
        ("catalogue.sqlite", format_1.CATALOGUE + _CATALOGUE),
        ("cache/cache.sqlite", format_1.CACHE + _CACHE),
    ]:
        with closing(sqlite3.connect(home / name)) as old:
            old.executescript("PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL")
            old.execute("ATTACH ? AS new", [str(source / name)])
            old.executescript(f"{script} PRAGMA main.user_version = 1")
    for file in source.glob("cache/*.vectors"):
        shutil.copy(file, home / "cache")


def run():
    folder, upgrades, exports = indexed_crops(100_000), [], []
    for _ in range(3):
        in_format_1(SCRATCH / "home-100000", home := use_home("format-1"))
        opened = []
        upgrades.append(seconds(lambda opened=opened: opened.append(Library.open(folder)), 1))
        with opened[0] as library:
            exports.append(seconds(lambda: library.export(SCRATCH / "tags.csv"), 1))
    upgrade, export = statistics.median(upgrades), statistics.median(exports)
    detail = f"{upgrade:.2f} against {export:.2f} s"
    yield Figure("Upgrading 100,000 over exporting them to CSV", upgrade / export, None, 5, detail)
    with Library.open(folder) as library:
        assert library.tags()["Birds|Heron"] == 100_000
        yield Figure("Photos described again after it", library.index().read, at_most=0)
    shutil.rmtree(home)
