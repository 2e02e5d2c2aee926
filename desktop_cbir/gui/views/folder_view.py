"""All the panels of one open folder, and what connects them."""

from dataclasses import fields
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QByteArray, Qt, QTimer
from PySide6.QtWidgets import QApplication, QStackedWidget, QWidget

from desktop_cbir.gui import desktop
from desktop_cbir.gui.dialogs.missing import MissingDialog
from desktop_cbir.gui.dialogs.models import ask_for_recommended
from desktop_cbir.gui.drawing.grid import PhotoGrid
from desktop_cbir.gui.state.session import Session
from desktop_cbir.gui.views.inspector import Inspector
from desktop_cbir.gui.views.photo_actions import PhotoActions
from desktop_cbir.gui.views.results import Results
from desktop_cbir.gui.views.review import Review
from desktop_cbir.gui.views.searchbar import SearchBar
from desktop_cbir.gui.views.sidebar import Sidebar
from desktop_cbir.gui.views.status import ModelOffer, Status
from desktop_cbir.gui.views.subjects import Subjects
from desktop_cbir.gui.views.viewer import Viewer
from desktop_cbir.gui.widgets import column, panel, splitter
from desktop_cbir.query import dump_filter, load_filter
from desktop_cbir.records import Box, Filter

if TYPE_CHECKING:
    from desktop_cbir.gui.views.plots import Plots

_MOST_EXAMPLES = 200
_PATIENCE_MILLISECONDS = 500
# The widths of the sidebar, the photos and the right-hand column, in lines' heights.
_WIDTHS = 13, 50, 18


class FolderView(QWidget):
    """The sidebar, the photos, and a right-hand column with the inspector and the plots."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session, self._begun, self._reviews_subject = session, False, False
        self.photo_actions = PhotoActions(self, session)
        self.bar, self.offer, self.sidebar = (
            SearchBar(session),
            ModelOffer(session),
            Sidebar(session),
        )
        self.results, self.review = Results(session, self.photo_actions), Review(session)
        self.inspector, self.subjects = Inspector(session), Subjects(session)
        self.status = Status(session, self.results.view_controls)
        self.plots: Plots | None = None
        self.pages = QStackedWidget()
        for page in self.results, self.review, self.subjects:
            self.pages.addWidget(page)
        self._stack = column(self.inspector, grow=self.inspector, gap=0)
        self._right = panel(self._stack)
        self._across = splitter(Qt.Orientation.Horizontal, self.sidebar, self.pages, self._right)
        self._across.setStretchFactor(1, 1)
        self._across.setSizes([lines * self.fontMetrics().height() for lines in _WIDTHS])
        self._across.restoreState(
            QByteArray.fromHex((session.preferences["columns"] or "").encode())
        )
        self.setLayout(
            column(self.bar, self.offer, self._across, self.status, grow=self._across, gap=0)
        )
        self.photo_actions.grid = self.results.grid
        self.grids = self.results.grid, self.results.questions, self.review.grid
        self._connect()
        self._show_right_column()
        last = session.preferences["view"]
        last = last if last.get("library") == session.library.names.title else {}
        self._top: int = last.get("top", 0)
        if (where := load_filter(last.get("filter"))) and where != Filter():
            session.browser.narrow(**{f.name: getattr(where, f.name) for f in fields(Filter)})
        else:
            session.browser.open()
        QTimer.singleShot(_PATIENCE_MILLISECONDS, self, self._begin)

    @property
    def active(self) -> PhotoGrid:
        """Return the grid that the user touched last. Commands act on its selection."""
        return self.photo_actions.grid

    def remember_layout(self) -> None:
        """Keep the panels' sizes, and what is on show, for the next run."""
        preferences, grid = self.session.preferences, self.results.grid
        preferences["columns"] = bytes(self._across.saveState().toHex().data()).decode()
        preferences["sections"] = self.sidebar.sections.open_titles
        preferences["view"] = {
            "library": self.session.library.names.title,
            "filter": dump_filter(self.session.browser.how.where),
            "top": int(grid.ids[grid.visible().start]) if len(grid.ids) else 0,
        }

    def toggle_details(self) -> None:
        """Show or hide the inspector while browsing. A search always shows it."""
        self.session.preferences["details"] = not self.session.preferences["details"]
        self._show_right_column()

    def save_plots(self) -> None:
        """Save the plots as a picture."""
        if self.plots and self.plots.isVisible():
            self.plots.ask_to_save()
        else:
            self.session.noticed.emit("The plots appear during a search.")

    def show_subjects(self) -> None:
        """List the everyday words that the folder holds."""
        if not self.session.indexing.has_text:
            ask_for_recommended(self, self.session)
            return
        self._leave_review()
        self.active.deselect()
        self.inspector.follow(self.active)
        self.pages.setCurrentWidget(self.subjects)
        self._show_right_column()
        self.subjects.look()

    def show_missing(self) -> None:
        """List the tags that are kept aside."""
        MissingDialog(self, self.session, self.active.selection())

    def find_similar(self) -> None:
        """Start a search from the selection, or from the box that is drawn on one photo."""
        selected, photo = self.photo_actions.selection(), self.inspector.photo
        box, moment = photo and self.session.finder.drawn_box(photo.id), self.inspector.moment
        if len(selected) == 1 and photo and (box or moment):
            self.bar.search_file(photo.path, box or None, moment.seconds if moment else None)
        elif len(selected):
            self.session.finder.start(examples=tuple(selected[:_MOST_EXAMPLES].tolist()))
            self._show_results()

    def focus_photos(self) -> None:
        """Give the keys to the grid on show."""
        (self.review if self.review.isVisible() else self.results).grid.setFocus()

    def step_back(self) -> None:
        """Give the keys to the photos or, if those have them, select none."""
        if self.active.hasFocus() and self.active is not self.results.questions:
            self.active.select_none()
        self.focus_photos()

    def focus_questions(self) -> None:
        """Give the keys to this round's questions, if there are any."""
        if self.results.questions.isVisible():
            self.results.questions.setFocus(Qt.FocusReason.TabFocusReason)

    def start_tagging(self) -> None:
        """Move to the tag field."""
        if len(self.photo_actions.selection()):
            if self._right.isHidden():
                self.toggle_details()
            self.inspector.start_tagging()

    def enlarge(self) -> None:
        """Open the large view."""
        if len(self.photo_actions.selection()):
            self.active.go_to(self.active.place)
            self.inspector.show_preview(False)
            viewer = Viewer(self.session, self.active, self.inspector)
            viewer.finished.connect(self._take_inspector_back)
            viewer.box_wanted.connect(self.bar.search_file)
            viewer.play_wanted.connect(
                partial(self.photo_actions.hand_over, desktop.open_with_default)
            )
            viewer.export_wanted.connect(viewer.reject)
            viewer.export_wanted.connect(self.photo_actions.ask_to_export)

    def _show_right_column(self) -> None:
        result, has_details = self.session.finder.round, self.session.preferences["details"]
        has_plots = bool(
            result and not result.is_exact and self.pages.currentWidget() is self.results
        )
        if has_plots and self.plots is None:
            from desktop_cbir.gui.views.plots import Plots  # pyqtgraph is slow to import.

            self.plots = Plots(self.session)
            self._stack.addWidget(self.plots, 1)
        if self.plots:
            self.plots.setVisible(has_plots)
        self._right.setVisible(has_plots or has_details)
        self.results.header.details.setChecked(has_details)

    def _take_inspector_back(self) -> None:
        self._stack.insertWidget(0, self.inspector, 1)
        self.inspector.show_preview(True)
        self.active.setFocus()

    def _return_to_last_place(self) -> None:
        """Scroll to where the user left off, once that photo is listed."""
        grid = self.results.grid
        found = np.flatnonzero(grid.ids == self._top) if self._top else grid.ids[:0]
        if len(found) and grid.cells.cut is None and not grid.verticalScrollBar().value():
            grid.scroll_to(int(found[0]))
        if len(found) or self.session.indexing.report:
            self._top = 0

    def _connect(self) -> None:
        session, header = self.session, self.results.header
        for grid in self.grids:
            grid.selection_changed.connect(self._activate)
            grid.enlarged.connect(self.enlarge)
            grid.dragged.connect(self.photo_actions.drag)
            grid.rated.connect(session.tagging.rate)
        self.results.grid.drawn.connect(self._begin_once_listed)
        self.status.missing_wanted.connect(self.show_missing)
        header.similar_wanted.connect(self.find_similar)
        header.tag_wanted.connect(self.start_tagging)
        header.details_wanted.connect(self.toggle_details)
        self.inspector.similar_wanted.connect(self.find_similar)
        self.inspector.preview.cropped.connect(self._search_crop)
        self.sidebar.review_wanted.connect(self._show_review)
        self.sidebar.search_wanted.connect(self._leave_review)
        self.sidebar.subjects_wanted.connect(self.show_subjects)
        self.review.finished.connect(self._end_review)
        self.review.counted.connect(self.sidebar.reviews.show_missing)
        self.subjects.review_wanted.connect(partial(self._show_review, of_subject=True))
        self.subjects.finished.connect(self._show_results)
        session.browser.narrowed.connect(self._leave_review)
        session.browser.changed.connect(self._leave_hidden_questions)
        session.browser.changed.connect(self._return_to_last_place)
        self.bar.searched.connect(self._show_results)
        session.finder.round_changed.connect(self._show_right_column)

    def _begin_once_listed(self) -> None:
        if self.session.browser.loaded and not self._begun:
            QTimer.singleShot(0, self, self._begin)

    def _begin(self) -> None:
        if not self._begun:
            self._begun = True
            self.session.begin()
            self.sidebar.refresh()

    def _activate(self, grid: PhotoGrid) -> None:
        if grid is self.active or (grid.chosen.any() and grid.isVisible()):
            self.photo_actions.grid = grid
            self.inspector.follow(grid)
            self.results.header.show_selection(len(self.inspector.selected))
            for other in self.grids:
                if other is not grid:
                    other.deselect()

    def _search_crop(self, box: Box) -> None:
        photo, finder = self.inspector.photo, self.session.finder
        if photo and finder.query.is_blank:
            self.bar.search_file(photo.path, box)
        elif photo:
            finder.point_at(photo.id, box)
            self.session.noticed.emit("Find similar would search for your box alone.")

    def _leave_hidden_questions(self) -> None:
        if self.active is self.results.questions and not self.active.isVisible():
            self._turn_to(self.results)

    def _show_review(self, tag: str, of_subject: bool = False) -> None:
        self._reviews_subject = of_subject
        self._turn_to(self.review)
        self.review.review(tag, tag in self.sidebar.reviews.only_doubted)
        if QApplication.mouseButtons():  # By keyboard, the arrows go on through the list.
            QTimer.singleShot(0, self, self.focus_photos)

    def _end_review(self) -> None:
        (self.show_subjects if self._reviews_subject else self._show_results)()

    def _leave_review(self) -> None:
        self.sidebar.reviews.tree.select([])
        self._turn_to(self.results)

    def _turn_to(self, page: Results | Review) -> None:
        """Show a page. Commands must never act on a grid that is hidden."""
        self.pages.setCurrentWidget(page)
        if not self.active.isVisible():
            self.photo_actions.grid = page.grid
            self._activate(page.grid)
        self._show_right_column()

    def _show_results(self) -> None:
        self._leave_review()
        self.results.grid.setFocus()
