"""Untagged photos that can safely stand for "none of these tags"."""

import numpy as np

from desktop_cbir.base.arrays import NO_ROWS, Floats, Ints

_MOST = 500
_ALIKE = 0.55
_FAIR_COVER, _RAREST = 0.8, 0.01
_MANY_TAGS, _MANY_PHOTOS = 10, 100
_UNTAGGED_FOR_EACH = 10


def nearness(vectors: Floats, tagged: Floats, skip: int = 0) -> Floats:
    """Return each unit row's cosine to its nearest tagged photo, passing over `skip` of them."""
    return np.partition(vectors @ tagged.T, -1 - skip, axis=1)[:, -1 - skip]


def cover(tagged: Floats, near: Floats) -> float:
    """Return the share of photos, of this nearness, that seem to be of the tagged kinds.

    Half of such photos would be as near to a tagged one as the tagged ones usually are.
    """
    usual = _ALIKE
    if len(tagged) > 2:
        apart = nearness(tagged[:: len(tagged) // _MOST + 1], tagged, skip=1)
        usual = min(usual, float(np.median(apart)))
    return float(np.clip(2 * np.mean(near >= usual), _RAREST, 1))


def presumed_negatives(
    tagged: Floats, untagged: Floats, tags: int, tagged_per_untagged: float
) -> Ints:
    """Return rows of `untagged`, a sample of the library, to learn from as having no tag.

    An untagged photo is no evidence, but somebody who has tagged only herons has shown nothing
    that a heron is not. These are as many as make herons about as rare as they are in the library,
    and leave out the photos most like them. A fair sample of the library needs none.
    """
    if len(tagged) == 0 or len(untagged) == 0:
        return NO_ROWS
    covered = cover(tagged, near := nearness(untagged, tagged))
    if covered > _FAIR_COVER and (tags >= _MANY_TAGS or len(tagged) >= _MANY_PHOTOS):
        return NO_ROWS
    # A weak descriptor finds everything alike, so a few examples cannot claim much of a library.
    share = min(covered, max(_RAREST, _UNTAGGED_FOR_EACH * tagged_per_untagged))
    far = np.flatnonzero(near < np.quantile(near, 1 - np.sqrt(share * covered)))
    return far[: min(_MOST, int(len(tagged) * (1 - share) / share))]
