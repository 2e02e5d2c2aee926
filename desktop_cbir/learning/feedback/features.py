"""One unit vector for each photo, joined from its witness in every channel."""

from collections.abc import Sequence
from functools import cached_property, partial

import numpy as np

from desktop_cbir import tuning
from desktop_cbir.base.arrays import Floats, Ints, locate, sampled, unit
from desktop_cbir.base.threads import in_chunks
from desktop_cbir.learning.feedback.closer import CloseUpChannel
from desktop_cbir.vectors.channel import Channel

_CHUNK = 64


class Witnesses:
    """Chooses the vector that stands for each bag in a channel: the furthest along `direction`.

    A bag is read only when its witness is first asked for.
    """

    def __init__(self, channel: Channel, direction: Floats) -> None:
        self.channel, self.direction = channel, direction
        self.values = partial(channel.products, direction)
        self._close_ups: CloseUpChannel | None = None
        self._chosen = (
            channel.only_members.copy() if channel.largest_bag > 1 else channel.only_members
        )

    def of(self, rows: Ints) -> Ints:
        """Return the number of each row's witness, or -1 where its bag is empty."""
        if len(new := rows[(self._chosen[rows] < 0) & (self.channel.sizes[rows] > 0)]):
            self._chosen[new] = self.channel.best(new, self.values)[0]
        return self._chosen[rows]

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
        widths = [len(each.direction) for each in witnesses]
        self._weights = np.sqrt(shares).astype(np.float32).repeat(widths)
        self._ends = np.cumsum(widths)[:-1]
        self._first: tuple[Ints, Floats] | None = None

    def __len__(self) -> int:
        return len(self.witnesses[0].channel)

    def join(self, blocks: Sequence[Floats]) -> Floats:
        """Return feature vectors, given their centred witnesses in each channel."""
        joined = np.hstack(blocks)
        joined *= self._weights
        return unit(joined)

    def take(self, rows: Ints) -> Floats:
        """Return the (n, d) feature vectors of some rows."""
        for each in self.witnesses:  # This shares out work too, so it cannot be done in a chunk.
            each.of(rows)
        # A round's shortlists are much alike, so the first one's vectors are kept for the others.
        if self._first is None:
            self._first = rows, self._unpack(rows)
        known = locate(rows, self._first[0])
        if (known < 0).all():
            return self._unpack(rows)
        vectors = self._first[1].take(known, 0)
        vectors[known < 0] = self._unpack(rows[known < 0])
        return vectors

    def _unpack(self, rows: Ints) -> Floats:
        return in_chunks(
            lambda some: self.join([w.centred(some) for w in self.witnesses]), rows, _CHUNK
        )

    def split(self, direction: Floats) -> list[Floats]:
        """Return what a direction among feature vectors comes to in each channel."""
        return np.split(direction * self._weights, self._ends)

    def products(self, direction: Floats, rows: Ints) -> Floats:
        """Return some rows' dot products with a direction, without unpacking their vectors."""
        pairs = zip(self.witnesses, self.split(direction), strict=True)
        products = sum(each.products(block, rows) for each, block in pairs)
        # A photo that lacks a channel is scaled to unit length in the others, as `take` does.
        present = np.dot(self.shares, [each.channel.sizes[rows] > 0 for each in self.witnesses])
        return np.asarray(products / np.sqrt(present.clip(1e-9)), np.float32)

    def whiten(self, vectors: Floats) -> Floats:
        """Return feature vectors with the library's commonest ways of varying played down."""
        pairs = zip(self.witnesses, np.split(vectors, self._ends, axis=1), strict=True)
        return np.hstack([each.channel.whiten(block) for each, block in pairs])
