"""Sources that mislead: placeholders, Google Takeout's files, and IPTC that is newer than XMP."""

import json
import struct
import time
from datetime import datetime

import pytest

from desktop_cbir import Filter
from tests import judge, pictures
from tests.conftest import DATA

pytestmark = pytest.mark.usefixtures("no_workers")
LISBON = {"latitude": 38.7139, "longitude": -9.1334}
NOON = {"photoTakenTime": {"timestamp": "1407585600"}, "geoData": LISBON}  # 9 August 2014, in UTC.


def by_path(library, fact):
    return {photo.path: getattr(photo, fact) for photo in library.photos()}


def test_a_makers_placeholder_hides_no_caption(own, indexed):
    placeholders = ["OLYMPUS DIGITAL CAMERA  ", "SONY DSC", "KODAK Digital Still Camera", "cof"]
    placeholders += [r"DCIM\100GOPRO\GOPR0041.JPG", "<Digimax S500 / Kenox S500>", "Acme Z1"]
    captions = ["My first digital camera", "Sony DSC for sale", "Acme anvil"]
    for seed, text in enumerate(placeholders + captions):
        pictures.save_with(own / f"{seed}.jpg", seed, tags={270: text, 271: "ACME", 272: "Z1"})
        (own / f"{seed}.jpg.json").write_text('{"description": "Birthday"}')
    assert list(by_path(indexed(), "caption").values()) == ["Birthday"] * 7 + captions


def test_takeouts_edits_share_their_originals_date_and_stack(own, indexed):
    endings = ["edytowane", "ha editado", "編集済み", "modifie\u0301", "SMILE", "EFFECTS-edited"]
    for seed, ending in enumerate(endings):
        pictures.save(own / f"{seed}.jpg", "red", seed)
        pictures.save(own / f"{seed}-{ending}.jpg", "blue", seed)
        (own / f"{seed}.jpg.json").write_text(json.dumps(NOON))
    assert set(by_path(indexed(), "taken").values()) == {datetime(2014, 8, 9, 13)}
    assert len(indexed(stacked=True).photos()) == len(endings)


def test_a_title_says_whose_a_shortened_name_is(own, indexed):
    long = "x" * 50
    titles = {"scan": "scan.png", long[:46]: f"{long}b.jpg", f"{long[:46]}(1)": f"{long}a.jpg"}
    for name, title in titles.items():
        (own / f"{name}.json").write_text(json.dumps({"title": title, "description": title}))
    for seed, name in enumerate([*titles.values(), "scan.jpg"]):
        pictures.save(own / name, seed=seed)
    library = indexed()
    assert by_path(library, "caption") == {n: n for n in titles.values()} | {"scan.jpg": None}
    assert not any(by_path(library, "problem").values())


def test_a_date_that_was_corrected_in_google_photos_wins(own, indexed):
    uploaded = NOON | {"creationTime": NOON["photoTakenTime"]}
    cases = {
        "corrected": ("2000:01:01 00:03:10", NOON, datetime(2014, 8, 9, 13)),
        "in another zone": ("2014:08:10 01:00:00", NOON, datetime(2014, 8, 10, 1)),
        "only uploaded then": ("2010:05:05 10:00:00", uploaded, datetime(2010, 5, 5, 10)),
        "with a sidecar": ("2000:01:01 00:03:10", NOON, datetime(2012, 1, 2, 3)),
    }
    for seed, (name, (taken, content, _)) in enumerate(cases.items()):
        pictures.save_with(own / f"{name}.jpg", seed, taken)
        (own / f"{name}.jpg.json").write_text(json.dumps(content))
    judge.write(own / "with a sidecar.jpg.xmp", "-XMP-exif:DateTimeOriginal=2012:01:02 03:00:00")
    assert by_path(indexed(), "taken") == {f"{name}.jpg": case[2] for name, case in cases.items()}


def in_step(path, seed):
    """Write a photo whose IPTC and XMP agree, as its digest says."""
    pictures.save(path, seed=seed)
    words = (f"-{field}={w}" for field in ("IPTC:Keywords", "XMP:Subject") for w in ("Old", "Gone"))
    judge.write(path, *words, "-IPTC:Caption-Abstract=Then", "-XMP:Description=Then")
    judge.write(path, "-Photoshop:IPTCDigest=new")
    return path


def by_the_working_groups_rule(path):
    return set(
        judge.exiftool("-use", "MWG", "-s3", "-MWG:Keywords", path).decode()[:-1].split(", ")
    )


@pytest.mark.parametrize("ending", ["jpg", "tif"])
def test_iptc_wins_only_if_it_is_newer_and_embedded_tags_then_reach_it(own, indexed, ending):
    newer, older = (in_step(own / f"{name}.{ending}", len(name)) for name in ("newer", "old"))
    judge.write(newer, "-Keywords-=Gone", "-Keywords+=Newer", "-IPTC:Caption-Abstract=Now")
    judge.write(older, "-XMP:Subject=Only", "-XMP:Description=Later")
    library = indexed()
    assert judge.tags(library) == {newer.name: {"Old", "Newer"}, older.name: {"Only"}}
    assert list(by_path(library, "caption").values()) == ["Now", "Later"]
    library.add_tags({newer.name: ["Birds|Café"], older.name: ["Mine"]})
    assert len(library.embed_keywords().written) == 2
    assert by_the_working_groups_rule(newer) == {"Old", "Newer", "Birds", "Café"}
    assert by_the_working_groups_rule(older) == {"Only", "Mine"}
    library.index()
    assert judge.tags(library)[newer.name] == {"Old", "Newer", "Birds|Café"}
    assert library.embed_keywords().written == [] and not library.conflicts()


@pytest.mark.parametrize(
    ("caption", "typed"),
    [
        ("서울에서 친구와", "서울"),
        ("ຂ້ອຍໄປວຽງຈັນມື້ນີ້", "ວຽງຈັນ"),
        ("ខ្ញុំទៅភ្នំពេញថ្ងៃនេះ", "ភ្នំពេញ"),
        ("ရန်ကုန်မြို့", "ရန်ကုန်"),
        ("فِي الْقَاهِرَةِ", "القاهرة"),
        ("في القاهرة", "الْقَاهِرَةِ"),
        ("יְרוּשָׁלַיִם", "ירושלים"),
    ],
)
def test_a_word_is_found_in_a_caption_of_any_script(own, indexed, caption, typed):
    for seed, text in enumerate([caption, caption[::-1]]):
        pictures.save(own / f"{seed}.jpg", seed=seed)
        (own / f"{seed}.jpg.json").write_text(json.dumps({"description": text}))
    library = indexed()
    assert [photo.path for photo in library.photos(Filter(text=typed))] == ["0.jpg"]
    assert [match.path for match in library.search(text=f"text:{typed}").matches()] == ["0.jpg"]


def test_a_search_for_writing_in_another_script_says_which_are_read(library):
    notes = {w: " ".join(library.search(text=f"text:{w}").notes()) for w in ("аптека", "薬局café")}
    assert (
        "Latin, Greek, Chinese and Japanese" in notes["аптека"] and "Latin" not in notes["薬局café"]
    )


@pytest.fixture
def far_west(monkeypatch):
    monkeypatch.setenv("TZ", "PST8")
    getattr(time, "tzset", list)()
    yield
    monkeypatch.undo()
    getattr(time, "tzset", list)()


def test_a_trail_camera_has_the_date_of_its_maker_notes(own, indexed):
    note = b"\x01\xf1\x03\0" + bytes(18) + struct.pack("<6H", 5, 4, 10, 3, 16, 2020) + bytes(80)
    pictures.save_with(own / "a.jpg", tags={271: "RECONYX", 0x8769: {0x927C: note}})
    assert judge.fields(own / "a.jpg")[0]["Reconyx:DateTimeOriginal"] == "2020:03:16 10:04:05"
    assert by_path(indexed(), "taken") == {"a.jpg": datetime(2020, 3, 16, 10, 4, 5)}


def test_the_reported_files_give_the_right_facts(indexed, own, far_west):
    if not (DATA / "reported").is_dir():
        pytest.skip(f"The files are not in {DATA / 'reported'}; see DESKTOP_CBIR_DATA.")
    own.rmdir()
    own.symlink_to(DATA / "reported")
    library = indexed(videos=True)
    taken, tags = by_path(library, "taken"), judge.tags(library)
    assert not any(by_path(library, "problem").values())
    assert taken["camera-clock/DSC_0002.MOV"] == datetime(2019, 6, 15, 20, 31)
    assert taken["action-camera/GH010042.MP4"] == datetime(2024, 7, 5, 22, 30)
    assert taken["clock-in-name/VID_20190615_090000.mp4"] == datetime(2019, 6, 15, 9)
    assert taken["takeout-corrected/unset-clock.jpg"].year == 2014
    assert taken["takeout-corrected/untouched.jpg"] == datetime(2014, 8, 9, 21)
    assert all(date for path, date in taken.items() if path.startswith("takeout-names"))
    assert tags["video-keywords/apple.mov"] == tags["video-keywords/windows.mp4"] == {"Heron"}
    assert tags["newer-iptc/a.jpg"] == {"Old", "Newer"}
    assert tags["windows-gallery/a.jpg"] == {"Animals|Goat"}
    assert tags["numbered-sidecar/quay.dng"] == {"places|harbour"}
    best = library.search(like="mirrored-video/selfie.mp4").results(2)
    assert "mirrored-video/mirrored.png" in [match.path for match in best]
    assert by_path(library, "width")["photoshop/a.psd"] == 480
