"""Coordinates for regions in which one Gaussian for each word is a fair model.

The raw values are strongly correlated, and one word has many looks. So they are reduced to their
principal axes, joined with those of their photo, compared with landmark regions, and whitened.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import eigh

from desktop_cbir.base.arrays import Floats, Ints, squared_distances
from desktop_cbir.base.tasks import Task

_AXES = 192
_AXIS_FLOOR = 8.0
_LANDMARKS = 1024
_SHARPNESS = 2.0
_LANDMARK_FLOOR = 0.1
_PHOTOS_AT_ONCE = 256


@dataclass(frozen=True)
class Bags:
    """The regions of some photos, end to end. Each photo's first row is the whole picture."""

    rows: NDArray[Any]
    counts: Ints

    @classmethod
    def of(cls, photos: Sequence[NDArray[Any]]) -> Self:
        """Join each photo's rows."""
        return cls(np.concatenate(photos), np.array([len(rows) for rows in photos]))

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        """Put bags after one another."""
        rows, counts = zip(*((part.rows, part.counts) for part in parts), strict=True)
        return cls(np.concatenate(rows), np.concatenate(counts))

    def __len__(self) -> int:
        return len(self.counts)

    @cached_property
    def starts(self) -> Ints:
        """Return each photo's first row."""
        return np.cumsum(self.counts) - self.counts

    def take(self, photos: Ints) -> "Bags":
        """Return some of the photos."""
        counts = self.counts[photos]
        shifts = self.starts[photos] - (np.cumsum(counts) - counts)
        return Bags(self.rows[np.arange(counts.sum()) + shifts.repeat(counts)], counts)

    def batches(self, task: Task) -> Iterator[tuple[Ints, "Bags"]]:
        """Yield a few photos at a time, with their positions, and stop when the task asks."""
        for start in range(0, len(self), _PHOTOS_AT_ONCE):
            task.check()
            photos = np.arange(start, min(start + _PHOTOS_AT_ONCE, len(self)))
            yield photos, self.take(photos)


@dataclass(frozen=True)
class Projection:
    """An affine map of rows."""

    centre: Floats
    axes: Floats

    def __call__(self, rows: Floats) -> Floats:
        return (rows - self.centre) @ self.axes


def covariance(batches: Iterator[Floats]) -> tuple[Floats, Floats]:
    """Return the mean and the covariance of rows that come a few at a time."""
    first = next(batches)
    shift, count = first.mean(0), len(first)  # Products of centred values keep their precision.
    total, products = np.zeros(len(shift)), ((first - shift).T @ (first - shift)).astype(float)
    for batch in batches:
        offsets = batch - shift
        count, total = count + len(batch), total + offsets.sum(0)
        products += offsets.T @ offsets
    return shift + total / count, products / count - np.outer(total, total) / count**2


def whitening(covariances: Floats, count: int, floor: float) -> Floats:
    """Return the leading axes, scaled to variance 1 after `floor` times their mean is added."""
    variances, axes = eigh(covariances.astype(np.float32), driver="evd")
    variances, axes = variances[::-1][:count].clip(0), axes[:, ::-1][:, :count]
    scaled: Floats = axes / np.sqrt(variances + floor * variances.mean() + 1e-8)
    return scaled


def reduction(sample: Bags, parts: Sequence[tuple[int, float]], task: Task) -> Projection:
    """Return the map from raw values to principal axes. `parts` are lengths, with their weights."""
    centre, covariances = covariance(bags.rows.astype("f4") for _, bags in sample.batches(task))
    lengths, weights = map(np.array, zip(*parts, strict=True))
    # Each value gets 1 more variance, since a step of one is only rounding.
    variances = np.add.reduceat(covariances.diagonal() + 1, lengths.cumsum() - lengths)
    scale = np.sqrt(weights / variances).repeat(lengths)
    axes = scale[:, None] * whitening(covariances * np.outer(scale, scale), _AXES, _AXIS_FLOOR)
    return Projection(centre.astype(np.float32), axes.astype(np.float32))


def in_context(bags: Bags) -> Floats:
    """Return each region's values followed by those of its whole picture."""
    context = bags.rows[bags.starts].repeat(bags.counts, 0)
    return np.concatenate([bags.rows, context], 1, dtype=np.float32)


class RegionSpace:
    """Maps reduced regions to coordinates of mean 0 and variance up to 1, the widest first."""

    def __init__(self, sample: Bags, tagged: int, task: Task) -> None:
        regions = in_context(sample)
        self._landmarks = regions[np.random.default_rng(0).permutation(len(regions))[:_LANDMARKS]]
        self._gamma = _SHARPNESS / max(2 * float(self._landmarks.var(0).sum()), 1e-3)
        centre, covariances = covariance(self._likeness(bags) for _, bags in sample.batches(task))
        # The fewer the tagged photos, the less a word's mean along a weak axis can be believed.
        floor = _LANDMARK_FLOOR * len(centre) / min(tagged, len(sample))
        self._whiten = Projection(centre.astype("f4"), whitening(covariances, _LANDMARKS, floor))
        self.dimensions = len(centre)

    def __call__(self, bags: Bags) -> Floats:
        return self._whiten(self._likeness(bags))

    def sums(self, bags: Bags) -> Floats:
        """Return the sum of each photo's coordinates, without finding those of each region."""
        counts = bags.counts[:, None].astype(np.float32)
        return self._whiten(np.add.reduceat(self._likeness(bags), bags.starts) / counts) * counts

    def _likeness(self, bags: Bags) -> Floats:
        distances = squared_distances(in_context(bags), self._landmarks)
        distances *= -self._gamma
        return np.exp(distances, out=distances)
