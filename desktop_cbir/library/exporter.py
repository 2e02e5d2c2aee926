"""Every kind of export, by photo id."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TextIO

import numpy as np

from desktop_cbir.base.arrays import Ints, without
from desktop_cbir.base.tasks import Task
from desktop_cbir.catalogue import Catalogue
from desktop_cbir.catalogue.scopes import Scope
from desktop_cbir.catalogue.stacks import Stacks
from desktop_cbir.errors import InputError, require_choice
from desktop_cbir.export.formats import chosen_photos, export_photos
from desktop_cbir.export.keywording import KeywordOptions
from desktop_cbir.export.listing import Suggestions as SuggestionsById
from desktop_cbir.export.listing import photo_fields
from desktop_cbir.library.folders import LibraryFolders
from desktop_cbir.library.suggestions import Suggestions
from desktop_cbir.media.keyword_fields import PROGRAMS, Audience
from desktop_cbir.records import ExportReport, Filter

__all__ = ["PROGRAMS", "Audience", "Export", "Exporter", "photo_fields"]

_SETTING = "programs"


@dataclass(frozen=True)
class Export:
    """What to write, and where. A table gains up to `suggestions` tags that reach `threshold`."""

    format: str
    destination: Path | TextIO | None = None
    naming: str = "auto"
    dry_run: bool = False
    suggestions: int = 0
    threshold: float = 0.0
    tagger: str = "auto"
    unasked: bool = False
    longest_side: int | None = None


class Exporter:
    """The other files of a stack go with their photo."""

    def __init__(
        self,
        catalogue: Catalogue,
        scope: Scope,
        stacks: Stacks,
        suggestions: Suggestions,
        folders: LibraryFolders,
    ) -> None:
        self._catalogue, self._scope = catalogue, scope
        self._stacks, self._suggestions, self._folders = stacks, suggestions, folders

    def run(self, how: Export, ids: Sequence[int] | Ints | None, task: Task) -> ExportReport:
        """Export photos, or else all the tagged ones."""
        chosen = chosen_photos(self._catalogue, self._scope, how.format, self._files(how, ids))
        is_table = how.format in ("csv", "json")
        away = {} if is_table else self._folders.out_of_reach(chosen)

        def suggest() -> SuggestionsById:
            found = self._suggestions.for_photos(chosen, how.suggestions, how.tagger, None, task)
            return {
                photo: [each for each in some if each.confidence >= how.threshold]
                for photo, some in found.items()
            }

        audience = Audience() if is_table else self.audience()
        report = export_photos(
            *(self._catalogue, self._scope, how.format, how.destination),
            [photo for photo in chosen if photo not in away],
            KeywordOptions(audience, how.naming, how.dry_run, how.unasked),
            longest_side=how.longest_side,
            suggest=suggest if how.suggestions else None,
            task=task,
        )
        paths = self._catalogue.photos.paths(away)
        skipped = {self._scope.relative(paths[photo]): why for photo, why in away.items()}
        skipped = dict(sorted({**skipped, **report.skipped}.items()))
        return replace(report, skipped=skipped, covered=len(chosen))

    def _files(self, how: Export, ids: Sequence[int] | Ints | None) -> Ints | None:
        """Return the files of some photos. A stack is shared as one picture."""
        if ids is None:
            if how.format == "share":
                raise InputError("Name the photos to share: it never takes the whole library.")
            return None
        if how.format == "share":
            return self._stacks.shown(np.asarray(ids, np.int64), None)
        return self._stacks.with_companions(np.asarray(ids, np.int64))

    def stale_sidecars(self) -> Ints:
        """Return the files within reach whose sidecars do not say their tags, stars and faces."""
        catalogue, scope = self._catalogue, self._scope
        inside = catalogue.scopes.inside(scope)
        stale = np.union1d(
            catalogue.readings.unwritten(inside), catalogue.ratings.unwritten(inside)
        )
        if faces := list(catalogue.people.unwritten()):
            there = without(
                catalogue.photos.ids(scope, Filter(kind="photo")), catalogue.photos.offline(scope)
            )
            stale = np.union1d(stale, np.intersect1d(faces, there))
        return stale

    def audience(self) -> Audience:
        """Return the programs that the user chose, or else those that the sidecars show."""
        catalogue = self._catalogue
        chosen = catalogue.settings.get(_SETTING)
        inside = catalogue.scopes.inside(self._scope)
        names = catalogue.readings.writers(inside) if chosen is None else chosen
        return Audience(tuple(name for name in PROGRAMS if name in names), chosen is not None)

    def use_programs(self, names: Iterable[str] | None) -> None:
        """Remember the user's programs, for every folder. None goes by the sidecars again."""
        chosen = None if names is None else [str(name).lower() for name in names]
        for name in chosen or ():
            require_choice("program", name, tuple(PROGRAMS))
        self._catalogue.settings.set(_SETTING, chosen)
