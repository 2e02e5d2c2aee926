"""The filter and the order that the user chose, and the listing that follows from them."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from PySide6.QtCore import QObject, Signal

from desktop_cbir.base.arrays import Floats, Ints
from desktop_cbir.base.tasks import Task
from desktop_cbir.gui.state.finder import Finder
from desktop_cbir.gui.state.folder import OpenFolder, Urgency
from desktop_cbir.gui.state.pictures import Pictures
from desktop_cbir.library.duplicates import Duplicates
from desktop_cbir.library.listing import QUESTIONS, Arrangement, Listing, arrange, months_of
from desktop_cbir.records import Filter

_FIRST_SCREEN = 300


class BrowserState(QObject):
    """Keeps `listing` up to date, off the window's thread."""

    changed = Signal()
    narrowed = Signal()

    def __init__(self, folder: OpenFolder, finder: Finder, pictures: Pictures) -> None:
        super().__init__(folder)
        self._folder, self._finder, self._pictures = folder, finder, pictures
        self.how = Arrangement(sort=folder.preferences["browsing_order"])
        self.listing = Listing()
        self.loaded = False
        self._cut: int | None = None
        self._from_top = False
        self.room: Callable[[], tuple[int, int]] = lambda: (0, QUESTIONS)
        finder.round_changed.connect(self._refresh_from_top)
        finder.round_refreshed.connect(self.refresh)
        finder.query_changed.connect(self._follow_line)
        finder.filter_opened.connect(self._take_filter)
        folder.photos_changed.connect(self._follow_photos)
        folder.tags_changed.connect(self._follow_tags)
        folder.searches_changed.connect(self._follow_journal)

    def open(self) -> None:
        """Show one screenful first, which is quick however large the folder is."""
        browser, how = self._folder.library.browser, self.how

        def work(_: Task) -> tuple[Listing, Floats]:
            ids, divided = months_of(browser, how.where, how.sort, _FIRST_SCREEN)
            return Listing(ids, months=divided(ids)), browser.shapes(ids)

        self._folder.editor.submit(work, self._show)

    def narrow(self, **conditions: Any) -> None:
        """Change some of the filter's conditions."""
        where = replace(self.how.where, **conditions)
        if where != self.how.where:
            self.how = replace(self.how, where=where)
            self._finder.narrow(None if where == Filter() else where)
            if self._finder.query.cut is not None:  # It counted results that are no longer listed.
                self._finder.search.move_line(None)
            self.narrowed.emit()
            self._refresh_from_top()

    def sort_by(self, sort: str) -> None:
        """Order the folder, or the matches of a search. Each keeps its own order."""
        self._folder.preferences[self._order_name] = sort
        self._refresh_from_top()

    def treat_copies(self, copies: str) -> None:
        """Show all duplicates, collapse them, or list nothing else."""
        if copies != self.how.copies:
            self.how = replace(self.how, copies=copies)
            self.narrowed.emit()
            self._find_duplicates()
            self._refresh_from_top()

    def end_matches_at(self, place: int) -> None:
        """Put the line before the photo at this place in the listing."""
        if self.how.sort == "relevance":
            self._finder.search.move_line(int(self.listing.ranks[:place].max(initial=-1)) + 1)
        else:
            self._folder.noticed.emit("Order the photos by relevance to move the line.")

    def matches(self) -> Ints:
        """Return the photos above the line, honouring the marks made since the last round."""
        return self.listing.matches(self._finder.query)

    def refresh(self) -> None:
        """List the photos again."""
        self.how = replace(self.how, sort=self._folder.preferences[self._order_name])
        result, query, (first_rows, questions) = self._finder.round, self._finder.query, self.room()
        how = replace(self.how, first_rows=first_rows, questions=questions)
        library, self._cut = self._folder.library, query.cut

        def work(_: Task) -> tuple[Listing, Floats]:
            return arrange(library, how, result, query), library.browser.shapes()

        self._folder.editor.submit(work, self._show, "listing")

    @property
    def _order_name(self) -> str:
        result = self._finder.round
        return "search_order" if result and not result.is_exact else "browsing_order"

    def _take_filter(self, where: Filter) -> None:
        self.how = replace(self.how, where=where)
        self.narrowed.emit()

    def _refresh_from_top(self) -> None:
        self._from_top = True
        self.refresh()

    def _show(self, found: tuple[Listing, Floats]) -> None:
        self.listing = replace(found[0], from_top=self._from_top)
        self._pictures.use_shapes(found[1])
        self._from_top, self.loaded = False, True
        self.changed.emit()

    def _follow_line(self) -> None:
        if self._finder.query.cut != self._cut and not self._finder.is_ranking:
            self.refresh()

    def _follow_photos(self) -> None:
        if not self._folder.learner.is_busy("duplicates"):
            self._find_duplicates()
        self.refresh()

    def _follow_journal(self) -> None:
        if self.how.copies != "show":  # The user may have said that some are not duplicates.
            self.refresh()

    def _follow_tags(self) -> None:
        where, result = self.how.where, self._finder.round
        if (
            where.tags
            or where.untagged
            or where.rating
            or where.person
            or (result and result.is_exact)
        ):
            self._finder.rank_again()
            self.refresh()

    def _find_duplicates(self) -> None:
        def find(task: Task) -> Duplicates:
            return self._folder.library.browser.duplicates(task)

        def use(duplicates: Duplicates) -> None:
            self.how = replace(self.how, duplicates=duplicates)
            self.refresh()

        if self.how.copies != "show":
            self._folder.learner.submit(find, use, "duplicates", Urgency.DUPLICATES)
