"""No kill, full disk, second process or upgrade loses the user's work."""

import os
import shutil
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import pytest

from desktop_cbir import CatalogueError, CbirError, Library
from desktop_cbir.base import files, locations
from desktop_cbir.catalogue import formats
from tests import judge
from tests.benchmarks import safety


@contextmanager
def disk_full_after(size):
    resource = pytest.importorskip("resource", reason="Only POSIX can limit the size of files.")
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def sql(file, statement):
    with closing(sqlite3.connect(file)) as database:
        return database.execute(statement).fetchall()


def test_a_kill_in_any_kind_of_work_loses_nothing(library, folder):
    harmless, confirmed, faults = safety.kill_repeatedly(folder, len(safety.PHASES))
    assert (harmless, faults) == (len(safety.PHASES), [])
    assert confirmed


def test_the_check_after_a_kill_notices_damage(library, folder):
    (folder / "red/0.jpg.xmp").write_text("<x:xmpmeta")
    assert len(safety.faults(folder, {("red/0.jpg", "never added")})) == 2


def test_a_200_megapixel_jpeg_is_indexed_in_under_a_gigabyte(tmp_path):
    assert 0 < safety.megabytes_to_index_200_megapixels(tmp_path / "large") < 1000


def test_a_full_disk_refuses_a_change_whole_and_the_library_goes_on(library):
    library.add_tags({"red/0.jpg": ["kept"]})
    everything = {photo.path: ["new"] for photo in library.photos()}
    with (
        disk_full_after(100),
        pytest.raises(CatalogueError, match=r"catalogue\.sqlite.*disk is full"),
    ):
        library.add_tags(everything)
    assert library.tags() == {"kept": 1}
    library.add_tags(everything)
    assert library.tags() == {"kept": 1, "new": 36}


@pytest.mark.parametrize("nameless_files", [True, False])
def test_a_full_disk_leaves_no_half_written_file(library, folder, monkeypatch, nameless_files):
    if not nameless_files:
        monkeypatch.setattr(files, "_open_nameless", lambda _: None)
    judge.sidecar(folder / "red/0.xmp", flat=["theirs"])
    (folder.parent / "tags.json").write_text("the last export")
    library.write_sidecars(["red/0.jpg"])
    library.add_tags({"red/0.jpg": ["a"], "red/1.jpg": ["b"]})
    before = judge.digests(folder.parent)
    with disk_full_after(100):
        assert library.write_sidecars().skipped.keys() == {"red/0.jpg", "red/1.jpg"}
        with pytest.raises(CbirError, match=r"tags\.json"):
            library.export(folder.parent / "tags.json", "json")
    assert judge.digests(folder.parent) == before


def test_commands_that_start_together_on_a_new_catalogue_all_succeed(folder):
    command = [sys.executable, "-m", "desktop_cbir", "tag", folder / "red", "0.jpg", "--add"]
    children = [subprocess.Popen([*command, tag], stdout=subprocess.DEVNULL) for tag in "abc"]
    assert [child.wait() for child in children] == [0, 0, 0]
    with Library.open(folder / "red") as library:
        assert judge.tags(library) == {"0.jpg": {"a", "b", "c"}}
        assert (library.index().photos, len(library.snapshots.current().ids)) == (12, 12)
        assert judge.tags(library) == {"0.jpg": {"a", "b", "c"}}


def test_windows_that_tag_at_once_see_each_other(library, folder):
    def tag(window):
        with Library.open(folder) as other:
            for number in range(10):
                other.add_tags({"red/0.jpg": [f"{window}{number}"]})

    with ThreadPoolExecutor(3) as windows:
        list(windows.map(tag, "abc"))
    assert len(library.tags()) == 30


def test_a_migration_starts_with_a_backup_and_may_hold_a_trigger(
    library, folder, home, monkeypatch
):
    library.add_tags({"red/0.jpg": ["a"]})
    library.close()
    version = len(formats.CATALOGUE)
    step = """CREATE TRIGGER shout AFTER UPDATE ON settings BEGIN  -- one; two
                  SELECT ';'; UPDATE labels SET tag = upper(tag);
              END;
              INSERT INTO settings VALUES ('x', 1); UPDATE settings SET value = 2"""
    monkeypatch.setattr(formats, "CATALOGUE", [*formats.CATALOGUE, step])
    with Library.open(folder) as upgraded:
        assert upgraded.tags() == {"A": 1}
    assert sql(home / f"catalogue.version-{version}.backup", "SELECT tag FROM labels") == [("a",)]


def test_a_migration_that_fails_changes_nothing(library, folder, monkeypatch):
    library.add_tags({"red/0.jpg": ["a"]})
    library.close()
    with monkeypatch.context() as patch, pytest.raises(CatalogueError):
        patch.setattr(formats, "CATALOGUE", [*formats.CATALOGUE, "DELETE FROM labels; NONSENSE;"])
        Library.open(folder)
    with Library.open(folder) as again:
        assert again.tags() == {"a": 1}


@pytest.mark.parametrize("cause", ["newer version", "not a database"])
def test_a_newer_or_damaged_catalogue_is_refused_untouched(library, folder, home, cause):
    library.close()
    if cause == "newer version":
        sql(home / "catalogue.sqlite", "PRAGMA user_version = 999")
    else:
        (home / "catalogue.sqlite").write_bytes(b"damaged " * 1000)
    before = judge.digests(home)
    with pytest.raises(CatalogueError, match=cause):
        Library.open(folder)
    assert judge.digests(home) == before


def test_a_copy_of_the_home_folder_works(library, folder, home, tmp_path, monkeypatch):
    library.add_tags({"red/0.jpg": ["a"]})
    library.close()
    shutil.copytree(home, tmp_path / "copy")
    shutil.rmtree(home)
    monkeypatch.setenv("DESKTOP_CBIR_HOME", str(tmp_path / "copy"))
    with Library.open(folder) as copy:
        assert (copy.index().read, copy.tags()) == (0, {"a": 1})


@pytest.mark.skipif(sys.platform != "linux", reason="Other systems ignore XDG_DATA_HOME.")
def test_the_catalogue_stays_in_the_users_folders_wherever_the_photos_are(
    folder, tmp_path, monkeypatch
):
    monkeypatch.delenv("DESKTOP_CBIR_HOME")
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "local"))
    before = judge.digests(folder)
    Library.open(folder).close()
    assert (tmp_path / "local/desktop-cbir/catalogue.sqlite").exists()
    assert locations.cache_folder().is_relative_to(os.environ["XDG_CACHE_HOME"])
    assert judge.digests(folder) == before
