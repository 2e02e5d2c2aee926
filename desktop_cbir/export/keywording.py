"""What the exports that write keywords into files have in common."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from desktop_cbir.catalogue import Catalogue
from desktop_cbir.catalogue.drops import FILE
from desktop_cbir.catalogue.files import KnownFile
from desktop_cbir.catalogue.labels import TAKEN_OFF, is_tag
from desktop_cbir.errors import InputError
from desktop_cbir.media import formats
from desktop_cbir.media.face_regions import FaceNames, read_regions
from desktop_cbir.media.fact_fields import FactFields
from desktop_cbir.media.facts import orientations
from desktop_cbir.media.keyword_fields import Audience
from desktop_cbir.media.keywords import Keywords


@dataclass(frozen=True)
class KeywordOptions:
    """How keywords are written. One that is `unasked` puts back no tag that is in conflict."""

    audience: Audience
    naming: str = "auto"
    dry_run: bool = False
    unasked: bool = False


@dataclass(frozen=True)
class Wanted:
    """The keywords that one photo's files should hold, and those that they should not.

    `fields` are those to write besides the usual. `lacking` are what another program took out.
    `faces` lie on the picture as it is shown, which its sidecar has given a `turn`.
    """

    file: KnownFile
    tags: frozenset[str]
    removed: frozenset[str]
    fields: frozenset[str]
    lacking: frozenset[str]
    faces: FaceNames
    turn: int


def wanted(
    catalogue: Catalogue, ids: Sequence[int], audience: Audience, source: str = FILE
) -> Iterator[Wanted]:
    """Yield the user's present wishes for each photo."""
    for file in catalogue.files.known_files(ids):
        states = catalogue.labels.states([file.photo])[file.photo]
        tags = frozenset(tag for tag, state in states.items() if is_tag(state))
        removed = frozenset(tag for tag, state in states.items() if state in TAKEN_OFF)
        lacking = frozenset(catalogue.drops.lacking(file.photo, source))
        row = catalogue.photos.rows([file.photo])[file.photo]
        named = {} if row.is_video else catalogue.people.to_write([file.photo])
        faces = replace(named.get(file.photo, FaceNames()), size=(row.width, row.height))
        yield Wanted(file, tags, removed, audience.fields, lacking, faces, row.turn)


def stored_faces(job: Wanted) -> FaceNames:
    """Return a photo's faces as they lie on its stored picture. It is for workers only."""
    from desktop_cbir.media.metadata import read_metadata

    if not job.faces:
        return job.faces
    orientation = orientations(read_metadata(job.file.path).sources)[0]
    return job.faces.before_turning(job.turn).before_turning(orientation)


def embedded(job: Wanted, facts: FactFields) -> bytes | None:
    """Return a photo's bytes with its keywords, faces and `facts` inside, or None if it has them.

    It is for workers only, and writes nothing.
    """
    from desktop_cbir.media import embed, metadata

    if formats.is_video(path := job.file.path):
        raise InputError("A video's keywords can go only into a sidecar.")
    found = metadata.read_metadata(path)
    inside = found.keywords or Keywords()
    there = [each.region for each in read_regions(found.sources, job.turn, path, found.size)]
    is_said = inside.tags(known=job.tags) == job.tags and job.tags.isdisjoint(job.lacking)
    if is_said and not (facts or job.faces.lacking(there) or any(map(job.faces.drops, there))):
        return None
    removed = job.removed | (job.lacking - job.tags)
    # New XMP would hide any IPTC keyword that arrived after the last scan.
    tags = job.tags | (inside | Keywords.of(paths=job.tags)).tags(removed, job.tags)
    return embed.with_keywords(path, tags, removed, job.fields, facts, stored_faces(job))
