"""Keywords and dates as other programs store them."""

import sys
from datetime import datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from desktop_cbir import InputError
from desktop_cbir.base.text import tidy_tag
from desktop_cbir.media import sidecars
from desktop_cbir.media.metadata import read_metadata
from desktop_cbir.media.sidecars import Neighbours
from desktop_cbir.media.xmp import Packet
from tests import judge, pictures

any_tags = st.sets(st.text(max_size=12).map(tidy_tag).filter(bool), max_size=5)
awkward_tags = st.sets(st.text("ab|/ <&é", max_size=5).map(tidy_tag).filter(bool), max_size=5)


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        (["-IPTC:Keywords=a", "-IPTC:Keywords=b, c"], {"a", "b, c"}),
        (["-IPTC:Keywords=café"], {"café"}),
        (["-IPTC:CodedCharacterSet=UTF8", "-IPTC:Keywords=鳥"], {"鳥"}),
        (["-XPKeywords=a;鳥"], {"a", "鳥"}),
        (["-IPTC:Keywords=old", "-XMP:Subject=new"], {"new"}),
        (["-IPTC:Keywords=old", "-XMP:Rating=3"], {"old"}),
        (["-XMP:Subject=a", "-XPKeywords=b"], {"a", "b"}),
    ],
)
def test_embedded_keywords_are_read_and_xmp_wins_where_it_has_any(tmp_path, written, expected):
    judge.write(path := pictures.save(tmp_path / "a.jpg"), *written)
    assert read_metadata(str(path)).keywords.tags() == expected


@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.tif", "a.webp", "a.heic", "a.avif"])
def test_each_format_gives_its_hierarchy_and_date_under_any_name(tmp_path, name):
    path = pictures.save(tmp_path / name)
    judge.write(path, "-HierarchicalSubject=Birds|Heron", "-DateTimeOriginal=2024:05:06 07:08:09")
    found = read_metadata(
        str(path.rename(tmp_path / ("\udcff.jpg" if sys.platform == "linux" else "日本.jpg")))
    )
    assert (found.keywords.tags(), found.taken) == ({"Birds|Heron"}, datetime(2024, 5, 6, 7, 8, 9))


def test_keywords_are_read_from_a_photo_that_exiv2_refuses(tmp_path):
    path = pictures.save(tmp_path / "a.jpg", icc_profile=b"\xff" * 200)
    judge.write(path, "-m", "-IPTC:Keywords=café")
    assert read_metadata(str(path)).keywords.tags() == {"café"}


@pytest.mark.parametrize(
    ("stored", "expected"),
    [
        ({"flat": ["Birds", "Heron", "sky"], "paths": ["Birds|Heron"]}, {"Birds|Heron", "sky"}),
        ({"flat": ["Heron"], "digikam": ["Birds/Heron"]}, {"Birds|Heron"}),
        ({"flat": ["AC/DC", "Paris, France"]}, {"AC/DC", "Paris, France"}),
        ({"paths": ["Bands|AC/DC"], "digikam": ["Bands/AC/DC"]}, {"Bands|AC/DC"}),
        ({"flat": ["darktable", "format", "nef", "a"], "paths": ["darktable|format|nef"]}, {"a"}),
        ({"flat": ["cafe\u0301"], "paths": ["caf\u00e9"]}, {"caf\u00e9"}),
        ({"flat": ["x" * 1001, "a"]}, {"a"}),
    ],
)
def test_each_field_has_its_own_separator_and_levels_fold(tmp_path, stored, expected):
    path = judge.sidecar(tmp_path / "a.xmp", **stored)
    assert sidecars.load(str(path)).keywords().tags() == expected


@settings(derandomize=True, deadline=None, database=None, max_examples=200)
@given(first=any_tags | awkward_tags, second=any_tags | awkward_tags, digikam=st.booleans())
def test_any_tags_survive_being_written_and_then_replaced(tmp_path_factory, first, second, digikam):
    path = tmp_path_factory.getbasetemp() / "round-trip.xmp"
    packet = sidecars.load(str(judge.sidecar(path, digikam=["old"] if digikam else [])))
    packet.merge(first, {"old"} - first)
    packet = Packet(bytes(packet))
    assert packet.keywords().tags() == first
    packet.merge(second, first - second)
    packet = Packet(bytes(packet))
    assert packet.keywords().tags() == second
    assert not packet.merge(second, first - second)


@pytest.mark.parametrize(
    ("names", "photo", "naming", "read", "written"),
    [
        ("a.NEF", "a.NEF", "auto", "", "a.xmp"),
        ("a.NEF", "a.NEF", "long", "", "a.NEF.xmp"),
        ("a.dng", "a.dng", "auto", "", "a.dng.xmp"),
        ("a.jpg", "a.jpg", "short", "", "a.xmp"),
        ("a.jpg a.XMP", "a.jpg", "long", "a.XMP", "a.XMP"),
        ("a.jpg a.xmp a.jpg.xmp", "a.jpg", "auto", "a.jpg.xmp a.xmp", "a.jpg.xmp a.xmp"),
        ("a.NEF a.jpg", "a.NEF", "auto", "", "a.xmp"),
        ("a.NEF a.jpg a.xmp", "a.jpg", "short", "", "a.jpg.xmp"),
        ("a.NEF a.CR2", "a.NEF", "short", "", "a.NEF.xmp"),
        ("a.png a.jpg a.xmp", "a.jpg", "auto", "a.xmp", "a.jpg.xmp"),
        ("a.jpg A.jpg A.jpg.xmp", "a.jpg", "auto", "", "a.jpg.xmp"),
        ("a.jpg a.jpg.png", "a.jpg.png", "short", "", "a.jpg.png.xmp"),
        ("a.jpg a.jpg.nef", "a.jpg.nef", "auto", "", "a.jpg.nef.xmp"),
        ("a.jpg a.jpg.nef a.jpg.xmp", "a.jpg", "auto", "a.jpg.xmp", "a.jpg.xmp"),
        ("e\u0301.jpg \u00e9.xmp", "e\u0301.jpg", "auto", "\u00e9.xmp", "\u00e9.xmp"),
    ],
)
def test_no_two_photos_write_the_same_sidecar(names, photo, naming, read, written):
    neighbours = Neighbours(names.split())
    assert neighbours.to_read(photo) == read.split()
    assert neighbours.to_write(photo, naming) == written.split()


def test_a_sidecar_past_the_limit_is_refused_unread(tmp_path):
    with open(tmp_path / "a.xmp", "wb") as file:
        file.truncate(5 * 10**9)
    with pytest.raises(InputError, match=r"a\.xmp.*5,000 MB.*64 MB"):
        sidecars.load(str(tmp_path / "a.xmp"))


def test_a_sidecar_cannot_pull_in_another_file(tmp_path):
    (tmp_path / "diary.txt").write_text("private")
    text = judge.sidecar(tmp_path / "a.xmp", flat=["a", "&other;"]).read_text()
    doctype = f'<!DOCTYPE x [<!ENTITY other SYSTEM "{(tmp_path / "diary.txt").as_uri()}">]>'
    packet = Packet(text.replace("<x:xmpmeta", doctype + "<x:xmpmeta", 1).encode())
    assert packet.keywords().tags() == {"a"}
