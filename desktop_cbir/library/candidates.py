"""The photos that may be copies of each other, and gathering them around the ones to keep."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from functools import lru_cache
from typing import TYPE_CHECKING, Self

import numpy as np

from desktop_cbir.base.tasks import Task
from desktop_cbir.catalogue import Catalogue
from desktop_cbir.catalogue.photos import PhotoRow
from desktop_cbir.catalogue.scopes import Scope
from desktop_cbir.media.formats import content_key

if TYPE_CHECKING:
    from PIL.Image import Image

_THUMBNAILS_KEPT = 64
_VERDICTS = "copies-1"

Stacks = Mapping[int, list[int]]


@dataclass(frozen=True)
class Candidates:
    """`rows` are the photos, the best to keep first. A stack is there as its first file.

    `keys` are the pictures or the digests of each photo's files, and `near` has the keys that are
    like each one. Only photos with the same or near keys are ever compared.
    """

    rows: dict[int, PhotoRow]
    keys: dict[int, set[int]]
    near: Mapping[int, set[int]]

    @classmethod
    def of_pictures(cls, catalogue: Catalogue, scope: Scope, stacks: Stacks, task: Task) -> Self:
        """Return the photos whose thumbnails agree with another's."""
        ids, pictures = catalogue.photos.pictures(scope)
        keys = dict(zip(ids[pictures >= 0].tolist(), pictures[pictures >= 0].tolist(), strict=True))
        near = defaultdict(set)
        for one, other in _near_pairs(catalogue, set(keys.values()), task):
            near[one].add(other)
            near[other].add(one)
        return cls._of(catalogue, keys, near, stacks)

    @classmethod
    def of_bytes(cls, catalogue: Catalogue, scope: Scope, stacks: Stacks) -> Self:
        """Return the photos that have the digest of another."""
        return cls._of(catalogue, catalogue.photos.digests(scope), {}, stacks)

    @classmethod
    def _of(
        cls,
        catalogue: Catalogue,
        by_file: dict[int, int],
        near: Mapping[int, set[int]],
        stacks: Stacks,
    ) -> Self:
        counts, keys = Counter(by_file.values()), defaultdict(set)
        for file, key in by_file.items():
            if counts[key] > 1 or key in near:
                keys[stacks.get(file, [file])[0]].add(key)

        def merit(row: PhotoRow) -> tuple[object, ...]:
            known = sum(map(bool, vars(row.facts).values()))
            whole = not row.offline, not row.problem, len(stacks.get(row.id, ()))
            age = datetime.max - row.modified
            return *whole, row.width * row.height, known, row.size, age, -len(row.path), -row.id

        rows = sorted(catalogue.photos.rows(keys).values(), key=merit, reverse=True)
        return cls({row.id: row for row in rows}, keys, near)

    def without(self, photos: Collection[int]) -> Self:
        """Return the other candidates."""
        return replace(self, rows={i: row for i, row in self.rows.items() if i not in photos})

    def gather(self, joins: Callable[[int, list[int]], bool], task: Task) -> list[list[int]]:
        """Return groups of two or more, in which each photo `joins` the first one directly.

        A photo that can join no group starts one. It takes over each group that can join it whole,
        because the order of merit is only a guess at which photo holds the most.
        """
        groups: dict[int, list[int]] = {}
        keepers: defaultdict[int, dict[int, None]] = defaultdict(dict)
        for photo in task.track("Comparing copies", self.rows, len(self.rows)):
            keys = sorted(self.keys[photo].union(*(self.near.get(k, ()) for k in self.keys[photo])))
            nearby = [*dict.fromkeys(k for key in keys for k in keepers[key] if k in groups)]
            keeper = next((each for each in nearby if joins(photo, groups[each])), photo)
            group = groups.setdefault(keeper, [])
            group.append(photo)
            arrivals = [photo]
            for other in nearby if keeper == photo else ():
                if all(joins(member, group) for member in groups[other]):
                    arrivals += groups[other]
                    group += groups.pop(other)
            for key in (key for arrival in arrivals for key in self.keys[arrival]):
                keepers[key][keeper] = None
        return [group for group in groups.values() if group[1:]]


def _near_pairs(catalogue: Catalogue, pictures: Iterable[int], task: Task) -> list[tuple[int, int]]:
    """Return the keys of pictures whose thumbnails agree. Each verdict is cached."""
    # These load SciPy and the decoders, which most commands should not wait for.
    from desktop_cbir.descriptors.copies import is_copy, likely_pairs
    from desktop_cbir.media.decode import from_thumbnail

    @lru_cache(_THUMBNAILS_KEPT)
    def thumbnail(picture: int) -> "Image | None":
        jpeg = catalogue.cache.thumbnail(picture)
        return from_thumbnail(jpeg) if jpeg else None

    sketches = catalogue.identities.sketches(pictures)
    keys, pairs = list(sketches), []
    greys = np.frombuffer(b"".join(sketches.values()), np.uint8)
    for done, found in likely_pairs(greys.reshape(len(keys), -1)) if keys else ():
        asked = [(keys[left], keys[right], way) for left, right, way in found.tolist()]
        names = {content_key(repr(each).encode()): each for each in asked}
        verdicts, new = catalogue.cache.items(_VERDICTS, names), {}
        try:
            for name in (name for name in names if name not in verdicts):
                task.report("Looking for duplicates", done, len(keys))
                one, other = map(thumbnail, names[name][:2])
                if one and other:
                    new[name] = bytes([is_copy(one, other, names[name][2])])
        finally:
            catalogue.cache.add_items(_VERDICTS, new)
        pairs += [names[name][:2] for name, verdict in (verdicts | new).items() if any(verdict)]
        task.check()
    return pairs
