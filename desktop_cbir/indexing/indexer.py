"""Reading the photos that need it on all cores, and storing the results in small batches."""

import os
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

import numpy as np

from desktop_cbir.base.arrays import Bools, Ints, locate
from desktop_cbir.base.processes import Failure, Pool, cores
from desktop_cbir.base.tasks import Task
from desktop_cbir.catalogue import Catalogue
from desktop_cbir.catalogue.cache import frame_keys
from desktop_cbir.catalogue.readings import Content, Header, Pending
from desktop_cbir.catalogue.scopes import Scope
from desktop_cbir.descriptors.descriptor import CLASSIC, Descriptor
from desktop_cbir.errors import Cancelled, ModelError
from desktop_cbir.indexing import stages
from desktop_cbir.indexing.old_sketches import make_old_sketches
from desktop_cbir.indexing.recognition import recognise_newcomers
from desktop_cbir.indexing.scan import Scan, scan
from desktop_cbir.indexing.stages import FACTS, PIXELS, SIDECARS, THUMBNAIL, Job, Reading, Stage
from desktop_cbir.indexing.writing import read_writing
from desktop_cbir.learning.feedback.space import Packed
from desktop_cbir.records import Filter, IndexReport

_SECONDS_BETWEEN_COMMITS = 0.5
_MOST_MODEL_COPIES = 4
_CHUNK = 256


class Indexer:
    """One run over a library. `urgent` names the photos to read first, and is asked often."""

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

    def run(self, passes: Callable[[], Iterable[Descriptor]], writing: bool = False) -> IndexReport:
        """Scan, then make one pass for each descriptor. Every pass also covers `classic`.

        `passes` is asked after the scan, which may bring a renamed folder its settings.
        """
        catalogue, scope, task = self._catalogue, self._scope, self._task
        scans: dict[Scope, Scan] = {}
        cancelled = False
        try:
            for part in catalogue.scopes.parts(scope):
                scans[part] = scan(catalogue, part, task)
            there = [part for part, found in scans.items() if not found.offline]
            for descriptor in passes() if there else ():
                self.describe(descriptor)
                make_old_sketches(catalogue, task)
                for part in there:
                    recognise_newcomers(catalogue, part, task)
            if writing and there:
                read_writing(catalogue, scope, descriptor, task)
        except Cancelled:
            cancelled = True
        problems = {path: why for found in scans.values() for path, why in found.unreadable.items()}
        problems |= catalogue.photos.problems(scope)
        return IndexReport(
            photos=catalogue.photos.count(scope),
            read=self._read,
            problems={scope.relative(path) or ".": why for path, why in problems.items()},
            offline=bool(scans) and all(found.offline for found in scans.values()),
            cancelled=cancelled,
            unclear=len(catalogue.identities.missing(catalogue.scopes.anywhere_in(scope), True)),
        )

    def describe(self, descriptor: Descriptor) -> None:
        """Run the stages that the known photos lack, with no scan."""
        catalogue, scope = self._catalogue, self._scope
        ids, pictures = catalogue.photos.pictures(scope)
        is_video = np.isin(ids, catalogue.photos.ids(scope, Filter(kind="video")))
        lacking = {
            stage: np.sort(ids[(pictures >= 0) & self._lacks(stage, pictures, is_video)])
            for stage in [
                THUMBNAIL,
                *map(stages.vector_stage, dict.fromkeys([CLASSIC, descriptor])),
            ]
        }
        versions = {stage.name: stage.version for stage in stages.FILE_STAGES}
        behind = catalogue.readings.behind(scope.root, versions)
        wanted = np.isin(ids, np.concatenate([behind, *lacking.values()]))
        wanted &= ~np.isin(ids, catalogue.photos.offline(scope))
        todo = np.concatenate([ids[wanted & ~is_video], ids[wanted & is_video]])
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

    def _lacks(self, stage: Stage, pictures: Ints, is_video: Bools) -> Bools:
        """Return on which pictures a stage must run. A video needs all of its frames."""
        moments = self._catalogue.cache.moments(pictures[is_video])
        frames = {key: frame_keys(key, len(seconds)) for key, seconds in moments.items()}
        keys = np.concatenate([pictures, *frames.values()])
        lacks = self._places(stage, keys) < 0
        lost = set(keys[len(pictures) :][lacks[len(pictures) :]].tolist())
        whole = [key for key, own in frames.items() if lost.isdisjoint(own)]
        found: Bools = np.where(is_video, ~np.isin(pictures, whole), lacks[: len(pictures)])
        return found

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
        old = {s for s in stages.FILE_STAGES if photo.stages.get(s.name) != s.version}
        old |= {PIXELS} if of_picture else set()
        old |= {SIDECARS, FACTS} if old & {SIDECARS, FACTS} else set()  # Sidecars hold facts too.
        of_file = filter(old.__contains__, stages.FILE_STAGES)
        return Job(
            *(os.fsdecode(photo.path), photo.id, photo.stamp, photo.picture),
            *((*of_file, *of_picture), tuple(lacking), threads),
            *(photo.turn, self._catalogue.cache.file.path.parent),
        )

    def _store(self, batch: list[tuple[Job, Reading]]) -> None:
        """Fill the cache first: a crash in between then costs only a second reading."""
        if not batch:
            return
        catalogue = self._catalogue
        thumbnails: dict[int, bytes] = {}
        bags: defaultdict[str, dict[int, Packed]] = defaultdict(dict)
        moments: dict[int, tuple[float, ...]] = {}
        for _, reading in batch:
            if (content := reading.content) and content.picture is not None:
                moments |= {content.picture: content.moments} if content.moments else {}
                pictures = frame_keys(content.picture, len(content.moments))
                thumbnails.update(zip(pictures, reading.thumbnails, strict=False))
                for key, by_frame in reading.bags.items():
                    bags[key].update(zip(pictures, by_frame, strict=True))
        if moments:
            catalogue.cache.add_moments(moments)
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
        self._read += job.decodes or reading.content is not None
        if not readings.record_stages(photo, done):
            return False
        is_left = reading.sidecars and readings.is_left_sidecar(photo.id, reading.sidecars[0])
        if reading.sidecars:
            readings.record_sidecars(photo.id, *reading.sidecars)
        if reading.problem:
            readings.record_problem(photo.id, reading.problem, job.decodes)
            return True
        if reading.header:
            readings.record_header(photo.id, reading.header)
            self._catalogue.files.restack(photo.id, photo.path)
        if facts := reading.own_facts if is_left else reading.facts:
            self._catalogue.facts.record(photo.id, facts)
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
    header = Header(problem=failure.reason) if FACTS in job.needed else None
    return replace(reading, problem=None, header=header)
