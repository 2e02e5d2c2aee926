"""Whether one picture is only another that was saved again, at full size. For workers only.

The original is turned, resized and compressed as the supposed copy was. Most often that gives the
copy exactly. Otherwise it shows how much compression changes each block of pixels: a copy differs
from the original by no more, while an edit, a bracket or the next frame of a burst does.
"""

import io
import os
from bisect import bisect_left
from collections.abc import Iterator
from enum import Enum, auto
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import ExifTags, Image, ImageChops, ImageStat, JpegImagePlugin

from desktop_cbir.base.arrays import Floats
from desktop_cbir.base.processes import still_working
from desktop_cbir.media import colour, formats
from desktop_cbir.media.decode import open_picture
from desktop_cbir.media.extras import chunks
from desktop_cbir.media.formats import Match
from desktop_cbir.media.metadata import read_metadata

# A block's side in pixels, for Y, Cb and Cr. Most encoders halve the resolution of colour.
_BLOCKS = 8, 16, 16
_ROWS_AT_ONCE, _GLANCE = 512, 64
# Another encoder may change a block by this many times as much as ours, plus these levels of 255.
_NOISE_FACTOR, _ROUNDING = 1.5, 1.5
# Over all blocks, its changes are nearer to ours.
_MEAN_NOISE_FACTOR, _MEAN_ROUNDING = 1.03, 0.05
# Another resampling filter may change it by this share of its contrast.
_SHARE_OF_CONTRAST = 0.15
# A copy is on average no lighter, darker or more coloured than this, in levels.
_MOST_BIAS = 0.75
# If this share of the blocks is reproduced exactly, so is the encoder, and the rest were edited.
_SAME_ENCODER = 0.8
_FILTERS = "BICUBIC", "LANCZOS", "BILINEAR", "BOX", "HAMMING", "NEAREST"
_PLAIN_FORMATS = "JPEG", "MPO", "PNG", "WEBP", "TIFF", "BMP"
_PLAIN_MODES = "1", "L", "LA", "P", "RGB", "RGBA"
_MIRRORED = 2, 4, 5, 7
_QUARTER_TURNS = [Image.Transpose[f"ROTATE_{degrees}"] for degrees in (90, 180, 270)]


class _Saved(NamedTuple):
    """A file's pixels in RGB, the open file that says how they were compressed, and its path."""

    pixels: Image.Image
    file: Image.Image
    path: str


class _Fit(Enum):
    """`EDITED` means that most blocks are reproduced exactly, and some are not."""

    NONE = auto()
    EDITED = auto()
    CLOSE = auto()
    EXACT = auto()


class _Blocks(NamedTuple):
    """For each block of one channel, in levels.

    `error` is the copy's RMS difference from the original, and `noise` is the same for the
    reproduction. `shift` and `mismatch` are the mean and RMS difference between those two.
    """

    error: Floats
    noise: Floats
    shift: Floats
    mismatch: Floats
    contrast: Floats


def compare(copy_path: str, original_path: str) -> Match | None:
    """Return how a file's picture relates to that of which it may be a copy.

    Return None where pixels cannot show it: for RAW files, videos and files of many pages, and for
    a copy in a format that may hold more than 8 bits of RGB, or metadata that is not read.
    """
    if not (formats.is_still(copy_path) and formats.is_still(original_path)):
        return None
    if _are_two_shots(copy_path, original_path):
        return Match.DIFFERENT
    with open_picture(copy_path) as stored, open_picture(original_path) as source:
        if not _is_plain(stored, copy_path) or _has_pages(stored) or _has_pages(source):
            return None
        pixels, unturned = _in_one_colour_space(stored, source)
        turned = _turned_like(pixels, unturned, _is_mirrored(stored) != _is_mirrored(source))
        if turned is None:
            return Match.DIFFERENT
        if pixels.size == turned.size and not _distance(pixels, turned):
            return Match.EXACT
        is_copy = _is_saved_from(
            _Saved(pixels, stored, copy_path), _Saved(turned, source, original_path)
        )
        return Match.NEAR if is_copy else Match.DIFFERENT


def _is_saved_from(copy: _Saved, original: _Saved) -> bool:
    """Look both ways, because a finer or larger version of a file can be reduced to that file."""
    forward = _fit(copy, original.pixels)
    if forward != _Fit.CLOSE:
        return forward == _Fit.EXACT
    if original.file.format not in _PLAIN_FORMATS:
        return True
    backward = _fit(original, copy.pixels)
    if backward == _Fit.CLOSE and copy.pixels.size == original.pixels.size:
        return os.path.getsize(original.path) <= os.path.getsize(copy.path)
    return backward not in (_Fit.EXACT, _Fit.EDITED)


def _are_two_shots(*paths: str) -> bool:
    one, other = map(read_metadata, paths)
    pairs = (one.taken, other.taken), (one.subsecond, other.subsecond), (one.camera, other.camera)
    return any(first and second and first != second for first, second in pairs)


def _is_plain(image: Image.Image, path: str) -> bool:
    """Return whether a file holds no more than Pillow shows, which reads 16-bit colour as 8."""
    with open(path, "rb") as file:
        depths = file.read(25)[24:] if image.format == "PNG" else b""
    depths = getattr(image, "tag_v2", {}).get(ExifTags.Base.BitsPerSample, depths)
    return image.format in _PLAIN_FORMATS and image.mode in _PLAIN_MODES and max([8, *depths]) == 8


def _has_pages(image: Image.Image) -> bool:
    """A JPEG's further pictures, such as a gain map, are attachments to its first."""
    return image.format != "MPO" and getattr(image, "n_frames", 1) > 1


def _in_one_colour_space(copy: Image.Image, original: Image.Image) -> list[Image.Image]:
    """Return both in RGB. Their stored values compare, unless the copy was converted."""
    profiles = [image.info.get("icc_profile") for image in (copy, original)]
    if profiles[0] in (None, profiles[1]):
        profiles = [None, None]
    return [
        colour.to_srgb(colour.to_eight_bits(image).copy(), profile)
        for image, profile in zip((copy, original), profiles, strict=True)
    ]


def _is_mirrored(image: Image.Image) -> bool:
    return image.getexif().get(ExifTags.Base.Orientation) in _MIRRORED


def _turned_like(copy: Image.Image, original: Image.Image, mirror: bool) -> Image.Image | None:
    """Return the original in the quarter turn that fits best, or None if its shape cannot fit.

    It is tried as it is stored too, because a copy may have lost its Exif orientation.
    """
    upright = original.transpose(Image.Transpose.FLIP_LEFT_RIGHT) if mirror else original
    ways = [original, *map(upright.transpose, _QUARTER_TURNS), *([upright] if mirror else [])]
    fitting = [way for way in ways if _can_shrink(way.size, copy.size)]
    glance = copy.resize((_GLANCE, _GLANCE))
    return min(fitting, key=lambda way: _distance(way.resize(glance.size), glance), default=None)


def _can_shrink(large: tuple[int, int], small: tuple[int, int]) -> bool:
    """Return whether one scale of at most 1 gives both sides, each rounded either way."""
    scales = [(side - 1) / whole for side, whole in zip(small, large, strict=True)]
    limits = [(side + 1) / whole for side, whole in zip(small, large, strict=True)]
    return max(scales) <= min(limits) and small[0] <= large[0] and small[1] <= large[1]


def _distance(one: Image.Image, other: Image.Image) -> float:
    return sum(ImageStat.Stat(ImageChops.difference(one, other)).sum2)


def _fit(saved: _Saved, source: Image.Image) -> _Fit:
    """Return how well resizing and compressing a picture gives a saved one."""
    options, is_resized = _compression(saved, source), saved.pixels.size != source.size
    if not (options or is_resized):
        return _Fit.NONE
    least, best = np.inf, (source, source)
    for resized in _resizings(source, saved.pixels.size):
        reproduced = (
            Image.open(_compressed(resized, options)).convert("RGB") if options else resized
        )
        if (distance := _distance(saved.pixels, reproduced)) < least:
            least, best = distance, (resized, reproduced)
        if not distance:
            return _Fit.EXACT
    channels = [image.convert("YCbCr").split() for image in (saved.pixels, *best)]
    blocks = [_measure(images, side) for side, *images in zip(_BLOCKS, *channels, strict=True)]
    # Any encoder reproduces a blank block, so only the others tell which one was used.
    is_exact = blocks[0].mismatch[blocks[0].contrast > _ROUNDING] == 0
    if is_exact.any() and is_exact.mean() > _SAME_ENCODER:
        return _Fit.EDITED
    return _Fit.CLOSE if all(_is_close(each, is_resized) for each in blocks) else _Fit.NONE


def _is_close(blocks: _Blocks, is_resized: bool) -> bool:
    """Return whether another encoder, and another filter, explain one channel's difference."""
    allowed = _NOISE_FACTOR * blocks.noise + _ROUNDING
    if is_resized:
        allowed += _SHARE_OF_CONTRAST * blocks.contrast
    elif blocks.error.mean() > _MEAN_NOISE_FACTOR * blocks.noise.mean() + _MEAN_ROUNDING:
        return False
    return bool((blocks.error <= allowed).all() and abs(blocks.shift.mean()) <= _MOST_BIAS)


def _compression(saved: _Saved, source: Image.Image) -> dict[str, Any]:
    """Return the options that compress as a file was compressed, or none if it is lossless."""
    if isinstance(saved.file, JpegImagePlugin.JpegImageFile):
        sampling = max(JpegImagePlugin.get_sampling(saved.file), 0)
        return {"format": "JPEG", "qtables": saved.file.quantization, "subsampling": sampling}
    content = Path(saved.path).read_bytes() if saved.file.format == "WEBP" else b""
    if content and (stream := dict(chunks(content, "WEBP")).get(b"VP8 ")):
        resized = source.resize(saved.pixels.size)

        # WebP does not store its quality, so it is sought by the size that it gives.
        def size_at(quality: int) -> int:
            return len(_compressed(resized, {"format": "WEBP", "quality": quality}).getvalue())

        return {"format": "WEBP", "quality": bisect_left(range(100), len(stream), key=size_at)}
    return {}


def _compressed(image: Image.Image, options: dict[str, Any]) -> io.BytesIO:
    still_working()
    image.save(buffer := io.BytesIO(), **options)
    return buffer


def _resizings(image: Image.Image, size: tuple[int, int]) -> Iterator[Image.Image]:
    """Yield a picture as the usual resampling methods resize it."""
    if image.size == size:
        yield image
        return
    yield from (image.resize(size, Image.Resampling[name]) for name in _FILTERS)
    if not (factor := round(image.width / size[0])) or size[0] > image.width:
        return
    # Without antialiasing, as browsers and OpenCV do it.
    for method in Image.Resampling.BILINEAR, Image.Resampling.BICUBIC:
        yield image.transform(size, Image.Transform.EXTENT, (0, 0, *image.size), method)
    if (binned := image.reduce(factor)).width - size[0] in (0, 1) and binned.height >= size[1]:
        yield binned.crop((0, 0, *size))


def _measure(images: list[Image.Image], side: int) -> _Blocks:
    """Compare one channel of the copy, the original and the reproduction, a strip at a time."""

    def mean(values: Floats) -> Floats:
        return np.asarray(Image.fromarray(values).reduce(side)).ravel()

    def rms(values: Floats) -> Floats:
        return np.sqrt(mean(values**2))

    (width, height), strips = images[0].size, []
    for top in range(0, height, _ROWS_AT_ONCE):
        box = 0, top, width, min(top + _ROWS_AT_ONCE, height)
        copy, original, reproduced = (np.asarray(each.crop(box), np.float32) for each in images)
        strips.append(
            _Blocks(
                error=rms(copy - original),
                noise=rms(reproduced - original),
                shift=mean(copy - reproduced),
                mismatch=rms(copy - reproduced),
                contrast=np.sqrt((mean(original**2) - mean(original) ** 2).clip(0)),
            )
        )
    return _Blocks(*np.concatenate(strips, axis=1))
