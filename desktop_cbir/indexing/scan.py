"""Bringing the catalogue's list of files into line with the disk. No picture is decoded.

A file that is not exactly as it was belongs to no photo until evidence says which it is: its bytes
here, or else, once it has been read, what `recognition` finds.
"""

import os
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import islice

from filelock import FileLock, Timeout

from desktop_cbir.base.mounts import is_away, is_mount, mount_point
from desktop_cbir.base.tasks import Task
from desktop_cbir.base.text import counted
from desktop_cbir.catalogue import Catalogue
from desktop_cbir.catalogue.files import Stamp
from desktop_cbir.catalogue.folders import folder_of
from desktop_cbir.catalogue.scopes import GONE, OFFLINE, Scope
from desktop_cbir.errors import explained
from desktop_cbir.indexing.folder_choices import FolderChoices
from desktop_cbir.indexing.reading import FACTS
from desktop_cbir.indexing.same_bytes import Pair, has_left, match_bytes
from desktop_cbir.indexing.succession import follow_absent_folders, follow_moved_folders
from desktop_cbir.indexing.walk import Listing, current_stamp, walk
from desktop_cbir.media import formats
from desktop_cbir.media.dates import date_in_name
from desktop_cbir.media.keywords import Keywords
from desktop_cbir.media.sidecars import SidecarFile, identify, read_keywords

_BATCH = 5000
_IN_CLOUD = "Only in the cloud, and not downloaded: {}. Keep them on this device to have them read."


@dataclass(frozen=True)
class Scan:
    """`offline` means that a known folder showed no photo at all. `unread` is as in `Listing`."""

    offline: bool
    unreadable: dict[bytes, str]
    unread: Counter[str] = field(default_factory=Counter)


@dataclass
class _Changes:
    """`arrivals` are files that are new or changed, and `departed` the photos that they were."""

    arrivals: dict[bytes, Stamp]
    departed: dict[int, bytes] = field(default_factory=dict)
    unchanged: dict[int, Stamp] = field(default_factory=dict)
    away: set[int] = field(default_factory=set)

    def __bool__(self) -> bool:
        return bool(self.arrivals or self.departed or self.unchanged)


@contextmanager
def matching_alone(catalogue: Catalogue, task: Task) -> Iterator[None]:
    """Keep other threads and processes from matching files to photos meanwhile."""
    lock = FileLock(catalogue.database.path.with_name("matching.lock"))
    while not lock.is_locked:
        task.check()
        with explained(f"use {lock.lock_file}"), suppress(Timeout):
            lock.acquire(timeout=0.2)
    try:
        yield
    finally:
        lock.release()


def scan(catalogue: Catalogue, scope: Scope, task: Task) -> Scan:
    """Record new, changed, moved and vanished files."""

    def look() -> Listing:
        choices = FolderChoices(catalogue, scope.root)
        listing = walk(scope.root, task, scope.videos, choices.is_excluded)
        choices.save()
        if listing.files or listing.hidden:
            catalogue.scopes.set_hidden(scope.root, listing.hidden)
        return listing

    listing = look()
    if not listing.files and len(catalogue.photos.ids(scope, limit=1)):
        catalogue.files.set_offline(scope)
        return Scan(True, {} if scope.offline else listing.unreadable)
    before = catalogue.folders.revisions(scope).photos
    if changes := _compare(catalogue, scope, listing):
        with matching_alone(catalogue, task):
            if catalogue.folders.revisions(scope).photos != before:  # Another scan came between.
                changes = _compare(catalogue, scope, listing := look())
            _record(catalogue, scope, changes, task)
    if catalogue.folders.set_dates(scope.root, listing.dates):
        with catalogue.database.transaction():
            catalogue.sidecar_owners.note_absences(scope.root, listing.sidecars, listing.unreadable)
    follow_absent_folders(catalogue, scope)
    if unknown := list(filter(os.path.isdir, catalogue.folders.without_volume(scope.root))):
        catalogue.folders.set_mounts({folder: mount_point(folder) for folder in unknown})
    in_cloud = Counter(map(folder_of, listing.in_cloud))
    waiting = {path: _IN_CLOUD.format(counted(count, "file")) for path, count in in_cloud.items()}
    return Scan(False, waiting | listing.unreadable, listing.unread)


def _compare(catalogue: Catalogue, scope: Scope, listing: Listing) -> _Changes:
    changes, out_of_reach = _Changes(dict(listing.files)), tuple(listing.unreadable)
    out_of_reach += tuple(catalogue.scopes.excluded(scope.root))
    alike = []
    for row in catalogue.files.known(scope):
        path, photo, as_usual, size, modified, changed, _ = row
        stamp = changes.arrivals.get(path)
        if path in listing.alike:
            alike.append(photo)
        if stamp is None:
            if not path.startswith(out_of_reach):
                changes.departed[photo] = path
        elif as_usual and stamp[:4] == row[3:]:
            del changes.arrivals[path]
        elif Stamp(size, modified, changed).is_of(stamp):
            changes.unchanged[photo] = changes.arrivals.pop(path)
        else:
            changes.departed[photo] = path
    # Windows and FAT keep no time of change, so only the inode shows that such files swapped names.
    for old in catalogue.files.traces(alike):
        stamp = listing.files[old.path]
        if old.stamp.inode not in (0, stamp.inode or (current_stamp(old.path) or stamp).inode):
            changes.departed[old.id], changes.arrivals[old.path] = old.path, stamp
            changes.unchanged.pop(old.id, None)
    if changes.departed:
        unplugged = _unplugged(catalogue, scope)
        changes.away = {
            photo
            for photo, path in changes.departed.items()
            if path in listing.in_cloud
            or (path.startswith(unplugged) and path not in listing.files)
        }
    return changes


def _unplugged(catalogue: Catalogue, scope: Scope) -> tuple[bytes, ...]:
    """Return the subfolders on a volume that is not attached, and opened ones that show nothing."""
    mounts = catalogue.folders.mounts()
    detached = {mount for mount in set(mounts.values()) if not is_mount(mount)}
    suspects = [path for path, mount in mounts.items() if mount in detached]
    suspects += [folder.path for folder in catalogue.folders.opened()]
    return tuple(path for path in suspects if path.startswith(scope.root) and is_away(path))


def _record(catalogue: Catalogue, scope: Scope, changes: _Changes, task: Task) -> None:
    files, arrivals = catalogue.files, changes.arrivals
    for path, stamp in arrivals.items():
        if not stamp.inode and (full := current_stamp(path)):  # Windows lists a folder without.
            arrivals[path] = stamp._replace(inode=full.inode)
    pairs, confused = match_bytes(
        catalogue, scope, arrivals, changes.departed.keys(), changes.away, task
    )
    moves = [pair for pair in pairs if pair.moved]
    left = list(_left_sidecars(changes, moves))
    returned = _heirs_that_left(catalogue, arrivals, moves)
    taken = {pair.path for pair in pairs}
    new = (entry for entry in arrivals.items() if entry[0] not in taken)
    with catalogue.database.transaction():
        catalogue.identities.clear_merged(scope.root)
        first = catalogue.photos.newest_id() + 1
        files.set_state(changes.departed.keys() - changes.away, GONE)
        files.set_state(changes.away, OFFLINE)
        files.move({old.id: path for old, path, _ in moves if path != old.path})
        files.restamp(changes.unchanged | {old.id: arrivals[path] for old, path, _ in moves})
        for owner, photo, sidecar in left:
            catalogue.sidecar_owners.record_left(owner, photo, sidecar)
        _keep_sidecar_tags(catalogue, pairs, arrivals)
        catalogue.identities.take_back(returned)
        files.redo(FACTS.name, (m.old.id for m in moves if _date(m.path) != _date(m.old.path)))
        # Where it is unknown which identical file went where, none may go without its tags.
        catalogue.identities.inherit({one: group for group in confused for one in group})
        heirs = {old.id: files.copy(old.id, p, arrivals[p]) for old, p, moved in pairs if not moved}
        catalogue.identities.succeed(heirs)
        _doubt(catalogue, changes, pairs, heirs)
        follow_moved_folders(catalogue, [(old.path, path) for old, path, _ in moves])
        catalogue.folders.forget_mounts(set(map(folder_of, arrivals)))
    while batch := dict(islice(new, _BATCH)):
        with catalogue.database.transaction():
            files.insert(batch, first)
        task.check()


def _doubt(
    catalogue: Catalogue, changes: _Changes, pairs: list[Pair], heirs: dict[int, int]
) -> None:
    """Have files weighed again whose bytes are those of a photo from long ago or far away.

    One may as well be a new copy of a photo that stayed, or an edit of one that has just gone.
    """
    afar = {heirs.get(p.old.id, p.old.id): p for p in pairs if p.old.id not in changes.departed}
    paired = {pair.old.id for pair in pairs}
    vacated = {path for photo, path in changes.departed.items() if photo not in paired}
    doubted = catalogue.files.with_kin_just_gone(afar)
    for photo, (old, path, _) in afar.items():
        undated = old.state == GONE and old.stamp.modified != changes.arrivals[path].modified
        if undated or path in vacated:
            doubted.append(photo)
    catalogue.files.compare_again(doubted)


def _heirs_that_left(
    catalogue: Catalogue, arrivals: dict[bytes, Stamp], moves: list[Pair]
) -> dict[int, int]:
    """Return the heir of each photo that has been to another drive, and has come back from it."""
    heirs = catalogue.identities.last_heirs(move.old.id for move in moves)
    traces = {heir.id: heir for heir in catalogue.files.traces(heirs.values())}
    moved, returned = {move.old.id for move in moves}, dict[int, int]()
    for old, path, _ in moves:
        if (heir := traces.get(heirs.get(old.id, 0))) and heir.id not in moved and has_left(heir):
            # The very same file, beside an heir whose drive is away, has been nowhere.
            stayed = old.stamp.inode == arrivals[path].inode and is_away(folder_of(heir.path))
            returned |= {} if stayed else {old.id: heir.id}
    return returned


def _keep_sidecar_tags(
    catalogue: Catalogue, pairs: list[Pair], arrivals: dict[bytes, Stamp]
) -> None:
    """Look after the tags of the photos whose sidecars may not have come along."""

    def read(old: int, paths: list[str]) -> Keywords:
        own = catalogue.sidecar_owners.own(old, paths)
        return read_keywords(path for path in own if formats.suffix(path) == ".xmp")[0]

    with_keywords = catalogue.readings.with_sidecar_keywords(pair.old.id for pair in pairs)
    for old, path, _ in pairs:
        if old.id in with_keywords and path != old.path:
            beside = partial(read, old.id, arrivals[path].sidecar_paths(path))
            catalogue.identities.keep_sidecar_tags(old.id, beside)


def _date(path: bytes) -> object:
    return date_in_name(os.fsdecode(os.path.basename(path)))


def _left_sidecars(changes: _Changes, moves: list[Pair]) -> Iterator[tuple[int, int, SidecarFile]]:
    """Yield a photo that left a name, the one that took it, and each sidecar that stayed there.

    Sidecars were renamed too if one lies at a name that is new to its folder. Otherwise the time of
    change tells, which renaming sets: a sidecar that stayed changed last when it was written.
    """
    before = {path: photo for photo, path in changes.departed.items()}
    with_sidecars = {
        folder_of(path)
        for _, path, _ in moves
        if path not in before and changes.arrivals[path].sidecars
    }
    for old, path, _ in moves:
        if before.get(path, old.id) != old.id and folder_of(path) not in with_sidecars:
            arrived = changes.arrivals[path].changed or 0
            for sidecar in identify(changes.arrivals[path].sidecar_paths(path)):
                changed = (current_stamp(sidecar.path) or Stamp(0, 0, 0)).changed or arrived
                if arrived - changed > abs(changed - sidecar.modified):
                    yield before[path], old.id, sidecar
