"""Pairing files that are new at their path with photos, in any folder, that had their bytes."""

import os
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from desktop_cbir.base.mounts import mount_point
from desktop_cbir.base.tasks import Task
from desktop_cbir.catalogue import Catalogue
from desktop_cbir.catalogue.files import Stamp, Trace
from desktop_cbir.catalogue.folders import folder_of
from desktop_cbir.catalogue.scopes import GONE, Scope
from desktop_cbir.indexing.walk import current_stamp
from desktop_cbir.media import formats

# How many of the last parts of two paths must agree, tried in this order.
_ENDINGS = 1000, 3, 2, 1, 0


class Pair(NamedTuple):
    """Unless it has `moved`, the photo may yet come back to its place, and the file is its heir."""

    old: Trace
    path: bytes
    moved: bool


def match_bytes(
    catalogue: Catalogue,
    scope: Scope,
    arrivals: Mapping[bytes, Stamp],
    departed: Collection[int],
    away: Collection[int],
    task: Task,
) -> tuple[list[Pair], list[list[int]]]:
    """Return the pairs, and the groups of identical photos that nothing could tell apart.

    `departed` are the scope's photos that have left their paths, and `away` some of those.
    """
    loose = [
        old
        for old in catalogue.files.of_sizes({stamp.size for stamp in arrivals.values()})
        if old.id in departed or old.state == GONE or _seems_left(scope, old)
    ]
    sizes = {old.stamp.size for old in loose}
    paths = [path for path, stamp in arrivals.items() if stamp.size in sizes]
    tracked = task.track("Following moved photos", paths, len(paths))
    contents = _contents(loose, ((path, arrivals[path]) for path in tracked))
    mounts, mount_now = catalogue.folders.mounts(), cache(mount_point)

    def is_same_file(old: Trace, path: bytes) -> bool:
        new, mount = arrivals[path], mounts.get(folder_of(old.path))
        same = old.stamp.inode == new.inode != 0 and old.stamp.modified == new.modified
        return same and mount in (None, mount_now(folder_of(path)))

    def is_here(old: Trace) -> bool:
        return old.path.startswith(scope.root) and old.id not in away

    # A link that was removed has left no file to be found, unless one has its inode.
    real = {photo: first for first, *others in catalogue.aliases.groups() for photo in others}
    missed, inodes = {old.id for old in loose}, {arrivals[path].inode for path in paths}
    loose = [
        old for old in loose if real.get(old.id, old.id) in missed or old.stamp.inode in inodes
    ]
    # A photo that has only just left comes before one that has long been gone, or a link to it.
    loose.sort(key=lambda old: (old.id not in departed, old.state == GONE, old.id in real))
    found = _pair_up(loose, {path: arrivals[path] for path in paths}, contents, departed)
    unexplained = arrivals.keys() - {path for _, path in found}
    pairs = []
    for old, path in found:
        if is_same_file(old, path) or path == old.path:
            if is_here(old) or path == old.path or has_left(old):
                pairs.append(Pair(old, path, True))
        elif is_here(old):
            # Beside another file in the photo's place, this may be a copy made before an edit.
            if not (old.id in departed and old.path in unexplained):
                pairs.append(Pair(old, path, True))
        elif has_left(old):
            pairs.append(Pair(old, path, False))
    unproven = [(old, path) for old, path in found if not is_same_file(old, path)]
    paired = {old.id for old, _ in found}
    spare = [old for old in loose if old.id not in paired]
    return pairs, _confusable(unproven, spare, arrivals)


def _confusable(
    pairs: list[tuple[Trace, bytes]], spare: list[Trace], arrivals: Mapping[bytes, Stamp]
) -> list[list[int]]:
    """Return the groups of identical photos whose dates and names do not say which went where."""
    groups: defaultdict[object, list[Trace]] = defaultdict(list)
    for old, path in pairs:
        renamed = old.path.rpartition(b"/")[2] != path.rpartition(b"/")[2]
        if _content(old) and (renamed or old.state == GONE):
            date = old.stamp.modified if old.stamp.modified == arrivals[path].modified else None
            groups[_content(old), date].append(old)
    for old in spare:
        for key in (_content(old), None), (_content(old), old.stamp.modified):
            # One that went long ago is no rival to one that has only just left.
            rival = key in groups and (old.state != GONE or groups[key][0].state == GONE)
            if rival and not old.superseded and has_left(old):
                groups[key].append(old)
    return [[old.id for old in group] for group in groups.values() if group[1:]]


def _seems_left(scope: Scope, old: Trace) -> bool:
    if old.path.startswith(scope.root):
        return False
    now = current_stamp(old.path)
    return now is None or not old.stamp.is_of(now)


def has_left(old: Trace) -> bool:
    """Return whether a photo of another folder is no longer at its path."""
    if old.state == GONE or (now := current_stamp(old.path)) is None:
        return True
    return now.size != old.stamp.size or not _contents([old], [(old.path, now)])


def _content(photo: Trace) -> int | None:
    return photo.digest or photo.fingerprint


def _contents(photos: list[Trace], files: Iterable[tuple[bytes, Stamp]]) -> dict[bytes, int]:
    """Return, for each file that has the bytes of one of the photos, that photo's `_content`.

    A file is read whole only if its fingerprint is a photo's. It is not read at all if just its
    folder was renamed, which leaves its stamp as it was.
    """

    def whole_stamp(path: bytes, stamp: Stamp) -> Hashable:
        return os.path.basename(path), *stamp[:3], stamp.inode

    untouched = {whole_stamp(old.path, old.stamp): old for old in photos if old.stamp.inode}
    sampled, digests = {old.fingerprint for old in photos}, {old.digest for old in photos}
    # Format 2 stored no digest of a large file, so there its date must agree in place of that.
    dated = {(old.fingerprint, old.stamp.modified) for old in photos if not old.digest}
    found: dict[bytes, int] = {}
    for path, stamp in files:
        if (same := untouched.get(whole_stamp(path, stamp))) and (content := _content(same)):
            found[path] = content
            continue
        with suppress(OSError), open(path, "rb") as file:
            if (fingerprint := formats.fingerprint(file)) in sampled:
                file.seek(0)
                if (digest := formats.hash_content(file).digest) in digests:
                    found[path] = digest
                elif (fingerprint, stamp.modified) in dated:
                    found[path] = fingerprint
    return found


def _pair_up(
    loose: list[Trace],
    arrivals: Mapping[bytes, Stamp],
    contents: Mapping[bytes, int],
    departed: Collection[int],
) -> list[tuple[Trace, bytes]]:
    """Among identical files, the inode tells them apart, then the date, and last the path."""
    free, pairs, paired = dict(arrivals), [], set[int]()

    def pair(photos: list[Trace], key: Callable[[bytes, Stamp, int | None], Hashable]) -> None:
        waiting = defaultdict(list)
        for path, stamp in reversed(free.items()) if photos else ():
            waiting[key(path, stamp, contents.get(path))].append(path)
        for old in photos:
            if old.id not in paired and (
                alike := waiting.get(key(old.path, old.stamp, _content(old)))
            ):
                pairs.append((old, alike[-1]))
                paired.add(old.id)
                del free[alike.pop()]

    read = [old for old in loose if old.fingerprint is not None]
    unread = [old for old in loose if old.fingerprint is None]
    with_inode = [old for old in read if old.stamp.inode]
    pair(with_inode, lambda path, stamp, key: (key, stamp.modified, stamp.inode, path))
    pair(with_inode, lambda _, stamp, key: (key, stamp.modified, stamp.inode))
    pair([old for old in unread if old.stamp.inode], lambda _, s, __: (*s[:2], s.inode))
    # Of a photo that was never read, only its name, size and date are known.
    pair(unread, lambda path, stamp, _: (path, *stamp[:2]))
    pair(
        [old for old in with_inode if old.id in departed],
        lambda path, stamp, key: (key, stamp.inode, path),
    )
    fresh = [old for old in read if old.id in departed]
    others = [old for old in read if old.id not in departed and not old.superseded]
    for dated in True, False:
        for photos in fresh, others:
            for depth in _ENDINGS:
                pair(
                    [old for old in photos if old.id not in paired],
                    lambda path, stamp, key, d=depth, t=dated: (  # type: ignore[misc]
                        key,
                        t and stamp.modified,
                        *path.split(b"/")[-d:][:d],
                    ),
                )
    pair([old for old in read if old.id not in paired], lambda path, _, key: (key, path))
    return pairs
