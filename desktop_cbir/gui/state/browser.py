"""Which photos the grid lists, and in what order: the filter, the search and the duplicates."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from PySide6.QtCore import QObject, Signal

from desktop_cbir.arrays import NO_ROWS, Ints, locate
from desktop_cbir.gui.state.finder import Finder
from desktop_cbir.gui.state.folder import OpenFolder
from desktop_cbir.records import Filter, Remaining
from desktop_cbir.search import Round
from desktop_cbir.stacks import Duplicates, fold_stacks
from desktop_cbir.tasks import Task
from desktop_cbir.workspace import Workspace

QUESTIONS = 10
_FIRST_SCREEN = 300


@dataclass(frozen=True)
class Arrangement:
    """`sort` is "relevance", "name" or "date". `copies` is "show", "collapse" or "only"."""

    where: Filter = field(default_factory=Filter)
    sort: str = "relevance"
    copies: str = "show"
    duplicates: Duplicates | None = None


@dataclass(frozen=True)
class Listing:
    """The photos on show. In a search the first `cut` match; `ranks` are places in the results."""

    ids: Ints = field(default_factory=lambda: NO_ROWS)
    cut: int | None = None
    ranks: Ints = field(default_factory=lambda: NO_ROWS)
    matches: Ints = field(default_factory=lambda: NO_ROWS)
    questions: Ints = field(default_factory=lambda: NO_ROWS)
    remaining: Remaining | None = None
    new_matches: int = 0
    from_top: bool = False


def arrange(
    workspace: Workspace, how: Arrangement, result: Round | None, cut: int | None
) -> Listing:
    """Return the listing of a folder or, with a `result`, of a search in it."""
    sort = "name" if how.sort == "relevance" else how.sort
    allowed = workspace.catalogue.photos.ids(workspace.root, how.where, sort)
    if result is None:
        return Listing(allowed[_shown(workspace, how, allowed)])
    ranked = result.results()[0]
    cut = result.match_count if cut is None else cut
    new = int((ranked[:cut] > result.query.seen_up_to).sum()) if result.query.seen_up_to else 0
    ranks = np.flatnonzero(np.isin(ranked, allowed))
    matches = ranked[ranks[ranks < cut]]
    ranks = ranks[_shown(workspace, how, ranked[ranks])]
    leading, rest = ranks[ranks < cut], ranks[ranks >= cut]
    if how.sort != "relevance":
        leading = leading[np.argsort(locate(ranked[leading], allowed))]
    ranks = np.concatenate([leading, rest])
    questions = result.questions(QUESTIONS)
    return Listing(ranked[ranks], len(leading), ranks, matches, questions, result.remaining, new)


def _shown(workspace: Workspace, how: Arrangement, ids: Ints) -> Ints:
    """Return the places among `ids` of the photos to show, in the order to show them."""
    stand_ins = fold_stacks(workspace, ids)
    places = np.flatnonzero(stand_ins == ids)
    if how.copies == "show" or how.duplicates is None:
        return places
    _, first, group, sizes = np.unique(
        how.duplicates.groups(ids[places]),
        return_index=True,
        return_inverse=True,
        return_counts=True,
    )
    if how.copies == "collapse":
        return places[np.sort(first)]
    together = np.argsort(first[group], kind="stable")
    return places[together[sizes[group[together]] > 1]]


class Browser(QObject):
    """Keeps `listing` up to date, off the window's thread."""

    changed = Signal()

    def __init__(self, folder: OpenFolder, finder: Finder) -> None:
        super().__init__(folder)
        self._folder, self._finder = folder, finder
        self.how = Arrangement()
        self.listing = Listing()
        self.loaded = False
        self._cut: int | None = None
        self._from_top = False
        finder.round_changed.connect(self._refresh_from_top)
        finder.query_changed.connect(self._follow_line)
        folder.photos_changed.connect(self._follow_photos)
        folder.tags_changed.connect(self._follow_tags)

    def open(self) -> None:
        """Show one screenful first: it takes the same time however large the folder is."""
        workspace = self._folder.workspace
        self._folder.clerk.submit(
            lambda _: Listing(workspace.catalogue.photos.ids(workspace.root, limit=_FIRST_SCREEN)),
            self._show,
        )

    def narrow(self, **conditions: Any) -> None:
        """Change some of the filter's conditions."""
        where = replace(self.how.where, **conditions)
        if where != self.how.where:
            self.how = replace(self.how, where=where)
            self._finder.adjust(where=None if where == Filter() else where)
            if self._finder.query.cut is not None:  # It counted results that are no longer listed.
                self._finder.move_line(None)
            self._refresh_from_top()

    def sort_by(self, sort: str) -> None:
        """Order the folder, or the matches of a search."""
        self.how = replace(self.how, sort=sort)
        self._refresh_from_top()

    def treat_copies(self, copies: str) -> None:
        """Show all duplicates, collapse them, or list nothing else."""
        self.how = replace(self.how, copies=copies)
        self._find_duplicates()
        self._refresh_from_top()

    def end_matches_at(self, place: int) -> None:
        """Put the line before the photo at this place in the listing."""
        self._finder.move_line(int(self.listing.ranks[:place].max(initial=-1)) + 1)

    def matches(self) -> Ints:
        """Return every matching file, honouring the marks made since the last round."""
        query, matches = self._finder.query, self.listing.matches
        confirmed = np.setdiff1d(np.array([*query.relevant, *query.examples], np.int64), matches)
        confirmed = confirmed[np.isin(confirmed, self.listing.ids)]
        return np.concatenate([confirmed, matches[~np.isin(matches, list(query.irrelevant))]])

    def refresh(self) -> None:
        """List the photos again."""
        how, result, workspace = self.how, self._finder.round, self._folder.workspace
        cut = self._cut = self._finder.query.cut
        self._folder.clerk.submit(
            lambda _: arrange(workspace, how, result, cut), self._show, "listing"
        )

    def _refresh_from_top(self) -> None:
        self._from_top = True
        self.refresh()

    def _show(self, listing: Listing) -> None:
        self.listing = replace(listing, from_top=self._from_top)
        self._from_top, self.loaded = False, True
        self.changed.emit()

    def _follow_line(self) -> None:
        if self._finder.query.cut != self._cut and not self._finder.searching:
            self.refresh()

    def _follow_photos(self) -> None:
        if not self._folder.learner.is_busy("duplicates"):
            self._find_duplicates()
        self.refresh()

    def _follow_tags(self) -> None:
        if self.how.where.tags or self.how.where.untagged:
            self.refresh()

    def _find_duplicates(self) -> None:
        def find(task: Task) -> Duplicates:
            return Duplicates(self._folder.workspace, task)

        def use(duplicates: Duplicates) -> None:
            self.how = replace(self.how, duplicates=duplicates)
            self.refresh()

        if self.how.copies != "show":
            self._folder.learner.submit(find, use, "duplicates", priority=1)
