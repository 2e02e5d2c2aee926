"""Shared pictures hold pixels alone, and copies arrive as the library shows them."""

import io
import os
import shutil

import numpy as np
import pytest
from PIL import Image, ImageCms, ImageOps

from desktop_cbir import InputError, Library, cli
from tests import clips, judge, pictures

pytestmark = pytest.mark.usefixtures("no_workers")

SIDECAR = "-DateTimeOriginal=1976:07:04 10:00:00", "-Description=Gran & <Tom>", "-Orientation#=6"
SIDECAR += "-Rating=4", "-XMP:City=Sintra", "-PersonInImage=Gran", "-GPSLatitude=38.75"
SIDECAR += ("-GPSLongitude=-9.5",)


def test_a_shared_picture_is_upright_srgb_and_holds_nothing_else(own, indexed, tmp_path):
    private = pictures.save_with(
        own / "Ana at home.jpg", taken="2020:01:02 03:04:05", position=(38.7, -9.1), size=(400, 300)
    )
    judge.write(private, "-Orientation#=6", "-XMP:Subject=Secret", "-Comment=Secret", "-Artist=Ana")
    private.write_bytes(private.read_bytes() + b"a Secret clip")
    pictures.save(own / "b/scan.png", seed=1)
    judge.write(own / "b/scan.png.xmp", "-Orientation#=8")
    pictures.save_raw(own / "raw.dng")
    clips.save(own / "film.mp4", [(pictures.picture(), 1)])
    library, out = indexed(videos=True), tmp_path / "out"
    photos = ["raw.dng", "film.mp4", "Ana at home.jpg", "b/scan.png"]
    planned = library.export(out, "share", photos, longest_side=200, dry_run=True)
    assert not out.exists() and library.export(out, "share", photos, longest_side=200) == planned
    assert list(planned.skipped) == ["film.mp4"]
    shared = sorted(out.iterdir())
    assert [path.name for path in shared] == ["001.jpg", "002.jpg", "003.jpg"]
    assert [Image.open(path).size for path in shared] == [(200, 150), (150, 200), (72, 96)]
    for path in shared:
        image = Image.open(path)
        assert [(name, data[:4]) for name, data in image.applist] == [
            ("APP0", b"JFIF"),
            ("APP2", b"ICC_"),
        ]
        assert "sRGB" in ImageCms.getProfileDescription(io.BytesIO(image.info["icc_profile"]))
        assert path.read_bytes().endswith(b"\xff\xd9") and b"Secret" not in path.read_bytes()
    upright = np.asarray(ImageOps.exif_transpose(Image.open(private)).resize((150, 200)), float)
    assert np.abs(upright - np.asarray(Image.open(shared[1]))).mean() < 3


def test_sharing_again_overwrites_nothing_and_a_stack_is_one_picture(own, indexed, tmp_path):
    pictures.save(own / "a.jpg", size=(3000, 200)), pictures.save_raw(own / "a.dng")
    library = indexed(stacked=True)
    for name in "001.jpg", "002.jpg":
        [written] = library.export(tmp_path / "out", "share", ["a.jpg", "a.dng"]).written
        assert (os.path.basename(written), Image.open(written).size) == (name, (3000, 200))


def test_a_cameras_adobe_rgb_is_converted(own, indexed, tmp_path):
    Image.new("RGB", (64, 48), (90, 160, 70)).save(own / "a.jpg", quality=95)
    judge.write(own / "a.jpg", "-InteropIndex#=R03", "-ColorSpace#=65535")
    [written] = indexed().export(tmp_path / "out", "share", "a.jpg").written
    assert np.allclose(Image.open(written).getpixel((9, 9)), (0, 161, 60), atol=8)


def test_a_copy_never_lands_beside_a_strangers_sidecar(library, tmp_path):
    (tmp_path / "out/red").mkdir(parents=True)
    judge.sidecar(tmp_path / "out/red/0.jpg.xmp", ["A stranger's"])
    [written] = library.export(tmp_path / "out", "copies", "red/0.jpg").written
    assert os.path.basename(written) == "0 (2).jpg"


def test_a_photo_that_has_become_another_is_not_shared(library, folder, tmp_path):
    (folder / "blue/0.jpg").replace(folder / "red/0.jpg")
    report = library.export(tmp_path / "out", "share", ["red/0.jpg", "blue/0.jpg", "red/1.jpg"])
    assert (report.skipped.keys(), len(report.written)) == ({"red/0.jpg", "blue/0.jpg"}, 1)


@pytest.mark.parametrize(
    ("format", "options", "cause"),
    [
        ("share", {}, "Name the photos"),
        ("share", {"photos": "red/0.jpg", "longest_side": 0}, "at least 1"),
        ("share", {"photos": "red/0.jpg", "longest_side": "big"}, "whole number"),
        ("copies", {"longest_side": 100}, "Only the share export"),
    ],
)
def test_a_wrong_request_to_share_is_refused(library, tmp_path, format, options, cause):
    library.add_tags({"red/0.jpg": ["a"]})
    with pytest.raises(InputError, match=cause):
        library.export(tmp_path / "out", format, **options)
    assert not (tmp_path / "out").exists()


def test_the_command_shares_named_photos_or_a_saved_search(library, folder, tmp_path):
    (search := library.search(like="red/0.jpg")).cut(3)
    search.save("reds")
    line = ["export", str(folder), "--format", "share", "--to", str(tmp_path / "out")]
    assert cli.run(line) == 2
    assert cli.run([*line, "--saved", "reds", "blue/0.jpg", "--longest-side", "48"]) == 0
    assert [Image.open(path).size for path in (tmp_path / "out").iterdir()] == [(48, 36)] * 4


def test_copies_arrive_as_the_library_shows_them(own, indexed, tmp_path):
    for seed, ending in enumerate(["jpg", "png", "tif", "webp", "gif"]):
        pictures.save(own / f"{seed}.{ending}", seed=seed)
    pictures.save_with(own / "scanner.jpg", 7, "2021:01:01 09:00:00", tags={274: 3, 270: "Scan"})
    pictures.save_raw(own / "raw.nef")
    judge.write(own.parent / "all.xmp", *SIDECAR)
    for path in list(own.iterdir()):
        shutil.copy(own.parent / "all.xmp", f"{path}.xmp")
    pictures.save(own / "takeout.jpg", seed=8)
    (own / "takeout.jpg.json").write_text(
        """{"description": "Pier", "photoTakenTime": {"timestamp": "1560600000"},
            "geoData": {"latitude": -33.5, "longitude": 151.25}, "people": [{"name": "Ana"}]}"""
    )
    library, out = indexed(), tmp_path / "out"
    library.add_tags({"0.jpg": ["Family"], "4.gif": ["Family"]})
    shown, before = library.photos(), judge.digests(own)
    assert library.export(out, "copies", [photo.path for photo in shown]).skipped == {}
    assert {path.name for path in out.glob("*.xmp")} == {"4.gif.xmp", "raw.xmp"}
    with Library.open(out) as copies:
        copies.index()
        assert copies.photos() == shown and shown[0].width == 72
    [found] = judge.fields(out / "scanner.jpg")
    assert (found["IFD0:Orientation"], found["ExifIFD:DateTimeOriginal"]) == (
        6,
        "1976:07:04 10:00:00",
    )
    assert judge.digests(own) == before


@pytest.mark.parametrize("format", ["copies", "share", "xmp", "embed"])
def test_an_unplugged_drive_gets_one_line_that_names_it(library, folder, tmp_path, capsys, format):
    photos = [f"red/{number}.jpg" for number in range(12)]
    library.add_tags(dict.fromkeys(photos, "Red"))
    folder.rename(tmp_path / "away")
    folder.mkdir()
    to = ["--to", str(tmp_path / "out")] * (format in ("copies", "share"))
    assert cli.run(["export", str(folder), "--format", format, *to, *photos]) == 0
    _, _, line = capsys.readouterr().err.splitlines()
    assert line == "  12 photos: The drive “photos” is not attached."
