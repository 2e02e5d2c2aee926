"""Settling duplicates: which copy to keep, and what becomes of the others."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import permutations
from typing import NamedTuple

from desktop_cbir.base.tasks import UNWATCHED, Task
from desktop_cbir.catalogue import Catalogue
from desktop_cbir.catalogue.photos import PhotoRow
from desktop_cbir.catalogue.scopes import Scope
from desktop_cbir.catalogue.stacks import Stacks
from desktop_cbir.errors import InputError
from desktop_cbir.library.candidates import Candidates
from desktop_cbir.library.comparisons import Comparisons
from desktop_cbir.library.editor import Edited, Editor
from desktop_cbir.library.spares import Spares
from desktop_cbir.library.trashing import trash_spares
from desktop_cbir.media.formats import Match


class Group(NamedTuple):
    """The photo to keep, and then its spares. `exact` ones have the same pixels."""

    photos: list[PhotoRow]
    exact: bool


class Identical(NamedTuple):
    """A spare with the bytes of the photo to keep. One that lies `elsewhere` may be the backup."""

    spare: PhotoRow
    keep: PhotoRow
    elsewhere: bool


class Trashed(NamedTuple):
    """The photos that went to the trash, why others stayed, and the steps that merged tags."""

    moved: list[int]
    skipped: dict[int, str]
    steps: list[int]


class Copies:
    """A stack is one photo here, whether or not the library shows it so."""

    def __init__(self, catalogue: Catalogue, scope: Scope, editor: Editor) -> None:
        self._catalogue, self._scope, self._editor = catalogue, scope, editor
        self._stacks = Stacks(catalogue, replace(scope, videos=True), together=True)

    def groups(self, task: Task = UNWATCHED) -> list[Group]:
        """Return each photo that has spares with them, those that free the most space first."""
        with self._spares(task) as spares:
            candidates = Candidates.of_pictures(
                self._catalogue, self._scope, self._stacks.by_member(), task
            )
            groups = [
                Group(
                    [candidates.rows[photo] for photo in (keep, *others)],
                    all(_match(spares, other, keep) == Match.EXACT for other in others),
                )
                for keep, *others in candidates.gather(self._joins(spares), task)
            ]
        return sorted(groups, key=lambda group: -sum(row.size for row in group.photos[1:]))

    def identical(self, task: Task = UNWATCHED) -> list[Identical]:
        """Return the spares that have the very bytes of another photo.

        Each added folder keeps one of its own. Those are then spares of each other, `elsewhere`.
        """
        candidates = Candidates.of_bytes(self._catalogue, self._scope, self._stacks.by_member())
        rows, home = candidates.rows, self.homes()
        with self._spares(task) as spares:
            joins = self._joins(spares, same_bytes=True)

            def joins_at_home(photo: int, group: list[int]) -> bool:
                return home(rows[photo].path) == home(rows[group[0]].path) and joins(photo, group)

            at_home = candidates.gather(joins_at_home, task)
            going = {photo for _, *others in at_home for photo in others}
            across = candidates.without(going).gather(joins, task)
        found = [
            Identical(rows[photo], rows[keep], groups is across)
            for groups in (at_home, across)
            for keep, *others in groups
            for photo in others
        ]
        return sorted(found, key=lambda each: (each.elsewhere, each.spare.path))

    def merge_tags(self, photos: Sequence[int]) -> Edited:
        """Give each photo the tags of all."""
        tags = {tag for some in self._catalogue.labels.tags(photos).values() for tag in some}
        pairs = [(photo, tag) for photo in photos for tag in tags]
        return self._editor.add(
            pairs, "Merge Tags", self._editor.faces_for_copies(permutations(photos, 2))
        )

    def keep_apart(self, photos: Sequence[int]) -> Edited:
        """Take the user's word that no two of these are duplicates."""
        if len(set(photos)) < 2:
            raise InputError("Name at least two photos that are not duplicates.")
        with self._catalogue.database.transaction():
            step = self._catalogue.journal.begin(self._scope, "Not Duplicates")
            self._catalogue.kept_apart.add(step, photos)
        return Edited(step, len(set(photos)))

    def files_to_trash(self, keep: int, others: Sequence[int], task: Task = UNWATCHED) -> list[str]:
        """Return every file that `trash` would move, or say why one of the photos is no spare."""
        with self._spares(task) as spares:
            going = [each.file for photo in others for each in spares.require(photo, keep)]
            return spares.paths_to_move(going)

    def trash(self, keep: int, others: Sequence[int], task: Task = UNWATCHED) -> Edited:
        """Move spares to the system's trash, once the one to keep has their tags and marks."""
        with self._spares(task, afresh=True) as spares:
            step = trash_spares(self._catalogue, self._editor, spares, keep, others)
        return Edited(step, len(set(others)))

    def trash_identical(self, keepers: dict[int, int], task: Task = UNWATCHED) -> Trashed:
        """Trash each photo that has the bytes of its keeper. Trouble costs only its own group."""
        groups, done = defaultdict(list), Trashed([], {}, [])
        for photo in keepers:
            groups[_last_keeper(photo, keepers)].append(photo)
        with self._spares(task, afresh=True) as spares:
            for keep, others in task.track("Moving to the trash", groups.items(), len(groups)):
                spares.look_again()
                try:
                    step = trash_spares(self._catalogue, self._editor, spares, keep, others, True)
                except InputError as error:
                    done.skipped.update(dict.fromkeys(others, str(error)))
                else:
                    done.moved.extend(others)
                    done.steps.extend(filter(None, [step]))
        return done

    @contextmanager
    def _spares(self, task: Task, afresh: bool = False) -> Iterator[Spares]:
        with Comparisons(self._catalogue, task, afresh) as comparisons:
            yield Spares(self._catalogue, self._scope, self._stacks.by_member(), comparisons)

    def _joins(self, spares: Spares, same_bytes: bool = False) -> Callable[[int, list[int]], bool]:
        """Return the test of whether a photo is a spare of a group's first."""

        def joins(photo: int, group: list[int]) -> bool:
            if any(spares.are_kept_apart(photo, other) for other in group):
                return False
            with suppress(InputError):
                return bool(spares.require(photo, group[0], same_bytes))
            return False

        return joins

    def homes(self) -> Callable[[str], object]:
        """Return what two files share if they lie in one added folder, and on one drive."""
        roots = [os.fsdecode(root) for root in (*self._catalogue.scopes.added(), self._scope.root)]

        def home(path: str) -> object:
            root = max(filter(path.startswith, roots), key=len)
            with suppress(OSError):
                if os.path.realpath(path).startswith(os.path.join(os.path.realpath(root), "")):
                    return root, os.stat(path).st_dev
            return path  # A link leads out of the folder.

        return home


def _match(spares: Spares, photo: int, keep: int) -> Match:
    with suppress(InputError):
        return min(each.match for each in spares.require(photo, keep))
    return Match.DIFFERENT


def _last_keeper(photo: int, keepers: dict[int, int]) -> int:
    """Return the photo that stays, where a keeper is to go too."""
    seen = set()
    while photo in keepers and photo not in seen:
        seen.add(photo)
        photo = keepers[photo]
    return photo
