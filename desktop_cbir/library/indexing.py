"""Keeping a folder's part of the catalogue up to date: indexing, watching, clearing the cache."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence

from desktop_cbir.base.tasks import UNWATCHED, Task
from desktop_cbir.catalogue import Catalogue
from desktop_cbir.catalogue.scopes import Scope
from desktop_cbir.descriptors.neural.builds import remove_old_builds
from desktop_cbir.errors import Cancelled
from desktop_cbir.indexing import Indexer
from desktop_cbir.indexing.catching_up import make_old_sketches
from desktop_cbir.indexing.ocr import run_ocr
from desktop_cbir.indexing.runner import IndexingPriority
from desktop_cbir.indexing.watcher import Watcher
from desktop_cbir.library.descriptors import Descriptors
from desktop_cbir.library.snapshots import Snapshots
from desktop_cbir.records import Filter, IndexReport

_SECONDS_BETWEEN_LOOKS, _SECONDS_BETWEEN_CHECKS = 1.0, 0.05


class Indexing:
    """Indexes one library, for one thread at a time. A window tells it what is on screen."""

    def __init__(
        self, catalogue: Catalogue, scope: Scope, descriptors: Descriptors, snapshots: Snapshots
    ) -> None:
        self._catalogue, self._scope, self._descriptors = catalogue, scope, descriptors
        self._snapshots = snapshots
        self._watcher = Watcher(catalogue, scope)
        self.priority = IndexingPriority(
            lambda name: catalogue.photos.ids(scope, Filter(name)).tolist()
        )

    def index(self, task: Task, ocr: bool = False, facts_first: bool = False) -> IndexReport:
        """Bring the folder up to date. A window wants the `facts_first`, to sort the photos by."""
        before = self._catalogue.folders.revisions(self._scope).photos
        with self._watcher.scanning():
            indexer = Indexer(self._catalogue, self._scope, task, self.priority)
            report = indexer.run(self._descriptors.after_scan, ocr, facts_first)
        if not (report.cancelled or report.offline):
            self._snapshots.mended()
            remove_old_builds()
            if self._catalogue.folders.revisions(self._scope).photos != before:
                self._snapshots.prepare(task)
        if not report.cancelled:
            self._catalogue.safekeeping.back_up_if_due()
        return report

    def identify(
        self, named: Callable[[], Iterable[int]], task: Task, all_keywords: bool = False
    ) -> IndexReport:
        """Scan, and read only what a change to the tags of the photos then `named` needs."""
        report = Indexer(self._catalogue, self._scope, task).identify(named, all_keywords)
        self._catalogue.safekeeping.back_up_if_due()
        return report

    def accept_sidecars(self, photos: Sequence[int]) -> None:
        """Take the sidecars beside these photos for their own. The next scan reads them."""
        with self._catalogue.database.transaction():
            for file in self._catalogue.files.known_files(photos):
                self._catalogue.sidecar_owners.accept(
                    file.photo, file.stamp.sidecar_paths(file.path)
                )

    def run_ocr(self, task: Task) -> None:
        """Read the writing in the indexed photos. Another thread may index meanwhile."""
        run_ocr(self._catalogue, self._scope, self._descriptors.in_use(), task, self.priority)

    def is_due(self) -> bool:
        """Return whether to index again. It is cheap enough to ask each second."""
        return self._watcher.is_due()

    def watch(self, task: Task, ocr: bool = False) -> Iterator[IndexReport]:
        """Index now and after every change, until the task is cancelled. Yield what is news."""
        known = None
        while True:
            report = self.index(task, ocr)
            now = self._catalogue.folders.revisions(self._scope)[:2], report.problems
            if now != known:
                yield report
            known = now
            try:
                self._wait(task)
            except Cancelled:
                return

    def clear_cache(self, everything: bool) -> None:
        """Forget what indexing can rebuild, for all folders or for what only this one holds."""
        make_old_sketches(self._catalogue, UNWATCHED)  # They need the thumbnails.
        self._snapshots.forget()
        photos = self._catalogue.photos
        self._catalogue.cache.clear(None if everything else photos.exclusive_pictures(self._scope))
        self._snapshots.mended()
        remove_old_builds()

    def _wait(self, task: Task) -> None:
        while True:
            for _ in range(round(_SECONDS_BETWEEN_LOOKS / _SECONDS_BETWEEN_CHECKS)):
                task.check()
                time.sleep(_SECONDS_BETWEEN_CHECKS)
            if self.is_due():
                return
