"""A large library, of which a round reads only the photos that could come near the top."""

import numpy as np

from desktop_cbir.base.arrays import Bools, Floats, Ints, best
from desktop_cbir.learning.feedback.marks import Marks
from desktop_cbir.learning.feedback.space import Space
from desktop_cbir.learning.feedback.witnessed import Witnessed
from desktop_cbir.learning.feedback.words import with_words

# The rows that get a closer look: this many, or one in so many if that is more.
_FEWEST_REFINED, _ROWS_FOR_A_REFINED = 6000, 80
# The same for those among them whose every part is read.
_FEWEST_EXACT, _ROWS_FOR_AN_EXACT = 1200, 160


class Sifted:
    """A `View` whose products are exact for the best unmarked rows, and estimates for the rest.

    The best of the `listed` rows, those that pass a filter, are found apart.
    """

    dense: Floats | None = None

    def __init__(self, view: Space | Witnessed, marks: Marks, listed: Bools | None) -> None:
        self._view, self._marks = view, marks
        self._marked = np.flatnonzero(~marks.unmarked)
        self._listed = None if listed is None else np.flatnonzero(listed & marks.unmarked)

    def __len__(self) -> int:
        return len(self._view)

    def take(self, rows: Ints) -> Floats:
        """Return rows as unit vectors."""
        return self._view.take(rows)

    def whiten(self, vectors: Floats) -> Floats:
        """Return vectors with the library's commonest ways of varying played down."""
        return self._view.whiten(vectors)

    def project(self, direction: Floats) -> Floats:
        """Return every row's dot product with one direction."""
        products = self._view.estimate(direction)
        promise = with_words(products, self._marks).copy()
        promise[self._marked] = -np.inf
        count = max(_FEWEST_REFINED, len(self) // _ROWS_FOR_A_REFINED)
        groups = [_about_the_best(promise, count)]
        if self._listed is not None:
            groups.append(self._listed[_about_the_best(promise[self._listed], count)])
        exact = [self._marks.rows[self._marks.rows >= 0]]
        exact_count = max(_FEWEST_EXACT, len(self) // _ROWS_FOR_AN_EXACT)
        for rows in groups:
            refined = self._view.refine(direction, rows)
            promise[rows] += refined - products[rows]
            products[rows] = refined
            exact.append(rows[best(promise[rows], exact_count)])
        rows = np.unique(np.concatenate(exact))
        products[rows] = self._view.project(direction, rows)
        return products


def _about_the_best(scores: Floats, count: int) -> Ints:
    """Return the places of about `count` of the highest scores, in order of place."""
    if len(scores) <= count:
        return np.arange(len(scores))
    step = max(1, count // 500)
    least = np.partition(scores[::step], -(count // step))[-(count // step)]
    found = np.flatnonzero(scores >= least)
    return found if len(found) < 2 * count else np.sort(found[best(scores[found], count)])
