"""A worker's job: read one photo once, for its thumbnail, its metadata and every descriptor."""

import os
from dataclasses import dataclass, field

from desktop_cbir.base.arrays import Floats
from desktop_cbir.catalogue.ledger import FileFacts
from desktop_cbir.descriptors.descriptor import Descriptor
from desktop_cbir.errors import InputError, reason
from desktop_cbir.media import formats, sidecars
from desktop_cbir.media.keywords import Keywords


@dataclass(frozen=True)
class Job:
    """If the pixels are still `picture`, only the `lacking` descriptors are computed."""

    photo: int
    path: str
    sidecars: tuple[str, ...]
    read_file: bool
    picture: int | None
    descriptors: tuple[Descriptor, ...]
    lacking: tuple[Descriptor, ...]
    threads: int


@dataclass
class Reading:
    """What a job found. `vectors` are by descriptor key."""

    facts: FileFacts | None = None
    thumbnail: bytes | None = None
    vectors: dict[str, Floats] = field(default_factory=dict)
    sidecar_keywords: Keywords | None = None
    sidecar_problem: str | None = None


def read_sidecars(job: Job) -> Reading:
    """Read the sidecars alone."""
    if not job.sidecars:
        return Reading()
    folder = os.path.dirname(job.path)
    keywords, problem = sidecars.read_keywords(os.path.join(folder, n) for n in job.sidecars)
    return Reading(sidecar_keywords=keywords, sidecar_problem=problem or keywords.problem)


def read(job: Job) -> Reading:
    """Read all that the job asks for."""
    # Imported here so that only workers load the decoders.
    from desktop_cbir.media import decode, metadata

    reading = read_sidecars(job)
    if not job.read_file:
        return reading
    try:
        fingerprint = formats.fingerprint(job.path)
    except OSError as error:
        reading.facts = FileFacts(None, problem=f"It cannot be opened: {reason(error)}.")
        return reading
    found = metadata.read_metadata(job.path)
    try:
        picture = decode.decode(job.path)
    except InputError as error:
        reading.facts = FileFacts(
            fingerprint, None, *found.size, found.taken, found.keywords, str(error)
        )
        return reading
    key = formats.content_key(picture.image.width.to_bytes(4), picture.image.tobytes())
    problem = picture.problem or (found.keywords.problem if found.keywords else None)
    reading.facts = FileFacts(
        fingerprint, key, picture.width, picture.height, found.taken, found.keywords, problem
    )
    for descriptor in job.lacking if key == job.picture else job.descriptors:
        reading.vectors[descriptor.key] = descriptor.describe(picture.image, job.threads)
        if descriptor.model is None:
            reading.thumbnail = decode.thumbnail(picture.image)
    return reading
