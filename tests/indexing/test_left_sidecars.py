"""A sidecar that belongs to another photo is reported, and nothing in it is imported."""

import shutil
import time

import pytest
from PIL import Image

from desktop_cbir import cli
from tests import judge, pictures
from tests.indexing.scenery import save, scene
from tests.systems import WINDOWS

pytestmark = pytest.mark.usefixtures("no_workers")

SHIFTED = {f"{number + 1}.jpg": {f"t{number}"} for number in range(4)}


@pytest.fixture
def album(own, indexed):
    for number in range(4):
        save(scene(number), own / f"{number}.jpg")
    (library := indexed()).add_tags({f"{number}.jpg": [f"t{number}"] for number in range(4)})
    return library


def renumber(folder, ending="jpg"):
    for number in reversed(range(4)):
        (folder / f"{number}.{ending}").rename(folder / f"{number + 1}.{ending}")


def add_keywords(folder):
    for number in range(4):
        judge.sidecar(folder / f"{number}.jpg.xmp", [f"t{number}", f"new {number}"])


@pytest.mark.parametrize("writer", ["this program", "another since", "only another"])
def test_sidecars_that_stay_while_photos_are_renumbered_are_problems(album, own, writer):
    if writer != "only another":
        album.write_sidecars()
    elif WINDOWS:
        pytest.skip("Windows keeps no time of change, which alone tells here.")
    if writer != "this program":
        add_keywords(own)
        time.sleep(0.05)  # The file system's clock must move on.
    renumber(own)
    for _ in range(2):
        problems = album.index().problems
        assert judge.tags(album) == SHIFTED and problems.keys() == {"1.jpg", "2.jpg", "3.jpg"}
        assert "another photo" in problems["1.jpg"]
    before = judge.digests(own)
    assert album.write_sidecars().skipped.keys() == problems.keys()
    assert judge.digests(own).items() > before.items()
    (own / "4.jpg.xmp").unlink()
    renumber(own, "jpg.xmp")
    assert album.index().problems == {}
    assert all(judge.tags(album)[path] >= tags for path, tags in SHIFTED.items())


@pytest.mark.parametrize("is_changed", [False, True])
def test_sidecars_that_are_renumbered_with_their_photos_are_read(album, own, is_changed):
    album.write_sidecars()
    add_keywords(own) if is_changed else None
    time.sleep(0.05)
    renumber(own, "jpg.xmp"), renumber(own)
    assert album.index().problems == {}
    assert judge.tags(album)["2.jpg"] == {"t1", *["new 1"] * is_changed}


@pytest.mark.parametrize("scan_first", [True, False])
def test_sidecars_that_are_renumbered_without_their_photos_are_not(album, own, scan_first):
    album.write_sidecars()
    before = judge.tags(album)
    renumber(own, "jpg.xmp")
    assert not scan_first or len(album.index().problems) == 3
    assert len(album.write_sidecars().skipped) == 3 and judge.tags(album) == before


def test_a_neighbours_rating_turn_and_caption_do_not_arrive_either(album, own):
    for number in range(4):
        judge.write(own / f"{number}.jpg.xmp", f"-Rating={number + 1}", "-XMP:Orientation#=6")
        (own / f"{number}.jpg.json").write_text(f'{{"description": "Number {number}"}}')
    album.index()
    renumber(own)
    album.index()
    judge.write(own / "1.jpg.xmp", "-Label=Red")
    album.index()
    assert {(p.rating, p.caption, p.width) for p in album.photos()} == {(None, None, 128)}


def test_a_photo_that_is_saved_again_together_with_its_sidecar_keeps_it(album, own):
    album.write_sidecars()
    save(Image.open(own / "0.jpg").resize((100, 75)), own / "0.jpg")
    add_keywords(own)
    assert album.index().problems == {}
    assert (judge.tags(album)["0.jpg"], album.photos()[0].rating) == ({"t0", "new 0"}, 4)


@pytest.mark.parametrize("is_moved", [False, True])
def test_a_foreign_sidecar_stays_so_in_a_copy_of_its_folder(album, own, is_moved):
    album.write_sidecars()
    renumber(own)
    album.index()
    shutil.copytree(own, own.parent / "copy", copy_function=shutil.copyfile)
    for path in list(own.iterdir()) * is_moved:
        path.unlink()
    (own.parent / "copy").rename(own / "copy")
    assert "copy/1.jpg" in album.index().problems
    assert judge.tags(album)["copy/1.jpg"] == {"t0"}


def test_a_refused_sidecar_is_not_read_for_the_next_photo_of_that_name(album, own):
    album.write_sidecars()
    renumber(own)
    album.index()
    shutil.copytree(own, own.parent / "copy", copy_function=shutil.copyfile)
    (own.parent / "copy").rename(own / "copy")
    album.index()
    save(scene(50), own / "copy/1.jpg")
    assert "copy/1.jpg" in album.index().problems and "copy/1.jpg" not in judge.tags(album)


def test_new_sidecars_that_were_renamed_long_before_their_photos_are_read(album, own):
    for number in range(4):
        judge.sidecar(own / f"{number}.jpg.xmp", [f"new {number}"])
    renumber(own, "jpg.xmp")
    time.sleep(0.05)
    renumber(own)
    assert album.index().problems == {} and judge.tags(album)["2.jpg"] == {"t1", "new 1"}


def test_the_user_can_accept_a_sidecar_that_seemed_foreign(album, own):
    album.write_sidecars("0.jpg")
    (own / "0.jpg.xmp").rename(own / "1.jpg.xmp")
    assert list(album.index().problems) == ["1.jpg"]
    assert cli.run(["attach", str(own), "--sidecar-of", "1.jpg"]) == 0
    assert album.index().problems == {} and judge.tags(album)["1.jpg"] == {"t0", "t1"}


def test_a_jpeg_inherits_the_sidecar_of_its_deleted_raw_file(album, own):
    pictures.save_raw(own / "0.nef")
    judge.sidecar(own / "0.xmp", ["Anna"])
    album.index()
    (own / "0.nef").unlink()
    assert album.index().problems == {} and judge.tags(album)["0.jpg"] == {"t0", "Anna"}


def test_a_name_is_free_again_once_its_photo_and_sidecar_have_gone(album, own):
    album.write_sidecars()
    (own / "0.jpg").unlink(), (own / "0.jpg.xmp").unlink()
    album.index()
    save(scene(50), own / "0.jpg")
    judge.sidecar(own / "0.jpg.xmp", ["t0"])
    assert album.index().problems == {} and judge.tags(album)["0.jpg"] == {"t0"}


def test_the_tags_of_a_sidecar_that_was_left_behind_outlast_a_new_one(album, own):
    judge.sidecar(own / "0.jpg.xmp", ["Imported"])
    album.index()
    (own / "0.jpg").rename(own / "moved.jpg")
    judge.sidecar(own / "moved.jpg.xmp", ["New"])
    album.index()
    assert judge.tags(album)["moved.jpg"] == {"t0", "Imported", "New"}
