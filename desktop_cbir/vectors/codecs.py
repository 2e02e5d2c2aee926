"""How vectors are stored."""

from desktop_cbir.base.arrays import Floats
from desktop_cbir.base.parts import PartLocations
from desktop_cbir.learning.feedback import packed_parts, space
from desktop_cbir.learning.feedback.space import Packed as Packed


def pack(vectors: Floats, locations: PartLocations | None = None) -> Packed:
    """Return (k, d) vectors as the rows that are stored. Parts bring their locations."""
    return space.pack(vectors) if locations is None else packed_parts.pack(vectors, locations)
