"""Which photos the grid lists, and in what order: the filter, the search and the duplicates."""

import calendar
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from desktop_cbir.base.arrays import NO_ROWS, Ints, locate, without
from desktop_cbir.library.browser import Browser
from desktop_cbir.library.duplicates import Duplicates
from desktop_cbir.library.library import Library
from desktop_cbir.query import Query
from desktop_cbir.records import Filter, Remaining
from desktop_cbir.search.rounds import Round

QUESTIONS = 10
_MOST_DOUBTED = 2
_FEW_IN_A_MONTH = 4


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
        return f"{calendar.month_name[self.month]} {self.year}" if self.year else "Not read yet"


def months_of(
    browser: Browser, where: Filter | None, sort: str, limit: int = -1
) -> tuple[Ints, Callable[[Ints], list[Month]]]:
    """Return the photos that pass a filter, in order, and what divides any of them into months."""
    if sort not in ("date", "oldest"):
        return browser.stacks.shown(browser.files(where, limit=limit), where), lambda _: []
    files, months = browser.by_month(where, sort, limit)

    def divided(photos: Ints) -> list[Month]:
        own = months[np.isin(files, photos)]
        firsts = np.flatnonzero(np.diff(own, prepend=-1))
        runs = firsts, np.diff(firsts, append=len(own)), own[firsts] // 100, own[firsts] % 100
        return list(map(Month._make, np.transpose(runs).tolist()))

    return browser.stacks.shown(files, where), divided


@dataclass(frozen=True)
class Listing:
    """The photos on show, and in a search what the window says about them."""

    ids: Ints = field(default_factory=lambda: NO_ROWS)
    cut: int | None = None  # How many of them match, in a search.
    ranks: Ints = field(default_factory=lambda: NO_ROWS)  # Each one's rank in the results.
    collapsed: tuple[Ints, Ints] = (NO_ROWS, NO_ROWS)  # Hidden matches, and their shown duplicates.
    questions: Ints = field(default_factory=lambda: NO_ROWS)  # Those in the strip above the grid.
    asked_in_place: Ints = field(default_factory=lambda: NO_ROWS)  # Those in the grid's first rows.
    doubted: Ints = field(default_factory=lambda: NO_ROWS)  # The marks that are asked about again.
    is_done: bool = False  # No photo is left in doubt, so none is asked about.
    is_exact: bool = False  # Facts alone decide the matches, and no other photo is listed.
    is_filtered: bool = False
    is_ruled_out: bool = False  # The facts in the search leave no photo to rank.
    remaining: Remaining | None = None
    mistaken: Remaining | None = None
    notes: Sequence[str] = ()  # What the search could not take in.
    new_matches: int = 0
    learned: frozenset[int] = frozenset()  # The yeses that the round was trained on.
    from_top: bool = False
    months: list[Month] = field(default_factory=list)

    def matches(self, query: Query) -> Ints:
        """Return the photos above the line and their hidden duplicates, as the marks now stand."""
        leading, rest = np.split(self.ids, [self.cut or 0])
        shown = np.concatenate([leading, rest[np.isin(rest, [*query.relevant - self.learned])]])
        shown = shown[~np.isin(shown, list(query.irrelevant))]
        hidden = self.collapsed[0][np.isin(self.collapsed[1], shown)]
        return np.concatenate([shown, hidden[~np.isin(hidden, list(query.irrelevant))]])


def arrange(library: Library, how: Arrangement, result: Round | None, query: Query) -> Listing:
    """Return the listing of a folder or, with a `result`, of a search in it.

    `query` is that search as it stands now: its line may have moved since the round.
    """
    browser = library.browser
    allowed, divided = months_of(browser, how.where, how.sort)
    if result is None:
        ids = allowed[_among_duplicates(how, allowed)[0]]
        months = divided(ids) if how.copies != "only" else []
        # Headings would scatter the few photos of an album or a tag over many empty rows.
        is_scattered = how.where.tags and len(ids) < _FEW_IN_A_MONTH * len(months)
        return Listing(ids, months=[] if is_scattered else months)
    covers, ranked = browser.stacks.covers(allowed), result.results()[0]
    cut, seen = result.match_count(query.cut), query.seen_up_to
    listed = np.flatnonzero(np.isin(ranked[: cut if result.is_exact else None], covers))
    shown, stand_ins = _among_duplicates(how, ids := ranked[listed])
    hidden = (stand_ins != ids) & (listed < cut)
    leading, rest = listed[shown][listed[shown] < cut], listed[shown][listed[shown] >= cut]
    if how.sort != "relevance":
        leading = leading[np.argsort(locate(ranked[leading], covers))]
    ranks = np.concatenate([leading, rest])
    strip, in_place, doubted = _questions(result, ranked[ranks], covers, how)
    return Listing(
        ids=ranked[ranks],
        cut=len(leading),
        learned=result.query.relevant,
        ranks=ranks,
        collapsed=(ids[hidden], stand_ins[hidden]),
        questions=strip,
        asked_in_place=in_place,
        doubted=doubted,
        is_done=result.is_done,
        is_exact=result.is_exact,
        is_ruled_out=len(result.constraints.excluded) > 0
        and not result.constraints.undecided.any(),
        is_filtered=how.where != Filter(),
        months=divided(ranked[leading]),
        remaining=result.remaining(cut),
        mistaken=result.mistaken(cut),
        notes=library.searching.notes(result),
        new_matches=int((ranked[leading] > seen).sum()) if seen else 0,
    )


def _questions(
    result: Round, shown: Ints, listed: Ints, how: Arrangement
) -> tuple[Ints, Ints, Ints]:
    """Return the round's questions for the strip, those in sight anyway, and its doubts."""
    settled = result.constraints
    in_sight = without(shown[: len(settled.confirmed) + how.first_rows], settled.rejected)
    askable = 0 if result.is_done else int(settled.undecided.sum())
    asked = result.questions(min(QUESTIONS + len(in_sight), askable))
    asked = asked[np.isin(asked, listed)]
    in_place = asked[:QUESTIONS][np.isin(asked[:QUESTIONS], in_sight)]
    further = without(asked, in_sight)[: max(QUESTIONS - len(in_place), QUESTIONS // 2)]
    doubted = np.array(
        [p for p in result.doubted_marks() if _is_newly_doubted(result, p)], np.int64
    )
    doubted = doubted[np.isin(doubted, listed)][:_MOST_DOUBTED]
    return np.concatenate([without(doubted, in_sight), further])[: how.questions], in_place, doubted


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
