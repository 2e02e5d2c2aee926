"""Indexing is incremental, resumable, and never stopped by one file."""

import os
import shutil
import threading

import pytest

from desktop_cbir import FolderError, Library
from tests import judge, pictures
from tests.systems import link


def paths(library):
    return [photo.path for photo in library.photos()]


def test_only_what_changed_is_read_and_nothing_is_written_among_the_photos(library, folder):
    assert library.index().read == 0
    pictures.save(folder / "new.png", seed=50)
    pictures.save(folder / "red/0.jpg", seed=51, size=(50, 40))
    (folder / "red/1.jpg").unlink()
    before, report = judge.digests(folder), library.index()
    assert (report.photos, report.read, report.problems) == (36, 2, {})
    photos = {photo.path: photo for photo in library.photos()}
    assert (photos["red/0.jpg"].width, photos["red/0.jpg"].height) == (50, 40)
    assert "new.png" in photos and "red/1.jpg" not in photos
    assert judge.digests(folder) == before


def test_a_cancelled_run_keeps_its_work_and_the_next_does_the_rest(folder):
    stop, seen = threading.Event(), []

    def watch(progress):
        seen.append(progress)
        if progress.stage == "Indexing" and progress.done == 10:
            stop.set()

    with Library.open(folder) as library:
        first = library.index(progress=watch, cancel=stop)
    assert (first.cancelled, first.read) == (True, 10)
    assert seen[-1].total == 36 and seen[-1].seconds_left > 0
    with Library.open(folder) as library:
        second = library.index()
        assert (second.cancelled, second.read) == (False, 26)
        assert len(library.search(like="red/0.jpg").results(None)) == 36


def test_bad_files_are_listed_with_their_reasons(library, folder):
    (folder / "empty.jpg").touch()
    (folder / "text.png").write_text("not a picture")
    (folder / "cut.jpg").write_bytes((folder / "red/0.jpg").read_bytes()[:-200])
    (folder / "red/1.jpg.xmp").write_text("<broken")
    judge.sidecar(folder / "red/2.jpg.xmp", flat=["x" * 1001])
    problems = library.index().problems
    causes = {"empty.jpg": "empty", "text.png": "not a picture", "cut.jpg": "cut short"}
    causes |= {"red/1.jpg": "1.jpg.xmp", "red/2.jpg": "1,000 characters"}
    assert problems == {p.path: p.problem for p in library.photos() if p.problem}
    assert problems.keys() == causes.keys()
    assert all(cause in problems[path] for path, cause in causes.items())
    pictures.save(folder / "empty.jpg", seed=60)
    (folder / "red/1.jpg.xmp").unlink()
    assert library.index().problems.keys() == {"text.png", "cut.jpg", "red/2.jpg"}


def test_hidden_and_system_files_are_skipped_silently(library, folder):
    before = paths(library)
    for name in (
        "._a.jpg",
        "@eaDir/a.jpg",
        ".cache/a.jpg",
        "Previews.lrdata/a.jpg",
        "Photos Library.photoslibrary/a.jpg",
        "#recycle/a.jpg",
    ):
        pictures.save(folder / name)
    (folder / "notes.txt").write_text("notes")
    if hasattr(os, "mkfifo"):
        os.mkfifo(folder / "pipe.jpg")
    assert library.index().problems == {}
    assert paths(library) == before


def test_each_folder_is_visited_once_whatever_links_to_it(library, folder, tmp_path):
    before = paths(library)
    pictures.save(tmp_path / "elsewhere/a.jpg", seed=70)
    pictures.save(tmp_path / "stranger.jpg", seed=71)
    links = {"red/up": folder, "above": tmp_path, "alias": folder / "red", "loop": folder / "loop"}
    for name, target in (links | {"linked": tmp_path / "elsewhere"}).items():
        link(folder / name, target)
    assert library.index().problems == {}
    assert paths(library) == sorted([*before, "linked/a.jpg"])


def test_an_unreadable_subfolder_is_reported_and_keeps_its_photos(library, monkeypatch):
    def refuse(path, scandir=os.scandir):
        if os.fsdecode(path).endswith("red/"):
            raise PermissionError(13, "Permission denied")
        return scandir(path)

    monkeypatch.setattr(os, "scandir", refuse)
    report = library.index()
    assert report.photos == 36
    assert "Permission denied" in report.problems["red/"]


def test_a_parent_or_a_subfolder_reuses_vectors_and_tags(library, folder):
    library.add_tags({"red/0.jpg": ["a"]})
    for other, name in (folder / "red", "0.jpg"), (folder.parent, "photos/red/0.jpg"):
        with Library.open(other) as opened:
            assert opened.index().read == 0
            assert judge.tags(opened) == {name: {"a"}}


@pytest.mark.parametrize("name", ["missing", "red/0.jpg", "x" * 300])
def test_what_is_not_a_folder_is_refused_by_name(folder, name):
    with pytest.raises(FolderError, match=(folder / name).name):
        Library.open(folder / name)


def test_an_empty_folder_has_no_photos(tmp_path):
    with Library.open(tmp_path) as library:
        report = library.index()
        assert (report.photos, report.offline, library.photos()) == (0, False, [])


def test_a_lost_cache_is_rebuilt_and_the_tags_stay(library, folder, home):
    library.add_tags({"red/0.jpg": ["a"]})
    before = library.search(like="red/0.jpg").results(None)
    library.close()
    shutil.rmtree(home / "cache")
    with Library.open(folder) as again:
        assert again.index().read == 36
        assert judge.tags(again) == {"red/0.jpg": {"a"}}
        assert again.search(like="red/0.jpg").results(None) == before
