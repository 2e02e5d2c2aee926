"""One run of indexing: scanning, then reading and describing the photos that need it."""

import os
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from desktop_cbir.base.arrays import Bools, Ints, locate
from desktop_cbir.base.processes import Failure, cores
from desktop_cbir.base.tasks import Task
from desktop_cbir.catalogue import Catalogue
from desktop_cbir.catalogue.cache import frame_keys
from desktop_cbir.catalogue.quantisers import update_cells
from desktop_cbir.catalogue.readings import Content, Header, Pending
from desktop_cbir.catalogue.scopes import Scope
from desktop_cbir.descriptors import properties
from desktop_cbir.descriptors.descriptor import CLASSIC, Descriptor
from desktop_cbir.errors import Cancelled
from desktop_cbir.indexing.added_models import catch_up
from desktop_cbir.indexing.aliases import find_aliases
from desktop_cbir.indexing.catching_up import make_old_sketches, measure_thumbnails
from desktop_cbir.indexing.ocr import run_ocr
from desktop_cbir.indexing.reading import (
    FACTS,
    FILE_STEPS,
    PIXELS,
    SIDECARS,
    THUMBNAIL,
    Job,
    Reading,
    Source,
    Step,
    infer,
    read,
    read_sidecars,
    vector_step,
)
from desktop_cbir.indexing.recognition import recognise_alone, recognise_newcomers
from desktop_cbir.indexing.runner import IndexingPriority, Stage, run_stage
from desktop_cbir.indexing.scan import Scan, scan
from desktop_cbir.media.keywords import Keywords
from desktop_cbir.media.sidecars import identify
from desktop_cbir.records import Filter, IndexReport
from desktop_cbir.vectors.codecs import Packed

_WORTH_A_WORKER = 8


class Indexer:
    """One run over a library."""

    def __init__(
        self,
        catalogue: Catalogue,
        scope: Scope,
        task: Task,
        priority: IndexingPriority | None = None,
    ) -> None:
        self._catalogue, self._scope, self._task = catalogue, scope, task
        self._priority = priority
        self._in_hand: dict[int, Pending] = {}
        self._decoded: set[int] = set()
        self._met_foreign_sidecar = False

    def run(
        self,
        models: Callable[[], Sequence[Descriptor]],
        ocr: bool = False,
        facts_first: bool = False,
    ) -> IndexReport:
        """Scan, then make one pass for each model.

        `models` is asked after the scan, which may bring a renamed folder its settings. With
        `facts_first`, every photo has its date before a slow model starts.
        """

        def work(there: list[Scope]) -> None:
            first = _in_order(wanted := models())[0]
            if facts_first and first.build:
                self._read_files(self._behind(), [SIDECARS, FACTS])
            self._describe(first)
            if self._recognise(there):
                self._describe(first)
            self.describe(wanted, but=first)
            measure_thumbnails(self._catalogue, self._scope, self._task)
            if ocr:
                run_ocr(self._catalogue, self._scope, wanted, self._task, self._priority)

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

    def describe(self, models: Sequence[Descriptor], but: Descriptor | None = None) -> None:
        """Have a descriptor and its added models see the known photos, with no scan."""
        for model in (each for each in _in_order(models) if each != but):
            if model == models[0] or model.has_text:
                self._describe(model)
            elif photos := self._lacking([step := vector_step(model)])[2][step]:
                catch_up(
                    self._catalogue,
                    model,
                    sorted(photos),
                    self._task,
                    self._priority,
                    self._decoded,
                )

    def _describe(self, model: Descriptor) -> None:
        """Run the steps that the known photos lack, with a model's and those of `classic`."""
        catalogue, scope = self._catalogue, self._scope
        steps = [THUMBNAIL, *map(vector_step, dict.fromkeys([CLASSIC, model]))]
        ids, is_video, lacking = self._lacking(steps)
        wanted = np.isin(ids, [*set[int]().union(self._behind().tolist(), *lacking.values())])
        wanted &= ~np.isin(ids, catalogue.photos.offline(scope))
        if len(todo := ids[wanted]):
            # The repeats of a burst wait until every burst has one shot, and videos come last.
            is_repeat = np.isin(todo, catalogue.photos.burst_repeats(scope))
            todo = todo[np.lexsort((is_repeat, is_video[wanted]))]
            title = "Indexing" if model == CLASSIC else f"Indexing with {model.name}"
            workers, threads = model.sharing(cores())
            finish = partial(infer, threads)
            self._read_photos(title, todo.tolist(), FILE_STEPS, lacking, workers, finish)
            update_cells(catalogue.cache, model, len(ids), self._task)
        catalogue.cache.vectors.delete_unused_files()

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
            read=len(self._decoded),
            problems={scope.relative(path) or ".": why for path, why in problems.items()},
            offline=bool(scans) and all(found.offline for found in scans.values()),
            cancelled=cancelled,
            unclear=len(catalogue.identities.missing(catalogue.scopes.anywhere_in(scope), True)),
            unread=dict(sum((found.unread for found in scans.values()), Counter()).most_common()),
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
        versions = {step.name: step.version for step in FILE_STEPS}
        inside = self._catalogue.scopes.inside(self._scope)
        return self._catalogue.readings.behind(inside, versions)

    def _read_files(self, photos: Ints, of_file: Sequence[Step] = FILE_STEPS) -> None:
        pending = self._catalogue.readings.pending(photos)
        due = [p.id for p in pending if any(p.stages.get(s.name) != s.version for s in of_file)]
        self._read_photos(
            "Reading", due, of_file, {}, min(cores(), len(due) // _WORTH_A_WORKER + 1)
        )

    def _read_photos(
        self,
        title: str,
        photos: list[int],
        of_file: Sequence[Step],
        lacking: dict[Step, set[int]],
        workers: int,
        finish: Callable[[Reading], Reading] | None = None,
    ) -> None:
        def job(photo: int) -> Job | None:
            pending = self._catalogue.readings.pending([photo])
            return self._job(pending[0], of_file, lacking) if pending else None

        stage = Stage(title, job, read, self._store, _salvage, workers, finish)
        run_stage(stage, photos, self._task, self._priority)

    def _lacking(self, steps: Sequence[Step]) -> tuple[Ints, Bools, dict[Step, set[int]]]:
        """Return all the photos, which of them are videos, and those that lack each step."""
        ids, pictures = self._catalogue.photos.pictures(self._scope)
        is_video = np.isin(ids, self._catalogue.photos.ids(self._scope, Filter(kind="video")))
        masks = {step: (pictures >= 0) & self._lacks(step, pictures, is_video) for step in steps}
        return ids, is_video, {step: set(ids[mask].tolist()) for step, mask in masks.items()}

    def _lacks(self, step: Step, pictures: Ints, is_video: Bools) -> Bools:
        """Return on which pictures a step must run. A video needs all of its frames."""
        moments = self._catalogue.cache.moments(pictures[is_video])
        frames = {key: frame_keys(key, len(seconds)) for key, seconds in moments.items()}
        keys = np.concatenate([pictures, *frames.values()])
        distinct, places = np.unique(keys, return_inverse=True)  # Sorted keys are found faster.
        lacks = ~self._is_done(step, distinct)[places]
        lost = set(keys[len(pictures) :][lacks[len(pictures) :]].tolist())
        whole = [key for key, own in frames.items() if lost.isdisjoint(own)]
        found: Bools = np.where(is_video, ~np.isin(pictures, whole), lacks[: len(pictures)])
        return found

    def _is_done(self, step: Step, pictures: Ints) -> Bools:
        """Parts are too many bytes to check for damage at each scan. A search checks them."""
        cache = self._catalogue.cache
        if not step.descriptor:
            return np.isin(pictures, cache.thumbnailed(step.version))
        whole, *others = step.descriptor.channels
        done = [np.isin(pictures, cache.vectors.described(key)) for key in others]
        return np.asarray(np.all([cache.vectors.open_bags(whole, pictures).starts >= 0, *done], 0))

    def _job(self, photo: Pending, allowed: Sequence[Step], lacking: dict[Step, set[int]]) -> Job:
        self._in_hand[photo.id] = photo
        of_picture = [step for step, ids in lacking.items() if photo.id in ids]
        old = {s for s in FILE_STEPS if photo.stages.get(s.name) != s.version}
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
            picture_steps=tuple(lacking),
            turn=photo.turn,
            cache_folder=self._catalogue.cache.file.path.parent,
            sidecars=own,
            foreign_sidecars=[path for path in beside if path not in own],
        )

    def _store(self, batch: list[tuple[Job, Reading]]) -> None:
        """Fill the cache first: a crash in between then costs only a second reading."""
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
        measured = ((r.content.picture, r.measures) for _, r in batch if r.content)
        catalogue.cache.add_items(properties.KIND, {p: each for p, each in measured if p and each})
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
        current = {s for s in FILE_STEPS if photo.stages.get(s.name) == s.version}
        current |= set(job.needed).intersection(FILE_STEPS)
        done = {step.name: step.version for step in current - failed}
        if job.decodes or reading.content is not None:
            self._decoded.add(job.photo)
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
            if 0 < photo.stages.get(FACTS.name, 0) < FACTS.version:
                readings.keep_imported(photo.id, reading.header.keywords)
            readings.record_header(photo.id, reading.header)
            self._catalogue.files.restack(photo.id, photo.path)
        if reading.facts:
            self._catalogue.ratings.follow(
                photo.id, reading.facts.rating, reading.facts.is_rated_beside
            )
            self._catalogue.facts.record(photo.id, reading.facts)
        if reading.identity:
            readings.record_identity(photo.id, reading.identity)
        if reading.content:
            readings.record_content(photo.id, reading.content)
        if reading.facts:
            self._catalogue.face_regions.record(photo.id, reading.regions)
        return True


def _in_order(models: Sequence[Descriptor]) -> list[Descriptor]:
    """The model that reads words comes first, since a search needs it most."""
    return sorted(models, key=lambda model: not model.has_text)


def _salvage(job: Job, failure: Failure) -> Reading:
    """Record a crash or a hang against the one file."""
    reading = Reading(problem=failure.reason)
    if SIDECARS in job.needed:
        read_sidecars(Source(job), reading)
    if not failure.hung:  # A crash may have had an outside cause, so the next scan tries again.
        return reading
    if job.decodes:
        return replace(reading, problem=None, content=Content(problem=failure.reason))
    header = Header(problem=failure.reason) if FACTS in job.needed else None
    return replace(reading, problem=None, header=header)
