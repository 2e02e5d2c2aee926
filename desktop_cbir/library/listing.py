"""Which photos the grid lists, and in what order: the filter, the search and the duplicates."""

import calendar
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from desktop_cbir.base.arrays import NO_ROWS, Ints, locate
from desktop_cbir.catalogue.query import Query
from desktop_cbir.library.browser import Browser
from desktop_cbir.library.descriptors import Coverage
from desktop_cbir.library.duplicates import Duplicates
from desktop_cbir.records import Filter, Remaining
from desktop_cbir.search.rounds import Round

QUESTIONS = 10
_MOST_DOUBTED = 2
# More marks would change little once this few photos, for each match, are expected to be misplaced.
_SETTLED = 0.1


@dataclass(frozen=True)
class Arrangement:
    """`sort` is "relevance" or one of `SORTS`. `copies` is "show", "collapse" or "only".

    The `first_rows` photos after the relevant ones are in plain sight, and so many
    `questions` fit above them.
    """

    where: Filter = field(default_factory=Filter)
    sort: str = "relevance"
    copies: str = "show"
    duplicates: Duplicates | None = None
    first_rows: int = 0
    questions: int = QUESTIONS


class Month(NamedTuple):
    """A run of photos in a listing: the place of its first, and how many they are."""

    first: int
    photos: int
    year: int
    month: int

    @property
    def name(self) -> str:
        """Return its heading."""
        return f"{calendar.month_name[self.month]} {self.year}"


def months_of(
    browser: Browser, where: Filter | None, sort: str, limit: int = -1
) -> tuple[Ints, Callable[[Ints], list[Month]]]:
    """Return the photos that pass a filter, in order, and what divides any of them into months."""
    if sort not in ("date", "oldest"):
        return browser.shown_of(browser.files(where, limit=limit), where), lambda _: []
    files, months = browser.by_month(where, sort, limit)

    def divided(photos: Ints) -> list[Month]:
        own = months[np.isin(files, photos)]
        firsts = np.flatnonzero(np.diff(own, prepend=-1))
        runs = firsts, np.diff(firsts, append=len(own)), own[firsts] // 100, own[firsts] % 100
        return list(map(Month._make, np.transpose(runs).tolist()))

    return browser.shown_of(files, where), divided


@dataclass(frozen=True)
class Listing:
    """The photos on show. In a search the first `cut` match; `ranks` are places in the results.

    `collapsed` pairs each matching duplicate that is hidden with the photo shown in its place.
    The `questions` are out of sight in the list, unlike those `asked_in_place`. `doubted` marks
    are asked about again. Matches that facts alone decide make it `is_exact`.
    """

    ids: Ints = field(default_factory=lambda: NO_ROWS)
    cut: int | None = None
    ranks: Ints = field(default_factory=lambda: NO_ROWS)
    collapsed: tuple[Ints, Ints] = (NO_ROWS, NO_ROWS)
    questions: Ints = field(default_factory=lambda: NO_ROWS)
    asked_in_place: Ints = field(default_factory=lambda: NO_ROWS)
    doubted: Ints = field(default_factory=lambda: NO_ROWS)
    is_settled: bool = False
    is_exact: bool = False
    remaining: Remaining | None = None
    coverage: Coverage = field(default_factory=Coverage)
    new_matches: int = 0
    from_top: bool = False
    months: list[Month] = field(default_factory=list)

    def matches(self, query: Query) -> Ints:
        """Return the photos above the line and their hidden duplicates, as the marks now stand."""
        leading, rest = np.split(self.ids, [self.cut or 0])
        shown = np.concatenate([leading, rest[np.isin(rest, [*query.relevant, *query.examples])]])
        shown = shown[~np.isin(shown, list(query.irrelevant))]
        hidden = self.collapsed[0][np.isin(self.collapsed[1], shown)]
        return np.concatenate([shown, hidden[~np.isin(hidden, list(query.irrelevant))]])


def arrange(browser: Browser, how: Arrangement, result: Round | None, query: Query) -> Listing:
    """Return the listing of a folder or, with a `result`, of a search in it.

    `query` is that search as it stands now: its line may have moved since the round.
    """
    allowed, divided = months_of(browser, how.where, how.sort)
    if result is None:
        ids = allowed[_among_duplicates(how, allowed)[0]]
        return Listing(ids, months=divided(ids) if how.copies != "only" else [])
    ranked = result.results()[0]
    cut = result.match_count(query.cut)
    ranks = np.flatnonzero(np.isin(ranked, allowed))
    places, stand_ins = _among_duplicates(how, ids := ranked[ranks])
    hidden = (stand_ins != ids) & (ranks < cut)
    ranks = ranks[places]
    leading, rest = ranks[ranks < cut], ranks[ranks >= cut]
    if how.sort != "relevance":
        leading = leading[np.argsort(locate(ranked[leading], allowed))]
    ranks, seen = np.concatenate([leading, rest]), query.seen_up_to
    in_sight = ranked[ranks[: len(result.judged.relevant) + how.first_rows]]
    in_sight = in_sight[~np.isin(in_sight, result.judged.irrelevant)]  # They come last of all.
    asked, further = (
        some[np.isin(some, allowed)]
        for some in (result.questions(2 * QUESTIONS), result.questions(2 * QUESTIONS, in_sight))
    )
    settled = np.concatenate([result.sure, result.barred])
    asked, further = (some[~np.isin(some, settled)] for some in (asked, further))
    in_place = asked[:QUESTIONS][np.isin(asked[:QUESTIONS], in_sight)]
    further = further[: max(QUESTIONS - len(in_place), QUESTIONS // 2)]
    doubted = np.array(
        [p for p in result.doubted_marks() if _is_newly_doubted(result, p)], np.int64
    )
    doubted = doubted[np.isin(doubted, allowed)][:_MOST_DOUBTED]
    left = result.remaining(cut)
    misplaced = (1 - result.chances(ranked[:cut])).sum() + (left.expected if left else np.inf)
    return Listing(
        *(ranked[ranks], len(leading), ranks, (ids[hidden], stand_ins[hidden])),
        questions=np.concatenate([doubted[~np.isin(doubted, in_sight)], further])[: how.questions],
        asked_in_place=in_place,
        doubted=doubted,
        is_settled=bool(result.query.marks and misplaced < _SETTLED * cut),
        is_exact=not (result.candidates.any() or query.marks),
        months=divided(ranked[leading]),
        remaining=left,
        coverage=browser.covered_by(result.snapshot),
        new_matches=int((ranked[leading] > seen).sum()) if seen else 0,
    )


def _is_newly_doubted(result: Round, photo: int) -> bool:
    """A mark that has stood for two rounds has been asked about, and is the user's last word."""
    return result.query.marks[photo].round >= result.query.round - 1


def _among_duplicates(how: Arrangement, ids: Ints) -> tuple[Ints, Ints]:
    """Return the places of the photos to show, in order, and who stands in for each photo."""
    if how.copies == "show" or how.duplicates is None:
        return np.arange(len(ids)), ids
    _, first, group, sizes = np.unique(
        how.duplicates.groups(ids), return_index=True, return_inverse=True, return_counts=True
    )
    if how.copies == "collapse":
        return np.sort(first), ids[first[group]]
    together = np.argsort(first[group], kind="stable")
    return together[sizes[group[together]] > 1], ids
