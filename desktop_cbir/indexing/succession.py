"""A folder's saved searches and settings go where its photos went."""

import os
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

from desktop_cbir.base.mounts import is_away
from desktop_cbir.catalogue import Catalogue
from desktop_cbir.catalogue.folders import OpenedFolder
from desktop_cbir.catalogue.scopes import GONE, Scope
from desktop_cbir.query import Query

_SAMPLE = 200


def follow_moved_folders(catalogue: Catalogue, moves: list[tuple[bytes, bytes]]) -> None:
    """Given (old path, new path) of photos, find the folders that were renamed or moved."""
    for old in catalogue.folders.opened():
        its = [move for move in moves if move[0].startswith(old.path)]
        if not its or not is_away(old.path):
            continue
        stayed = catalogue.photos.count(Scope(old.id, old.path))
        if not (new := _successor(old, its, len(its) + stayed)):
            continue
        if os.path.isdir(old.path):  # It was only emptied, and may be filled again.
            if any(each.path == new for each in catalogue.folders.opened()):
                _copy(catalogue, old, catalogue.folders.open(new))
            continue
        scope, rest = catalogue.folders.open(new), catalogue.files.remaining(old.path)
        catalogue.searches.hand_over(old.id, scope)
        catalogue.folders.succeed(old, scope, copied=False)
        # Those that were edited or deleted meanwhile are now missing from the new folder.
        own = {photo: new + path[len(old.path) :] for photo, path in rest.items()}
        left = catalogue.photos.not_gone(own)
        catalogue.files.move(own)
        catalogue.files.set_state(left.tolist(), GONE)


def follow_absent_folders(catalogue: Catalogue, scope: Scope) -> None:
    """Give a copy of a folder that is away copies of its searches. The original keeps its own."""
    opened = catalogue.folders.opened()
    copied = {folder.copy_of for folder in opened if folder.path.startswith(scope.root)}
    for old in opened:
        if old.id in copied or not (old.has_searches or old.descriptor) or not is_away(old.path):
            continue
        paths = catalogue.photos.paths(catalogue.photos.ids(Scope(old.id, old.path), limit=_SAMPLE))
        copies = catalogue.identities.copies_within(paths, scope.root)
        votes = [(paths[photo], path) for photo in copies for _, path in copies[photo]]
        new = _successor(old, votes, len(paths))
        if new and new.startswith(scope.root):
            with catalogue.database.transaction():
                _copy(catalogue, old, catalogue.folders.open(new))


def _copy(catalogue: Catalogue, old: OpenedFolder, new: Scope) -> None:
    def translated(query: Query) -> Query:
        paths = catalogue.photos.paths(query.photos)
        heirs = {}
        for photo, copies in catalogue.identities.copies_within(paths, new.root).items():
            place = new.root + paths[photo].removeprefix(old.path)
            heirs[photo] = min(copies, key=lambda copy: (copy[1] != place, copy[0]))[0]
        return replace(query.following(heirs), seen_up_to=catalogue.photos.newest_id())

    if not any(each.id == new.id and each.copy_of == old.id for each in catalogue.folders.opened()):
        catalogue.searches.hand_over(old.id, new, translated)
        catalogue.folders.succeed(old, new, copied=True)
        catalogue.files.set_offline(Scope(old.id, old.path))


def _successor(
    old: OpenedFolder, moves: Iterable[tuple[bytes, bytes]], photos: int
) -> bytes | None:
    """Return the folder in which at least half of the photos lie as deep as they did before."""
    votes = Counter(
        new.rsplit(b"/", path.count(b"/", len(old.path)) + 1)[0] + b"/" for path, new in moves
    )
    return next((new for new, count in votes.most_common(1) if 2 * count >= photos), None)
