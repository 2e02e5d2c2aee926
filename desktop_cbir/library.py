"""The public entry point: one folder of photos, addressed by path."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Self

from desktop_cbir.base.tasks import Cancel, OnProgress, Task
from desktop_cbir.base.text import checked_tag
from desktop_cbir.catalogue.labels import TYPED
from desktop_cbir.errors import InputError, require_choice, require_count
from desktop_cbir.export import export_photos, import_table
from desktop_cbir.export.formats import chosen_photos
from desktop_cbir.indexing import Indexer
from desktop_cbir.records import (
    SORTS,
    TAGGERS,
    Change,
    ExportReport,
    Filter,
    ImportReport,
    IndexReport,
    Photo,
    Suggestion,
)
from desktop_cbir.workspace import AnyPath, Workspace

if TYPE_CHECKING:
    from desktop_cbir.search import Search
    from desktop_cbir.tagging import Suggester

Paths = Iterable[AnyPath] | AnyPath
TagsByPath = Mapping[str, Iterable[str]] | Mapping[Path, Iterable[str]]


class Library:
    """A folder of photos. Paths are relative to it, with "/"; arguments may also be absolute.

    A method that changes tags returns the number of photos that it changed.
    """

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self._labels = workspace.catalogue.labels
        self._suggester: Suggester | None = None
        self._done: list[Change] = []
        self._undone: list[Change] = []

    @classmethod
    def open(cls, folder: AnyPath, descriptor: str | None = None) -> Self:
        """Open a folder. Naming a neural `descriptor` is consent to download it."""
        return cls(Workspace(folder, descriptor))

    def close(self) -> None:
        """Release the catalogue. Every change was saved when it was made."""
        self._suggester = None
        self.workspace.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def index(self, progress: OnProgress = None, cancel: Cancel = None) -> IndexReport:
        """Bring the catalogue up to date. After a `cancel`, the next call goes on from there."""
        indexer = Indexer(self.workspace.catalogue, self.workspace.root, Task(progress, cancel))
        return indexer.run(self.workspace.descriptor)

    def photos(self, where: Filter | None = None, sort: str = "name") -> list[Photo]:
        """Return the indexed photos, by "name" or newest first by "date"."""
        require_choice("sort order", sort, SORTS)
        where = self.workspace.checked(where)
        ids = self.workspace.catalogue.photos.ids(self.workspace.root, where, sort)
        return list(self.workspace.photos(ids).values())

    def search(
        self,
        like: Paths = (),
        text: str | None = None,
        tag: str | None = None,
        method: str = "plfsvm",
        where: Filter | None = None,
    ) -> "Search":
        """Start a search from example pictures, from words, or from the photos with a tag."""
        from desktop_cbir.search import start_search

        return start_search(self.workspace, like, text, tag, method, self.workspace.checked(where))

    def saved_searches(self) -> list[str]:
        """Return the names of this folder's saved searches."""
        return self.workspace.catalogue.searches.names(self.workspace.root)

    def open_search(self, name: str) -> "Search":
        """Return a saved search, with its marks."""
        from desktop_cbir.search import open_search

        return open_search(self.workspace, name)

    def suggest(
        self,
        photos: Paths | None = None,
        top: int = 5,
        tagger: str = "auto",
        vocabulary: Iterable[str] | None = None,
    ) -> dict[str, list[Suggestion]]:
        """Return the `top` best tags that each photo lacks. `photos=None` means every photo."""
        require_count("top", top)
        require_choice("tagger", tagger, TAGGERS)
        if photos is None:
            ids = self.workspace.catalogue.photos.ids(self.workspace.root).tolist()
        else:
            ids = self.workspace.require(photos)
        words = None if vocabulary is None else _as_list(vocabulary)
        found, paths = self._suggest(ids, top, tagger, words), self.workspace.paths(ids)
        return {paths[photo]: found.get(photo, []) for photo in ids}

    def tags(self) -> dict[str, int]:
        """Return how many photos carry each tag or one below it, for every level."""
        return self.workspace.catalogue.photos.tag_counts(self.workspace.root)

    def add_tags(self, tags: TagsByPath) -> int:
        """Put tags on photos: on all of them or, after an error, on none."""
        return self._remember(self._labels.add(self._pairs(tags), TYPED))

    def remove_tags(self, tags: TagsByPath) -> int:
        """Take tags off photos. No later scan brings them back from the files."""
        return self._remember(self._labels.remove(self._pairs(tags)))

    def reject_tags(self, tags: TagsByPath) -> int:
        """Turn suggestions down, so that they are not made again and the tagger learns."""
        return self._remember(self._labels.reject(self._pairs(tags)))

    def rename_tag(self, old: str, new: str) -> int:
        """Rename, move or merge a tag with those below it, in every folder."""
        return self._remember(self._labels.rename(self._existing(old), checked_tag(new)))

    def delete_tag(self, tag: str) -> int:
        """Take a tag and those below it off the photos of every folder."""
        return self._remember(self._labels.delete(self._existing(tag)))

    def import_tags(self, table: AnyPath) -> ImportReport:
        """Add the tags in a CSV file with the columns `path` and `tags`."""
        report, change = import_table(self.workspace, table)
        self._remember(change)
        return report

    def undo(self) -> bool:
        """Take back the last change that this object made to tags. False if there is none."""
        return self._revert(self._done, self._undone)

    def redo(self) -> bool:
        """Make the last undone change again. False if there is none."""
        return self._revert(self._undone, self._done)

    def export(
        self,
        destination: AnyPath,
        format: str = "csv",
        photos: Paths | None = None,
        *,
        suggestions: int = 0,
        dry_run: bool = False,
    ) -> ExportReport:
        """Write a "csv" or "json" file, or "copies" into a folder, of `photos` or of all tagged.

        `suggestions` adds that many suggested tags for each photo to a file, apart from its tags.
        """
        require_choice("format", format, ("csv", "json", "copies"))
        require_count("suggestions", suggestions)
        ids = chosen_photos(self.workspace, format, self._ids(photos))
        offered = self._suggest(ids, suggestions, "auto", None) if suggestions else None
        return export_photos(
            self.workspace, format, Path(destination), ids, dry_run=dry_run, suggestions=offered
        )

    def write_sidecars(
        self, photos: Paths | None = None, *, naming: str = "auto", dry_run: bool = False
    ) -> ExportReport:
        """Merge tags into XMP sidecars. `naming` is "auto", "short" (photo.xmp) or "long"."""
        ids = self._ids(photos)
        return export_photos(self.workspace, "xmp", None, ids, naming=naming, dry_run=dry_run)

    def embed_keywords(self, photos: Paths | None = None, *, dry_run: bool = False) -> ExportReport:
        """Write tags into the original files. No other method changes a photo."""
        return export_photos(self.workspace, "embed", None, self._ids(photos), dry_run=dry_run)

    def _suggest(
        self, ids: list[int], top: int, tagger: str, vocabulary: list[str] | None
    ) -> dict[int, list[Suggestion]]:
        from desktop_cbir.tagging import Suggester

        self._suggester = self._suggester or Suggester(self.workspace)
        return self._suggester.suggest(ids, top, tagger, vocabulary)

    def _ids(self, photos: Paths | None) -> list[int] | None:
        return None if photos is None else self.workspace.require(photos)

    def _pairs(self, tags: TagsByPath) -> list[tuple[int, str]]:
        if not isinstance(tags, Mapping):
            raise InputError('Give tags by photo, as in {"heron.jpg": ["Birds|Heron"]}.')
        photos = self.workspace.require(tags.keys())
        return [
            (photo, checked_tag(tag))
            for photo, names in zip(photos, tags.values(), strict=True)
            for tag in _as_list(names)
        ]

    def _existing(self, tag: str) -> str:
        if not self._labels.count_branch(tag := checked_tag(tag)):
            raise InputError(f"Unknown tag: no photo has {tag!r}.")
        return tag

    def _remember(self, change: Change) -> int:
        if change:
            self._done.append(change)
            self._undone.clear()
        return len({edit.photo for edit in change})

    def _revert(self, source: list[Change], target: list[Change]) -> bool:
        if not source:
            return False
        target.append(self._labels.revert(source[-1]))
        source.pop()
        return True


def _as_list(words: Iterable[str] | str) -> list[str]:
    """Take a lone string as one word, where iterating would give its letters."""
    if not isinstance(words, Iterable):
        raise InputError(f"Tags must be a list of text, not {type(words).__name__}.")
    return [words] if isinstance(words, str) else list(words)
