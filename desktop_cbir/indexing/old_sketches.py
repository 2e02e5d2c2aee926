"""Format 1 had no sketches. They are made once, from the thumbnails, with no photo read again."""

from collections.abc import Iterator
from contextlib import suppress

from desktop_cbir.base.processes import Failure, Pool
from desktop_cbir.base.tasks import Task
from desktop_cbir.catalogue import Catalogue
from desktop_cbir.descriptors.sketch import sketch

_WANTED = "sketches wanted"
_AT_ONCE = 200


def make_old_sketches(catalogue: Catalogue, task: Task) -> None:
    """Do it for every folder, unless it has been done. Cancelled work is kept."""
    if not catalogue.settings.get(_WANTED):
        return
    pictures = catalogue.identities.unsketched()
    starts = range(0, len(pictures), _AT_ONCE)

    def batches() -> Iterator[dict[int, bytes | None]]:
        for start in starts:
            yield {
                key: catalogue.cache.thumbnail(key) for key in pictures[start : start + _AT_ONCE]
            }

    with Pool() as pool:
        outcomes = pool.map(_sketches, batches(), task)
        for _, made in task.track("Upgrading the catalogue", outcomes, len(starts)):
            with catalogue.database.transaction():
                catalogue.readings.record_sketches({} if isinstance(made, Failure) else made)
    catalogue.settings.set(_WANTED, False)


def _sketches(thumbnails: dict[int, bytes | None]) -> dict[int, bytes]:
    from desktop_cbir.media.decode import from_thumbnail  # Only workers load the decoders.

    made = {}
    for picture, jpeg in thumbnails.items():
        with suppress(OSError):
            made[picture] = sketch(from_thumbnail(jpeg or b""))
    return made
