"""The 809 values of each region of a picture (Tian, section 4), and their stored form.

Every filter runs once over the whole picture. Its answers are averaged into a coarse map, and a
region, or a cell of one, is a row of weights over that map.
"""

import zlib
from dataclasses import dataclass
from functools import cache

import numpy as np
from PIL import Image
from scipy import ndimage
from skimage.feature import canny, local_binary_pattern

from desktop_cbir.base.arrays import Bools, Floats, Ints, Pixels
from desktop_cbir.descriptors import colour, texture
from desktop_cbir.descriptors.segmentation import segment

# Stored regions carry this name. Change it with any change to what `describe` returns.
KEY = "regions-1"

# Grid colour moments, local binary patterns, Gabor moments, edge orientations, GIST.
PARTS = (81, 59, 120, 37, 512)
LENGTH = sum(PARTS)

_SIDE, _LABEL_SIDE, _MAP_SIDE = 128, 64, 32


@dataclass(frozen=True)
class Regions:
    """A picture's regions, from the largest down.

    `labels` covers the picture, with -1 where a region was dropped. Row 0 of `values` describes the
    whole picture, and row r + 1 region r, in one byte a value.
    """

    labels: Ints
    values: Pixels

    def to_bytes(self) -> bytes:
        """Return the stored form: the number of rows, the rows, and the compressed labels."""
        labels = zlib.compress(self.labels.astype(np.int8).tobytes())
        return bytes([len(self.values)]) + self.values.tobytes() + labels


def stored_values(stored: bytes) -> Pixels:
    """Return `Regions.values` from the stored form."""
    return np.frombuffer(stored, np.uint8, stored[0] * LENGTH, 1).reshape(-1, LENGTH)


def stored_labels(stored: bytes) -> Ints:
    """Return `Regions.labels` from the stored form."""
    labels = zlib.decompress(stored[1 + stored[0] * LENGTH :])
    return np.frombuffer(labels, np.int8).reshape(_LABEL_SIDE, _LABEL_SIDE)


def describe(image: Image.Image) -> Regions:
    """Cut an RGB picture into regions, and describe each."""
    lab = colour.to_lab(image.resize((_SIDE, _SIDE), Image.Resampling.BICUBIC))
    labels = segment(_resampled(lab, _LABEL_SIDE))
    masks = [np.ones_like(labels), *(labels == region for region in range(labels.max() + 1))]
    cover = _resampled(np.array(masks, np.float32), _MAP_SIDE)
    whole = cell_weights(cover, 1)
    parts = [
        grid_colour_moments(lab, cell_weights(cover, 3)),
        np.sqrt(binary_patterns(lab[0], whole)),
        gabor_moments(lab[0], whole),
        np.sqrt(edge_orientations(lab[0], whole)),
        np.sqrt(gist(lab[0], cell_weights(cover, 4))),
    ]
    values = np.concatenate([part.reshape(len(cover), -1) for part in parts], 1)
    return Regions(labels, np.rint(255 * values.clip(0, 1)).astype(np.uint8))


def cell_weights(cover: Floats, across: int) -> Floats:
    """Lay a grid over each region's box: (regions, across * across, places), each summing to 1.

    `cover`, shape (regions, side, side), is the share of each place that is in the region. A cell
    that the region misses is described by the surroundings that it holds.
    """
    rows, columns = (_bands(cover.max(axis) > 0, across) for axis in (2, 1))
    cells = rows[:, :, None, :, None] * columns[:, None, :, None, :]
    weights = (cells * (cover[:, None, None] + 0.02)).reshape(len(cover), across**2, -1)
    shares: Floats = weights / weights.sum(-1, keepdims=True)
    return shares


def moments(planes: Floats, weights: Floats) -> tuple[Floats, Floats, Floats]:
    """Return each plane's mean, deviation and cube root of the skew, under each row of weights."""
    square = planes * planes
    mean, second, third = (_pooled(power, weights) for power in (planes, square, square * planes))
    deviation = np.sqrt(np.maximum(second - mean**2, 0))
    return mean, deviation, np.cbrt(third - 3 * mean * second + 2 * mean**3)


def grid_colour_moments(lab: Floats, cells: Floats) -> Floats:
    """Return 3 moments of L*, a* and b* in each of 9 cells, about within [0, 1]."""
    mean, deviation, skew = moments(lab, cells)
    signed = np.sign(mean) * np.sqrt(np.abs(mean)) / 2 + 0.5  # Most colours are close to grey.
    return np.concatenate([mean[..., :1], signed[..., 1:], np.sqrt(deviation), skew + 0.5], -1)


def binary_patterns(grey: Floats, weights: Floats) -> Floats:
    """Return the shares of the 58 uniform patterns of 8 neighbours, and of all the others."""
    levels = np.pad(np.rint(255 * grey.clip(0, 1)).astype(np.uint8), 1, mode="edge")
    patterns = local_binary_pattern(levels, 8, 1, "nri_uniform")[1:-1, 1:-1]
    return _histogram(patterns.astype(np.int64), 59, weights)


def gabor_moments(grey: Floats, weights: Floats) -> Floats:
    """Return 3 moments of the response at 5 scales and 8 orientations, about within [0, 1]."""
    octaves = [moments(np.sqrt(octave), weights) for octave in texture.gabor_responses(grey, 5, 8)]
    return np.concatenate([np.dstack([3 * m, 6 * d, 4 * s + 0.5]) for m, d, s in octaves], -1)


def edge_orientations(grey: Floats, weights: Floats) -> Floats:
    """Return the shares of Canny edge pixels in 36 directions, and of pixels off any edge."""
    down, right = np.gradient(ndimage.gaussian_filter(grey, 1))
    directions = np.rint(np.arctan2(down, right) * 36 / np.pi).astype(np.int64) % 36
    return _histogram(np.where(canny(grey, mode="nearest"), directions, 36), 37, weights)


def gist(grey: Floats, cells: Floats) -> Floats:
    """Return the energy at 4 scales and 8 orientations in 16 cells, with local contrast evened."""
    detail = grey - ndimage.uniform_filter(grey, 33)
    evened = detail / (0.05 + np.sqrt(np.abs(ndimage.uniform_filter(detail**2, 17))))
    octaves = texture.gabor_responses(evened, 4, 8)
    return 2 * np.concatenate([_pooled(octave, cells) for octave in octaves], -1)


def _bands(occupied: Bools, across: int) -> Floats:
    """Return how much of each line falls in each equal band of the occupied span."""
    side = occupied.shape[1]
    edges = np.linspace(occupied.argmax(1), side - occupied[:, ::-1].argmax(1), across + 1, axis=1)
    bands: Floats = np.diff((edges[..., None] - np.arange(side)).clip(0, 1), axis=1)
    return bands.astype(np.float32)


@cache
def _overlap(given: int, wanted: int) -> Floats:
    overlap: Floats = _bands(np.ones((1, given), bool), wanted)[0] * (wanted / given)
    return overlap


def _resampled(planes: Floats, side: int) -> Floats:
    """Average square planes down, or repeat them up, by a whole factor."""
    overlap = _overlap(planes.shape[-1], side)
    resampled: Floats = overlap @ planes @ overlap.T
    return resampled


def _pooled(planes: Floats, weights: Floats) -> Floats:
    pooled: Floats = weights @ _resampled(planes, _MAP_SIDE).reshape(len(planes), -1).T
    return pooled


def _histogram(bins: Ints, count: int, weights: Floats) -> Floats:
    step = len(bins) // _MAP_SIDE
    down, right = np.indices(bins.shape) // step
    cells = (down * _MAP_SIDE + right) * count + bins
    tally = np.bincount(cells.ravel(), minlength=_MAP_SIDE**2 * count).reshape(-1, count)
    shares: Floats = weights @ tally.astype(np.float32) / step**2
    return shares
