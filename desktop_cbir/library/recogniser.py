"""The library's faces: finding them by photo, their groups, their names and their pictures."""

import threading
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import astuple
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from desktop_cbir.base.arrays import NO_ROWS, Ints, unit, without
from desktop_cbir.base.boxes import Place
from desktop_cbir.base.tasks import UNWATCHED, Task
from desktop_cbir.base.text import leaf
from desktop_cbir.catalogue import Catalogue
from desktop_cbir.catalogue.cache import close_up_kind
from desktop_cbir.catalogue.face_notes import TAKEN_OUT
from desktop_cbir.catalogue.files import is_as_scanned
from desktop_cbir.catalogue.scopes import Scope
from desktop_cbir.catalogue.snapshots import take_snapshot
from desktop_cbir.catalogue.stacks import Stacks
from desktop_cbir.descriptors.encoder import Encoder
from desktop_cbir.errors import InputError
from desktop_cbir.library.descriptors import Descriptors

# The learners are slow to import, and listing or tagging needs none.
if TYPE_CHECKING:
    from desktop_cbir.tagging.faces import Faces
    from desktop_cbir.tagging.people import PeopleTagger

# How many of a group's faces are noted as staying, when others are taken out of it.
_FEW = 3


class FoundFace(NamedTuple):
    """A face by photo id. `picture` is the key of the still, or of the frame, that it is in."""

    photo: int
    place: Place
    picture: int
    name: str | None = None
    suggested: str | None = None


class Groups(NamedTuple):
    """The faces without a name, the largest group first; each person's; and the hidden ones."""

    unnamed: list[list[FoundFace]]
    named: dict[str, list[FoundFace]]
    hidden: list[FoundFace]


class Recogniser:
    """Any thread may ask. While the folder has no model for faces, it finds none."""

    def __init__(
        self,
        catalogue: Catalogue,
        scope: Scope,
        stacks: Stacks,
        descriptors: Descriptors,
        encoder: Encoder,
    ) -> None:
        self._catalogue, self._scope, self._stacks = catalogue, scope, stacks
        self._descriptors, self._encoder = descriptors, encoder
        self._faces: tuple[object, Faces] | None = None
        self._tagger: tuple[object, PeopleTagger] | None = None
        self._lock = threading.Lock()

    def forget(self) -> None:
        """Let go of the faces, and of their vectors' file."""
        self._faces = self._tagger = None

    def tagger(self, task: Task = UNWATCHED) -> "PeopleTagger | None":
        """Return the tagger that knows all that the user has said so far."""
        if (model := self._descriptors.face_model) is None:
            return None
        from desktop_cbir.tagging.faces import Faces
        from desktop_cbir.tagging.people import PeopleTagger

        catalogue = self._catalogue
        with task.holding(self._lock):
            state, kept = self._descriptors.state(model), self._tagger
            said = state, catalogue.labels.revision()
            if kept and kept[0] == said:
                return kept[1]
            # The people who were named in other folders are known here too.
            own, others = (
                np.stack(self._descriptors.pictures()),
                catalogue.people.pictures(),
            )
            others = others[:, ~np.isin(others[0], own[0])]
            if self._faces is None or self._faces[0] != (state, others.tobytes()):
                ids, pictures = np.hstack([own, others])
                snapshot = take_snapshot(catalogue.cache, [model], ids, pictures)
                shown = without(own[0], self._stacks.behind())
                self._faces = (state, others.tobytes()), Faces(snapshot, shown)
            self._tagger = said, PeopleTagger(catalogue, self._faces[1], kept and kept[1], task)
            return self._tagger[1]

    def faces(self, photos: Sequence[int] | Ints, task: Task = UNWATCHED) -> list[FoundFace]:
        """Return the faces in some photos, in their order, and in each the largest first."""
        if (tagger := self.tagger(task)) is None:
            return []
        numbers = tagger.faces.of(photos)[0]
        found = _found(tagger, numbers[tagger.faces.originals[numbers] == numbers])
        order = {photo: at for at, photo in enumerate(np.asarray(photos).tolist())}
        return sorted(found, key=lambda face: order[face.photo])

    def refused(self, tag: str) -> Ints:
        """Return the photos whose only face like a person's was taken out of their group."""
        tagger = self.tagger(UNWATCHED) if self._catalogue.face_notes.any(TAKEN_OUT) else None
        return tagger.refused(tag) if tagger and tag in tagger.columns else NO_ROWS

    def in_picture(self, photo: int, picture: int | None, task: Task) -> list[FoundFace]:
        """Return the faces in a still, or in one frame of a video."""
        if (tagger := self.tagger(task)) is None:
            return []
        faces, numbers = tagger.faces, tagger.faces.of([photo])[0]
        numbers = numbers[faces.pictures[numbers] == picture]
        pairs = zip(_found(tagger, faces.originals[numbers]), faces.places(numbers), strict=True)
        return [face._replace(place=place) for face, place in pairs]

    def groups(self, task: Task = UNWATCHED) -> Groups:
        """Group the faces. A group that is mostly hidden hides its newcomers too."""
        if (tagger := self.tagger(task)) is None:
            return Groups([], {}, [])
        listed, said = tagger.faces.listed, tagger.said
        groups = tagger.faces.groups(task).copy()
        for faces in said.taken_out.values():
            groups[np.isin(listed, faces)] = groups.max(initial=0) + 1
        is_hidden = np.isin(listed, list(said.hidden))
        is_hidden |= (2 * np.bincount(groups, is_hidden) > np.bincount(groups))[groups]
        is_unnamed = ~np.isin(listed, list(said.tags))
        shown, numbers = groups[is_unnamed & ~is_hidden], listed[is_unnamed & ~is_hidden]
        order = np.lexsort((shown, -np.bincount(shown)[shown]))
        found, starts = (
            _found(tagger, numbers[order]),
            np.flatnonzero(np.diff(shown[order], prepend=-1)),
        )
        unnamed = [found[start:end] for start, end in pairwise([*starts, len(found)])]
        named = defaultdict(list)
        for face in _found(tagger, listed[~is_unnamed]):
            named[face.name or ""].append(face)
        return Groups(
            unnamed, dict(sorted(named.items())), _found(tagger, listed[is_unnamed & is_hidden])
        )

    def left_by(self, faces: Sequence[tuple[int, Place]]) -> list[tuple[int, Place]]:
        """Return a few of the faces that stay in the groups of some others."""
        taken = {face[:2] for face in self.at(faces) if face}
        groups = ([face[:2] for face in group] for group in self.groups().unnamed)
        touched = (group for group in groups if not taken.isdisjoint(group))
        return [face for group in touched for face in [f for f in group if f not in taken][:_FEW]]

    def suggested_places(self, tag: str, photos: Sequence[int] | Ints) -> dict[int, Place]:
        """Return the face in each photo that accepting a person's tag would name."""
        tagger = self.tagger() if self._catalogue.people.is_person(tag) else None
        is_known = tagger and tag in tagger.columns
        return tagger.places(tag, np.asarray(photos, np.int64)) if tagger and is_known else {}

    def at(self, places: Sequence[tuple[int, Place]]) -> list[FoundFace | None]:
        """Return the face that each photo's box is on, if one was found there."""
        if (tagger := self.tagger()) is None:
            return [None] * len(places)
        numbers = [tagger.faces.find(*each) for each in places]
        found = iter(_found(tagger, np.array([n for n in numbers if n is not None], np.int64)))
        return [None if number is None else next(found) for number in numbers]

    def with_companions(self, places: Mapping[int, Place]) -> dict[int, Place]:
        """Add the same faces in the other files of each stack, where they are found."""
        stacks, found = self._stacks.by_member() if places else {}, dict(places)
        for photo, place in places.items():
            for other in stacks.get(photo, ()):
                if other not in found and (same := self.same_face(photo, place, other)):
                    found[other] = same
        return found

    def same_face(self, photo: int, place: Place, other: int) -> Place | None:
        """Return where another file of the same shot has a face, if it is found in both."""
        if (tagger := self.tagger()) is None or (face := tagger.faces.find(photo, place)) is None:
            return None
        faces, theirs = tagger.faces, tagger.faces.of([other])[0]
        cosines = unit(faces.vectors(theirs)) @ unit(faces.vectors([face])[0])
        is_same = cosines.max(initial=0) > (1 + faces.same_person_above) / 2
        return faces.places([theirs[cosines.argmax()]])[0] if is_same else None

    def crop(self, face: FoundFace) -> bytes | None:
        """Return a small JPEG of a face: from its file if that is in reach, or else a thumbnail."""
        catalogue, (box, seconds) = self._catalogue, face.place
        if (model := self._descriptors.face_model) is None:
            return None
        kind = close_up_kind(model.key, astuple(box))
        if stored := catalogue.cache.items(kind, [face.picture]):
            return stored[face.picture]
        with suppress(InputError):
            if all(map(is_as_scanned, catalogue.files.known_files([face.photo]))):
                file = catalogue.photos.rows([face.photo])[face.photo].original(seconds)
                catalogue.cache.add_items(
                    kind, {face.picture: (jpeg := self._encoder.portrait(file, box))}
                )
                return jpeg
        thumbnail = catalogue.cache.thumbnail(face.picture)
        return thumbnail and self._encoder.portrait(thumbnail, box)


def _found(tagger: "PeopleTagger", numbers: Ints) -> list[FoundFace]:
    faces, tags = tagger.faces, tagger.said.tags
    names = [leaf(tags[face]) if face in tags else None for face in numbers.tolist()]
    where = faces.photos[numbers].tolist(), faces.places(numbers), faces.pictures[numbers].tolist()
    return list(map(FoundFace, *where, names, tagger.suggested_names(numbers)))
