"""A worker's job: run on one photo the stages that it needs, decoding it at most once.

To read something new from every photo, add a stage or raise one's version. It then runs alone.
"""

import os
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

from desktop_cbir.catalogue.files import Stamp
from desktop_cbir.catalogue.readings import Content, Facts
from desktop_cbir.descriptors.descriptor import Descriptor
from desktop_cbir.descriptors.sketch import sketch
from desktop_cbir.errors import InputError, reason
from desktop_cbir.indexing.walk import current_stamp, sidecar_names
from desktop_cbir.learning.feedback import packed_parts, space
from desktop_cbir.media import formats, sidecars
from desktop_cbir.media.keywords import Keywords

# Only workers load the decoders, so the functions below import them when they run.
if TYPE_CHECKING:
    from desktop_cbir.media.decode import Picture
    from desktop_cbir.media.metadata import Metadata


@dataclass
class Reading:
    """One photo's file, and what the stages have found in it. `bags` are by descriptor key."""

    sidecars: tuple[Keywords | None, str | None] | None = None
    facts: Facts | None = None
    content: Content | None = None
    thumbnail: bytes | None = None
    bags: dict[str, space.Packed] = field(default_factory=dict)
    # Why the file could not be reached. The next scan tries again.
    problem: str | None = None


@dataclass(frozen=True)
class Stage:
    """What a file's stage finds is stored with its photo, and what a picture's finds in the cache.

    A stage of a picture runs once for all its copies. One of a `descriptor` makes its vectors.
    """

    name: str
    version: int
    run: Callable[["Source", Reading], None]
    descriptor: Descriptor | None = None


@dataclass(frozen=True)
class Job:
    """If the pixels prove not to be `picture`, all of `picture_stages` run, needed or not."""

    path: str
    photo: int
    stamp: Stamp
    picture: int | None
    needed: tuple[Stage, ...]
    picture_stages: tuple[Stage, ...]
    threads: int

    @property
    def decodes(self) -> bool:
        """Return whether it needs the pixels."""
        return PIXELS in self.needed


class Source:
    """A job's file. Its metadata and its pixels are read when a stage first asks."""

    picture: "Picture"
    descriptor: Descriptor | None = None

    def __init__(self, job: Job) -> None:
        self.job = job

    @cached_property
    def metadata(self) -> "Metadata":
        """Return what the file says of itself."""
        from desktop_cbir.media.metadata import read_metadata

        return read_metadata(self.job.path)


def read_sidecars(source: Source, reading: Reading) -> None:
    """Read the keywords beside the file."""
    folder = os.path.dirname(source.job.path)
    paths = [os.path.join(folder, os.fsdecode(name)) for name in sidecar_names(source.job.stamp)]
    keywords, problem = sidecars.read_keywords(paths)
    reading.sidecars = keywords if paths else None, problem or keywords.problem


def _read_facts(source: Source, reading: Reading) -> None:
    found = source.metadata
    problem = found.keywords.problem if found.keywords else None
    reading.facts = Facts(
        found.taken, found.subsecond, found.camera, found.document, found.keywords, problem
    )


def _read_pixels(source: Source, reading: Reading) -> None:
    from desktop_cbir.media import decode

    fingerprint = formats.fingerprint(source.job.path)
    try:
        picture = source.picture = decode.decode(source.job.path)
    except InputError as error:
        reading.content = Content(fingerprint, None, *source.metadata.size, str(error))
        return
    reading.content = Content(
        *(fingerprint, picture.key, picture.width, picture.height),
        *(picture.problem, sketch(picture.image)),
    )


def _make_thumbnail(source: Source, reading: Reading) -> None:
    from desktop_cbir.media import decode

    reading.thumbnail = decode.thumbnail(source.picture.image)


def _describe(source: Source, reading: Reading) -> None:
    assert source.descriptor
    whole, parts, places = source.descriptor.describe(source.picture.image, source.job.threads)
    reading.bags[source.descriptor.key] = space.pack(whole[None])
    if parts is not None and places is not None:
        reading.bags[source.descriptor.parts_key] = packed_parts.pack(parts, places)


SIDECARS = Stage("sidecars", 1, read_sidecars)
FACTS = Stage("facts", 2, _read_facts)
PIXELS = Stage("pixels", 1, _read_pixels)
FILE_STAGES = [SIDECARS, FACTS, PIXELS]
THUMBNAIL = Stage("thumbnail", 1, _make_thumbnail)


def vector_stage(descriptor: Descriptor) -> Stage:
    """Return the stage that makes a descriptor's vectors. Its key holds its version."""
    return Stage(descriptor.key, 1, _describe, descriptor)


def read(job: Job) -> Reading | None:
    """Run a job's stages. Return None if the file is no longer the one that the scan saw."""
    source, reading = Source(job), Reading()
    try:
        for stage in job.needed:
            if stage not in job.picture_stages:
                if stage != SIDECARS:
                    open(job.path, "rb").close()  # The readers take a closed door for no metadata.
                stage.run(source, reading)
    except OSError as error:
        reading.problem = f"It cannot be opened: {reason(error)}."
        return reading
    if reading.content and reading.content.picture is not None:
        for stage in job.picture_stages:
            if stage in job.needed or reading.content.picture != job.picture:
                source.descriptor = stage.descriptor
                stage.run(source, reading)
    now = current_stamp(job.path)
    return reading if now and now[:3] == job.stamp[:3] else None
