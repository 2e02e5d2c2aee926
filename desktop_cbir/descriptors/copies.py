"""Whether two pictures are one, saved at another size or quality, or turned."""

from collections.abc import Iterator

import numpy as np
from PIL import Image
from scipy.fft import dctn
from scipy.ndimage import gaussian_filter, uniform_filter
from scipy.spatial import KDTree

from desktop_cbir.base.arrays import Floats, Ints, Pixels, unit
from desktop_cbir.descriptors.sketch import SIDE

_WAVES, _NEIGHBOURS, _REACH = 4, 8, 0.2
_LEAST_CORRELATION, _MOST_STRETCH = 0.95, 1.04
# Pictures are compared through this blur, in pixels of the smaller, and in squares of this side.
_BLUR, _SQUARE = 0.8, 7
# In any one square, a copy may differ by so many of 255 levels and this share of its contrast.
_LEVELS, _SHARE_OF_CONTRAST = 5.0, 0.35
_MOST_COLOUR_SHIFT = 12
_CHUNK = 2048


def _turned(values: Floats | Pixels, way: int) -> Floats:
    """Return pictures whose first two axes are down and across, in one of eight ways."""
    return np.rot90(values.swapaxes(0, 1) if way >= 4 else values, way % 4).astype(np.float32)


def likely_pairs(sketches: Pixels) -> Iterator[tuple[int, Ints]]:
    """Yield how many of (n, SIDE²) sketches are done, and (k, 3) rows: one, another, and a way.

    The broadest waves of light and dark, less their signs and with their two directions pooled,
    are the same however a picture is turned. So one search for neighbours finds every copy.
    """
    greys = unit(sketches - sketches.mean(1, keepdims=True, dtype=np.float32))
    greys = greys.reshape(-1, SIDE, SIDE)
    waves = np.abs(dctn(greys, axes=(1, 2), norm="ortho")[:, :_WAVES, :_WAVES])
    flipped, upper = waves.swapaxes(1, 2), np.triu(np.ones((_WAVES, _WAVES), bool))
    points = np.where(upper, waves + flipped, np.abs(waves - flipped)).reshape(len(greys), -1)
    tree = KDTree(points)
    for start in range(0, len(greys), _CHUNK):
        near = tree.query(points[start : start + _CHUNK], _NEIGHBOURS, 1, 2, _REACH)[1]
        at, rank = np.nonzero(near < len(greys))
        pairs = np.unique(np.sort(np.stack([start + at, near[at, rank]], 1)), axis=0)
        ones, others = pairs[pairs[:, 0] != pairs[:, 1]].T
        still, moving = greys[ones].transpose(1, 2, 0), greys[others].transpose(1, 2, 0)
        fits = np.stack([(still * _turned(moving, way)).sum((0, 1)) for way in range(8)], 1)
        best = fits.max(1, keepdims=True, initial=0)
        pair, way = np.nonzero((fits >= _LEAST_CORRELATION) & (fits >= best - 0.01))
        yield start, np.stack([ones[pair], others[pair], way], 1)


def is_copy(one: Image.Image, other: Image.Image, way: int) -> bool:
    """Return whether two thumbnails agree everywhere, once the second is turned.

    Two pages or screenshots differ only in a few places, which a likeness overall would miss.
    """
    other = Image.fromarray(_turned(np.asarray(other), way).astype(np.uint8))
    stretch = one.width * other.height / (one.height * other.width)
    if not 1 / _MOST_STRETCH < stretch < _MOST_STRETCH:
        return False
    size = min(one.size, other.size)
    first, second = (
        np.asarray(each.resize(size, Image.Resampling.BICUBIC).convert("YCbCr"), np.float32)
        for each in (one, other)
    )
    if np.abs(first[..., 1:] - second[..., 1:]).mean() > _MOST_COLOUR_SHIFT:
        return False
    first, second = (gaussian_filter(each[..., 0], _BLUR) for each in (first, second))
    second = (second - second.mean()) * (first.std() / max(second.std(), 1e-3)) + first.mean()
    contrast = np.maximum(_spread(first), _spread(second))
    return bool((_spread(first - second) <= _LEVELS + _SHARE_OF_CONTRAST * contrast).all())


def _spread(greys: Floats) -> Floats:
    """Return the standard deviation in the square around each pixel."""
    variance = uniform_filter(greys**2, _SQUARE) - uniform_filter(greys, _SQUARE) ** 2
    spread: Floats = np.sqrt(variance.clip(0))
    return spread
