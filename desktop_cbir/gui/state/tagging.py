"""Changes to tags, each one step to undo, and questions to the tagger."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from PySide6.QtCore import QObject, Signal

from desktop_cbir.base.arrays import NO_ROWS, Ints
from desktop_cbir.base.tasks import Task
from desktop_cbir.base.text import checked_tag, counted
from desktop_cbir.catalogue.labels import TYPED
from desktop_cbir.errors import InputError
from desktop_cbir.export import import_table
from desktop_cbir.gui.state.folder import OpenFolder, Urgency
from desktop_cbir.gui.state.history import Step
from desktop_cbir.gui.state.indexing import Indexing
from desktop_cbir.records import Change, ImportReport
from desktop_cbir.stacks import with_companions
from desktop_cbir.tagging import RegionOptions, Suggester, load_keyword_list
from desktop_cbir.tagging.regions import lacks_regions

T = TypeVar("T")


class Tagging(QObject):
    """A RAW file and its JPEG are always tagged together."""

    tagger_changed = Signal()
    imported = Signal(object)

    def __init__(self, folder: OpenFolder, indexing: Indexing) -> None:
        super().__init__(folder)
        self._folder, self._indexing, self._workspace = folder, indexing, folder.workspace
        self._labels = folder.workspace.catalogue.labels
        self._make_suggester()
        indexing.descriptor_changed.connect(self.tagger_changed)

    def add(self, ids: Ints, text: str, origin: str = TYPED, denied: Ints = NO_ROWS) -> None:
        """Put a tag on photos, and note that the `denied` ones do not deserve it."""

        def write() -> Change:
            tag = checked_tag(text)
            added = self._labels.add(self._pairs(ids, tag), origin)
            return added + self._labels.reject(self._pairs(denied, tag))

        self._edit("Add Tag", write, f"Tagged {counted(len(ids), 'photo')}.")

    def remove(self, ids: Ints, tag: str) -> None:
        """Take a tag off photos."""
        self._edit("Remove Tag", lambda: self._labels.remove(self._pairs(ids, tag)))

    def reject(self, ids: Ints, tag: str) -> None:
        """Turn a suggestion down."""
        self._edit("Reject Suggestion", lambda: self._labels.reject(self._pairs(ids, tag)))

    def review(self, tag: str, right: Ints, wrong: Ints, origin: str) -> None:
        """Settle a batch: the right photos have the tag, and the wrong ones are denied it."""

        def write() -> Change:
            denied = self._pairs(wrong, tag)
            change = self._labels.add(self._pairs(right, tag), origin)
            return change + self._labels.remove(denied) + self._labels.reject(denied)

        self._edit("Review Batch", write, f"Reviewed {counted(len(right) + len(wrong), 'photo')}.")

    def rename(self, old: str, new: str) -> None:
        """Rename, move or merge a tag and those below it."""
        self._edit("Rename Tag", lambda: self._labels.rename(old, checked_tag(new)), "Tag renamed.")

    def delete(self, tag: str) -> None:
        """Take a tag and those below it off every photo."""
        self._edit("Delete Tag", lambda: self._labels.delete(tag), "Tag deleted.")

    def count(self, tag: str, done: Callable[[int], object]) -> None:
        """Find how many photos, in any folder, a change to this tag would touch."""
        self._folder.editor.submit(lambda _: self._labels.count_branch(tag), done)

    def import_table(self, path: Path) -> None:
        """Add the tags of a CSV file, and announce the report."""
        reports: list[ImportReport] = []

        def write() -> Change:
            report, change = import_table(self._workspace, path)
            reports.append(report)
            return change

        self._edit("Import Tags", write)
        self._folder.editor.submit(lambda _: None, lambda _: [*map(self.imported.emit, reports)])

    def use_keyword_list(self, path: Path | None) -> None:
        """Suggest from the user's own list, or with None from the shipped one."""

        def announce(count: int) -> None:
            words = f"your {counted(count, 'keyword')}" if path else "the built-in words"
            self._folder.noticed.emit(f"Suggestions now come from your tags and {words}.")
            self.tagger_changed.emit()

        self._folder.editor.submit(lambda _: load_keyword_list(self._workspace, path), announce)

    def choose_tagger(self, tagger: str, largest_regions: bool) -> None:
        """Switch the tagger. Regions, if it needs them, are computed in the background."""
        self._folder.preferences["tagger"] = tagger
        self._folder.preferences["largest_regions"] = largest_regions
        self._make_suggester()
        self._indexing.start()
        self.tagger_changed.emit()

    def ask(
        self,
        question: Callable[[Suggester, str, Task], T],
        done: Callable[[T], object],
        failed: Callable[[str], object],
        key: str,
        urgency: Urgency,
    ) -> None:
        """Put a question to the chosen tagger, on the learner's thread."""
        tagger = self._folder.preferences["tagger"]

        def work(task: Task) -> T:
            workspace = self._workspace
            if tagger == "regions":
                if lacks_regions(workspace, workspace.catalogue.photos.ids(workspace.root)):
                    raise InputError("Suggestions will appear once indexing has found the regions.")
            else:
                self._indexing.select_descriptor(needs_text=not self._labels.names())
            return question(self._suggester, tagger, task)

        self._folder.learner.submit(work, done, key, urgency, failed)

    def _make_suggester(self) -> None:
        options = RegionOptions(largest_regions=self._folder.preferences["largest_regions"])
        self._suggester = Suggester(self._workspace, options=options)

    def _pairs(self, ids: Ints, tag: str) -> list[tuple[int, str]]:
        return [(photo, tag) for photo in with_companions(self._workspace, ids).tolist()]

    def _edit(self, label: str, write: Callable[[], Change], notice: str = "") -> None:
        """The editor works in order, so an undo asked for at once still finds the change."""
        change: Change = []
        folder = self._folder

        def perform(edit: Callable[[], Change], notice: str) -> None:
            def work(_: Task) -> None:
                with self._workspace.catalogue.database.transaction():
                    made = edit()
                change[:] = made

            folder.editor.submit(work, lambda _: folder.noticed.emit(notice))
            folder.look_for_changes()

        def flip() -> None:
            perform(lambda: self._labels.revert(change), "")

        folder.history.record(Step(label, flip, flip))
        perform(write, notice and f"{notice} Undo takes it back.")
