"""What Windows and macOS do differently, as far as it can be staged on any system."""

import os
import shutil
from pathlib import PureWindowsPath
from types import SimpleNamespace

import psutil
import pytest

from desktop_cbir import Library
from desktop_cbir.base import files
from desktop_cbir.base.mounts import is_only_in_cloud
from desktop_cbir.catalogue.database import uri
from desktop_cbir.catalogue.files import stamp_of
from desktop_cbir.export import checking
from desktop_cbir.indexing import scan, walk
from desktop_cbir.media import sidecars
from tests import judge, pictures
from tests.systems import WINDOWS

on_windows = pytest.mark.skipif(not WINDOWS, reason="Only Windows behaves so.")


def test_placeholders_are_told_by_their_attributes():
    assert is_only_in_cloud(SimpleNamespace(st_file_attributes=0x400020))
    assert is_only_in_cloud(SimpleNamespace(st_flags=0x40000000))
    assert not is_only_in_cloud(SimpleNamespace(st_file_attributes=0x80420))  # Kept on the device.


def test_a_placeholder_is_never_opened_and_keeps_its_tags(library, folder, monkeypatch):
    library.add_tags({"red/0.jpg": ["Boat"]})
    (folder / "red/new.jpg").write_bytes(b"?")
    sizes = {1, (folder / "red/0.jpg").stat().st_size}
    with monkeypatch.context() as patch:
        patch.setattr(walk, "is_only_in_cloud", lambda status: status.st_size in sizes)
        report = library.index()
    assert report.read == 0 and "Only in the cloud" in report.problems["red/"]
    assert "red/new.jpg" not in report.problems and library.missing_photos() == []
    library.index()
    assert judge.tags(library) == {"red/0.jpg": {"Boat"}}


def test_a_sidecar_that_is_only_in_the_cloud_is_never_opened(own, indexed, monkeypatch, no_workers):
    pictures.save(own / "a.jpg")
    judge.sidecar(own / "a.jpg.xmp", ["Boat"])
    (own / "a.jpg.json").write_text('{"description": "At sea"}')
    with monkeypatch.context() as patch:
        for module in files, sidecars:
            patch.setattr(module, "is_only_in_cloud", lambda status: True)
        [photo] = (library := indexed()).photos()
    assert (photo.tags, photo.caption) == ([], None) and "only in the cloud" in photo.problem
    library.index()
    assert [(photo.tags, photo.caption) for photo in library.photos()] == [(["Boat"], "At sea")]


def test_a_junction_counts_as_a_link():
    status = SimpleNamespace(st_reparse_tag=0xA0000003)
    assert walk._is_link(SimpleNamespace(stat=lambda **_: status, is_symlink=lambda: False))


def test_an_added_folder_is_found_under_another_drive_letter(tmp_path, monkeypatch):
    old, new = tmp_path / "E", tmp_path / "F"
    for seed in range(3):
        pictures.save(old / "Photos" / f"{seed}.jpg", seed=seed)
    monkeypatch.setattr(scan, "mount_point", lambda folder: os.fsencode(old))
    with Library.open_all("classic") as library:
        library.add_folder(old / "Photos")
        library.exclude_folder(pictures.save(old / "Photos" / "Private" / "a.jpg", seed=9).parent)
        library.index()
        library.add_tags({old / "Photos" / "1.jpg": ["Boat"]})
    shutil.move(old, new)
    pictures.save(tmp_path / "D" / "Photos" / "1.jpg", "blue")
    drives = [SimpleNamespace(mountpoint=str(tmp_path / d), fstype="") for d in "DF"]
    monkeypatch.setattr(psutil, "disk_partitions", lambda all=False: drives)
    with Library.open_all() as library:
        library.index()
        assert [each.path for each in library.folders()] == [(new / "Photos").as_posix()]
        assert len(library.photos()) == 3
        assert judge.tags(library) == {(new / "Photos" / "1.jpg").as_posix(): {"Boat"}}


def test_files_of_one_size_and_date_that_swap_names_are_noticed_without_a_time_of_change(
    own, indexed, monkeypatch, no_workers
):
    for module in walk, checking:
        monkeypatch.setattr(module, "stamp_of", lambda status: stamp_of(status)._replace(changed=1))
    for seed in range(2):
        os.utime(pictures.save(own / f"{seed}.bmp", seed=seed), (10**9, 10**9))
    (library := indexed()).add_tags({"0.bmp": ["Boat"]})
    for old, new in ("0", "x"), ("1", "0"), ("x", "1"):
        (own / f"{old}.bmp").rename(own / f"{new}.bmp")
    assert list(library.write_sidecars().skipped) == ["0.bmp"]
    library.index()
    assert judge.tags(library) == {"1.bmp": {"Boat"}}


def test_a_catalogue_on_a_share_has_an_address_that_sqlite_takes():
    share = SimpleNamespace(absolute=lambda: PureWindowsPath(r"\\nas\home\a b.sqlite"))
    assert uri(share, "mode=ro") == "file:////nas/home/a%20b.sqlite?mode=ro"


def test_clearing_the_cache_with_a_search_open_removes_the_vectors(library, home):
    search, before = library.search(like="red/0.jpg"), set(home.rglob("*.vectors"))
    library.clear_cache(everything=True)
    assert before and before.isdisjoint(home.rglob("*.vectors"))
    library.index()
    assert search.results(1)[0].path.startswith("red")


def test_a_photo_is_found_in_any_letter_case_that_its_drive_takes(library, folder):
    if not (folder / "RED" / "0.JPG").exists():
        pytest.skip("This drive tells letter cases apart.")
    library.add_tags({os.path.join("RED", "0.JPG"): ["Boat"]})
    assert judge.tags(library) == {"red/0.jpg": {"Boat"}}


@on_windows
def test_a_sidecar_that_another_program_holds_open_is_skipped_with_that_cause(library, folder):
    library.add_tags({"red/0.jpg": ["Boat"], "red/1.jpg": ["Boat"]})
    with judge.sidecar(folder / "red/0.jpg.xmp").open():
        report = library.write_sidecars()
    assert report.skipped == {"red/0.jpg": "Another program has the file open."}
    assert report.written == ["red/1.jpg.xmp"]
