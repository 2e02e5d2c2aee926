"""Listing a folder's photos and their sidecars, without opening any."""

import os
import stat
from collections import Counter, deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field

from desktop_cbir.base.mounts import is_only_in_cloud
from desktop_cbir.base.tasks import Task
from desktop_cbir.base.text import folded
from desktop_cbir.catalogue.files import Stamp, stamp_of
from desktop_cbir.errors import reason
from desktop_cbir.media import formats
from desktop_cbir.media.sidecars import Neighbours
from desktop_cbir.media.takeout import json_name

_PHOTOS = frozenset(suffix.encode() for suffix in formats.PHOTO_SUFFIXES)
_WITH_VIDEOS = _PHOTOS | {suffix.encode() for suffix in formats.VIDEO_SUFFIXES}
_UNREAD = frozenset(suffix.encode() for suffix in formats.UNREAD_SUFFIXES)
_JUNCTION = 0xA0000003
_MARKER = b".nomedia"
_MARKED, _HIDDEN = "It holds a file named .nomedia.", "It is hidden."
_SYSTEM_FOLDERS = {
    *(b"@eadir", b"#recycle", b"#snapshot", b"@recycle", b"$recycle.bin", b"__macosx"),
    *(b"lost+found", b"system volume information"),
}


@dataclass
class Listing:
    """Absolute paths as bytes. A folder's path ends in "/". `hidden` folders are marked as such.

    `alike` are the files that have the size and date of another in their folder. `unread` counts
    the pictures of other kinds, by their ending.
    """

    files: dict[bytes, Stamp] = field(default_factory=dict)
    unreadable: dict[bytes, str] = field(default_factory=dict)
    dates: dict[bytes, int] = field(default_factory=dict)
    hidden: dict[bytes, str] = field(default_factory=dict)
    in_cloud: set[bytes] = field(default_factory=set)
    alike: set[bytes] = field(default_factory=set)
    sidecars: set[bytes] = field(default_factory=set)
    unread: Counter[str] = field(default_factory=Counter)


def walk(
    root: bytes, task: Task, videos: bool, is_excluded: Callable[[bytes], bool | None]
) -> Listing:
    """List everything under `root`. Each folder is visited once, by its real name if it has one.

    A hidden folder is left out, unless `is_excluded` has the user's word on it.
    """
    listing, visited, folders = Listing(), set(), deque([root])
    links: deque[bytes] = deque()
    while folders or links:
        folder = folders.pop() if folders else links.popleft()
        try:
            status = os.stat(folder)
            identity = (status.st_dev, status.st_ino or os.path.realpath(folder))
            choice = folder != root and is_excluded(folder)
            if not choice and folder != root and (mark := _mark(folder, status)):
                listing.hidden[folder] = mark
                choice = choice is None
            if identity not in visited and not choice:
                visited.add(identity)
                listing.dates[folder] = status.st_mtime_ns
                for entry in _list_folder(folder, listing, _WITH_VIDEOS if videos else _PHOTOS):
                    if not _is_link(entry):
                        folders.append(folder + entry.name + b"/")
                    elif _may_follow(entry.path, root):
                        links.append(folder + entry.name + b"/")
        except OSError as error:
            listing.unreadable[folder] = f"The folder cannot be read: {reason(error)}."
        task.report("Looking for photos", len(listing.files))
    return listing


def _mark(folder: bytes, status: os.stat_result) -> str | None:
    if getattr(status, "st_file_attributes", 0) & stat.FILE_ATTRIBUTE_HIDDEN:
        return _HIDDEN
    if getattr(status, "st_flags", 0) & stat.UF_HIDDEN:
        return _HIDDEN
    return _MARKED if os.path.lexists(folder + _MARKER) else None


def _is_link(entry: os.DirEntry[bytes]) -> bool:
    """Python does not count a junction of Windows as a link, though it leads elsewhere too."""
    tag = getattr(entry.stat(follow_symlinks=False), "st_reparse_tag", 0)
    return entry.is_symlink() or tag == _JUNCTION


def _may_follow(link: bytes, root: bytes) -> bool:
    leads_above = os.path.realpath(root).startswith(os.path.join(os.path.realpath(link), b""))
    return not (leads_above or formats.is_in_store(os.fsdecode(link)))


def _list_folder(
    folder: bytes, listing: Listing, suffixes: frozenset[bytes]
) -> list[os.DirEntry[bytes]]:
    """Add one folder's photos to the listing, and return its subfolders."""
    photos, sidecars, subfolders, jsons = {}, {}, [], {}
    with os.scandir(folder) as entries:
        for entry in entries:
            name = entry.name
            if name[:1] == b".":
                continue
            suffix = name[name.rfind(b".") :].lower()
            try:
                if suffix in suffixes and entry.is_file():
                    if is_only_in_cloud(status := entry.stat()):
                        listing.in_cloud.add(folder + name)
                    else:
                        photos[folder + name] = stamp_of(status)
                elif suffix == b".xmp" and entry.is_file():
                    sidecars[os.fsdecode(name)] = _sidecar_stamp(entry)
                elif suffix == b".json" and entry.is_file():
                    jsons[os.fsdecode(name)] = _sidecar_stamp(entry)
                elif suffix in _UNREAD and entry.is_file():
                    listing.unread[suffix.decode()] += 1
                elif (
                    entry.is_dir()
                    and name.lower() not in _SYSTEM_FOLDERS
                    and not formats.is_store(os.fsdecode(name))
                ):
                    subfolders.append(entry)
            except OSError:  # Reading it will name the cause.
                photos.update({folder + name: Stamp(0, 0, 0)} if suffix in suffixes else {})
    if sidecars or jsons:
        listing.sidecars.update(folder + s.partition(b"/")[0] for s in (sidecars | jsons).values())
        names = {os.fsdecode(path[len(folder) :]): path for path in photos}
        neighbours = Neighbours([*names, *sidecars], here := os.fsdecode(folder))
        by_folded = {folded(name): name for name in jsons}
        for text, path in names.items():
            stamps = b"".join(sidecars[sidecar] for sidecar in neighbours.to_read(text))
            if jsons and (found := json_name(here, text, by_folded)):
                stamps += jsons[found]
            photos[path] = photos[path]._replace(sidecars=stamps)
    if len({stamp.size + stamp.modified for stamp in photos.values()}) < len(photos):
        counts = Counter(stamp[:2] for stamp in photos.values())
        listing.alike.update(path for path, stamp in photos.items() if counts[stamp[:2]] > 1)
    listing.files.update(photos)
    return sorted(subfolders, key=lambda entry: entry.name, reverse=True)


def _sidecar_stamp(entry: os.DirEntry[bytes]) -> bytes:
    status = entry.stat()
    return b"%b/%d/%d/" % (entry.name, status.st_size, status.st_mtime_ns)


def folder_date(folder: bytes) -> int:
    """Return when a file last came to a folder or left it, or -1 if the folder is not there."""
    with suppress(OSError):
        return os.stat(folder).st_mtime_ns
    return -1


def current_stamp(path: str | bytes) -> Stamp | None:
    """Return a file's stamp, without its sidecars, or None if it is not there."""
    with suppress(OSError):
        return stamp_of(os.stat(path))
    return None
