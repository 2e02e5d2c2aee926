"""The vectors that a tagger works on: the open folder's, and those of tagged photos elsewhere."""

import math
from collections.abc import Callable
from functools import cached_property

import numpy as np

from desktop_cbir import tuning
from desktop_cbir.base.arrays import Bools, Floats, Ints, best, best_where
from desktop_cbir.catalogue import Catalogue
from desktop_cbir.catalogue.snapshots import Snapshot, take_snapshot
from desktop_cbir.descriptors.descriptor import CLASSIC
from desktop_cbir.descriptors.encoder import Encoder
from desktop_cbir.learning.feedback.candidates import Candidates
from desktop_cbir.learning.feedback.features import Features, Witnesses
from desktop_cbir.vectors.channel import Channel

# A neural model knows what is in a photo; colour and texture add which shoot it is from.
# That helps only once many shoots have tagged photos, so its share grows with their number.
_CLASSIC_SHARE, _MANY_TAGGED = 0.15, 400
_FRAMES_AT_ONCE = 256
# With fewer photos than this, learning all again is quick. Else it waits for this share to change.
FEW_PHOTOS, TOLERATED_SHARE = 1000, 0.02

Scores = tuple[Floats, Floats]


class TaggerVectors:
    """Row r is photo `ids[r]`. Rows are in order of content, and `inside` marks the folder's.

    Those are `listed` for review, unless they stand `behind` another file of their stack.
    A video's row is its first frame. The later frames have rows beyond those of the photos.

    If they differ little from the `last` ones, they follow those: they are centred alike and have
    the same `origin`, so what was learned there still holds.
    """

    def __init__(
        self,
        catalogue: Catalogue,
        encoder: Encoder,
        own: Snapshot,
        behind: Ints,
        last: "TaggerVectors | None" = None,
    ) -> None:
        self.catalogue, self.encoder = catalogue, encoder
        self.own = self._snapshot = own
        self.descriptor = own.models[0]
        self.folder_ids = np.concatenate([own.ids, own.without_vectors])
        ids, pictures = catalogue.photos.labelled_pictures()
        elsewhere = ~np.isin(ids, self.folder_ids)
        self._seen = np.concatenate([self.folder_ids, ids[elsewhere]])
        if elsewhere.any():
            self._snapshot = take_snapshot(
                catalogue.cache,
                own.models,
                np.concatenate([own.ids, ids[elsewhere]]),
                np.concatenate([own.pictures, pictures[elsewhere]]),
            )
        self.ids, self.rows = self._snapshot.ids, self._snapshot.rows
        own_channels = self._snapshot.channels[: len(self.descriptor.channels)]
        self._wholes, *others = map(self._snapshot.by_frame, own_channels)
        self.parts = next((each for each in others if each.has_parts and len(each)), None)
        self.frame_count = len(self._wholes)
        self.inside = self._snapshot.mask(own.ids)
        self.listed = self.inside & ~np.isin(self.ids, behind)
        # Tags in another folder could teach nothing through a model that has not seen it.
        added = [
            channel
            for channel in self._snapshot.channels[len(own_channels) :]
            if not (channel.profile.has_parts or channel.profile.has_faces)
            and channel.vectors.sizes[~self.inside].all()
        ]
        self.models = [self.descriptor, *(channel.model for channel in added)]
        self.knows_subjects = any(model.profile.knows_subjects for model in self.models)
        wholes = [self._wholes, *map(self._snapshot.by_frame, added)]
        self._keys = [channel.key for channel in (own_channels[0], *added)]
        self.origin, self._changed = object(), 0.0
        if last and (changed := self._changes_since(last)) <= TOLERATED_SHARE * len(self):
            self.origin, self._changed = last.origin, changed
            if self._classic and last._classic:
                self._classic = self._classic.like(last._classic)
            wholes = [
                new.like(old.channel)
                for new, old in zip(wholes, last._features.witnesses, strict=True)
            ]
        self._features: Features = Features(
            [Witnesses(each, each.mean) for each in wholes], [1 / len(wholes)] * len(wholes)
        )

    def __len__(self) -> int:
        return len(self.ids)

    def misses_labelled_photos(self) -> bool:
        """Return whether photos in another folder have got their first labels since it was made."""
        labelled = self.catalogue.photos.labelled_pictures()[0]
        return not np.isin(labelled, self._seen).all()

    def known_rows(self, ids: Ints) -> Ints:
        """Return the rows of those photos that have vectors, in order."""
        return self._snapshot.known_rows(ids)

    def rows_in(self, other: "TaggerVectors") -> Ints:
        """Return each photo's row in other vectors, or -1 unless it has the same picture there."""
        then = other.rows(self.ids)
        return np.where(
            np.append(other._snapshot.pictures, -1)[then] == self._snapshot.pictures, then, -1
        )

    def promising(
        self, among: Bools, count: int, liked: Ints, word: Floats | None, part: Floats | None
    ) -> Ints:
        """Return some rows that the index finds likeliest to deserve a tag.

        Each view counts alike: the wholes' likeness to the `liked` rows, or else their fit to a
        `word`, and the best fit of a part to the direction `part`.
        """
        own, wanted = self.own, {self._keys[0]: word}
        if word is None:
            mean = self.plain(liked[: tuning.CLASS_SIZE]).mean(0, keepdims=True)
            wanted = dict(
                zip(
                    self._keys,
                    self._features.split(self._features.whiten(mean)[0]).values(),
                    strict=True,
                )
            )
        if own.parts_channel is not None:
            wanted[own.channels[own.parts_channel].key] = part
        views = [
            (c, d / c.vectors.spread(d))
            for c in own.channels
            if (d := wanted.get(c.key)) is not None
        ]
        features = Features(
            [Witnesses(c.vectors, d) for c, d in views], [1 / len(views)] * len(views)
        )
        allowed = among[self.inside]
        candidates = Candidates(features, [c.index for c, _ in views], allowed, allowed)
        scores = candidates.scan(np.concatenate([d for _, d in views]))
        return self.known_rows(own.ids[best_where(scores, allowed, count)])

    def best_by_codes(self, word: Floats, count: int) -> Ints:
        """Return the rows whose whole pictures fit a word best, by their short codes alone."""
        first = self.own.channels[0]
        estimate = Witnesses(first.vectors, word).estimator(first.index, count)
        return self.known_rows(self.own.ids[best(estimate(word, None), count)])

    def by_best_frame(self, ids: Ints, score: Callable[[Ints, Ints], Scores]) -> Scores:
        """Return each photo's highest scores. `score` is given frames' rows, and their photos'."""
        best = score(rows := self.rows(ids), rows)
        later, owners = self._snapshot.later_frames(rows)
        for start in range(0, len(later), _FRAMES_AT_ONCE):
            some = slice(start, start + _FRAMES_AT_ONCE)
            for own, more in zip(best, score(later[some], rows[owners[some]]), strict=True):
                np.maximum.at(own, owners[some], more)
        return best

    def has_later_frames(self, rows: Ints) -> Bools:
        """Return which rows are videos that show more than their first frame."""
        return np.isin(np.arange(len(rows)), self._snapshot.later_frames(rows)[1])

    def raw(self, rows: Ints) -> Floats:
        """Return rows as the descriptor made them."""
        return self._wholes.raw(rows)

    def plain(self, rows: Ints) -> Floats:
        """Return rows as unit vectors of whole pictures, with an equal share for each model."""
        return self._features.take(rows)

    def projections(self, rows: Ints) -> Floats:
        """Return some rows' places along one arbitrary direction."""
        return self._features.products(self.plain(np.arange(1))[0], rows)

    def joined(self, rows: Ints, tagged: int) -> Floats:
        """Return `plain` rows with colour and texture, for a tagger of so many tagged photos."""
        plain = self.plain(rows)
        if self._classic is None:
            return plain
        share = _CLASSIC_SHARE * tagged / (tagged + _MANY_TAGGED)
        return np.hstack([plain * (1 - share) ** 0.5, self._classic.centred(rows) * share**0.5])

    def _changes_since(self, last: "TaggerVectors") -> float:
        """Return how many photos have come, gone or changed since the `last` ones' origin."""
        is_comparable = (self._keys, not self.parts, not self._classic) == (
            last._keys,
            not last.parts,
            not last._classic,
        )
        if len(self) < FEW_PHOTOS or not is_comparable:
            return math.inf
        same = int(np.count_nonzero(self.rows_in(last) >= 0))
        return last._changed + len(self) + len(last) - 2 * same

    @cached_property
    def _classic(self) -> Channel | None:
        if CLASSIC in self.models:
            return None
        classic = take_snapshot(self.catalogue.cache, [CLASSIC], self.ids, self._snapshot.pictures)
        return None if len(classic.without_vectors) else classic.by_frame(classic.channels[0])
