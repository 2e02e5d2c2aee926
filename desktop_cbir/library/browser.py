"""Looking at a folder by photo id, in forms that build no record for what is not on screen."""

import os
from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from desktop_cbir.base.arrays import Floats, Ints, locate
from desktop_cbir.base.processes import Pool
from desktop_cbir.base.tasks import UNWATCHED, Task
from desktop_cbir.base.text import ancestors, folded, leaf
from desktop_cbir.catalogue import Catalogue
from desktop_cbir.catalogue.facts import Census
from desktop_cbir.catalogue.folders import Revisions as Revisions
from desktop_cbir.catalogue.photos import PhotoRow as PhotoRow
from desktop_cbir.catalogue.scopes import Scope
from desktop_cbir.catalogue.stacks import Stacks
from desktop_cbir.media.formats import Original
from desktop_cbir.media.preview import preview_pixels
from desktop_cbir.records import Filter

if TYPE_CHECKING:
    from desktop_cbir.library.duplicates import Duplicates


class Atlas(NamedTuple):
    """The (n, 2) positions of the photos and of all towns, and the photos' towns by name."""

    photos: Floats
    towns: Floats
    names: dict[str, tuple[float, float]]


class Browser:
    """It changes nothing. Any thread may call it, but only one at a time may ask for `pixels`."""

    def __init__(self, catalogue: Catalogue, scope: Scope, stacks: Stacks) -> None:
        self._catalogue, self._scope, self.stacks = catalogue, scope, stacks
        self._photos, self._decoder = catalogue.photos, Pool(1)
        self._shapes: tuple[int, Floats] | None = None

    def close(self) -> None:
        """Stop the decoding process."""
        self._decoder.close()

    def revisions(self) -> Revisions:
        """Return numbers that grow when this folder's photos, tags or searches change."""
        return self._catalogue.folders.revisions(self._scope)

    def files(self, where: Filter | None = None, sort: str = "name", limit: int = -1) -> Ints:
        """Return the ids of the files that pass a filter, in order."""
        return self._photos.ids(self._scope, where, sort, limit)

    def listed(self, where: Filter | None = None, sort: str = "name") -> Ints:
        """Return the same, with one file standing for each stack."""
        return self.stacks.shown(self.files(where, sort), where)

    def by_month(self, where: Filter | None, sort: str, limit: int = -1) -> list[Ints]:
        """Return the files in an order by date, and each one's month as YYYYMM."""
        return self._photos.by_month(self._scope, where, sort, limit)

    def tagged(self) -> Ints:
        """Return the ids of the files that have a tag."""
        return self._photos.labelled(self._scope)

    def rows(self, ids: Iterable[int] | Ints) -> dict[int, PhotoRow]:
        """Return what is known of each file."""
        rows = self._photos.rows(ids)
        people = self._catalogue.people.names(list(rows))
        return {
            p: replace(row, facts=replace(row.facts, people=tuple(people[p])))
            for p, row in rows.items()
        }

    def not_gone(self, ids: Iterable[int]) -> Ints:
        """Return those of the photos that are present or offline."""
        return self._photos.not_gone(ids)

    def full_paths(self, ids: Iterable[int] | Ints) -> list[str]:
        """Return the files' absolute paths, sorted."""
        return sorted(map(os.fsdecode, self._photos.paths(ids).values()))

    def tags(self, ids: Iterable[int] | Ints) -> dict[int, list[str]]:
        """Return each file's tags. Any other id gives none."""
        return self._catalogue.labels.tags(ids)

    def tag_counts(self) -> dict[str, int]:
        """Return how many files carry each tag or one below it, for every level."""
        return self._photos.tag_counts(self._scope, {})

    def tag_names(self) -> list[str]:
        """Return every tag in use, in any folder."""
        return self._catalogue.labels.names()

    def albums(self) -> list[str]:
        """Return the tags in use that are not learned."""
        labels = self._catalogue.labels
        names = labels.names() if labels.unlearned() else []
        return sorted(set(names).difference(labels.learned(names)))

    def spellings(self, tag: str) -> list[str]:
        """Return a tag in each letter case in which a photo has it, or one below it."""
        labels = self._catalogue.labels
        alike = dict.fromkeys(
            "|".join(n.split("|")[: tag.count("|") + 1]) for n in labels.spellings(tag)
        )
        return list(filter(labels.has, alike)) or [tag]

    def tag_tree(self, albums: bool) -> dict[str, int]:
        """Return how many photos have each album, or each other tag. Letter case does not count."""
        own, names = set(self.albums()), dict[str, str]()
        behind = self.stacks.behind()
        covers = dict(zip(behind.tolist(), self.stacks.covers(behind).tolist(), strict=True))
        counts, tree = self._photos.tag_counts(self._scope, covers), dict[str, int]()
        used = (tag for tag in self.tag_names() if (tag in own) == albums)
        wanted = {level for tag in used for level in [tag, *ancestors(tag) * (not albums)]}
        for tag in sorted(wanted & counts.keys()):
            above = names.get(folded(tag.rpartition("|")[0]))
            name = names.setdefault(folded(tag), f"{above}|{leaf(tag)}" if above else tag)
            tree[name] = len(self.listed(Filter(tags=(tag,)))) if name in tree else counts[tag]
        return tree

    def distinct(self, photos: Ints) -> Ints:
        """Return some photos in order, less each that shows the very picture of an earlier one."""
        ids, pictures = self._photos.pictures(self._scope)
        keys = np.append(pictures, -1)[locate(photos, ids)]
        return photos[np.sort(np.unique(np.where(keys < 0, -photos, keys), return_index=True)[1])]

    def shapes(self, among: Ints | None = None) -> Floats:
        """Return width over height by id, for all photos or `among` some. 0 means unknown."""
        revision, kept = self.revisions().photos, self._shapes
        if kept is None or kept[0] != revision or among is not None:
            ids, widths, heights = self._photos.sizes(self._scope, among)
            shapes = np.zeros(int(ids.max(initial=0)) + 2, np.float16)
            shapes[ids] = (widths / heights).clip(0.01, 100)
            kept = revision, shapes
            self._shapes = kept if among is None else self._shapes
        return kept[1]

    def reach_of(self, tag: str) -> int:
        """Return how many photos, in every folder, renaming or deleting a tag would change."""
        carriers = map(self._catalogue.labels.carriers, self.spellings(tag))
        return self._photos.count_distinct(set[int]().union(*carriers))

    def subfolders(self) -> dict[str, int]:
        """Return how many files lie directly in each folder, by relative path."""
        return self._photos.subfolders(self._scope, self.stacks.behind())

    def census(self) -> Census:
        """Return how many photos have each place and camera."""
        facts, behind = self._catalogue.facts, self.stacks.behind()
        return facts.count(self._scope, behind) if len(behind) else facts.census(self._scope)

    def people(self) -> dict[str, int]:
        """Return how many photos show each person."""
        ids = self._photos.ids(self._scope)
        return dict(sorted(self._catalogue.people.counts(ids, self.stacks.covers(ids)).items()))

    def has_places(self) -> bool:
        """Return whether there may be places to list."""
        return self._catalogue.facts.any_place()

    def atlas(self) -> Atlas:
        """Return what a map shows."""
        from desktop_cbir.media.gazetteer import town_positions

        photos, names = self._catalogue.facts.positions(self._scope, self.stacks.behind())
        return Atlas(photos, town_positions(self._catalogue.cache.file.path.parent), names)

    def thumbnail(self, picture: int | None) -> bytes | None:
        """Return the small JPEG of a photo's picture or of a frame, if there is one."""
        return None if picture is None else self._catalogue.cache.thumbnail(picture)

    def writing(self, photo: PhotoRow) -> str:
        """Return the writing that has been read in a photo."""
        return "" if photo.picture is None else self._catalogue.cache.ocr.of(photo.picture)

    def pixels(self, file: Original, side: int, task: Task) -> tuple[int, int, bytes]:
        """Return the width, height and RGB bytes of the file, reduced to a shorter side."""
        return self._decoder.call(preview_pixels, (file, side), task)

    def duplicates(self, task: Task = UNWATCHED) -> "Duplicates":
        """Find the groups of files that are the same picture, or nearly."""
        from desktop_cbir.library.duplicates import Duplicates

        return Duplicates(self._catalogue, self._scope, task)

    def missing(self) -> dict[int, list[int]]:
        """Return the gone photos whose tags are kept aside, each with the files that it may be."""
        return self._catalogue.identities.missing(self._catalogue.scopes.anywhere_in(self._scope))
