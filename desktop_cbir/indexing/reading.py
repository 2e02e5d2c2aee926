"""A worker's job in the main stage: the steps that one photo needs, decoding it at most once.

To read something new from every photo, add a step or raise one's version. It then runs alone.
"""

import os
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from desktop_cbir.base.processes import still_working
from desktop_cbir.catalogue.files import Stamp
from desktop_cbir.catalogue.readings import Content, Header, Identity
from desktop_cbir.catalogue.sidecar_owners import FOREIGN_SIDECAR
from desktop_cbir.descriptors.descriptor import Descriptor
from desktop_cbir.descriptors.properties import measure
from desktop_cbir.descriptors.sketch import sketch
from desktop_cbir.errors import InputError, reason
from desktop_cbir.indexing.walk import current_stamp
from desktop_cbir.media import facts, formats, sidecars, takeout
from desktop_cbir.media.face_regions import FileRegion, read_regions
from desktop_cbir.media.facts import Facts, Surroundings
from desktop_cbir.media.keywords import Keywords
from desktop_cbir.media.sidecars import SidecarFile
from desktop_cbir.vectors import codecs

# Only workers load the decoders, so the functions below import them when they run.
if TYPE_CHECKING:
    from PIL.Image import Image

    from desktop_cbir.media.decode import Picture
    from desktop_cbir.media.metadata import Metadata


@dataclass
class Reading:
    """One photo's file, and what the steps have found in it. `bags` are by channel key.

    A video has a thumbnail and a bag for each frame.
    """

    sidecars: tuple[Keywords | None, str | None] | None = None
    sidecar_files: list[SidecarFile] = field(default_factory=list)
    header: Header | None = None
    facts: Facts | None = None
    regions: list[FileRegion] = field(default_factory=list)
    identity: Identity | None = None
    content: Content | None = None
    thumbnails: list[bytes] = field(default_factory=list)
    measures: bytes | None = None
    bags: dict[str, list[codecs.Packed]] = field(default_factory=dict)
    # What a neural model has yet to see.
    unseen: tuple[Descriptor, list["Image"]] | None = None
    # Why the file could not be reached. The next scan tries again.
    problem: str | None = None


@dataclass(frozen=True)
class Step:
    """What a file's step finds is stored with its photo, and what a picture's finds in the cache.

    A step of a picture runs once for all its copies. One of a `descriptor` makes its vectors.
    """

    name: str
    version: int
    run: Callable[["Source", Reading], None]
    descriptor: Descriptor | None = None


@dataclass(frozen=True)
class Job:
    """If the pixels prove not to be `picture`, all of `picture_steps` run, needed or not.

    `sidecars` are the paths of the photo's own. `foreign_sidecars` are another photo's.
    """

    path: str
    photo: int
    stamp: Stamp
    picture: int | None
    needed: tuple[Step, ...]
    picture_steps: tuple[Step, ...]
    turn: int
    cache_folder: Path
    sidecars: list[str]
    foreign_sidecars: list[str]

    @property
    def decodes(self) -> bool:
        """Return whether it needs the pixels."""
        return PIXELS in self.needed


class Source:
    """A job's file. Its metadata and its pixels are read when a step first asks."""

    picture: "Picture"
    descriptor: Descriptor | None = None

    def __init__(self, job: Job) -> None:
        self.job, self.turn, self.may_be_misread = job, job.turn, False

    @property
    def images(self) -> list["Image"]:
        """Return the picture, or a video's frames."""
        return list(self.picture.frames.values()) or [self.picture.image]

    def beside(self, suffix: str) -> list[str]:
        """Return the paths of its sidecars of one kind."""
        return [path for path in self.job.sidecars if formats.suffix(path) == suffix]

    @cached_property
    def metadata(self) -> "Metadata":
        """Return what the file says of itself."""
        from desktop_cbir.media.metadata import read_metadata

        return read_metadata(self.job.path)


def read_sidecars(source: Source, reading: Reading) -> None:
    """Read the keywords beside the file."""
    reading.sidecar_files = sidecars.identify(source.job.sidecars)
    keywords, problem = sidecars.read_keywords(paths := source.beside(".xmp"))
    problem = FOREIGN_SIDECAR if source.job.foreign_sidecars else problem
    reading.sidecars = keywords if paths else None, problem or keywords.problem


def _read_facts(source: Source, reading: Reading) -> None:
    def locate(latitude: float, longitude: float) -> Surroundings:
        from desktop_cbir.media.gazetteer import gazetteer

        return gazetteer(source.job.cache_folder).locate(latitude, longitude)

    found, path = source.metadata, source.job.path
    sources, problem = dict(found.sources), found.keywords.problem if found.keywords else None
    try:
        for file in source.beside(".json"):
            sources[facts.TAKEOUT] = takeout.read_fields(file)
    except InputError as error:
        problem = str(error)
    if beside := source.beside(".xmp"):
        sources[facts.SIDECAR] = sidecars.read_fields(beside)
    reading.facts = facts.resolve(sources, locate, os.path.basename(path), found.duration)
    own, wanted = facts.orientations(sources)
    source.turn, source.may_be_misread = 1, found.is_unusual
    # These formats say in their container how they stand, and their Exif only repeats it.
    if own != wanted and not (formats.is_video(path) or formats.container(path) in ("HEIF", "JXL")):
        from desktop_cbir.media.decode import turn_between

        source.turn = turn_between(own, wanted)
    reading.regions = read_regions(sources, source.turn, path, found.size)
    reading.header = Header(
        *(found.taken, found.subsecond, found.camera, found.document),
        *(found.keywords, problem, found.duration),
    )


def _read_identity(source: Source, reading: Reading) -> None:
    from desktop_cbir.media.extras import read_extras

    hashes, extras = formats.hash_file(source.job.path), read_extras(source.job.path)
    reading.identity = Identity(hashes, extras.key, sketch(extras.sheet) if extras.sheet else None)


def _read_pixels(source: Source, reading: Reading) -> None:
    from desktop_cbir.media import decode

    path, turn = source.job.path, source.turn
    try:
        picture = source.picture = decode.decode(formats.Original(path, turn), throughout=True)
    except InputError as error:
        reading.content = Content(None, *source.metadata.size, str(error), turn=turn)
        return
    # One frame says too little of a video: clips from a camera that stands still start alike.
    greys = None if picture.frames else sketch(picture.image)
    reading.content = Content(
        picture=picture.key,
        width=picture.width,
        height=picture.height,
        problem=picture.problem,
        sketch=greys,
        turn=turn,
        moments=tuple(picture.frames),
    )


def _make_thumbnail(source: Source, reading: Reading) -> None:
    from desktop_cbir.media import decode

    reading.thumbnails = list(map(decode.thumbnail, source.images))
    reading.measures = measure(decode.from_thumbnail(reading.thumbnails[0]))


def _describe(source: Source, reading: Reading) -> None:
    descriptor = source.descriptor
    assert descriptor
    if descriptor.build:
        reading.unseen = descriptor, source.images
    else:
        _add_bags(reading, descriptor, source.images, 1)


def infer(threads: int, reading: Reading) -> Reading:
    """Finish a reading, by running any neural model on its pictures."""
    if reading.unseen:
        _add_bags(reading, *reading.unseen, threads)
    return replace(reading, unseen=None)


def _add_bags(reading: Reading, model: Descriptor, images: list["Image"], threads: int) -> None:
    for image in images:
        for key, bag in zip(model.channels, model.describe(image, threads), strict=True):
            reading.bags.setdefault(key, []).append(codecs.pack(*bag))
        if len(images) > 1:
            still_working()


SIDECARS = Step("sidecars", 3, read_sidecars)
FACTS = Step("facts", 4, _read_facts)
IDENTITY = Step("identity", 1, _read_identity)
PIXELS = Step("pixels", 1, _read_pixels)
FILE_STEPS = [SIDECARS, FACTS, IDENTITY, PIXELS]
THUMBNAIL = Step("thumbnail", 1, _make_thumbnail)


def vector_step(descriptor: Descriptor) -> Step:
    """Return the step that makes a descriptor's vectors. Its key holds its version."""
    return Step(descriptor.key, 1, _describe, descriptor)


def read(job: Job) -> Reading | None:
    """Run a job's steps, up to any neural model.

    Return None if the file is no longer the one that the scan saw.
    """
    source, reading = Source(job), Reading()
    try:
        for step in FILE_STEPS:
            is_outdated = source.turn != job.turn or source.may_be_misread
            if step in job.needed or (step == PIXELS and is_outdated):
                if step != SIDECARS:
                    open(job.path, "rb").close()  # The readers take a closed door for no metadata.
                step.run(source, reading)
    except OSError as error:
        reading.problem = f"It cannot be opened: {reason(error)}."
        return reading
    if reading.content and reading.content.picture is not None:
        for step in job.picture_steps:
            if step in job.needed or reading.content.picture != job.picture:
                source.descriptor = step.descriptor
                step.run(source, reading)
    now = current_stamp(job.path)
    return reading if now and now[:3] == job.stamp[:3] else None
