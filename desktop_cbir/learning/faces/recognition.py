"""How much a face is like a person, who it probably is, and which face some photos share."""

import numpy as np

from desktop_cbir.base.arrays import NO_ROWS, Floats, Ints, unit
from desktop_cbir.base.threads import in_chunks

_NEAREST, _MOST_EXAMPLES, _CHUNK = 3, 100, 4096
# A person is as likely as a stranger this far above the recogniser's threshold for two faces.
# The log-odds rise with this slope. Both were read off logistic fits on `people` and `poses`.
_MARGIN, _SLOPE = 0.07, 25


def likeness(faces: Floats, examples: Floats) -> Floats:
    """Return each face's cosine to its nearest example, or to the mean of the few nearest.

    The highest counts. So each new example widens the person, towards a profile or another age.
    """
    examples = _varied(examples)

    def of_chunk(some: Floats) -> Floats:
        cosines, rows = some @ examples.T, np.arange(len(some))
        total, highest = np.zeros_like(some), np.full(len(some), -1, np.float32)
        for _ in range(min(_NEAREST, len(examples))):
            total += examples[nearest := cosines.argmax(1)]
            cosines[rows, nearest] = -2
            highest = np.maximum(highest, np.einsum("ij,ij->i", some, unit(total)))
        return highest

    return in_chunks(of_chunk, faces, _CHUNK)


def against_strangers(likenesses: Floats, same_person_above: float) -> Floats:
    """Return the log-odds that faces are a person's, rather than an unknown stranger's."""
    return np.asarray(_SLOPE * (likenesses.astype(float) - same_person_above - _MARGIN))


def compete(logits: Floats, against: Floats, starts: Ints) -> Floats:
    """Return the log-odds of (faces, people) once they compete: a face is only one person's.

    `logits` are against strangers, and `against` are those of the faces that each person is not.
    Each photo's faces begin at one of `starts`. A person is at most one of them.
    """

    def shared_out(odds: Floats) -> Floats:
        return np.asarray(np.log(odds / (1 + odds.sum(1, keepdims=True) - odds + np.exp(against))))

    first = shared_out(odds := np.exp(logits))
    best = np.repeat(np.maximum.reduceat(first, starts), np.diff(starts, append=len(first)), 0)
    return shared_out(np.where((best > 0) & (first < best), 1e-15, odds))


def shared_face(faces: Floats, starts: Ints, same_person_above: float) -> Ints:
    """Return the faces of the person whom most of some photos show, at most one from each.

    Each photo's faces begin at one of `starts`. A lone photo says nothing, unless it has one face.
    """
    if len(starts) == 1:
        return starts if len(faces) == 1 else NO_ROWS
    support = np.maximum.reduceat(faces @ faces.T, starts, axis=1).sum(1)
    found = np.array([support.argmax()])
    for _ in range(2):
        found = likeliest(likeness(faces, faces[found]), starts, same_person_above)
    return found if len(found) > 1 else NO_ROWS


def likeliest(values: Floats, starts: Ints, least: float) -> Ints:
    """Return the face with the highest value in each photo, where that is above `least`."""
    photos = np.searchsorted(starts, np.arange(len(values)), "right")
    best = np.lexsort((-values, photos))[starts]
    return np.asarray(best[values[best] > least])


def _varied(examples: Floats) -> Floats:
    """Return a limited number of examples, each as unlike the earlier ones as can be."""
    if len(examples) <= _MOST_EXAMPLES:
        return examples
    chosen, nearest = [0], examples @ examples[0]
    while len(chosen) < _MOST_EXAMPLES:
        chosen.append(int(nearest.argmin()))
        nearest = np.maximum(nearest, examples @ examples[chosen[-1]])
    return examples[chosen]
