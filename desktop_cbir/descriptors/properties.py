"""What is measured in a thumbnail with no model: sharpness, light, colour and flatness."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from desktop_cbir.base.arrays import Bools, Floats, Ints, sigmoid

if TYPE_CHECKING:
    from PIL.Image import Image

# The kind of item in the cache, with the version of `measure`.
KIND = "properties 1"

# The value with even odds, and the change that multiplies the odds by e. That of sharpness was
# chosen on blurred copies of `birds` and Corel-10k, and the others by eye.
_BLURRY, _DARK = (0.26, 0.018), (0.18, 0.025)
_GREY, _FLAT = 6, 0.5
_LONG_STEP = 4
_PANORAMA = 2
# The sides of common screens, the longer first.
_SCREENS = """1136x640 1280x720 1280x800 1280x1024 1334x750 1366x768 1440x900 1600x720 1600x900
    1680x1050 1792x828 1920x1080 1920x1200 2048x1536 2160x1080 2160x1620 2208x1242 2220x1080
    2224x1668 2256x1504 2280x1080 2340x1080 2360x1640 2388x1668 2400x1080 2436x1125 2532x1170
    2556x1179 2560x1080 2560x1440 2560x1600 2560x1664 2622x1206 2688x1242 2732x2048 2778x1284
    2796x1290 2868x1320 2880x1800 2940x1912 2960x1440 3024x1964 3040x1440 3088x1440 3120x1440
    3200x1440 3440x1440 3456x2234 3840x2160 5120x2880"""
_SMALLEST_WINDOW = 400


class Measures(NamedTuple):
    """The measures of some pictures, which are NaN where they were never taken.

    `light` is the mean, from 0 to 1. `colour` is the chroma, in steps of 255, of the most colourful
    pixels. `flatness` is the share of the pixels that equal their neighbours.
    """

    sharpness: Floats
    light: Floats
    colour: Floats
    flatness: Floats

    def chances(self, name: str) -> Floats:
        """Return the chance that each picture is "blurry", "sharp" or "dark"."""
        values, (middle, scale) = (
            (self.light, _DARK) if name == "dark" else (self.sharpness, _BLURRY)
        )
        below = sigmoid((middle - values.astype(float)) / scale)
        return np.nan_to_num(1 - below if name == "sharp" else below)

    @property
    def is_grey(self) -> Bools:
        """Return which pictures are in black and white."""
        return self.colour < _GREY

    @property
    def is_flat(self) -> Bools:
        """Return which pictures are mostly areas of one colour, as a program's window is."""
        return self.flatness > _FLAT


def measure(image: "Image") -> bytes:
    """Return one picture's `Measures` as float32."""
    grey, *chroma = (np.asarray(band, np.float32) for band in image.convert("YCbCr").split())
    colour = np.quantile(np.hypot(*(each[::2, ::2] - 128 for each in chroma)), 0.995)
    flatness = np.mean(grey == np.roll(grey, (1, 1), (0, 1)))
    return np.array([_sharpness(grey), grey.mean() / 255, colour, flatness], "<f4").tobytes()


def is_panorama(widths: Ints, heights: Ints) -> Bools:
    """Return which pictures are at least twice as long as they are wide, and are no screen."""
    is_long = np.maximum(widths, heights) >= _PANORAMA * np.minimum(widths, heights)
    return np.asarray(is_long & ~fits_a_screen(widths, heights))


def fits_a_screen(widths: Ints, heights: Ints) -> Bools:
    """Return which pictures have just the size of a common screen."""
    screens = [complex(*map(int, screen.split("x"))) for screen in _SCREENS.split()]
    return np.isin(np.maximum(widths, heights) + 1j * np.minimum(widths, heights), screens)


def looks_like_a_screen(widths: Ints, heights: Ints, is_png: Bools, is_flat: Bools) -> Bools:
    """Return which pictures show two of the three signs: a screen's size, PNG, and flat areas."""
    signs = np.sum([fits_a_screen(widths, heights), is_png, is_flat], 0)
    return np.asarray((signs >= 2) & (np.maximum(widths, heights) >= _SMALLEST_WINDOW))


def _sharpness(grey: Floats) -> float:
    """Return how much finer detail there is than coarser, in the direction that has the least.

    Shake blurs one direction, and a missed focus all. The fourth power lets the strongest edges
    decide, so a sharp subject before a soft background is sharp.
    """
    margin, (height, width) = _LONG_STEP, grey.shape
    if min(height, width) <= 2 * margin:
        return 1

    def detail(down: int, across: int) -> float:
        before, middle, after = (
            grey[margin + y : height - margin + y, margin + x : width - margin + x]
            for y, x in ((-down, -across), (0, 0), (down, across))
        )
        return float(np.square(np.square(before + after - 2 * middle)).mean())

    ways = (0, 1), (1, 0), (1, 1), (1, -1)
    ratios = (detail(y, x) / (detail(_LONG_STEP * y, _LONG_STEP * x) + 1e-3) for y, x in ways)
    return float(min(ratios) ** 0.25)
