"""Which XMP sidecars belong to a photo, and reading them."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from desktop_cbir.base.files import read_small
from desktop_cbir.base.mounts import is_only_in_cloud
from desktop_cbir.base.text import folded, readable
from desktop_cbir.errors import InputError, reason
from desktop_cbir.media import facts, formats
from desktop_cbir.media.keyword_fields import LONG, SHORT, Audience
from desktop_cbir.media.keywords import Keywords

if TYPE_CHECKING:
    from desktop_cbir.media.xmp import Packet

MAX_SIDECAR_BYTES = 64_000_000
# darktable numbers the sidecars of a photo's further versions: photo_01.ext.xmp.
_VERSION = re.compile(r"_\d{2,3}(?=\.\w+$)")


class SidecarFile(NamedTuple):
    """A sidecar's path, a hash of its bytes, and its date in nanoseconds."""

    path: str
    digest: int
    modified: int


def _stem(name: str) -> str:
    return name.rpartition(".")[0]


class Neighbours:
    """The photos and sidecars of one folder, by name.

    Given the `folder` itself, a photo with no sidecar of its full name gets its versions' ones.
    """

    def __init__(self, names: Iterable[str], folder: str | None = None) -> None:
        self._folder = folder
        self._versions: defaultdict[str, list[str]] = defaultdict(list)
        self._photos: defaultdict[str, list[str]] = defaultdict(list)
        self._sidecars: defaultdict[str, list[str]] = defaultdict(list)
        for name in sorted(names):
            if formats.suffix(name) == ".xmp":
                self._sidecars[key := folded(_stem(name))].append(name)
                if folder and _VERSION.search(key):
                    self._versions[_VERSION.sub("", key)].append(name)
            elif formats.is_shown(name):
                self._photos[folded(_stem(name))].append(name)

    def to_read(self, photo: str) -> list[str]:
        """Return the photo's sidecars of both styles."""
        short = self._named(_stem(photo)) if photo in self._claimants(photo) else []
        return self._long(photo) + short

    def to_write(self, photo: str, naming: str, audience: Audience | None = None) -> list[str]:
        """Return the sidecars that are this photo's alone, and the names of any that it needs."""
        alone = self._claimants(photo) == [photo]
        existing = {LONG: self._long(photo), SHORT: self._named(_stem(photo)) if alone else []}
        is_raw, audience = formats.suffix(photo) in formats.PROPRIETARY_RAW, audience or Audience()
        styles = (
            [naming] if naming != "auto" else (audience.styles or [SHORT]) if is_raw else [LONG]
        )
        # Beside a.jpg, the short name for a.jpg.png would be the long one for a.jpg.
        if not alone or _stem(photo) in self._photos.get(folded(_stem(_stem(photo))), []):
            styles = [LONG]
        insists = audience.chosen and naming == "auto" and set(styles) <= set(audience.styles)
        if any(existing.values()) and not insists:
            styles = []
        names = {LONG: f"{photo}.xmp", SHORT: f"{_stem(photo)}.xmp"}
        return [*existing[LONG], *existing[SHORT], *(names[s] for s in styles if not existing[s])]

    def _long(self, photo: str) -> list[str]:
        versions = self._versions.get(folded(photo), [])
        return self._named(photo) or [each for each in versions if self._is_version(each, photo)]

    def _is_version(self, sidecar: str, photo: str) -> bool:
        """It may as well be that of a photo whose name ends in a number, even a deleted one."""
        if folded(_stem(_stem(sidecar))) not in self._photos:
            with suppress(InputError):
                packet = load(os.path.join(self._folder or "", sidecar))
                writers, source = packet.keywords().writers, packet.values("xmpMM:DerivedFrom")
                is_darktables = not writers or "darktable" in writers
                return is_darktables and {*map(folded, source)} <= {folded(photo)}
        return False

    def _claimants(self, photo: str) -> list[str]:
        """Return who could own `photo.xmp`. It is a RAW file's first, and a video's last."""
        sharing = self._photos.get(folded(_stem(photo)), [photo])
        stills = [name for name in sharing if not formats.is_video(name)] or sharing
        return [
            name for name in stills if formats.suffix(name) in formats.PROPRIETARY_RAW
        ] or stills

    def _named(self, stem: str) -> list[str]:
        """Return `stem.xmp` in any spelling, except one that spells another photo's name."""
        key = folded(stem)
        others = {*map(_stem, self._photos.get(key, [])), *self._photos.get(_stem(key), [])}
        others.discard(stem)
        return [name for name in self._sidecars.get(key, []) if _stem(name) not in others]


def identify(paths: Iterable[str]) -> list[SidecarFile]:
    """Return what tells each sidecar from any other. Those that cannot be read are left out."""
    files = []
    for path in paths:
        with suppress(OSError):  # Reading its keywords names the cause.
            status = os.stat(path)
            if status.st_size <= MAX_SIDECAR_BYTES and not is_only_in_cloud(status):
                files.append(SidecarFile(path, formats.hash_file(path).digest, status.st_mtime_ns))
    return files


def load(path: str) -> "Packet":
    """Parse a sidecar, or raise `InputError` with the reason."""
    from desktop_cbir.media.xmp import Packet  # Listing a folder should not wait for lxml.

    try:
        return Packet(read_small(path, MAX_SIDECAR_BYTES))
    except (OSError, InputError) as error:
        name = readable(os.path.basename(path))
        raise InputError(f"The sidecar {name} cannot be read: {reason(error)}.") from error


def read_fields(paths: Iterable[str]) -> dict[str, list[str]]:
    """Return the fields that hold facts, each from the first readable sidecar that has it."""
    fields: dict[str, list[str]] = {}
    for path in paths:
        with suppress(InputError):  # Reading its keywords names the cause.
            found = load(path).fields(facts.field_names(facts.XMP))
            fields = {name: fields.get(name) or values for name, values in found.items()}
    return fields


def read_keywords(paths: Iterable[str]) -> tuple[Keywords, str | None]:
    """Return the keywords of all the sidecars that can be read, and why another cannot."""
    keywords, problem = Keywords(), None
    for path in paths:
        try:
            found, inner = load(path).keywords(), _stem(os.path.basename(path))
            style = LONG if formats.is_shown(inner) else SHORT
            keywords |= replace(found, lists={f"{style} {f}": v for f, v in found.lists.items()})
        except InputError as error:
            problem = str(error)
    return keywords, problem
