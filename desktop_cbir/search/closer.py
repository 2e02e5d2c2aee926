"""The closer look: reading what each model sees in close-ups, and where they matched."""

import io
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import astuple, dataclass
from typing import NamedTuple

import numpy as np

from desktop_cbir.base.arrays import Floats, Ints, runs
from desktop_cbir.base.tasks import Task
from desktop_cbir.catalogue import Catalogue
from desktop_cbir.catalogue.cache import close_up_kind
from desktop_cbir.catalogue.files import is_as_scanned
from desktop_cbir.catalogue.snapshots import Snapshot
from desktop_cbir.descriptors.encoder import Encoder
from desktop_cbir.learning.feedback.boxes import Spots, matched_spots
from desktop_cbir.learning.feedback.closer import CloseUpChannel, close_up_around, corners
from desktop_cbir.query import WHOLE, Look, Query
from desktop_cbir.vectors.channel import Channel
from desktop_cbir.vectors.codecs import Packed, pack


class CloseUps(NamedTuple):
    """A round's close-ups: where each photo's lies, and their vectors in each channel."""

    looks: Mapping[int, Look]
    channels: Sequence[CloseUpChannel]


@dataclass(frozen=True)
class CloseUpReader:
    """Reads close-ups of the photos of a `snapshot`. Each is described once, and then stored."""

    catalogue: Catalogue
    encoder: Encoder
    snapshot: Snapshot
    task: Task

    def take(self, looks: Mapping[int, Look]) -> dict[int, Look]:
        """Describe some close-ups, and return those whose files could be read."""
        photos = self._within_reach(looks)
        tracked = self.task.track("Looking closer", photos, len(photos))
        return {photo: looks[photo] for photo in tracked if self._bags(photo, looks[photo])}

    def read(self, query: Query) -> CloseUps | None:
        """Return a query's close-ups, and beside them those around the boxes that the user drew.

        Boxes alone get none, because close-ups teach little about photos that have none.
        """
        snapshot, looks = self.snapshot, dict(query.looks)
        boxes = {p: mark.box for p, mark in query.marks.items() if mark.box and mark.box != WHOLE}
        if snapshot.parts_channel is None or not looks:
            return None
        for photo in self._within_reach(boxes):
            looks[photo] = Look(close_up_around(boxes[photo]), query.marks[photo].seconds)
        photos = snapshot.ids[snapshot.known_rows([*looks])].tolist()
        bags, channels = {photo: self._bags(photo, looks[photo]) for photo in photos}, []
        for channel in snapshot.channels:
            own = {photo: each[channel.key] for photo, each in bags.items() if channel.key in each}
            vectors = channel.vectors.holding([*own.values()])
            channels.append(CloseUpChannel(snapshot.rows([*own]), vectors))
        return CloseUps(looks, channels)

    def _within_reach(self, photos: Iterable[int]) -> list[int]:
        """What another search stored must not stand in for a file that this one cannot read."""
        return [f.photo for f in self.catalogue.files.known_files([*photos]) if is_as_scanned(f)]

    def _bags(self, photo: int, look: Look) -> dict[str, Packed]:
        """Return a close-up's packed vectors by channel, less any that cannot be had."""
        self.task.check()
        snapshot, cache, [row] = self.snapshot, self.catalogue.cache, self.snapshot.rows([photo])
        frame = snapshot.frame_at(row, look.seconds or 0)
        picture = int(snapshot.frames.pictures[frame])
        kinds = {c.key: close_up_kind(c.key, astuple(look.box)) for c in snapshot.channels}
        stored = {key: cache.items(kind, [picture]).get(picture) for key, kind in kinds.items()}
        # Faces were described at their full size already.
        models = list(
            dict.fromkeys(
                c.model for c in snapshot.channels if not (stored[c.key] or c.model.has_faces)
            )
        )
        if models and self._within_reach([photo]):
            [found] = self.catalogue.photos.rows([photo]).values()
            file = found.original(snapshot.frames.seconds[frame].item() if found.is_video else None)
            for key, bag in self.encoder.close_up(models, file, look.box).items():
                np.save(saved := io.BytesIO(), pack(*bag))
                stored[key] = saved.getvalue()
                cache.add_items(close_up_kind(key, astuple(look.box)), {picture: saved.getvalue()})
        bags = {key: np.load(io.BytesIO(content)) for key, content in stored.items() if content}
        return {key: bag for key, bag in bags.items() if len(bag)}


def find_spots(
    snapshot: Snapshot, close_ups: CloseUps | None, rows: Ints, frames: Ints, direction: Floats
) -> tuple[list[int], Spots]:
    """Return the photos of some rows that have parts, and where each of them matched.

    That is in its given frame or, if it has one, in its close-up, which shows it more finely.
    """

    def spots_in(parts: Channel, starts: Ints, sizes: Ints) -> Spots:
        return matched_spots(parts, starts, sizes, parts.products(direction, runs(starts, sizes)))

    at = snapshot.parts_channel
    assert at is not None
    starts, sizes = snapshot.channels[at].runs_of(frames)
    rows, starts, sizes = (each[sizes > 0] for each in (rows, starts, sizes))
    ids, spots = snapshot.ids[rows], spots_in(snapshot.channels[at].vectors, starts, sizes)
    if close_ups:
        (found, bags), parts = close_ups.channels[at].find(rows), close_ups.channels[at].vectors
        within = spots_in(parts, parts.starts[bags], parts.sizes[bags])
        edges = np.reshape([corners(close_ups.looks[p].box) for p in ids[found]], (-1, 2, 2))
        for whole, piece in zip(spots, within, strict=True):
            whole[found] = edges[:, 0] + piece * (edges[:, 1] - edges[:, 0])
    return ids.tolist(), spots
