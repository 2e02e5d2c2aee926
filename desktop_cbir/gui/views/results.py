"""The middle of the window: this round's questions, and the photos."""

import os
from collections.abc import Callable
from typing import cast

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QListView, QSlider, QWidget

from desktop_cbir.base.text import counted, leaf, readable
from desktop_cbir.gui import facts
from desktop_cbir.gui.dialogs.prompts import ask_text
from desktop_cbir.gui.drawing.grid import PhotoGrid
from desktop_cbir.gui.drawing.layout import GAP
from desktop_cbir.gui.state.session import Session
from desktop_cbir.gui.views.filters import ActiveFilters
from desktop_cbir.gui.views.header import Header
from desktop_cbir.gui.views.photo_actions import PhotoActions
from desktop_cbir.gui.views.scrubber import Scrubber
from desktop_cbir.gui.views.zoom_switch import ZoomSwitch
from desktop_cbir.gui.widgets import ShortLabel, choice, column, label, panel, row, tag_edit
from desktop_cbir.library.browser import PhotoRow
from desktop_cbir.library.listing import QUESTIONS, Listing, Month
from desktop_cbir.records import Filter
from desktop_cbir.search.parsing.parser import ParsedText

SORTS = {"relevance": "By relevance", "date": "Newest first", "oldest": "Oldest first"}
SORTS |= {"name": "By name"}
CAPTIONS: dict[str, Callable[[PhotoRow], str]] = {
    "File Name": lambda photo: readable(os.path.basename(photo.path)),
    "Date": lambda photo: facts.when(photo).partition(",")[0],
    "Title": lambda photo: facts.shortened(photo.facts.title or photo.facts.caption or ""),
    "Place": lambda photo: leaf(photo.facts.place or ""),
}
_FIRST_ROWS, _FEWEST_QUESTIONS = 3, 4
_QUESTION_WIDTH, _STRIP_HEIGHT = 130, 130


def _advice(listing: Listing) -> str:
    if len(listing.doubted):
        return "A mark with “Sure?” disagrees with your others. Please look at it again."
    if not len(listing.questions):
        return "Point at those with a ? to say Yes or No, then press Next round."
    others = " and any with a ? below" * bool(len(listing.asked_in_place))
    return f"Point at these{others} to say Yes or No, then press Next round."


def _subject(parsed: ParsedText) -> str:
    """Return the likeliest tag for a search's matches."""
    wanted = (term for term in parsed.terms if term.is_learned and not term.is_negated)
    return " ".join(term.words or term.tags[0] for term in wanted)


class Results(QWidget):
    """Shows the browser's listing."""

    def __init__(self, session: Session, actions: PhotoActions) -> None:
        super().__init__()
        self._session, finder = session, session.finder
        self._guesses: dict[int, bool] = {}
        self._show_guesses, self._first_scroll = False, 0
        self.questions = PhotoGrid(session.pictures, "Questions", strip=_STRIP_HEIGHT)
        self.grid = PhotoGrid(session.pictures, "Photos")
        for grid in self.questions, self.grid:
            grid.mark_of, grid.caption_of = finder.mark_of, self._caption
            grid.boxes_of, grid.is_drawn = finder.boxes_of, lambda p: bool(finder.drawn_box(p))
            grid.moments_of = finder.moments_of
            grid.takes_boxes = True
            grid.marked.connect(lambda mark: finder.mark(*mark))
            grid.confirmed.connect(finder.next_round)
            finder.query_changed.connect(grid.repaint_cells)
        self.grid.toggles = ()
        self.scrubber, self.filters = Scrubber(), ActiveFilters(session.browser)
        self.scrubber.chosen.connect(self._go_to_month)
        self.grid.verticalScrollBar().valueChanged.connect(self._follow_month)
        finder.query_changed.connect(self._offer_marks)
        self.show_captions(session.preferences["captions"])
        self.grid.line_moved.connect(session.browser.end_matches_at)
        self.grid.shown.connect(self._index_first)
        self.header = Header(actions)
        self.header.tag_all_wanted.connect(self.ask_to_tag_all)
        self.header.closer_wanted.connect(self._show_closer_look)
        self.sort = choice("Order", SORTS, session.browser.how.sort)
        self.sort.activated.connect(lambda: session.browser.sort_by(self.sort.currentData()))
        self.zoom = QSlider(Qt.Orientation.Horizontal)
        self.zoom.setRange(70, 400)
        self.zoom.setSingleStep(20)
        self.zoom.setAccessibleName("Thumbnail size")
        self.zoom.setToolTip("Thumbnail size")
        self.zoom.setFixedWidth(90)
        self.zoom.valueChanged.connect(self._resize_cells)
        self.zoom.setValue(session.preferences["thumbnail_size"])
        self.hint, self.close_up = ShortLabel(style="quiet"), ZoomSwitch(session.pictures)
        asking = row(label("Is this what you want?", "heading"), self.hint, grow=self.hint)
        asking.setContentsMargins(8, 4, 8, 0)
        self.asking = panel(column(asking, self.questions, gap=0))
        self.asking.hide()
        self.close_up.hide()
        self.view_controls = panel(row(self.close_up, self.sort, self.zoom))
        photos = row(self.grid, self.scrubber, grow=self.grid)
        photos.setSpacing(0)
        self.setLayout(column(self.asking, self.filters, self.header, photos, grow=photos, gap=0))
        session.browser.room = lambda: (_FIRST_ROWS * self.grid.cells.columns, self._strip_cells)
        session.browser.changed.connect(self._show)
        session.indexing.changed.connect(self._explain_emptiness)
        session.closer.changed.connect(self._offer_closer_look)

    def show_guesses(self, shown: bool) -> None:
        """Label the photos that the program marked by itself."""
        self._show_guesses = shown
        self.grid.repaint_cells()

    def show_captions(self, kind: str) -> None:
        """Put one of `CAPTIONS` under each thumbnail, or with "" none."""
        self._session.preferences["captions"] = kind
        self.grid.subtitle_of = CAPTIONS.get(kind)
        self.grid.lay_out(self.grid.cells.cut)

    def ask_to_tag_all(self) -> None:
        """Ask for a tag for every match. Photos marked no teach the tagger what it is not."""
        session, query = self._session, self._session.finder.query
        matches, denied = session.browser.matches(), np.array(sorted(query.irrelevant), np.int64)
        result = session.finder.round
        if len(matches):
            field = tag_edit(session.tag_names)
            field.setText(query.tag or (_subject(result.text) if result else ""))
            text = f"The tag for {counted(len(matches), 'match', 'matches')} above the line:"
            ask_text(
                self,
                "Tag All",
                text,
                field,
                lambda t: session.tagging.tag_matches(
                    session.known_tag(t), matches, denied, result
                ),
            )
        else:
            session.noticed.emit("There are no matches to tag.")

    @property
    def _strip_cells(self) -> int:
        return min(max(self.width() // _QUESTION_WIDTH, _FEWEST_QUESTIONS), QUESTIONS)

    def _offer_closer_look(self) -> None:
        """Show a closer look at once only if the user is neither at the photos nor judging them."""
        closer, finder = self._session.closer, self._session.finder
        if closer.waiting and finder.round:
            is_judging = (
                finder.query.cut is not None or finder.query.marks != finder.round.query.marks
            )
            is_pointing = self.underMouse() or QApplication.activeModalWidget()
            is_reading = self.grid.verticalScrollBar().value() != self._first_scroll
            is_choosing = self.grid.place >= 0 or self.questions.place >= 0
            if not (is_judging or is_pointing or is_reading or is_choosing):
                closer.show()
        self.header.closer.setVisible(bool(closer.waiting))

    def _show_closer_look(self) -> None:
        self.grid.setFocus()
        self._session.closer.show(as_step=True)

    def _offer_marks(self) -> None:
        query, result = self._session.finder.query, self._session.finder.round
        is_filter = result and result.is_exact and not query.marks
        self.grid.toggles = () if query.is_blank or is_filter else (True, False)

    def _follow_month(self) -> None:
        months, bar = self.grid.months, self.grid.verticalScrollBar()
        current, top = self.scrubber.current, bar.value() + self.grid.cells.band_height + GAP
        # The last months cannot reach the top, so there the chosen one stands.
        in_sight = current and current in months and current.first in self.grid.visible()
        if bar.value() < bar.maximum() or not in_sight:
            above = (m for m in reversed(months) if self.grid.cells.cell(m.first).top() <= top)
            self.scrubber.point_at(next(above, None))

    def _go_to_month(self, month: Month) -> None:
        if self.grid.place >= 0:
            self.grid.go_to(month.first)
        self.grid.scroll_to(month.first)
        self.scrubber.point_at(month)

    def _caption(self, photo: int) -> str:
        listing = self._session.browser.listing
        if photo in listing.doubted:
            return "Sure?"
        if self._show_guesses and photo in self._guesses:
            return "Guessed yes" if self._guesses[photo] else "Guessed no"
        if photo > self._session.finder.query.seen_up_to > 0:
            return "New"
        is_open = photo in listing.asked_in_place and self._session.finder.mark_of(photo) is None
        return "?" if is_open else ""

    def _index_first(self, photos: list[int]) -> None:
        self._session.indexing.priority.on_screen = photos

    def _resize_cells(self, side: int) -> None:
        self._session.preferences["thumbnail_size"] = side
        self.grid.set_row_height(side)

    def _show(self) -> None:
        listing, result = self._session.browser.listing, self._session.finder.round
        self._guesses = {p.photo: p.relevant for p in result.pseudo_labels} if result else {}
        self.questions.show_photos(listing.questions, from_top=listing.from_top)
        self.grid.months = listing.months
        self.grid.show_photos(
            listing.ids, None if listing.is_exact else listing.cut, listing.from_top
        )
        self.scrubber.show_months(listing.months)
        self._follow_month()
        self.sort.setCurrentIndex(self.sort.findData(self._session.browser.how.sort))
        cast(QListView, self.sort.view()).setRowHidden(0, result is None or listing.is_exact)
        if listing.from_top and result and self.sort.currentData() == "relevance":
            self._skip_marked(len(result.query.relevant))
        if listing.from_top:
            self._first_scroll = self.grid.verticalScrollBar().value()
        self.close_up.setVisible(bool(result and result.matches_by_part))
        self.asking.setVisible(bool(len(listing.questions) or len(listing.asked_in_place)))
        self.questions.setVisible(bool(len(listing.questions)))
        self.hint.setText(_advice(listing))
        self.header.show_listing(listing)
        self._explain_emptiness()

    def _skip_marked(self, count: int) -> None:
        """Scroll past the rows that hold only the user's own marks, to what the round found."""
        if 2 * self.grid.cells.columns <= count < len(self.grid.ids):
            self.grid.verticalScrollBar().setValue(self.grid.cells.cell(count - 1).top() - GAP)

    def _explain_emptiness(self) -> None:
        how, report = self._session.browser.how, self._session.indexing.report
        if how.copies == "only":
            text = "No duplicates here. Press “Clear filters” to see all photos."
        elif self._session.browser.listing.is_exact:
            text = "No photo fits. Take a chip out of the search box to widen the search."
        elif how.where != Filter():
            text = "No photo passes these filters. Press “Clear filters” to see them all."
        elif report is None or report.photos:
            text = "Looking for photos…"
        elif self._session.library.names.is_whole:
            text = "The library has no photos yet. Press “Add a folder…” on the left."
        else:
            text = "There are no photos in this folder. Add some, or open another folder."
        if text != self.grid.empty_text:
            self.grid.empty_text = text
            self.grid.repaint_cells()
