"""A file is known by all that it holds, and one that has two paths is one photo."""

import os
import shutil

import numpy as np
import pytest
from PIL import Image

from desktop_cbir import InputError, Library
from desktop_cbir.descriptors import sketch
from tests import clips, judge, pictures, signs
from tests.indexing.scenery import save, scene
from tests.systems import WINDOWS, link

pytestmark = pytest.mark.usefixtures("no_workers")


def tags(library):
    library.index()
    return judge.tags(library)


def save_pages(path, first, seeds, size=(128, 96)):
    pages = [scene(seed, size) for seed in seeds]
    first.resize(size).save(path, save_all=True, append_images=pages, lossless=True)


@pytest.mark.parametrize("is_replaced", [False, True])
@pytest.mark.parametrize("ending", ["gif", "tif", "webp", "mp4"])
def test_a_file_that_only_starts_like_a_tagged_one_gets_no_tag(own, indexed, ending, is_replaced):
    def make(name, number):
        first = Image.new("RGB", (128, 96)) if ending == "gif" else scene(9)
        if ending == "mp4":
            clips.save(own / name, [(first, 1)], tone=440 * number)
        else:
            save_pages(own / name, first, [number])

    make(old := f"old.{ending}", 1)
    (library := indexed(videos=True)).add_tags({old: ["Mine"]})
    make(f"new.{ending}", 2)
    shutil.copy(own / old, own / f"copy.{ending}") if not is_replaced else (own / old).unlink()
    assert tags(library).keys() == (set() if is_replaced else {old, f"copy.{ending}"})


def test_tags_follow_an_animation_that_was_made_smaller(own, indexed):
    save_pages(own / "a.gif", Image.new("RGB", (8, 6)), [1, 2, 3])
    (library := indexed()).add_tags({"a.gif": ["Mine"]})
    (own / "a.gif").unlink()
    save_pages(own / "b.gif", Image.new("RGB", (8, 6)), [1, 2, 3], (96, 72))
    assert tags(library) == {"b.gif": {"Mine"}}


@pytest.mark.parametrize("name", ["scan.tif", "edited.tif"])
def test_an_edit_between_the_samples_of_a_large_file_is_read(own, indexed, name):
    (photo := scene(1, (1200, 900))).save(own / "scan.tif")
    before = os.stat(shutil.copy2(own / "scan.tif", own / "backup.tif"))
    (library := indexed()).add_tags({"scan.tif": ["Mine"]})
    photo.paste("white", (500, 40, 700, 60))
    (own / "scan.tif").unlink()
    photo.save(own / name)
    os.utime(own / name, ns=(before.st_atime_ns, before.st_mtime_ns + WINDOWS * 10**9))
    assert library.index().read == 1 and library.duplicates() == []
    assert judge.tags(library)[name] == {"Mine"}


def test_a_renamed_folder_is_followed_without_opening_a_file(own, indexed, monkeypatch):
    pictures.save(own / "old/a.jpg")
    (library := indexed()).add_tags({"old/a.jpg": ["Mine"]})
    (own / "old").rename(own / "new")
    monkeypatch.delattr("desktop_cbir.media.formats.fingerprint")
    assert tags(library) == {"new/a.jpg": {"Mine"}}


def frame(number):
    (pixels := np.array(scene(7, (320, 240))))[100:124, 40 + 30 * number : 64 + 30 * number] = 255
    return Image.fromarray(pixels)


def test_a_new_frame_of_an_undated_burst_does_not_take_a_deleted_frames_tags(own, indexed):
    for number in range(3):
        save(frame(number), own / f"{number}.jpg")
    (library := indexed()).add_tags({"1.jpg": ["Deleted"], "2.jpg": ["Edited"]})
    save(frame(5), own / "1.jpg")
    save(frame(2).resize((240, 180)), own / "2.jpg")
    assert tags(library) == {"2.jpg": {"Edited"}}
    assert [(each.tags, each.candidates) for each in library.missing_photos()] == [
        (["Deleted"], ["1.jpg"])
    ]


@pytest.mark.parametrize(("seed", "follows"), [(1, True), (2, False)])
def test_another_page_with_one_letterhead_is_no_edit_of_a_deleted_one(own, indexed, seed, follows):
    def letter(number):
        (page := signs.page(number)).paste("navy", (60, 10, 790, 70))
        return page

    letter(1).save(own / "january.png"), pictures.save(own / "stays.jpg")
    (library := indexed()).add_tags({"january.png": ["Paid"]})
    (own / "january.png").unlink()
    letter(seed).crop((20, 0, 850, 1060)).resize((600, 766)).save(own / "new.jpg")
    assert tags(library) == ({"new.jpg": {"Paid"}} if follows else {})


def test_recognising_alike_photos_takes_a_few_comparisons_for_each(own, indexed, monkeypatch):
    dated = Image.Exif()
    dated[0x8769] = {0x9003: "2020:01:01 12:00:00"}
    for number in range(40):
        frame(number // 5).rotate(number % 5 / 4).save(own / f"{number}.jpg", exif=dated)
    library = indexed()
    for path in list(own.iterdir()):
        Image.open(path).save(own / f"new {path.name}", quality=60, exif=dated)
        path.unlink()
    compared = []
    monkeypatch.setattr(
        "desktop_cbir.indexing.lookalikes.likeness",
        lambda *pair: compared.append(pair) or sketch.likeness(*pair),
    )
    library.index()
    assert 40 <= len(compared) <= 40 * 8


@pytest.mark.parametrize("kind", ["folder", "file", "hard"])
def test_a_file_with_two_paths_is_one_photo_with_one_set_of_tags(tmp_path, kind):
    root = tmp_path.resolve()
    real, other = pictures.save(root / "two/a.jpg"), root / "one/linked/a.jpg"
    pictures.save(root / "one/own.jpg", seed=1)
    if kind == "folder":
        link(other.parent, real.parent)
    else:
        other.parent.mkdir()
        link(other, real) if kind == "file" else os.link(real, other)
    with Library.open_all("classic") as whole, Library.open(root / "one") as one:
        for name in "one", "two":
            whole.add_folder(root / name)
        assert whole.index().photos == 2
        assert whole.duplicates() == whole.duplicate_groups() == whole.identical_copies() == []
        with pytest.raises(InputError, match="one file"):
            whole.trash_duplicates(other, real)
        whole.add_tags({real: ["Kept", "Removed"]})
        one.remove_tags({"linked/a.jpg": ["Removed"]})
        assert whole.tags() == one.tags() == {"Kept": 1}
        shutil.rmtree(root / "one/linked") if kind != "folder" else other.parent.unlink()
        assert tags(whole) == {real.as_posix(): {"Kept"}} and whole.missing_photos() == []


def test_a_copy_that_becomes_a_link_gives_its_tags_to_the_one_photo(own, indexed):
    shutil.copy(pictures.save(own / "b.jpg"), own / "a.jpg")
    (library := indexed()).add_tags({"a.jpg": ["One"], "b.jpg": ["Other"]})
    (own / "a.jpg").unlink()
    link(own / "a.jpg", "b.jpg")
    assert tags(library) == {"b.jpg": {"One", "Other"}}


def copy_and_delete(old, new):
    shutil.copytree(old, new, copy_function=shutil.copyfile)
    shutil.rmtree(old)


@pytest.mark.parametrize("was_indexed", [True, False])
@pytest.mark.parametrize(
    ("move", "old", "new", "now"),
    [
        (os.rename, "a", "b", "b/private"),
        (os.rename, "a/private", "a/secret", "a/secret"),
        (os.rename, "a/private", "c/elsewhere", "c/elsewhere"),
        (copy_and_delete, "a", "b", "b/private"),
    ],
)
def test_an_excluded_folder_stays_out_wherever_it_goes(
    own, indexed, move, old, new, now, was_indexed
):
    pictures.save(own / "c/public.jpg")
    pictures.save(own / "a/private/deep/1.jpg", seed=1)
    with Library.open(own, "classic") as library:
        if was_indexed:
            library.index()
            library.add_tags({"a/private/deep/1.jpg": ["Secret"]})
        library.exclude_folder("a/private")
        move(own / old, own / new)
        pictures.save(own / "d/private/new.jpg", seed=2)
        for _ in range(2):
            assert library.index().photos == 2 and now in library.excluded_folders()
        assert library.missing_photos() == []
        assert move is copy_and_delete or list(library.excluded_folders()) == [now]
        library.exclude_folder(now, False)
        assert tags(library) == ({f"{now}/deep/1.jpg": {"Secret"}} if was_indexed else {})
        assert len(library.photos()) == 3


def test_an_excluded_folder_stays_out_when_the_library_itself_is_renamed(own, indexed):
    pictures.save(own / "public.jpg"), pictures.save(own / "private/1.jpg", seed=1)
    indexed().exclude_folder("private")
    pictures.save(own / "private/1.jpg", seed=1, quality=40)
    with Library.open(own.rename(own.with_name("renamed"))) as library:
        assert library.index().photos == 1 and list(library.excluded_folders()) == ["private"]


def test_photos_that_are_taken_out_of_an_excluded_folder_show(own, indexed):
    pictures.save(own / "public.jpg"), pictures.save(own / "private/1.jpg", seed=1)
    (library := indexed()).exclude_folder("private")
    (own / "shown").mkdir()
    (own / "private/1.jpg").rename(own / "shown/1.jpg")
    assert library.index().photos == 2
