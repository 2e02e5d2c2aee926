"""Reading the photos that need it on all cores, and storing the results in small batches."""

import os
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator

import numpy as np

from desktop_cbir.base.arrays import Floats, Ints, locate
from desktop_cbir.base.processes import Failure, Pool, cores
from desktop_cbir.base.tasks import Task
from desktop_cbir.catalogue import Catalogue
from desktop_cbir.catalogue.ledger import FILE_UNREAD, FileFacts, Pending
from desktop_cbir.descriptors.descriptor import CLASSIC, Descriptor
from desktop_cbir.errors import Cancelled, ModelError
from desktop_cbir.indexing.reading import Job, Reading, read, read_sidecars
from desktop_cbir.indexing.scan import Scan, scan
from desktop_cbir.indexing.walk import sidecar_names
from desktop_cbir.records import IndexReport

_SECONDS_BETWEEN_COMMITS = 0.5
_MOST_MODEL_COPIES = 4
_CHUNK = 256


class Indexer:
    """One run over one folder. `urgent` names the photos to read first, and is asked often."""

    def __init__(
        self,
        catalogue: Catalogue,
        root: bytes,
        task: Task,
        urgent: Callable[[], Iterable[int]] = tuple,
    ) -> None:
        self._catalogue, self._root, self._task, self._urgent = catalogue, root, task, urgent
        self._in_hand: dict[int, Pending] = {}
        self._read = 0

    def run(self, *passes: Descriptor) -> IndexReport:
        """Scan, then make one pass for each descriptor. Every pass also covers `classic`."""
        found, cancelled = Scan(False, {}), False
        try:
            found = scan(self._catalogue, self._root, self._task)
            for descriptor in () if found.offline else passes:
                self._describe(descriptor)
        except Cancelled:
            cancelled = True
        problems = found.unreadable | self._catalogue.photos.problems(self._root)
        return IndexReport(
            photos=self._catalogue.photos.count(self._root),
            read=self._read,
            problems={os.fsdecode(p[len(self._root) :]) or ".": why for p, why in problems.items()},
            offline=found.offline,
            cancelled=cancelled,
        )

    def _describe(self, descriptor: Descriptor) -> None:
        ids, pictures = self._catalogue.photos.pictures(self._root)
        lacking = {}
        for each in dict.fromkeys([CLASSIC, descriptor]):
            stored = self._catalogue.cache.vectors.pictures(each.key)
            lacking[each] = np.sort(ids[(pictures >= 0) & (locate(pictures, stored) < 0)])
        wanted = np.concatenate([self._catalogue.ledger.unread(self._root), *lacking.values()])
        todo = ids[np.isin(ids, wanted)]
        workers = cores() if descriptor is CLASSIC else min(cores(), _MOST_MODEL_COPIES)
        jobs = (self._job(photo, lacking, cores() // workers) for photo in self._in_order(todo))
        stage = "Indexing" if descriptor is CLASSIC else f"Indexing with {descriptor.name}"
        batch: list[tuple[Pending, Reading]] = []
        committed = time.monotonic()
        try:
            with Pool(workers) as pool:
                outcomes = pool.map(read, jobs, self._task)
                for job, outcome in self._task.track(stage, outcomes, len(todo)):
                    reading = _salvage(job, outcome) if isinstance(outcome, Failure) else outcome
                    batch.append((self._in_hand.pop(job.photo), reading))
                    if time.monotonic() - committed > _SECONDS_BETWEEN_COMMITS:
                        full, batch = batch, []
                        self._store(full)
                        committed = time.monotonic()
        finally:
            self._store(batch)

    def _in_order(self, todo: Ints) -> Iterator[Pending]:
        waiting = np.zeros(todo.max(initial=0) + 1, bool)
        waiting[todo] = True
        for start in range(0, len(todo), _CHUNK):
            for photo in self._catalogue.ledger.pending(todo[start : start + _CHUNK]):
                while urgent := [i for i in self._urgent() if i < len(waiting) and waiting[i]]:
                    waiting[urgent[0]] = False
                    yield from self._catalogue.ledger.pending(urgent[:1])
                if waiting[photo.id]:
                    waiting[photo.id] = False
                    yield photo

    def _job(self, photo: Pending, lacking: dict[Descriptor, Ints], threads: int) -> Job:
        self._in_hand[photo.id] = photo
        needs = tuple(
            descriptor
            for descriptor, ids in lacking.items()
            if ids.searchsorted(photo.id) != ids.searchsorted(photo.id, "right")
        )
        return Job(
            photo.id,
            os.fsdecode(photo.path),
            tuple(map(os.fsdecode, sidecar_names(photo.stamp))),
            read_file=photo.unread == FILE_UNREAD or bool(needs),
            picture=photo.picture,
            descriptors=tuple(lacking),
            lacking=needs,
            threads=threads,
        )

    def _store(self, batch: list[tuple[Pending, Reading]]) -> None:
        """Fill the cache first: a crash in between then costs only a second reading."""
        if not batch:
            return
        cache, ledger = self._catalogue.cache, self._catalogue.ledger
        thumbnails: dict[int, bytes] = {}
        vectors: defaultdict[str, dict[int, Floats]] = defaultdict(dict)
        for _, reading in batch:
            if reading.facts and (picture := reading.facts.picture) is not None:
                thumbnails |= {picture: reading.thumbnail} if reading.thumbnail else {}
                for key, vector in reading.vectors.items():
                    vectors[key][picture] = vector
        with cache.database.transaction():
            cache.add_thumbnails(thumbnails)
            for key, by_picture in vectors.items():
                cache.vectors.add(key, by_picture)
        with self._catalogue.database.transaction():
            for photo, reading in batch:
                if reading.facts:
                    ledger.record_file(photo, reading.facts)
                    self._read += 1
                ledger.record_sidecars(photo.id, reading.sidecar_keywords, reading.sidecar_problem)
            ledger.import_keywords([photo.id for photo, _ in batch])
            if any(reading.facts and reading.facts.fingerprint for _, reading in batch):
                self._catalogue.database.revise("photos")


def _salvage(job: Job, failure: Failure) -> Reading:
    """Record a crash or a hang against the one file, unless the model is what failed."""
    if isinstance(failure.error, ModelError):
        raise failure.error
    reading = read_sidecars(job)
    # A crash may have had an outside cause, so the next scan tries again. A hang costs too much.
    reading.facts = FileFacts(0 if failure.hung else None, problem=failure.reason)
    return reading
