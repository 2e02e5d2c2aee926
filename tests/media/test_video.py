"""Videos: found by their frames, and harmless when broken."""

import os
import shutil
from datetime import datetime

import av
import numpy as np
import pytest
from PIL import Image

from desktop_cbir import Filter, Library, cli
from desktop_cbir.media import video
from desktop_cbir.media.decode import decode
from desktop_cbir.media.formats import Original
from desktop_cbir.media.samples import shipped_photos
from tests import clips, judge, pictures

RED, GREEN, BLUE = (pictures.picture(colour, 40, (128, 96)) for colour in pictures.COLOURS)
SHOTS = [(RED, 7), (GREEN, 3), (BLUE, 6)]


def difference(one, other):
    return np.abs(np.asarray(one, float) - np.asarray(other)).mean()


@pytest.mark.parametrize("ending", [".mp4", ".MOV", ".avi", ".mkv", ".mts"])
def test_each_shot_gives_one_frame_that_can_be_shown_again(tmp_path, ending):
    path = str(clips.save(tmp_path / f"a{ending}", [(Image.new("RGB", (8, 6)), 2), *SHOTS]))
    picture = decode(path, throughout=True)
    assert picture.problem is None and len(picture.frames) == 3
    for (seconds, frame), (shot, _) in zip(picture.frames.items(), SHOTS, strict=True):
        assert difference(frame, shot) < 6
        assert difference(decode(Original(path, 1, seconds)).image, frame) < 1
    assert difference(decode(path).image, RED) < 6


def test_black_bars_are_no_part_of_a_frame(tmp_path):
    picture = decode(str(clips.save(tmp_path / "a.mp4", [(RED, 1)], (256, 96))))
    assert picture.width == 256 and picture.image.width == pytest.approx(128, abs=2)


def test_a_long_video_gives_no_more_than_the_limit(tmp_path):
    path = clips.save(tmp_path / "a.mp4", [(RED, 400), (BLUE, 10)], (32, 24), rate=1)
    frames = list(video.spread_frames(str(path), 256, []))
    assert len(frames) == video.MAX_FRAMES and frames[-1].seconds > 400


def shown_by_ffmpeg(matrix):
    """Return the picture that the display matrix makes of `RED`, pixel by pixel."""
    (a, b, c, d), (q, p) = matrix, np.indices((RED.height, RED.width))
    x, y = a * p + c * q, b * p + d * q
    shown = np.zeros((np.ptp(y) + 1, np.ptp(x) + 1, 3), np.uint8)
    shown[y - y.min(), x - x.min()] = RED
    return shown


MATRICES = [m for x in (1, -1) for y in (1, -1) for m in ((x, 0, 0, y), (0, x, y, 0))]


@pytest.mark.parametrize("matrix", [*MATRICES, (-1, -1, -1, -1)])
def test_each_display_matrix_is_applied_and_a_malformed_one_is_not(tmp_path, matrix):
    picture = decode(str(clips.save(tmp_path / "a.mov", [(RED, 1)], matrix=matrix)))
    wanted = shown_by_ffmpeg(matrix if matrix in MATRICES else (1, 0, 0, 1))
    assert (picture.height, picture.width) == wanted.shape[:2]
    assert difference(picture.image, wanted) < 4


def remuxed(source, target, sound_seconds=0, last_seconds=0, cover=False):
    with av.open(str(source)) as old, av.open(str(target), "w") as new:
        if cover:
            still = new.add_stream("mjpeg", width=256, height=192, pix_fmt="yuvj420p")
            still.disposition = av.stream.Disposition.attached_pic
        picture = new.add_stream_from_template(old.streams.video[0])
        if sound_seconds:
            sound = new.add_stream("aac", 8000, layout="mono")
            silence = np.zeros((1, 8000 * sound_seconds), np.float32)
            (frame := av.AudioFrame.from_ndarray(silence, "fltp", "mono")).sample_rate = 8000
            new.mux([*sound.encode(frame), *sound.encode()])
        if cover:
            new.mux([*still.encode(av.VideoFrame.from_image(BLUE)), *still.encode()])
        packets = [packet for packet in old.demux() if packet.size]
        max(packets, key=lambda packet: packet.pts).duration *= 1 + 10 * last_seconds
        for packet in packets:
            packet.stream = picture
            new.mux(packet)
    return str(target)


@pytest.mark.parametrize("ending", [".mp4", ".mkv"])
@pytest.mark.parametrize("oddity", [{"sound_seconds": 30}, {"last_seconds": 30}, {"cover": True}])
def test_long_sound_a_long_last_frame_and_a_cover_are_no_damage(tmp_path, ending, oddity):
    plain = clips.save(tmp_path / "plain.avi", [(RED, 3)])
    picture = decode(remuxed(plain, tmp_path / f"odd{ending}", **oddity), throughout=True)
    assert picture.problem is None and difference(picture.image, RED) < 6


def test_hdr_is_undone(tmp_path):
    # In PQ, paper white is 58% of the signal, which would otherwise show as a middle grey.
    paper, pq = Image.new("RGB", (8, 6), (148,) * 3), {"color_trc": 16, "color_primaries": 9}
    assert np.mean(decode(str(clips.save(tmp_path / "b.mp4", [(paper, 1)], colour=pq))).image) > 230


def test_a_clip_is_found_at_its_moment_and_a_mark_keeps_that(library, folder, tmp_path):
    clips.save(folder / "clip.mp4", SHOTS)
    clips.save(folder / "other.mkv", [(pictures.picture("blue", 41), 4)])
    GREEN.save(tmp_path / "green.png")
    with Library.open(folder, videos=True) as both:
        both.index()
        for method in "plfsvm", "rocchio":
            search = both.search(like=tmp_path / "green.png", method=method)
            [first] = search.results(1)
            assert first.path == "clip.mp4" and 7 <= first.seconds < 10
        search.mark(["clip.mp4"], ["red/0.jpg"])
        search.save("Green")
        results = both.open_search("Green").results(None)
        assert results[0].seconds == first.seconds and len(results) == 38
        assert all(match.path.startswith("green") for match in results[1:9])
        assert {m.path for m in results if m.seconds is not None} == {"clip.mp4", "other.mkv"}
        assert both.search(like="blue/0.jpg").results(None) != both.search(like="clip.mp4").results(
            None
        )
        both.clear_cache()
        assert both.index().read == 38 and search.results(1)[0].seconds == first.seconds


def test_words_find_a_frame(scenes):
    photos = shipped_photos()
    shots = [(photos["brick"], 4), (photos["astronaut"], 3), (photos["grass"], 4)]
    clips.save(scenes.names.folder / "clip.mp4", shots, (320, 240))
    with Library.open(scenes.names.folder, videos=True) as both:
        both.index()
        [first] = both.search(text="astronaut").results(1)
        assert first.path == "clip.mp4" and 4 <= first.seconds < 7
        [seen] = both.suggest(["clip.mp4"], vocabulary=["astronaut"])["clip.mp4"]
        assert seen.confidence > 0.5 and seen.box is None


def test_a_tag_is_suggested_for_what_a_clip_shows_later(library, folder):
    clips.save(folder / "clip.mp4", SHOTS[:2])
    with Library.open(folder, videos=True) as both:
        both.index()
        both.add_tags({f"{c}/{n}.jpg": [c] for c in pictures.COLOURS for n in range(8)})
        likely = {s.tag for s in both.suggest(["clip.mp4"])["clip.mp4"] if s.confidence > 0.5}
        assert likely == {"red", "green"}
        assert "clip.mp4" in [candidate.path for candidate in both.review("green", 5)]


def test_apples_and_windows_keywords_are_tags(own, indexed):
    for name in "apple.mov", "windows.mp4":
        clips.save(own / name, [(RED, 1)])
    judge.write(own / "apple.mov", "-Keys:Keywords=Heron, Über")
    judge.write(own / "windows.mp4", "-Microsoft:Category=Birds/Owl", "-Microsoft:Category=Night")
    clips.save(own / "other.mkv", [(RED, 1)], tags={"KEYWORDS": "Sea;Sky"})
    assert judge.tags(indexed(videos=True)) == {
        "apple.mov": {"Heron", "Über"},
        "windows.mp4": {"Birds|Owl", "Night"},
        "other.mkv": {"Sea", "Sky"},
    }


def test_videos_are_listed_only_on_request_and_take_tags_and_sidecars(
    own, indexed, tmp_path, capsys
):
    tags = {"creation_time": "2019-06-15T12:00:00Z", "location": "+38.7139-009.1335/"}
    clips.save(own / "a.mp4", SHOTS, tags=tags | {"title": "Tram"})
    pictures.save(own / "a.jpg")
    both = indexed(videos=True)
    [clip] = both.photos(Filter(kind="video", place="Lisbon"))
    assert (clip.duration, clip.taken, clip.title) == (16, datetime(2019, 6, 15, 13), "Tram")
    both.add_tags({"a.mp4": ["Trams"]})
    assert both.write_sidecars().written == ["a.mp4.xmp"]
    assert "sidecar" in both.embed_keywords().skipped["a.mp4"]
    both.export(tmp_path / "out", "copies")
    assert (tmp_path / "out/a.mp4").read_bytes() == (own / "a.mp4").read_bytes()
    assert judge.keywords(tmp_path / "out/a.mp4.xmp")[0] == {"Trams"}
    stills = indexed()
    assert [photo.path for photo in stills.photos()] == ["a.jpg"] and stills.tags() == {}
    assert judge.tags(both) == {"a.mp4": {"Trams"}} and both.index().read == 0
    for flags, count in ([], 1), (["--videos"], 2), ([], 1):
        assert cli.run(["list", str(own), *flags]) == 0
        assert len(capsys.readouterr().out.splitlines()) == count


def test_a_deleted_clips_tags_go_to_no_still_or_clip_that_starts_alike(own, indexed):
    clips.save(own / "a.mp4", SHOTS), pictures.save(own / "stays.jpg")
    (library := indexed(videos=True)).add_tags({"a.mp4": ["mine"]})
    (own / "a.mp4").unlink()
    RED.save(own / "frame.png"), clips.save(own / "b.mp4", SHOTS[:1])
    library.index()
    assert judge.tags(library) == {} and len(library.missing_photos()) == 1


def test_a_broken_video_costs_only_itself(own, indexed):
    noise = np.random.default_rng(0).integers(0, 255, (20, 96, 128, 3), np.uint8)
    whole = clips.save(
        own / "whole.mp4", [(Image.fromarray(n), 1) for n in noise], movflags="faststart"
    )
    os.truncate(shutil.copy(whole, own / "cut.mp4"), whole.stat().st_size // 2)
    (own / "empty.mov").touch(), (own / "text.avi").write_text("no video " * 99)
    (own / "list.mkv").write_text("ffconcat version 1.0\nfile whole.mp4\n")
    library = indexed(videos=True)
    photos = {photo.path: photo for photo in library.photos()}
    assert "cut short" in photos["cut.mp4"].problem and photos["cut.mp4"].width == 128
    assert [path for path in photos if not photos[path].problem] == ["whole.mp4"]
    assert photos["list.mkv"].width == 0
    assert all(m.seconds is not None for m in library.search(like="whole.mp4").results(None))
