"""Keeping an open folder indexed: the first scan, later changes, pausing, and better models."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, QTimer, Signal

from desktop_cbir.base.tasks import Task
from desktop_cbir.gui.state.folder import OpenFolder
from desktop_cbir.library.descriptors import Coverage
from desktop_cbir.records import FACES, RECOMMENDED, IndexReport

_POLL_MILLISECONDS = 1000


class IndexingState(QObject):
    """`chosen` is the user's descriptor, and `coverage` says how far each model has come."""

    changed = Signal()
    descriptor_changed = Signal()

    def __init__(self, folder: OpenFolder) -> None:
        super().__init__(folder)
        self._folder, self._library = folder, folder.library
        self.chosen = folder.library.descriptors.chosen
        self.report: IndexReport | None = None
        self.coverage: dict[str, Coverage] = {}
        self.has_text = folder.library.descriptors.has_text
        self.has_faces = folder.library.descriptors.face_model is not None
        self.paused = False
        self.priority = folder.library.indexing.priority
        self._timer = QTimer(self, interval=_POLL_MILLISECONDS)
        self._timer.timeout.connect(self._scan_if_due)
        folder.photos_changed.connect(self._measure_coverage)

    @property
    def is_first(self) -> bool:
        """Return whether the first index since opening has yet to end."""
        return self.report is None and not self.paused

    def start(self) -> None:
        """Scan the folder, and index whatever needs it."""
        self.paused, regions = False, self._folder.preferences["tagger"] == "regions"

        has_agreed = self._folder.preferences["second_model"]

        def index(task: Task) -> IndexReport:
            if has_agreed:
                self._library.descriptors.add_second_recommended()
            report = self._library.indexing.index(task, facts_first=True)
            if regions:
                self._library.suggestions.find_regions(task)
            task.check()
            return report

        self._folder.indexer.submit(index, self._ended, "index", 0, self._failed)
        self._timer.start()
        self.changed.emit()

    def pause(self) -> None:
        """Stop, and free the workers' memory. `start` goes on from here."""
        self.paused = True
        self._folder.indexer.cancel("index")
        self._folder.reader.cancel("writing")
        self.changed.emit()

    def read_writing(self) -> None:
        """Read the writing in the photos that are indexed, or stop if the user wants none read."""
        reader = self._folder.reader
        if not self._folder.preferences["writing"]:
            reader.cancel("writing")
        elif not (self.paused or reader.is_busy()):
            reader.submit(self._library.indexing.run_ocr, None, "writing", 0, self._failed)

    def switch(self, name: str, source: Path | None = None) -> None:
        """Choose a descriptor, downloading it if need be: the caller has the user's consent."""
        use = self._library.descriptors.use
        self._folder.installer.submit(
            lambda task: use(name, source, task), self._switched, "install"
        )

    def get_recommended(self) -> None:
        """Use the recommended models, downloading them if need be: the user has consented.

        The first starts on the photos while the second is fetched.
        """
        (first, second), descriptors = RECOMMENDED, self._library.descriptors

        def add_second(_: None) -> None:
            self._switched(None)
            self._folder.installer.submit(partial(descriptors.add, second, None), agreed, "install")

        def agreed(_: None) -> None:
            self._folder.preferences["second_model"] = True
            self._switched(None)

        self._folder.installer.submit(partial(descriptors.use, first, None), add_second, "install")

    def rebuild(self, names: list[str]) -> None:
        """Download and build some installed models again: the user has consented."""

        def rebuild(task: Task) -> None:
            for name in names:
                self._library.rebuild_model(name, progress=task.progress, cancel=task.cancel)

        self.pause()
        self._folder.indexer.submit(rebuild, self._switched, "rebuild")

    def add_faces(self, source: Path | None = None) -> None:
        """Look for faces from now on, downloading the model if need be: the user has consented."""
        add = partial(self._library.descriptors.add, FACES, source)
        self._folder.installer.submit(add, self._switched, "install")

    def remove_faces(self) -> None:
        """Stop looking for faces, and delete those that were found."""
        self.pause()
        self._folder.indexer.submit(lambda _: self._library.remove_model(FACES), self._switched)

    def _measure_coverage(self) -> None:
        descriptors = self._library.descriptors

        def measure(_: Task) -> dict[str, Coverage]:
            return {m.name: descriptors.coverage(m) for m in descriptors.in_use() if m.build}

        if not self._folder.editor.is_busy("coverage"):
            self._folder.editor.submit(measure, self._measured, "coverage", -1)

    def _measured(self, coverage: dict[str, Coverage]) -> None:
        self.coverage = coverage
        self.changed.emit()

    def _ended(self, report: IndexReport) -> None:
        self.report = report
        self._mention_unread(report)
        self._follow_descriptor()
        self.read_writing()
        self._folder.look_for_changes()
        self._measure_coverage()
        self.changed.emit()

    def _mention_unread(self, report: IndexReport) -> None:
        """Say it once for each kind."""
        known = self._folder.preferences["unread_kinds"]
        if report.unread.keys() - known:
            self._folder.preferences["unread_kinds"] = sorted({*known, *report.unread})
            self._folder.failed.emit(report.left_out)

    def _failed(self, message: str) -> None:
        self.pause()
        self._folder.failed.emit(message)

    def _switched(self, _: None) -> None:
        self._follow_descriptor()
        self._folder.reader.cancel("writing")  # The model comes first, and may spare it work.
        self.start()
        self._measure_coverage()

    def _follow_descriptor(self) -> None:
        descriptors = self._library.descriptors
        self.has_text, has_faces = descriptors.has_text, descriptors.face_model is not None
        if (descriptors.chosen, has_faces) != (self.chosen, self.has_faces):
            self.chosen, self.has_faces = descriptors.chosen, has_faces
            self.descriptor_changed.emit()

    def _scan_if_due(self) -> None:
        def scan(due: bool) -> None:
            if due and not self.paused and not indexer.is_busy("index"):
                self.start()

        indexer = self._folder.indexer
        if not self.paused and not indexer.is_busy():  # A network drive may take long to answer.
            indexer.submit(lambda _: self._library.indexing.is_due(), scan, "watch")
