"""Questions about the photos in a folder. A folder is its absolute path as bytes, ending in "/"."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from desktop_cbir.base.arrays import Ints
from desktop_cbir.base.text import folded, readable, tidy_tag
from desktop_cbir.catalogue.database import AMONG, Database, listed
from desktop_cbir.records import Filter

INSIDE = "present = 1 AND path > ? AND path < ?"
_DATE = "coalesce(taken, strftime('%Y-%m-%dT%H:%M:%S', modified / 1000000000, 'unixepoch'))"
_ORDERS = {"name": "path", "date": f"{_DATE} DESC, path"}
_PROBLEM = "nullif(trim(coalesce(problem, '') || ' ' || coalesce(sidecar_problem, '')), '')"


def span(folder: bytes) -> tuple[bytes, bytes]:
    """Return the parameters of `INSIDE`: all paths in a folder sort between these two."""
    return folder, folder[:-1] + b"0"


@dataclass(frozen=True, slots=True)
class PhotoRow:
    """One photo as stored. `path` is absolute, and `picture` is None if it cannot be shown."""

    id: int
    path: str
    picture: int | None
    size: int
    width: int
    height: int
    taken: datetime | None
    problem: str | None


class Photos:
    """Read-only access to the photos that were present at the last scan."""

    def __init__(self, database: Database) -> None:
        self._db = database

    def ids(
        self, folder: bytes, where: Filter | None = None, sort: str = "name", limit: int = -1
    ) -> Ints:
        """Return the ids of the photos that pass the filter, in order."""
        condition, parameters = _condition(folder, where or Filter())
        sql = f"SELECT id FROM photos WHERE {condition} ORDER BY {_ORDERS[sort]} LIMIT ?"
        return self._db.columns("id", sql, *parameters, limit)[0]

    def count(self, folder: bytes) -> int:
        """Return the number of photos in a folder."""
        return int(self._db.value(f"SELECT count(*) FROM photos WHERE {INSIDE}", *span(folder)))

    def pictures(self, folder: bytes) -> list[Ints]:
        """Return the ids of a folder's photos, and their picture keys or -1."""
        sql = f"SELECT id, coalesce(picture, -1) AS picture FROM photos WHERE {INSIDE}"
        sql += " ORDER BY path"
        return self._db.columns("id picture", sql, *span(folder))

    def exclusive_pictures(self, folder: bytes) -> Ints:
        """Return the keys of the pictures that were seen in a folder, and are nowhere else."""
        sql = """SELECT picture FROM photos WHERE path > ?1 AND path < ?2 AND picture IS NOT NULL
                 EXCEPT
                 SELECT picture FROM photos WHERE present AND NOT (path > ?1 AND path < ?2)"""
        return self._db.columns("picture", sql, *span(folder))[0]

    def labelled_pictures(self) -> list[Ints]:
        """Return the ids and picture keys of the photos with labels, in every folder."""
        sql = """SELECT id, picture FROM photos
                 WHERE id IN (SELECT photo FROM labels) AND +present AND +picture IS NOT NULL"""
        return self._db.columns("id picture", sql)

    def labelled(self, folder: bytes, table: str = "tags") -> Ints:
        """Return the photos that have tags or, with `table="labels"`, ever had any."""
        sql = f"""SELECT id FROM photos WHERE {INSIDE}
                  AND EXISTS (SELECT 1 FROM {table} WHERE photo = id) ORDER BY path"""
        return self._db.columns("id", sql, *span(folder))[0]

    def rows(self, ids: Iterable[int] | Ints) -> dict[int, PhotoRow]:
        """Return the photos with these ids, present or not."""
        sql = f"""SELECT id, path, picture, size, width, height, taken, {_PROBLEM}
                  FROM photos WHERE id {AMONG} AND +path IS NOT NULL"""
        return {
            id_: PhotoRow(
                *(id_, os.fsdecode(path), picture, size, width, height),
                *(taken and datetime.fromisoformat(taken), problem),
            )
            for id_, path, picture, size, width, height, taken, problem in self._db.stream(
                sql, listed(ids)
            )
        }

    def paths(self, ids: Iterable[int] | Ints) -> dict[int, bytes]:
        """Return the absolute paths of the photos with these ids."""
        sql = f"SELECT id, path FROM photos WHERE id {AMONG} AND +path IS NOT NULL"
        return dict(self._db.stream(sql, listed(ids)))

    def find(self, path: bytes) -> int | None:
        """Return the id of the photo at an absolute path."""
        found: int | None = self._db.value(
            "SELECT id FROM photos WHERE path = ? AND +present", path
        )
        return found

    def problems(self, folder: bytes) -> dict[bytes, str]:
        """Return why each troubled photo could not be fully read."""
        sql = f"""SELECT path, {_PROBLEM} FROM photos INDEXED BY troubled_photos WHERE {INSIDE}
                  AND (problem IS NOT NULL OR sidecar_problem IS NOT NULL) ORDER BY path"""
        return dict(self._db.rows(sql, *span(folder)))

    def subfolders(self, folder: bytes) -> dict[str, int]:
        """Return how many photos lie directly in each folder, by relative path."""
        sql = f"""SELECT substr(path, 1, folder_length) AS home, count(*) FROM photos
                  WHERE {INSIDE} GROUP BY home"""
        rows = self._db.stream(sql, *span(folder))
        return {os.fsdecode(home[len(folder) : -1]): count for home, count in rows}

    def tag_counts(self, folder: bytes) -> dict[str, int]:
        """Return how many photos carry each tag or a tag below it, for every level."""
        sql = f"""WITH RECURSIVE level(photo, name, rest) AS (
                      SELECT photo, '', tag || '|' FROM photos CROSS JOIN tags ON photo = id
                      WHERE {INSIDE}
                      UNION ALL
                      SELECT photo, name || substr(rest, 1, instr(rest, '|')),
                             substr(rest, instr(rest, '|') + 1) FROM level WHERE rest != '')
                  SELECT name, count(DISTINCT photo) FROM level WHERE name != '' GROUP BY name"""
        return {name[:-1]: count for name, count in self._db.stream(sql, *span(folder))}

    def stacks(self, folder: bytes) -> list[Ints]:
        """Return pairs of ids: RAW files, and the ordinary picture of the same name beside each."""
        sql = """SELECT raw.id AS raw, min(other.id) AS cover
                 FROM photos AS other CROSS JOIN photos AS raw INDEXED BY raw_photos USING (stack)
                 WHERE raw.is_raw AND raw.present AND NOT other.is_raw AND other.present = 1
                 AND other.path > ? AND other.path < ? GROUP BY raw.id"""
        return self._db.columns("raw cover", sql, *span(folder))

    def newest_id(self) -> int:
        """Return the highest id so far. Photos that are added later get higher ones."""
        return int(self._db.value("SELECT max(id) FROM photos") or 0)


def _condition(folder: bytes, where: Filter) -> tuple[str, list[Any]]:
    if inner := where.folder.strip("/"):
        folder += os.fsencode(inner) + b"/"
    clauses, parameters = [INSIDE], list[Any](span(folder))
    for tag in map(tidy_tag, [where.tags] if isinstance(where.tags, str) else where.tags):
        clauses.append(
            "+id IN (SELECT photo FROM tags WHERE tag = ? OR (tag > ? || '|' AND tag < ? || '}'))"
        )
        parameters += [tag] * 3
    if where.untagged:
        clauses.append("NOT EXISTS (SELECT 1 FROM tags WHERE photo = id)")
    for day, comparison in (where.since, ">="), (where.until, "<="):
        if day:
            clauses.append(f"substr({_DATE}, 1, 10) {comparison} ?")
            parameters.append(day.isoformat()[:10])
    if where.name:
        clauses.append("instr(name, ?)")
        parameters.append(folded(readable(where.name)))
    return " AND ".join(clauses), parameters
