"""Any pixel format and colour space to 8-bit sRGB."""

import io
from functools import lru_cache

import numpy as np
from PIL import Image, ImageCms

from desktop_cbir.base.arrays import Floats

# Code points of ITU-T H.273, which HEIF, AVIF and videos use in place of a profile.
_PQ, _HLG = 16, 18
_TO_SRGB_PRIMARIES = {
    9: [[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]],
    12: [[1.2249, -0.2249, 0.0], [-0.0421, 1.0421, 0.0], [-0.0196, -0.0786, 1.0983]],
}
_PAPER_WHITE_NITS = 203
_FROM_ADOBE_PRIMARIES = [[1.3984, -0.3984, 0.0], [0.0, 1.0, 0.0], [0.0, -0.0429, 1.0429]]
_ADOBE_GAMMA = 563 / 256


def to_eight_bits(image: Image.Image) -> Image.Image:
    """Return the image in a mode that can be resized smoothly, with its transparency as alpha."""
    if image.mode.startswith("I;16"):
        return Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    if image.mode in ("I", "F"):  # These have no nominal white.
        values = np.nan_to_num(np.asarray(image, np.float32), posinf=0, neginf=0).clip(0)
        white = next((w for w in (1, 255, 65535) if values.max() <= w), values.max())
        return Image.fromarray((values * (255 / white)).astype(np.uint8))
    if image.has_transparency_data:
        return image.convert("LA" if image.mode in ("1", "L", "LA", "La") else "RGBA")
    if image.mode in ("RGB", "L", "CMYK", "LAB"):
        return image
    return image.convert("L" if image.mode == "1" else "RGB")


def to_srgb(image: Image.Image, profile: bytes | None) -> Image.Image:
    """Apply the colour profile, if it is sound, and lay transparent pixels on white."""
    alpha = image.getchannel("A") if image.mode in ("LA", "RGBA") else None
    if alpha:
        image = image.convert(image.mode[:-1])
    transform = _transform(profile, image.mode) if profile else None
    if transform or image.mode != "RGB":
        image = transform.apply(image) if transform else image.convert("RGB")
    if alpha:
        image = Image.composite(image, Image.new("RGB", image.size, "white"), alpha)
    image.info = {}
    return image


def is_srgb(profile: bytes) -> bool:
    """Return whether a colour profile is the one that is assumed where a file has none."""
    try:
        return ImageCms.getProfileDescription(io.BytesIO(profile)).startswith("sRGB")
    except ImageCms.PyCMSError:
        return False


@lru_cache(maxsize=16)
def _transform(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    try:
        source = ImageCms.ImageCmsProfile(io.BytesIO(profile))
        return ImageCms.buildTransform(source, ImageCms.createProfile("sRGB"), mode, "RGB")
    except (ImageCms.PyCMSError, OSError):
        return None


def apply_code_points(image: Image.Image, header: bytes) -> Image.Image:
    """Bring a wide-gamut or HDR picture to sRGB, by the `nclx` box in its HEIF or AVIF header."""
    box = header.partition(b"colrnclx")[2]
    return from_code_points(image, int.from_bytes(box[:2]), int.from_bytes(box[2:4]))


def from_code_points(image: Image.Image, primaries: int, transfer: int) -> Image.Image:
    """Bring a picture with these primaries and this transfer curve to sRGB."""
    if primaries not in _TO_SRGB_PRIMARIES and transfer not in (_PQ, _HLG):
        return image
    light = _linear_light(np.arange(256) / 255, transfer).astype(np.float32)[np.asarray(image)]
    light = light @ np.asarray(_TO_SRGB_PRIMARIES.get(primaries, np.eye(3)), np.float32).T
    if transfer in (_PQ, _HLG):  # Roll the highlights off instead of clipping them.
        light = np.where(light > 0.5, 0.5 + 0.5 * np.tanh(2 * light - 1), light)
    return _from_linear_light(light)


def from_adobe_rgb(image: Image.Image) -> Image.Image:
    """Bring a picture from Adobe RGB to sRGB."""
    light = ((np.arange(256, dtype=np.float32) / 255) ** _ADOBE_GAMMA)[np.asarray(image)]
    return _from_linear_light(light @ np.asarray(_FROM_ADOBE_PRIMARIES, np.float32).T)


def _from_linear_light(light: Floats) -> Image.Image:
    light = light.clip(0, 1)
    signal = np.where(light > 0.0031308, 1.055 * light ** (1 / 2.4) - 0.055, 12.92 * light)
    return Image.fromarray((signal * 255).round().astype(np.uint8))


def _linear_light(signal: Floats, transfer: int) -> Floats:
    """Undo a transfer curve, so that 1 is paper white (ITU-R BT.2100 and BT.2408)."""
    if transfer == _PQ:
        power = signal ** (1 / 78.84375)
        ratio = np.maximum(power - 0.8359375, 0) / (18.8515625 - 18.6875 * power)
        nits: Floats = 10_000 * ratio ** (1 / 0.1593017578125)
        return nits / _PAPER_WHITE_NITS
    if transfer == _HLG:
        bright = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
        return 1000 * np.where(signal > 0.5, bright, signal**2 / 3) ** 1.2 / _PAPER_WHITE_NITS
    return np.where(signal > 0.04045, ((signal + 0.055) / 1.055) ** 2.4, signal / 12.92)
