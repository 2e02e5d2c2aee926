"""The one runner of every indexing stage, with the rules that they all follow.

- Order: the photos on screen, then those of the open subfolder, then the stage's own order.
- Progress is reported after each photo, and results are stored twice a second.
- Cancelling keeps what was finished, and the next run goes on from there.
- A job whose worker crashed is tried once more. If that fails too, the next run tries again.
- A job that hung is given up for good, since each run would wait for it again.
- A model that cannot be run ends the stage with its error.
- Where there are more cores than copies of a model, other workers decode for those that hold it.
"""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Generic, TypeVar

from desktop_cbir.base.processes import Failure, Pool, cores
from desktop_cbir.base.tasks import Task
from desktop_cbir.errors import ModelError

Job = TypeVar("Job")
Result = TypeVar("Result")

_SECONDS_BETWEEN_COMMITS = 0.5


@dataclass
class IndexingPriority:
    """What the user is looking at. A window changes it while another thread indexes.

    `photos_in` returns the ids of the photos in a subfolder.
    """

    photos_in: Callable[[str], Iterable[int]] = lambda _: ()
    on_screen: Sequence[int] = ()
    subfolder: str = ""

    def in_order(self, photos: Sequence[int]) -> Iterator[int]:
        """Yield some photos, with those first that the user is looking at by then."""
        waiting, subfolder, queue = set(photos), None, iter(photos)
        while waiting:
            if subfolder != self.subfolder:
                inside = set(self.photos_in(subfolder) if (subfolder := self.subfolder) else ())
                queue = iter(sorted(photos, key=lambda photo: photo not in inside))
            photo = next(p for some in (self.on_screen, queue) for p in some if p in waiting)
            waiting.remove(photo)
            yield photo


@dataclass(frozen=True)
class Stage(Generic[Job, Result]):
    """Work that is done once for each photo.

    `job` prepares a photo's work, or returns None if it needs none after all. `work` does it in a
    worker process, and `store` keeps a batch of results. `failed` gives the result of a job that
    failed twice or hung. A result of None is not stored, so the next run tries again.

    A stage with a neural model has `infer`, which turns what `work` returns into the result. No
    more than `workers` processes run that.
    """

    title: str
    job: Callable[[int], Job | None]
    work: Callable[[Job], Any]
    store: Callable[[list[tuple[Job, Result]]], None]
    failed: Callable[[Job, Failure], Result | None]
    workers: int = 0
    infer: Callable[[Any], Result | None] | None = None


def run_stage(
    stage: Stage[Job, Result],
    photos: Sequence[int],
    task: Task,
    priority: IndexingPriority | None = None,
) -> None:
    """Run a stage on some photos, on all cores unless it has fewer `workers`."""
    jobs = filter(None, map(stage.job, priority.in_order(photos) if priority else photos))
    batch: list[tuple[Job, Result]] = []
    committed = time.monotonic()
    try:
        with Pool(stage.workers or cores()) as pool, Pool(cores()) as decoders:
            results = _results(stage, partial(_outcomes, stage, pool, decoders, task), jobs)
            for job, result in task.track(stage.title, results, len(photos)):
                batch += [] if result is None else [(job, result)]
                if batch and time.monotonic() - committed > _SECONDS_BETWEEN_COMMITS:
                    full, batch = batch, []
                    stage.store(full)
                    committed = time.monotonic()
    finally:
        if batch:
            stage.store(batch)


def _outcomes(
    stage: Stage[Job, Result], pool: Pool, decoders: Pool, task: Task, jobs: Iterable[Job]
) -> Iterator[tuple[Job, Any]]:
    if stage.infer is None or stage.workers >= cores():
        yield from pool.map(partial(_both, stage.work, stage.infer), jobs, task)
        return
    decoded = decoders.map(stage.work, jobs, task)
    for (job, _), outcome in pool.map(partial(_inferred, stage.infer), decoded, task):
        yield job, outcome


def _both(work: Callable[[Job], Any], infer: Callable[[Any], Any] | None, job: Job) -> Any:
    return _inferred(infer, (job, work(job))) if infer else work(job)


def _inferred(infer: Callable[[Any], Any], worked: tuple[object, Any]) -> Any:
    outcome = worked[1]
    return outcome if outcome is None or isinstance(outcome, Failure) else infer(outcome)


def _results(
    stage: Stage[Job, Result],
    run: Callable[[Iterable[Job]], Iterator[tuple[Job, Any]]],
    jobs: Iterable[Job],
) -> Iterator[tuple[Job, Result | None]]:
    again: list[Job] = []
    for attempt in jobs, again:
        for job, outcome in run(attempt):
            if not isinstance(outcome, Failure):
                yield job, outcome
            elif isinstance(outcome.error, ModelError):
                raise outcome.error
            elif outcome.hung or attempt is again:
                yield job, stage.failed(job, outcome)
            else:
                again.append(job)
