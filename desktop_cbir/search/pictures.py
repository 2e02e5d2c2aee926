"""Examples that are not photos of the library: crops, and pictures from outside."""

import io
import math

import numpy as np

from desktop_cbir.base.arrays import Floats
from desktop_cbir.base.processes import cores
from desktop_cbir.base.text import readable
from desktop_cbir.descriptors.descriptor import Descriptor
from desktop_cbir.errors import InputError
from desktop_cbir.media import formats
from desktop_cbir.workspace import AnyPath, Workspace

Box = tuple[float, float, float, float]

_LARGEST_SIDE = 4096


def picture_from_file(workspace: Workspace, path: AnyPath, box: Box | None = None) -> bytes:
    """Return a JPEG for `Query.pictures`. `box` is left, top, right and bottom, as fractions."""
    left, top, right, bottom = (min(max(edge, 0.0), 1.0) for edge in box or (0, 0, 1, 1))
    if not (left < right and top < bottom):
        raise InputError("The rectangle holds no part of the picture.")
    file = str(workspace.absolute(path))
    try:
        return workspace.in_helper(_crop, (file, (left, top, right, bottom)))
    except InputError as error:
        raise InputError(f"Cannot search by {readable(file)}. {error}") from error


def picture_vector(workspace: Workspace, descriptor: Descriptor, jpeg: bytes) -> Floats:
    """Return a picture's vector. It is computed once for each descriptor, and kept."""
    cache = workspace.catalogue.cache
    kind, key = f"example {descriptor.key}", formats.content_key(jpeg)
    if (stored := cache.items(kind, [key]).get(key)) is None:
        stored = workspace.in_helper(_describe, (descriptor, jpeg)).astype("<f4").tobytes()
        cache.add_items(kind, {key: stored})
    return np.frombuffer(stored, "<f4")


def _crop(job: tuple[str, Box]) -> bytes:
    # Imported here so that only the helper process loads the decoders.
    from desktop_cbir.media import decode

    path, (left, top, right, bottom) = job
    side = decode.INDEX_SIDE / min(right - left, bottom - top)
    image = decode.decode(path, round(min(side, _LARGEST_SIDE))).image
    width, height = image.size
    corner = math.floor(left * width), math.floor(top * height)
    part = image.crop((*corner, math.ceil(right * width), math.ceil(bottom * height)))
    part.thumbnail((8 * decode.INDEX_SIDE, 8 * decode.INDEX_SIDE))
    buffer = io.BytesIO()
    part.save(buffer, "JPEG", quality=97, subsampling=0)
    return buffer.getvalue()


def _describe(job: tuple[Descriptor, bytes]) -> Floats:
    from desktop_cbir.media import decode

    descriptor, jpeg = job
    try:
        image = decode.from_thumbnail(jpeg)
    except OSError as error:
        raise InputError("The example picture is damaged.") from error
    return descriptor.describe(image, cores())
