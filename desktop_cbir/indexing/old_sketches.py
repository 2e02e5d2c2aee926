"""Format 1 had no sketches. They are made once, from the thumbnails, with no photo read again."""

from desktop_cbir.base.tasks import Task
from desktop_cbir.catalogue import Catalogue
from desktop_cbir.descriptors.sketch import sketch
from desktop_cbir.indexing.thumbnails import run_on_thumbnails

_WANTED = "sketches wanted"


def make_old_sketches(catalogue: Catalogue, task: Task) -> None:
    """Do it for every folder, unless it has been done."""

    def store(made: dict[int, bytes]) -> None:
        with catalogue.database.transaction():
            catalogue.readings.record_sketches({key: each for key, each in made.items() if each})

    if catalogue.settings.get(_WANTED):
        title, pictures = "Upgrading the catalogue", catalogue.identities.unsketched()
        is_done = run_on_thumbnails(catalogue.cache, title, sketch, store, pictures, task)
        catalogue.settings.set(_WANTED, not is_done)
