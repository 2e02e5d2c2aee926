"""Which boxes are worth drawing on a search's results."""

from desktop_cbir.base.arrays import Ints
from desktop_cbir.records import Box
from desktop_cbir.search.locating import Locator
from desktop_cbir.search.rounds import Round

# Set by trial, on the kinds that the `window_boxes` benchmark does not score.
_LEAST_CHANCE, _LEAST_CONTRAST, _LARGEST_AREA = 0.7, 6, 0.2


def helpful_boxes(round: Round, photos: Ints) -> dict[int, Box]:
    """Return the boxes that are probably on a small thing.

    In a scene no part stands out from the others, and on a large thing many do.
    """
    likely = photos[round.chances(photos) >= _LEAST_CHANCE]
    unhelpful = {
        photo
        for photo, (contrast, extent) in round.locators.find(likely, Locator.saliences).items()
        if contrast < _LEAST_CONTRAST or extent > _LARGEST_AREA
    }
    return {
        photo: box
        for photo, box in round.locators.find(likely, Locator.boxes).items()
        if box
        and (box.right - box.left) * (box.bottom - box.top) <= _LARGEST_AREA
        and photo not in unhelpful
    }
