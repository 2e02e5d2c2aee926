"""A video's frames. Like the other decoders, it is for worker processes."""

import hashlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from typing import NamedTuple, cast

import av
import numpy as np
from av.container import InputContainer
from av.filter import Graph
from av.stream import Disposition
from av.video.frame import VideoFrame
from av.video.stream import VideoStream
from PIL import Image

from desktop_cbir.base.processes import still_working
from desktop_cbir.errors import InputError, reason
from desktop_cbir.media import colour

# A frame is taken this often or, from a long video, so many times in all.
SECONDS_BETWEEN_FRAMES, MAX_FRAMES = 2.0, 150
_FEWEST_FRAMES = 3
_PACKETS_BETWEEN_SIGNS_OF_LIFE = 1000
# A key frame needs no others to be decoded, and serves if it is this share of a step too early.
_EARLY = 0.45
# Playlists are left out, because they name other files and addresses.
_OPTIONS = {"format_whitelist": "mov,avi,matroska,mpegts,mpeg,asf", "export_xmp": "1"}
_OPTIONS |= {"export_all": "1"}  # Or it leaves out the fields that it has no name for.
_STILLS = "mjpeg", "png"
_MOST_PIXELS = 8192 * 8192
_BT_709, _BT_2020, _UNSPECIFIED = 1, 9, 2
# Frames are compared in so many cells a side. One cell must change by `_CHANGE` of 255 levels.
_GLANCE, _CHANGE, _BLANK, _DARK = 16, 24, 3, 24
# These codecs do not smooth their blocks' edges, which with few bits hide what a frame shows.
_BLOCKY_CODECS = "mpeg", "msmpeg", "h263", "wmv"
_FEW_BITS_A_PIXEL = 0.1
_DEBLOCKING = "filter=strong:block=8:alpha=0.25:beta=0.15:gamma=0.15:delta=0.15"
CUT_SHORT = "The video is cut short or damaged; part of it may be missing."


class Frame(NamedTuple):
    """Upright sRGB pixels, their moment, and the video's full size as displayed."""

    image: Image.Image
    seconds: float
    size: tuple[int, int]


@contextmanager
def opened(path: str) -> Iterator[tuple[InputContainer, VideoStream]]:
    """Open a video, with the stream that a player shows, which is never its cover."""
    try:
        with (
            open(path, "rb") as file,
            av.open(file, "r", options=_OPTIONS, metadata_errors="replace") as container,
        ):
            streams = [
                stream
                for stream in container.streams.video
                if stream.codec_context and not stream.disposition & Disposition.attached_pic
            ]
            if not streams:
                raise InputError("It holds no video in a known format.")
            best = container.streams.best("video")
            stream = min(streams, key=lambda s: (s.codec_context.name in _STILLS, s is not best))
            stream.codec_context.thread_count = 1
            stream.codec_context.options = {"max_pixels": str(_MOST_PIXELS)}
            yield container, stream
    except av.FFmpegError as error:
        cause = reason(error).rstrip(".")
        raise InputError(f"It is not a video in a known format, or is damaged: {cause}.") from error


def duration(container: InputContainer, stream: VideoStream) -> float:
    """Return the picture's length in seconds or, if it has none of its own, the file's."""
    if stream.duration and stream.time_base:
        return max(float(stream.duration * stream.time_base), 0)
    return max((container.duration or 0) / av.time_base, 0)


def beginning(container: InputContainer, stream: VideoStream) -> tuple[bytes, bool]:
    """Return a video's first packet, and whether it is shown mirrored."""
    first = b""
    with suppress(av.FFmpegError):
        for packet in islice(container.demux(stream), _PACKETS_BETWEEN_SIGNS_OF_LIFE):
            first = first or bytes(packet)
            for frame in packet.decode():
                return first, len(_flips(frame)) % 2 == 1
    return first, False


def still(content: bytes, codec: str) -> Image.Image:
    """Return a picture in a format that FFmpeg has a codec for."""
    with suppress(av.FFmpegError):
        for frame in cast(av.VideoCodecContext, av.Codec(codec).create()).decode(
            av.Packet(content)
        ):
            return Image.fromarray(frame.to_ndarray(format="rgb24"))
    raise InputError("It is damaged, or its colours are of a kind that cannot be read.")


def track_hashes(path: str) -> list[bytes]:
    """Return a hash of each track's packets: picture, sound, subtitles and data alike."""
    with opened(path) as (container, _):
        tracks = [hashlib.sha256() for _ in container.streams]
        for number, packet in enumerate(container.demux()):
            tracks[packet.stream_index].update(bytes(packet))
            if number % _PACKETS_BETWEEN_SIGNS_OF_LIFE == 0:
                still_working()
    return sorted(track.digest() for track in tracks)


def frame_at(path: str, seconds: float, side: int) -> Frame:
    """Return the frame that shows at a moment, reduced until its shorter side is `side`."""
    with opened(path) as (container, stream):
        reader = _Reader(container, stream)
        if (frame := reader.between(seconds - 0.001, seconds) or reader.last) is None:
            raise InputError("None of its frames can be read.")
        return reader.upright(frame, side)


def spread_frames(path: str, side: int, problems: list[str]) -> Iterator[Frame]:
    """Yield frames from all through a video. If it ends too soon, add that to `problems`."""
    with opened(path) as (container, stream):
        reader, length = _Reader(container, stream), duration(container, stream)
        count = np.clip(np.ceil(length / SECONDS_BETWEEN_FRAMES), _FEWEST_FRAMES, MAX_FRAMES)
        step = length / count if length else SECONDS_BETWEEN_FRAMES
        for number in range(int(count) if length else MAX_FRAMES):
            wanted = (number + 0.5 + _EARLY / 2) * step
            if frame := reader.between(wanted - _EARLY * step, wanted):
                yield reader.upright(frame, side)
                continue
            if reader.last:
                yield reader.upright(reader.last, side)
            if length and reader.end < length - max(step, SECONDS_BETWEEN_FRAMES):
                problems.append(CUT_SHORT)
            return


def distinct(frames: Iterable[Frame]) -> Iterator[Frame]:
    """Leave out each frame that looks like one before it, and black ones unless all are."""
    seen, blank = np.empty((0, _GLANCE**2 * 3)), None
    for frame in frames:
        glance = np.asarray(frame.image.resize((_GLANCE, _GLANCE), Image.Resampling.BOX), float)
        if glance.std((0, 1)).max() < _BLANK and glance.mean() < _DARK:
            blank = blank or frame
        elif (np.abs(seen - glance.ravel()).max(1) > _CHANGE).all():
            seen = np.vstack([seen, glance.ravel()])
            yield frame
    if blank and not len(seen):
        yield blank


def _flips(frame: VideoFrame) -> list[Image.Transpose]:
    """Return the reflections that make up a frame's display matrix, to the nearest right angle.

    It takes a pixel (p, q) to (ap + cq, bp + dq). One that flattens the picture counts as none.
    """
    stored = frame.side_data.get("DISPLAYMATRIX")
    a, b, _, c, d = np.frombuffer(stored, np.int32, 5).tolist() if stored else [0] * 5
    is_transposed = abs(b) > abs(a)
    steps = {
        Image.Transpose.TRANSPOSE: is_transposed,
        Image.Transpose.FLIP_LEFT_RIGHT: (c if is_transposed else a) < 0,
        Image.Transpose.FLIP_TOP_BOTTOM: (b if is_transposed else d) < 0,
    }
    return [flip for flip, is_needed in steps.items() if is_needed and a * d != b * c]


def _without_bars(image: Image.Image) -> Image.Image:
    """Cut off black bars that are alike on two opposite sides: they are no part of the picture."""
    lit, edges = np.asarray(image.convert("L")) > _DARK, []
    for rows in np.asarray(lit.any(0)), np.asarray(lit.any(1)):
        before, after = int(rows.argmax()), int(rows[::-1].argmax())
        is_bar = abs(before - after) <= 2 + len(rows) // 50 and before + after < 0.7 * len(rows)
        edges.append((before, len(rows) - after) if is_bar else (0, len(rows)))
    (left, right), (top, bottom) = edges
    return image.crop((left, top, right, bottom))


class _Reader:
    """Goes forward through a video, by seeking wherever that is likely to save decoding.

    It has `reached` the moment of the `last` frame, and has seen packets that last until `end`.
    """

    def __init__(self, container: InputContainer, stream: VideoStream) -> None:
        self._container, self._stream = container, stream
        self._tick, self._first = float(self._stream.time_base or 1), self._stream.start_time or 0
        self._frames, self._longest_run = self._decoded(), 0.0
        self.last: VideoFrame | None = None
        self.reached = self.end = 0.0

    def between(self, earliest: float, latest: float) -> VideoFrame | None:
        """Return a frame from within a stretch, or the first after it, or None at the end."""
        still_working()
        if earliest - self.reached > self._longest_run:
            self._seek(latest)
        while self.last is None or self.reached < earliest:
            if not self._advance():
                return None
        return self.last

    def upright(self, frame: VideoFrame, side: int) -> Frame:
        """Return a frame as a player shows it."""
        width = max(1, round(frame.width * (self._stream.sample_aspect_ratio or 1)))
        height = frame.height
        scale = min(1, side / min(width, height), 8 * side / max(width, height))
        size = max(1, round(width * scale)), max(1, round(height * scale))
        is_hd = frame.colorspace == _UNSPECIFIED and height > 576
        matrix = _BT_709 if is_hd else _BT_2020 if frame.colorspace == _BT_2020 else None
        rgb = self._smooth(frame).reformat(*size, "rgb24", matrix, interpolation="AREA", threads=1)
        image = Image.fromarray(rgb.to_ndarray())
        image = colour.from_code_points(
            _without_bars(image), frame.color_primaries, frame.color_trc
        )
        for flip in (flips := _flips(frame)):
            image = image.transpose(flip)
        full = (height, width) if Image.Transpose.TRANSPOSE in flips else (width, height)
        return Frame(image, round(self.reached, 3), full)

    def _smooth(self, frame: VideoFrame) -> VideoFrame:
        pixels = frame.width * frame.height * float(self._stream.average_rate or 25)
        is_starved = 0 < self._container.bit_rate < _FEW_BITS_A_PIXEL * pixels
        if not (is_starved and self._stream.codec_context.name.startswith(_BLOCKY_CODECS)):
            return frame
        graph = Graph()
        source = graph.add_buffer(self._stream, frame.width, frame.height, frame.format)
        graph.link_nodes(source, graph.add("deblock", _DEBLOCKING), graph.add("buffersink"))
        graph.configure()
        graph.vpush(frame)
        return graph.vpull()

    def _seek(self, seconds: float) -> None:
        """Go to the key frame before a moment. A stream without an index may land after it."""
        for back in 0, 2, 16, seconds:
            with suppress(av.FFmpegError):
                target = max(seconds - back, 0)
                tick = self._first + int(target / self._tick) if target else min(self._first, 0)
                self._container.seek(tick, stream=self._stream)
                self._frames = self._decoded()
                if (self._advance() and self.reached <= seconds + 0.001) or not target:
                    break
        self._longest_run = max(self._longest_run, seconds - self.reached)

    def _advance(self) -> bool:
        if (frame := next(self._frames, None)) is None:
            return False
        if frame.pts is None:
            self.reached += 1 / float(self._stream.average_rate or 25)
        else:
            self.reached = max((frame.pts - self._first) * self._tick, 0)
        self.last, self.end = frame, max(self.end, self.reached)
        return True

    def _decoded(self) -> Iterator[VideoFrame]:
        """Only MP4 and MOV surely give the picture's length. Elsewhere it may be the sound's."""
        counted = [self._stream] if "mov" in self._container.format.name else []
        with suppress(av.FFmpegError):
            for packet in self._container.demux(*counted):
                if packet.pts is not None and packet.time_base:
                    ends = (packet.pts + (packet.duration or 0)) * packet.time_base
                    self.end = max(self.end, float(ends) - self._first * self._tick)
                if packet.stream is self._stream:
                    with suppress(av.FFmpegError):  # The frames after a damaged one may be sound.
                        yield from self._stream.decode(packet)
