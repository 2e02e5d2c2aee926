"""Find and tag photos with a program that learns your own words. Start with `Library.open`."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

from desktop_cbir.errors import (
    Cancelled,
    CatalogueError,
    CbirError,
    DamageError,
    FolderError,
    InputError,
    ModelError,
)
from desktop_cbir.records import (
    Area,
    Backup,
    Box,
    Candidate,
    Chip,
    Crop,
    Curve,
    DuplicateGroup,
    ExportReport,
    Face,
    Filter,
    Folder,
    IdenticalCopy,
    ImportReport,
    IndexReport,
    Mark,
    Match,
    MissingPhoto,
    Photo,
    Progress,
    PseudoLabel,
    Remaining,
    Step,
    Suggestion,
    TagSummary,
    TrashReport,
)

if TYPE_CHECKING:
    from desktop_cbir.library import Library
    from desktop_cbir.library.search import Search

__version__ = "1.0.0"
__all__ = [
    "Area",
    "Backup",
    "Box",
    "Cancelled",
    "Candidate",
    "CatalogueError",
    "CbirError",
    "Chip",
    "Crop",
    "Curve",
    "DamageError",
    "DuplicateGroup",
    "ExportReport",
    "Face",
    "Filter",
    "Folder",
    "FolderError",
    "IdenticalCopy",
    "ImportReport",
    "IndexReport",
    "InputError",
    "Library",
    "Mark",
    "Match",
    "MissingPhoto",
    "ModelError",
    "Photo",
    "Progress",
    "PseudoLabel",
    "Remaining",
    "Search",
    "Step",
    "Suggestion",
    "TagSummary",
    "TrashReport",
]

# Idle BLAS threads otherwise spin for 2**26 cycles, on the cores that a round's own threads need.
os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "18")

# These need the numerical libraries, which `--help` should not wait for.
_LOADED_ON_USE = {"Library": "desktop_cbir.library", "Search": "desktop_cbir.library.search"}


def __getattr__(name: str) -> Any:
    if name not in _LOADED_ON_USE:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_LOADED_ON_USE[name]), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
