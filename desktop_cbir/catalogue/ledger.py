"""What indexing records: which files exist, where they moved, and what was read from them."""

import json
import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime

from desktop_cbir.base.arrays import Ints
from desktop_cbir.base.text import folded, readable
from desktop_cbir.catalogue.database import AMONG, Database, Row, listed
from desktop_cbir.catalogue.labels import IMPORTED, REJECTED, REMOVED, Labels
from desktop_cbir.catalogue.photos import INSIDE, span
from desktop_cbir.media import formats
from desktop_cbir.media.keywords import Keywords
from desktop_cbir.records import Edit

READ, SIDECARS_UNREAD, FILE_UNREAD = 0, 1, 2
_MOST_TWINS = 16

# A file's size, its time of change, and the same for its sidecars.
Stamp = tuple[int, int, bytes]


@dataclass(frozen=True)
class Pending:
    """A photo that needs work, as the catalogue last knew it."""

    id: int
    path: bytes
    stamp: Stamp
    unread: int
    picture: int | None


@dataclass(frozen=True)
class FileFacts:
    """What a photo file itself says. `keywords` is None if it has no place for any."""

    fingerprint: int | None
    picture: int | None = None
    width: int = 0
    height: int = 0
    taken: datetime | None = None
    keywords: Keywords | None = None
    problem: str | None = None


def _naming(path: bytes) -> tuple[bytes, int, str, int, bool]:
    cut, text = path.rfind(b"/") + 1, os.fsdecode(path)
    name = folded(readable(text[text.rfind("/") + 1 :]))
    stack = formats.content_key(path[:cut], name.rpartition(".")[0].encode())
    return path, cut, name, stack, formats.suffix(text) in formats.RAW


def _dump(keywords: Keywords | None) -> str | None:
    return None if keywords is None else json.dumps([keywords.flat, keywords.paths])


def _load(text: str | None) -> Keywords:
    return Keywords(*map(tuple, json.loads(text))) if text else Keywords()


class Ledger:
    """The writes of a scan. Call them within a transaction."""

    def __init__(self, database: Database, labels: Labels) -> None:
        self._db = database
        self._labels = labels

    def known(self, folder: bytes) -> Iterator[Row]:
        """Yield (path, id, present, size, modified, sidecars) for all photos ever seen there."""
        sql = """SELECT path, id, present, size, modified, sidecars FROM photos
                 WHERE path > ? AND path < ?"""
        return self._db.stream(sql, *span(folder))

    def of_sizes(self, sizes: Iterable[int]) -> Iterator[Row]:
        """Yield (id, path, size, modified, fingerprint) for read files of these sizes, anywhere."""
        sql = f"""SELECT id, path, size, modified, fingerprint FROM photos
                  WHERE size {AMONG} AND fingerprint IS NOT NULL ORDER BY id DESC"""
        return self._db.stream(sql, listed(sizes))

    def unread(self, folder: bytes) -> Ints:
        """Return the photos whose file or sidecars changed since they were read."""
        sql = f"SELECT id FROM photos WHERE {INSIDE} AND unread"
        return self._db.columns("id", sql, *span(folder))[0]

    def pending(self, ids: Iterable[int] | Ints) -> list[Pending]:
        """Return what a worker must know of these photos, in order of path."""
        sql = f"""SELECT id, path, size, modified, sidecars, unread, picture FROM photos
                  WHERE id {AMONG} AND +present ORDER BY +path"""
        return [Pending(r[0], r[1], r[2:5], r[5], r[6]) for r in self._db.rows(sql, listed(ids))]

    def insert(self, files: Iterable[tuple[bytes, Stamp]]) -> None:
        """Record new files, unread."""
        self._db.many(
            """INSERT OR IGNORE INTO photos (path, folder_length, name, stack, is_raw,
               size, modified, sidecars) VALUES (?, ?, ?, ?, ?, ?, ?, ?)""",
            ((*_naming(path), *stamp) for path, stamp in files),
        )

    def restamp(self, stamps: Mapping[int, Stamp]) -> None:
        """Record that these photos are present, and note what of them must be read again."""
        self._db.many(
            f"""UPDATE photos SET present = 1, size = ?1, modified = ?2, sidecars = ?3,
                unread = CASE WHEN size != ?1 OR modified != ?2 THEN {FILE_UNREAD}
                WHEN sidecars != ?3 THEN max(unread, {SIDECARS_UNREAD}) ELSE unread END
                WHERE id = ?4""",
            ((*stamp, id_) for id_, stamp in stamps.items()),
        )

    def set_absent(self, ids: Iterable[int]) -> None:
        """Hide photos whose files are gone. Their tags stay."""
        self._db.rows(f"UPDATE photos SET present = 0 WHERE id {AMONG}", listed(ids))

    def move(self, moves: Mapping[int, tuple[bytes, Stamp]]) -> None:
        """Give photos new paths. A photo that held such a path, and has not moved, is gone."""
        vacate = "UPDATE photos SET path = NULL, present = 0 WHERE path = ? OR id = ?"
        self._db.many(vacate, ((path, id_) for id_, (path, _) in moves.items()))
        self._db.many(
            """UPDATE photos SET path = ?, folder_length = ?, name = ?, stack = ?, is_raw = ?,
               modified = ? WHERE id = ?""",
            ((*_naming(path), stamp[1], id_) for id_, (path, stamp) in moves.items()),
        )
        self.restamp({id_: stamp for id_, (_, stamp) in moves.items()})

    def record_file(self, photo: Pending, facts: FileFacts) -> None:
        """Store what was read. Without a fingerprint, the file could not be reached: try again."""
        if facts.fingerprint is None:
            sql = f"UPDATE photos SET problem = ?, unread = {FILE_UNREAD} WHERE id = ?"
            self._db.rows(sql, facts.problem, photo.id)
            return
        if photo.picture is None:
            self._inherit(photo, facts)
        self._db.rows(
            """UPDATE photos SET fingerprint = ?, picture = ?, width = ?, height = ?, taken = ?,
               problem = ?, file_keywords = coalesce(?, file_keywords), unread = min(unread, ?)
               WHERE id = ? AND size = ? AND modified = ?""",
            *(facts.fingerprint, facts.picture, facts.width, facts.height),
            *(facts.taken and facts.taken.isoformat(), facts.problem, _dump(facts.keywords)),
            *(SIDECARS_UNREAD, photo.id, *photo.stamp[:2]),
        )

    def record_embedded(self, photo: int, keywords: Keywords | None) -> None:
        """Store the keywords that this program has just written into a file."""
        self._db.rows("UPDATE photos SET file_keywords = ? WHERE id = ?", _dump(keywords), photo)

    def record_sidecars(self, photo: int, found: Keywords | None, problem: str | None) -> None:
        """Store the sidecars' keywords. A missing or unreadable sidecar takes none away."""
        if problem and found is not None:
            found |= self.keywords(photo)[1]
        self._db.rows(
            """UPDATE photos SET sidecar_keywords = coalesce(?, sidecar_keywords),
               sidecar_problem = ?, unread = CASE unread WHEN ? THEN ? ELSE unread END
               WHERE id = ?""",
            *(_dump(found), problem, SIDECARS_UNREAD, SIDECARS_UNREAD if problem else READ, photo),
        )

    def keywords(self, photo: int) -> tuple[Keywords, Keywords]:
        """Return the keywords last read from the file, and from its sidecars."""
        sql = "SELECT file_keywords, sidecar_keywords FROM photos WHERE id = ?"
        [(own, beside)] = self._db.rows(sql, photo)
        return _load(own), _load(beside)

    def import_keywords(self, photos: list[int]) -> None:
        """Make the imported tags agree with the files. What the user decided here stands."""
        sql = f"""SELECT id, file_keywords, sidecar_keywords FROM photos WHERE id {AMONG}
                  AND coalesce(file_keywords, sidecar_keywords) IS NOT NULL"""
        states, edits = self._labels.states(photos), []
        for photo, own, beside in self._db.rows(sql, listed(photos)):
            old, said = states[photo], _load(own) | _load(beside)
            tags = said.tags(tag for tag in old if old[tag] == REMOVED)
            arrived = (tag for tag in tags if old.get(tag) in (None, REJECTED))
            edits += [Edit(photo, tag, old.get(tag), IMPORTED) for tag in arrived]
            left = (tag for tag in old.keys() - said.tags() if old[tag] == IMPORTED)
            edits += [Edit(photo, tag, IMPORTED, None) for tag in left]
        self._labels.write(edits)

    def _inherit(self, photo: Pending, facts: FileFacts) -> None:
        """Give a new file the labels of those with its pixels: a copy, or a rewritten move."""
        if facts.picture is not None:
            same, values = "picture = ?", [facts.picture]
        elif facts.fingerprint and photo.stamp[0]:
            same, values = "size = ? AND fingerprint = ?", [photo.stamp[0], facts.fingerprint]
        else:
            return
        sql = f"""SELECT id, present, file_keywords, sidecar_keywords FROM photos
                  WHERE {same} AND id != ? AND EXISTS (SELECT 1 FROM labels WHERE photo = id)
                  ORDER BY present DESC, id DESC LIMIT {_MOST_TWINS}"""
        if not (twins := self._db.rows(sql, *values, photo.id)):
            return
        if not twins[0][1]:
            sql = "UPDATE photos SET file_keywords = ?, sidecar_keywords = ? WHERE id = ?"
            self._db.rows(sql, *twins[0][2:], photo.id)
        states = self._labels.states([photo.id, *(twin[0] for twin in twins)])
        decided = {
            tag: state
            for twin in reversed(twins)
            for tag, state in states[twin[0]].items()
            if state != IMPORTED and tag not in states[photo.id]
        }
        self._labels.write(Edit(photo.id, tag, None, state) for tag, state in decided.items())
