"""A photo or a video to upright sRGB pixels, at no more than the size that is needed."""

import io
import os
import struct
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any, BinaryIO

import pillow_heif
import pillow_jxl  # noqa: F401  (importing it registers the format)
import rawpy
from PIL import ExifTags, Image, UnidentifiedImageError

from desktop_cbir.base.text import readable
from desktop_cbir.errors import InputError, reason
from desktop_cbir.media import colour, formats, iptc
from desktop_cbir.media.formats import Original

MAX_PIXELS = 600_000_000
INDEX_SIDE = 256
THUMBNAIL_SIDE = 384

pillow_heif.register_heif_opener()

_FORMATS = ("JPEG", "PNG", "WEBP", "TIFF", "GIF", "BMP", "AVIF", "HEIF", "JXL", "PSD")
_PSD_HEADER = struct.Struct(">4s10xIIH")
_TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
_LIBRAW_ORIENTATIONS = {1: 2, 2: 4, 3: 3, 4: 5, 5: 8, 6: 6, 7: 7}


@dataclass(frozen=True)
class Picture:
    """Reduced RGB pixels, the full size as displayed, and what was wrong with the file.

    A video that was decoded throughout has its distinct `frames` by moment. `image` is the first.
    """

    image: Image.Image
    width: int
    height: int
    problem: str | None = None
    frames: Mapping[float, Image.Image] = field(default_factory=dict)

    @property
    def key(self) -> int:
        """Return a hash of the pixels. At `INDEX_SIDE`, it names the picture in the catalogue."""
        frames = (f"{at}".encode() + frame.tobytes() for at, frame in self.frames.items())
        return formats.content_key(self.image.width.to_bytes(4), self.image.tobytes(), *frames)


def decode(file: str | Original, side: int = INDEX_SIDE, throughout: bool = False) -> Picture:
    """Return a picture, reduced until its shorter side is `side`. Call it in a worker.

    Raises `InputError` with the reason when nothing can be shown.
    """
    path, turn, seconds = Original(file) if isinstance(file, str) else file
    formats.prepare_pillow()
    try:
        if os.path.getsize(path) == 0:
            raise InputError("The file is empty.")
        if formats.is_video(path):
            return _decode_video(path, side, seconds, throughout)
        kind = formats.container(path)
        raw = _decode_raw(path, side) if kind in (None, "TIFF") else None
        return _turned(raw or _decode_ordinary(path, kind, side), turn)
    except InputError:
        raise
    except UnidentifiedImageError:
        raise InputError("It is not a picture in a known format, or it is damaged.") from None
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError) as error:
        raise InputError(f"It cannot be read: {reason(error).rstrip('.')}.") from error


@contextmanager
def open_picture(path: str) -> Iterator[Image.Image]:
    """Open a file that is neither RAW nor a video. Its pixels are decoded when they are used."""
    formats.prepare_pillow()
    with open(path, "rb") as file:
        image = _open(file)
        require_size(*image.size)
        yield image


def is_adobe_rgb_without_profile(path: str) -> bool:
    """Return whether a JPEG is marked as Adobe RGB in the way of cameras: by its Exif alone."""
    if formats.container(path) != "JPEG":
        return False
    with suppress(LookupError, OSError, SyntaxError, ValueError), open_picture(path) as image:
        index = image.getexif().get_ifd(ExifTags.IFD.Interop).get(ExifTags.Interop.InteropIndex)
        return index == "R03" and not image.info.get("icc_profile")
    return False


def turn_between(own: int, wanted: int) -> int:
    """Return the orientation that takes a picture from one way of standing to another."""
    sensor = Picture(Image.frombytes("L", (2, 2), bytes(range(4))), 2, 2)
    upright, target = _turned(sensor, own), _turned(sensor, wanted)
    return next(turn for turn in range(1, 9) if _turned(upright, turn).key == target.key)


def thumbnail(image: Image.Image) -> bytes:
    """Return the JPEG that the grid shows."""
    small = image.copy()
    small.thumbnail((THUMBNAIL_SIDE, THUMBNAIL_SIDE), Image.Resampling.BICUBIC)
    buffer = io.BytesIO()
    small.save(buffer, "JPEG", quality=85)
    return buffer.getvalue()


def from_thumbnail(jpeg: bytes) -> Image.Image:
    """Return the pixels of a stored thumbnail."""
    return Image.open(io.BytesIO(jpeg)).convert("RGB")


def _open(file: BinaryIO) -> Image.Image:
    """Pillow reads Photoshop's files of 8 bits, and FFmpeg those of 16."""
    sign, height, width, depth = _PSD_HEADER.unpack(file.read(24).ljust(24))
    file.seek(0)
    if (sign, depth) != (b"8BPS", 16):
        return Image.open(file, formats=_FORMATS)
    from desktop_cbir.media import video  # FFmpeg is slow to load.

    require_size(width, height)
    image = video.still(content := file.read(), "psd")
    image.info["icc_profile"] = iptc.resource(content, iptc.COLOUR_PROFILE)
    return image


def _decode_ordinary(path: str, kind: str | None, side: int) -> Picture:
    with open(path, "rb") as file:
        image = _open(file)
        named_raw = formats.suffix(path) in formats.RAW
        if kind == "TIFF" and named_raw and ExifTags.Base.Make in _exif(image):
            # Pillow would pass the tiny thumbnail off as the photo.
            raise InputError("The RAW data is damaged, or from a camera that is not supported.")
        try:
            picture = _reduce(image, side)
        except OSError:
            if kind != "JPEG":
                raise
            file.seek(0)  # Given its end marker, libjpeg fills in what is missing with grey.
            mended = _reduce(Image.open(io.BytesIO(file.read() + b"\xff\xd9")), side)
            return replace(mended, problem="The file is cut short; part of it may be missing.")
        if kind == "HEIF" and not image.info.get("icc_profile"):
            file.seek(0)
            return replace(picture, image=colour.apply_code_points(picture.image, file.read(65536)))
        return picture


def _exif(image: Image.Image) -> dict[int, Any]:
    with suppress(SyntaxError, ValueError):  # Broken Exif does not make a broken picture.
        return dict(image.getexif())
    return {}


def require_size(width: int, height: int) -> None:
    """Refuse a picture that is too large to decode."""
    if width * height > MAX_PIXELS:
        raise InputError(
            f"It is too large: {width:,} × {height:,} pixels, "
            f"and the limit is {MAX_PIXELS // 10**6} megapixels."
        )


def _reduce(image: Image.Image, side: int, orientation: int | None = None) -> Picture:
    require_size(*image.size)
    width, height = image.size
    scale = min(1, side / min(width, height), 8 * side / max(width, height))
    size = max(1, round(width * scale)), max(1, round(height * scale))
    image.draft(None, size)
    image.load()
    # Asked after loading, because the TIFF and HEIF decoders turn the picture themselves.
    orientation = orientation or _exif(image).get(ExifTags.Base.Orientation, 1)
    small = colour.to_eight_bits(image).resize(size, Image.Resampling.BICUBIC, reducing_gap=2)
    small = colour.to_srgb(small, image.info.get("icc_profile"))
    return _turned(Picture(small, width, height), orientation)


def _turned(picture: Picture, orientation: int | None) -> Picture:
    if orientation in (5, 6, 7, 8):
        picture = replace(picture, width=picture.height, height=picture.width)
    if orientation in _TURNS:
        picture = replace(picture, image=picture.image.transpose(_TURNS[orientation]))
    return picture


def _decode_video(path: str, side: int, seconds: float | None, throughout: bool) -> Picture:
    from desktop_cbir.media import video  # FFmpeg is slow to load.

    problems: list[str] = []
    if seconds is None:
        found = video.distinct(video.spread_frames(path, side, problems))
        frames = list(found if throughout else islice(found, 1))
    else:
        frames = [video.frame_at(path, seconds, side)]
    if not frames:
        raise InputError("None of its frames can be read.")
    by_moment = {frame.seconds: frame.image for frame in frames}
    return Picture(frames[0].image, *frames[0].size, next(iter(problems), None), by_moment)


@contextmanager
def open_raw(path: str) -> Iterator[Any]:
    """Open a RAW file with LibRaw, which reads only what it is asked for."""
    with open(path, "rb") as file, rawpy.RawPy() as raw:
        if readable(path) == path:
            raw.open_file(path)
        else:
            raw.open_buffer(file)
        yield raw


def _decode_raw(path: str, side: int) -> Picture | None:
    """Return the camera's preview if it is large enough, else develop the sensor data."""
    with suppress(rawpy.LibRawError), open_raw(path) as raw:
        if _is_plain_tiff(path, (raw.sizes.raw_width, raw.sizes.raw_height)):
            return None
        width, height, flip = raw.sizes.width, raw.sizes.height, raw.sizes.flip
        require_size(width, height)
        orientation = _LIBRAW_ORIENTATIONS.get(flip, 1)
        half = min(width, height) >= 2 * side
        if orientation >= 5:
            width, height = height, width
        preview = _raw_preview(raw, side, orientation)
        if preview and min(preview.size) >= min(side, 0.9 * min(width, height)):
            return Picture(preview, width, height)
        try:
            developed = Image.fromarray(raw.postprocess(half_size=half, use_camera_wb=True))
        except rawpy.LibRawError:
            problem = "The RAW data is damaged or missing."
            if preview:
                return Picture(preview, width, height, problem + " Only its preview is shown.")
            raise InputError(problem) from None
        return Picture(_reduce(developed, side, 1).image, width, height)
    return None


def _is_plain_tiff(path: str, sensor: tuple[int, int]) -> bool:
    """Return whether what LibRaw takes for sensor data is a finished 16-bit picture."""
    with suppress(OSError, ValueError, SyntaxError), Image.open(path, formats=["TIFF"]) as image:
        is_whole = sorted(image.size) == sorted(sensor)
        return is_whole and ExifTags.Base.DNGVersion not in _exif(image)
    return False


def _raw_preview(raw: Any, side: int, orientation: int) -> Image.Image | None:
    with suppress(rawpy.LibRawError, OSError):
        preview = raw.extract_thumb()
        is_jpeg = preview.format == rawpy.ThumbFormat.JPEG
        image = Image.open(io.BytesIO(preview.data)) if is_jpeg else Image.fromarray(preview.data)
        return _reduce(image, side, orientation).image
    return None
