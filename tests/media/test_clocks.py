"""A video has the day on which it was taken, on every computer."""

import struct
import time
from datetime import datetime

import av
import pytest

from desktop_cbir.media import facts
from desktop_cbir.media.gazetteer import gazetteer
from desktop_cbir.media.metadata import read_metadata
from tests import clips, judge, pictures

STORED, SHOT = {"creation_time": "2019-06-15T22:30:00Z"}, [(pictures.picture(), 2)]
AS_STORED, IN_TOKYO = datetime(2019, 6, 15, 22, 30), datetime(2019, 6, 16, 7, 30)
pytestmark = pytest.mark.skipif(not hasattr(time, "tzset"), reason="Only Unix can change its zone.")


@pytest.fixture
def times(_towns, monkeypatch):
    """Returns a file's dates on computers in three time zones."""

    def read(path):
        found, dates = read_metadata(str(path)), []
        for zone in "UTC0", "PST8", "NZST-12":
            monkeypatch.setenv("TZ", zone)
            time.tzset()
            locate = gazetteer(_towns.parent).locate
            taken = facts.resolve(found.sources, locate, path.name, found.duration).taken
            dates.append(taken and taken.start)
        return dates

    yield read
    monkeypatch.undo()
    time.tzset()


@pytest.mark.parametrize(
    ("name", "tags", "wanted"),
    [
        ("a.mov", {"date": "2019-06-16T07:30:00+0900"}, IN_TOKYO),
        ("a.mov", {"make": "NIKON CORPORATION"}, AS_STORED),
        ("a.mov", {"comment": "FUJIFILM DIGITAL CAMERA X-T2"}, AS_STORED),
        ("a.mp4", {"encoder": "", "make": "GoPro", "location": "+35.68+139.76/"}, AS_STORED),
        ("a.mp4", {"com.samsung.android.utc_offset": "+0900"}, IN_TOKYO),
        ("a.mp4", {"location": "+35.68+139.76/"}, IN_TOKYO),
        ("a.mp4", {"location": "+30.00+136.00/"}, IN_TOKYO),  # On the open sea.
        ("VID_20190616_073000.mp4", {}, IN_TOKYO),
        ("VID_20190616_072958.mp4", {"com.samsung.android.utc_offset": "soon"}, None),
        ("20190615_223000.mp4", {"location": "+95+999/"}, AS_STORED),
    ],
)
def test_the_evidence_in_a_video_decides(tmp_path, times, name, tags, wanted):
    path = clips.save(tmp_path / name, SHOT, tags=STORED | tags, movflags="use_metadata_tags")
    assert times(path) == [wanted or datetime(2019, 6, 16, 7, 29, 58)] * 3


def test_a_date_with_an_offset_among_the_user_data_decides(tmp_path, times):
    path = clips.save(tmp_path / "a.mov", SHOT, tags=STORED)
    judge.write(path, "-UserData:DateTimeOriginal=2019:06:16 07:30:00+09:00")
    assert times(path) == [IN_TOKYO] * 3


def test_a_name_with_only_a_day_fixes_the_day(tmp_path, times):
    path = clips.save(tmp_path / "VID-20190616-WA0001.mp4", SHOT, tags=STORED)
    assert {taken.day for taken in times(path)} == {16}


@pytest.mark.parametrize("name", ["a.mp4", "PXL_20190615_223000123.mp4", "20200101_120000.mp4"])
def test_without_evidence_this_computers_zone_counts(tmp_path, times, name):
    assert [t.hour for t in times(clips.save(tmp_path / name, SHOT, tags=STORED))] == [22, 14, 10]


@pytest.mark.parametrize(
    ("kind", "content"),
    [
        (b"uuid", b"Canon\0" + b"2019:06:16 07:30:00\0"),
        (b"meta", b'<NonRealTimeMeta><CreationDate value="2019-06-16T07:30:00+09:00"/>'),
        (b"uuid", b"GoPro TZONs\x02\x00\x01" + struct.pack(">h", 540)),
    ],
)
def test_a_makers_own_box_gives_the_clock(tmp_path, times, kind, content):
    path = clips.save(tmp_path / "a.mp4", SHOT, tags=STORED)
    box = kind + bytes(16) + content
    path.write_bytes(path.read_bytes() + struct.pack(">I", 4 + len(box)) + box)
    assert times(path) == [IN_TOKYO] * 3


@pytest.mark.parametrize("clock", ["073000", "000002"])
def test_a_camcorders_date_is_read_from_its_stream_as_exiftool_reads_it(tmp_path, times, clock):
    listed = bytes.fromhex(f"02 18 12201906 19 16{clock}")
    message = bytes.fromhex("17ee8c60f84d11d98cd60800200c9a66") + b"MDPM" + listed
    unit = (b"\6\5" + bytes([len(message)]) + message + b"\x80").replace(b"\0\0\2", b"\0\0\3\2")
    plain = clips.save(tmp_path / "plain.mts", SHOT)
    with av.open(str(plain)) as old, av.open(str(path := tmp_path / "a.mts"), "w", "mpegts") as new:
        stream = new.add_stream_from_template(old.streams.video[0])
        for packet in filter(lambda packet: packet.size, old.demux()):
            start, _, rest = bytes(packet).partition(sign := b"\0\0\1\x06")
            rest = rest[rest.find(b"\0\0\1") :]
            dated = av.Packet(start + sign[:3] + unit + rest if rest else start)
            dated.pts, dated.dts, dated.time_base = packet.pts, packet.dts, packet.time_base
            dated.stream = stream
            new.mux(dated)
    said = judge.fields(path)[0]["H264:DateTimeOriginal"]
    assert times(path) == [datetime.strptime(said[:19], "%Y:%m:%d %H:%M:%S")] * 3
    assert times(plain) == [None] * 3
