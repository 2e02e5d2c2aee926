"""Which photos fit what the search box says of their facts, tags and writing."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import reduce

import numpy as np

from desktop_cbir.base.arrays import NO_ROWS, Floats, Ints
from desktop_cbir.base.text import plain_words
from desktop_cbir.catalogue import Catalogue
from desktop_cbir.catalogue.scopes import Scope
from desktop_cbir.records import Filter
from desktop_cbir.search.phrasebook import FILLERS
from desktop_cbir.search.wording import Wording

_MOST_WORDS_SOUGHT = 12
# With no model to judge the picture, a photo matches by this share of the words in its writing.
_ENOUGH_WITHOUT_A_MODEL = 0.5


@dataclass(frozen=True, eq=False)
class Fit:
    """`allowed` are the photos that can match, or None if all can.

    The `written` ones have some of the words in their writing, title or caption: `shares` of them.
    """

    allowed: Ints | None = None
    written: Ints = field(default_factory=lambda: NO_ROWS)
    shares: Floats = field(default_factory=lambda: np.empty(0))

    def saying(self, has_model: bool) -> Ints:
        """Return the photos that have the most of the words, if that is a large enough share."""
        least = 1 if has_model else _ENOUGH_WITHOUT_A_MODEL
        return np.compress(self.shares >= self.shares.max(initial=least), self.written)


def fit(catalogue: Catalogue, scope: Scope, wording: Wording) -> Fit:
    """A photo must meet every condition, but only one of several dates."""

    def passing(filters: Sequence[Filter]) -> Ints:
        return np.concatenate([NO_ROWS, *(catalogue.photos.ids(scope, each) for each in filters)])

    restricting = [term for term in wording.terms if term.chip.restricts]
    groups = [term.filters for term in restricting if term.chip.kind != "date"]
    if dates := [each for t in restricting if t.chip.kind == "date" for each in t.filters]:
        groups.append(tuple(dates))
    allowed = reduce(_common, map(passing, groups)) if groups else None
    words = [word for word in wording.words.split() if plain_words(word) not in {"", *FILLERS}]
    words = list(dict.fromkeys(words))[:_MOST_WORDS_SOUGHT]
    written = passing([Filter(text=word) for word in words])
    ids, counts = np.unique(
        written if allowed is None else _common(written, allowed), return_counts=True
    )
    return Fit(allowed, ids, counts / max(len(words), 1))


def _common(some: Ints, others: Ints) -> Ints:
    return some[np.isin(some, others)]
