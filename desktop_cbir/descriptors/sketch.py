"""A picture's light and dark in a few hundred bytes, to know it again after an edit.

Resizing, recompressing and a change of exposure or colour leave a sketch nearly as it was. A
quarter turn, a mirror and a slight crop are searched for when two are compared.
"""

from functools import cache
from itertools import product
from typing import TYPE_CHECKING

import numpy as np

from desktop_cbir.base.arrays import Floats

if TYPE_CHECKING:
    from PIL import Image

SIDE = 20
# The shares of the picture that a crop may have taken from each edge: a first look, then a finer.
_COARSE_TRIMS = (0, 0.04, 0.08, 0.12, 0.16)
_FINE_TRIMS = tuple(np.arange(14) * 0.015)
# Blurs, in cells. The first hides how the cells fell. Taking the second away leaves the shapes,
# without the bright sky and dark ground that many photos share.
_FINE_BLUR, _BROAD_BLUR = 0.6, 3.0
# A picture whose greys vary less than this is blank, and like nothing.
_FLATTEST = 0.5


def sketch(image: "Image.Image") -> bytes:
    """Return a picture's greys, squeezed into a small square."""
    from PIL import Image

    return image.convert("L").resize((SIDE, SIDE), Image.Resampling.BILINEAR).tobytes()


def outlines(sketches: list[bytes]) -> Floats:
    """Return (n, d) unit vectors that are close for one picture, even if it is slightly cropped."""
    greys = np.frombuffer(b"".join(sketches), np.uint8).reshape(-1, SIDE, SIDE).astype(np.float32)
    halving = _blur(1.2)[::2]
    broad = _blur(2 * _BROAD_BLUR)[::2]
    return _normalised(halving @ greys @ halving.T - broad @ greys @ broad.T)


def turned(one: bytes) -> list[bytes]:
    """Return a sketch as it is, and in the seven other ways that it can be turned or mirrored."""
    greys = np.frombuffer(one, np.uint8).reshape(SIDE, SIDE)
    return [np.rot90(side, turns).tobytes() for side in (greys, greys.T) for turns in range(4)]


def likeness(one: bytes, other: bytes) -> float:
    """Return the correlation of two sketches' shapes, at the crop of either that fits best."""
    return max(_as_crop(one, other), _as_crop(other, one))


def _as_crop(whole: bytes, part: bytes) -> float:
    greys, wanted = (
        np.frombuffer(each, np.uint8).reshape(SIDE, SIDE).astype(np.float32)
        for each in (whole, part)
    )
    coarse, fine = _trimmings(_COARSE_TRIMS), _trimmings(_FINE_TRIMS)
    target = _shapes(wanted, coarse[:, :1], coarse[:, :1])[0]
    best = int((_shapes(greys, coarse, coarse) @ target).argmax())
    across = coarse[:, [best % coarse.shape[1]]]
    down = fine[:, [(_shapes(greys, fine, across) @ target).argmax()]]
    return float((_shapes(greys, down, fine) @ target).max())


def _shapes(greys: Floats, downs: Floats, acrosses: Floats) -> Floats:
    """Return a unit vector for each pair of a vertical and a horizontal trimming."""
    sharp, soft = (
        down.reshape(-1, SIDE) @ greys @ across.reshape(-1, SIDE).T
        for down, across in zip(downs, acrosses, strict=True)
    )
    shapes = (sharp - soft).reshape(downs.shape[1], SIDE, -1, SIDE).transpose(0, 2, 1, 3)
    return _normalised(shapes.reshape(-1, SIDE, SIDE))


def _normalised(pictures: Floats) -> Floats:
    flat: Floats = pictures.reshape(len(pictures), pictures.shape[1] ** 2)
    flat -= flat.mean(-1, keepdims=True)
    lengths = np.sqrt(np.einsum("ij,ij->i", flat, flat))[:, None]
    flat /= np.where(lengths > _FLATTEST * flat.shape[1] ** 0.5, lengths, np.inf)
    return flat


@cache
def _blur(cells: float) -> Floats:
    weights = np.exp(-0.5 * (np.subtract.outer(np.arange(SIDE), np.arange(SIDE)) / cells) ** 2)
    rows: Floats = (weights / weights.sum(1, keepdims=True)).astype(np.float32)
    return rows


@cache
def _trimmings(trims: tuple[float, ...]) -> Floats:
    """Return matrices that stretch what a pair of trims leaves, and blur it in both ways.

    The shape is (2 blurs, pairs of trims, SIDE, SIDE).
    """
    first, last = np.array(list(product(trims, trims))).T[..., None]
    places = (first * SIDE + (np.arange(SIDE) + 0.5) * (1 - first - last) - 0.5).clip(0, SIDE - 1)
    weights = (1 - np.abs(places[..., None] - np.arange(SIDE))).clip(0).astype(np.float32)
    return np.stack([_blur(cells) @ weights for cells in (_FINE_BLUR, _BROAD_BLUR)])
