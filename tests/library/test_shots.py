"""Which files are one shot, and which are copies of one picture."""

import shutil

import pytest
from PIL import Image

from desktop_cbir import DuplicateGroup, InputError
from desktop_cbir.media.samples import shipped_photos
from tests import clips, judge, pictures, signs

NOON = "2016:02:10 12:00:00"


def test_files_of_one_name_stack_unless_their_dates_disagree(own, indexed):
    shots = [
        ["a.JPG", "a.DNG"],
        ["b.dng.jpg", "b.dng"],
        ["IMG_E0001.JPG", "IMG_0001.JPG"],
        ["JPG/c.jpg", "RAW/c.dng"],
        ["PXL_1.RAW-01.MP.COVER.jpg", "PXL_1.RAW-02.ORIGINAL.dng"],
    ]
    for seed, name in enumerate(name for shot in shots for name in shot):
        save = pictures.save_raw if name.lower().endswith("dng") else pictures.save_with
        save(own / name, seed=seed, taken=NOON)
    for seed, later in (20, "2022:08:30 18:00:00"), (21, "2016:02:10 13:00:00"):
        pictures.save_with(own / f"{seed}.jpg", seed, NOON)
        pictures.save_raw(own / f"{seed}.dng", seed=seed, taken=later)
    pictures.save(own / "undated.jpg", seed=30), pictures.save(own / "undated.png", seed=31)
    library = indexed(stacked=True)
    assert library.stacks() == sorted(shots)
    assert library.add_tags({"20.jpg": ["x"]}) == 1 and library.add_tags({"a.JPG": ["x"]}) == 2


def test_a_live_photos_clip_stacks_with_its_still_but_a_film_of_that_name_does_not(own, indexed):
    for seed, (seconds, utc) in enumerate(
        [(2, "2016-02-10T07:00:01Z"), (9, "2016-02-10T12:00:00Z"), (2, "2019-02-10T12:00:00Z")]
    ):
        pictures.save_with(own / f"{seed}.jpg", seed, NOON)
        shots = [(pictures.picture(seed=seed), seconds)]
        clips.save(own / f"{seed}.MOV", shots, tags={"creation_time": utc})
    library = indexed(videos=True, stacked=True)
    assert library.stacks() == [["0.jpg", "0.MOV"]] and library.duplicates() == []
    assert "0.MOV" not in [photo.path for photo in library.photos()]


def test_copies_are_duplicates_but_different_pages_and_screens_are_not(own, indexed):
    photo = shipped_photos()["chelsea"]
    photo.save(own / "cat.png")
    photo.resize((225, 150)).save(own / "cat small.jpg", quality=50)
    photo.transpose(Image.Transpose.ROTATE_90).save(own / "cat turned.jpg")
    for seed in range(1, 5):
        signs.page(seed).save(own / f"page {seed}.png")
        signs.screenshot(seed, changed=1).save(own / f"screen {seed}.png")
    signs.page(1).resize((425, 550)).save(own / "page small.jpg")
    groups = [["cat small.jpg", "cat turned.jpg", "cat.png"], ["page 1.png", "page small.jpg"]]
    library = indexed()
    assert library.duplicates() == library.duplicates() == groups


@pytest.fixture
def copied(own, indexed):
    pictures.save(own / "large.png", size=(400, 300))
    Image.open(own / "large.png").resize((200, 150)).save(own / "small.jpg")
    pictures.save(own / "other.jpg", seed=1)
    judge.sidecar(own / "small.jpg.xmp", ["Theirs"])
    return indexed()


def test_a_trashed_copy_leaves_its_tags_and_marks_and_can_come_back(copied, own, trash):
    assert copied.duplicate_groups() == [DuplicateGroup(["large.png", "small.jpg"], False)]
    copied.add_tags({"small.jpg": ["Mine"]})
    (search := copied.search()).mark("small.jpg")
    kept = shutil.copy2(own / "small.jpg", own.parent)
    assert copied.trash_duplicates("large.png", "small.jpg") == 1
    assert trash() == ["small.jpg", "small.jpg.xmp"] and copied.index().photos == 2
    assert judge.tags(copied) == {"large.png": {"Mine", "Theirs"}} and not copied.missing_photos()
    assert [mark.path for mark in search.marks()] == ["large.png"]
    shutil.move(kept, own)
    copied.index()
    assert "Mine" in judge.tags(copied)["small.jpg"]


def test_nothing_is_trashed_unless_a_copy_stays(copied, own, trash):
    (own / "link.png").symlink_to("large.png")
    copied.index()
    for keep, other in ("large.png", "other.jpg"), ("link.png", "large.png"), ("small.jpg",) * 2:
        with pytest.raises(InputError, match="no spare copy"):
            copied.trash_duplicates(keep, other)
    pictures.save(own / "large.png", seed=5)
    with pytest.raises(InputError, match="has changed"):
        copied.trash_duplicates("large.png", "small.jpg")
    assert trash() == []


def test_photos_that_are_kept_apart_stay_so_through_a_rename_until_an_undo(copied, own):
    copied.keep_apart(["large.png", "small.jpg"])
    (own / "large.png").rename(own / "moved.png")
    copied.index()
    assert copied.duplicates() == [] and copied.undo() and len(copied.duplicates()) == 1


def test_sidecars_are_stale_exactly_while_an_export_would_change_them(copied, own):
    judge.write(own / "other.jpg", "-XMP:Subject=Inside")
    copied.index()
    steps = [
        lambda: copied.add_tags({"large.png": ["A|B"], "small.jpg": ["Theirs"]}),
        lambda: copied.rename_tag("A", "C"),
        lambda: copied.remove_tags({"small.jpg": ["Theirs"], "other.jpg": ["Inside"]}),
        lambda: copied.reject_tags({"other.jpg": ["C"]}),
    ]
    for step, stale in zip(steps, [["large.png"], ["large.png"], ["small.jpg"], []], strict=True):
        step()
        assert copied.stale_sidecars() == stale
        assert copied.write_sidecars().written == [f"{path}.xmp" for path in stale]
        assert copied.stale_sidecars() == []
