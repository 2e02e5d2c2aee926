"""Only a true spare is listed for the trash: a file that holds nothing which the kept one lacks."""

import os
import shutil

import numpy as np
import pytest
import tifffile
from PIL import Image, ImageCms, ImageDraw, ImageEnhance, ImageFont, ImageOps, PngImagePlugin

from desktop_cbir import DuplicateGroup, InputError
from desktop_cbir.media.samples import shipped_photos
from tests import clips, judge, pictures, signs
from tests.systems import link

pytestmark = pytest.mark.usefixtures("no_workers")

CLIP = b"\0\0\0\x18ftypmp42" + bytes(range(256)) * 20
NOON = "2016:02:10 12:00:00"
HISTORY = (
    "<darktable:history><rdf:Seq><rdf:li darktable:operation='crop'/></rdf:Seq></darktable:history>"
)


@pytest.fixture(scope="module")
def cat():
    return shipped_photos()["chelsea"]


def groups(library):
    return [group.paths for group in library.duplicate_groups()]


def exif(**fields):
    found = Image.Exif()
    found[0x8769] = {{"taken": 0x9003, "subsecond": 0x9291}[k]: v for k, v in fields.items()}
    return found


def refusal(library, keep, other):
    with pytest.raises(InputError, match="Nothing was moved") as error:
        library.trash_duplicates(keep, other)
    return str(error.value)


def test_true_copies_are_grouped_behind_the_best_one(own, indexed, cat):
    cat.save(own / "z best.jpg", quality=92, exif=exif(taken=NOON))
    best = Image.open(own / "z best.jpg")
    shutil.copy(own / "z best.jpg", own / "z best, again.jpg")
    best.save(own / "worse.jpg", quality=70)
    best.save(own / "lossless.png")
    best.save(own / "web.webp", quality=80)
    best.resize((225, 150), Image.Resampling.LANCZOS).save(own / "half.jpg", exif=best.getexif())
    best.reduce(2).save(own / "binned.png")
    best.transpose(Image.Transpose.ROTATE_90).save(own / "turned.jpg")
    shutil.copy(own / "z best.jpg", own / "stripped.jpg")
    judge.write(own / "stripped.jpg", "-all=")
    library = indexed()
    [group] = library.duplicate_groups()
    assert (group.paths[0], len(group.paths), group.exact) == ("z best.jpg", 9, False)
    assert library.duplicates() == [sorted(group.paths)]
    assert "more pixels" in refusal(library, "half.jpg", "worse.jpg")
    assert "higher quality" in refusal(library, "worse.jpg", "stripped.jpg")
    assert "date" in refusal(library, "stripped.jpg", "z best.jpg")


def retouched(photo, side=8):
    (photo := photo.copy()).paste(photo.crop((40, 40, 40 + side, 40 + side)), (200, 150))
    return photo


EDITS = {
    "black and white": lambda photo: photo.convert("L"),
    "darkened": lambda photo: ImageEnhance.Brightness(photo).enhance(0.97),
    "bracket": lambda photo: photo.point(
        lambda level: 255 * min(2 * (level / 255) ** 2.2, 1) ** 0.45
    ),
    "more colour": lambda photo: ImageEnhance.Color(photo).enhance(1.15),
    "sharpened": lambda photo: ImageEnhance.Sharpness(photo).enhance(2),
    "retouched": retouched,
    "retouched and smaller": lambda photo: retouched(photo, 16).resize((300, 200)),
    "cropped": lambda photo: photo.crop((3, 2, *photo.size)),
    "mirrored": ImageOps.mirror,
    "the next frame": lambda photo: Image.fromarray(
        np.random.default_rng(0).normal(photo, 3).clip(0, 255).astype(np.uint8)
    ),
}


def test_an_edit_is_a_photo_of_its_own(own, indexed, cat):
    cat.save(own / "original.jpg", quality=92)
    for name, edit in EDITS.items():
        edit(Image.open(own / "original.jpg")).save(own / f"{name}.jpg", quality=92)
    library = indexed()
    assert library.duplicates() == groups(library) == []
    for name in EDITS:
        refusal(library, "original.jpg", f"{name}.jpg")
        refusal(library, f"{name}.jpg", "original.jpg")


def test_an_original_never_gives_way_to_a_larger_file_that_was_made_from_it(own, indexed, cat):
    cat.save(own / "original.jpg", quality=80)
    original = Image.open(own / "original.jpg")
    original.save(own / "finer.jpg", quality=95)
    Image.open(pictures.save(own / "small.jpg")).resize((192, 144)).save(own / "enlarged.jpg")
    faint = original.copy()
    faint.paste(
        ImageEnhance.Brightness(original.crop((200, 150, 206, 156))).enhance(1.1), (200, 150)
    )
    faint.save(own / "retouched.jpg", quality=95)
    library = indexed()
    assert groups(library) == [["original.jpg", "finer.jpg"]]
    for name in "finer.jpg", "retouched.jpg":
        refusal(library, name, "original.jpg")
    refusal(library, "enlarged.jpg", "small.jpg")


def test_the_copy_that_stands_upright_is_kept_and_fractions_compare_as_numbers(own, indexed):
    judge.write(shutil.copy(pictures.save(own / "a.jpg"), own / "mirrored.jpg"), "-Orientation#=5")
    pictures.save(own / "camera.jpg", seed=1, quality=90)
    judge.write(own / "camera.jpg", "-FocalLength=150/10", "-Model=X")
    (camera := Image.open(own / "camera.jpg")).save(own / "saved.jpg", exif=camera.getexif())
    library = indexed()
    assert sorted(groups(library)) == [["camera.jpg", "saved.jpg"], ["mirrored.jpg", "a.jpg"]]
    assert "way up" in refusal(library, "a.jpg", "mirrored.jpg")


@pytest.mark.skipif(not hasattr(os, "setxattr"), reason="Python sets attributes only on Linux.")
def test_a_file_managers_tags_are_something_to_lose(own, indexed):
    shutil.copy(pictures.save(own / "a.jpg"), own / "tagged in Dolphin.jpg")
    try:
        os.setxattr(own / "tagged in Dolphin.jpg", "user.xdg.tags", b"Holiday")
    except OSError:
        pytest.skip("This file system has no extended attributes.")
    assert groups(indexed()) == [["tagged in Dolphin.jpg", "a.jpg"]]


def test_no_link_is_left_dangling_or_kept_in_place_of_a_real_file(own, indexed):
    shutil.copy(outside := pictures.save(own.parent / "outside.jpg"), own / "the real one.jpg")
    link(own / "l.jpg", outside)
    shutil.copy(pictures.save(own / "a.jpg", seed=1), own / "linked to.jpg")
    link(own / "album.jpg", "linked to.jpg")
    library = indexed()
    assert sorted(groups(library)) == [["linked to.jpg", "a.jpg"], ["the real one.jpg", "l.jpg"]]
    assert "only a link" in refusal(library, "l.jpg", "the real one.jpg")
    assert "album.jpg is a link to it" in refusal(library, "a.jpg", "linked to.jpg")


@pytest.mark.parametrize("ending", ["png", "jpg"])
def test_pages_that_differ_by_one_digit_both_stay(own, indexed, ending):
    for digit in 3, 8:
        page = signs.page(1)
        ImageDraw.Draw(page).text(
            (400, 30), f"Total 1{digit}0", "black", ImageFont.load_default(14)
        )
        page.save(own / f"{digit}.{ending}")
    Image.open(own / f"8.{ending}").resize((425, 550)).save(own / "8 small.jpg")
    library = indexed()
    assert groups(library) == [[f"8.{ending}", "8 small.jpg"]]
    refusal(library, f"3.{ending}", "8 small.jpg")


def test_a_time_lapse_is_never_a_chain(own, indexed, cat):
    for number in range(12):
        frame = cat.copy()
        ImageDraw.Draw(frame).ellipse((40 + number, 30, 50 + number, 40), "yellow")
        frame.save(own / f"sun {number}.jpg", quality=90)
        ImageEnhance.Brightness(cat.rotate(90)).enhance(1 - number / 100).save(
            own / f"dusk {number}.png"
        )
    library = indexed()
    assert groups(library) == library.duplicates() == []
    refusal(library, "sun 0.jpg", "sun 11.jpg")


def test_frames_that_the_camera_dated_differently_are_different_photos(own, indexed, cat):
    cat.save(own / "0.jpg", exif=exif(taken=NOON, subsecond="10"))
    cat.save(own / "1.jpg", exif=exif(taken=NOON, subsecond="60"))
    cat.save(own / "2.jpg", exif=exif(taken="2016:02:10 12:00:01"))
    library = indexed()
    assert groups(library) == library.duplicates() == []


@pytest.mark.parametrize("ending", ["tif", "gif", "webp", "png"])
def test_files_that_share_only_a_first_page_are_no_group(own, indexed, ending):
    first, *others = (pictures.picture(seed=seed) for seed in range(3))
    for name, page in zip("ab", others, strict=True):
        first.save(own / f"{name}.{ending}", save_all=True, append_images=[page], lossless=True)
    first.save(own / f"c.{ending}", lossless=True)
    shutil.copy(own / f"a.{ending}", own / f"a again.{ending}")
    library = indexed()
    assert groups(library) == [[f"a.{ending}", f"a again.{ending}"]]
    assert library.duplicates() == [[f"a again.{ending}", f"a.{ending}"]]


def test_a_video_is_a_spare_only_with_the_same_tracks(own, indexed):
    for name, tone in ("sound", 440), ("other sound", 880), ("mute", 0):
        clips.save(own / f"{name}.mp4", [(pictures.picture(), 1)], tone=tone)
    shutil.copy(own / "sound.mp4", own / "sound again.mp4")
    library = indexed(videos=True)
    assert groups(library) == [["sound.mp4", "sound again.mp4"]]
    assert library.duplicates() == [["sound again.mp4", "sound.mp4"]]
    refusal(library, "mute.mp4", "sound.mp4")


def test_a_raw_file_and_its_export_are_two_photos(own, indexed):
    from desktop_cbir.media.decode import decode

    (own / "out").mkdir()
    decode(str(pictures.save_raw(own / "a.dng")), 999).image.save(own / "out/a.png")
    library = indexed()
    assert groups(library) == []
    refusal(library, "out/a.png", "a.dng")
    refusal(library, "a.dng", "out/a.png")


def test_a_heic_or_a_deep_file_stays_though_its_conversion_is_larger(own, indexed, cat):
    import desktop_cbir.media.decode  # noqa: F401  (it registers HEIC)

    cat.save(own / "phone.heic", quality=30)
    Image.open(own / "phone.heic").save(own / "phone export.jpg", quality=95)
    (eight := pictures.picture()).save(own / "eight.tif")
    tifffile.imwrite(own / "deep.tif", np.asarray(eight, np.uint16) * 256 + 99, metadata=None)
    library = indexed()
    assert sorted(groups(library)) == [
        ["deep.tif", "eight.tif"],
        ["phone.heic", "phone export.jpg"],
    ]
    refusal(library, "phone export.jpg", "phone.heic")
    refusal(library, "eight.tif", "deep.tif")


def _exiftool(*assignments):
    return lambda path: judge.write(path, *assignments)


def _beside(ending, content=b"settings"):
    return lambda path: path.with_name(path.stem + ending).write_bytes(content)


POSSESSIONS = {
    "rating": _exiftool("-XMP:Rating=3"),
    "caption": _exiftool("-IPTC:Caption-Abstract=Tom"),
    "position": _exiftool("-GPSLatitude=38.7", "-GPSLatitudeRef=N"),
    "copyright": _exiftool("-Copyright=Me"),
    "unknown metadata": _exiftool("-Photoshop:URL=example.org"),
    "clip": lambda path: path.write_bytes(path.read_bytes() + CLIP),
    "edit history": lambda path: judge.sidecar(path.with_suffix(".xmp"), extra=HISTORY, rating=0),
    "cannot be read": _beside(".jpg.xmp"),
    ".jpg.pp3": _beside(".jpg.pp3"),
    ".AAE": _beside(".AAE"),
    ".wav": _beside(".wav"),
    "_01.jpg.xmp": _beside("_01.jpg.xmp"),
    ".json": _beside(".jpg.supplemental-metadata.json", b'{"favorited": true}'),
}


def test_whatever_only_the_smaller_copy_has_keeps_both(own, indexed):
    for seed, give in enumerate(POSSESSIONS.values()):
        large = Image.open(pictures.save(own / f"large {seed}.jpg", seed=seed, size=(200, 150)))
        large.resize((100, 75)).save(small := own / f"small {seed}.jpg")
        give(small)
    library = indexed()
    assert groups(library) == []
    assert len(library.duplicates()) == len(POSSESSIONS)
    for seed, what in enumerate(POSSESSIONS):
        assert what in refusal(library, f"large {seed}.jpg", f"small {seed}.jpg")


def test_of_two_equal_pictures_the_one_that_holds_more_is_kept(own, indexed):
    for seed, (what, give) in enumerate(POSSESSIONS.items()):
        shutil.copy(pictures.save(own / f"a{seed}.jpg", seed=seed), own / f"worked on {seed}.jpg")
        give(own / f"worked on {seed}.jpg") if what != "cannot be read" else None
    found = sorted(groups(indexed()))
    assert len(found) == len(POSSESSIONS)
    assert [keep for keep, _ in found if not keep.startswith("worked on")] == ["a7.jpg"]


def test_a_comment_a_profile_or_transparency_is_something_to_lose(own, indexed):
    text, photo = PngImagePlugin.PngInfo(), pictures.picture()
    text.add_text("Comment", "Scanned at Gran's")
    wide = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    wide = wide.replace("sRGB".encode("utf-16-be"), "Wide".encode("utf-16-be"))
    photo.save(own / "plain.png")
    photo.save(own / "comment.png", pnginfo=text)
    photo.save(own / "profile.png", icc_profile=wide)
    photo.putalpha(254)
    photo.save(own / "transparency.png")
    library = indexed()
    for name, what in ("comment", "caption"), ("profile", "profile"), ("transparency",) * 2:
        assert what in refusal(library, "plain.png", f"{name}.png")


def test_a_motion_photo_and_its_rated_still_both_stay(own, indexed):
    still = pictures.save(own / "still.jpg")
    (own / "motion.jpg").write_bytes(still.read_bytes() + CLIP)
    library = indexed()
    assert library.duplicate_groups() == [DuplicateGroup(["motion.jpg", "still.jpg"], True)]
    judge.write(still, "-XMP:Rating=5")
    assert groups(library) == []
    library.index()
    assert groups(library) == []


def test_photos_that_are_kept_apart_stay_so_through_a_rename_until_an_undo(own, indexed):
    shutil.copy(pictures.save(own / "a.jpg"), own / "b.jpg")
    (library := indexed()).keep_apart(["a.jpg", "b.jpg"])
    (own / "a.jpg").rename(own / "moved.jpg")
    library.index()
    assert library.duplicates() == groups(library) == library.identical_copies() == []
    refusal(library, "b.jpg", "moved.jpg")
    assert library.undo() and len(library.duplicates()) == len(groups(library)) == 1
