"""Finding the boxes of a long list of results only as far as they are read."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any

from desktop_cbir.base.arrays import Ints
from desktop_cbir.records import Box

_PAGE = 256


def boxes_on_use(photos: Ints, find: Callable[[Ints], Sequence[Box | None]]) -> list[Any]:
    """Return each photo's box for a `Match` or a `Candidate`, or else the way to find it.

    The first page is found now, so that a short list keeps nothing else in memory.
    """
    page = cache(lambda number: find(photos[number * _PAGE :][:_PAGE]))

    def box(at: int) -> Box | None:
        return page(at // _PAGE)[at % _PAGE]

    return [*page(0), *(partial(box, at) for at in range(_PAGE, len(photos)))]
