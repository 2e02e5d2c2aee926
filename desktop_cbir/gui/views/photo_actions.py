"""What the user can do with the selected photos, or else with all those that are shown."""

import os
from collections.abc import Callable
from functools import partial

import numpy as np
from PySide6.QtCore import QObject, Qt
from PySide6.QtGui import QDrag
from PySide6.QtWidgets import QApplication, QWidget

from desktop_cbir.base.arrays import Ints
from desktop_cbir.base.tasks import Task
from desktop_cbir.base.text import counted
from desktop_cbir.gui import desktop
from desktop_cbir.gui.dialogs.album import ask_for_album
from desktop_cbir.gui.dialogs.export import ExportDialog
from desktop_cbir.gui.dialogs.prompts import choose_path
from desktop_cbir.gui.drawing.grid import PhotoGrid
from desktop_cbir.gui.state.session import Session
from desktop_cbir.gui.views.comparison import Comparison
from desktop_cbir.gui.views.slide_show import SlideShow
from desktop_cbir.records import Filter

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
        """Ask which album is to hold the selected photos, or all those shown."""
        session, scopes = self._session, self._scopes()
        if scopes:
            ask = partial(ask_for_album, self._owner, session, scopes)
            session.editor.submit(lambda _: self._library.albums(), ask, "albums")

    def take_out_of_album(self) -> None:
        """Take the selected photos out of the album that is on show."""
        tags, selected = self._session.browser.how.where.tags, self.selection()

        def take_out(albums: list[str]) -> None:
            if len(tags) == 1 and tags[0] in albums:
                self._session.tagging.take_out_of_album(selected, tags[0])
            else:
                self._session.noticed.emit("Open an album first. No file is ever deleted here.")

        if len(selected):
            self._session.editor.submit(lambda _: self._library.albums(), take_out)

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
        session, browser, scopes = self._session, self._library.browser, self._scopes()

        def count(_: Task) -> dict[str, Ints | None]:
            tagged, stacks, counted_files = browser.tagged(), browser.stacks, {}
            shown = stacks.shown(tagged, None)
            everything = f"All {counted(len(shown), 'tagged photo')}"
            for text, ids in (scopes | {everything: shown}).items():
                files = 0 if only else len(stacks.with_companions(ids))
                text += f" ({files:,} files)" * (files > len(ids))
                counted_files[text] = None if ids is shown else ids
            return counted_files

        def ask(found: dict[str, Ints | None]) -> None:
            ordered = [*found] if only or self._is_narrowed else [[*found][-1], *found]
            ExportDialog(self._owner, session, {text: found[text] for text in ordered}, only)

        if session.exporter.is_busy():
            session.noticed.emit("An export is running. Wait for it, or cancel it.")
        elif only and not scopes:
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

    @property
    def _is_narrowed(self) -> bool:
        """Whether the user has picked some of the photos, in any way."""
        how, is_search = self._session.browser.how, self._session.finder.round is not None
        is_picked = is_search or how.where != Filter() or how.copies != "show"
        return len(self.grid.selection()) > 1 or bool(is_picked and len(self._shown()))

    def _scopes(self) -> dict[str, Ints]:
        """Return the photos that an action may take, by their words, the likeliest first.

        One selected photo is mostly just the last that was looked at, unless all are shown.
        """
        shown, selected = self._shown(), self.grid.selection()
        matches = counted(len(shown), "match", "matches")
        all_shown = (
            matches if self._session.finder.round else f"{counted(len(shown), 'photo')} shown"
        )
        scopes = [
            (f"The {all_shown}", shown),
            (f"The {counted(len(selected), 'selected photo')}", selected),
        ]
        is_selection_first = len(selected) > 1 or not self._is_narrowed
        return {text: ids for text, ids in scopes[:: -1 if is_selection_first else 1] if len(ids)}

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
