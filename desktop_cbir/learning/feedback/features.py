"""One unit vector for each photo, joined from its witness in every channel."""

from collections.abc import Callable, Sequence
from functools import cached_property, partial

import numpy as np

from desktop_cbir import tuning
from desktop_cbir.base.arrays import Floats, Ints, locate, sampled, unit
from desktop_cbir.base.threads import in_chunks
from desktop_cbir.learning.feedback.closer import CloseUpChannel
from desktop_cbir.vectors.channel import Channel

_CHUNK = 128
# A channel with less of a share than this counts for nothing, and is not read.
_LEAST_SHARE = 1e-4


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
        return (rows := sampled(len(self.channel), tuning.CLASS_SIZE)), self.centred(rows)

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
        self.used = [at for at, share in enumerate(shares) if share >= _LEAST_SHARE]
        self._weights = np.sqrt(shares).astype(np.float32)
        self._ends = np.cumsum([len(witnesses[at].direction) for at in self.used])
        self._first: tuple[Ints, Floats] | None = None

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
        for at in self.used:
            self.witnesses[at].of(rows)
        # A round's shortlists are much alike, so the first one's vectors are kept for the others.
        if self._first is None:
            self._first = rows, self._unpack(rows)
            return self._first[1]
        known = locate(rows, self._first[0])
        if (known < 0).all():
            return self._unpack(rows)
        vectors = self._first[1].take(known, 0)
        vectors[known < 0] = self._unpack(rows[known < 0])
        return vectors

    def _unpack(self, rows: Ints) -> Floats:
        return in_chunks(
            lambda some: self.join(lambda at: self.witnesses[at].centred(some)), rows, _CHUNK
        )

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
