"""Every kind of export, by photo id."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TextIO

import numpy as np

from desktop_cbir.base.arrays import Ints
from desktop_cbir.base.tasks import Task
from desktop_cbir.catalogue import Catalogue
from desktop_cbir.catalogue.scopes import Scope
from desktop_cbir.export.formats import chosen_photos, export_photos
from desktop_cbir.export.listing import Suggestions as SuggestionsById
from desktop_cbir.export.listing import photo_fields
from desktop_cbir.library.stacks import Stacks
from desktop_cbir.library.suggestions import Suggestions
from desktop_cbir.records import ExportReport

__all__ = ["Export", "Exporter", "photo_fields"]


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


class Exporter:
    """The other files of a stack go with their photo."""

    def __init__(
        self, catalogue: Catalogue, scope: Scope, stacks: Stacks, suggestions: Suggestions
    ) -> None:
        self._catalogue, self._scope = catalogue, scope
        self._stacks, self._suggestions = stacks, suggestions

    def run(self, how: Export, ids: Sequence[int] | Ints | None, task: Task) -> ExportReport:
        """Export photos, or else all the tagged ones."""
        asked = None if ids is None else self._stacks.with_companions(np.asarray(ids, np.int64))
        chosen = chosen_photos(self._catalogue, self._scope, how.format, asked)

        def suggest() -> SuggestionsById:
            found = self._suggestions.for_photos(chosen, how.suggestions, how.tagger, None, task)
            return {
                photo: [each for each in some if each.confidence >= how.threshold]
                for photo, some in found.items()
            }

        report = export_photos(
            *(self._catalogue, self._scope, how.format, how.destination, chosen),
            naming=how.naming,
            dry_run=how.dry_run,
            suggest=suggest if how.suggestions else None,
            task=task,
        )
        return replace(report, covered=len(chosen))

    def stale_sidecars(self) -> Ints:
        """Return the files within reach whose sidecars do not say their tags."""
        return self._catalogue.readings.unwritten(self._catalogue.scopes.inside(self._scope))
