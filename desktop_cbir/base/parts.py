"""Where the parts of a picture lie. Descriptors find this, and learners pass it on."""

from typing import NamedTuple

from desktop_cbir.base.arrays import Floats


class PartLocations(NamedTuple):
    """For k parts, as fractions of the picture: (k, 4) `boxes` and (k, 2) `foci`, x then y.

    `prominence`, (k,), is 1 for the part that stands out most, and near 0 for plain background.
    """

    boxes: Floats
    foci: Floats
    prominence: Floats
