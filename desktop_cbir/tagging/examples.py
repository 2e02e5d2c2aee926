"""From the user's labels to the examples that a tagger learns from."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np
from scipy import sparse

from desktop_cbir.base.arrays import NO_ROWS, Ints
from desktop_cbir.base.tasks import Task
from desktop_cbir.base.text import ancestors
from desktop_cbir.catalogue.labels import ACCEPTED, Evidence, is_tag
from desktop_cbir.tagging.vectors import TaggerVectors

NOTHING = Evidence(NO_ROWS, NO_ROWS)
_WELL_FOUNDED = 10
_PHOTOS_AT_ONCE = 4000


def with_levels(evidence: Mapping[str, Evidence]) -> dict[str, Evidence]:
    """Add what the hierarchy implies: a photo of "Birds|Heron" is also one of "Birds"."""
    below = defaultdict(list)
    for tag, known in evidence.items():
        for level in ancestors(tag) if len(known.having) else ():
            below[level].append(known)
    whole = {
        tag: Evidence(np.sort(e.having), np.sort(e.denied), e.vouched)
        for tag, e in evidence.items()
    }
    for level, lower in below.items():
        own = evidence.get(level, NOTHING)
        having = np.unique(np.concatenate([each.having for each in (own, *lower)]))
        vouched = np.concatenate([each.vouched for each in (own, *lower)])
        whole[level] = Evidence(having, np.setdiff1d(own.denied, having), vouched)
    return dict(sorted(whole.items()))


def table(vectors: TaggerVectors, photos: Sequence[Ints]) -> sparse.csr_array:
    """Return (rows of `vectors`, tags), with a 1 where a tag's list of `photos` has the row's."""
    rows = vectors.rows(np.concatenate([NO_ROWS, *photos]))
    columns = np.repeat(np.arange(len(photos)), [len(ids) for ids in photos])
    cells = rows[rows >= 0], columns[rows >= 0]
    return sparse.csr_array(
        (np.ones(len(cells[0]), np.float32), cells), (len(vectors), len(photos))
    )


def half_reviewed(vectors: TaggerVectors, photos: Ints, task: Task) -> Ints:
    """Return the photos whose only tags came from reviewing a few tags across the library.

    Accepting "sky" on a thousand photos does not say that they lack water. Such a photo teaches
    only its own tags, until it has as many as the user usually gives, or is needed as an example.
    """
    usual, founded, accepted = [], defaultdict[str, int](int), {}
    for start in range(0, len(photos), _PHOTOS_AT_ONCE):
        task.check()
        some = photos[start : start + _PHOTOS_AT_ONCE]
        for photo, states in vectors.catalogue.labels.states(some).items():
            tags = [tag for tag, state in states.items() if is_tag(state)]
            if all(states[tag] == ACCEPTED for tag in tags):
                accepted[photo] = tags
                continue
            usual.append(len(tags))
            for tag in tags:
                founded[tag] += 1
    enough = float(np.median(usual)) if usual else 0

    def is_thin(tags: list[str]) -> bool:
        return len(tags) < enough and all(founded[tag] >= _WELL_FOUNDED for tag in tags)

    return np.array([p for p, tags in accepted.items() if is_thin(tags)], int)
