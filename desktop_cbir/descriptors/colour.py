"""The three colour features of Yap and Wu, section 4. Each takes a square picture."""

from typing import TYPE_CHECKING

import numpy as np

from desktop_cbir.base.arrays import Floats, Ints

if TYPE_CHECKING:
    from PIL import Image

_LINEAR = np.where(
    (_signal := np.arange(256) / 255) > 0.04045, ((_signal + 0.055) / 1.055) ** 2.4, _signal / 12.92
).astype(np.float32)
_RGB_TO_WHITE_RELATIVE_XYZ = np.array(
    [[0.4339, 0.3762, 0.1899], [0.2126, 0.7152, 0.0722], [0.0178, 0.1095, 0.8728]], np.float32
)


def to_lab(image: "Image.Image") -> Floats:
    """Return CIE L*a*b* planes divided by 100, shape (3, height, width)."""
    xyz = _RGB_TO_WHITE_RELATIVE_XYZ @ _LINEAR[np.asarray(image).reshape(-1, 3).T]
    x, y, z = np.where(xyz > 0.008856, np.cbrt(xyz), 7.787 * xyz + 16 / 116)
    return np.stack([1.16 * y - 0.16, 5 * (x - y), 2 * (y - z)]).reshape(3, *image.size[::-1])


def quantise(hsv: Ints, hues: int, saturations: int, values: int, greys: int) -> tuple[Ints, int]:
    """Return each pixel's bin, and the number of bins. Dark or pale pixels have no useful hue."""
    hue, saturation, value = hsv
    coloured = (hue * hues >> 8) * saturations + (saturation - 24) * saturations // 232
    coloured = coloured * values + (value - 32) * values // 224
    grey = (saturation < 24) | (value < 32)
    return np.where(grey, value * greys >> 8, greys + coloured), greys + hues * saturations * values


def colour_histogram(bins: Ints, count: int) -> Floats:
    """Return the share of the pixels in each bin."""
    return np.bincount(bins.ravel(), minlength=count) / bins.size


def colour_moments(pixels: Floats) -> Floats:
    """Return the mean, deviation and cube root of the skew along the last axis, flattened."""
    mean = pixels.mean(-1, keepdims=True)
    offset = pixels - mean
    square = offset * offset
    moments = [mean[..., 0], np.sqrt(square.mean(-1)), np.cbrt((square * offset).mean(-1))]
    return np.stack(moments).ravel()


def auto_correlogram(bins: Ints, count: int, distances: tuple[int, ...]) -> Floats:
    """Return the chance that a pixel at each distance, along a row or column, has the same bin."""
    chances = []
    for step in distances:
        same, pairs = np.zeros(count), np.zeros(count)
        for one, other in (bins[:, step:], bins[:, :-step]), (bins[step:], bins[:-step]):
            tally = np.bincount((2 * one + (one == other)).ravel(), minlength=2 * count)
            same += 2 * tally[1::2]
            pairs += tally[::2] + tally[1::2] + np.bincount(other.ravel(), minlength=count)
        chances.append(same / np.maximum(pairs, 1))
    return np.concatenate(chances)


def grid_cells(planes: Floats, across: int) -> Floats:
    """Cut (..., side, side) planes into a grid: (..., across * across, pixels of a cell)."""
    *leading, side, _ = planes.shape
    cell = side // across
    cut = planes[..., : cell * across, : cell * across].reshape(
        *leading, across, cell, across, cell
    )
    return cut.swapaxes(-3, -2).reshape(*leading, across * across, cell * cell)
