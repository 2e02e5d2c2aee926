"""What a mark or an example shows: its whole vector, and the parts that it may be about."""

from collections.abc import Mapping
from contextlib import suppress
from itertools import repeat
from typing import NamedTuple

import numpy as np

from desktop_cbir.base.arrays import Floats, Ints, unit
from desktop_cbir.base.tasks import Task
from desktop_cbir.base.text import tidy_tag
from desktop_cbir.catalogue import Catalogue
from desktop_cbir.catalogue.query import Query
from desktop_cbir.catalogue.snapshots import Snapshot, take_snapshot
from desktop_cbir.descriptors.encoder import WHOLE, Cutout, Encoder
from desktop_cbir.errors import InputError
from desktop_cbir.learning.feedback.packed_parts import rotated
from desktop_cbir.learning.feedback.places import inside
from desktop_cbir.records import Box

_NO_PARTS = np.empty((0, 0), np.float32)
# Without words, the first boxes must say what the thing is, which is worth running the model for.
_LOOKS = 3


class Sample(NamedTuple):
    """A raw vector, with (k, d) rotated parts. A box has one part: what is in it."""

    whole: Floats
    parts: Floats = _NO_PARTS


class Samples:
    """Reads samples by the descriptor of a snapshot.

    A box on a photo is read from its stored parts. In a `worded` search it only draws each part
    halfway to what it holds, since the words often find a better sign of the thing than its box.
    """

    def __init__(
        self, catalogue: Catalogue, encoder: Encoder, snapshot: Snapshot, worded: bool, task: Task
    ) -> None:
        self._worded, self._looks = worded, _LOOKS
        self._catalogue, self._encoder, self._task = catalogue, encoder, task
        self._snapshot, self._descriptor = snapshot, snapshot.descriptor

    def boxes(self, query: Query) -> dict[int, Box]:
        """Return the boxes that the user drew on photos, and those kept with the tag."""
        tag = tidy_tag(query.tag)
        kept = (
            self._catalogue.sightings.by_tag(tag)[tag] if tag and self._descriptor.has_parts else {}
        )
        return kept | {p: m.box for p, m in query.marks.items() if m.box and m.box != WHOLE}

    def photos(self, snapshot: Snapshot, rows: Ints, boxes: Mapping[int, Box]) -> list[Sample]:
        """Return some rows of a snapshot, each narrowed to any box on it."""
        wholes, parts = snapshot.space.raw(rows), snapshot.parts
        samples = list(map(Sample, wholes, parts.bags(rows) if parts else repeat(_NO_PARTS)))
        for at, photo in enumerate(snapshot.ids[rows].tolist()):
            if box := boxes.get(photo):
                samples[at] = self._boxed(snapshot, rows[at], samples[at], box)
        return samples

    def elsewhere(self, photos: Ints, boxes: Mapping[int, Box], most: int) -> list[Sample]:
        """Return at most `most` different photos of other folders."""
        photos = photos[~np.isin(photos, self._snapshot.without_vectors)]
        found = self._catalogue.photos.rows(photos).values() if len(photos) else ()
        shown = {row.picture: row.id for row in found if row.picture is not None}
        if not (pictures := sorted(shown)[:most]):
            return []
        other = self._of([shown[picture] for picture in pictures], pictures)
        return self.photos(other, np.arange(len(other.ids)), boxes)

    def cutout(self, cutout: Cutout) -> Sample:
        """Return a crop or an outside picture."""
        if cutout.picture is not None and cutout.box and self._descriptor.has_parts:
            stored = self._of([0], [cutout.picture])
            if stored.parts is not None:
                whole = stored.space.raw(np.arange(1))[0]
                return Sample(whole, inside(stored.parts, 0, cutout.box)[None])
        vectors = self._encoder.picture(self._descriptor, cutout)
        return Sample(vectors[0], rotated(vectors[1:]) if len(vectors) > 1 else _NO_PARTS)

    def _boxed(self, snapshot: Snapshot, row: int, sample: Sample, box: Box) -> Sample:
        """Out of reach, the stored parts stand in for a box, or else the whole photo."""
        if snapshot.parts is None:
            seen = self._look(snapshot, row, box)
            return sample if seen is None else Sample(seen[0])
        thing = inside(snapshot.parts, row, box)
        if self._worded:
            return Sample(sample.whole, unit(sample.parts + thing))
        if self._looks and (seen := self._look(snapshot, row, box)) is not None:
            self._looks -= 1
            thing = unit(thing + rotated(seen[1]))
        return Sample(sample.whole, thing[None])

    def _look(self, snapshot: Snapshot, row: int, box: Box) -> Floats | None:
        self._task.check()
        [photo] = self._catalogue.photos.rows(snapshot.ids[row : row + 1]).values()
        file = photo.original(None if snapshot.seconds is None else float(snapshot.seconds[row]))
        with suppress(InputError):
            return self._encoder.part(self._descriptor, file, int(snapshot.pictures[row]), box)
        return None

    def _of(self, photos: list[int], pictures: list[int]) -> Snapshot:
        ids, keys = np.array(photos, np.int64), np.array(pictures, np.int64)
        return take_snapshot(self._catalogue.cache, self._descriptor, ids, keys)
