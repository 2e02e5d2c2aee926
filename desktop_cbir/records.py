"""Frozen records that cross layers and threads, and the names that the user can choose from."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date, datetime
from typing import Any, cast

# The models. Each has a module of its name in descriptors/models. A folder whose user has chosen
# no descriptor gets the first that is on disk. The others work only beside one.
DESCRIPTORS = ("siglip2", "siglip", "dinov2", "classic")
FACES = "faces"
MODELS = (*DESCRIPTORS, FACES)
# The best descriptor, and the model that is best added beside it.
RECOMMENDED = "siglip2", "dinov2"
# A person is a tag below this one.
PEOPLE = "People"
# The window makes its albums below this tag.
ALBUMS = "Albums"
METHODS = ("plfsvm", "plfsvm-paper", "svm", "rocchio")
TAGGERS = ("auto", "regions", "largest-regions")
SIDECAR_NAMINGS = ("auto", "short", "long")
EXPORT_FORMATS = ("csv", "json", "share", "copies", "xmp", "embed")
KINDS = ("photo", "video")
# What is measured in each photo, with no model.
PROPERTIES = (
    *("blurry", "sharp", "dark", "black and white", "panorama", "screenshot"),
    *("portrait orientation", "landscape orientation"),
)
SORTS = ("name", "date", "oldest")
# A suggestion of at least this confidence is more likely right than wrong.
SHOWN_CONFIDENCE = 0.5

AnyPath = str | os.PathLike[str]


@dataclass(frozen=True, slots=True)
class Photo:
    """A photo or a video. `problem` says why it could not be fully read.

    `place` is "Country|Region|Town", and `duration` is a video's, in seconds.
    """

    path: str
    width: int
    height: int
    taken: datetime | None
    tags: list[str]
    problem: str | None
    latitude: float | None = None
    longitude: float | None = None
    place: str | None = None
    camera: str | None = None
    lens: str | None = None
    rating: int | None = None
    title: str | None = None
    caption: str | None = None
    people: list[str] = field(default_factory=list)
    duration: float | None = None
    offline: bool = False


@dataclass(frozen=True, slots=True)
class Folder:
    """A folder of the whole library, the number of its photos and videos, and its drive's name."""

    path: str
    photos: int
    offline: bool
    drive: str = ""


@dataclass(frozen=True, slots=True)
class Chip:
    """What some `typed` words of a search were taken for. If it `restricts`, photos must fit it.

    `kind` is the prefix that would say the same, such as "place" or "date", or else "words". One
    that is `negated` says what photos must not be. One that is `corrected` was typed with a slip.
    """

    kind: str
    value: str
    typed: str
    restricts: bool = True
    negated: bool = False
    corrected: bool = False


@dataclass(frozen=True, slots=True)
class Box:
    """A rectangle, in fractions of the picture as displayed, from its top left corner."""

    left: float
    top: float
    right: float
    bottom: float


class _LateBox:
    """A record's box, which may be given as a function. That is called when it is first read."""

    def __get__(self, record: object, _: type) -> "Box | None":
        if record is not None and callable(find := vars(record)["box"]):
            vars(record)["box"] = find()
        return None if record is None else cast(Box | None, vars(record)["box"])

    def __set__(self, record: object, box: object) -> None:
        vars(record)["box"] = box


def _fields(record: Any) -> dict[str, Any]:
    """Return what to pickle of a record, with its box found."""
    return {name: getattr(record, name) for name in vars(record)}


_FOUND_ON_USE: Any = _LateBox()


@dataclass(frozen=True)
class Match:
    """A photo in a ranking. Scores compare only within one round of one search.

    `chance` is the probability that it matches. `box` is where, or None where the whole photo did.
    `seconds` is the moment at which a video matches.
    """

    path: str
    score: float
    chance: float = 0.0
    box: Box | None = _FOUND_ON_USE
    seconds: float | None = None

    __getstate__ = _fields


@dataclass(frozen=True, slots=True)
class Suggestion:
    """A tag that a photo lacks, and the chance that it is right. `box` is where it was seen."""

    tag: str
    confidence: float
    box: Box | None = None


@dataclass(frozen=True)
class Candidate:
    """A photo under review for one tag, the chance that it deserves it, and where it was seen."""

    path: str
    confidence: float
    box: Box | None = _FOUND_ON_USE

    __getstate__ = _fields


@dataclass(frozen=True, slots=True)
class Face:
    """A face in a photo, or at `seconds` in a video. One without a `name` may have a `suggested`.

    `picture` is the key of the pixels in which it was found.
    """

    path: str
    box: Box
    name: str | None = None
    seconds: float | None = None
    suggested: str | None = field(default=None, compare=False)
    picture: int | None = field(default=None, compare=False, repr=False)


@dataclass(frozen=True, slots=True)
class TagSummary:
    """How many of the folder's photos have a tag, probably lack it, and probably should not."""

    tag: str
    having: int
    missing: int
    doubtful: int


@dataclass(frozen=True, slots=True)
class Subject:
    """The ids of a word's likely photos, best first. A large library has `about` so many in all."""

    photos: list[int]
    about: int


@dataclass(frozen=True, slots=True)
class Crop:
    """A part of a picture, to search by or to mark."""

    path: AnyPath
    box: Box


@dataclass(frozen=True, slots=True)
class Mark:
    """The user's answer about a photo, or about the `box` in it, and the round that it began."""

    path: str
    relevant: bool
    round: int
    box: Box | None = None


@dataclass(frozen=True, slots=True)
class PseudoLabel:
    """A photo that the method labelled itself, with Yap and Wu's equations 9, 7 and 8."""

    path: str
    relevant: bool
    membership: float
    cluster_agreement: float
    svm_agreement: float


@dataclass(frozen=True, slots=True)
class Curve:
    """Precision against recall. One that is `estimated` is expected from the photos' chances.

    It then has a `low` and a `high` precision too, between which the true one probably lies.
    """

    recall: tuple[float, ...]
    precision: tuple[float, ...]
    estimated: bool
    marks: int
    low: tuple[float, ...] = ()
    high: tuple[float, ...] = ()


@dataclass(frozen=True, slots=True)
class Step:
    """Something that the user did, in the words of the Edit menu."""

    label: str
    time: datetime
    undone: bool


@dataclass(frozen=True, slots=True)
class MissingPhoto:
    """A photo whose file is gone and whose tags are kept. It may have become a `candidate`."""

    path: str
    tags: list[str]
    candidates: list[str]
    id: int


@dataclass(frozen=True, slots=True)
class Backup:
    """A copy of the catalogue, and when it was made."""

    path: str
    time: datetime


@dataclass(frozen=True, slots=True)
class Remaining:
    """An estimated number of photos, and a range that should hold the truth."""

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
class Area:
    """A part of the world, in degrees. If `west` is the greater, it crosses the date line."""

    south: float
    west: float
    north: float
    east: float


@dataclass(frozen=True, slots=True)
class DuplicateGroup:
    """The photo to keep, and then its spares. `exact` ones have the same pixels."""

    paths: list[str]
    exact: bool


@dataclass(frozen=True, slots=True)
class IdenticalCopy:
    """A spare with the very bytes of the photo to `keep`.

    If it lies `elsewhere`, in another added folder or on another drive, it may be the backup.
    """

    path: str
    keep: str
    elsewhere: bool


@dataclass(frozen=True, slots=True)
class TrashReport:
    """The photos that were moved to the trash, and those that were skipped, with why."""

    moved: list[str]
    skipped: Mapping[str, str]


@dataclass(frozen=True, slots=True)
class Filter:
    """Conditions that a photo must all meet.

    `folder` is relative to the library. A tag includes the tags below it. Both dates are
    inclusive. `name` is a part of the file name, in any letter case. `rating` means at least.
    `text` is sought in the writing in a photo, its title and its caption. `kind` is one of `KINDS`.
    """

    folder: str = ""
    tags: tuple[str, ...] = ()
    since: date | None = None
    until: date | None = None
    untagged: bool = False
    name: str = ""
    place: str = ""
    person: str = ""
    camera: str = ""
    rating: int | None = None
    text: str = ""
    kind: str = ""
    area: Area | None = None


@dataclass(frozen=True, slots=True)
class IndexReport:
    """What one run of indexing found. `problems` covers the whole folder, by path.

    `unclear` counts the missing photos whose tags wait for the user to say where they belong.
    `unread` counts the pictures of kinds that this program does not read, by their ending.
    """

    photos: int
    read: int
    problems: Mapping[str, str]
    offline: bool = False
    cancelled: bool = False
    unclear: int = 0
    unread: Mapping[str, int] = field(default_factory=dict)

    @property
    def left_out(self) -> str:
        """Return a sentence on the `unread` pictures, if there are any."""
        kinds = ", ".join(
            f"{count:,} {ending[1:].upper()}" for ending, count in self.unread.items()
        )
        return kinds and f"Left out, because this program does not read their kind: {kinds}."


@dataclass(frozen=True, slots=True)
class ExportReport:
    """The files that an export wrote, or would write, and the photos that it skipped, with why.

    It `covered` so many photos, each file of a stack counted.
    """

    written: list[str]
    unchanged: int = 0
    skipped: Mapping[str, str] = field(default_factory=dict)
    covered: int = field(default=0, compare=False)


@dataclass(frozen=True, slots=True)
class ImportReport:
    """How many photos a table tagged, and its paths that are not in the library."""

    photos: int
    unknown: list[str]
