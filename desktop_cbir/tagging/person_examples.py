"""From the user's names, regions and keywords to the faces that each person is, and is not."""

import re
from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np

from desktop_cbir.base.arrays import NO_ROWS, Floats, Ints, sampled, unit, without
from desktop_cbir.base.tasks import Task
from desktop_cbir.base.text import folded, leaf
from desktop_cbir.catalogue import Catalogue
from desktop_cbir.catalogue.face_notes import HIDDEN, SHOWN, TAKEN_OUT
from desktop_cbir.catalogue.labels import Evidence
from desktop_cbir.descriptors.neural.lexicon import everyday_words
from desktop_cbir.learning.faces.recognition import likeliest, likeness, shared_face
from desktop_cbir.tagging.examples import NOTHING
from desktop_cbir.tagging.faces import Faces

_MOST_PHOTOS, _MOST_FACES = 100, 3000
# A tag outside People is a person's if this share of its photos, and this many, show one face.
_SHARING, _FEWEST_SHARING = 0.8, 3
_YEAR = re.compile(r"\b(19|20)\d\d\b")


@dataclass
class Person:
    """Somebody with some `tags`. Their faces are `named` by the user, or `inferred` from keywords.

    `refused` are faces that are not theirs, and `denied` the photos that do not show them.
    """

    tags: list[str] = field(default_factory=list)
    named: Ints = field(default_factory=lambda: NO_ROWS)
    inferred: Ints = field(default_factory=lambda: NO_ROWS)
    refused: Ints = field(default_factory=lambda: NO_ROWS)
    denied: Ints = field(default_factory=lambda: NO_ROWS)

    @property
    def examples(self) -> Ints:
        """Return all the faces that stand for them."""
        return np.union1d(self.named, self.inferred)


class PersonExamples:
    """What the user has said of some faces, and the `people` that follow from it.

    `tags` has the tag of each named face. `evidence` counts a name in a file as its person's tag.
    `taken_out` has the faces that were taken out of a group, by the step that did so.
    """

    def __init__(self, catalogue: Catalogue, faces: Faces, task: Task) -> None:
        self._catalogue, self._faces = catalogue, faces
        self.evidence = catalogue.labels.evidence()
        for tag, photos in catalogue.people.photos_by_tag().items():
            known = self.evidence.get(tag, NOTHING)
            having = np.union1d(known.having, photos)
            self.evidence[tag] = Evidence(having, without(known.denied, having), known.vouched)
        self.tags = {
            face: tag
            for photo, places in catalogue.people.faces().items()
            for tag, place in places.items()
            if (face := faces.find(photo, place)) is not None
        }
        self.hidden: set[int] = set()
        self.taken_out, self._left = (defaultdict[int, list[int]](list) for _ in range(2))
        for step, note, photo, place in catalogue.face_notes.all():
            if (face := faces.find(photo, place)) is None:
                continue
            if note in (HIDDEN, SHOWN):
                (self.hidden.add if note == HIDDEN else self.hidden.discard)(face)
            else:
                (self.taken_out if note == TAKEN_OUT else self._left)[step].append(face)
        self._is_open = faces.originals == np.arange(len(faces))
        self._is_open[[*self.tags, *self.hidden]] = False
        self._means: dict[str, Floats] = {}
        self.people = self._find_people(task)

    @property
    def settled(self) -> Ints:
        """Return the faces that need no name: named or hidden ones, and a video's repeats."""
        return np.flatnonzero(~self._is_open)

    def _find_people(self, task: Task) -> list[Person]:
        """Named faces come first, so that no keyword can claim the face of somebody known."""
        people, named = dict[str, Person](), defaultdict(list)
        for face, tag in self.tags.items():
            named[folded(tag)].append(face)
        for key, own in named.items():
            people[key] = Person(named=np.sort(own))
            self._means[key] = unit(self._faces.vectors(own).sum(0))
        is_person, everyday = self._catalogue.people.is_person, set(map(folded, everyday_words()))
        for tag in sorted(self.evidence, key=lambda tag: not is_person(tag)):
            task.check()
            name, known = folded(leaf(tag)), self.evidence[tag]
            key = folded(tag if is_person(tag) else self._catalogue.people.tag_for(leaf(tag)))
            person, inferred = people.get(key, Person()), None
            if is_person(tag):
                inferred = self._of_person(person, known)
            elif not (name in everyday or _YEAR.search(name)):
                inferred = self._of_keyword(person, name, known)
            if inferred is not None:
                person.tags.append(tag)
                person.inferred = np.union1d(person.inferred, inferred)
                person.denied = np.union1d(person.denied, known.denied)
                people[key] = person
                self._means[key] = unit(self._faces.vectors(person.examples).sum(0))
        for person in people.values():
            person.refused = self._refused(person)
        return [person for person in people.values() if person.tags]

    def _of_person(self, person: Person, known: Evidence) -> Ints | None:
        """Return the faces that a tag under People implies, or None if it is no one face's."""
        inferred = self._inferred(person, known.having)
        is_shared = 0 < len(self._open_faces(known.having)[1]) <= 2 * len(inferred)
        return inferred if len(person.examples) or is_shared else None

    def _of_keyword(self, person: Person, name: str, known: Evidence) -> Ints | None:
        """Return the faces that any other tag implies, or None if it is nobody's name."""
        faces, photos = self._faces, _sample(known.having)
        enough = max(_FEWEST_SHARING, _SHARING * len(photos))
        if len(faces.of(photos)[1]) < enough or self._catalogue.facts.places_named(name):
            return None
        inferred = self._inferred(person, photos)
        showing = np.union1d(inferred, person.named[np.isin(faces.photos[person.named], photos)])
        if len(np.unique(faces.pictures[showing])) < enough:
            return None
        # If the tag were that face's name, the user would not deny it where that face surely is.
        denials = self._likest(known.denied, showing, faces.surely_same_above)
        return inferred if len(denials) < _FEWEST_SHARING else None

    def _inferred(self, person: Person, photos: Ints) -> Ints:
        """Return a person's faces in the photos that have their tag, but no box for it."""
        vectors, threshold = self._faces.vectors, self._faces.same_person_above
        photos = without(photos, self._faces.photos[person.named])
        if len(person.examples):
            return self._likest(photos, person.examples, threshold)
        if not len(faces := self._open_faces(photos)[0]):
            return NO_ROWS
        others = np.reshape([*self._means.values()], (-1, vectors(faces[:1]).shape[1]))
        faces = faces[(vectors(faces) @ others.T).max(1, initial=0) < self._faces.surely_same_above]
        if not len(faces):
            return NO_ROWS
        shared: Ints = faces[shared_face(vectors(faces), self._faces.starts(faces), threshold)]
        return shared

    def _refused(self, person: Person) -> Ints:
        """Return the faces for which a person was denied, or that were taken out of their group."""
        named = set(person.named.tolist())
        steps = (step for step, left in self._left.items() if not named.isdisjoint(left))
        taken = np.array([face for step in steps for face in self.taken_out.get(step, ())], int)
        denied = self._likest(person.denied, person.examples, self._faces.unlike_below)
        return without(np.union1d(denied, taken), person.named)

    def _likest(self, photos: Ints, examples: Ints, least: float) -> Ints:
        """Return each photo's open face that is most like some examples, if that is enough."""
        (faces, starts), vectors = self._open_faces(photos), self._faces.vectors
        if not (len(faces) and len(examples)):
            return NO_ROWS
        return faces[likeliest(likeness(vectors(faces), vectors(examples)), starts, least)]

    def _open_faces(self, photos: Ints) -> tuple[Ints, Ints]:
        """Return the unsettled faces of a sample of some photos, and where each photo's begin."""
        faces = self._faces.of(_sample(photos))[0]
        faces = faces[self._is_open[faces]][:_MOST_FACES]
        return faces, self._faces.starts(faces)


def _sample(photos: Ints) -> Ints:
    return np.sort(photos)[sampled(len(photos), _MOST_PHOTOS)]
