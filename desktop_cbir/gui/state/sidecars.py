"""How many sidecars lag behind the tags, and writing them as the tags change."""

from PySide6.QtCore import QObject, Signal

from desktop_cbir.base.arrays import NO_ROWS, Ints
from desktop_cbir.base.tasks import Task
from desktop_cbir.gui.state.folder import OpenFolder
from desktop_cbir.library.exporter import Export


class Sidecars(QObject):
    """`skipped` says why the last writing left some of the `stale` photos as they were."""

    changed = Signal()

    def __init__(self, folder: OpenFolder) -> None:
        super().__init__(folder)
        self._folder, self._is_due, self._is_asked = folder, False, False
        self.stale: Ints = NO_ROWS
        self.skipped: dict[str, str] = {}
        folder.tags_changed.connect(self.refresh)

    @property
    def automatic(self) -> bool:
        """Return whether they are written after each change."""
        return bool(self._folder.preferences["write_sidecars"])

    def automate(self, automatic: bool) -> None:
        """Choose whether they are written after each change."""
        self._folder.preferences["write_sidecars"] = automatic
        self.refresh()

    def write(self) -> None:
        """Write those that are out of date."""
        self._is_asked = True
        self.refresh()

    def refresh(self) -> None:
        """Count them again, after any writing that is wanted. A change meanwhile waits its turn."""
        self._is_due = self._folder.keeper.is_busy()
        if self._is_due:
            return
        exporter, writes = self._folder.library.exporter, self.automatic or self._is_asked
        how, self._is_asked = Export("xmp", None, self._folder.preferences["naming"]), False

        def work(task: Task) -> tuple[Ints, dict[str, str]]:
            stale = exporter.stale_sidecars()
            if not (writes and len(stale)):
                return stale, self.skipped if len(stale) else {}
            skipped = dict(exporter.run(how, stale, task).skipped)
            return exporter.stale_sidecars(), skipped

        self._folder.keeper.submit(work, self._show, "sidecars")

    def _show(self, found: tuple[Ints, dict[str, str]]) -> None:
        self.stale, self.skipped = found
        self.changed.emit()
        if self._is_due:
            self.refresh()
