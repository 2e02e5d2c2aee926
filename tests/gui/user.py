"""A person at the window: real clicks and keys, and patience."""

import time

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QAction
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QDialog, QFileDialog, QLineEdit

LEFT, NONE = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
CONTROL, SHIFT = Qt.KeyboardModifier.ControlModifier, Qt.KeyboardModifier.ShiftModifier


def breathe():
    QApplication.processEvents()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    time.sleep(0.002)  # Unlike QTest.qWait, this lets the threads have Python's lock.


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "The window never got there."
        breathe()


class User:
    def __init__(self, window):
        self.window = window

    @property
    def view(self):
        return self.window.view

    @property
    def session(self):
        return self.view.session

    @property
    def grid(self):
        return self.view.results.grid

    def open(self, folder):
        self.window.open_folder(folder)
        wait_until(lambda: self.session.indexing.report)
        self.settle()

    def settle(self):
        for _ in range(3):
            breathe()
            wait_until(lambda: not self.session.is_busy())

    def names(self, ids):
        paths = self.session.library.names.paths(ids)
        return [paths[photo] for photo in ids]

    def shown(self):
        return self.names(self.grid.ids)

    def tags(self):
        library = self.session.library
        photos = library.names.photos(library.browser.tagged())
        return {photo.path: photo.tags for photo in photos.values()}

    def place(self, photo, grid):
        return self.names(grid.ids).index(photo) if isinstance(photo, str) else photo

    def cell(self, photo, grid=None):
        """Scroll to a photo, given by path or place, and return its cell on screen."""
        grid = grid or self.grid
        place = self.place(photo, grid)
        grid.verticalScrollBar().setValue(grid.cells.cell(place).top() - 40)
        return grid.on_screen(grid.cells.cell(place))

    def select(self, photo, modifier=NONE, grid=None):
        grid = grid or self.grid
        QTest.mouseClick(grid.viewport(), LEFT, modifier, self.cell(photo, grid).center())

    def toggle(self, photo, relevant, grid=None):
        grid = grid or self.grid
        if not grid.toggles:  # While browsing there are only the keys.
            self.select(photo, grid=grid)
            QTest.keyClick(grid, Qt.Key.Key_P if relevant else Qt.Key.Key_X)
            return
        self.cell(photo, grid)
        at = grid.on_screen(grid.toggle_area(self.place(photo, grid), relevant)).center()
        QTest.mouseClick(grid.viewport(), LEFT, NONE, at)

    def dialog(self):
        wait_until(self.dialogs)
        return self.dialogs()[-1]

    def dialogs(self):
        return [dialog for dialog in self.window.findChildren(QDialog) if dialog.isVisible()]

    def button(self, text):
        scope = self.dialogs()[-1] if self.dialogs() else self.window
        buttons = (b for b in scope.findChildren(QAbstractButton) if b.isVisible())
        return next(
            (b for b in buttons if text in (b.text().replace("&", ""), b.accessibleName())), None
        )

    def press(self, text):
        wait_until(lambda: self.button(text), seconds=30)
        QTest.mouseClick(self.button(text), LEFT)
        self.settle()

    def action(self, text):
        actions = self.window.menuBar().findChildren(QAction)
        actions += self.view.sidebar.tags.tree.actions() if self.view else []
        return next(a for a in actions if a.text().replace("&", "").startswith(text))

    def menu(self, text):
        self.action(text).trigger()
        self.settle()

    def keys(self, *keys):
        """Type into whatever has the focus. A key is a Qt key, (key, modifier) or ASCII text."""
        for key in keys:
            [self.window, *self.dialogs()][-1].activateWindow()
            wait_until(lambda: QApplication.focusWidget() or QApplication.activeWindow(), 10)
            target = QApplication.focusWidget() or QApplication.activeWindow()
            if isinstance(key, str):
                QTest.keyClicks(target, key)
            else:
                QTest.keyClick(target, *(key if isinstance(key, tuple) else [key]))
            self.settle()

    def mnemonic(self, key):
        """Press Alt and a button's letter. Qt clicks it after a moment."""
        self.keys((key, Qt.KeyboardModifier.AltModifier))
        wait_until(lambda: not any(b.isDown() for b in self.window.findChildren(QAbstractButton)))
        self.settle()

    def answer(self, text, verb):
        self.dialog().findChild(QLineEdit).setText(text)
        self.press(verb)

    def pick(self, path):
        dialog = self.dialog()
        assert isinstance(dialog, QFileDialog)
        dialog.reject()
        dialog.fileSelected.emit(str(path))
        self.settle()

    def tag(self, paths, tag):
        for number, path in enumerate(paths):
            self.select(path, CONTROL if number else NONE)
        self.view.inspector.entry.setText(tag)
        QTest.keyClick(self.view.inspector.entry, Qt.Key.Key_Return)
        self.settle()
