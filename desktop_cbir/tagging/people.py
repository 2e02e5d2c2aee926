"""The tagger of people: who each face probably is. It judges by faces, and never by the scene."""

from collections.abc import Mapping, Sequence
from itertools import pairwise

import numpy as np

from desktop_cbir.base.arrays import Floats, Ints, best, locate, sigmoid, without
from desktop_cbir.base.boxes import Place
from desktop_cbir.base.tasks import Task
from desktop_cbir.base.text import leaf
from desktop_cbir.catalogue import Catalogue
from desktop_cbir.learning.faces.recognition import against_strangers, compete, likeliest, likeness
from desktop_cbir.records import SHOWN_CONFIDENCE, Box, TagSummary
from desktop_cbir.tagging.faces import Faces
from desktop_cbir.tagging.person_examples import PersonExamples

_PHOTOS_AT_ONCE, _FACES_AT_ONCE, _FEWEST_TO_DOUBT = 2048, 65_536, 4


class PeopleTagger:
    """Who the `faces` are, by what the user had said when it was made. `columns` has their tags.

    From the `last` tagger of the same faces, it takes over the work on the unchanged people.
    """

    def __init__(
        self, catalogue: Catalogue, faces: Faces, last: "PeopleTagger | None", task: Task
    ) -> None:
        self.faces, self.said = faces, PersonExamples(catalogue, faces, task)
        self._people = self.said.people
        self.columns = {tag: at for at, each in enumerate(self._people) for tag in each.tags}
        earlier = last._likenesses if last and last.faces is faces else {}
        self._likenesses: dict[bytes, Floats] = {}
        shape = len(faces), len(self._people)
        like, unlike = np.full(shape, -1, np.float16), np.full(shape, -1, np.float16)
        for at, person in enumerate(self._people):
            task.check()
            for table, examples in (like, person.examples), (unlike, person.refused):
                if len(examples):
                    table[:, at] = self._likeness(examples, earlier)
            like[faces.of(np.r_[person.denied, faces.photos[person.named]])[0], at] = -1
            like[person.refused, at] = -1
        like[self.said.settled] = -1
        self._logits = self._competed(like, unlike, task) if self._people else like

    def suggested_names(self, faces: Ints) -> list[str | None]:
        """Return who each of some faces probably is, if anyone."""
        if not self._people:
            return [None] * len(faces)
        logits, names = self._logits[faces], [leaf(person.tags[0]) for person in self._people]
        pairs = zip(logits.argmax(1).tolist(), logits.max(1).tolist(), strict=True)
        return [names[at] if logit >= 0 else None for at, logit in pairs]

    def confidences(self, photos: Ints, columns: Sequence[int]) -> Floats:
        """Return (photos, columns): the chance of each photo's likeliest face, or 0 without one."""
        (faces, starts), found = self.faces.of(photos), np.zeros((len(photos) + 1, len(columns)))
        if len(faces):
            logits = np.maximum.reduceat(
                self._logits[np.ix_(faces, np.array(columns, int))], starts
            )
            chances = np.vstack([sigmoid(logits.astype(float)), found[:1]])
            return np.asarray(chances[locate(photos, self.faces.photos[faces[starts]])])
        return found[1:]

    def likeliest_faces(self, tag: str, photos: Ints) -> dict[int, int]:
        """Return the face in each photo that is a person's or may be, if any is like them."""
        person, (faces, starts) = self._people[self.columns[tag]], self.faces.of(photos)
        least = against_strangers(np.array(self.faces.unlike_below), self.faces.same_person_above)
        found = faces[likeliest(self._logits[faces, self.columns[tag]], starts, float(least))]
        found = np.r_[found, person.named[np.isin(self.faces.photos[person.named], photos)]]
        return dict(zip(self.faces.photos[found].tolist(), found.tolist(), strict=True))

    def places(self, tag: str, photos: Ints) -> dict[int, Place]:
        """Return where those faces are."""
        found = self.likeliest_faces(tag, photos)
        return dict(zip(found, self.faces.places(list(found.values())), strict=True))

    def boxes(self, tag: str, photos: Ints) -> dict[int, Box | None]:
        """Return the same as boxes, which on a video are drawn on its first frame alone."""
        found = self.likeliest_faces(tag, photos)
        shown = {p: face for p, face in found.items() if self.faces.is_in_first_frame(face)}
        places = self.faces.places(list(shown.values()))
        return {photo: place.box for photo, place in zip(shown, places, strict=True)}

    def candidates(self, tag: str) -> tuple[Ints, Floats]:
        """Return the folder's photos that lack a person and were not denied them, best first."""
        known = self.said.evidence[tag]
        photos = without(self.faces.own, np.r_[known.having, known.denied])
        order = best(confidences := self.confidences(photos, [self.columns[tag]])[:, 0])
        return photos[order], confidences[order]

    def refused(self, tag: str) -> Ints:
        """Return the photos with a face that is not a person's, and no other that probably is."""
        photos = np.unique(self.faces.photos[self._people[self.columns[tag]].refused])
        return photos[self.confidences(photos, [self.columns[tag]])[:, 0] < SHOWN_CONFIDENCE]

    def doubtful(self, tag: str) -> tuple[Ints, Floats]:
        """Return the folder's photos whose named face is unlike the person's others."""
        faces, person = self.faces, self._people[self.columns[tag]]
        vectors, examples = faces.vectors(person.named), person.examples
        values = np.ones(len(vectors), np.float32)
        # Each is judged without itself and its copies, in a few folds, by picture.
        folds = np.unique(faces.pictures[examples], return_inverse=True)[1] % 10
        own = folds[locate(person.named, examples)]
        for fold in np.unique(own) if folds.max() + 1 >= _FEWEST_TO_DOUBT else ():
            values[own == fold] = likeness(
                vectors[own == fold], faces.vectors(examples[folds != fold])
            )
        photos, vouched = faces.photos[person.named], self.said.evidence[tag].vouched
        is_open = np.isin(photos, faces.own) & ~np.isin(photos, vouched)
        odd = np.flatnonzero(is_open & (values < self.faces.unlike_below))
        odd = odd[best(-values[odd])]
        return photos[odd], sigmoid(against_strangers(values[odd], faces.same_person_above))

    def summary(self, tag: str) -> TagSummary:
        """Return how many photos have a person, probably lack them, and probably should not."""
        having = int(np.isin(self.said.evidence[tag].having, self.faces.own).sum())
        missing = int(np.sum(self.candidates(tag)[1] >= SHOWN_CONFIDENCE))
        return TagSummary(tag, having, missing, len(self.doubtful(tag)[0]))

    def _likeness(self, examples: Ints, earlier: Mapping[bytes, Floats]) -> Floats:
        key, vectors, every = examples.tobytes(), self.faces.vectors, np.arange(len(self.faces))
        if (found := earlier.get(key)) is None:
            pieces = np.array_split(every, len(every) // _FACES_AT_ONCE + 1)
            found = np.concatenate([likeness(vectors(some), vectors(examples)) for some in pieces])
        self._likenesses[key] = found.astype(np.float16)
        return self._likenesses[key]

    def _competed(self, like: Floats, unlike: Floats, task: Task) -> Floats:
        starts = self.faces.starts(np.arange(len(like)))
        for first, end in pairwise([*starts[::_PHOTOS_AT_ONCE], len(like)]):
            task.check()
            tables = (
                against_strangers(t[first:end], self.faces.same_person_above)
                for t in (like, unlike)
            )
            logits, against = tables
            like[first:end] = compete(
                logits, against, starts[(starts >= first) & (starts < end)] - first
            )
        return like
