"""The last stage of indexing: the writing in each picture that may show some."""

import os
import sys
import time
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from desktop_cbir.base.arrays import Floats, Ints
from desktop_cbir.base.processes import Failure, Pool, cores
from desktop_cbir.base.tasks import Task
from desktop_cbir.catalogue import Catalogue
from desktop_cbir.catalogue.files import Stamp, stamp_of
from desktop_cbir.catalogue.scopes import Scope
from desktop_cbir.catalogue.snapshots import best_part_fits
from desktop_cbir.descriptors.descriptor import Descriptor
from desktop_cbir.descriptors.encoder import Encoder
from desktop_cbir.errors import InputError, ModelError
from desktop_cbir.media.formats import Original
from desktop_cbir.records import Filter

VERSION = 1
_WRITING = (
    *("letters", "a sign with text", "printed words", "receipt", "word written in white letters"),
    *("typography", "sign"),
)
_NO_WRITING = "nature", "sky", "texture", "blurry background", "an animal", "wall", "a photo"
# A photo is passed over if none of its parts leans this far from the second list to the first.
_PLAINLY_NONE = 0.005
# From this far on, writing is expected.
_EXPECTED = 0.04
_SECONDS_BETWEEN_COMMITS, _MOST_WORKERS, _CHUNK = 5, 4, 256


class _Job(NamedTuple):
    file: Original
    picture: int
    stamp: Stamp
    is_expected: bool


def read_writing(catalogue: Catalogue, scope: Scope, descriptor: Descriptor, task: Task) -> None:
    """Read the photos that have not been read, the likeliest first. Cancelled work is kept."""
    store, photos = catalogue.cache.writing, catalogue.photos
    ids, pictures = photos.pictures(scope)
    wanted = (pictures >= 0) & ~np.isin(pictures, store.done(VERSION))
    if wanted.any():
        wanted &= np.isin(ids, photos.ids(scope, Filter(kind="photo")))
        wanted &= ~np.isin(ids, photos.offline(scope))
    pictures, firsts = np.unique(pictures[wanted], return_index=True)
    if not len(pictures):
        return
    ids, leaning = ids[wanted][firsts], _leaning(catalogue, descriptor, pictures, task)
    store.add(dict.fromkeys(pictures[leaning < _PLAINLY_NONE].tolist(), ""), VERSION)
    todo = ids[np.argsort(-leaning, kind="stable")[: np.count_nonzero(leaning >= _PLAINLY_NONE)]]

    expected = set(ids[leaning >= _EXPECTED].tolist())

    def jobs() -> Iterator[_Job]:
        for start in range(0, len(todo), _CHUNK):
            rows = photos.rows(some := todo[start : start + _CHUNK])
            for trace in catalogue.files.traces(some.tolist()):
                if (row := rows[trace.id]).picture is not None:
                    yield _Job(row.original(), row.picture, trace.stamp, row.id in expected)

    def keep() -> None:
        store.add(texts, VERSION)
        catalogue.folders.revise_pictures(picture for picture, text in texts.items() if text)
        texts.clear()

    texts: dict[int, str] = {}
    committed = time.monotonic()
    try:
        with Pool(min(cores(), _MOST_WORKERS)) as pool:
            outcomes = task.track("Reading writing", pool.map(_read, jobs(), task), len(todo))
            for job, text in outcomes:
                if isinstance(text, Failure) and isinstance(text.error, ModelError):
                    raise text.error
                if text is not None:
                    texts[job.picture] = "" if isinstance(text, Failure) else text
                if time.monotonic() - committed > _SECONDS_BETWEEN_COMMITS:
                    keep()
                    committed = time.monotonic()
    finally:
        keep()


def _leaning(catalogue: Catalogue, descriptor: Descriptor, pictures: Ints, task: Task) -> Floats:
    """Return how much each picture looks like writing. Only parts can rule a small sign out."""
    if not descriptor.has_parts:
        return np.full(len(pictures), _PLAINLY_NONE)
    encoder = Encoder(catalogue.cache)
    try:
        some, none = (encoder.phrases(descriptor, p, task) for p in (_WRITING, _NO_WRITING))
    finally:
        encoder.close()
    direction = some.mean(0) - none.mean(0)
    fits = best_part_fits(
        catalogue.cache, descriptor, pictures, direction / np.linalg.norm(direction)
    )
    return np.nan_to_num(fits, nan=_PLAINLY_NONE)


def _read(job: _Job) -> str | None:
    """Return None if the file is out of reach or has changed, so that it is tried again."""
    from desktop_cbir.descriptors.neural.writing import writing_in  # Only workers load it.

    if sys.platform != "win32":
        os.nice(9)
    try:
        is_same = job.stamp.is_of(stamp_of(os.stat(job.file.path)))
        return writing_in(job.file, job.is_expected) if is_same else None
    except (OSError, InputError):
        return None
