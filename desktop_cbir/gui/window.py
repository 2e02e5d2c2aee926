"""The main window: it opens and closes folders."""

import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Final

from PySide6.QtCore import QByteArray, QSize, Qt, QTimer
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QGuiApplication
from PySide6.QtWidgets import QDialog, QFileDialog, QMainWindow, QWidget

from desktop_cbir.base.locations import data_folder
from desktop_cbir.base.text import readable
from desktop_cbir.errors import CbirError, DamageError, explained
from desktop_cbir.gui.collector import Collector
from desktop_cbir.gui.desktop import local_file
from desktop_cbir.gui.dialogs.prompts import choose_path, confirm
from desktop_cbir.gui.menus import FileActions, build_menus
from desktop_cbir.gui.state.preferences import Preferences
from desktop_cbir.gui.state.session import Session
from desktop_cbir.gui.theme import apply_theme
from desktop_cbir.gui.views.folder_view import FolderView
from desktop_cbir.gui.views.status import Banner
from desktop_cbir.gui.views.welcome import Welcome, icon
from desktop_cbir.gui.widgets import column, panel
from desktop_cbir.library import Library, storage
from desktop_cbir.library.samples import make_sample_folder
from desktop_cbir.records import AnyPath

_MOST_RECENT = 10
_FRAME = QSize(4, 32)
ALL_FOLDERS: Final = None


def _sample_folder() -> Path:
    return data_folder() / "Sample photos"


def _opened(folder: AnyPath | None) -> Library:
    if folder is None:
        return Library.open_all(stacked=True)
    return Library.open(folder, stacked=True, videos=True, offline=True)


class MainWindow(QMainWindow):
    """Shows the welcome page, or one folder's `view`."""

    def __init__(self) -> None:
        super().__init__()
        # Painting takes Python's lock many times, and by default waits 5 ms for it each time.
        sys.setswitchinterval(0.0002)
        self._collector = Collector(self)
        self.preferences, self.banner = Preferences(), Banner()
        self._follow_theme()
        QGuiApplication.styleHints().colorSchemeChanged.connect(self._follow_theme)
        self.view: FolderView | None = None
        self._folder: str | None = ALL_FOLDERS
        self.page: QWidget = self._welcome()
        self._layout = column(self.banner, self.page, grow=self.page, gap=0)
        self.setCentralWidget(panel(self._layout))
        self._show_menus(None)
        self.setWindowTitle("Desktop CBIR")
        self.setWindowIcon(icon())
        self.setAcceptDrops(True)
        self.resize((self.screen().availableSize() - _FRAME).boundedTo(QSize(1400, 900)))
        self.restoreGeometry(QByteArray.fromHex((self.preferences["geometry"] or "").encode()))

    def ask_for_folder(self) -> None:
        """Let the user choose a folder."""
        choose_path(self, "Open a Photo Folder", "folder", self.open_folder)

    def open_sample(self) -> None:
        """Make the sample folder, and open it."""
        try:
            with explained("make the sample folder"):
                self.open_folder(make_sample_folder(_sample_folder()))
        except CbirError as error:
            self.banner.say(str(error))

    def resume(self) -> None:
        """Show the library that was open last, if there was one."""
        for folder in self.preferences["last"] or ():
            self.open_folder(folder)

    def open_all(self) -> None:
        """Show every folder that was added."""
        QTimer.singleShot(0, self, lambda: self.open_folder(ALL_FOLDERS))  # Its caller is closed.

    def open_folder(self, folder: AnyPath | None) -> None:
        """Show a folder, and add it. If it cannot be opened, say why and keep what is on show."""
        if self._asks_about_export(lambda: self.open_folder(folder)):
            return
        try:
            library = _opened(folder)
        except DamageError as error:
            self._offer_backup(error, folder)
            return
        except CbirError as error:
            self.banner.say(str(error))
            return
        self._close_folder()
        self.banner.hide()
        session = Session(library, self.preferences, self)
        session.failed.connect(self.banner.say)
        self._turn_to(view := FolderView(session))
        self.view = view
        self.view.bar.open_wanted.connect(self.ask_for_folder)
        self.view.sidebar.folders.all_wanted.connect(self.open_all)
        self._folder, name = ALL_FOLDERS, "All folders"
        if folder is not ALL_FOLDERS:
            self._folder, name = str(library.names.folder), readable(library.names.folder.name)
            recent = dict.fromkeys([self._folder, *self.preferences["recent"]])
            self.preferences["recent"] = list(recent)[:_MOST_RECENT]
            if library.names.folder != _sample_folder().resolve():
                session.editor.submit(lambda _: library.added_folders.adopt())
        self.preferences["last"] = [self._folder]
        self._show_menus(self.view)
        self.setWindowTitle(f"{name} – Desktop CBIR")
        self.view.focus_photos()

    def ask_for_backup(self) -> None:
        """Let the user choose a backup to go back to."""

        def ask(file: Path) -> None:
            text = (
                f"Go back to the tags and searches in {readable(file.name)}, in all your folders? "
                "The present ones are kept in a file beside the catalogue."
            )
            shown = [self._folder] if self.view else []
            confirm(self, "Restore Backup", text, "Restore", lambda: self._restore(file, shown))

        choose_path(self, "Restore a Backup", "open", ask, start=data_folder() / "backups")

    def closeEvent(self, event: QCloseEvent) -> None:
        if self._asks_about_export(self.close):
            event.ignore()
            return
        self.preferences["geometry"] = bytes(self.saveGeometry().toHex().data()).decode()
        self._close_folder()
        self.preferences.save()
        self._collector.release()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if event.mimeData().hasImage() or local_file(event.mimeData()):
            event.setDropAction(Qt.DropAction.CopyAction)
            event.accept()

    def dropEvent(self, event: QDropEvent) -> None:
        path = local_file(event.mimeData())
        if path and os.path.isdir(path):
            self.open_folder(Path(path))
        elif self.view and (event.source() is None or self._on_search_bar(event)):
            self.view.bar.search_for(event.mimeData())
        event.setDropAction(Qt.DropAction.CopyAction)

    def _on_search_bar(self, event: QDropEvent) -> bool:
        """Return whether a drop is meant: a photo let go over its own grid is a slip."""
        point = event.position().toPoint()
        return bool(self.view and self.view.bar.rect().contains(self.view.bar.mapFrom(self, point)))

    def _asks_about_export(self, then: Callable[[], object]) -> bool:
        """If an export is running, ask whether to stop it, and return True."""
        if not (self.view and (exporter := self.view.session.exporter).is_busy()):
            return False

        def stop() -> None:
            exporter.cancel("export")
            QTimer.singleShot(0, self, then)

        text = "An export is still running. If you stop it, some photos will be left out."
        confirm(self, "Stop Export", text, "Stop export", stop)
        return True

    def _offer_backup(self, error: DamageError, folder: AnyPath | None) -> None:
        if (backup := storage.newest_good_backup()) is None:
            self.banner.say(str(error))
            return
        cause = str(error).partition(" The newest good backup")[0]
        self.banner.say(cause)
        text = (
            "The catalogue that holds your tags is damaged or empty. Your photos are not affected."
            f"\n\nGo back to the backup of {backup.time:%d %b %Y, %H:%M}? "
            "The damaged file is kept, and nothing is overwritten."
        )
        confirm(self, "Restore Backup", text, "Restore", lambda: self._restore(None, [folder]))

    def _restore(self, file: Path | None, reopen: Sequence[AnyPath | None]) -> None:
        def restore() -> None:
            self._close_folder()
            self._turn_to(self._welcome())
            self._show_menus(None)
            try:
                Library.restore(file)
                problem = ""
            except CbirError as error:
                problem = str(error)
            for folder in () if problem and file is None else reopen:
                self.open_folder(folder)
            if problem:
                self.banner.say(problem)

        if not self._asks_about_export(restore):
            QTimer.singleShot(0, self, restore)  # Once the dialog that asked has closed.

    def _welcome(self) -> Welcome:
        recent = self.preferences["recent"]
        return Welcome(
            self.ask_for_folder, self.open_sample, self.open_folder, self.open_all, recent
        )

    def _turn_to(self, page: QWidget) -> None:
        self.page.hide()
        self.page.deleteLater()
        self.page = page
        self._layout.addWidget(page, 1)

    def _follow_theme(self) -> None:
        apply_theme(self.preferences["theme"])

    def _close_folder(self) -> None:
        if view := self.view:
            self.view = None
            for dialog in self.findChildren(QDialog):
                if not isinstance(dialog, QFileDialog):  # One of those may be what called us.
                    dialog.close()
            view.remember_layout()
            view.session.close()
            view.session.deleteLater()

    def _show_menus(self, view: FolderView | None) -> None:
        files = FileActions(
            recent=self.preferences["recent"],
            ask_for_folder=self.ask_for_folder,
            open_folder=self.open_folder,
            open_all=self.open_all,
            ask_for_backup=self.ask_for_backup,
        )
        self.setMenuBar(build_menus(self, files, view))
