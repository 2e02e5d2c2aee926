"""The windows of a closer look: reading what each model sees in them, and where they matched."""

import io
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import astuple, dataclass
from typing import NamedTuple

import numpy as np

from desktop_cbir.base.arrays import Floats, Ints, runs
from desktop_cbir.base.tasks import Task
from desktop_cbir.catalogue import Catalogue
from desktop_cbir.catalogue.cache import window_kind
from desktop_cbir.catalogue.files import is_as_scanned
from desktop_cbir.catalogue.snapshots import Snapshot
from desktop_cbir.descriptors.encoder import Encoder
from desktop_cbir.errors import InputError
from desktop_cbir.learning.feedback.boxes import Spots, matched_spots
from desktop_cbir.learning.feedback.closer import CloserChannel, corners, window_around
from desktop_cbir.query import WHOLE, Look, Query
from desktop_cbir.records import Box
from desktop_cbir.vectors.channel import Channel
from desktop_cbir.vectors.codecs import Packed, pack


class Closer(NamedTuple):
    """The windows that a round has read: by photo id, and in each of its snapshot's channels."""

    looks: Mapping[int, Look]
    channels: Sequence[CloserChannel]


@dataclass(frozen=True)
class LookReader:
    """Reads windows of the photos of a `snapshot`. Each is described once, and then stored."""

    catalogue: Catalogue
    encoder: Encoder
    snapshot: Snapshot
    task: Task

    def take(self, windows: Mapping[int, Look]) -> dict[int, Look]:
        """Describe some windows, and return those whose files could be read."""
        # What another search stored must not stand in for a file that is out of reach.
        files = self.catalogue.files.known_files([*windows])
        looks = {file.photo: windows[file.photo] for file in files if is_as_scanned(file)}
        tracked = self.task.track("Looking closer", looks.items(), len(looks))
        return {photo: look for photo, look in tracked if self._bags(photo, look)}

    def read(self, query: Query) -> Closer | None:
        """Return a query's windows, and those around the boxes that the user drew."""
        if self.snapshot.parts_channel is None:
            return None
        looks = dict(query.looks)
        for photo, mark in query.marks.items():
            if mark.box and mark.box != WHOLE:
                looks[photo] = Look(window_around(mark.box), mark.seconds)
        photos = self.snapshot.ids[self.snapshot.known_rows([*looks])].tolist()
        if not (bags := {p: found for p in photos if (found := self._bags(p, looks[p]))}):
            return None
        rows, channels = self.snapshot.rows([*bags]), []
        for channel, stored in zip(
            self.snapshot.channels, zip(*bags.values(), strict=True), strict=True
        ):
            sizes: Ints = np.array(list(map(len, stored)))
            channels.append(CloserChannel(rows, channel.vectors.holding(np.vstack(stored), sizes)))
        return Closer({photo: looks[photo] for photo in bags}, channels)

    def _bags(self, photo: int, look: Look) -> list[Packed] | None:
        """Return a window's stored rows in each channel, or None if it cannot be read."""
        self.task.check()
        snapshot, cache, [row] = self.snapshot, self.catalogue.cache, self.snapshot.rows([photo])
        frame = snapshot.frame_at(row, look.seconds or 0)
        picture = int(snapshot.frames.pictures[frame])
        kinds = [window_kind(channel.key, astuple(look.box)) for channel in snapshot.channels]
        stored = [cache.items(kind, [picture]).get(picture) for kind in kinds]
        if None not in stored:
            return [np.load(io.BytesIO(each)) for each in stored if each]
        if described := self._describe(photo, look.box, float(snapshot.frames.seconds[frame])):
            for kind, rows in zip(kinds, described, strict=True):
                np.save(saved := io.BytesIO(), rows)
                cache.add_items(kind, {picture: saved.getvalue()})
        return described

    def _describe(self, photo: int, window: Box, seconds: float) -> list[Packed] | None:
        models = list(dict.fromkeys(channel.model for channel in self.snapshot.channels))
        if all(map(is_as_scanned, self.catalogue.files.known_files([photo]))):
            [row] = self.catalogue.photos.rows([photo]).values()
            with suppress(InputError):
                file = row.original(seconds if row.is_video else None)
                bags = self.encoder.window(models, file, window)
                return [pack(*bags[channel.key]) for channel in self.snapshot.channels]
        return None


def find_spots(
    snapshot: Snapshot, closer: Closer | None, at: int, rows: Ints, frames: Ints, direction: Floats
) -> tuple[list[int], Spots]:
    """Return the photos of some rows that have parts in a channel, and where each matched.

    That is in its given frame or, if it has one, in its window, which shows it more finely.
    """

    def spots_in(parts: Channel, starts: Ints, sizes: Ints) -> Spots:
        return matched_spots(parts, starts, sizes, parts.products(direction, runs(starts, sizes)))

    starts, sizes = snapshot.channels[at].runs_of(frames)
    rows, starts, sizes = (each[sizes > 0] for each in (rows, starts, sizes))
    ids, spots = snapshot.ids[rows], spots_in(snapshot.channels[at].vectors, starts, sizes)
    if closer:
        (places, bags), windows = closer.channels[at].places(rows), closer.channels[at].vectors
        within = spots_in(windows, windows.starts[bags], windows.sizes[bags])
        edges = np.reshape([corners(closer.looks[photo].box) for photo in ids[places]], (-1, 2, 2))
        for whole, part in zip(spots, within, strict=True):
            whole[places] = edges[:, 0] + part * (edges[:, 1] - edges[:, 0])
    return ids.tolist(), spots
