"""The `regions` tagger: Tian's annotator, on the photos and tags of a catalogue."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from desktop_cbir.base.arrays import NO_ROWS, Floats, Ints, locate
from desktop_cbir.base.tasks import UNWATCHED, Task
from desktop_cbir.catalogue import Catalogue
from desktop_cbir.catalogue.labels import Evidence
from desktop_cbir.descriptors.regions import PARTS, stored_labels, stored_values
from desktop_cbir.indexing.regions import (
    Ids,
    compute_for_pictures,
    pictures_of,
    stored,
)
from desktop_cbir.learning.annotation import bayes
from desktop_cbir.learning.annotation.detectors import Detectors
from desktop_cbir.learning.annotation.region_model import Examples, RegionModel, spread
from desktop_cbir.learning.annotation.region_space import Bags, RegionSpace, reduction

# Colour has one part to texture's four, so it counts twice.
WEIGHTED_PARTS = tuple(zip(PARTS, (2, 1, 1, 1, 1), strict=True))

_MOST_UNTAGGED = 1000
_SAMPLE = 5000


@dataclass(frozen=True)
class RegionMap:
    """`labels` is a grid over the whole picture: each cell's region, or -1 if that was dropped.

    `words[r]` is the tag that region r supports most, or "" while there are no tags.
    """

    labels: Ints
    words: list[str]


class RegionTagger:
    """Learns the tags of `evidence`, from any folder, after computing the regions that it needs.

    A sample of `folder_pictures` stands for the untagged photos. With `largest_regions`, a photo's
    first words are those of its five largest regions. Without `mining`, Algorithm 1 is left out.
    """

    def __init__(
        self,
        catalogue: Catalogue,
        folder_pictures: Ints,
        evidence: Mapping[str, Evidence],
        task: Task = UNWATCHED,
        largest_regions: bool = False,
        mining: bool = True,
    ) -> None:
        self._catalogue, self._largest_regions = catalogue, largest_regions
        self._model: RegionModel | None = None
        self.tags: list[str] = []
        self.detectors: Detectors | None = None
        names = sorted(evidence)
        having = _pictures_by_tag(catalogue, [evidence[name].having for name in names])
        denied = _pictures_by_tag(catalogue, [evidence[name].denied for name in names])
        pictures = _pictures_to_study(folder_pictures, having, denied)
        compute_for_pictures(catalogue, pictures, task)
        task.report("Learning from regions")
        if not (found := self._reduce(pictures, task)):
            return
        pictures, bags = found
        given = _table(having, pictures)
        if len(words := np.flatnonzero(given.sum(0))):
            self.tags = [names[word] for word in words]
            examples = Examples(bags, given[:, words], _table(denied, pictures)[:, words])
            tagged = np.count_nonzero(given.sum(1))
            space = RegionSpace(bags.take(spread(len(bags), _SAMPLE)), int(tagged), task)
            self._model = RegionModel(space, examples, task, mining)

    def following(self, vectors: object) -> Self:
        """Return itself, since it reads regions and no vectors."""
        return self

    def scores(self, ids: Ids, task: Task = UNWATCHED) -> tuple[Floats, Floats]:
        """Return two (photos, tags) tables: one orders a photo's tags, the other is their chance.

        A photo that cannot be shown has chances of 0, and the commonest tags first.
        """
        order, confidences = np.zeros((2, len(ids), len(self.tags)), np.float32)
        if self._model is None:
            return order, confidences
        pictures = pictures_of(self._catalogue, ids)
        compute_for_pictures(self._catalogue, pictures, task)
        order[:] = self._model.priors
        for places, items in stored(self._catalogue, pictures, task):
            bags = self._bags(items)
            order[places], confidences[places] = self._model.scores(bags)
            if self._largest_regions:
                posteriors = np.split(self._model.region_posteriors(bags), bags.starts[1:])
                for place, rows in zip(places, posteriors, strict=True):
                    words = bayes.words_of_largest_regions(rows[1:])
                    order[place, words] = order[place].max() + np.arange(len(words), 0, -1)
        return order, confidences

    def explain(self, photo: int, task: Task = UNWATCHED) -> RegionMap:
        """Return a photo's regions and their words. One that cannot be shown has none."""
        pictures = pictures_of(self._catalogue, [photo])
        compute_for_pictures(self._catalogue, pictures, task)
        for _, items in stored(self._catalogue, pictures, task):
            labels = stored_labels(items[0])
            if self._model is None:
                return RegionMap(labels, [""] * (int(labels.max()) + 1))
            words = bayes.likeliest_words(self._model.region_posteriors(self._bags(items))[1:])
            return RegionMap(labels, [self.tags[word] for word in words])
        return RegionMap(np.full((1, 1), -1), [])

    def _reduce(self, pictures: Ints, task: Task) -> tuple[Ints, Bags] | None:
        """Choose the principal axes. Return the pictures that have regions, and those, reduced."""
        batches = stored(self._catalogue, pictures[spread(len(pictures), _SAMPLE)], task)
        if not (sample := [stored_values(item) for _, items in batches for item in items]):
            return None
        self._reduction = reduction(Bags.of(sample), WEIGHTED_PARTS, task)
        batches = stored(self._catalogue, pictures, task)
        places, parts = zip(*((where, self._bags(items)) for where, items in batches), strict=True)
        return pictures[np.concatenate(places)], Bags.joined(parts)

    def _bags(self, items: list[bytes]) -> Bags:
        raw = Bags.of([stored_values(item) for item in items])
        return Bags(self._reduction(raw.rows).astype(np.float16), raw.counts)


def _pictures_by_tag(catalogue: Catalogue, photos: Sequence[Ints]) -> list[Ints]:
    """Turn each tag's photos into pictures, so that copies count once."""
    everyone = np.unique(np.concatenate([NO_ROWS, *photos]))
    keys = pictures_of(catalogue, everyone.tolist())
    return [np.setdiff1d(keys[np.searchsorted(everyone, ids)], [-1]) for ids in photos]


def _pictures_to_study(folder_pictures: Ints, having: list[Ints], denied: list[Ints]) -> Ints:
    """Return the tagged pictures and a sample of the others, in order of content."""
    tagged = np.unique(np.concatenate([NO_ROWS, *having]))
    if not len(tagged):
        return tagged
    others = np.setdiff1d(folder_pictures, [-1, *tagged])
    refused = np.setdiff1d(np.concatenate(denied), tagged)
    samples = [each[spread(len(each), _MOST_UNTAGGED)] for each in (others, refused)]
    return np.unique(np.concatenate([tagged, *samples]))


def _table(pictures_by_tag: list[Ints], pictures: Ints) -> csr_array:
    """Return a (pictures, tags) table with a 1 where a tag lists a picture."""
    rows = locate(np.concatenate(pictures_by_tag), pictures)
    columns = np.repeat(np.arange(len(pictures_by_tag)), list(map(len, pictures_by_tag)))
    ones, known = np.ones(len(rows), np.float32), rows >= 0
    shape = len(pictures), len(pictures_by_tag)
    return csr_array((ones[known], (rows[known], columns[known])), shape)
