"""What the user can do with the selected photos, or else with all those that are shown."""

import os
from collections.abc import Callable

import numpy as np
from PySide6.QtCore import QObject, QStringListModel, Qt
from PySide6.QtGui import QDrag
from PySide6.QtWidgets import QApplication, QWidget

from desktop_cbir.base.arrays import Ints
from desktop_cbir.base.tasks import Task
from desktop_cbir.base.text import counted, folded, leaf, tidy_tag
from desktop_cbir.gui import desktop
from desktop_cbir.gui.dialogs.export import ExportDialog
from desktop_cbir.gui.dialogs.prompts import ask_text, choose_path
from desktop_cbir.gui.drawing.grid import PhotoGrid
from desktop_cbir.gui.state.session import Session
from desktop_cbir.gui.views.comparison import Comparison
from desktop_cbir.gui.views.slide_show import SlideShow
from desktop_cbir.gui.widgets import tag_edit
from desktop_cbir.records import ALBUMS, Filter

_MOST_DRAGGED = 5000


class PhotoActions(QObject):
    """They act on the `grid` that the user touched last. Their dialogs belong to the `owner`."""

    grid: PhotoGrid

    def __init__(self, owner: QWidget, session: Session) -> None:
        super().__init__(owner)
        self._owner, self._session, self._library = owner, session, session.library

    def selection(self) -> Ints:
        """Return the selected photos, and say so if there are none."""
        if not len(selected := self.grid.selection()):
            self._session.noticed.emit("Select a photo first.")
        return selected

    def rate(self, stars: int) -> None:
        """Give the selected photos stars."""
        if len(selected := self.selection()):
            self._session.tagging.rate(selected, stars)

    def ask_for_album(self) -> None:
        """Ask which album is to hold the selected photos, or else the matches of a search."""
        session, photos = self._session, self.grid.selection()
        if not len(photos):
            photos = session.browser.matches() if session.finder.round else self.selection()

        def ask(albums: list[str]) -> None:
            def add(typed: str) -> None:
                known = (
                    tag
                    for tag in albums
                    if folded(tidy_tag(typed)) in (folded(tag), folded(leaf(tag)))
                )
                session.tagging.add_to_album(photos, next(known, f"{ALBUMS}|{typed}"))

            names = QStringListModel(list(map(leaf, albums)))
            names.setParent(field := tag_edit(names))
            text = f"The album, new or old, for {counted(len(photos), 'photo')}:"
            ask_text(self._owner, "Add to Album", text, field, add)

        if len(photos):
            session.editor.submit(lambda _: self._library.albums(), ask, "albums")

    def show_slides(self) -> None:
        """Show several selected photos, or else all the matches or photos from the selected one."""
        photos, grid = self.grid.selection(), self.grid
        photos = photos if len(photos) > 1 else self._shown()
        if len(photos):
            place = int(np.argmax(photos == grid.current))
            SlideShow(self._owner, self._session, photos, place, grid.moment_of)

    def compare(self) -> None:
        """Show the selected photos two at a time, or the selected one beside its neighbours."""
        photos, grid = self.selection(), self.grid
        photos = np.roll(grid.ids, -grid.place) if len(photos) == 1 else photos
        if len(photos) > 1:
            Comparison(self._owner, self._session, photos, grid.moment_of)

    def ask_to_share(self) -> None:
        """Ask where to put pictures for other people."""
        self.ask_to_export(only="share")

    def ask_to_export(self, only: str | None = None) -> None:
        """Open the export dialog, for any format or `only` one."""
        session, library = self._session, self._library
        if session.exporter.is_busy():
            session.noticed.emit("An export is running. Wait for it, or cancel it.")
            return
        shown, selected, how = self._shown(), self.grid.selection(), session.browser.how
        is_search = session.finder.round is not None

        def count(_: Task) -> tuple[int, list[int]]:
            tagged, stacks = library.browser.tagged(), library.browser.stacks
            files = (len(stacks.with_companions(ids)) for ids in (shown, selected, tagged))
            return len(stacks.shown(tagged, None)), [0 if only else each for each in files]

        def ask(counts: tuple[int, list[int]]) -> None:
            matches = counted(len(shown), "match", "matches")
            offers = [
                (
                    f"The {matches if is_search else counted(len(shown), 'photo') + ' shown'}",
                    len(shown),
                    shown,
                ),
                (f"The {counted(len(selected), 'selected photo')}", len(selected), selected),
                (f"All {counted(counts[0], 'tagged photo')}", counts[0], None),
            ]
            scopes = [
                (text + f" ({files:,} files)" * (files > photos), ids)
                for (text, photos, ids), files in zip(offers, counts[1], strict=True)
            ]
            is_narrowed = is_search or how.where != Filter() or how.copies != "show"
            first = 1 if len(selected) > 1 else 0 if is_narrowed and len(shown) else 2
            ordered = [scopes[first], *(s for s in scopes if s[1] is None or len(s[1]))]
            ExportDialog(self._owner, session, dict(ordered), only)

        if only and not (len(shown) or len(selected)):
            session.noticed.emit("There are no photos to share.")
        else:
            session.editor.submit(count, ask, "export")

    def accept_sidecars(self) -> None:
        """Read the sidecars beside the selected photos, though they seemed to be other photos'."""
        library, selected = self._library, self.grid.selection()

        def accept(_: Task) -> None:
            library.indexing.accept_sidecars(
                library.browser.stacks.with_companions(selected).tolist()
            )

        self._session.editor.submit(accept, lambda _: self._session.indexing.start())

    def copy_paths(self) -> None:
        """Put the selected files on the clipboard, as files and as text."""
        self._with_paths(
            lambda paths: QApplication.clipboard().setMimeData(desktop.as_files(paths))
        )

    def drag(self, grid: PhotoGrid) -> None:
        """Let the selected files be dragged to another program."""

        def carry(paths: list[str]) -> None:
            drag = QDrag(grid)
            drag.setMimeData(desktop.as_files(paths))
            if grid.place >= 0 and (tile := grid.tile(grid.place)):
                drag.setPixmap(tile.pixmap)
            drag.exec(Qt.DropAction.CopyAction)  # Never a move: the photos stay where they are.

        self._with_paths(carry)

    def hand_over(self, opener: Callable[[str], bool]) -> None:
        """Give the first selected file to another program."""

        def start(paths: list[str]) -> None:
            if not os.path.exists(paths[0]):
                drive = self._library.added_folders.drive_of(paths[0])
                self._session.failed.emit(f"That file is out of reach. Is “{drive}” plugged in?")
            elif not opener(paths[0]):
                self._session.failed.emit(f"No program could open {os.path.basename(paths[0])}.")

        self._with_paths(start, most=1)

    def ask_for_program(self) -> None:
        """Open the selected file in a program of the user's choice."""
        choose_path(
            *(self._owner, "Open With", "open"),
            lambda program: self.hand_over(lambda path: desktop.open_with(str(program), path)),
        )

    def _shown(self) -> Ints:
        browser = self._session.browser
        return browser.matches() if self._session.finder.round else browser.listing.ids

    def _with_paths(self, act: Callable[[list[str]], object], most: int = _MOST_DRAGGED) -> None:
        if len(selected := self.selection()) > most > 1:
            self._session.failed.emit(
                f"At most {most:,} files can go at once. Export them instead."
            )
        elif paths := self._library.browser.full_paths(selected[:most]):
            act(paths)
