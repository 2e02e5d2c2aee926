"""Damage to the cache costs only time, and damage to the catalogue only the newest work."""

import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from datetime import datetime, timedelta
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

from desktop_cbir import CatalogueError, CbirError, DamageError, Library, cli
from desktop_cbir.base import locations
from desktop_cbir.descriptors.neural.builds import folder_of
from desktop_cbir.descriptors.profile import profile_of
from tests import judge
from tests.benchmarks.damage import HARMS
from tests.catalogue.test_safety import disk_full_after, sql
from tests.systems import WINDOWS


@pytest.fixture
def ranking(library):
    """The results of a saved search, in a library that has one tag and has been closed."""
    library.add_tags({"red/0.jpg": ["kept"]})
    library.search(like="red/0.jpg").save("reds")
    results = library.open_search("reds").results(None)
    library.close()
    return results


@pytest.mark.parametrize("harm", HARMS)
@pytest.mark.parametrize("file", ["cache.sqlite", "*.vectors"])
@pytest.mark.parametrize("index_first", [True, False])
def test_a_damaged_cache_is_rebuilt(ranking, folder, home, file, harm, index_first):
    HARMS[harm](next((home / "cache").glob(file)))
    Library.open(folder).close()  # Whoever first meets the damage may not be who needs the cache.
    with Library.open(folder) as library:
        assert library.tags() == {"kept": 1}
        if index_first:
            library.index()
        assert library.open_search("reds").results(None) == ranking
        library.index()
        assert len(list((home / "cache").glob("*.vectors"))) == 1
        library.clear_cache(everything=True)


@pytest.mark.skipif(WINDOWS, reason="Windows deletes no file that is open.")
def test_a_cache_that_is_deleted_under_an_open_library_is_rebuilt(library, home):
    before = library.search(like="red/0.jpg").results(None)
    shutil.rmtree(home / "cache")
    assert library.index().read == 36
    assert library.search(like="red/0.jpg").results(None) == before


def test_a_damaged_thumbnail_or_item_is_never_handed_out(library, home):
    [row] = library.browser.rows(library.names.require("red/0.jpg")).values()
    jpeg, outside = (
        library.browser.thumbnail(row.picture),
        shutil.copy(row.path, home / "outside.jpg"),
    )
    before = library.search(like=outside).results(None)
    with closing(sqlite3.connect(home / "cache/cache.sqlite")) as cache, cache:
        cache.execute("UPDATE thumbnails SET jpeg = x'00' WHERE picture = ?", [row.picture])
        cache.execute("UPDATE items SET content = zeroblob(length(content))")
    assert library.search(like=outside).results(None) == before
    assert library.browser.thumbnail(row.picture) is None
    assert library.index().read == 1 and library.browser.thumbnail(row.picture) == jpeg


def test_old_builds_of_a_model_are_removed(library):
    current = folder_of(profile_of("dinov2"))
    old, newer = (current.with_name(current.name[:-1] + build) for build in "19")
    for folder in old, current, newer:
        folder.mkdir(parents=True)
    library.index()
    assert set(locations.models_folder().iterdir()) == {current, newer}


@pytest.mark.parametrize("harm", HARMS)
def test_a_damaged_catalogue_is_kept_and_the_newest_backup_offered(ranking, folder, home, harm):
    HARMS[harm](file := home / "catalogue.sqlite")
    damaged = file.read_bytes() if file.exists() else None
    with pytest.raises(DamageError, match=r"newest good backup is from.*restore") as raised:
        Library.open(folder)
    assert "\n" not in str(raised.value)
    assert cli.run(["restore"]) == 0
    kept = [path.read_bytes() for path in home.glob("catalogue.replaced-*.sqlite")]
    assert kept == [damaged] * (damaged is not None)
    with Library.open(folder) as library:
        assert (library.index().read, library.tags()) == (0, {"kept": 1})
        assert library.open_search("reds").results(None) == ranking


def test_an_emptied_catalogue_without_a_backup_does_not_start_again_silently(ranking, folder, home):
    shutil.rmtree(home / "backups")
    (home / "catalogue.sqlite").write_bytes(b"")
    with pytest.raises(DamageError, match=r"is empty.*no good backup"):
        Library.open(folder)
    (home / "catalogue.sqlite").unlink()
    Library.open(folder).close()


def test_a_backup_copied_over_a_crashed_catalogue_names_the_log(ranking, folder, home, tmp_path):
    Library.backup(tmp_path / "mine.sqlite")
    crash = "l = d.Library.open(sys.argv[1]); l.add_tags({'red/1.jpg': ['x']}); os._exit(0)"
    subprocess.run([sys.executable, "-c", f"import os, sys, desktop_cbir as d; {crash}", folder])
    shutil.copy(tmp_path / "mine.sqlite", home / "catalogue.sqlite")
    with pytest.raises(DamageError, match=r"catalogue\.sqlite-wal"):
        Library.open(folder)
    Library.restore(tmp_path / "mine.sqlite")
    with Library.open(folder) as library:
        assert library.tags() == {"kept": 1}


@pytest.mark.parametrize("harm", [*HARMS, "newer"])
def test_a_bad_backup_is_refused_and_passed_over(ranking, home, tmp_path, harm, capsys):
    good, bad = (Path(Library.backup().path) for _ in range(2))
    if harm == "newer":
        sql(bad, "PRAGMA user_version = 999")
    else:
        HARMS[harm](bad)
    before = judge.digests(home)
    assert cli.run(["restore", str(bad)]) == 1 and judge.digests(home) == before
    assert capsys.readouterr().err.count("\n") == 1
    assert Library.restore().path == str(good)


def test_a_restore_can_be_taken_back_with_the_work_that_a_crash_left(ranking, folder, home):
    crash = "l = d.Library.open(sys.argv[1]); l.add_tags({'red/1.jpg': ['x']}); os._exit(0)"
    subprocess.run([sys.executable, "-c", f"import os, sys, desktop_cbir as d; {crash}", folder])
    Library.restore()
    Library.restore(next(home.glob("catalogue.replaced-*.sqlite")))
    with Library.open(folder) as library:
        assert library.tags() == {"kept": 1, "x": 1}


def test_nothing_is_restored_under_an_open_library(library):
    Library.backup()
    with pytest.raises(CatalogueError, match="in use"):
        Library.restore()


def test_a_backup_replaces_no_other_file(library, folder, home, tmp_path):
    for precious in folder / "red/0.jpg", home / "catalogue.sqlite":
        with pytest.raises(CbirError, match="another name"):
            Library.backup(precious)
    assert Library.backup(tmp_path / "mine").path == Library.backup(tmp_path / "mine").path


def test_a_full_disk_during_a_backup_leaves_the_earlier_ones_whole(library, home):
    Library.backup()
    before = judge.digests(home / "backups")
    with disk_full_after(50_000), pytest.raises(CatalogueError, match="disk is full"):
        Library.backup()
    assert judge.digests(home / "backups") == before


def test_only_a_change_brings_a_backup_and_old_ones_are_thinned(ranking, folder, home):
    before = judge.digests(home / "backups")
    Library.open(folder).close()
    assert judge.digests(home / "backups") == before
    source = max((home / "backups").iterdir())
    for days in range(1, 90):
        name = f"catalogue-{datetime.now() - timedelta(days):%Y-%m-%d-%H%M%S-%f}.sqlite"
        shutil.copy(source, source.with_name(name))
    Library.backup()
    dates = sorted(path.name[10:20] for path in (home / "backups").iterdir())
    assert 4 <= len(dates) <= 5 and len({day[:7] for day in dates}) == 2


def test_on_a_network_share_no_write_ahead_log_is_used(ranking, folder, home, monkeypatch):
    share = SimpleNamespace(mountpoint=str(home.resolve()), fstype="nfs4")
    monkeypatch.setattr(psutil, "disk_partitions", lambda _: [share])
    with Library.open(folder) as library:
        library.add_tags({"red/1.jpg": ["kept"]})
        assert library.open_search("reds").results(None) == ranking
        assert list(home.rglob("*-wal")) == [] and library.tags() == {"kept": 2}


@pytest.mark.skipif(sys.platform != "linux", reason="It names files by their descriptors.")
def test_a_replaced_files_folder_is_synced(library, tmp_path, monkeypatch):
    synced = []
    monkeypatch.setattr("os.fsync", lambda fd: synced.append(Path(f"/proc/self/fd/{fd}").resolve()))
    library.export(tmp_path / "tags.csv")
    assert synced[-1] == tmp_path.resolve()
