"""Changes to tags and questions to the tagger, each on its thread."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from PySide6.QtCore import QObject, Signal

from desktop_cbir.base.arrays import Ints
from desktop_cbir.base.tasks import Task
from desktop_cbir.base.text import counted, leaf
from desktop_cbir.errors import InputError
from desktop_cbir.gui.state.folder import OpenFolder, Urgency
from desktop_cbir.gui.state.indexing import IndexingState
from desktop_cbir.library.editor import with_tag
from desktop_cbir.library.suggestions import Suggestions
from desktop_cbir.records import ImportReport
from desktop_cbir.search.rounds import Round

T = TypeVar("T")


class Tagging(QObject):
    """The editor works in order, so an undo that is asked for at once still finds its change."""

    tagger_changed = Signal()

    def __init__(self, folder: OpenFolder, indexing: IndexingState) -> None:
        super().__init__(folder)
        self._folder, self._indexing, self._library = folder, indexing, folder.library
        self._editor = folder.library.editor
        indexing.descriptor_changed.connect(self.tagger_changed)

    @property
    def tagger(self) -> str:
        """Return the library's name for the tagger that the settings choose."""
        name, preferences = self._folder.preferences["tagger"], self._folder.preferences
        return "largest-regions" if name == "regions" and preferences["largest_regions"] else name

    def add(self, ids: Ints, tag: str) -> None:
        """Put a tag on photos."""
        self.edit("Add Tag", lambda: self._editor.add(with_tag(ids, tag)), _tagged(ids))

    def rate(self, ids: Ints, stars: int) -> None:
        """Give photos stars."""
        notice = f"Gave {counted(len(ids), 'photo')} {counted(stars, 'star')}."
        self.edit("Rate", lambda: self._editor.rate(dict.fromkeys(ids.tolist(), stars)), notice)

    def add_to_album(self, ids: Ints, tag: str) -> None:
        """Put photos into an album."""
        notice = f"Added {counted(len(ids), 'photo')} to {leaf(tag)}."
        self.edit("Add to Album", lambda: self._editor.add_to_album(ids, tag), notice)

    def take_out_of_album(self, ids: Ints, tag: str) -> None:
        """Take photos out of an album."""
        label, notice = (
            "Take Out of Album",
            f"Took {counted(len(ids), 'photo')} out of {leaf(tag)}.",
        )
        self.edit(label, lambda: self._editor.remove(with_tag(ids, tag), label), notice)

    def set_learned(self, tag: str, is_learned: bool) -> None:
        """Make a tag an album, or an album a tag."""
        self._folder.editor.submit(lambda _: self._editor.set_learned(tag, is_learned))
        self._folder.look_for_changes()

    def accept(self, ids: Ints, tag: str) -> None:
        """Take a suggestion."""
        label = "Accept Suggestion"
        self.edit(label, lambda: self._editor.settle(tag, ids, label=label), _tagged(ids))

    def tag_matches(self, tag: str, matches: Ints, irrelevant: Ints, round: Round | None) -> None:
        """Put a tag on a search's matches, and note that the photos marked no do not deserve it."""
        write = self._editor.tag_matches
        self.edit("Tag All", lambda: write(tag, matches, irrelevant, round), _tagged(matches))

    def remove(self, ids: Ints, tag: str) -> None:
        """Take a tag off photos."""
        self.edit("Remove Tag", lambda: self._editor.remove(with_tag(ids, tag)))

    def reject(self, ids: Ints, tag: str) -> None:
        """Turn a suggestion down."""
        self.edit("Reject Suggestion", lambda: self._editor.reject(with_tag(ids, tag)))

    def review(self, tag: str, right: Ints, wrong: Ints) -> None:
        """Settle a batch: the right photos have the tag, and the wrong ones are denied it."""
        notice = f"Reviewed {counted(len(right) + len(wrong), 'photo')}."
        self.edit("Review Batch", lambda: self._editor.settle(tag, right, wrong), notice)

    def rename(self, old: str, new: str) -> None:
        """Rename, move or merge a tag and those below it, in every letter case."""
        spellings, rename = self._library.browser.spellings, self._editor.rename
        self.edit(
            "Rename Tag", lambda: [rename(tag, new) for tag in spellings(old)], "Tag renamed."
        )

    def delete(self, tag: str) -> None:
        """Take a tag and those below it off every photo, in every letter case."""
        spellings = self._library.browser.spellings
        self.edit("Delete Tag", lambda: [*map(self._editor.delete, spellings(tag))], "Tag deleted.")

    def attach(self, missing: int, photo: int | None) -> None:
        """Give a photo the tags of a missing one, or with None say that it is no candidate."""
        notice = "" if photo is None else "Tags attached."
        self.edit("Attach Tags", lambda: self._editor.attach(missing, photo), notice)

    def count(self, tag: str, done: Callable[[int], object]) -> None:
        """Find how many photos, in any folder, a change to this tag would touch."""
        self._folder.editor.submit(lambda _: self._library.browser.reach_of(tag), done)

    def import_table(self, path: Path, done: Callable[[ImportReport], object]) -> None:
        """Add the tags of a CSV file."""
        self._folder.editor.submit(lambda _: self._editor.import_table(path)[0], done)
        self._folder.history.expect("Import Tags")
        self._folder.look_for_changes()

    def use_keyword_list(self, path: Path | None) -> None:
        """Suggest from the user's own list, or with None from the shipped one."""

        def announce(count: int) -> None:
            words = f"your {counted(count, 'keyword')}" if path else "the built-in words"
            self._folder.noticed.emit(f"Suggestions now come from your tags and {words}.")
            self.tagger_changed.emit()

        self._folder.editor.submit(lambda _: self._library.use_keyword_list(path), announce)

    def choose_tagger(self, tagger: str, largest_regions: bool) -> None:
        """Switch the tagger. Regions, if it needs them, are computed in the background."""
        self._folder.preferences["tagger"] = tagger
        self._folder.preferences["largest_regions"] = largest_regions
        self._indexing.start()
        self.tagger_changed.emit()

    def ask(
        self,
        question: Callable[[Suggestions, str, Task], T],
        done: Callable[[T], object],
        failed: Callable[[str], object],
        key: str,
        urgency: Urgency,
    ) -> None:
        """Put a question to the chosen tagger, on the learner's thread."""
        tagger, suggestions = self.tagger, self._library.suggestions

        def work(task: Task) -> T:
            if tagger != "auto" and suggestions.lacks_regions():
                raise InputError("Suggestions will appear once indexing has found the regions.")
            return question(suggestions, tagger, task)

        self._folder.learner.submit(work, done, key, urgency, failed)

    def edit(self, label: str, write: Callable[[], object], notice: str = "") -> None:
        """Make one change on the editor's thread. `label` is its name in the Edit menu."""
        folder, notice = self._folder, notice and f"{notice} Undo takes it back."
        folder.editor.submit(lambda _: write(), lambda _: folder.noticed.emit(notice))
        folder.history.expect(label)
        folder.look_for_changes()


def _tagged(ids: Ints) -> str:
    return f"Tagged {counted(len(ids), 'photo')}."
