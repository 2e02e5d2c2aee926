"""Keeping an open folder indexed: the first scan, later changes, pausing, and better models."""

import os
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PySide6.QtCore import QFileSystemWatcher, QObject, QTimer, Signal

from desktop_cbir.base.tasks import Task
from desktop_cbir.descriptors.descriptor import CLASSIC, Descriptor, on_disk
from desktop_cbir.gui.state.folder import OpenFolder
from desktop_cbir.indexing import Indexer
from desktop_cbir.records import IndexReport
from desktop_cbir.tagging.regions import compute_regions

_ENOUGH_COVERAGE = 0.95
_MOST_WATCHED_FOLDERS = 200
_SECONDS_BETWEEN_SCANS = 10


@dataclass(frozen=True)
class Coverage:
    """How many of the photos that can be shown have the chosen descriptor's vector."""

    described: int = 0
    photos: int = 0


class Indexing(QObject):
    """`chosen` is the user's descriptor. Until it covers the folder, `classic` stands in."""

    changed = Signal()
    descriptor_changed = Signal()

    def __init__(self, folder: OpenFolder) -> None:
        super().__init__(folder)
        self._folder, self._workspace = folder, folder.workspace
        self.chosen = folder.workspace.descriptor
        self.report: IndexReport | None = None
        self.coverage = Coverage()
        self.paused = False
        self.on_screen: list[int] = []
        self._covered: tuple[object, Coverage] = None, Coverage()
        self._next_scan = QTimer(self, singleShot=True)
        self._next_scan.timeout.connect(self._scan_if_idle)
        self._watcher = QFileSystemWatcher(self)
        self._watcher.directoryChanged.connect(self._scan_soon)
        self._disturbed = False
        folder.photos_changed.connect(self._measure_coverage)

    def start(self) -> None:
        """Scan the folder, and index whatever needs it."""
        self.paused = self._disturbed = False
        chosen, regions = self.chosen, self._folder.preferences["tagger"] == "regions"
        self._folder.indexer.submit(
            lambda task: self._index(chosen, regions, task), self._ended, "index", 0, self._failed
        )
        self.changed.emit()

    def pause(self) -> None:
        """Stop, and free the workers' memory. `start` goes on from here."""
        self.paused = True
        self._folder.indexer.cancel("index")
        self.changed.emit()

    def switch(self, name: str, source: Path | None = None) -> None:
        """Choose a descriptor, downloading it if need be: the caller has the user's consent."""

        def install(task: Task) -> Descriptor:
            self._workspace.use(name, source, task)
            return on_disk(name) or CLASSIC

        self._folder.installer.submit(install, self._switched, "install")

    def select_descriptor(self, needs_text: bool) -> None:
        """Point the workspace at the descriptor that serves best now. For the learner's thread."""
        chosen = self.chosen
        coverage = self._coverage(chosen)
        ready = coverage.described >= _ENOUGH_COVERAGE * coverage.photos
        self._workspace.descriptor = (
            chosen if ready or (needs_text and chosen.has_text) else CLASSIC
        )

    def _coverage(self, descriptor: Descriptor) -> Coverage:
        if descriptor == CLASSIC:
            return Coverage()
        state, kept = self._workspace.state(descriptor), self._covered
        if kept[0] != state:
            catalogue = self._workspace.catalogue
            pictures = catalogue.photos.pictures(self._workspace.root)[1]
            described = np.isin(pictures, catalogue.cache.vectors.pictures(descriptor.key))
            kept = self._covered = state, Coverage(int(described.sum()), int((pictures >= 0).sum()))
        return kept[1]

    def _measure_coverage(self) -> None:
        if not self._folder.editor.is_busy("coverage"):
            self._folder.editor.submit(
                lambda _: self._coverage(self.chosen), self._measured, "coverage", priority=-1
            )

    def _measured(self, coverage: Coverage) -> None:
        self.coverage = coverage
        self.changed.emit()

    def _index(
        self, chosen: Descriptor, regions: bool, task: Task
    ) -> tuple[IndexReport, list[str], float]:
        catalogue, root, started = self._workspace.catalogue, self._workspace.root, time.monotonic()
        indexer = Indexer(catalogue, root, task, lambda: self.on_screen)
        report = indexer.run(*dict.fromkeys([CLASSIC, chosen]))
        seconds = time.monotonic() - started
        if regions:
            compute_regions(self._workspace, catalogue.photos.ids(root), task)
        task.check()
        names = ["", *catalogue.photos.subfolders(root)][:_MOST_WATCHED_FOLDERS]
        idle_seconds = 0 if report.read > len(report.problems) else seconds
        return report, [os.fsdecode(root) + name for name in names], idle_seconds

    def _ended(self, outcome: tuple[IndexReport, list[str], float]) -> None:
        self.report, folders, idle_seconds = outcome
        if unwatched := set(filter(str.isprintable, folders)) - set(self._watcher.directories()):
            self._watcher.addPaths(sorted(unwatched))
        # Network drives and edits in place send no signal, so look again, at a cost that is small.
        wait = 1 if self._disturbed else max(_SECONDS_BETWEEN_SCANS, 50 * idle_seconds)
        self._next_scan.start(int(1000 * min(wait, 3600)))
        self._folder.look_for_changes()
        self._measure_coverage()
        self.changed.emit()

    def _failed(self, message: str) -> None:
        self.pause()
        self._folder.failed.emit(message)

    def _switched(self, descriptor: Descriptor) -> None:
        self.chosen = descriptor
        self.start()
        self._measure_coverage()
        self.descriptor_changed.emit()

    def _scan_soon(self) -> None:
        self._disturbed = True
        self._next_scan.start(1000)

    def _scan_if_idle(self) -> None:
        if not self.paused and not self._folder.indexer.is_busy("index"):
            self.start()
