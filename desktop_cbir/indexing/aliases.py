"""Finding the photos whose paths lead to one file."""

import os
from collections.abc import Iterator
from contextlib import suppress

from desktop_cbir.catalogue import Catalogue
from desktop_cbir.catalogue.scopes import Scope


def find_aliases(catalogue: Catalogue, scope: Scope) -> None:
    """Bring the catalogue's aliases up to date, unless no photo of the scope has changed."""
    setting, revision = f"aliases of {scope.id}", catalogue.folders.revisions(scope).photos
    if catalogue.settings.get(setting) == revision:
        return
    candidates, known = catalogue.aliases.candidates(), catalogue.aliases.groups()
    paths = catalogue.photos.paths(photo for group in candidates for photo in group)
    files = {photo: group[0] for group in known for photo in group}
    groups = [
        sorted(group, key=lambda photo: _rank(paths[photo]))
        for photos in candidates
        for group in _by_file({photo: paths[photo] for photo in photos}, files)
        if len(group) > 1
    ]
    if sorted(groups) != sorted(known):
        catalogue.aliases.replace(groups)
    catalogue.settings.set(setting, catalogue.folders.revisions(scope).photos)


def _rank(path: bytes) -> tuple[bool, bool]:
    """A path within reach comes first, and a file's own name before a link to it."""
    return not os.path.exists(path), os.path.realpath(path) != os.path.normpath(path)


def _by_file(paths: dict[int, bytes], known: dict[int, int]) -> Iterator[list[int]]:
    """Divide photos by the file that each is. One that is out of reach stays as it was `known`."""
    statuses = {}
    for photo, path in paths.items():
        with suppress(OSError):
            statuses[photo] = os.stat(path)

    def is_one_file(one: int, other: int) -> bool:
        if one not in statuses or other not in statuses:
            return known.get(one, -one) == known.get(other, -other)
        first, second = statuses[one], statuses[other]
        # A second mount may be another device. The time of change tells it from a backup.
        is_near = first.st_dev == second.st_dev or first.st_ctime_ns == second.st_ctime_ns
        return first.st_ino == second.st_ino and is_near

    waiting = list(paths)
    while waiting:
        yield (group := [photo for photo in waiting if is_one_file(waiting[0], photo)])
        waiting = [photo for photo in waiting if photo not in group]
