"""What the stages of indexing read from each file. Call the writes within a transaction."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import astuple, dataclass
from datetime import datetime
from typing import Any

import numpy as np

from desktop_cbir.base.arrays import Ints
from desktop_cbir.catalogue.database import AMONG, Database, listed
from desktop_cbir.catalogue.drops import FILE, SIDECAR, Drops
from desktop_cbir.catalogue.files import STAMP, Stamp
from desktop_cbir.catalogue.labels import IMPORTED, REJECTED, TAKEN_OFF, TYPED, Edit, Labels, is_tag
from desktop_cbir.catalogue.scopes import PRESENT
from desktop_cbir.media.formats import Hashes
from desktop_cbir.media.keywords import Keywords, levels, with_slashes


@dataclass(frozen=True)
class Pending:
    """A photo that needs work, as the catalogue last knew it, with the stages that are done."""

    id: int
    path: bytes
    stamp: Stamp
    stages: dict[str, int]
    picture: int | None
    turn: int


@dataclass(frozen=True)
class Header:
    """What a file says of itself, whatever is beside it. `keywords` is None if it can hold none."""

    taken: datetime | None = None
    subsecond: str | None = None
    camera: str | None = None
    document: str | None = None
    keywords: Keywords | None = None
    problem: str | None = None
    duration: float | None = None


@dataclass(frozen=True)
class Identity:
    """The hashes of a file's bytes, and the key of its extras: further pages, tracks and clips.

    A file of several pages or frames has a `sketch` of them all, which is stored under that key.
    """

    hashes: Hashes
    extras: int
    sketch: bytes | None = None


@dataclass(frozen=True)
class Content:
    """What a file's pixels are. `picture` is None if it cannot be shown.

    `turn` is the one with which it was decoded, and `moments` are the seconds of a video's frames.
    """

    picture: int | None = None
    width: int = 0
    height: int = 0
    problem: str | None = None
    sketch: bytes | None = None
    turn: int = 1
    moments: tuple[float, ...] = ()


def _dump(keywords: Keywords | None) -> str | None:
    return None if keywords is None else json.dumps(astuple(keywords))


def _load(text: str | None) -> Keywords:
    parts: list[Any] = json.loads(text or "[]")  # Format 1 has only the first two.
    parts = [tuple(part) if isinstance(part, list) else part for part in parts]
    return Keywords(*parts)


def _spelled(stages: Mapping[str, int]) -> str:
    return json.dumps(stages, sort_keys=True, separators=(",", ":"))


class Readings:
    """Each photo's facts, content and keywords."""

    def __init__(self, database: Database, labels: Labels) -> None:
        self._db, self._labels, self.drops = database, labels, Drops(database)

    def behind(self, inside: str, stages: Mapping[str, int]) -> Ints:
        """Return the present photos on which not exactly these versions of the stages have run."""
        sql = f"SELECT id FROM photos WHERE {inside} AND +state = {PRESENT} AND stages != ?"
        return self._db.columns("id", sql, _spelled(stages))[0]

    def pending(self, ids: Iterable[int] | Ints) -> list[Pending]:
        """Return what a worker must know of those of these photos that are present."""
        sql = f"""SELECT id, path, stages, picture, turn, {STAMP} FROM photos
                  WHERE id {AMONG} AND +state = {PRESENT}"""
        return [
            Pending(photo, path, Stamp(*stamp), json.loads(stages), picture, turn)
            for photo, path, stages, picture, turn, *stamp in self._db.rows(sql, listed(ids))
        ]

    def record_stages(self, photo: Pending, stages: Mapping[str, int]) -> bool:
        """Note the stages that are done, unless a later scan found another file. Say which."""
        sql = f"""SELECT 1 FROM photos WHERE id = ? AND state = {PRESENT} AND path = ?
                  AND ({STAMP}) IS (?, ?, ?, ?, ?)"""
        if not self._db.value(sql, photo.id, photo.path, *photo.stamp):
            return False
        self._db.rows("UPDATE photos SET stages = ? WHERE id = ?", _spelled(stages), photo.id)
        return True

    def record_header(self, photo: int, header: Header) -> None:
        """Store a file's metadata."""
        if header.keywords is not None:
            self.compare(photo, header.keywords, None)
        self._db.rows(
            """UPDATE photos SET taken = ?, subsecond = ?, camera = ?, document = ?, duration = ?,
               facts_problem = ?, file_keywords = coalesce(?, file_keywords) WHERE id = ?""",
            *(header.taken and header.taken.isoformat(), header.subsecond, header.camera),
            *(header.document, header.duration, header.problem, _dump(header.keywords), photo),
        )

    def keep_imported(self, photo: int, now: Keywords | None) -> None:
        """Make those imported tags the user's own that only an older reader found in a file."""
        if now is not None:
            lost = self.keywords(photo)[0].tags() - now.tags() - with_slashes(now.paths)
            states = self._labels.states([photo])[photo]
            imported = (tag for tag in lost if states.get(tag) == IMPORTED)
            self._labels.write(Edit(photo, tag, IMPORTED, TYPED) for tag in imported)

    def record_identity(self, photo: int, identity: Identity) -> None:
        """Store what reading a whole file found."""
        sql = "UPDATE photos SET fingerprint = ?, digest = ?, extras = ? WHERE id = ?"
        self._db.rows(sql, *identity.hashes, identity.extras, photo)
        if identity.sketch:
            self.record_sketches({identity.extras: identity.sketch})

    def record_content(self, photo: int, content: Content) -> None:
        """Store what decoding a file found."""
        self._db.rows(
            """UPDATE photos SET picture = ?, width = ?, height = ?, problem = ?, turn = ?
               WHERE id = ?""",
            *(content.picture, content.width, content.height, content.problem, content.turn, photo),
        )
        sql = "UPDATE face_regions SET picture = ? WHERE photo = ? AND picture IS NULL"
        self._db.rows(sql, content.picture, photo)
        if content.sketch and content.picture is not None:
            self.record_sketches({content.picture: content.sketch})

    def record_sketches(self, sketches: Mapping[int, bytes]) -> None:
        """Store sketches by picture."""
        self._db.many("INSERT OR IGNORE INTO sketches VALUES (?, ?)", sketches.items())

    def record_problem(self, photo: int, problem: str, decoding: bool) -> None:
        """Say why a file could not be read this time, and keep what was known of it."""
        column = "problem" if decoding else "facts_problem"
        self._db.rows(f"UPDATE photos SET {column} = ? WHERE id = ?", problem, photo)

    def record_embedded(
        self, photo: int, keywords: Keywords | None, size: int, modified: int, hashes: Hashes
    ) -> None:
        """Store what a file holds now that this program has written keywords into it.

        Its time of change is stored as 0, so the next scan finds it by its bytes, wherever it is.
        """
        self._db.rows(
            """UPDATE photos SET file_keywords = ?, size = ?, modified = ?, fingerprint = ?,
               digest = ?, changed = 0, stages = json_remove(stages, '$.facts') WHERE id = ?""",
            *(_dump(keywords), size, modified, *hashes, photo),
        )
        self.drops.written(photo, FILE)

    def record_sidecars(
        self, photo: int, found: Keywords | None, problem: str | None, ours: bool = False
    ) -> None:
        """Store the sidecars' keywords. A missing or unreadable sidecar takes none away.

        Unless the last writing was `ours`, what they have lost is noted.
        """
        if problem and found is not None:
            found |= self.keywords(photo)[1]
        if found is not None and not ours:
            self.compare(photo, None, found)
        self._db.rows(
            """UPDATE photos SET sidecar_keywords = coalesce(?, sidecar_keywords),
               sidecar_problem = ? WHERE id = ?""",
            *(_dump(found), problem, photo),
        )

    def compare(self, photo: int, own: Keywords | None, beside: Keywords | None) -> None:
        """Note what other programs took out of a file and its sidecars, before those are stored."""
        for source, old, new in zip(
            (FILE, SIDECAR), self.keywords(photo), (own, beside), strict=True
        ):
            self.drops.compare(photo, source, old, new)

    def writers(self, inside: str) -> set[str]:
        """Return the programs that have left their sign in a sidecar. `inside` is SQL."""
        sql = f"""SELECT DISTINCT json_extract(sidecar_keywords, '$[3]') FROM photos
                  WHERE sidecar_keywords NOT NULL AND +state = {PRESENT} AND +{inside}"""
        return {name for (names,) in self._db.rows(sql) for name in json.loads(names or "[]")}

    def keywords(self, photo: int) -> tuple[Keywords, Keywords]:
        """Return the keywords last read from the file, and from its sidecars."""
        sql = "SELECT file_keywords, sidecar_keywords FROM photos WHERE id = ?"
        [(own, beside)] = self._db.rows(sql, photo)
        return _load(own), _load(beside)

    def with_sidecar_keywords(self, ids: Iterable[int]) -> set[int]:
        """Return those of the photos whose sidecars have ever been read."""
        sql = f"SELECT id FROM photos WHERE id {AMONG} AND sidecar_keywords NOT NULL"
        return {photo for (photo,) in self._db.rows(sql, listed(ids))}

    def unwritten(self, inside: str) -> Ints:
        """Return the present photos whose sidecars an export would change. `inside` is SQL."""
        labels = "SELECT json_group_object(tag, state) FROM labels WHERE photo = id"
        drops = f"""SELECT json_group_object(tag, open) FROM drops
                    WHERE photo = id AND source = '{SIDECAR}' AND lacking"""
        sql = f"""SELECT group_concat(id, ' '), file_keywords, sidecar_keywords, ({labels}),
                  ({drops}) FROM photos WHERE id IN (
                      SELECT photo FROM labels WHERE state != '{IMPORTED}'
                      UNION ALL SELECT photo FROM drops WHERE NOT open)
                  AND +state = {PRESENT} AND +{inside} GROUP BY 2, 3, 4, 5"""
        found = []
        for ids, own, beside, text, dropped in self._db.rows(sql):
            states, sidecar, is_open = json.loads(text), _load(beside), json.loads(dropped)
            tags = {tag for tag, state in states.items() if is_tag(state)}
            taken_off = {tag for tag in states if states[tag] in TAKEN_OFF} - {*levels(tags)}
            missing = tags - ((_load(own) | sidecar).tags(known=tags) - is_open.keys())
            undecided = {tag for tag in is_open if is_open[tag]}
            if missing - undecided or taken_off & sidecar.tags(known=states):
                found.append(ids)
        return np.array(" ".join(found).split(), np.int64)

    def import_keywords(self, photos: list[int]) -> None:
        """Make the imported tags agree with the files. What the user decided here stands."""
        sql = f"""SELECT id, file_keywords, sidecar_keywords, id IN (SELECT photo FROM drops)
                  FROM photos WHERE id {AMONG}
                  AND coalesce(file_keywords, sidecar_keywords) IS NOT NULL"""
        states, edits = self._labels.states(photos), []
        for photo, *texts, has_drops in self._db.rows(sql, listed(photos)):
            old, (own, beside) = states[photo], map(_load, texts)
            known, said = {*filter(lambda tag: is_tag(old[tag]), old), *own.tags()}, own | beside
            gone = self._gone(photo, own, beside, known) if has_drops else set()
            taken_off = {tag for tag in old if old[tag] in TAKEN_OFF}
            tags = said.tags(taken_off, known) - gone - {tag.replace("/", "|") for tag in taken_off}
            arrived = (tag for tag in tags if old.get(tag) in (None, REJECTED))
            edits += [Edit(photo, tag, old.get(tag), IMPORTED) for tag in arrived]
            left = old.keys() - (said.tags(known=known) - gone)
            edits += [Edit(photo, tag, IMPORTED, None) for tag in left if old[tag] == IMPORTED]
        self._labels.write(edits)
        self.drops.close((edit.photo, edit.tag) for edit in edits if edit.after is None)

    def _gone(self, photo: int, own: Keywords, beside: Keywords, known: set[str]) -> set[str]:
        """Return the tags that every source which still mentions them has dropped."""
        inside, outside = (self.drops.lacking(photo, source) for source in (FILE, SIDECAR))
        kept = (own.tags(known=known) - inside) | (beside.tags(known=known) - outside)
        return (inside | outside) - kept
