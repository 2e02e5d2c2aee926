"""Each fact from each place where it may be, and the sources' order."""

import csv
import io
import json
import os
import time
from datetime import date, datetime

import numpy as np
import pytest
from PIL import Image, PngImagePlugin

from desktop_cbir import Filter, InputError
from desktop_cbir.media.dates import date_in_name, parse_date
from desktop_cbir.media.takeout import json_name
from tests import judge, pictures

LISBON, CAMERA_DATE = (38.7139, -9.1335), "2000:01:01 00:03:00"


def by_path(library):
    return {photo.path: photo for photo in library.photos()}


def paths(library, **conditions):
    return [photo.path for photo in library.photos(Filter(**conditions))]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2019:06:15 14:20:09", "2019-06-15T14:20:09"),
        ("2019-06-15T14:20:09.25+02:00", "2019-06-15T14:20:09"),
        ("2019-06-15T14:20Z", "2019-06-15T14:20:00"),
        ("2019/6/5 4:20:09\0", "2019-06-05T04:20:09"),
        ("2019: 6: 5  4: 2: 9", "2019-06-05T04:02:09"),
        ("2019:06:15 24:10:00", "2019-06-15T00:10:00"),
        ("2019:06:15   :  :  ", "2019-06-15"),
        ("20190615T142009", "2019-06-15T14:20:09"),
        ("Sat, 15 Jun 2019 14:20:09 +0100", "2019-06-15T14:20:09"),
        ("Sat Jun 15 14:20:09 2019", "2019-06-15T14:20:09"),
        ("1976-08", "1976-08"),
        ("1976:00:00 00:00:00", "1976"),
        *[(text, None) for text in ("0000:00:00 00:00:00", "    :  :     :  :  ", "", "soon")],
        *[(text, None) for text in ("2019:13:40", "1904-01-01T00:00:00Z")],
    ],
)
def test_a_date_is_read_however_it_is_spelled(text, expected):
    found = parse_date(text)
    assert (found and found.isoformat()) == expected


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("IMG_20190615_142009.jpg", "2019-06-15T14:20:09"),
        ("PXL_20210615_142009123.MP.jpg", "2021-06-15T14:20:09"),
        ("IMG-20190615-WA0003.jpg", "2019-06-15"),
        ("Screenshot 2019-06-15 at 2.20.09 PM.png", "2019-06-15T14:20:09"),
        ("Bildschirmfoto 2019-06-15 um 14.20.09.png", "2019-06-15T14:20:09"),
        ("signal-2019-06-15-142009.jpg", "2019-06-15T14:20:09"),
        *[(name, None) for name in ("DSC_2019.jpg", "000020190615.jpg", "a20190615f3.jpg")],
        *[(name, None) for name in ("20191345.jpg", "20990101.jpg", "2019061512.jpg")],
    ],
)
def test_a_name_gives_a_date_only_where_it_plainly_holds_one(name, expected):
    found = date_in_name(name)
    assert (found and found.isoformat()) == expected


@pytest.mark.parametrize(
    ("photo", "beside"),
    [
        ("a.JPG", "a.JPG.json"),
        ("a.jpg", "a.jpg.supplemental-metadata.json"),
        ("a(1).jpg", "a.jpg.supplemental-metadata(1).json"),
        ("a-edited.jpg", "a.jpg.json"),
        ("a-EFFECTS-modifie\u0301(1).jpg", "a.jpg(1).json"),
        ("scan.jpg", "scan.json"),
        ("x" * 35 + ".jpg", "x" * 35 + ".jpg.supple.json"),
        ("x" * 60 + ".jpg", "x" * 46 + ".json"),
    ],
)
def test_takeouts_json_is_found_under_each_of_its_names(photo, beside, tmp_path):
    (tmp_path / beside).write_text('{"photoTakenTime": {}}')
    present = {beside.lower(): beside, "b.jpg.json": "b.jpg.json"}
    assert json_name(str(tmp_path), photo, present) == beside
    assert json_name(str(tmp_path), "a(2).jpg", present) is None


def test_the_best_source_dates_a_photo(own, indexed):
    dates = {
        "sidecar.jpg": datetime(2018, 4, 21, 10, 30),
        "iptc.jpg": datetime(2006, 11, 5, 14, 20),
        "scan.jpg": datetime(1976, 8, 1),
        "edited.jpg": datetime(2000, 1, 1, 0, 3),
        "takeout.jpg": datetime(2009, 6, 15, 13),  # Noon in Greenwich, in Lisbon's summer.
        "IMG_20120304_050607.jpg": datetime(2012, 3, 4, 5, 6, 7),
        "IMG_20120304_050608.jpg": datetime(2000, 1, 1, 0, 3),
        "drawn.png": datetime(2015, 2, 3, 4, 5, 6),
    }
    exif = [CAMERA_DATE, "0000:00:00 00:00:00", CAMERA_DATE, CAMERA_DATE, None, None, CAMERA_DATE]
    for seed, (name, taken) in enumerate(zip(dates, exif, strict=False)):
        pictures.save_with(own / name, seed, taken)
    (text := PngImagePlugin.PngInfo()).add_text("Creation Time", "Tue, 3 Feb 2015 04:05:06")
    pictures.save(own / "drawn.png", "blue", pnginfo=text)
    judge.write(own / "sidecar.jpg.xmp", "-XMP-exif:DateTimeOriginal=2018:04:21 10:30:00")
    judge.write(own / "iptc.jpg", "-IPTC:DateCreated=2006:11:05", "-IPTC:TimeCreated=14:20:00")
    judge.write(own / "scan.jpg", "-XMP-photoshop:DateCreated=1976:08")
    judge.write(own / "edited.jpg", "-XMP-photoshop:DateCreated=2002:09:19")
    takeout = {"photoTakenTime": {"timestamp": "1245067200"}, "people": [{"name": "Ana"}]}
    takeout["geoData"] = {"latitude": 0.0, "longitude": 0.0}
    takeout["geoDataExif"] = dict(zip(["latitude", "longitude"], LISBON, strict=True))
    (own / "takeout.jpg.json").write_text(json.dumps(takeout), encoding="utf-8-sig")
    library = indexed()
    assert {path: photo.taken for path, photo in by_path(library).items()} == dates
    assert paths(library, since=date(1976, 1, 1), until=date(1976, 12, 31)) == ["scan.jpg"]
    assert paths(library, place="lisbon", person="ana") == ["takeout.jpg"]

    (own / "sidecar.jpg.xmp").unlink()
    (own / "IMG_20120304_050607.jpg").rename(own / "plain.jpg")
    assert library.index().read == 0
    assert by_path(library)["sidecar.jpg"].taken == dates["edited.jpg"]
    assert by_path(library)["plain.jpg"].taken is None


def test_bad_json_costs_only_its_own_facts(own, indexed):
    contents = [
        "{",
        "[1]",
        '{"photoTakenTime": {"timestamp": "1e99"}, "people": 3}',
        " " * 10**6 + "{}",
    ]
    for seed, content in enumerate(contents):
        pictures.save(own / f"{seed}.jpg", seed=seed)
        (own / f"{seed}.jpg.json").write_text(content)
    broken, _, odd, large = photos = indexed().photos()
    assert all(photo.width and not photo.taken for photo in photos) and not odd.problem
    assert "0.jpg.json cannot be read" in broken.problem and "limit is 1 MB" in large.problem


@pytest.mark.skipif(not hasattr(time, "tzset"), reason="Only Unix can change a process's zone.")
def test_an_undated_file_has_its_local_day_and_keeps_it_through_embedding(own, indexed):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", "MST7")
        time.tzset()
        evening = datetime(2016, 3, 1, 19, 30).timestamp()
        os.utime(pictures.save(own / "a.jpg"), (evening, evening))
        (library := indexed()).add_tags({"a.jpg": ["x"]})
        assert library.embed_keywords().written == ["a.jpg"]
        library.index()
        found = [paths(library, since=date(2016, 3, n), until=date(2016, 3, n)) for n in (1, 2)]
    time.tzset()
    assert found == [["a.jpg"], []]
    assert paths(library, since=date(1826, 1, 1), until=date(9999, 12, 31)) == ["a.jpg"]


def test_a_position_gets_a_visitors_names_and_those_in_the_file_win(own, indexed):
    positions = {"tower": (48.8584, 2.2945), "named": LISBON, "sea": (35, -40), "zero": (0, 0)}
    positions |= {"beyond": (95, 10), "cathedral": (50.9413, 6.9583), "south": (-33.8568, 151.2153)}
    for seed, (name, position) in enumerate(positions.items()):
        pictures.save_with(own / f"{name}.jpg", seed, position=position)
    judge.write(own / "named.jpg", "-XMP:City=Alfama")
    library = indexed()
    photos = {path[:-4]: photo for path, photo in by_path(library).items()}
    assert photos["tower"].place == "France|Île-de-France|Paris"
    assert photos["named"].place == "Portugal|Lisbon|Alfama"
    assert (photos["south"].latitude, photos["sea"].longitude) == pytest.approx((-33.8568, -40))
    assert [photos[name].place for name in ("sea", "zero", "beyond")] == [None] * 3
    assert photos["zero"].latitude is photos["beyond"].latitude is None
    for typed in "Cologne", "koln", "KÖLN", "Germany", "Germany|Köln":
        assert paths(library, place=typed) == ["cathedral.jpg"]
    assert paths(library, place="ile de france") == ["tower.jpg"]
    assert paths(library, place="Par") == paths(library, place="%") == []


def test_facts_filter_and_are_exported_as_text(own, indexed):
    for seed, model in enumerate(["X-T3", "X-T30", "X-T3"]):
        pictures.save_with(own / f"{seed}.jpg", seed, None, LISBON, tags={271: "Fuji", 272: model})
    regions = "{RegionList=[{Name=Ána Silva,Type=Face},{Name=Rex,Type=Pet},{Type=Face}]}"
    judge.write(own / "0.jpg", f"-RegionInfo={regions}", "-XMP:Rating=2", "-XMP:Title==1+1")
    judge.write(own / "0.jpg.xmp", "-XMP:Rating=5", "-XMP:Description=At the garage")
    judge.write(own / "1.jpg", "-RegionInfoMP={Regions=[{PersonDisplayName=Anabel}]}", "-Rating=4")
    library = indexed()
    assert [photo.people for photo in library.photos()] == [["Ána Silva"], ["Anabel"], []]
    assert paths(library, person="ana") == paths(library, text="GARAGE") == ["0.jpg"]
    assert paths(library, camera="x-t3") == ["0.jpg", "2.jpg"]
    assert (paths(library, rating=4), paths(library, rating=5)) == (["0.jpg", "1.jpg"], ["0.jpg"])
    for wrong in {"rating": 6}, {"rating": "many"}, {"kind": "film"}, {"place": 3}:
        with pytest.raises(InputError):
            paths(library, **wrong)
    library.export(table := io.StringIO(), photos=["0.jpg"])
    [row] = csv.DictReader(io.StringIO(table.getvalue()))
    assert (row["title"], row["camera"], row["rating"]) == ("'=1+1", "Fuji X-T3", "5")
    assert float(row["longitude"]) == pytest.approx(LISBON[1])


def test_facts_follow_an_edited_and_renamed_photo(own, indexed):
    pictures.save_with(own / "a.jpg", tags={272: "Old"})
    (library := indexed()).add_tags({"a.jpg": ["kept"]})
    judge.write((own / "a.jpg").rename(own / "b.jpg"), "-XMP:Rating=3")
    library.index()
    assert [(p.path, p.tags, p.camera, p.rating) for p in library.photos()] == [
        ("b.jpg", ["kept"], "Old", 3)
    ]


def test_a_sidecar_turns_a_jpeg_but_never_a_heic(own, indexed):
    import pillow_heif

    pictures.save_with(own / "upright.jpg", 0)
    pictures.save_with(own / "already.jpg", 1, tags={274: 6})
    pillow_heif.from_pillow(pictures.picture(seed=2)).save(own / "phone.heic")
    library = indexed()
    for name in "upright.jpg", "already.jpg", "phone.heic":
        judge.write(own / f"{name}.xmp", "-XMP-tiff:Orientation#=6")
    assert library.index().read == 1
    assert [(p.width, p.height) for p in library.photos()] == [(72, 96), (96, 72), (72, 96)]
    [row] = library.browser.rows(library.names.require("upright.jpg")).values()
    shown = Image.open(io.BytesIO(library.browser.thumbnail(row.picture)))
    turned = pictures.picture().transpose(Image.Transpose.ROTATE_270)
    assert np.abs(np.asarray(shown, float) - np.asarray(turned)).mean() < 6
