"""A picture's parts: groups of a model's patches that say the same thing."""

import math
from typing import TYPE_CHECKING

import numpy as np

from desktop_cbir.base.arrays import Bools, Floats, unit
from desktop_cbir.errors import InputError
from desktop_cbir.records import Box

if TYPE_CHECKING:
    from PIL import Image

COUNT = 32
# The model sees a thing best with some of its surroundings: it gets this share of the side.
_SHARE_OF_SCENE = 0.4
_PADDING = 128, 128, 128
# The fewest pixels of a box, across its narrow side and along its long one.
_NARROWEST, _SHORTEST = 4, 8


def grouped(patches: Floats, metric: Floats) -> tuple[Floats, Bools]:
    """Return the (k, d) unit vectors of the parts of (n, d) patches, and their (k, n) members.

    Patches are compared after `metric`, (d, m), which keeps what words can tell apart. Average
    linkage leaves a lone small thing as a part of its own, where Ward's method would absorb it.
    """
    from scipy.cluster.hierarchy import fcluster, linkage

    groups = fcluster(linkage(patches @ metric, "average"), COUNT, "maxclust")
    members = groups == np.unique(groups)[:, None]
    return unit(members.astype(np.float32) @ patches), members


def within(patches: Floats, box: Box) -> Floats:
    """Return the mean of a square grid of (n, d) patches, each by how much of it a box covers."""
    edges = np.linspace(0, 1, math.isqrt(len(patches)) + 1)
    across = np.diff(edges.clip(box.left, box.right))
    down = np.diff(edges.clip(box.top, box.bottom))
    return unit(np.outer(down, across).ravel().astype(np.float32) @ patches)


def checked_size(box: Box, width: int, height: int) -> Box:
    """Return a box on a picture of this size, or refuse one in which nothing could be seen."""
    wide, high = round((box.right - box.left) * width), round((box.bottom - box.top) * height)
    narrow = wide < min(_NARROWEST, width) or high < min(_NARROWEST, height)
    if narrow or max(wide, high) < min(_SHORTEST, width, height):
        raise InputError(f"The box is only {wide} by {high} pixels. Draw a larger one.")
    return box


def scene_around(box: Box, width: int, height: int) -> tuple[Box, Box]:
    """Return the square of a picture in which to look at a box, and where the box lies in that.

    The square moves to stay inside the picture, and is cut off where it cannot.
    """
    wide, high = (box.right - box.left) * width, (box.bottom - box.top) * height
    side = max(math.sqrt(wide * high) / _SHARE_OF_SCENE, wide, high)
    across, down = min(side / width, 1), min(side / height, 1)
    left = min(max((box.left + box.right - across) / 2, 0), 1 - across)
    top = min(max((box.top + box.bottom - down) / 2, 0), 1 - down)
    inner = Box(
        *((box.left - left) / across, (box.top - top) / down),
        *((box.right - left) / across, (box.bottom - top) / down),
    )
    return Box(left, top, left + across, top + down), inner


def squared(image: "Image.Image", box: Box) -> tuple["Image.Image", Box]:
    """Return a scene padded to a square, and where a box in it then lies."""
    from PIL import Image

    side = max(image.size)
    left, top = (side - image.width) // 2, (side - image.height) // 2
    square = Image.new("RGB", (side, side), _PADDING)
    square.paste(image, (left, top))
    return square, Box(
        *((left + box.left * image.width) / side, (top + box.top * image.height) / side),
        *((left + box.right * image.width) / side, (top + box.bottom * image.height) / side),
    )
