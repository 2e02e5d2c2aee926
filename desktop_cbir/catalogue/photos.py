"""Questions about the photos in a folder. A folder is its absolute path as bytes, ending in "/"."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from desktop_cbir.base.arrays import Ints
from desktop_cbir.base.text import folded, readable
from desktop_cbir.catalogue.database import AMONG, Database, listed
from desktop_cbir.catalogue.folders import span
from desktop_cbir.records import Filter

# A photo's file was there at the last scan; or its drive was away; or it had left its place.
PRESENT, OFFLINE, GONE = 0, 1, 2
_LONGEST_LINE = 50
_INSIDE = "state = ? AND path > ? AND path < ?"
_DATE = "coalesce(taken, strftime('%Y-%m-%dT%H:%M:%S', modified / 1000000000, 'unixepoch'))"
_ORDERS = {"name": "path", "date": f"{_DATE} DESC, path"}
_PROBLEM = """nullif(trim(coalesce(problem, facts_problem, '') || ' ' ||
                            coalesce(sidecar_problem, '')), '')"""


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
    """A folder lists the photos that are present or, while it has none, those that are offline."""

    def __init__(self, database: Database) -> None:
        self._db = database

    def ids(
        self, folder: bytes, where: Filter | None = None, sort: str = "name", limit: int = -1
    ) -> Ints:
        """Return the ids of the photos that pass the filter, in order."""
        condition, parameters = _condition(self._inside(folder), where or Filter())
        sql = f"SELECT id FROM photos WHERE {condition} ORDER BY {_ORDERS[sort]} LIMIT ?"
        return self._db.columns("id", sql, *parameters, limit)[0]

    def count(self, folder: bytes) -> int:
        """Return the number of photos in a folder."""
        return int(
            self._db.value(f"SELECT count(*) FROM photos WHERE {_INSIDE}", *self._inside(folder))
        )

    def pictures(self, folder: bytes) -> list[Ints]:
        """Return the ids of a folder's photos, and their picture keys or -1."""
        sql = f"SELECT id, coalesce(picture, -1) AS picture FROM photos WHERE {_INSIDE}"
        sql += " ORDER BY path"
        return self._db.columns("id picture", sql, *self._inside(folder))

    def exclusive_pictures(self, folder: bytes) -> Ints:
        """Return the keys of the pictures that were seen in a folder, and are nowhere else."""
        sql = """SELECT picture FROM photos WHERE path > ?1 AND path < ?2 AND picture IS NOT NULL
                 EXCEPT
                 SELECT picture FROM photos WHERE state < 2 AND heir IS NULL
                 AND NOT (path > ?1 AND path < ?2)"""
        return self._db.columns("picture", sql, *span(folder))[0]

    def labelled_pictures(self) -> list[Ints]:
        """Return the ids and picture keys of the photos with labels, in every folder."""
        sql = """SELECT id, picture FROM photos
                 WHERE id IN (SELECT photo FROM labels) AND +state < 2 AND +heir IS NULL
                 AND +picture IS NOT NULL"""
        return self._db.columns("id picture", sql)

    def labelled(self, folder: bytes, table: str = "tags") -> Ints:
        """Return the photos that have tags or, with `table="labels"`, ever had any."""
        sql = f"""SELECT id FROM photos WHERE {_INSIDE}
                  AND EXISTS (SELECT 1 FROM {table} WHERE photo = id) ORDER BY path"""
        return self._db.columns("id", sql, *self._inside(folder))[0]

    def rows(self, ids: Iterable[int] | Ints) -> dict[int, PhotoRow]:
        """Return the photos with these ids, present or not."""
        sql = f"""SELECT id, path, picture, size, width, height, taken, {_PROBLEM}
                  FROM photos WHERE id {AMONG}"""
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
        sql = f"SELECT id, path FROM photos WHERE id {AMONG}"
        return dict(self._db.stream(sql, listed(ids)))

    def find(self, path: bytes) -> int | None:
        """Return the id of the photo at an absolute path."""
        found: int | None = self._db.value(
            "SELECT id FROM photos WHERE path = ? AND state < 2", path
        )
        return found

    def problems(self, folder: bytes) -> dict[bytes, str]:
        """Return why each troubled photo could not be fully read."""
        sql = f"""SELECT path, {_PROBLEM} FROM photos INDEXED BY troubled_photos WHERE {_INSIDE}
                  AND coalesce(problem, facts_problem, sidecar_problem) IS NOT NULL ORDER BY path"""
        return dict(self._db.rows(sql, *self._inside(folder)))

    def subfolders(self, folder: bytes) -> dict[str, int]:
        """Return how many photos lie directly in each folder, by relative path."""
        sql = f"""SELECT folders.path, held FROM folders JOIN
                  (SELECT folder, count(*) AS held FROM photos WHERE {_INSIDE} GROUP BY folder)
                  ON folder = folders.id ORDER BY folders.path"""
        rows = self._db.stream(sql, *self._inside(folder))
        return {os.fsdecode(home[len(folder) : -1]): count for home, count in rows}

    def tag_counts(self, folder: bytes) -> dict[str, int]:
        """Return how many photos carry each tag or a tag below it, for every level."""
        sql = f"""WITH RECURSIVE level(photo, name, rest) AS (
                      SELECT photo, '', tag || '|' FROM photos CROSS JOIN tags ON photo = id
                      WHERE photos.{_INSIDE}
                      UNION ALL
                      SELECT photo, name || substr(rest, 1, instr(rest, '|')),
                             substr(rest, instr(rest, '|') + 1) FROM level WHERE rest != '')
                  SELECT name, count(DISTINCT photo) FROM level WHERE name != '' GROUP BY name"""
        return {name[:-1]: count for name, count in self._db.stream(sql, *self._inside(folder))}

    def stacks(self, folder: bytes) -> list[Ints]:
        """Return pairs of ids: RAW files, and the ordinary picture of the same name beside each."""
        sql = """SELECT raw.id AS raw, min(other.id) AS cover
                 FROM photos AS other CROSS JOIN photos AS raw INDEXED BY raw_photos USING (stack)
                 WHERE raw.is_raw AND +raw.state = ?1 AND NOT other.is_raw AND other.state = ?1
                 AND other.path > ?2 AND other.path < ?3 GROUP BY raw.id"""
        return self._db.columns("raw cover", sql, *self._inside(folder))

    def not_gone(self, ids: Iterable[int]) -> Ints:
        """Return those of the photos that are present or offline."""
        sql = f"SELECT id FROM photos WHERE id {AMONG} AND +state < {GONE}"
        return self._db.columns("id", sql, listed(ids))[0]

    def heirs(self, ids: Iterable[int]) -> dict[int, int]:
        """Return, for those photos that are gone and left a copy, the copy."""
        sql = f"""WITH RECURSIVE line(first, id, depth) AS (
                      SELECT value, value, 0 FROM json_each(?)
                      UNION ALL
                      SELECT first, coalesce(heir, stand_in) AS next, depth + 1
                      FROM line CROSS JOIN photos USING (id)
                      WHERE +state = {GONE} AND next AND depth < {_LONGEST_LINE})
                  SELECT first, id FROM line WHERE depth ORDER BY depth"""
        last: dict[int, int] = dict(self._db.rows(sql, listed(ids)))
        return {photo: heir for photo, heir in last.items() if heir != photo}

    def count_distinct(self, ids: Iterable[int]) -> int:
        """Return the number of photos, less those that live on as another among them."""
        sql = f"SELECT count(DISTINCT coalesce(heir, id)) FROM photos WHERE id {AMONG}"
        return int(self._db.value(sql, listed(ids)))

    def newest_id(self) -> int:
        """Return the highest id so far. Photos that are added later get higher ones."""
        return int(self._db.value("SELECT max(id) FROM photos") or 0)

    def _inside(self, folder: bytes) -> tuple[int, bytes, bytes]:
        """Return the parameters of `_INSIDE`."""
        found = self._db.value(
            f"SELECT 1 FROM photos WHERE {_INSIDE} LIMIT 1", PRESENT, *span(folder)
        )
        return PRESENT if found else OFFLINE, *span(folder)


def _condition(inside: tuple[int, bytes, bytes], where: Filter) -> tuple[str, list[Any]]:
    state, folder, _ = inside
    if inner := where.folder.strip("/"):
        folder += os.fsencode(inner) + b"/"
    clauses, parameters = [_INSIDE], list[Any]([state, *span(folder)])
    for tag in where.tags:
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
