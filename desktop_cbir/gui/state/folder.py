"""An open folder: its library, and the threads that work on it."""

import sys
from enum import IntEnum, auto

from PySide6.QtCore import QObject, QTimer, Signal

from desktop_cbir.gui.state.history import History
from desktop_cbir.gui.state.preferences import Preferences
from desktop_cbir.gui.state.worker import Worker
from desktop_cbir.library import Library
from desktop_cbir.library.browser import Revisions

_POLL_MILLISECONDS = 1000


class Urgency(IntEnum):
    """The learner's jobs. Each interrupts those listed before it.

    Suggestions can take minutes when a keyword list is first read, so little may wait for them.
    """

    NEWS = auto()
    DUPLICATES = auto()
    REGIONS = auto()
    SUGGESTIONS = auto()
    OVERVIEW = auto()
    REVIEW = auto()
    CURVES = auto()
    ROUND = auto()


class OpenFolder(QObject):
    """Each kind of work has a thread of its own, so that none waits for another kind."""

    photos_changed = Signal()
    tags_changed = Signal()
    searches_changed = Signal()
    failed = Signal(str)
    noticed = Signal(str)

    def __init__(self, library: Library, preferences: Preferences, parent: QObject) -> None:
        super().__init__(parent)
        self.library, self.preferences = library, preferences
        self.workers = [Worker(self) for _ in range(10)]
        (
            self.learner,  # Feedback and annotation
            self.editor,  # Edits and lists, in the order in which they were asked for
            self.looker,  # Closer looks
            self.indexer,
            self.reader,  # The writing in photos
            self.installer,
            self.exporter,
            self.keeper,  # Sidecars that are out of date
            self.thumbnailer,
            self.previewer,
        ) = self.workers
        for worker in self.workers:
            worker.failed.connect(self.failed)
            worker.crashed.connect(self._report_crash)
        self.history = History(self, library, self.editor)
        self.history.noticed.connect(self.noticed)
        self.history.travelled.connect(self.look_for_changes)
        self.tags_changed.connect(self.history.refresh)
        self.searches_changed.connect(self.history.refresh)
        self._revisions = library.browser.revisions()
        self._timer = QTimer(self, interval=_POLL_MILLISECONDS)
        self._timer.timeout.connect(self._poll)
        self._timer.start()

    def is_busy(self) -> bool:
        """Return whether any thread still owes a result."""
        return any(worker.is_busy() for worker in self.workers)

    def look_for_changes(self) -> None:
        """Announce what this or another program has changed in the catalogue."""
        self.editor.submit(lambda _: self.library.browser.revisions(), self._compare, "revisions")

    def stop(self) -> None:
        """Cancel what can be cancelled, finish saving, and wait for every thread."""
        for timer in self.findChildren(QTimer):
            timer.stop()
        for worker in self.workers:
            worker.stop()
        for worker in self.workers:
            worker.wait()

    def _poll(self) -> None:
        if not self.editor.is_busy():
            self.look_for_changes()

    def _compare(self, revisions: Revisions) -> None:
        before, self._revisions = self._revisions, revisions
        if revisions.photos != before.photos:
            self.photos_changed.emit()
        if revisions.tags != before.tags:
            self.tags_changed.emit()
        if revisions.searches != before.searches:
            self.searches_changed.emit()

    def _report_crash(self, error: Exception) -> None:
        sys.excepthook(type(error), error, error.__traceback__)
