"""Letting a further model catch up with the photos that have been read.

It sees their thumbnails, unless it needs more pixels than those have.
"""

import os
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from desktop_cbir.base.processes import cores, still_working
from desktop_cbir.base.tasks import Task
from desktop_cbir.catalogue import Catalogue
from desktop_cbir.catalogue.cache import frame_keys
from desktop_cbir.catalogue.files import Stamp
from desktop_cbir.descriptors.descriptor import Descriptor
from desktop_cbir.errors import InputError
from desktop_cbir.indexing.runner import IndexingPriority, Stage, run_stage
from desktop_cbir.indexing.walk import current_stamp
from desktop_cbir.media.formats import Original
from desktop_cbir.vectors import codecs

if TYPE_CHECKING:
    from PIL.Image import Image

# For each of a model's channels, the bags by picture.
_Described = dict[str, dict[int, codecs.Packed]]


class _Frame(NamedTuple):
    picture: int
    thumbnail: bytes
    file: Original


class _Job(NamedTuple):
    """A photo's frames. It has its file's `stamp` if that is to be decoded again.

    The `first` frame is decoded ahead. A video's others would take too much memory.
    """

    photo: int
    model: Descriptor
    threads: int
    frames: list[_Frame]
    stamp: Stamp | None
    first: "Image | None" = None


def catch_up(
    catalogue: Catalogue,
    model: Descriptor,
    photos: Sequence[int],
    task: Task,
    priority: IndexingPriority | None,
    decoded: set[int],
) -> None:
    """Store a model's vectors of some photos, and add those that it decodes to `decoded`.

    Copies of a picture are described once.
    """
    cache, (workers, threads), seen = catalogue.cache, model.sharing(cores()), set()

    def job(photo: int) -> _Job | None:
        row, stamp = catalogue.photos.rows([photo]).get(photo), None
        if row is None or row.picture is None or row.picture in seen:
            return None
        if model.profile.shorter_side:
            if not (present := catalogue.readings.pending([photo])):
                return None
            stamp = present[0].stamp
        moments = cache.moments(np.array([row.picture])) if row.is_video else {}
        seconds = moments[row.picture].tolist() if moments else [None]
        frames = [
            _Frame(key, cache.thumbnail(key) or b"", row.original(at))
            for key, at in zip(frame_keys(row.picture, len(seconds)), seconds, strict=True)
        ]
        seen.add(row.picture)
        is_whole = all(frame.thumbnail for frame in frames) and row.is_video == bool(moments)
        return _Job(photo, model, threads, frames, stamp) if is_whole else None

    def store(batch: list[tuple[_Job, _Described]]) -> None:
        pictures = {frame.picture for each, _ in batch for frame in each.frames}
        for key in reversed(model.channels):
            bags = {p: bag for _, found in batch for p, bag in found.get(key, {}).items()}
            if bags:
                cache.vectors.add(key, bags)
            cache.vectors.add_empty(key, pictures - bags.keys())
        with catalogue.database.transaction():
            catalogue.folders.revise_pictures(pictures)
        decoded.update(each.photo for each, _ in batch if each.stamp)

    stage = Stage[_Job, _Described](
        title=f"Indexing with {model.name}",
        job=job,
        work=_decode,
        store=store,
        failed=lambda _, failure: {} if failure.hung else None,
        workers=workers,
        infer=_describe,
    )
    run_stage(stage, photos, task, priority)


def _decode(job: _Job) -> _Job:
    return job._replace(first=_pixels(job.frames[0], job.model.profile.shorter_side))


def _describe(job: _Job) -> _Described | None:
    """Return None if the file is out of reach, or is no longer the one that the scan saw."""
    found: _Described = {key: {} for key in job.model.channels}
    for at, frame in enumerate(job.frames):
        image = (at == 0 and job.first) or _pixels(frame, job.model.profile.shorter_side)
        bags = job.model.describe(image, job.threads)
        for by_picture, bag in zip(found.values(), bags, strict=True):
            by_picture[frame.picture] = codecs.pack(*bag)
        still_working()
    if job.stamp is None:
        return found
    now = current_stamp(path := job.frames[0].file.path)
    return found if now and now[:3] == job.stamp[:3] and os.access(path, os.R_OK) else None


def _pixels(frame: _Frame, side: int | None) -> "Image":
    from desktop_cbir.media import decode  # Only workers load the decoders.

    if side:
        with suppress(InputError):
            return decode.decode(frame.file, side).image
    return decode.from_thumbnail(frame.thumbnail)
