"""Which photos are indexed first."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from desktop_cbir.base.arrays import Ints
from desktop_cbir.catalogue import Catalogue
from desktop_cbir.catalogue.readings import Pending
from desktop_cbir.catalogue.scopes import Scope
from desktop_cbir.records import Filter

_CHUNK = 256


@dataclass
class Attention:
    """What the user is looking at. A window changes it while another thread indexes."""

    on_screen: Sequence[int] = ()
    subfolder: str = ""


def in_order(
    catalogue: Catalogue, scope: Scope, todo: Ints, attention: Attention
) -> Iterator[Pending]:
    """Yield the photos on screen, those of the open subfolder, then the rest.

    Within each, the repeats of a burst wait until every burst has one shot, and videos come last.
    """
    if not len(todo):
        return
    waiting, pending = np.zeros(todo.max() + 1, bool), catalogue.readings.pending
    waiting[todo] = True
    delay = np.isin(todo, catalogue.photos.burst_repeats(scope)) * 1
    delay[np.isin(todo, catalogue.photos.ids(scope, Filter(kind="video")))] = 2
    todo = todo[np.argsort(delay, kind="stable")]
    while len(todo := todo[waiting[todo]]):
        subfolder = attention.subfolder
        inside = np.isin(todo, catalogue.photos.ids(scope, Filter(subfolder)) if subfolder else ())
        ordered = np.concatenate([todo[inside], todo[~inside]])
        for photo in _looked_up(catalogue, ordered):
            while urgent := [i for i in attention.on_screen if i < len(waiting) and waiting[i]]:
                waiting[urgent[0]] = False
                yield from pending(urgent[:1])
            if attention.subfolder != subfolder:
                break
            if waiting[photo.id]:
                waiting[photo.id] = False
                yield photo
        else:
            return


def _looked_up(catalogue: Catalogue, photos: Ints) -> Iterator[Pending]:
    for start in range(0, len(photos), _CHUNK):
        chunk = photos[start : start + _CHUNK]
        found = {photo.id: photo for photo in catalogue.readings.pending(chunk)}
        yield from (found[photo] for photo in chunk.tolist() if photo in found)
