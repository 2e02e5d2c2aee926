"""What each mark and example shows, as a bag of raw vectors in every channel."""

from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from desktop_cbir import tuning
from desktop_cbir.base.arrays import NO_ROWS, Floats, Ints, runs, without
from desktop_cbir.base.boxes import Place, as_boxes, same_thing
from desktop_cbir.base.tasks import Task
from desktop_cbir.catalogue import Catalogue
from desktop_cbir.catalogue.snapshots import ModelChannel, Snapshot, take_snapshot
from desktop_cbir.descriptors.encoder import Encoder
from desktop_cbir.errors import InputError
from desktop_cbir.learning.feedback.boxes import inside
from desktop_cbir.query import WHOLE, Answer, Cutout, Query
from desktop_cbir.records import Box
from desktop_cbir.search.carried import Carried
from desktop_cbir.search.constraints import Target


class Sample(NamedTuple):
    """A photo to learn from. `bags` has its (k, d) raw vectors in each of a snapshot's channels.

    `row` is -1 for a picture from outside the library. An example, or a photo that has the tag, is
    `volunteered`. One that `has_box` has only the part or face in that box. `portrait` says
    how much it is a picture of a face: 1 for a box on one, or for a face of half the photo's side.
    """

    bags: list[Floats]
    relevant: bool
    row: int = -1
    volunteered: bool = True
    has_box: bool = False
    portrait: float = 0.0

    @property
    def boxed(self) -> bool:
        """Return whether it has a box on a thing, rather than on a face."""
        return self.has_box and not self.portrait


@dataclass(frozen=True)
class SampleReader:
    """Reads samples in the channels of a `snapshot`."""

    catalogue: Catalogue
    encoder: Encoder
    snapshot: Snapshot
    task: Task
    carried: Carried

    def read(self, query: Query, target: Target) -> list[Sample]:
        """Return the example pictures and the judged photos, also those of other folders."""
        samples, tag = [*filter(None, map(self._cutout, query.pictures))], target.tag
        places = self.catalogue.sightings.by_tag(tag)[tag] if tag else {}
        if tag and self.snapshot.faces_channel is not None:
            named = self.catalogue.people.faces(target.relevant).items()
            places |= {photo: faces[tag] for photo, faces in named if tag in faces}
        by_hand = [*query.examples, *query.marks]
        for photos, relevant in (target.relevant, True), (target.irrelevant, False):
            for source in self.snapshot, *self._elsewhere(photos, by_hand):
                rows = source.known_rows(photos)
                for row in rows[_chosen(source.ids[rows], by_hand)].tolist():
                    mark = query.marks.get(photo := int(source.ids[row]))
                    read = partial(self._photo, source, row, mark, place := places.get(photo))
                    key = photo, mark and (mark.box, mark.seconds), place
                    sample = self.carried.get(key, read) if source is self.snapshot else read()
                    own_row = row if source is self.snapshot else -1
                    samples.append(sample._replace(relevant=relevant, row=own_row))
        return samples

    def _elsewhere(self, photos: Ints, by_hand: list[int]) -> list[Snapshot]:
        """Return a snapshot of those photos that lie in other folders, if there are any."""
        others = without(photos[self.snapshot.rows(photos) < 0], self.snapshot.without_vectors)
        rows = self.catalogue.photos.rows(others).values() if len(others) else ()
        if not (by_picture := {row.picture: row.id for row in rows if row.picture is not None}):
            return []
        pictures, ids = np.array(sorted(by_picture.items())).T
        return [self._snapshot_of(ids[kept := _chosen(ids, by_hand)], pictures[kept])]

    def _snapshot_of(self, ids: Ints, pictures: Ints) -> Snapshot:
        return take_snapshot(self.catalogue.cache, self.snapshot.models, ids, pictures)

    def _photo(
        self, source: Snapshot, row: int, mark: Answer | None, place: Place | None
    ) -> Sample:
        """Return a photo, narrowed to the moment and box of its mark or else to its tag's `place`.

        A box is read from the stored parts. Where there are none, a drawn one is described afresh.
        """
        drawn = mark.box if mark and mark.box != WHOLE else None
        box, seconds = drawn or (place and place.box), mark.seconds if mark else None
        seconds = place.seconds if place and not drawn else seconds
        frames = np.arange(*source.frames.starts[row : row + 2])
        if box or seconds is not None:
            frames = np.array([source.frame_at(row, seconds or 0)])
        faces, portrait = _faces_in(source, frames, box)

        def bag_in(channel: ModelChannel) -> Floats:
            if (own := _same_channel(source, channel)) is None:
                return np.empty((0, len(channel.vectors.mean)), np.float32)
            if channel.profile.has_faces:
                return own.vectors.raw(faces)
            bag = own.vectors.raw(numbers := runs(*own.runs_of(frames)))
            if drawn and self.snapshot.parts_channel is None:
                seen = self._describe(source, channel, row, frames[0], drawn)
                return bag if seen is None else seen
            is_narrowed = channel.profile.has_parts and len(bag)
            return inside(own.vectors, numbers, box)[None] if box and is_narrowed else bag

        bags = list(map(bag_in, self.snapshot.channels))
        return Sample(bags, True, -1, mark is None, bool(box), portrait)

    def _cutout(self, cutout: Cutout) -> Sample | None:
        """Return a crop or an outside picture. Some crops are only a box on a stored picture."""
        channels, is_stored = (
            self.snapshot.channels,
            self.snapshot.models[0].has_parts or not cutout.jpeg,
        )
        if cutout.picture is not None and cutout.box and is_stored:
            stored = self._snapshot_of(np.array([0]), np.array([cutout.picture]))
            if len(stored.ids):
                return self._photo(stored, 0, None, Place(cutout.box))
        if not cutout.jpeg:
            return None
        bags = [_in_channel(self.encoder.picture(c.model, cutout), c) for c in channels]
        at, is_crop = self.snapshot.faces_channel, cutout.scene is not None
        portrait = (at is not None and len(bags[at]) == 1) * (1 if is_crop else 0.5)
        return Sample(bags, relevant=True, has_box=is_crop, portrait=portrait)

    def _describe(
        self, source: Snapshot, channel: ModelChannel, row: int, frame: int, box: Box
    ) -> Floats | None:
        """Return what a channel's model sees in a box of the original file, if it is there."""
        self.task.check()
        [photo] = self.catalogue.photos.rows(source.ids[row : row + 1]).values()
        file = photo.original(float(source.frames.seconds[frame]) if photo.is_video else None)
        with suppress(InputError):
            picture = int(source.frames.pictures[frame])
            return _in_channel(self.encoder.part(channel.model, file, picture, box), channel)
        return None


def _faces_in(snapshot: Snapshot, frames: Ints, box: Box | None) -> tuple[Ints, float]:
    """Return the faces of some frames, or the one that a box is on, and the `portrait` of them."""
    if snapshot.faces_channel is None:
        return NO_ROWS, 0
    channel = snapshot.channels[snapshot.faces_channel]
    edges = channel.vectors.boxes(faces := runs(*channel.runs_of(frames)))
    if box:
        at = same_thing(box, as_boxes(edges))
        return (NO_ROWS, 0) if at is None else (faces[[at]], 1)
    largest = np.prod(edges[:, 2:] - edges[:, :2], 1).max(initial=0)
    return faces, min(2 * float(np.sqrt(largest)), 1)


def _chosen(photos: Ints, by_hand: list[int]) -> Ints:
    """Return the positions of the photos to learn from, since a tag may be on thousands.

    Those that were marked by hand are kept. The rest are in order of content, as if shuffled.
    """
    return np.sort(np.argsort(~np.isin(photos, by_hand), kind="stable")[: tuning.CLASS_SIZE])


def _same_channel(snapshot: Snapshot, channel: ModelChannel) -> ModelChannel | None:
    wanted = channel.model, channel.profile
    return next((c for c in snapshot.channels if (c.model, c.profile) == wanted), None)


def _in_channel(bags: list[Floats], channel: ModelChannel) -> Floats:
    """Return the one of a model's bags that belongs to a channel, in that channel's basis."""
    return channel.vectors.codec.rotate(bags[channel.model.profile.channels.index(channel.profile)])
