"""Bringing the catalogue's list of files into line with the disk, so that tags follow moves."""

import os
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from desktop_cbir.base.tasks import Task
from desktop_cbir.catalogue import Catalogue
from desktop_cbir.catalogue.ledger import Stamp
from desktop_cbir.indexing.walk import current_stamp, walk
from desktop_cbir.media import formats

_BATCH = 5000


@dataclass(frozen=True)
class Scan:
    """`offline` means that a known folder showed no photo at all, and so nothing was changed."""

    offline: bool
    unreadable: dict[bytes, str]


def scan(catalogue: Catalogue, root: bytes, task: Task) -> Scan:
    """Record new, changed, moved and vanished files. No picture is decoded."""
    listing = walk(root, task)
    if not listing.files and len(catalogue.photos.ids(root, limit=1)):
        return Scan(True, listing.unreadable)
    new, out_of_reach = listing.files, tuple(listing.unreadable)
    changed: dict[bytes, tuple[int, Stamp]] = {}
    vanished: set[int] = set()
    for path, photo, present, size, modified, sidecars in catalogue.ledger.known(root):
        stamp = new.pop(path, None)
        if stamp is None:
            if present and not path.startswith(out_of_reach):
                vanished.add(photo)
        elif not present or stamp != (size, modified, sidecars):
            changed[path] = photo, stamp
    if new or changed or vanished:
        _record(catalogue, new, changed, vanished, task)
    return Scan(False, listing.unreadable)


def _record(
    catalogue: Catalogue,
    new: dict[bytes, Stamp],
    changed: dict[bytes, tuple[int, Stamp]],
    vanished: set[int],
    task: Task,
) -> None:
    moves = _find_moves(catalogue, new, changed, task)
    for path, _ in moves.values():
        new.pop(path, None)
        changed.pop(path, None)
    new.update((path, stamp) for path, (photo, stamp) in changed.items() if photo in moves)
    with catalogue.database.transaction():
        catalogue.ledger.set_absent(vanished)
        catalogue.ledger.move(moves)
        catalogue.ledger.restamp(
            {id_: stamp for id_, stamp in changed.values() if id_ not in moves}
        )
        catalogue.database.revise("photos")
    arrivals = iter(new.items())
    while batch := list(islice(arrivals, _BATCH)):
        with catalogue.database.transaction():
            catalogue.ledger.insert(sorted(batch))
            catalogue.database.revise("photos")
        task.check()


def _find_moves(
    catalogue: Catalogue,
    new: dict[bytes, Stamp],
    changed: dict[bytes, tuple[int, Stamp]],
    task: Task,
) -> dict[int, tuple[bytes, Stamp]]:
    """Pair files that are new at their path with photos, in any folder, that left theirs."""
    arrivals = new | {path: stamp for path, (_, stamp) in changed.items()}
    loose: defaultdict[int, list[tuple[int, bytes]]] = defaultdict(list)
    sizes = set()
    for photo, path, size, modified, key in catalogue.ledger.of_sizes(
        {stamp[0] for stamp in arrivals.values()}
    ):
        if path is None or current_stamp(path) != (size, modified):
            loose[key].append((photo, path or b""))
            sizes.add(size)
    candidates = [path for path, stamp in arrivals.items() if stamp[0] in sizes]
    found: defaultdict[int, list[bytes]] = defaultdict(list)
    for path in task.track("Following moved photos", candidates, len(candidates)):
        with suppress(OSError):
            found[formats.fingerprint(os.fsdecode(path))].append(path)
    moves = {
        photo: (path, arrivals[path])
        for key, paths in found.items()
        for photo, path in _pair(loose[key], paths)
    }
    # An untagged file that replaces a photo is how many editors save: the photo keeps its tags.
    labelled = catalogue.labels.states(moves)
    return {
        photo: (path, stamp)
        for photo, (path, stamp) in moves.items()
        if path not in changed or changed[path][0] in moves or photo in labelled
    }


def _pair(photos: list[tuple[int, bytes]], paths: list[bytes]) -> list[tuple[int, bytes]]:
    """Match identical files to their old selves, those whose paths end most alike first."""
    pairs, free = [], dict.fromkeys(paths)
    for depth in (1000, 3, 2, 1, 0):
        by_ending = defaultdict(list)
        for path in free:
            by_ending[tuple(path.split(b"/")[::-1][:depth])].append(path)
        unmatched = []
        for photo, old in photos:
            if alike := by_ending[tuple(old.split(b"/")[::-1][:depth])]:
                pairs.append((photo, alike[-1]))
                del free[alike.pop()]
            else:
                unmatched.append((photo, old))
        photos = unmatched
    return pairs
