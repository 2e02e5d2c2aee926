"""A channel is one way of seeing photos. In it, each photo is a bag of any number of vectors."""

from collections.abc import Callable, Sequence
from copy import copy
from functools import cached_property

import numpy as np

from desktop_cbir import tuning
from desktop_cbir.base.arrays import Arrays, Floats, Ints, Keep, afresh, runs, sampled, unit
from desktop_cbir.base.parts import PartLocations
from desktop_cbir.base.threads import in_chunks
from desktop_cbir.vectors import codecs
from desktop_cbir.vectors.codecs import BoxedBytes, Codec, HalfBytes, Packed

# The length of each stretch of a vector, and the share of the distance that it is to have.
Groups = Sequence[tuple[int, float]]

_CHUNK = 2048


class Channel:
    """A library's vectors in one channel, read from a mapped file as they are needed.

    A photo is known by its row, and a vector by its number: row r's bag has `sizes[r]` numbers from
    `starts[r]`. Vector v is row `slots[v]` of the `store`. It is *raw* as the model made it, and
    *centred* once the library's mean is taken off and it has unit length again.

    `check` is given vectors' numbers before they are read, and raises if one is damaged. `keep`
    stores what is worked out from all of them.
    """

    def __init__(
        self,
        codec: Codec,
        store: Packed,
        slots: Ints,
        sizes: Ints,
        groups: Groups = (),
        check: Callable[[Ints], None] = lambda _: None,
        keep: Keep = afresh,
    ) -> None:
        self.codec, self.store, self.slots, self.groups = codec, store, slots, groups
        self._check, self.keep = check, keep
        self.sizes, self.starts = sizes, np.cumsum(sizes) - sizes
        self.has_parts, self.has_faces = codec is HalfBytes, codec is BoxedBytes
        self._inverse_lengths = np.zeros(len(slots), np.float32)

    def __len__(self) -> int:
        return len(self.sizes)

    def holding(self, bags: Sequence[Packed]) -> "Channel":
        """Return a channel of other bags, which are centred as this library's are."""
        store, sizes = np.vstack([self.store[:0], *bags]), np.array(list(map(len, bags)), np.int64)
        return Channel(self.codec, store, np.arange(len(store)), sizes, self.groups).like(self)

    def regrouped(self, numbers: Ints, sizes: Ints) -> "Channel":
        """Return a channel of some of these vectors, in bags of other `sizes`."""
        return Channel(
            self.codec,
            self.store,
            self.slots[numbers],
            sizes,
            self.groups,
            check=lambda some: self._check(numbers[some]),
        )

    def like(self, other: "Channel") -> "Channel":
        """Return the same bags, centred as those of another channel are."""
        same = copy(self)
        same.mean, same._scales = other.mean, other._scales
        same._inverse_lengths = np.zeros(len(self.slots), np.float32)
        return same

    def members(self, rows: Ints) -> Ints:
        """Return the numbers of all the vectors in some rows' bags."""
        return rows if self.has_one_each else runs(self.starts[rows], self.sizes[rows])

    def bags(self, rows: Ints) -> list[Floats]:
        """Return the raw vectors of each of some rows."""
        return np.split(self.raw(self.members(rows)), np.cumsum(self.sizes[rows]))[:-1]

    def raw(self, numbers: Ints) -> Floats:
        """Return raw vectors, in the codec's basis."""
        return self.codec.unpack(self._packed(numbers))

    def centre(self, raw: Floats) -> Floats:
        """Return raw vectors as centred ones."""
        return unit(self._shifted(raw))

    def centred(self, numbers: Ints) -> Floats:
        """Return centred vectors."""
        vectors = self.raw(numbers)
        vectors -= self.mean
        if self.groups:
            vectors *= self._scales
        vectors *= np.einsum("ij,ij->i", vectors, vectors).clip(1e-18)[:, None] ** -0.5
        return vectors

    def locations(self, numbers: Ints) -> PartLocations:
        """Return where parts lie in their pictures. Only for a channel that `has_parts`."""
        return codecs.locations(self.store, self._sound_slots(numbers))

    def boxes(self, numbers: Ints) -> Floats:
        """Return the (k, 4) edges of faces. Only for a channel that `has_faces`."""
        return BoxedBytes.boxes(self._packed(numbers))

    def raw_products(self, direction: Floats, numbers: Ints) -> Floats:
        """Return raw vectors' dot products with a direction."""
        multiply = self.codec.multiplier(direction)
        slots = self._sound_slots(numbers)
        return in_chunks(lambda some: multiply(self.store.take(some, 0)), slots, _CHUNK)

    def products(self, direction: Floats, numbers: Ints) -> Floats:
        """Return centred vectors' dot products with a direction."""
        if len(new := numbers[self._inverse_lengths[numbers] == 0]):
            self._inverse_lengths[new] = self._squared_lengths(new).clip(1e-6) ** -0.5
        products = self.raw_products(direction := direction * self._scales, numbers)
        products -= np.float32(self.mean @ direction)
        products *= self._inverse_lengths[numbers]
        return products

    def best(self, rows: Ints, values: Callable[[Ints], Floats]) -> tuple[Ints, Floats]:
        """Return the vector of each bag that has the highest value, and that value.

        `values` is given vectors' numbers. An empty bag has the number -1 and the value 0.
        """
        if self.has_one_each:
            return rows, values(rows)
        chosen, highest = np.full(len(rows), -1), np.zeros(len(rows), np.float32)
        filled = np.flatnonzero(self.sizes[rows])
        for start in range(0, len(filled), _CHUNK**2 // self.largest_bag):
            some = filled[start : start + _CHUNK**2 // self.largest_bag]
            sizes, numbers = self.sizes[rows[some]], self.members(rows[some])
            firsts, given = np.cumsum(sizes) - sizes, values(numbers)
            highest[some] = np.maximum.reduceat(given, firsts)
            leading = np.flatnonzero(given == np.repeat(highest[some], sizes))
            chosen[some] = numbers[leading[np.searchsorted(leading, firsts)]]
        return chosen, highest

    def spread(self, directions: Floats) -> Floats:
        """Return the centred vectors' standard deviation along each of (..., d) directions."""
        variances = np.einsum("...i,...i", directions @ self.covariance, directions)
        return np.asarray(np.sqrt(variances.clip(1e-12)))

    def whiten(self, vectors: Floats) -> Floats:
        """Return centred vectors with the library's commonest ways of varying played down."""
        whitened: Floats = vectors @ self._whitening
        return whitened

    @cached_property
    def largest_bag(self) -> int:
        """Return the most vectors that a photo has, or 1 if none has any."""
        return int(self.sizes.max(initial=1))

    @cached_property
    def has_one_each(self) -> bool:
        """Return whether every bag has just one vector, whose number is then its row."""
        return bool((self.sizes == 1).all())

    @cached_property
    def only_members(self) -> Ints:
        """Return the number of each row's vector where it has just one, and else -1."""
        return np.where(self.sizes == 1, self.starts, -1)

    @cached_property
    def centred_sample(self) -> Floats:
        """Return some random centred vectors."""
        return self.centred(sampled(len(self.slots), tuning.CLASS_SIZE))

    @cached_property
    def mean(self) -> Floats:
        """Return the average raw vector. A lone one keeps its direction."""
        return self._moments[0]

    @cached_property
    def covariance(self) -> Floats:
        """Return the (d, d) covariance of the centred vectors."""

        def make(_: object) -> Arrays:
            sample = self.centre(self._sample())
            return [sample.T @ sample / np.float32(max(len(sample), 1))]

        return self.keep("covariance", make)[0]

    @cached_property
    def _moments(self) -> Arrays:
        """The raw vectors' mean and standard deviation."""

        def make(_: object) -> Arrays:
            sample = self._sample()
            if len(sample) < 2:
                return [np.zeros(sample.shape[1], np.float32)] * 2
            return [sample.mean(0), sample.std(0)]

        return self.keep("moments", make)

    @cached_property
    def _whitening(self) -> Floats:
        """The covariance is shrunk towards its average variance, which is 1 over its rank."""
        rank = min(len(self.slots), len(self.mean))
        scaled = self.covariance * np.float32(rank)
        return np.linalg.inv(scaled + np.eye(len(self.mean), dtype=np.float32))

    @cached_property
    def _scales(self) -> Floats:
        """Each of the `groups` gets its share of the variance.

        Within a group the spreads are evened out only halfway, since all the way amplifies noise.
        """
        scales, start = np.ones_like(self.mean), 0
        deviations = self._moments[1] + 1e-3
        for length, share in self.groups:
            spread = deviations[start : start + length]
            scales[start : start + length] = np.sqrt(share / spread.sum() / spread)
            start += length
        return scales

    def _sound_slots(self, numbers: Ints) -> Ints:
        self._check(numbers)
        return self.slots[numbers]

    def _packed(self, numbers: Ints) -> Packed:
        return self.store.take(self._sound_slots(numbers), 0)

    def _sample(self) -> Floats:
        return self.raw(sampled(len(self.slots), tuning.SAMPLE))

    def _shifted(self, raw: Floats) -> Floats:
        shifted: Floats = raw - self.mean
        if self.groups:
            shifted *= self._scales
        return shifted

    def _squared_lengths(self, numbers: Ints) -> Floats:
        if self.has_parts:  # These have unit length, so one product spares unpacking them.
            return 1 + self.mean @ self.mean - 2 * self.raw_products(self.mean, numbers)
        return in_chunks(lambda n: np.square(self._shifted(self.raw(n))).sum(1), numbers, _CHUNK)
