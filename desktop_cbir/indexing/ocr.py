"""The last stage of indexing: reading the writing in each picture that may show some (OCR)."""

import os
import sys
from collections.abc import Sequence
from contextlib import closing
from functools import partial
from typing import NamedTuple

import numpy as np

from desktop_cbir.base.arrays import Floats, Ints, best, unit
from desktop_cbir.base.processes import cores
from desktop_cbir.base.tasks import Task
from desktop_cbir.catalogue import Catalogue
from desktop_cbir.catalogue.files import Stamp, stamp_of
from desktop_cbir.catalogue.scopes import Scope
from desktop_cbir.catalogue.snapshots import take_snapshot
from desktop_cbir.descriptors.descriptor import Descriptor
from desktop_cbir.descriptors.encoder import Encoder
from desktop_cbir.errors import InputError
from desktop_cbir.indexing.runner import IndexingPriority, Stage, run_stage
from desktop_cbir.media.formats import Original
from desktop_cbir.records import Filter

VERSION = 1
# The scripts that the reader knows, and how Unicode's names of their letters start.
SCRIPTS = "Latin, Greek, Chinese and Japanese"
LETTERS = "LATIN", "GREEK", "CJK", "IDEOGRAPHIC", "HIRAGANA", "KATAKANA"
_WRITING = (
    *("letters", "a sign with text", "printed words", "receipt", "word written in white letters"),
    *("typography", "sign"),
)
_NO_WRITING = "nature", "sky", "texture", "blurry background", "an animal", "wall", "a photo"
# A photo is passed over if none of its parts leans this far from the second list to the first.
_PLAINLY_NONE = 0.005
# From this far on, writing is expected.
_EXPECTED = 0.04
_MOST_WORKERS = 4


class _Job(NamedTuple):
    file: Original
    picture: int
    stamp: Stamp
    is_expected: bool


def run_ocr(
    catalogue: Catalogue,
    scope: Scope,
    models: Sequence[Descriptor],
    task: Task,
    priority: IndexingPriority | None,
) -> None:
    """Read the photos that have not been read, the likeliest first."""
    texts, photos = catalogue.cache.ocr, catalogue.photos
    ids, pictures = photos.pictures(scope)
    wanted = (pictures >= 0) & ~np.isin(pictures, texts.done(VERSION))
    if wanted.any():
        wanted &= np.isin(ids, photos.ids(scope, Filter(kind="photo")))
        wanted &= ~np.isin(ids, photos.offline(scope))
    pictures, firsts = np.unique(pictures[wanted], return_index=True)
    if not len(pictures):
        return
    ids, likeness = ids[wanted][firsts], _text_likeness(catalogue, models, pictures, task)
    texts.add(dict.fromkeys(pictures[likeness < _PLAINLY_NONE].tolist(), ""), VERSION)
    expected = set(ids[likeness >= _EXPECTED].tolist())

    def job(photo: int) -> _Job | None:
        for trace in catalogue.files.traces([photo]):
            if (row := photos.rows([photo])[photo]).picture is not None:
                return _Job(row.original(), row.picture, trace.stamp, photo in expected)
        return None

    def store(batch: list[tuple[_Job, str]]) -> None:
        texts.add({job.picture: text for job, text in batch}, VERSION)
        catalogue.folders.revise_pictures(job.picture for job, text in batch if text)

    stage = Stage(
        title="Reading writing",
        job=job,
        work=_read,
        store=store,
        failed=lambda _, failure: "" if failure.hung else None,
        workers=min(cores(), _MOST_WORKERS),
    )
    likely = best(likeness, int(np.count_nonzero(likeness >= _PLAINLY_NONE)))
    run_stage(stage, ids[likely].tolist(), task, priority)


def _text_likeness(
    catalogue: Catalogue, models: Sequence[Descriptor], pictures: Ints, task: Task
) -> Floats:
    """Return how much each picture looks like writing. Only parts can rule a small sign out."""
    likeness = np.full(len(pictures), _PLAINLY_NONE)
    if model := next((each for each in models if each.has_parts and each.has_text), None):
        with closing(Encoder(catalogue.cache)) as encoder:
            some, none = (encoder.phrases(model, p, task).mean(0) for p in (_WRITING, _NO_WRITING))
        snapshot = take_snapshot(catalogue.cache, [model], np.arange(len(pictures)), pictures)
        parts = next(each.vectors for each in snapshot.channels if each.profile.has_parts)
        fits = partial(parts.raw_products, parts.codec.rotate(unit(some - none)))
        filled = np.flatnonzero(parts.sizes)
        likeness[snapshot.ids[filled]] = parts.best(filled, fits)[1]
    return likeness


def _read(job: _Job) -> str | None:
    """Return None if the file is out of reach or has changed, so that it is tried again."""
    from desktop_cbir.descriptors.neural.ocr import writing_in  # Only workers load it.

    if sys.platform != "win32":
        os.nice(9)  # It is the least urgent work, so it gives way even to the other workers.
    try:
        is_same = job.stamp.is_of(stamp_of(os.stat(job.file.path)))
        return writing_in(job.file, job.is_expected) if is_same else None
    except (OSError, InputError):
        return None
