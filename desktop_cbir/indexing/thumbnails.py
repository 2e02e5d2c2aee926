"""Stages that work on pictures' thumbnails, and so need no photo's file."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from desktop_cbir.base.processes import Failure
from desktop_cbir.base.tasks import Task
from desktop_cbir.catalogue.cache import Cache
from desktop_cbir.indexing.runner import Stage, run_stage

if TYPE_CHECKING:
    from PIL.Image import Image

_Job = tuple[int, bytes, Callable[["Image"], bytes]]


def run_on_thumbnails(
    cache: Cache,
    title: str,
    describe: Callable[["Image"], bytes],
    store: Callable[[dict[int, bytes]], None],
    pictures: Sequence[int],
    task: Task,
) -> bool:
    """Store what `describe` makes of each picture, which is no bytes if it cannot be read.

    A picture with no thumbnail is passed over. Return whether no crash is left to try again.
    """
    failures: list[Failure] = []

    def failed(_: _Job, failure: Failure) -> bytes | None:
        failures.append(failure)
        return b"" if failure.hung else None

    stage = Stage[_Job, bytes](
        title=title,
        job=lambda key: (key, jpeg, describe) if (jpeg := cache.thumbnail(key)) else None,
        work=_describe,
        store=lambda batch: store({job[0]: result for job, result in batch}),
        failed=failed,
    )
    run_stage(stage, pictures, task)
    return all(failure.hung for failure in failures)


def _describe(job: _Job) -> bytes:
    from desktop_cbir.media.decode import from_thumbnail  # Only workers load the decoders.

    _, jpeg, describe = job
    try:
        image = from_thumbnail(jpeg)
    except OSError:
        return b""
    return describe(image)
