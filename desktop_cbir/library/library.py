"""The public entry point: one folder of photos or all of them, addressed by path."""

import io
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Self, TextIO, cast

from desktop_cbir.base import locations
from desktop_cbir.base.tasks import Cancel, OnProgress, Task
from desktop_cbir.base.text import checked_tag, readable
from desktop_cbir.catalogue import Catalogue
from desktop_cbir.catalogue.scopes import EVERYWHERE, Scope
from desktop_cbir.catalogue.stacks import Stacks
from desktop_cbir.descriptors.encoder import Encoder
from desktop_cbir.errors import (
    InputError,
    checked_count,
    checked_limit,
    checked_share,
    checked_text,
    require_choice,
)
from desktop_cbir.library import storage
from desktop_cbir.library.browser import Browser
from desktop_cbir.library.copies import Copies
from desktop_cbir.library.descriptors import Descriptors
from desktop_cbir.library.editor import Edited, Editor
from desktop_cbir.library.exporter import Export, Exporter
from desktop_cbir.library.face_editor import FaceEditor
from desktop_cbir.library.folders import LibraryFolders
from desktop_cbir.library.indexing import Indexing
from desktop_cbir.library.late_boxes import boxes_on_use
from desktop_cbir.library.names import (
    FacesOrCrops,
    Names,
    Parts,
    Paths,
    as_list,
    checked_path,
    root_of,
    spelled_root,
)
from desktop_cbir.library.open_searches import OpenSearches
from desktop_cbir.library.own_steps import OwnSteps
from desktop_cbir.library.recogniser import Recogniser
from desktop_cbir.library.searching import Searching
from desktop_cbir.library.snapshots import Snapshots
from desktop_cbir.library.stored_searches import StoredSearches
from desktop_cbir.library.suggestions import Suggestions
from desktop_cbir.records import (
    DESCRIPTORS,
    SORTS,
    AnyPath,
    Backup,
    Candidate,
    Chip,
    Crop,
    DuplicateGroup,
    ExportReport,
    Face,
    Filter,
    Folder,
    IdenticalCopy,
    ImportReport,
    IndexReport,
    MissingPhoto,
    Photo,
    Step,
    Suggestion,
    TagSummary,
    TrashReport,
)

if TYPE_CHECKING:
    from desktop_cbir.library.search import Search

TagsByPath = Mapping[str, Iterable[str]] | Mapping[Path, Iterable[str]]


class Library:
    """A folder of photos. Paths are relative to it, with "/"; arguments may also be absolute.

    A method that changes tags returns the number of photos that it changed. Each method checks its
    arguments and hands on to one of the parts, which work by photo id. The window uses those same
    parts; they are not public.
    """

    def __init__(self, catalogue: Catalogue, scope: Scope, stacked: bool) -> None:
        self._catalogue = catalogue
        self._encoder, stacks = Encoder(catalogue.cache), Stacks(catalogue, scope, stacked)
        self.names = Names(catalogue, scope)
        self.added_folders = LibraryFolders(catalogue, scope, self.names)
        self.descriptors = Descriptors(catalogue, scope)
        self.snapshots = Snapshots(catalogue, scope, self.descriptors)
        self.indexing = Indexing(catalogue, scope, self.descriptors, self.snapshots)
        self.browser = Browser(catalogue, scope, stacks)
        self.recogniser = Recogniser(catalogue, scope, stacks, self.descriptors, self._encoder)
        self.editor = Editor(catalogue, scope, self.names, stacks, self.recogniser)
        self.face_editor = FaceEditor(catalogue, scope, self.editor, self.recogniser)
        self.copies = Copies(catalogue, scope, self.editor)
        self.searching = Searching(
            catalogue, scope, self.names, stacks, self.snapshots, self._encoder, self.recogniser
        )
        self.searches = StoredSearches(catalogue, scope, stacks)
        self.suggestions = Suggestions(
            catalogue,
            scope,
            stacks,
            self.descriptors,
            self.snapshots,
            self._encoder,
            self.recogniser,
        )
        self.exporter = Exporter(catalogue, scope, stacks, self.suggestions, self.added_folders)
        self.open_searches = OpenSearches(
            self.searches, self.searching, self.names, self.browser, self.editor
        )
        self._steps = OwnSteps(self.editor)

    @classmethod
    def open(
        cls,
        folder: AnyPath,
        descriptor: str | None = None,
        *,
        stacked: bool = False,
        videos: bool = False,
        offline: bool = False,
    ) -> Self:
        """Open a folder. Naming a neural `descriptor` is consent to download it.

        With `stacked`, the files of one shot are listed, tagged and exported as one photo. With
        `offline`, the photos of a drive that is away are listed too, even if the folder is on it.
        """
        may_be_away = offline and checked_path(folder)
        root = spelled_root(folder) if may_be_away else root_of(folder)
        return cls._open(Scope(0, root, videos, offline), descriptor, stacked)

    @classmethod
    def open_all(cls, descriptor: str | None = None, *, stacked: bool = False) -> Self:
        """Open every folder that was added, with videos and offline photos. Paths are absolute."""
        return cls._open(Scope(0, EVERYWHERE, True, True), descriptor, stacked)

    @classmethod
    def _open(cls, scope: Scope, descriptor: str | None, stacked: bool) -> Self:
        if descriptor is not None:
            require_choice("descriptor", descriptor, DESCRIPTORS)
        catalogue = Catalogue(locations.data_folder(), locations.cache_folder())
        try:
            if scope.offline and not (scope.is_whole or len(catalogue.photos.ids(scope, limit=1))):
                root_of(scope.path)
            library = cls(
                catalogue, replace(scope, id=catalogue.folders.open(scope.root).id), stacked
            )
            if scope.offline:
                library.added_folders.notice_absences()
            if descriptor is not None:
                library.use_descriptor(descriptor)
        except BaseException:
            catalogue.close()
            raise
        return library

    def close(self) -> None:
        """Release the catalogue. Every change was saved when it was made."""
        self._let_go_of_vectors()
        self._encoder.close()
        self.browser.close()
        self._catalogue.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    # Folders

    def folders(self) -> list[Folder]:
        """Return the folders that `open_all` covers."""
        return self.added_folders.folders()

    def add_folder(self, folder: AnyPath) -> None:
        """Add a folder to those that `open_all` covers. The next `index` reads it."""
        self.added_folders.add(folder)

    def remove_folder(self, folder: AnyPath) -> None:
        """Take an added folder out again. Its files are untouched, and its tags are kept."""
        self.added_folders.remove(folder)

    def excluded_folders(self) -> dict[str, str]:
        """Return the subfolders that are neither indexed nor listed, each with the reason."""
        return self.added_folders.excluded()

    def exclude_folder(self, folder: AnyPath, excluded: bool = True) -> None:
        """Leave a subfolder out, with its tags kept. `False` brings one back, even a hidden one."""
        self.added_folders.exclude(folder, bool(excluded))

    # Indexing and listing

    @property
    def descriptor(self) -> str:
        """Return the name of the descriptor in use."""
        return self.descriptors.chosen.name

    def use_descriptor(
        self,
        name: str,
        *,
        model_from: AnyPath | None = None,
        progress: OnProgress = None,
        cancel: Cancel = None,
    ) -> None:
        """Switch descriptors. A neural one is downloaded, or built from files in `model_from`."""
        self.descriptors.use(name, _folder(model_from), Task(progress, cancel))

    def models(self) -> list[str]:
        """Return the names of the models that work beside the descriptor."""
        return self.descriptors.added()

    def add_model(
        self,
        name: str,
        model_from: AnyPath | None = None,
        *,
        progress: OnProgress = None,
        cancel: Cancel = None,
    ) -> None:
        """Have a model work beside the descriptor, from the next `index` on.

        It is downloaded, or built from the files in `model_from`.
        """
        self.descriptors.add(name, _folder(model_from), Task(progress, cancel))

    def rebuild_model(
        self,
        name: str,
        model_from: AnyPath | None = None,
        *,
        progress: OnProgress = None,
        cancel: Cancel = None,
    ) -> None:
        """Build an installed model again, for this version and this computer's graphics card.

        It is downloaded again, or built from `model_from`. Each folder may need indexing anew.
        """
        self._let_go_of_vectors()
        self.descriptors.rebuild(name, _folder(model_from), Task(progress, cancel))

    def remove_model(self, name: str) -> None:
        """Stop using an added model, and delete what it computed. Tags and marks stay."""
        self._let_go_of_vectors()
        self.descriptors.remove(name)

    def index(
        self, progress: OnProgress = None, cancel: Cancel = None, *, writing: bool = False
    ) -> IndexReport:
        """Bring the catalogue up to date. After a `cancel`, the next call goes on from there.

        With `writing`, it then reads the writing in the photos.
        """
        return self.indexing.index(Task(progress, cancel), ocr=writing)

    def watch(
        self, progress: OnProgress = None, cancel: Cancel = None, *, writing: bool = False
    ) -> Iterator[IndexReport]:
        """Index now and at each change in the folder, yielding each report, until `cancel`."""
        return self.indexing.watch(Task(progress, cancel), writing)

    def photos(self, where: Filter | None = None, sort: str = "name") -> list[Photo]:
        """Return the indexed photos, by "name", newest first by "date", or "oldest" first."""
        require_choice("sort order", sort, SORTS)
        return list(
            self.names.photos(self.browser.listed(self.names.checked(where), sort)).values()
        )

    def tags(self) -> dict[str, int]:
        """Return how many photos carry each tag or one below it, for every level."""
        return self.browser.tag_counts()

    def places(self) -> dict[str, int]:
        """Return how many photos are from each country, region and town."""
        return dict(sorted(self.browser.census().levels.items()))

    def people(self) -> dict[str, int]:
        """Return how many photos show each person, by a tag under People or by a named region."""
        return self.browser.people()

    # Faces

    def faces(self, photos: Paths | None = None) -> list[Face]:
        """Return the faces in some photos, or in all. There are none without the `faces` model."""
        ids = self.browser.listed() if photos is None else self.names.require(photos)
        return self.names.faces(self.recogniser.faces(ids))

    def face_groups(
        self, *, progress: OnProgress = None, cancel: Cancel = None
    ) -> list[list[Face]]:
        """Return the faces that have no name, grouped by person, the largest group first."""
        groups = self.recogniser.groups(Task(progress, cancel)).unnamed
        faces = iter(self.names.faces([face for group in groups for face in group]))
        return [list(islice(faces, len(group))) for group in groups]

    def name_faces(self, faces: FacesOrCrops, name: str | None) -> int:
        """Tag the faces' photos with a person, each at its box. None takes their names off."""
        return self._own(self.face_editor.name(self.names.places(faces), name))

    def hide_faces(self, faces: FacesOrCrops, hidden: bool = True) -> int:
        """Keep strangers' faces out of the groups and the suggestions. `False` shows them again."""
        return self._own(self.face_editor.hide(self.names.places(faces), bool(hidden)))

    def take_out_faces(self, faces: FacesOrCrops) -> int:
        """Say that faces are not the person of their group. They become a group of their own."""
        return self._own(self.face_editor.take_out(self.names.places(faces)))

    def tag_box(self, crop: Crop, tag: str) -> int:
        """Put a tag on a photo at a box, such as around a pet. It is learned from that part."""
        [(photo, place)] = self.names.places([crop])
        return self._own(self.face_editor.tag_box(photo, place, tag))

    # Duplicates and stacks

    def duplicates(self, *, progress: OnProgress = None, cancel: Cancel = None) -> list[list[str]]:
        """Return the groups of photos that are copies of one picture, or nearly."""
        found = self.browser.duplicates(Task(progress, cancel)).among(self.browser.listed())
        return list(map(self.names.in_order, found))

    def duplicate_groups(
        self, *, progress: OnProgress = None, cancel: Cancel = None
    ) -> list[DuplicateGroup]:
        """Return each photo that has spares, with them: the groups that can go to the trash."""
        return [
            DuplicateGroup(self.names.in_order([row.id for row in photos]), exact)
            for photos, exact in self.copies.groups(Task(progress, cancel))
        ]

    def merge_tags(self, photos: Paths) -> int:
        """Give each of some photos the tags of all."""
        return self._own(self.copies.merge_tags(self.names.require(photos)))

    def keep_apart(self, photos: Paths) -> None:
        """Say that some photos are not duplicates of each other."""
        self._own(self.copies.keep_apart(self.names.require(photos)))

    def trash_duplicates(self, keep: AnyPath, others: Paths) -> int:
        """Move spares of a photo to the system's trash, and give it their tags. Say how many."""
        [kept], spare = self.names.require([keep]), self.names.require(others)
        return self._own(self.copies.trash(kept, spare))

    def identical_copies(
        self, *, progress: OnProgress = None, cancel: Cancel = None
    ) -> list[IdenticalCopy]:
        """Return the spares that have the very bytes of another photo. Nothing is moved."""
        found = self.copies.identical(Task(progress, cancel))
        paths = self.names.paths(row.id for each in found for row in each[:2])
        return [IdenticalCopy(paths[spare.id], paths[keep.id], away) for spare, keep, away in found]

    def trash_identical(
        self,
        copies: Iterable[IdenticalCopy] | None = None,
        *,
        progress: OnProgress = None,
        cancel: Cancel = None,
    ) -> TrashReport:
        """Move such copies to the trash: by default, all but those that lie `elsewhere`."""
        if copies is None:
            found = self.identical_copies(progress=progress, cancel=cancel)
            copies = [each for each in found if not each.elsewhere]
        copies = as_list(copies)
        if not all(isinstance(each, IdenticalCopy) for each in copies):
            raise InputError("Give the records that identical_copies() returned.")
        spares, kept = [each.path for each in copies], [each.keep for each in copies]
        keepers = dict(zip(self.names.require(spares), self.names.require(kept), strict=True))
        moved, skipped, steps = self.copies.trash_identical(keepers, Task(progress, cancel))
        for step in steps:
            self._steps.add(step)
        paths = self.names.paths(keepers)
        return TrashReport(
            sorted(map(paths.__getitem__, moved)), {paths[p]: why for p, why in skipped.items()}
        )

    def stacks(self) -> list[list[str]]:
        """Return the files of each shot that has several, the one that is shown first."""
        return sorted(map(self.names.in_order, self.browser.stacks.groups()))

    # Searching

    def search(
        self,
        like: Parts = (),
        text: str | None = None,
        tag: str | None = None,
        method: str = "plfsvm",
        where: Filter | None = None,
    ) -> "Search":
        """Start a search from pictures, crops, the search box's text, or the photos with a tag."""
        return self.open_searches.new(self.searching.query(like, text, tag, method, where))

    def chips(self, text: str) -> list[Chip]:
        """Return the places, dates, tags and the like that a search would find in a text."""
        return self.searching.parse(checked_text("text", text)).chips

    def completions(self, text: str) -> list[str]:
        """Return the texts in which the last words have become a name that the library knows."""
        return self.searching.completions(checked_text("text", text) and text)

    def saved_searches(self) -> list[str]:
        """Return the names of this folder's saved searches."""
        return self.searches.names()

    def open_search(self, name: str) -> "Search":
        """Return a saved search, with its marks."""
        stored = self.searches.named(name)
        return self.open_searches.new(stored.query, stored)

    def current_search(self) -> "Search":
        """Return the search that the folder's window shows, or showed last."""
        return self.open_searches.of_window()

    def delete_search(self, name: str) -> None:
        """Delete a saved search."""
        self.searches.delete(name)

    # Tagging

    def add_tags(self, tags: TagsByPath) -> int:
        """Put tags on photos: on all of them or, after an error, on none."""
        return self._own(self.editor.add(self._pairs(tags)))

    def remove_tags(self, tags: TagsByPath) -> int:
        """Take tags off photos. No later scan brings them back from the files."""
        return self._own(self.editor.remove(self._pairs(tags)))

    def reject_tags(self, tags: TagsByPath) -> int:
        """Turn suggestions down, so that they are not made again and the tagger learns."""
        return self._own(self.editor.reject(self._pairs(tags)))

    def rename_tag(self, old: str, new: str) -> int:
        """Rename, move or merge a tag with those below it, in every folder."""
        return self._own(self.editor.rename(old, new))

    def delete_tag(self, tag: str) -> int:
        """Take a tag and those below it off the photos of every folder."""
        return self._own(self.editor.delete(tag))

    def set_ratings(self, stars: Mapping[str, int] | Mapping[Path, int]) -> int:
        """Give photos from 0 to 5 stars: all of them or, after an error, none."""
        if not isinstance(stars, Mapping):
            raise InputError('Give ratings by photo, as in {"heron.jpg": 4}.')
        photos = self.names.require(stars.keys())
        return self._own(self.editor.rate(dict(zip(photos, stars.values(), strict=True))))

    def set_learned(self, tag: str, learned: bool) -> None:
        """Say whether a tag and those below it are suggested and reviewed. An album's is not."""
        self.editor.set_learned(tag, bool(learned))

    def albums(self) -> list[str]:
        """Return the tags in use, in any folder, that are not learned."""
        return self.browser.albums()

    def import_tags(self, table: AnyPath) -> ImportReport:
        """Add the tags in a CSV file with the columns `path` and `tags`."""
        report, edited = self.editor.import_table(table)
        self._own(edited)
        return report

    def missing_photos(self) -> list[MissingPhoto]:
        """Return the photos whose files are gone and whose tags are kept aside."""
        missing = self.browser.missing()
        return [
            MissingPhoto(photo.path, photo.tags, self.names.in_order(missing[id_]), id_)
            for id_, photo in self.names.photos(list(missing)).items()
        ]

    def attach_tags(self, missing: MissingPhoto | AnyPath, photo: AnyPath | None) -> int:
        """Give a photo the tags and marks of a missing one. None dismisses its candidates."""
        known = self.missing_photos()
        if isinstance(missing, MissingPhoto):
            name, ids = missing.path, [each.id for each in known if each.id == missing.id]
        else:
            name, full = checked_path(missing), self.names.absolute(missing)
            ids = [each.id for each in known if self.names.folder / each.path == full]
        if not ids:
            raise InputError(f"No tags are kept aside for a missing photo named {readable(name)}.")
        target = None if photo is None else self.names.require([photo])[0]
        return self._own(self.editor.attach(max(ids), target))

    def accept_sidecars(self, photos: Paths) -> None:
        """Say that the sidecars beside these photos are theirs. The next `index` reads them."""
        self.indexing.accept_sidecars(self.names.require(photos))

    # Suggestions and review

    def suggest(
        self,
        photos: Paths | None = None,
        top: int | None = 5,
        tagger: str = "auto",
        vocabulary: Iterable[str] | None = None,
        *,
        progress: OnProgress = None,
        cancel: Cancel = None,
    ) -> dict[str, list[Suggestion]]:
        """Return the `top` best tags that each photo lacks. `photos=None` means every photo."""
        most = checked_count("top", 2**31 if top is None else top)
        ids = self.browser.listed().tolist() if photos is None else self.names.require(photos)
        words = None if vocabulary is None else as_list(vocabulary)
        found = self.suggestions.for_photos(ids, most, tagger, words, Task(progress, cancel))
        paths = self.names.paths(ids)
        return {paths[photo]: found.get(photo, []) for photo in ids}

    def subjects(
        self, *, progress: OnProgress = None, cancel: Cancel = None
    ) -> dict[str, list[str]]:
        """Return the keyword list's unused words that the folder holds, with their photos."""
        found = self.suggestions.subjects(Task(progress, cancel))
        return {word: self.names.in_order(each.photos) for word, each in found.items()}

    def review(
        self,
        tag: str,
        limit: int | None = None,
        *,
        tagger: str = "auto",
        progress: OnProgress = None,
        cancel: Cancel = None,
    ) -> list[Candidate]:
        """Return the photos that lack a tag and were not denied it, the likeliest first."""
        return self._candidates(tag, False, limit, tagger, Task(progress, cancel))

    def doubtful(
        self,
        tag: str,
        limit: int | None = None,
        *,
        tagger: str = "auto",
        progress: OnProgress = None,
        cancel: Cancel = None,
    ) -> list[Candidate]:
        """Return the photos that have a tag and probably should not, the least likely first."""
        return self._candidates(tag, True, limit, tagger, Task(progress, cancel))

    def settle_review(self, tag: str, right: Paths = (), wrong: Paths = ()) -> int:
        """Give the `right` photos a tag, or vouch for it on them. Deny it the `wrong` ones."""
        accepted, denied = self.names.require(right), self.names.require(wrong)
        if both := set(accepted) & set(denied):
            raise InputError(
                f"{readable(self.names.in_order([*both])[0])} is both right and wrong."
            )
        return self._own(self.editor.settle(tag, accepted, denied))

    def review_summary(
        self, *, tagger: str = "auto", progress: OnProgress = None, cancel: Cancel = None
    ) -> list[TagSummary]:
        """Return, for each tag, how many photos have it, probably lack it, and should not."""
        return self.suggestions.summary(tagger, Task(progress, cancel))

    def use_keyword_list(self, file: AnyPath | None) -> int:
        """Suggest a file's keywords from now on, or with None the built-in ones. Say how many."""
        return self.suggestions.use_keyword_list(None if file is None else checked_path(file))

    # Undo

    def undo(self) -> bool:
        """Take back the last change that this object made to tags. False if there is none."""
        return self._steps.turn(back=True)

    def redo(self) -> bool:
        """Make the last undone change again. False if there is none."""
        return self._steps.turn(back=False)

    def history(self) -> list[Step]:
        """Return the folder's journal, oldest first: what any window, command or script did."""
        return self.editor.history()

    def step_back(self) -> bool:
        """Undo the journal's last step, whoever made it. False if there is none."""
        return self.editor.travel(back=True)

    def step_forward(self) -> bool:
        """Redo the journal's next step. False if there is none."""
        return self.editor.travel(back=False)

    # Exporting

    def export(
        self,
        destination: AnyPath | TextIO,
        format: str = "csv",
        photos: Paths | None = None,
        *,
        suggestions: int = 0,
        dry_run: bool = False,
        threshold: float = 0.0,
        tagger: str = "auto",
        naming: str = "auto",
        longest_side: int | None = None,
        progress: OnProgress = None,
        cancel: Cancel = None,
    ) -> ExportReport:
        """Write a "csv" or "json" file, or "copies" into a folder, of `photos` or of all tagged.

        A table gains up to `suggestions` tags a photo whose confidence reaches `threshold`.
        "share" writes `photos` into a folder as JPEGs without metadata, of at most `longest_side`.
        """
        require_choice("format", format, ("csv", "json", "copies", "share"))
        if (longest_side := checked_limit("longest_side", longest_side)) == 0:
            raise InputError("longest_side must be at least 1 pixel, or None to keep the size.")
        is_stream = isinstance(destination, io.TextIOBase)
        if not (is_stream or checked_path(destination)):
            raise InputError("The destination is empty.")
        to = cast(TextIO, destination) if is_stream else Path(checked_path(destination))
        extra = (
            checked_count("suggestions", suggestions or 0),
            checked_share("threshold", threshold),
        )
        how = Export(format, to, naming, dry_run, *extra, tagger, longest_side=longest_side)
        return self._export(how, photos, Task(progress, cancel))

    def write_sidecars(
        self,
        photos: Paths | None = None,
        *,
        naming: str = "auto",
        dry_run: bool = False,
        progress: OnProgress = None,
        cancel: Cancel = None,
    ) -> ExportReport:
        """Merge tags and stars into XMP sidecars. `naming` is "auto", "short" or "long"."""
        return self._export(Export("xmp", None, naming, dry_run), photos, Task(progress, cancel))

    def stale_sidecars(self) -> list[str]:
        """Return the photos whose sidecars are out of date, as of the last scan."""
        return sorted(self.names.in_order(self.exporter.stale_sidecars()))

    def embed_keywords(
        self,
        photos: Paths | None = None,
        *,
        dry_run: bool = False,
        progress: OnProgress = None,
        cancel: Cancel = None,
    ) -> ExportReport:
        """Write tags into the original files. No other method changes a photo."""
        return self._export(Export("embed", dry_run=dry_run), photos, Task(progress, cancel))

    # Other programs

    def programs(self) -> list[str]:
        """Return the programs that exports are for: as chosen, or else as the sidecars show."""
        return list(self.exporter.audience().programs)

    def use_programs(self, names: Iterable[str] | None) -> None:
        """Say which other programs you use. None goes by the sidecars again."""
        self.exporter.use_programs(None if names is None else as_list(names))

    def conflicts(self) -> dict[str, list[str]]:
        """Return the tags that another program dropped, and that are kept until you decide."""
        pairs, found = self.editor.conflicts(), dict[str, list[str]]()
        paths = self.names.paths({photo for photo, _ in pairs})
        for photo, tag in pairs:
            found.setdefault(paths[photo], []).append(tag)
        return found

    def settle_conflicts(self, keep: bool, tags: TagsByPath | None = None) -> int:
        """Keep the tags in conflict, or accept their deletion: all of them, or those in `tags`."""
        named = None if tags is None else set(self._pairs(tags))
        pairs = [pair for pair in self.editor.conflicts() if named is None or pair in named]
        return self._own(self.editor.settle_conflicts(pairs, bool(keep)))

    # The program's own files

    @staticmethod
    def disk_use() -> dict[str, int]:
        """Return the bytes that the program keeps for all folders, by what they are."""
        return storage.disk_use()

    def clear_cache(self, everything: bool = False) -> None:
        """Forget what indexing can rebuild: of the pictures only this folder has, or of all."""
        self._let_go_of_vectors()
        self.indexing.clear_cache(everything)

    @staticmethod
    def backup(to: AnyPath | None = None) -> Backup:
        """Copy the catalogue of all folders to a file, or else among the dated backups."""
        return storage.back_up(to)

    @staticmethod
    def restore(file: AnyPath | None = None) -> Backup:
        """Go back to a backup, by default the newest good one. The replaced catalogue is kept."""
        return storage.restore(file)[0]

    def _let_go_of_vectors(self) -> None:
        """Windows deletes no file while it is mapped."""
        self.open_searches.let_go()
        self.suggestions.forget()
        self.recogniser.forget()
        self.snapshots.forget()

    def _own(self, edited: Edited) -> int:
        self._steps.add(edited.step)
        return edited.photos

    def _pairs(self, tags: TagsByPath) -> list[tuple[int, str]]:
        if not isinstance(tags, Mapping):
            raise InputError('Give tags by photo, as in {"heron.jpg": ["Birds|Heron"]}.')
        if None in tags.values():
            raise InputError("Tags must be a list of text, not NoneType.")
        photos = zip(self.names.require(tags.keys()), tags.values(), strict=True)
        return [(photo, checked_tag(tag)) for photo, names in photos for tag in as_list(names)]

    def _candidates(
        self, tag: str, doubtful: bool, limit: int | None, tagger: str, task: Task
    ) -> list[Candidate]:
        limit = checked_limit("limit", limit)
        if not self.suggestions.needs_no_example(tag, doubtful, tagger, task):
            tag = self.editor.existing(tag)
        ids, confidences, _, find_boxes = self.suggestions.for_tag(
            tag, doubtful, tagger, task, limit
        )
        paths, boxes = (
            self.names.in_order(ids[:limit].tolist()),
            boxes_on_use(ids[:limit], find_boxes),
        )
        return list(map(Candidate, paths, confidences.tolist(), boxes))

    def _export(self, how: Export, photos: Paths | None, task: Task) -> ExportReport:
        return self.exporter.run(how, None if photos is None else self.names.require(photos), task)


def _folder(path: AnyPath | None) -> Path | None:
    return None if path is None else Path(checked_path(path)).expanduser()
