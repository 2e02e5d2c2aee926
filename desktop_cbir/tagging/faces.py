"""The faces that a model has found in some photos, as arrays that never change."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from desktop_cbir.base.arrays import Floats, Ints, runs
from desktop_cbir.base.boxes import Place, as_boxes, same_thing
from desktop_cbir.base.tasks import Task
from desktop_cbir.catalogue.snapshots import Snapshot
from desktop_cbir.learning.faces.grouping import group_faces


class Faces:
    """A face is known by its number, which holds only together with this object.

    Face f is in the photo `photos[f]`, and in its frame `pictures[f]`. A video shows one person in
    many frames, so each face has one of the `originals`: itself, or the largest that is like it.
    `own` are the open folder's photos, and `listed` are the original faces in them.
    """

    def __init__(self, snapshot: Snapshot, own: Ints) -> None:
        [channel] = snapshot.channels
        self.same_person_above = channel.model.same_person_above
        # A brother may pass the recogniser's threshold, and a profile may miss it. These two
        # cosines leave little doubt.
        self.surely_same_above = 1.5 * self.same_person_above
        self.unlike_below = 0.5 * self.same_person_above
        self._snapshot, self._channel = snapshot, channel.vectors
        numbers = np.arange(len(channel.vectors.slots))
        frames = channel.frames_of(numbers)
        self.photos = snapshot.ids.repeat(channel.vectors.sizes)
        self.pictures, self._seconds = (
            snapshot.frames.pictures[frames],
            snapshot.frames.seconds[frames],
        )
        self._first_frames = np.isin(frames, snapshot.frames.starts, kind="table")
        self.originals = self._originals()
        self.own = snapshot.ids[snapshot.mask(own)]
        self.listed = np.flatnonzero((self.originals == numbers) & np.isin(self.photos, own))
        self.find = cache(self._find)
        self._groups: Ints | None = None

    def __len__(self) -> int:
        return len(self.photos)

    def vectors(self, faces: Sequence[int] | Ints) -> Floats:
        """Return some faces' vectors, which stay on disk until they are asked for."""
        return self._channel.raw(np.asarray(faces, np.int64))

    def of(self, photos: Sequence[int] | Ints) -> tuple[Ints, Ints]:
        """Return the faces of some photos, and where among them each photo's begin."""
        faces = self._channel.members(self._snapshot.known_rows(photos))
        return faces, self.starts(faces)

    def starts(self, faces: Ints) -> Ints:
        """Return where each photo's faces begin among some that are in order."""
        return np.flatnonzero(np.diff(self.photos[faces], prepend=-1))

    def places(self, faces: Sequence[int] | Ints) -> list[Place]:
        """Return where some faces are."""
        seconds = (None if np.isnan(at) else at for at in self._seconds[faces].tolist())
        boxes = self._channel.boxes(np.asarray(faces, np.int64)) if len(faces) else np.empty((0, 4))
        return list(map(Place, as_boxes(boxes), seconds))

    def is_in_first_frame(self, face: int) -> bool:
        """Return whether a face is in the picture that stands for its photo."""
        return bool(self._first_frames[face])

    def groups(self, task: Task) -> Ints:
        """Return the group of each `listed` face. No name has a say, so naming regroups nothing."""
        if self._groups is None:
            listed, threshold = self.listed, self.same_person_above
            self._groups = group_faces(self.vectors(listed), self.photos[listed], threshold, task)
        return self._groups

    def _find(self, photo: int, place: Place) -> int | None:
        """Return the face at a place in a photo, if one was found there."""
        if (row := self._snapshot.rows([photo])[0]) < 0:
            return None
        if not len(every := self.of([photo])[0]):
            return None
        if place.seconds is None and place.box in (boxes := as_boxes(self._channel.boxes(every))):
            return int(self.originals[every[boxes.index(place.box)]])  # A crop has no moment.
        frame = np.array([self._snapshot.frame_at(row, place.seconds or 0)])
        faces = runs(*self._snapshot.channels[0].runs_of(frame))
        at = same_thing(place.box, as_boxes(self._channel.boxes(faces)))
        return None if at is None else int(self.originals[faces[at]])

    def _originals(self) -> Ints:
        """In a video, a larger face of another frame stands for those that are like it."""
        originals = np.arange(len(self))
        for video in np.unique(self.photos[~np.isnan(self._seconds)]):
            faces, kept = self.of([video])[0], list[int]()
            edges = self._channel.boxes(faces)
            areas = np.prod(edges[:, 2:] - edges[:, :2], 1)
            for face in faces[np.argsort(-areas, kind="stable")].tolist():
                cosines = self.vectors(kept) @ self.vectors([face])[0]
                cosines[self.pictures[kept] == self.pictures[face]] = 0
                if cosines.max(initial=0) > self.same_person_above:
                    originals[face] = kept[cosines.argmax()]
                else:
                    kept.append(face)
        return originals
