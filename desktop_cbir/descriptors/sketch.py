"""A picture's light and dark in a few hundred bytes, to know it again after an edit.

Resizing, recompressing and a change of exposure or colour leave a sketch nearly as it was. A
quarter turn, a mirror and a slight crop are searched for when two are compared.
"""

import io
from functools import cache, lru_cache
from itertools import chain, product
from typing import TYPE_CHECKING, NamedTuple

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
# Below this correlation, a finer crop would not make two pictures one.
_WORTH_REFINING = 0.7
_SKETCHES_KEPT = 1024
# Details are compared at this size, less this blur. Edits reach 0.7, and two pages of text 0.5.
_DETAIL_SIDE, _DETAIL_BLUR, _SAME_DETAILS = 48, 2.0, 0.6
# No edge counts for more levels than this, or a letterhead would outweigh all the text.
_STRONGEST_EDGE = 4


class _Trims(NamedTuple):
    """For each of n trims along one axis, what stretches the rest and blurs it in both ways.

    `matrices` are (2, n, SIDE, SIDE), and `sums` those of their columns. `grams` are the three
    products M₀ᵀM₀, M₀ᵀM₁ and M₁ᵀM₁ of each trim's two matrices.
    """

    matrices: Floats
    sums: Floats
    grams: Floats

    def one(self, number: int) -> "_Trims":
        """Return a single one of the trims."""
        return _Trims(*(each[:, number : number + 1] for each in self))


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
    return max(_best_crop(one, other)[0], _best_crop(other, one)[0])


def details_agree(thumbnail: bytes, other_thumbnail: bytes) -> bool:
    """Return whether two thumbnails with like sketches are alike in finer detail too.

    Two pages with one layout have nearly the same sketch, and differ only here.
    """
    from PIL import Image

    one, other = (
        Image.open(io.BytesIO(jpeg)).convert("L") for jpeg in (thumbnail, other_thumbnail)
    )
    for way in chain([one], map(one.transpose, Image.Transpose)):
        for whole, part in (way, other), (other, way):
            target = _details(part)
            if not target.any() or _details(whole) @ target >= _SAME_DETAILS:
                return True
            left, top, right, bottom = _best_crop(sketch(whole), sketch(part))[1]
            box = np.multiply([left, top, 1 - right, 1 - bottom], whole.size * 2).round()
            if _details(whole.crop(tuple(box))) @ target >= _SAME_DETAILS:
                return True
    return False


def _details(image: "Image.Image") -> Floats:
    """Return a unit vector of a picture's edges, less whole lines such as a page's ruling."""
    greys = np.asarray(image.resize((_DETAIL_SIDE, _DETAIL_SIDE)), np.float32)
    sharp, soft = (_blur(cells, _DETAIL_SIDE) for cells in (_FINE_BLUR, _DETAIL_BLUR))
    edges = (sharp @ greys @ sharp.T - soft @ greys @ soft.T).clip(
        -_STRONGEST_EDGE, _STRONGEST_EDGE
    )
    edges -= edges.mean(0)
    details: Floats = _normalised((edges - edges.mean(1, keepdims=True))[None])[0]
    return details


def _best_crop(whole: bytes, part: bytes) -> tuple[float, tuple[float, ...]]:
    """Return the best correlation, and the shares trimmed from the left, top, right and bottom.

    It searches all coarse trims, then the fine ones down the picture, then those across it.
    """
    greys, target = _greys(whole), _shape(part)
    coarse, fine = _trims(_COARSE_TRIMS), _trims(_FINE_TRIMS)
    first_look = _products(greys, target, coarse, coarse) / _coarse_lengths(whole)
    if first_look.max() < _WORTH_REFINING:
        return float(first_look.max()), (0, 0, 0, 0)
    across = coarse.one(int(first_look.argmax()) % len(first_look))
    down = int(_correlations(greys, target, fine, across).argmax())
    last_look = _correlations(greys.T, target.T, fine, fine.one(down))
    (left, right), (top, bottom) = (
        divmod(int(n), len(_FINE_TRIMS)) for n in (last_look.argmax(), down)
    )
    return float(last_look.max()), tuple(_FINE_TRIMS[edge] for edge in (left, top, right, bottom))


def _greys(sketch: bytes) -> Floats:
    greys = np.frombuffer(sketch, np.uint8).reshape(SIDE, SIDE).astype(np.float32)
    centred: Floats = greys - greys.mean()
    return centred


@lru_cache(_SKETCHES_KEPT)
def _shape(sketch: bytes) -> Floats:
    """Return a sketch less its broad blur, with a mean of 0 and a length of 1."""
    sharp, soft = (blur @ _greys(sketch) @ blur.T for blur in map(_blur, (_FINE_BLUR, _BROAD_BLUR)))
    return _normalised((sharp - soft)[None]).reshape(SIDE, SIDE)


def _correlations(greys: Floats, target: Floats, downs: _Trims, acrosses: _Trims) -> Floats:
    """Return the (downs, acrosses) correlations of a target with each trimmed shape of some greys.

    A trimmed shape is D₀ G A₀ᵀ − D₁ G A₁ᵀ, for the two blurs. Its product with the target and its
    length both follow from small matrix products, so no shape is ever made.
    """
    return _products(greys, target, downs, acrosses) / _lengths(greys, downs, acrosses)


def _products(greys: Floats, target: Floats, downs: _Trims, acrosses: _Trims) -> Floats:
    sharp, soft = _inner(downs.matrices, target @ acrosses.matrices @ greys.T)
    products: Floats = sharp - soft
    return products


def _lengths(greys: Floats, downs: _Trims, acrosses: _Trims) -> Floats:
    """Return the length of each trimmed shape less its mean, or infinity for a blank one."""
    sums = np.subtract(*_inner(downs.sums, acrosses.sums @ greys.T))
    sharp, mixed, soft = _inner(downs.grams, greys @ acrosses.grams @ greys.T)
    lengths = np.sqrt((sharp - 2 * mixed + soft - sums**2 / SIDE**2).clip(0))
    return np.where(lengths > _FLATTEST * SIDE, lengths, np.inf)


@lru_cache(_SKETCHES_KEPT)
def _coarse_lengths(sketch: bytes) -> Floats:
    return _lengths(_greys(sketch), _trims(_COARSE_TRIMS), _trims(_COARSE_TRIMS))


def _inner(left: Floats, right: Floats) -> Floats:
    """Return the (k, n, m) inner products of (k, n, ...) and (k, m, ...) arrays."""
    return left.reshape(*left.shape[:2], -1) @ right.reshape(*right.shape[:2], -1).swapaxes(1, 2)


def _normalised(pictures: Floats) -> Floats:
    flat: Floats = pictures.reshape(len(pictures), pictures.shape[1] ** 2)
    flat -= flat.mean(-1, keepdims=True)
    lengths = np.sqrt(np.einsum("ij,ij->i", flat, flat))[:, None]
    flat /= np.where(lengths > _FLATTEST * flat.shape[1] ** 0.5, lengths, np.inf)
    return flat


@cache
def _blur(cells: float, side: int = SIDE) -> Floats:
    weights = np.exp(-0.5 * (np.subtract.outer(np.arange(side), np.arange(side)) / cells) ** 2)
    rows: Floats = (weights / weights.sum(1, keepdims=True)).astype(np.float32)
    return rows


@cache
def _trims(shares: tuple[float, ...]) -> _Trims:
    """Return the trims that take each pair of these shares from two opposite edges."""
    first, last = np.array(list(product(shares, shares))).T[..., None]
    places = (first * SIDE + (np.arange(SIDE) + 0.5) * (1 - first - last) - 0.5).clip(0, SIDE - 1)
    weights = (1 - np.abs(places[..., None] - np.arange(SIDE))).clip(0).astype(np.float32)
    matrices = np.stack([_blur(cells) @ weights for cells in (_FINE_BLUR, _BROAD_BLUR)])
    grams = matrices[[0, 0, 1]].swapaxes(2, 3) @ matrices[[0, 1, 1]]
    return _Trims(matrices, matrices.sum(2), grams)
