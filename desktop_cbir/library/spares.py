"""Whether a photo is a spare: whether it holds nothing that the one to keep lacks."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from desktop_cbir.base.text import readable
from desktop_cbir.base.trash import require_trash
from desktop_cbir.catalogue import Catalogue
from desktop_cbir.catalogue.files import KnownFile, is_as_scanned
from desktop_cbir.catalogue.scopes import Scope
from desktop_cbir.errors import InputError, reason
from desktop_cbir.library.comparisons import Comparisons
from desktop_cbir.library.neighbourhood import Neighbourhood
from desktop_cbir.media import formats, sidecars
from desktop_cbir.media.dates import TIME
from desktop_cbir.media.formats import Match
from desktop_cbir.media.holdings import in_words, read_attributes, significant

_ONLY_THE_SAME_BYTES = "files of this kind are spares only if all their bytes are the same"


@dataclass(frozen=True)
class Spare:
    """One file that can go, the kept file that holds all that it does, and how they match."""

    file: KnownFile
    kept: KnownFile
    match: Match


class Spares:
    """A photo is a whole stack here, with its videos, whatever the library lists.

    `stacks` has the files of each, by any of them. It remembers what it has read from the disk.
    """

    def __init__(
        self,
        catalogue: Catalogue,
        scope: Scope,
        stacks: Mapping[int, list[int]],
        comparisons: Comparisons,
    ) -> None:
        self._catalogue, self._scope, self._comparisons = catalogue, scope, comparisons
        self._stacks, self._disk = stacks, Neighbourhood()
        self._extent = catalogue.scopes.extent(scope)
        self._apart = catalogue.kept_apart.steps()
        self._aliases = {photo: group for group in catalogue.aliases.groups() for photo in group}
        self.look_again()

    def look_again(self) -> None:
        """Forget what was read from the disk, so that what has changed since is seen."""
        self.files = cache(self._files)
        self._is_as_scanned = cache(is_as_scanned)
        self._sidecar_fields = cache(self._read_sidecar_fields)
        self._disk.expire()

    def require(self, photo: int, keep: int, same_bytes: bool = False) -> list[Spare]:
        """Return each file of a spare photo with its counterpart, or say why it is no spare."""
        going, staying = self.files(photo), self.files(keep)
        try:
            for file in *going, *staying:
                if not self._is_as_scanned(file):
                    raise InputError(
                        f"{self._name(file.path)} has changed since the last scan, or is away"
                    )
            if going == staying:
                raise InputError("they are one photo")
            if self.are_kept_apart(photo, keep):
                raise InputError("you said that they are not duplicates")
            for file in going:
                self._require_movable(file, going, staying)
            self._require_no_links(paths := self.paths_to_move(going), going, keep)
            for path in paths:
                require_trash(path)
            return [self._counterpart(file, staying, same_bytes) for file in going]
        except (InputError, OSError) as error:
            names = (self._name(files[0].path) for files in (going, staying))
            cause = reason(error).rstrip(".")
            raise InputError("{} is no spare copy of {}: ".format(*names) + f"{cause}.") from None

    def are_kept_apart(self, one: int, other: int) -> bool:
        """Return whether the user has said that two photos are not duplicates."""
        steps = [
            {
                step
                for member in self._stacks.get(photo, [photo])
                for step in self._apart.get(member, ())
            }
            for photo in (one, other)
        ]
        return bool(steps[0] & steps[1])

    def paths_now(self, photo: int) -> list[str]:
        """Return the paths of a photo's files, and of the sidecars that are beside them now."""
        paths = [file.path for file in self.files(photo)]
        with suppress(OSError):  # `require` names the cause.
            paths += [sidecar for path in paths for sidecar in self._disk.sidecars(path)]
        return paths

    def own_sidecars(self, file: KnownFile) -> list[str]:
        """Return the XMP sidecars beside a file now, less any that is another photo's."""
        return self._catalogue.sidecar_owners.own(file.photo, self._disk.sidecars(file.path))

    def paths_to_move(self, files: Sequence[KnownFile]) -> list[str]:
        """Return some files, and then the sidecars that no other photo uses."""
        paths = dict.fromkeys(file.path for file in files)
        beside = dict.fromkeys(path for file in files for path in self.own_sidecars(file))
        return [*paths, *(path for path in beside if paths.keys() >= {*self._disk.readers(path)})]

    def _files(self, photo: int) -> tuple[KnownFile, ...]:
        """Return the files of a photo's stack, the one that is shown first."""
        return tuple(self._catalogue.files.known_files(self._stacks.get(photo, [photo])))

    def _name(self, path: str) -> str:
        return readable(self._scope.relative(path))

    def _require_movable(
        self, file: KnownFile, going: Sequence[KnownFile], staying: Sequence[KnownFile]
    ) -> None:
        if formats.is_in_store(file.path):
            raise InputError("it lies in another program's library")
        if any(os.path.samefile(file.path, kept.path) for kept in staying):
            raise InputError("both paths lead to one file")
        for path in set(self._disk.named_alike(file.path)).difference(each.path for each in going):
            other = self._catalogue.photos.find(os.fsencode(path))
            if other is None or self._extent.root_of(os.fsencode(path)) is None:
                raise InputError(f"{self._name(path)} may belong to it, and is not indexed")
            if other in self._aliases:
                raise InputError(f"{self._name(path)} may belong to it, and has a second path")
            if not all(map(self._is_as_scanned, self.files(other))):
                raise InputError(f"{self._name(path)} may belong to it, and has changed")

    def _require_no_links(self, paths: list[str], going: Sequence[KnownFile], keep: int) -> None:
        """No link may be left dangling, nor take the place of the library's only real file."""
        others = (other for file in going for other in self._aliases.get(file.photo, ()))
        links = [os.fsdecode(p) for p in self._catalogue.photos.paths(others).values()]
        real = {os.path.realpath(path) for path in paths if not os.path.islink(path)}
        for link in filter(os.path.islink, [*links, *self.paths_now(keep)]):
            if os.path.realpath(link) in real:
                raise InputError(f"{self._name(link)} is a link to it")
        if self._is_inside(going[0].path) and not self._is_inside(self.files(keep)[0].path):
            raise InputError("the other is only a link to a file outside the library")

    def _is_inside(self, path: str) -> bool:
        return self._extent.root_of(os.fsencode(Path(path).resolve().as_posix())) is not None

    def _counterpart(
        self, file: KnownFile, staying: Sequence[KnownFile], same_bytes: bool
    ) -> Spare:
        """Return the first kept file that holds all that one does. Files of its kind come first."""
        causes = []
        for kept in sorted(
            staying, key=lambda k: formats.suffix(k.path) != formats.suffix(file.path)
        ):
            try:
                return Spare(file, kept, self._match(file, kept, same_bytes))
            except InputError as error:
                causes.append(str(error))
        is_cover = file == self.files(file.photo)[0]
        raise InputError(
            causes[0] if is_cover else f"for its file {self._name(file.path)}, {causes[0]}"
        )

    def _match(self, file: KnownFile, kept: KnownFile, same_bytes: bool) -> Match:
        """Compare two files. The cheapest tests come first, and the pixels last."""
        is_identical = file.digest is not None and file.digest == kept.digest
        if not is_identical:
            if same_bytes:
                raise InputError("their bytes differ")
            if not (formats.is_still(file.path) and formats.is_still(kept.path)):
                raise InputError(_ONLY_THE_SAME_BYTES)
            if np.prod(file.size) > np.prod(kept.size):
                raise InputError("it has more pixels")
            if file.extras != 0 and file.extras != kept.extras:
                raise InputError("it holds a clip, or further pages or pictures")
        self._require_same_facts(file, kept)
        self._require_fields(file, kept, is_identical)
        self._require_companions(file, kept)
        if _lacking(read_attributes(file.path), read_attributes(kept.path)):
            raise InputError("only it has the tags, rating or comment that a file manager gave it")
        if (match := self._comparisons.match(file, kept)) is None:
            raise InputError(_ONLY_THE_SAME_BYTES)
        if match == Match.DIFFERENT:
            raise InputError("its picture differs, or is of a higher quality")
        return match

    def _require_same_facts(self, file: KnownFile, kept: KnownFile) -> None:
        """Compare what no field shows: a date in the name, the user's stars, a sidecar's turn."""
        rows = self._catalogue.photos.rows([file.photo, kept.photo])
        own, other = (rows[each.photo].facts.taken for each in (file, kept))
        # A messenger names a file by the day on which it was sent.
        if own and own != other and (own.precision == TIME or not other):
            raise InputError("only it has its date")
        stars, theirs = (rows[each.photo].facts.rating for each in (file, kept))
        if stars and stars != theirs and self._catalogue.ratings.own([file.photo, kept.photo]):
            raise InputError("only it has its rating")
        if file.turn not in (1, kept.turn):
            raise InputError("its sidecar turns it")

    def _require_fields(self, file: KnownFile, kept: KnownFile, is_identical: bool) -> None:
        beside, kept_beside = self._sidecar_fields(file), self._sidecar_fields(kept)
        if is_identical and not _lacking(beside, kept_beside):
            return
        # Of a RAW file or a video, only the sidecars are compared.
        can_be_read = formats.is_still(kept.path)
        inside = {} if is_identical else self._comparisons.holdings(file)
        kept_inside = self._comparisons.holdings(kept) if can_be_read else {}
        if inside is None or kept_inside is None:
            raise InputError("their metadata cannot be read")
        lacking = _lacking(beside, kept_inside | kept_beside)
        lacking += _lacking(dict(inside.items() - kept_inside.items()), kept_beside)
        if lacking:
            words = sorted(set(map(in_words, lacking)), key=lambda each: (each in lacking, each))
            raise InputError(f"only it has its {', '.join(words[:3])}")

    def _require_companions(self, file: KnownFile, kept: KnownFile) -> None:
        def digests(of: KnownFile) -> dict[int, str]:
            return {formats.hash_file(path).digest: path for path in self._disk.companions(of.path)}

        if (own := digests(file)) and (lacking := own.keys() - digests(kept).keys()):
            raise InputError(f"only it has {self._name(own[min(lacking)])} beside it")

    def _read_sidecar_fields(self, file: KnownFile) -> dict[str, int]:
        fields: dict[str, int] = {}
        for path in self.own_sidecars(file):
            packet = sidecars.load(path)
            if problem := packet.keywords().problem:
                raise InputError(problem)
            for name, value in significant(packet.properties()).items():
                # Where two sidecars disagree, each value counts.
                fields[name if fields.get(name, value) == value else f"second {name}"] = value
        return fields


def _lacking(fields: Mapping[str, int], others: Mapping[str, int]) -> list[str]:
    return [name for name, value in fields.items() if others.get(name) != value]
