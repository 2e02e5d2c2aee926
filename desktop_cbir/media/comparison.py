"""Whether one picture is only another that was saved again, at full size. For workers only.

The original is turned, resized and compressed as the supposed copy was. That shows how much
compression changes each block of pixels. A copy differs from the original by no more than that in
any block, while an edit, a bracket or the next frame of a burst does.
"""

import io
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from PIL import ExifTags, Image, ImageChops, ImageStat, JpegImagePlugin

from desktop_cbir.base.arrays import Floats
from desktop_cbir.base.processes import still_working
from desktop_cbir.media import colour, formats
from desktop_cbir.media.decode import open_picture
from desktop_cbir.media.formats import Match
from desktop_cbir.media.metadata import read_metadata

# A block's side in pixels, for Y, Cb and Cr. Most encoders halve the resolution of colour.
_BLOCKS = 8, 16, 16
_ROWS_AT_ONCE, _GLANCE = 512, 64
# Another encoder may change a block by this many times as much as ours, plus these levels of 255.
_NOISE_FACTOR, _ROUNDING = 1.5, 1.5
# Another resampling filter may change it by this share of its contrast.
_SHARE_OF_CONTRAST = 0.15
# A copy is on average no lighter, darker or more coloured than this, in levels.
_MOST_BIAS = 0.75
# If this share of the blocks is reproduced exactly, so is the encoder, and the rest were edited.
_SAME_ENCODER = 0.8
# A lossy WebP does not say how hard it was compressed.
_WEBP_QUALITY = 50
_FILTERS = "BICUBIC", "LANCZOS", "BILINEAR", "BOX", "HAMMING", "NEAREST"
_PLAIN_FORMATS = "JPEG", "MPO", "PNG", "WEBP", "TIFF", "BMP", "GIF"
_PLAIN_MODES = "1", "L", "LA", "P", "RGB", "RGBA"
_MIRRORED = 2, 4, 5, 7
_QUARTER_TURNS = [Image.Transpose[f"ROTATE_{degrees}"] for degrees in (90, 180, 270)]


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
    a copy in a format that holds more than 8 bits of RGB.
    """
    if not (formats.is_still(copy_path) and formats.is_still(original_path)):
        return None
    if _are_two_shots(copy_path, original_path):
        return Match.DIFFERENT
    with open_picture(copy_path) as stored, open_picture(original_path) as source:
        if not _is_plain(stored, copy_path) or _has_pages(stored) or _has_pages(source):
            return None
        copy, unturned = _in_one_colour_space(stored, source)
        original = _turned_like(copy, unturned, _is_mirrored(stored) != _is_mirrored(source))
        if original is None:
            return Match.DIFFERENT
        is_resized = copy.size != original.size
        if not is_resized and not _distance(copy, original):
            return Match.EXACT
        options = _compression(stored, copy_path)
        if not (is_resized or options):
            return Match.DIFFERENT
        resized, reproduced = _reproduce(copy, original, options)
        return Match.NEAR if _agrees(copy, resized, reproduced, is_resized) else Match.DIFFERENT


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
    """Return the original in the quarter turn that fits best, or None if its shape cannot fit."""
    original = original.transpose(Image.Transpose.FLIP_LEFT_RIGHT) if mirror else original
    ways = (original, *map(original.transpose, _QUARTER_TURNS))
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


def _compression(image: Image.Image, path: str) -> dict[str, object]:
    """Return the options that compress as this file was compressed, or none if it is lossless."""
    if isinstance(image, JpegImagePlugin.JpegImageFile):
        sampling = max(JpegImagePlugin.get_sampling(image), 0)
        return {"format": "JPEG", "qtables": image.quantization, "subsampling": sampling}
    with open(path, "rb") as file:
        is_lossy = image.format == "WEBP" and b"VP8L" not in file.read(65536)
    return {"format": "WEBP", "quality": _WEBP_QUALITY} if is_lossy else {}


def _reproduce(
    copy: Image.Image, original: Image.Image, options: dict[str, object]
) -> tuple[Image.Image, Image.Image]:
    """Return the original resized, and then compressed, in the way that comes nearest the copy."""
    least, best = np.inf, (original, original)
    for resized in _resizings(original, copy.size):
        still_working()
        reproduced = resized
        if options:
            resized.save(buffer := io.BytesIO(), **options)  # type: ignore[arg-type]
            reproduced = Image.open(buffer).convert("RGB")
        if (distance := _distance(copy, reproduced)) < least:
            least, best = distance, (resized, reproduced)
        if not distance:
            break
    return best


def _resizings(image: Image.Image, size: tuple[int, int]) -> Iterator[Image.Image]:
    """Yield a picture as the usual resampling methods reduce it."""
    if image.size == size:
        yield image
        return
    yield from (image.resize(size, Image.Resampling[name]) for name in _FILTERS)
    # Without antialiasing, as browsers and OpenCV do it.
    yield image.transform(
        size, Image.Transform.EXTENT, (0, 0, *image.size), Image.Resampling.BILINEAR
    )
    if (binned := image.reduce(round(image.width / size[0]))).size == size:
        yield binned


def _agrees(
    copy: Image.Image, original: Image.Image, reproduced: Image.Image, is_resized: bool
) -> bool:
    """Return whether compression and resampling explain the difference in every block."""
    channels = [image.convert("YCbCr").split() for image in (copy, original, reproduced)]
    for side, *images in zip(_BLOCKS, *channels, strict=True):
        blocks = _measure(images, side)
        allowed = _NOISE_FACTOR * blocks.noise + _ROUNDING
        allowed += is_resized * _SHARE_OF_CONTRAST * blocks.contrast
        if (blocks.error > allowed).any() or abs(blocks.shift.mean()) > _MOST_BIAS:
            return False
        # Any encoder reproduces a blank block, so only the others tell which one was used.
        is_exact = blocks.mismatch[blocks.contrast > _ROUNDING] == 0
        if is_exact.any() and is_exact.mean() > _SAME_ENCODER and blocks.mismatch.any():
            return False
    return True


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
