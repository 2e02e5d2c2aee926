"""Where in its picture each part lies, more finely than the model's grid of patches says.

The last layer's patches mislead. Plain background often takes on the meaning of a thing elsewhere,
and a small thing spills into the patches around it. Earlier attention and the picture's own edges
show where the thing is.
"""

import math
from typing import TYPE_CHECKING

import numpy as np

from desktop_cbir.base.arrays import Bools, Floats
from desktop_cbir.base.parts import PartLocations

if TYPE_CHECKING:
    from PIL import Image

_CELLS_IN_A_PATCH = 4
_BLUR_IN_CELLS = 2.3
# What attention to a patch of another part counts, where that to one of its own counts 1 more.
_ELSEWHERE = 0.6


def locate(members: Bools, attention: Floats, image: "Image.Image") -> PartLocations:
    """Return the locations of parts with (k, n) member patches, given the (n, n) attention."""
    side = math.isqrt(members.shape[1])
    boxes = np.array([_largest_piece(mask.reshape(side, side)) for mask in members]) / side
    weights = members.astype(np.float32)
    attended = weights @ attention * (weights + _ELSEWHERE) / np.sqrt(weights.sum(1, keepdims=True))
    fine = (
        attended.reshape(-1, side, side).repeat(_CELLS_IN_A_PATCH, 1).repeat(_CELLS_IN_A_PATCH, 2)
    )
    cells = np.arange(side * _CELLS_IN_A_PATCH, dtype=np.float32)
    blur = np.exp(-0.5 * ((cells[:, None] - cells) / _BLUR_IN_CELLS) ** 2)
    heat = (blur @ (fine * _edges(image, len(cells))) @ blur).reshape(len(members), -1)
    down, across = np.divmod(heat.argmax(1), len(cells))
    foci = (np.stack([across, down], 1) + 0.5) / len(cells)
    return PartLocations(boxes, foci, heat.max(1) / heat.max())


def _largest_piece(mask: Bools) -> tuple[int, int, int, int]:
    """A part may lie in several places, as two boats do. One box around both would show neither."""
    from scipy import ndimage

    pieces, _ = ndimage.label(mask, np.ones((3, 3)))
    rows, columns = ndimage.find_objects(pieces)[np.bincount(pieces[mask]).argmax() - 1]
    return columns.start, rows.start, columns.stop, rows.stop


def _edges(image: "Image.Image", cells: int) -> Floats:
    """Return how fast brightness and colour change in each of (cells, cells)."""
    from PIL import Image

    small = image.resize((2 * cells, 2 * cells), Image.Resampling.BILINEAR).convert("YCbCr")
    down, across = np.gradient(np.asarray(small, np.float32), axis=(0, 1))
    change = np.sqrt((down**2 + across**2) @ np.array([1, 4, 4], np.float32)) + 0.1
    means: Floats = change.reshape(cells, 2, cells, 2).mean((1, 3))
    return means
