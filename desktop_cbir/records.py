"""Frozen records that cross layers and threads, and the names that the user can choose from."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date, datetime
from typing import NamedTuple

DESCRIPTORS = ("classic", "siglip", "dinov2")
METHODS = ("plfsvm", "plfsvm-paper", "svm", "rocchio")
TAGGERS = ("auto", "regions")
SIDECAR_NAMINGS = ("auto", "short", "long")
EXPORT_FORMATS = ("csv", "json", "copies", "xmp", "embed")
SORTS = ("name", "date")


@dataclass(frozen=True, slots=True)
class Photo:
    """A file in the library. `problem` says why it could not be fully read."""

    path: str
    width: int
    height: int
    taken: datetime | None
    tags: list[str]
    problem: str | None


@dataclass(frozen=True, slots=True)
class Match:
    """A photo in a ranking. Scores compare only within one round of one search."""

    path: str
    score: float


@dataclass(frozen=True, slots=True)
class Suggestion:
    """A tag that a photo lacks, and the chance that it is right."""

    tag: str
    confidence: float


@dataclass(frozen=True, slots=True)
class Remaining:
    """How many matches probably lie below the cut-off, and a range that should hold the truth."""

    expected: int
    low: int
    high: int


@dataclass(frozen=True, slots=True)
class Progress:
    """How far some long work has come. `total` is 0 while it is unknown."""

    stage: str
    done: int
    total: int
    seconds_left: float | None = None


@dataclass(frozen=True, slots=True)
class Filter:
    """Conditions that a photo must all meet.

    `folder` is relative to the library. A tag includes the tags below it. Both dates are
    inclusive. `name` is a part of the file name, in any letter case.
    """

    folder: str = ""
    tags: tuple[str, ...] = ()
    since: date | None = None
    until: date | None = None
    untagged: bool = False
    name: str = ""


@dataclass(frozen=True, slots=True)
class IndexReport:
    """What one run of indexing found. `problems` covers the whole folder, by path."""

    photos: int
    read: int
    problems: Mapping[str, str]
    offline: bool = False
    cancelled: bool = False


@dataclass(frozen=True, slots=True)
class ExportReport:
    """The files that an export wrote, or would write, and the photos that it skipped, with why."""

    written: list[str]
    unchanged: int = 0
    skipped: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class ImportReport:
    """How many photos a table tagged, and its paths that are not in the library."""

    photos: int
    unknown: list[str]


class Edit(NamedTuple):
    """One photo's relation to one tag, before and after a change. None means no relation."""

    photo: int
    tag: str
    before: str | None
    after: str | None


Change = list[Edit]
