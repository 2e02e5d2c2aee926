"""Real camera files, against what ExifTool reads in them."""

import json
import shutil
import unicodedata
from datetime import datetime

import numpy as np
import pytest

from desktop_cbir import Library
from desktop_cbir.media.decode import decode
from desktop_cbir.media.keyword_trees import read_categories
from tests import judge
from tests.conftest import copy_of_wild

NEW, CATEGORIES = "Tests|Añadido", "XMP-acdsee:Categories"
# Keywords that `expected.json` records, and that the rules leave out.
NOT_TAGS = {
    "keywords/MWG.jpg": {"WRONG1of2-IPTC-Keywords", "WRONG2of2-IPTC-Keywords"},  # XMP wins.
    "keywords/ReaganSmallPng.png": {"ronald reagan"},  # XMP wins.
    "keywords/Chars.jpg": {"æÆøØåÅéÉüÜäÄöÖïÏñÑ,abcdefghijklmnopqrstuvwxyz"},  # Its two, joined.
}
# ExifTool reads these as HierarchicalKeywords, which `expected.json` leaves out.
MWG_KEYWORDS = {"keywords/exiv2-bug1040.jpg": ["cat|Siamese", "Felidae|Jaguar"]}
# LibRaw's sizes: the first has the sensor's margin, the second a diagonal sensor's square.
OTHER_SIZES = {"raw/RAW_KODAK_DC50_é.KDC": (768, 512), "raw/FujiFilm.raf": (3552, 3551)}
# ExifTool reads this as the PNG's own CreationTime, which `expected.json` leaves out.
OTHER_DATES = {
    "keywords/test_png.png": datetime(2018, 12, 14, 0, 42, 19),
    "camera/Reconyx_HC500_Hyperfire.jpg": datetime(2020, 3, 16, 10),
}
DAMAGED = {"colour/ultrahdr.jpg", "raw/Canon-R6-pruned.CR3", "raw/CanonRaw.cr2"}
DAMAGED |= {"raw/FujiFilm.raf", "raw/Nikon.nef"}


@pytest.fixture(scope="module")
def indexed(tmp_path_factory):
    """A catalogue of the files, and their records. Each test's own copy looks like a move."""
    scratch = tmp_path_factory.mktemp("wild")
    folder = copy_of_wild(scratch / "wild")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("DESKTOP_CBIR_HOME", str(scratch / "home"))
        with Library.open(folder) as library:
            library.index()
            photos = {photo.path: photo for photo in library.photos()}
    expected = json.loads((folder / "expected.json").read_bytes())["files"]
    shutil.rmtree(folder)
    return scratch / "home", photos, expected


@pytest.fixture
def library(indexed, wild, home):
    shutil.copytree(indexed[0], home)
    with Library.open(wild) as library:
        library.index()
        library.add_tags({photo.path: [NEW] for photo in library.photos()})
        yield library


def date_in(sidecars):
    """A sidecar's date wins over the file's."""
    names = "XMP-exif:DateTimeOriginal", "XMP-photoshop:DateCreated"
    found = judge.fields(*sidecars) if sidecars else []
    dates = [each[name] for each in found for name in names if name in each]
    return datetime.strptime(dates[0][:19], "%Y:%m:%d %H:%M:%S") if dates else None


def test_size_date_and_keywords_agree_with_exiftool(indexed, wild):
    _, photos, expected = indexed
    assert photos.keys() == {
        n for n, e in expected.items() if e["kind"] not in ("sidecar", "not-an-image")
    }
    assert {name for name, photo in photos.items() if photo.problem} == DAMAGED
    for name, photo in photos.items():
        entry = expected[name]
        size = OTHER_SIZES.get(name, (entry["width"], entry["height"]))
        assert (photo.width, photo.height) == size, name
        taken = entry["capture_time"] and datetime.fromisoformat(entry["capture_time"][:19])
        sidecars = [next(wild.rglob(each.rpartition("/")[2])) for each in entry["sidecars"]]
        taken = date_in(sidecars) or taken
        assert photo.taken == OTHER_DATES.get(name, taken), name
        paths = {*entry["keywords"]["hierarchical"], *MWG_KEYWORDS.get(name, ())}
        flat = set(entry["keywords"]["flat"]) - {level for p in paths for level in p.split("|")}
        tags = {
            unicodedata.normalize("NFC", t) for t in paths | flat if not t.startswith("darktable|")
        }
        assert set(photo.tags) == tags - NOT_TAGS.get(name, set()), name


def test_position_camera_rating_caption_and_people_agree_with_exiftool(indexed, wild):
    _, photos, expected = indexed
    sidecars = {
        name: [next(wild.rglob(each.rpartition("/")[2])) for each in expected[name]["sidecars"]]
        for name in photos
    }
    paths = [path for name in photos for path in (*sidecars[name], wild / name)]
    read = dict(zip(paths, judge.fields(*paths), strict=True))
    for name, photo in photos.items():

        def first(*tags, files=(*sidecars[name], wild / name)):
            found = (read[file].get(tag) for file in files for tag in tags)
            return next(
                (value for value in found if value is not None and str(value).strip()), None
            )

        position = [
            first(f"XMP-exif:GPS{axis}", f"Composite:GPS{axis}")
            for axis in ("Latitude", "Longitude")
        ]
        assert [photo.latitude, photo.longitude] == pytest.approx(position), name
        model = first("XMP-tiff:Model", "IFD0:Model")
        assert photo.camera.endswith(str(model).strip()) if model else not photo.camera, name
        assert photo.rating == first("XMP-xmp:Rating", "IFD0:Rating"), name
        caption = first("XMP-dc:Description", "IFD0:ImageDescription", "IPTC:Caption-Abstract")
        if name.endswith("L_xmp_latin1.heic"):  # ExifTool files it under another name.
            caption = photo.caption if first("XMP-tmp0:XmpmetaDescription") else None
        is_placeholder = (caption or "").strip() in ("DIGITAL CAMERA", "WWL")
        assert (photo.caption or "").split() == ("" if is_placeholder else caption or "").split(), (
            name
        )
        faces = "XMP-mwg-rs:RegionName", "XMP-MP:RegionPersonDisplayName"
        people = {each for tag in faces for each in judge.values({0: first(tag) or []}, 0)}
        assert set(photo.people) == people, name
    assert sum(bool(photo.latitude) for photo in photos.values()) > 10


def test_all_eight_orientations_look_alike(wild):
    first, *others = (
        np.asarray(decode(str(wild / f"orientation/landscape_{n}.jpg")).image, float)
        for n in range(1, 9)
    )
    mirrored = np.abs(first - first[:, ::-1]).mean()
    assert all(np.abs(first - other).mean() < mirrored / 2 for other in others)


def test_sidecars_gain_the_tag_and_keep_every_other_field(library, wild, indexed):
    names = [name for path in indexed[1] for name in indexed[2][path]["sidecars"]]
    paths = [next(wild.rglob(name.rpartition("/")[2])) for name in names]
    before = judge.fields(*paths)
    assert library.write_sidecars().skipped == {}
    assert len(paths) == 7
    for old, new in zip(before, judge.fields(*paths), strict=True):
        assert judge.all_but_keywords(new) == judge.all_but_keywords(old)
        assert NEW in judge.values(new, "XMP-lr:HierarchicalSubject")
        assert "Añadido" in judge.values(new, "XMP-dc:Subject")
        categories = (read_categories(each.get(CATEGORIES, "<a/>")) for each in (old, new))
        assert set(next(categories)) <= set(next(categories))
        for field in old.keys() - judge.all_but_keywords(old).keys() - {CATEGORIES}:
            assert judge.values(old, field) <= judge.values(new, field)
    assert library.write_sidecars().written == []


def test_originals_keep_their_bytes_and_copies_carry_the_tags(library, wild, indexed, tmp_path):
    for format in "csv", "json", "copies":
        assert library.export(tmp_path / format, format).skipped == {}
    library.write_sidecars()
    assert len(library.embed_keywords(dry_run=True).written) == 66
    digests = judge.digests(wild)
    assert all(digests[name] == indexed[2][name]["sha256"] for name in indexed[1])
    carriers = [p for p in (tmp_path / "copies").rglob("*") if p.is_file()]
    found = [judge.values(f, "XMP-lr:HierarchicalSubject") for f in judge.fields(*carriers)]
    assert sum(NEW in tags for tags in found) == len(indexed[1])


def test_embedding_changes_only_keywords_and_positions(library, wild):
    photos = library.photos()
    library.remove_tags({p.path: [tag for tag in p.tags if tag != NEW][:1] for p in photos})
    paths = [wild / photo.path for photo in photos]
    before, report = judge.fields(*paths), library.embed_keywords()
    assert (len(report.written), len(report.skipped)) == (66, 16)
    layout = {"StripOffsets", "TileOffsets", "ThumbnailOffset", "MPImageStart", "WebP_Flags"}
    layout |= {"CurrentIPTCDigest", "IPTCDigest", "XMPToolkit", "ExifByteOrder", "MPImageLength"}
    for photo, old, new in zip(photos, before, judge.fields(*paths), strict=True):
        changed = {k for k in judge.all_but_keywords(old) if old[k] != new.get(k)}
        assert {key.partition(":")[2] for key in changed} <= layout, photo.path
        has_tag = NEW in judge.values(new, "XMP-lr:HierarchicalSubject")
        assert has_tag == (photo.path in report.written), photo.path
