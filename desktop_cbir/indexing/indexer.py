"""Reading the photos that need it on all cores, and storing the results in small batches."""

import os
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

import numpy as np

from desktop_cbir.base.arrays import Ints, locate
from desktop_cbir.base.processes import Failure, Pool, cores
from desktop_cbir.base.tasks import Task
from desktop_cbir.catalogue import Catalogue
from desktop_cbir.catalogue.folders import Scope
from desktop_cbir.catalogue.readings import Content, Facts, Pending
from desktop_cbir.descriptors.descriptor import CLASSIC, Descriptor
from desktop_cbir.errors import Cancelled, ModelError
from desktop_cbir.indexing import stages
from desktop_cbir.indexing.old_sketches import make_old_sketches
from desktop_cbir.indexing.recognition import recognise_newcomers
from desktop_cbir.indexing.scan import Scan, scan
from desktop_cbir.indexing.stages import FACTS, PIXELS, SIDECARS, THUMBNAIL, Job, Reading, Stage
from desktop_cbir.learning.feedback.space import Packed
from desktop_cbir.records import IndexReport

_SECONDS_BETWEEN_COMMITS = 0.5
_MOST_MODEL_COPIES = 4
_CHUNK = 256


class Indexer:
    """One run over one folder. `urgent` names the photos to read first, and is asked often."""

    def __init__(
        self,
        catalogue: Catalogue,
        scope: Scope,
        task: Task,
        urgent: Callable[[], Iterable[int]] = tuple,
    ) -> None:
        self._catalogue, self._scope, self._task, self._urgent = catalogue, scope, task, urgent
        self._in_hand: dict[int, Pending] = {}
        self._read = 0

    def run(self, passes: Callable[[], Iterable[Descriptor]]) -> IndexReport:
        """Scan, then make one pass for each descriptor. Every pass also covers `classic`.

        `passes` is asked after the scan, which may bring a renamed folder its settings.
        """
        catalogue, root = self._catalogue, self._scope.root
        found, cancelled = Scan(False, {}), False
        try:
            found = scan(catalogue, self._scope, self._task)
            for descriptor in () if found.offline else passes():
                self.describe(descriptor)
                make_old_sketches(catalogue, self._task)
                recognise_newcomers(catalogue, self._scope, self._task)
        except Cancelled:
            cancelled = True
        problems = found.unreadable | catalogue.photos.problems(root)
        return IndexReport(
            photos=catalogue.photos.count(root),
            read=self._read,
            problems={self._scope.relative(path) or ".": why for path, why in problems.items()},
            offline=found.offline,
            cancelled=cancelled,
            unclear=len(catalogue.identities.missing(root, only_unclear=True)),
        )

    def describe(self, descriptor: Descriptor) -> None:
        """Run the stages that the known photos lack, with no scan."""
        catalogue, root = self._catalogue, self._scope.root
        ids, pictures = catalogue.photos.pictures(root)
        lacking = {
            stage: np.sort(ids[(pictures >= 0) & (self._places(stage, pictures) < 0)])
            for stage in [
                THUMBNAIL,
                *map(stages.vector_stage, dict.fromkeys([CLASSIC, descriptor])),
            ]
        }
        behind = catalogue.readings.behind(root, {s.name: s.version for s in stages.FILE_STAGES})
        todo = ids[np.isin(ids, np.concatenate([behind, *lacking.values()]))]
        workers = cores() if descriptor is CLASSIC else min(cores(), _MOST_MODEL_COPIES)
        jobs = (self._job(photo, lacking, cores() // workers) for photo in self._in_order(todo))
        title = "Indexing" if descriptor is CLASSIC else f"Indexing with {descriptor.name}"
        batch: list[tuple[Job, Reading]] = []
        committed = time.monotonic()
        try:
            with Pool(workers) as pool:
                outcomes = pool.map(stages.read, jobs, self._task)
                for job, outcome in self._task.track(title, outcomes, len(todo)):
                    reading = _salvage(job, outcome) if isinstance(outcome, Failure) else outcome
                    batch += [(job, reading)] if reading else []
                    if time.monotonic() - committed > _SECONDS_BETWEEN_COMMITS:
                        full, batch = batch, []
                        self._store(full)
                        committed = time.monotonic()
        finally:
            self._store(batch)
        catalogue.cache.vectors.delete_unused_files()

    def _places(self, stage: Stage, pictures: Ints) -> Ints:
        """Return -1 for each picture on which a stage must run."""
        cache = self._catalogue.cache
        if not (descriptor := stage.descriptor):
            return locate(pictures, cache.thumbnailed(stage.version))
        places = cache.vectors.open(descriptor.key, pictures)[1]
        if descriptor.has_parts:  # Too many bytes to check at each scan. A search checks them.
            places[~np.isin(pictures, cache.vectors.described(descriptor.parts_key))] = -1
        return places

    def _in_order(self, todo: Ints) -> Iterator[Pending]:
        waiting, pending = np.zeros(todo.max(initial=0) + 1, bool), self._catalogue.readings.pending
        waiting[todo] = True
        for start in range(0, len(todo), _CHUNK):
            for photo in pending(todo[start : start + _CHUNK]):
                while urgent := [i for i in self._urgent() if i < len(waiting) and waiting[i]]:
                    waiting[urgent[0]] = False
                    yield from pending(urgent[:1])
                if waiting[photo.id]:
                    waiting[photo.id] = False
                    yield photo

    def _job(self, photo: Pending, lacking: dict[Stage, Ints], threads: int) -> Job:
        self._in_hand[photo.id] = photo
        of_picture = [
            stage
            for stage, ids in lacking.items()
            if ids.searchsorted(photo.id) != ids.searchsorted(photo.id, "right")
        ]
        of_file = [
            stage
            for stage in stages.FILE_STAGES
            if photo.stages.get(stage.name) != stage.version or (stage == PIXELS and of_picture)
        ]
        return Job(
            *(os.fsdecode(photo.path), photo.id, photo.stamp, photo.picture),
            *((*of_file, *of_picture), tuple(lacking), threads),
        )

    def _store(self, batch: list[tuple[Job, Reading]]) -> None:
        """Fill the cache first: a crash in between then costs only a second reading."""
        if not batch:
            return
        catalogue = self._catalogue
        thumbnails: dict[int, bytes] = {}
        bags: defaultdict[str, dict[int, Packed]] = defaultdict(dict)
        for _, reading in batch:
            if reading.content and (picture := reading.content.picture) is not None:
                thumbnails |= {picture: reading.thumbnail} if reading.thumbnail else {}
                for key, bag in reading.bags.items():
                    bags[key][picture] = bag
        catalogue.cache.add_thumbnails(thumbnails, THUMBNAIL.version)
        for key, by_picture in reversed(bags.items()):  # Parts, then the wholes that they join.
            catalogue.cache.vectors.add(key, by_picture)
        with catalogue.database.transaction():
            photos = [job.photo for job, reading in batch if self._record(job, reading)]
            catalogue.readings.import_keywords(photos)
            # Tags need not wait for the end of a long run when only metadata was rewritten.
            catalogue.identities.merge(catalogue.identities.rewritten(photos))
            catalogue.folders.revise_pictures(set(thumbnails).union(*bags.values()))

    def _record(self, job: Job, reading: Reading) -> bool:
        photo, readings = self._in_hand.pop(job.photo), self._catalogue.readings
        # A sidecar with a problem is read again at each scan.
        failed = set(job.needed) - {SIDECARS} if reading.problem else set()
        failed |= {SIDECARS} if reading.sidecars and reading.sidecars[1] else set()
        done = {stage.name: stage.version for stage in stages.FILE_STAGES if stage not in failed}
        self._read += job.decodes
        if not readings.record_stages(photo, done):
            return False
        if reading.sidecars:
            readings.record_sidecars(photo.id, *reading.sidecars)
        if reading.problem:
            readings.record_problem(photo.id, reading.problem, job.decodes)
            return True
        if reading.facts:
            readings.record_facts(photo.id, reading.facts)
        if reading.content:
            readings.record_content(photo.id, reading.content)
        return True


def _salvage(job: Job, failure: Failure) -> Reading:
    """Record a crash or a hang against the one file, unless the model is what failed."""
    if isinstance(failure.error, ModelError):
        raise failure.error
    reading = Reading(problem=failure.reason)
    if SIDECARS in job.needed:
        stages.read_sidecars(stages.Source(job), reading)
    if not failure.hung:  # A crash may have had an outside cause, so the next scan tries again.
        return reading
    if job.decodes:
        return replace(reading, problem=None, content=Content(None, problem=failure.reason))
    facts = Facts(problem=failure.reason) if FACTS in job.needed else None
    return replace(reading, problem=None, facts=facts)
