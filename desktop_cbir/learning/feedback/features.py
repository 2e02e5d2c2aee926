"""One unit vector for each photo, joined from its witness in every channel."""

from collections.abc import Callable, Sequence
from functools import cached_property, partial

import numpy as np

from desktop_cbir import tuning
from desktop_cbir.base.arrays import Floats, Ints, locate, sampled, unit
from desktop_cbir.learning.feedback.closer import CloseUpChannel
from desktop_cbir.vectors.channel import Channel
from desktop_cbir.vectors.index import Estimator, Index

_LISTS_KEPT = 2


class Witnesses:
    """Chooses the vector that stands for each bag in a channel: the furthest along `direction`.

    A bag is read only when its witness is first asked for.
    """

    def __init__(self, channel: Channel, direction: Floats) -> None:
        self.channel, self.direction = channel, direction
        self.values = partial(channel.products, direction)
        self._close_ups: CloseUpChannel | None = None

    @cached_property
    def _chosen(self) -> Ints:
        """Each row's witness plus one, or 0 if it has not been chosen."""
        return np.zeros(len(self.channel), np.int64)

    def of(self, rows: Ints) -> Ints:
        """Return the number of each row's witness, or -1 where its bag is empty."""
        if self.channel.largest_bag == 1:
            return self.channel.only_members[rows]
        if len(new := rows[(self._chosen[rows] == 0) & (self.channel.sizes[rows] > 0)]):
            self._chosen[new] = self.channel.best(new, self.values)[0] + 1
        return self._chosen[rows] - 1

    def centred(self, rows: Ints) -> Floats:
        """Return the rows' witnesses as centred vectors. An empty bag gives zeros."""
        vectors = self.channel.centred(numbers := self.of(rows))
        vectors[numbers < 0] = 0
        return self.with_close_ups(rows, vectors)

    @cached_property
    def sample(self) -> tuple[Ints, Floats]:
        """Return some random rows, which stand for the library, and their centred witnesses."""
        rows = sampled(len(self.channel), tuning.CLASS_SIZE)
        is_fixed = self.channel.has_one_each and not self._close_ups
        return rows, self.channel.centred_sample if is_fixed else self.centred(rows)

    def estimator(self, index: Index, rows_to_read: int) -> Estimator:
        """Return the way in which the channel's index estimates products with these witnesses."""
        return index.estimator(self.direction, rows_to_read, lambda: self.sample)

    def add_close_ups(self, close_ups: CloseUpChannel) -> None:
        """From now on, let each close-up's own witness count beside its photo's."""
        own, bags = Witnesses(close_ups.vectors, self.direction), np.arange(len(close_ups.rows))
        self._close_ups, self._close_up_witnesses = close_ups, own.centred(bags)

    def with_close_ups(self, rows: Ints, vectors: Floats) -> Floats:
        """Blend the witnesses of any close-ups into those of their rows, in place."""
        if self._close_ups:
            found, bags = self._close_ups.find(rows)
            vectors[found] = unit(vectors[found] + self._close_up_witnesses[bags])
        return vectors

    def products(self, direction: Floats, rows: Ints) -> Floats:
        """Return the rows' witnesses' dot products with a direction."""
        numbers = self.of(rows)
        products = self.channel.products(direction, numbers) * (numbers >= 0)
        if self._close_ups:
            found = self._close_ups.find(rows)[0]
            products[found] = self.centred(rows[found]) @ direction
        return products


class Features:
    """The library as a method sees it. Each channel has its share of a cosine between photos."""

    def __init__(self, witnesses: Sequence[Witnesses], shares: Sequence[float]) -> None:
        self.witnesses, self.shares = witnesses, shares
        self.used = [at for at, share in enumerate(shares) if share >= tuning.LEAST_SHARE]
        self._weights = np.sqrt(shares).astype(np.float32)
        self._ends = np.cumsum([len(witnesses[at].direction) for at in self.used])
        self._taken: list[tuple[Ints, Floats]] = []

    def __len__(self) -> int:
        return len(self.witnesses[0].channel)

    def join(self, centred: Callable[[int], Floats]) -> Floats:
        """Return feature vectors, given the way to their centred witnesses in each channel."""
        used = list(map(centred, self.used))
        squares = [np.einsum("ij,ij->i", block, block) for block in used]
        weights = self._weights[self.used]
        scales = weights[:, None] / np.sqrt(np.square(weights) @ squares).clip(1e-9)
        joined = np.empty((len(used[0]), self._ends[-1]), np.float32)
        for block, scale, place in zip(used, scales, self._blocks(joined), strict=True):
            np.multiply(block, scale[:, None], out=place)
        return joined

    def take(self, rows: Ints) -> Floats:
        """Return the (n, d) feature vectors of some rows."""
        vectors, lacking = np.empty((len(rows), self._ends[-1]), np.float32), np.arange(len(rows))
        for known, kept in self._taken:
            places = locate(rows[lacking], known)
            vectors[lacking[places >= 0]] = kept[places[places >= 0]]
            lacking = lacking[places < 0]
        fresh = self.join(lambda at: self.witnesses[at].centred(rows[lacking]))
        # A round's shortlists are much alike, so the first ones' vectors are kept for the others.
        if len(self._taken) < _LISTS_KEPT:
            self._taken.append((rows[lacking], fresh))
        if len(lacking) == len(rows):
            return fresh
        vectors[lacking] = fresh
        return vectors

    def split(self, direction: Floats) -> dict[int, Floats]:
        """Return what a direction among feature vectors comes to in each channel that is used."""
        pairs = zip(self.used, self._blocks(direction), strict=True)
        return {at: block * self._weights[at] for at, block in pairs}

    def products(self, direction: Floats, rows: Ints) -> Floats:
        """Return some rows' dot products with a direction, without unpacking their vectors."""
        blocks, witnesses = self.split(direction), self.witnesses
        products = sum(witnesses[at].products(block, rows) for at, block in blocks.items())
        # A photo that lacks a channel is scaled to unit length in the others, as `take` does.
        present = sum(self.shares[at] * (witnesses[at].channel.sizes[rows] > 0) for at in blocks)
        return np.asarray(products / np.sqrt(np.maximum(present, 1e-9)), np.float32)

    def whiten(self, vectors: Floats) -> Floats:
        """Return feature vectors with the library's commonest ways of varying played down."""
        pairs = zip(self.used, self._blocks(vectors), strict=True)
        return np.hstack([self.witnesses[at].channel.whiten(block) for at, block in pairs])

    def _blocks(self, vectors: Floats) -> list[Floats]:
        return np.split(vectors, self._ends[:-1], axis=-1)
