"""All the panels of one open folder, and what connects them."""

import os
from collections.abc import Callable
from dataclasses import fields
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QByteArray, Qt, QTimer
from PySide6.QtGui import QDrag
from PySide6.QtWidgets import QApplication, QStackedWidget, QWidget

from desktop_cbir.base.arrays import Ints
from desktop_cbir.base.tasks import Task
from desktop_cbir.base.text import counted, readable
from desktop_cbir.gui import desktop
from desktop_cbir.gui.dialogs.duplicates import DuplicatesDialog
from desktop_cbir.gui.dialogs.export import ExportDialog
from desktop_cbir.gui.dialogs.identical import IdenticalDialog
from desktop_cbir.gui.dialogs.missing import MissingDialog
from desktop_cbir.gui.dialogs.models import ask_for_recommended
from desktop_cbir.gui.dialogs.prompts import choose_path, show_list
from desktop_cbir.gui.drawing.grid import PhotoGrid
from desktop_cbir.gui.state.session import Session
from desktop_cbir.gui.views.inspector import Inspector
from desktop_cbir.gui.views.results import Results
from desktop_cbir.gui.views.review import Review
from desktop_cbir.gui.views.searchbar import SearchBar
from desktop_cbir.gui.views.sidebar import Sidebar
from desktop_cbir.gui.views.status import ModelOffer, Status
from desktop_cbir.gui.views.subjects import Subjects
from desktop_cbir.gui.views.viewer import Viewer
from desktop_cbir.gui.widgets import column, splitter
from desktop_cbir.query import dump_filter, load_filter
from desktop_cbir.records import Backup, Box, Filter, ImportReport

if TYPE_CHECKING:
    from desktop_cbir.gui.views.plots import Plots

_MOST_EXAMPLES, _MOST_DRAGGED = 200, 5000
_PATIENCE_MILLISECONDS, _ROOM_FOR_PLOTS = 500, 830


class FolderView(QWidget):
    """`active` is the grid that the user touched last; commands act on its selection."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session, self._begun, self._reviews_subject = session, False, False
        self.bar, self.offer = SearchBar(session), ModelOffer(session)
        self.sidebar, self.results, self.review = (
            Sidebar(session),
            Results(session),
            Review(session),
        )
        self.inspector, self.subjects = Inspector(session), Subjects(session)
        self.status = Status(session, self.results.view_controls)
        self.plots: Plots | None = None
        self.pages = QStackedWidget()
        self.pages.addWidget(self.results)
        self.pages.addWidget(self.review)
        self.pages.addWidget(self.subjects)
        self._down = splitter(Qt.Orientation.Vertical, self.pages)
        self._across = splitter(Qt.Orientation.Horizontal, self.sidebar, self._down, self.inspector)
        self._across.setStretchFactor(1, 1)
        self._across.setSizes([230, 780, 270])
        self._across.restoreState(
            QByteArray.fromHex((session.preferences["panels"] or "").encode())
        )
        self.setLayout(
            column(self.bar, self.offer, self._across, self.status, grow=self._across, gap=0)
        )
        self.active = self.results.grid
        self.grids = self.results.grid, self.results.questions, self.review.grid
        self._connect()
        last = session.preferences["view"]
        last = last if last.get("library") == session.library.names.title else {}
        self._top: int = last.get("top", 0)
        if (where := load_filter(last.get("filter"))) and where != Filter():
            session.browser.narrow(**{f.name: getattr(where, f.name) for f in fields(Filter)})
        else:
            session.browser.open()
        QTimer.singleShot(_PATIENCE_MILLISECONDS, self, self._begin)

    def remember_layout(self) -> None:
        """Keep the panels' sizes, and what is on show, for the next run."""
        preferences, grid = self.session.preferences, self.results.grid
        preferences["panels"] = bytes(self._across.saveState().toHex().data()).decode()
        preferences["section"] = self.sidebar.sections.current
        preferences["view"] = {
            "library": self.session.library.names.title,
            "filter": dump_filter(self.session.browser.how.where),
            "top": int(grid.ids[grid.visible().start]) if len(grid.ids) else 0,
        }

    def show_plots(self, wanted: bool) -> None:
        """Show or hide the plots. They appear only in a search."""
        self.session.preferences["plots"] = wanted
        self._follow_round()

    def _follow_round(self) -> None:
        wanted, result = self.session.preferences["plots"], self.session.finder.round
        wanted = self.height() >= _ROOM_FOR_PLOTS if wanted is None else wanted
        is_learned = result is not None and bool(
            result.constraints.undecided.any() or result.query.marks
        )
        apt = is_learned and self.pages.currentWidget() is self.results
        self.results.plots.setVisible(apt)
        self.results.plots.setChecked(shown := wanted and apt)
        if shown and self.plots is None:
            from desktop_cbir.gui.views.plots import Plots  # pyqtgraph is slow to import.

            self.plots = Plots(self.session)
            self._down.addWidget(self.plots)
            self._down.setStretchFactor(0, 1)
            self._down.setSizes([self._down.height() - 220, 220])
        if self.plots:
            self.plots.setVisible(shown)

    def save_plots(self) -> None:
        """Save the plots as a picture."""
        if self.plots and self.plots.isVisible():
            self.plots.ask_to_save()
        else:
            self.session.noticed.emit("Show the plots first: they appear during a search.")

    def show_subjects(self) -> None:
        """List the everyday words that the folder holds."""
        if not self.session.indexing.has_text:
            ask_for_recommended(self, self.session)
            return
        self.sidebar.reviews.tree.select([])
        self._turn_to(self.results)
        self.active.deselect()
        self.inspector.follow(self.active)
        self.pages.setCurrentWidget(self.subjects)
        self._follow_round()
        self.subjects.look()

    def find_similar(self) -> None:
        """Start a search from the selection, or from the box that is drawn on one photo."""
        selected, photo = self._selection(), self.inspector.photo
        box, moment = photo and self.session.finder.drawn_box(photo.id), self.inspector.moment
        if len(selected) == 1 and photo and (box or moment):
            self.bar.search_file(photo.path, box or None, moment.seconds if moment else None)
        elif len(selected):
            self.session.finder.start(examples=tuple(selected[:_MOST_EXAMPLES].tolist()))
            self._show_results()

    def focus_photos(self) -> None:
        """Give the keys to the grid on show."""
        (self.review if self.review.isVisible() else self.results).grid.setFocus()

    def focus_questions(self) -> None:
        """Give the keys to this round's questions, if there are any."""
        if self.results.questions.isVisible():
            self.results.questions.setFocus(Qt.FocusReason.TabFocusReason)

    def start_tagging(self) -> None:
        """Move to the tag field."""
        if len(self._selection()):
            self.inspector.entry.setFocus()

    def enlarge(self) -> None:
        """Open the large view."""
        if len(self._selection()):
            self.active.go_to(self.active.place)
            panels = self._across.saveState()
            self.inspector.show_preview(False)
            viewer = Viewer(self.session, self.active, self.inspector)
            viewer.finished.connect(partial(self._take_inspector_back, panels))
            viewer.box_wanted.connect(self.bar.search_file)
            viewer.play_wanted.connect(lambda: self.hand_over(desktop.open_with_default))

    def ask_to_export(self) -> None:
        """Open the export dialog."""
        if self.session.exporter.is_busy():
            self.session.noticed.emit("An export is running. Wait for it, or cancel it.")
            return
        browser, library, selected = (
            self.session.browser,
            self.session.library,
            self.active.selection(),
        )
        is_search = self.session.finder.round is not None
        shown = browser.matches() if is_search else browser.listing.ids

        def count(_: Task) -> tuple[int, list[int]]:
            tagged, stacks = library.browser.tagged(), library.browser.stacks
            files = (len(stacks.with_companions(ids)) for ids in (shown, selected, tagged))
            return len(stacks.shown(tagged, None)), list(files)

        def ask(counts: tuple[int, list[int]]) -> None:
            what = (
                counted(len(shown), "match", "matches")
                if is_search
                else f"{counted(len(shown), 'photo')} shown"
            )
            offers = [
                (f"The {what}", len(shown), shown),
                (f"The {counted(len(selected), 'selected photo')}", len(selected), selected),
                (f"All {counted(counts[0], 'tagged photo')}", counts[0], None),
            ]
            scopes = [
                (text + f" ({files:,} files)" * (files > photos), ids)
                for (text, photos, ids), files in zip(offers, counts[1], strict=True)
            ]
            is_narrowed = is_search or browser.how.where != Filter() or browser.how.copies != "show"
            first = 1 if len(selected) > 1 else 0 if is_narrowed and len(shown) else 2
            ordered = [scopes[first], *(s for s in scopes if s[1] is None or len(s[1]))]
            ExportDialog(self, self.session, dict(ordered))

        self.session.editor.submit(count, ask, "export")

    def ask_to_import(self) -> None:
        """Ask for a table of tags."""
        pattern = "Tables (*.csv *.tsv *.txt);;All files (*)"
        choose_path(self, "Import Tags", "open", self.session.tagging.import_table, pattern)

    def show_missing(self) -> None:
        """List the tags that are kept aside."""
        MissingDialog(self, self.session, self.active.selection())

    def accept_sidecars(self) -> None:
        """Read the sidecars beside the selected photos, though they seemed to be other photos'."""
        session, library = self.session, self.session.library
        selected = self.active.selection()

        def accept(_: Task) -> None:
            library.indexing.accept_sidecars(
                library.browser.stacks.with_companions(selected).tolist()
            )

        session.editor.submit(accept, lambda _: session.indexing.start())

    def ask_to_back_up(self) -> None:
        """Ask where to put a copy of the catalogue."""

        def tell(backup: Backup) -> None:
            self.session.noticed.emit(f"Backed up to {readable(backup.path)}.")

        def back_up(file: Path) -> None:
            self.session.editor.submit(lambda _: self.session.library.backup(file), tell)

        choose_path(self, "Back Up To", "save", back_up, "Catalogue (*.sqlite)")

    def copy_paths(self) -> None:
        """Put the selected files on the clipboard, as files and as text."""
        self._with_paths(
            lambda paths: QApplication.clipboard().setMimeData(desktop.as_files(paths))
        )

    def hand_over(self, opener: Callable[[str], bool]) -> None:
        """Give the first selected file to another program."""

        def start(paths: list[str]) -> None:
            if not os.path.exists(paths[0]):
                drive = self.session.library.added_folders.drive_of(paths[0])
                self.session.failed.emit(f"That file is out of reach. Is “{drive}” plugged in?")
            elif not opener(paths[0]):
                self.session.failed.emit(f"No program could open {os.path.basename(paths[0])}.")

        self._with_paths(start, most=1)

    def ask_for_program(self) -> None:
        """Open the selected file in a program of the user's choice."""
        choose_path(
            *(self, "Open With", "open"),
            lambda program: self.hand_over(lambda path: desktop.open_with(str(program), path)),
        )

    def show_duplicates(self) -> None:
        """List the copies of each picture, to settle them."""
        DuplicatesDialog(self, self.session)

    def show_identical(self) -> None:
        """List the identical copies, to move many to the trash at once."""
        IdenticalDialog(self, self.session)

    def _take_inspector_back(self, panels: QByteArray, _: int) -> None:
        self._across.addWidget(self.inspector)
        self.inspector.show_preview(True)
        self._across.restoreState(panels)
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
        session = self.session
        for grid in self.grids:
            grid.selection_changed.connect(self._activate)
            grid.enlarged.connect(self.enlarge)
            grid.dragged.connect(self._drag)
        self.results.grid.drawn.connect(self._begin_once_listed)
        self.status.missing_wanted.connect(self.show_missing)
        self.results.export_wanted.connect(self.ask_to_export)
        self.inspector.similar_wanted.connect(self.find_similar)
        self.inspector.preview.cropped.connect(self._search_crop)
        self.sidebar.review_wanted.connect(self._show_review)
        self.sidebar.sections.changed.connect(self._leave_review)
        self.review.finished.connect(self._end_review)
        self.sidebar.subjects_wanted.connect(self.show_subjects)
        self.subjects.review_wanted.connect(lambda word: self._show_review(word, of_subject=True))
        self.subjects.finished.connect(self._show_results)
        session.browser.changed.connect(self._leave_hidden_questions)
        session.browser.changed.connect(self._return_to_last_place)
        self.results.plots.clicked.connect(self.show_plots)
        self.bar.searched.connect(self._show_results)
        session.finder.round_changed.connect(self._follow_round)
        session.tagging.imported.connect(self._report_import)

    def _begin_once_listed(self) -> None:
        if self.session.browser.loaded and not self._begun:
            QTimer.singleShot(0, self, self._begin)

    def _begin(self) -> None:
        if not self._begun:
            self._begun = True
            self.session.begin()
            self.sidebar.sections.choose(self.session.preferences["section"])
            self.sidebar.refresh()

    def _selection(self) -> Ints:
        if not len(selected := self.active.selection()):
            self.session.noticed.emit("Select a photo first.")
        return selected

    def _with_paths(self, act: Callable[[list[str]], object], most: int = _MOST_DRAGGED) -> None:
        selected, photos = self._selection(), self.session.library.browser
        if len(selected) > most > 1:
            self.session.failed.emit(f"At most {most:,} files can go at once. Export them instead.")
        elif paths := photos.full_paths(selected[:most]):
            act(paths)

    def _drag(self, grid: PhotoGrid) -> None:
        def carry(paths: list[str]) -> None:
            drag = QDrag(grid)
            drag.setMimeData(desktop.as_files(paths))
            if grid.place >= 0 and (tile := grid.tile(grid.place)):
                drag.setPixmap(tile.pixmap)
            drag.exec(Qt.DropAction.CopyAction)  # Never a move: the photos stay where they are.

        self._with_paths(carry)

    def _activate(self, grid: PhotoGrid) -> None:
        if grid is self.active or (grid.chosen.any() and grid.isVisible()):
            self.active = grid
            self.inspector.follow(grid)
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
            self.active = page.grid
            self._activate(page.grid)
        self._follow_round()

    def _show_results(self) -> None:
        self._leave_review()
        self.results.grid.setFocus()

    def _report_import(self, report: ImportReport) -> None:
        summary = f"Imported tags for {counted(report.photos, 'photo')}."
        self.session.noticed.emit(summary)
        if report.unknown:
            text = f"{summary} These paths are not in this folder, and were left out."
            show_list(self, "Import Tags", text, ["Path"], ([readable(p)] for p in report.unknown))
