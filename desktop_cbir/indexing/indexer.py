"""Reading the photos that need it on all cores, and storing the results in small batches."""

import os
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

import numpy as np

from desktop_cbir.base.arrays import Bools, Ints, locate
from desktop_cbir.base.processes import Failure, Pool, cores
from desktop_cbir.base.tasks import Task
from desktop_cbir.catalogue import Catalogue
from desktop_cbir.catalogue.cache import frame_keys
from desktop_cbir.catalogue.coarse_index import bring_up_to_date
from desktop_cbir.catalogue.readings import Content, Header, Pending
from desktop_cbir.catalogue.scopes import Scope
from desktop_cbir.descriptors.descriptor import CLASSIC, Descriptor
from desktop_cbir.errors import Cancelled, ModelError
from desktop_cbir.indexing import stages
from desktop_cbir.indexing.aliases import find_aliases
from desktop_cbir.indexing.old_sketches import make_old_sketches
from desktop_cbir.indexing.order import Attention, in_order
from desktop_cbir.indexing.recognition import recognise_alone, recognise_newcomers
from desktop_cbir.indexing.scan import Scan, scan
from desktop_cbir.indexing.stages import FACTS, PIXELS, SIDECARS, THUMBNAIL, Job, Reading, Stage
from desktop_cbir.indexing.writing import read_writing
from desktop_cbir.media.keywords import Keywords
from desktop_cbir.media.sidecars import identify
from desktop_cbir.records import Filter, IndexReport
from desktop_cbir.vectors.codecs import Packed

_SECONDS_BETWEEN_COMMITS = 0.5
_WORTH_A_WORKER = 8


class Indexer:
    """One run over a library."""

    def __init__(
        self, catalogue: Catalogue, scope: Scope, task: Task, attention: Attention | None = None
    ) -> None:
        self._catalogue, self._scope, self._task = catalogue, scope, task
        self._attention = attention or Attention()
        self._in_hand: dict[int, Pending] = {}
        self._read = 0
        self._met_foreign_sidecar = False

    def run(self, passes: Callable[[], Iterable[Descriptor]], writing: bool = False) -> IndexReport:
        """Scan, then make one pass for each descriptor. Every pass also covers `classic`.

        `passes` is asked after the scan, which may bring a renamed folder its settings.
        """

        def work(there: list[Scope]) -> None:
            for descriptor in passes():
                self.describe(descriptor)
                if self._recognise(there):
                    self.describe(descriptor)
            if writing:
                read_writing(self._catalogue, self._scope, descriptor, self._task)

        return self._after_scan(work)

    def identify(self, named: Callable[[], Iterable[int]], all_keywords: bool) -> IndexReport:
        """Scan, then read just enough to change the tags of the photos that are then `named`.

        Their pixels are read, so that the tags can follow them, but nothing is described. Other
        files are decoded only where they may be what has become of a missing photo.
        """
        catalogue = self._catalogue

        def work(there: list[Scope]) -> None:
            gaps = all_keywords and any(catalogue.identities.departures(p.root) for p in there)
            if not gaps:
                if all_keywords:
                    self._read_files(self._behind(), [SIDECARS, FACTS])
                photos = set(named())
                ids = np.array(sorted(photos), np.int64)
                self._read_files(ids[locate(ids, self._behind()) >= 0])
                if all(recognise_alone(catalogue, part, photos, self._task) for part in there):
                    return
            self._read_files(self._behind())
            if self._recognise(there):
                self._read_files(self._behind())

        return self._after_scan(work)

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
        wanted = np.isin(ids, np.concatenate([self._behind(), *lacking.values()]))
        todo = ids[wanted & ~np.isin(ids, catalogue.photos.offline(scope))]
        workers, threads = descriptor.sharing(cores())
        photos = in_order(catalogue, scope, todo, self._attention)
        jobs = (self._job(photo, stages.FILE_STAGES, lacking, threads) for photo in photos)
        title = "Indexing" if descriptor is CLASSIC else f"Indexing with {descriptor.name}"
        self._run_jobs(title, jobs, len(todo), workers)
        catalogue.cache.vectors.delete_unused_files()
        if descriptor.has_parts and len(todo):
            bring_up_to_date(catalogue.cache, descriptor.parts_key, len(ids), self._task)

    def _after_scan(self, work: Callable[[list[Scope]], None]) -> IndexReport:
        """Scan, and hand `work` the library's folders that are there, if any is."""
        catalogue, scope = self._catalogue, self._scope
        scans: dict[Scope, Scan] = {}
        cancelled = False
        try:
            for part in catalogue.scopes.parts(scope):
                scans[part] = scan(catalogue, part, self._task)
            if there := [part for part, found in scans.items() if not found.offline]:
                work(there)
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

    def _recognise(self, parts: list[Scope]) -> bool:
        """Settle which photo each new file is. Return whether sidecars must then be read again.

        A sidecar counts as another photo's until the file beside it proves to be that photo.
        """
        make_old_sketches(self._catalogue, self._task)
        for part in parts:
            recognise_newcomers(self._catalogue, part, self._task)
        find_aliases(self._catalogue, self._scope)
        met, self._met_foreign_sidecar = self._met_foreign_sidecar, False
        return met

    def _behind(self) -> Ints:
        versions = {stage.name: stage.version for stage in stages.FILE_STAGES}
        inside = self._catalogue.scopes.inside(self._scope)
        return self._catalogue.readings.behind(inside, versions)

    def _read_files(self, photos: Ints, of_file: Sequence[Stage] = stages.FILE_STAGES) -> None:
        pending = self._catalogue.readings.pending(photos)
        due = [p for p in pending if any(p.stages.get(s.name) != s.version for s in of_file)]
        jobs = (self._job(photo, of_file, {}, 1) for photo in due)
        self._run_jobs("Reading", jobs, len(due), min(cores(), len(due) // _WORTH_A_WORKER + 1))

    def _run_jobs(self, title: str, jobs: Iterable[Job], count: int, workers: int) -> None:
        batch: list[tuple[Job, Reading]] = []
        committed = time.monotonic()
        try:
            with Pool(workers) as pool:
                outcomes = pool.map(stages.read, jobs, self._task)
                for job, outcome in self._task.track(title, outcomes, count):
                    reading = _salvage(job, outcome) if isinstance(outcome, Failure) else outcome
                    batch += [(job, reading)] if reading else []
                    if time.monotonic() - committed > _SECONDS_BETWEEN_COMMITS:
                        full, batch = batch, []
                        self._store(full)
                        committed = time.monotonic()
        finally:
            self._store(batch)

    def _lacks(self, stage: Stage, pictures: Ints, is_video: Bools) -> Bools:
        """Return on which pictures a stage must run. A video needs all of its frames."""
        moments = self._catalogue.cache.moments(pictures[is_video])
        frames = {key: frame_keys(key, len(seconds)) for key, seconds in moments.items()}
        keys = np.concatenate([pictures, *frames.values()])
        distinct, places = np.unique(keys, return_inverse=True)  # Sorted keys are found faster.
        lacks = (self._places(stage, distinct) < 0)[places]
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

    def _job(
        self, photo: Pending, allowed: Sequence[Stage], lacking: dict[Stage, Ints], threads: int
    ) -> Job:
        self._in_hand[photo.id] = photo
        of_picture = [
            stage
            for stage, ids in lacking.items()
            if ids.searchsorted(photo.id) != ids.searchsorted(photo.id, "right")
        ]
        old = {s for s in stages.FILE_STAGES if photo.stages.get(s.name) != s.version}
        old |= {PIXELS} if of_picture else set()
        old |= {SIDECARS, FACTS} if old & {SIDECARS, FACTS} else set()  # Sidecars hold facts too.
        of_file = filter(old.__contains__, allowed)
        beside = photo.stamp.sidecar_paths(photo.path) if SIDECARS in old else []
        own = self._catalogue.sidecar_owners.own(photo.id, beside)
        self._met_foreign_sidecar |= own != beside
        return Job(
            path=os.fsdecode(photo.path),
            photo=photo.id,
            stamp=photo.stamp,
            picture=photo.picture,
            needed=(*of_file, *of_picture),
            picture_stages=tuple(lacking),
            threads=threads,
            turn=photo.turn,
            cache_folder=self._catalogue.cache.file.path.parent,
            sidecars=own,
            foreign_sidecars=[path for path in beside if path not in own],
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
        current = {s for s in stages.FILE_STAGES if photo.stages.get(s.name) == s.version}
        current |= set(job.needed).intersection(stages.FILE_STAGES)
        done = {stage.name: stage.version for stage in current - failed}
        self._read += job.decodes or reading.content is not None
        if not readings.record_stages(photo, done):
            return False
        if reading.sidecars:
            readings.record_sidecars(photo.id, *reading.sidecars)
            keywords = reading.sidecars[0] or Keywords()
            owners = self._catalogue.sidecar_owners
            owners.record(photo.id, reading.sidecar_files, keywords)
            owners.record_foreign(photo.id, identify(job.foreign_sidecars))
        if reading.problem:
            readings.record_problem(photo.id, reading.problem, job.decodes)
            return True
        if reading.header:
            readings.record_header(photo.id, reading.header)
            self._catalogue.files.restack(photo.id, photo.path)
        if reading.facts:
            self._catalogue.facts.record(photo.id, reading.facts)
        if reading.identity:
            readings.record_identity(photo.id, reading.identity)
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
        return replace(reading, problem=None, content=Content(problem=failure.reason))
    header = Header(problem=failure.reason) if FACTS in job.needed else None
    return replace(reading, problem=None, header=header)
