"""Making what an earlier release did not, from the thumbnails and with no photo read again."""

import numpy as np

from desktop_cbir.base.tasks import Task
from desktop_cbir.catalogue import Catalogue
from desktop_cbir.catalogue.scopes import Scope
from desktop_cbir.descriptors import properties
from desktop_cbir.descriptors.sketch import sketch
from desktop_cbir.indexing.thumbnails import run_on_thumbnails

_WANTED = "sketches wanted"


def make_old_sketches(catalogue: Catalogue, task: Task) -> None:
    """Sketch the pictures of format 1, in every folder, unless that has been done."""

    def store(made: dict[int, bytes]) -> None:
        with catalogue.database.transaction():
            catalogue.readings.record_sketches({key: each for key, each in made.items() if each})

    if catalogue.settings.get(_WANTED):
        title, pictures = "Upgrading the catalogue", catalogue.identities.unsketched()
        is_done = run_on_thumbnails(catalogue.cache, title, sketch, store, pictures, task)
        catalogue.settings.set(_WANTED, not is_done)


def measure_thumbnails(catalogue: Catalogue, scope: Scope, task: Task) -> None:
    """Measure the properties of the pictures that lack them."""
    cache, pictures = catalogue.cache, catalogue.photos.pictures(scope)[1]

    def store(made: dict[int, bytes]) -> None:
        cache.add_items(properties.KIND, made)
        with catalogue.database.transaction():
            catalogue.folders.revise_pictures(set(made))

    lacking = np.setdiff1d(pictures[pictures >= 0], cache.keys(properties.KIND)).tolist()
    run_on_thumbnails(cache, "Measuring", properties.measure, store, lacking, task)
