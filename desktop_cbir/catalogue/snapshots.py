"""Photos and their vectors at one moment, in a form that nothing can change."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from desktop_cbir.base.arrays import Bools, Floats, Ints, Keep, afresh, runs
from desktop_cbir.catalogue.cache import Cache, frame_keys
from desktop_cbir.catalogue.quantisers import load_cells
from desktop_cbir.catalogue.vectors import Bags
from desktop_cbir.descriptors.descriptor import Descriptor
from desktop_cbir.descriptors.profile import ChannelProfile
from desktop_cbir.vectors.channel import Channel
from desktop_cbir.vectors.codecs import BoxedBytes, Bytes, HalfBytes
from desktop_cbir.vectors.index import Index, InvertedFile, ShortCodes, is_large


class Frames(NamedTuple):
    """The pictures of some photos, one photo after another. A still photo is one frame.

    Photo r has the frames from `starts[r]` to `starts[r + 1]`. A still's `seconds` are NaN.
    """

    starts: Ints
    pictures: Ints
    seconds: Floats

    def of_rows(self, rows: Ints) -> tuple["Frames", Ints]:
        """Return the frames of some photos, and where each of them was here."""
        counts = np.diff(self.starts)[rows]
        kept = runs(self.starts[rows], counts)
        return Frames(
            np.append(0, np.cumsum(counts)), self.pictures[kept], self.seconds[kept]
        ), kept


@dataclass(frozen=True, eq=False)
class ModelChannel:
    """One of a model's channels, with a library's `vectors` in it and their approximate `index`.

    They are stored under `key`. A video's bag holds the vectors of all its frames. Frame f has
    those from the number `frame_starts[f]` to `frame_starts[f + 1]`.
    """

    key: str
    model: Descriptor
    profile: ChannelProfile
    vectors: Channel
    index: Index
    frame_starts: Ints

    def frames_of(self, numbers: Ints) -> Ints:
        """Return the frame that each of some vectors is from."""
        return np.searchsorted(self.frame_starts, numbers, "right") - 1

    def runs_of(self, frames: Ints) -> tuple[Ints, Ints]:
        """Return the number of each frame's first vector, and how many it has."""
        return (starts := self.frame_starts[frames]), self.frame_starts[frames + 1] - starts


@dataclass(frozen=True, eq=False)
class Snapshot:
    """Row r of each of the `channels` is photo `ids[r]`, whose key is `pictures[r]`.

    Rows are in order of content, so that no result depends on a file's name or folder. A photo has
    a row once the first of the `models` has seen it, and is `without_vectors` until then.
    `undescribed` counts the photos that any of the models has not seen.
    """

    models: Sequence[Descriptor]
    channels: Sequence[ModelChannel]
    ids: Ints
    pictures: Ints
    frames: Frames
    without_vectors: Ints
    undescribed: int

    @cached_property
    def _row_by_id(self) -> Ints:
        """The last place stands for any higher id."""
        rows = np.full(self.ids.max(initial=0) + 2, -1, np.int32)
        rows[self.ids] = np.arange(len(self.ids))
        return rows

    def rows(self, ids: Sequence[int] | Ints) -> Ints:
        """Return each photo's row, or -1."""
        return self._row_by_id.take(np.asarray(ids, np.int64), mode="clip").astype(np.int64)

    def known_rows(self, ids: Sequence[int] | Ints) -> Ints:
        """Return the rows of those photos that have one, in order of row."""
        rows = self.rows(ids)
        return np.unique(rows[rows >= 0])

    def mask(self, ids: Sequence[int] | Ints) -> Bools:
        """Return, for each row, whether it is one of these photos."""
        marked = np.zeros(len(self.ids) + 1, bool)
        marked[self.rows(ids)] = True
        return marked[:-1]

    @property
    def text_model(self) -> Descriptor | None:
        """Return the first model that reads words and has vectors here."""
        return next((each.model for each in self.channels if each.model.has_text), None)

    @property
    def parts_channel(self) -> int | None:
        """Return the index of the first channel of parts, which says where things are."""
        return next((at for at, each in enumerate(self.channels) if each.profile.has_parts), None)

    @property
    def faces_channel(self) -> int | None:
        """Return the index of the channel of faces."""
        return next((at for at, each in enumerate(self.channels) if each.profile.has_faces), None)

    def frame_at(self, row: int, seconds: float) -> int:
        """Return the frame of a photo that is nearest to a moment."""
        first, end = self.frames.starts[row : row + 2]
        return int(first + np.abs(self.frames.seconds[first:end] - seconds).argmin())

    def by_frame(self, channel: ModelChannel) -> Channel:
        """Return a channel with a row for each photo's first frame, then for each later one."""
        every, firsts = channel.vectors, self.frames.starts[:-1]
        if len(self.frames.pictures) == len(self.ids):
            return every
        later = np.delete(np.arange(len(self.frames.pictures)), firsts)
        starts, sizes = channel.runs_of(np.concatenate([firsts, later]))
        return every.regrouped(runs(starts, sizes), sizes)

    def later_frames(self, rows: Ints) -> tuple[Ints, Ints]:
        """Return the rows in `by_frame` of some photos' later frames, and whose each of them is."""
        starts = self.frames.starts[rows]
        counts = self.frames.starts[rows + 1] - starts - 1
        return runs(len(self.ids) + starts - rows, counts), np.arange(len(rows)).repeat(counts)


def take_snapshot(
    cache: Cache,
    models: Sequence[Descriptor],
    ids: Ints,
    pictures: Ints,
    library: int | None = None,
) -> Snapshot:
    """Return some models' vectors of any photos. `pictures` are the photos' keys, or -1.

    If the photos are many, their vectors are checked for damage only as they are read. If they are
    also those of a `library`, its statistics and its indexes are kept on disk under that id.
    """
    is_small = not is_large(len(ids))
    order = np.argsort(pictures, kind="stable")
    frames = _frames(cache, pictures[order])
    keys = [key for model in models for key in model.channels]
    stored = {key: cache.vectors.open_bags(key, frames.pictures, is_small) for key in keys}
    has = {key: bags.starts[frames.starts[:-1]] >= 0 for key, bags in stored.items()}
    described = np.all([has[key] for key in models[0].channels], 0)
    frames, kept = frames.of_rows(np.flatnonzero(described))
    channels = [
        _channel(cache, model, key, stored[key].take(kept), frames, is_small, library)
        for model in models
        for key in model.channels
        if model == models[0] or stored[key].sizes[kept].any()
    ]
    return Snapshot(
        models=models,
        channels=channels,
        ids=ids[order[described]],
        pictures=pictures[order[described]],
        frames=frames,
        without_vectors=ids[np.sort(order[~described])],
        undescribed=int(np.sum((pictures[order] >= 0) & ~np.all([*has.values()], 0))),
    )


def _frames(cache: Cache, pictures: Ints) -> Frames:
    moments, counts = cache.moments(pictures), np.ones(len(pictures), np.int64)
    videos = np.flatnonzero(np.isin(pictures, list(moments)))
    counts[videos] = [len(moments[key]) for key in pictures[videos].tolist()]
    starts = np.append(0, np.cumsum(counts))
    frames = Frames(starts, pictures.repeat(counts), np.full(starts[-1], np.nan))
    for row, key in zip(videos.tolist(), pictures[videos].tolist(), strict=True):
        own = slice(*starts[row : row + 2])
        frames.pictures[own], frames.seconds[own] = frame_keys(key, counts[row]), moments[key]
    return frames


def _channel(
    cache: Cache,
    model: Descriptor,
    key: str,
    bags: Bags,
    frames: Frames,
    is_small: bool,
    library: int | None,
) -> ModelChannel:
    profile, frame_starts = model.channels[key], np.append(0, np.cumsum(bags.sizes))
    unchecked = np.zeros(0, bool) if is_small else np.ones(frame_starts[-1], bool)

    def check(numbers: Ints) -> None:
        if len(unchecked) and len(new := numbers[unchecked[numbers]] % len(unchecked)):
            owners = np.searchsorted(frame_starts, new, "right") - 1
            some = np.unique(owners[np.diff(owners, prepend=-1) != 0])
            cache.vectors.require_sound(key, bags.take(some))
            unchecked[runs(frame_starts[some], bags.sizes[some])] = False

    keep: Keep = afresh
    if library is not None and not is_small and bags.file:
        keep = cache.vectors.keeper(bags.file, library, bags.starts, bags.sizes, frames.starts)
    vectors = Channel(
        codec=HalfBytes if profile.has_parts else BoxedBytes if profile.has_faces else Bytes,
        store=bags.store,
        slots=keep("slots", lambda _: [runs(bags.starts.astype(np.int32), bags.sizes)])[0],
        sizes=np.diff(frame_starts[frames.starts]),
        groups=profile.groups,
        check=check,
        keep=keep,
    )
    cells = partial(load_cells, cache, key, bags.file, bags.store)
    index = InvertedFile(vectors, cells) if profile.has_parts else ShortCodes(vectors)
    return ModelChannel(key, model, profile, vectors, index, frame_starts)
