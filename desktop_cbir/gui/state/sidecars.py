"""How many sidecars lag behind the tags, and writing them as the tags change."""

from PySide6.QtCore import QObject, Signal

from desktop_cbir.base.arrays import NO_ROWS, Ints
from desktop_cbir.base.tasks import Task
from desktop_cbir.base.text import counted
from desktop_cbir.gui.state.folder import OpenFolder
from desktop_cbir.library.exporter import Audience, Export

_Found = tuple[Ints, dict[str, str], dict[tuple[int, str], str]]


class Sidecars(QObject):
    """`skipped` says why the last writing left some of the `stale` photos as they were.

    `conflicts` are the tags that another program dropped, by photo and tag, with the photo's path.
    """

    changed = Signal()
    audience_changed = Signal()

    def __init__(self, folder: OpenFolder) -> None:
        super().__init__(folder)
        self._folder, self._is_due, self._is_asked = folder, False, False
        self.stale: Ints = NO_ROWS
        self.skipped: dict[str, str] = {}
        self.conflicts: dict[tuple[int, str], str] = {}
        self.audience = Audience()
        folder.tags_changed.connect(self.refresh)

    @property
    def automatic(self) -> bool:
        """Return whether they are written after each change."""
        return bool(self._folder.preferences["write_sidecars"])

    @property
    def are_in_use(self) -> bool:
        """Return whether the user has ever asked for sidecars."""
        preferences = self._folder.preferences
        was_exported = preferences["export"].get("format") == "xmp"
        return bool(self.automatic or preferences["uses_sidecars"] or was_exported)

    def automate(self, automatic: bool) -> None:
        """Choose whether they are written after each change."""
        self._folder.preferences["write_sidecars"] = automatic
        self.refresh()

    def write(self) -> None:
        """Write those that are out of date."""
        self._is_asked = self._folder.preferences["uses_sidecars"] = True
        self.refresh()

    def refresh(self) -> None:
        """Count them again, after any writing that is wanted. A change meanwhile waits its turn."""
        self._is_due = self._folder.keeper.is_busy()
        if self._is_due:
            return
        library, writes = self._folder.library, self.automatic or self._is_asked
        exporter, was_asked, self._is_asked = library.exporter, self._is_asked, False
        how = Export("xmp", None, self._folder.preferences["naming"], unasked=True)

        def work(task: Task) -> _Found:
            stale = exporter.stale_sidecars()
            skipped = self.skipped if len(stale) else {}
            if writes and len(stale):
                skipped = dict(exporter.run(how, stale, task).skipped)
                stale = exporter.stale_sidecars()
            pairs = library.editor.conflicts()
            paths = library.names.paths({photo for photo, _ in pairs})
            return stale, skipped, {pair: paths[pair[0]] for pair in pairs}

        def show(found: _Found) -> None:
            if was_asked:
                left = f"{counted(len(found[0]), 'sidecar')} could not be written."
                self._folder.noticed.emit(left if len(found[0]) else "The sidecars are written.")
            self._show(found)

        self._folder.keeper.submit(work, show, "sidecars")

    def look_for_programs(self) -> None:
        """Find out which other programs are in use."""

        def show(audience: Audience) -> None:
            self.audience = audience
            self.audience_changed.emit()

        self._folder.editor.submit(lambda _: self._folder.library.exporter.audience(), show)

    def use_programs(self, names: tuple[str, ...]) -> None:
        """Remember the user's other programs."""
        self._folder.editor.submit(lambda _: self._folder.library.exporter.use_programs(names))
        self.look_for_programs()

    def settle(self, pairs: list[tuple[int, str]], keep: bool) -> None:
        """Keep tags that another program dropped, or take them off."""
        folder = self._folder
        settle = folder.library.editor.settle_conflicts
        folder.editor.submit(lambda _: settle(pairs, keep), lambda _: self.refresh())
        folder.history.refresh()
        folder.look_for_changes()

    def _show(self, found: _Found) -> None:
        self.stale, self.skipped, self.conflicts = found
        self.changed.emit()
        if self._is_due:
            self.refresh()
