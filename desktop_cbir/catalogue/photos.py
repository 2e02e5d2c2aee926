"""Questions about the photos that a library covers."""

import json
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from desktop_cbir.base.arrays import NO_ROWS, Ints
from desktop_cbir.catalogue.conditions import Conditions
from desktop_cbir.catalogue.database import AMONG, Database, Row, listed
from desktop_cbir.catalogue.ratings import SHOWN_RATING
from desktop_cbir.catalogue.scopes import GONE, OFFLINE, Scope, Scopes
from desktop_cbir.media.dates import TIME, Dated
from desktop_cbir.media.facts import Facts
from desktop_cbir.media.formats import Original, is_video
from desktop_cbir.media.shots import RAW, VIDEO
from desktop_cbir.records import Filter

_LONGEST_LINE = 50
_BURST_SECONDS = 2
_FILE_DATE = "strftime('%Y-%m-%dT%H:%M:%S', modified / 1000000000, 'unixepoch', 'localtime')"
_DATE = f"coalesce(dated, {_FILE_DATE})"
# Until a file has been read, its own date would put it into the wrong month.
_DAY_ONCE_READ = f"iif(coalesce(dated, picture) IS NULL, NULL, {_DATE})"
_ORDERS = {"name": "path", "date": "day DESC, path", "oldest": "day NULLS LAST, path"}
_PROBLEM = """nullif(trim(coalesce(problem, facts_problem, '') || ' ' ||
                            coalesce(sidecar_problem, '')), '')"""
# The files of one shot were taken within these seconds of each other. A clip's clock may be in
# another time zone. If either has no date of its own, only a gap of days tells two shots apart.
_ONE_SHOT, _LONGEST_LIVE_CLIP, _ZONE_STEP, _DAYS = 5, 6, 900, 100_000
_GAP = "abs(file.{0} - cover.{0})"
_TOGETHER = f"({_GAP.format('own')} <= {_ONE_SHOT} OR {_GAP.format('best')} <= {_ONE_SHOT})"
_UNTOLD = f"({_GAP.format('own')} IS NULL AND coalesce({_GAP.format('best')}, 0) < {_DAYS})"
_BUT_FOR_THE_ZONE = f"""({_GAP.format("own")} < {_DAYS}
    AND ({_GAP.format("own")} + {2 * _ONE_SHOT}) % {_ZONE_STEP} <= {4 * _ONE_SHOT})"""
_IS_ONE_SHOT = f"""CASE file.role
    WHEN {VIDEO} THEN cover.role != {VIDEO} AND file.duration <= {_LONGEST_LIVE_CLIP}
                      AND ({_TOGETHER} OR {_UNTOLD} OR {_BUT_FOR_THE_ZONE})
    WHEN {RAW} THEN {_TOGETHER} OR (cover.role != {RAW} AND {_UNTOLD})
    ELSE {_TOGETHER} END"""


@dataclass(frozen=True, slots=True)
class PhotoRow:
    """One photo as stored. `path` is absolute, and `picture` is None if it cannot be shown."""

    id: int
    path: str
    picture: int | None
    size: int
    width: int
    height: int
    problem: str | None
    turn: int
    duration: float | None
    offline: bool
    facts: Facts
    modified: datetime

    @property
    def is_video(self) -> bool:
        """Return whether it is a video."""
        return is_video(self.path)

    def original(self, seconds: float | None = None) -> Original:
        """Return what a decoder must know to show it."""
        return Original(self.path, self.turn, seconds)


def _photo_row(row: Row) -> PhotoRow:
    id_, path, picture, size, width, height, problem, turn, duration, state = row[:10]
    dated, precision, latitude, longitude, place, people = row[10:16]
    camera, lens, stars, title, text, modified = row[16:]
    taken = dated and Dated(datetime.fromisoformat(dated), precision or TIME)
    position = None if latitude is None else (latitude, longitude)
    company = tuple(people.split("\n")) if people else ()
    facts = Facts(taken, position, place, (), camera, lens, stars, title, text, company)
    file = os.fsdecode(path), picture, size, width, height
    return PhotoRow(
        id_,
        *file,
        problem,
        turn,
        duration,
        state == OFFLINE,
        facts,
        datetime.fromisoformat(modified),
    )


class Photos:
    """It changes nothing."""

    def __init__(self, database: Database, scopes: Scopes, conditions: Conditions) -> None:
        self._db, self._scopes, self._conditions = database, scopes, conditions
        self._inside = scopes.inside

    def ids(
        self, scope: Scope, where: Filter | None = None, sort: str = "name", limit: int = -1
    ) -> Ints:
        """Return the ids of the photos that pass the filter, in order."""
        sql, parameters = self._listing(scope, where, sort)
        return self._db.columns("id", sql, *parameters, limit)[0]

    def by_month(
        self, scope: Scope, where: Filter | None, sort: str, limit: int = -1
    ) -> list[Ints]:
        """Return the same in an order by date, and each one's month as YYYYMM, or 0 if unread."""
        sql, parameters = self._listing(scope, where, sort)
        return self._db.columns(
            "id coalesce(substr(day,1,4)||substr(day,6,2),0)", sql, *parameters, limit
        )

    def days(self, scope: Scope) -> list[Ints]:
        """Return the ids of the photos, and each one's day as YYYYMMDD."""
        sql = f"""SELECT id, replace(substr({_DATE}, 1, 10), '-', '') AS day
                  FROM photos INDEXED BY photos_listed WHERE {self._inside(scope)}"""
        return self._db.columns("id day", sql)

    def sizes(self, scope: Scope, among: Ints | None = None) -> list[Ints]:
        """Return the ids, widths and heights of the photos whose size is known, or of some."""
        where = self._inside(scope) if among is None else f"id IN ({', '.join(map(str, among))})"
        sql = f"SELECT id, width, height FROM photos WHERE {where} AND +width AND +height"
        return self._db.columns("id width height", sql)

    def named(self, scope: Scope, start: str, pattern: str) -> dict[int, str]:
        """Return, by id, the folded file names that have a `start` and fit a GLOB `pattern`."""
        sql = f"""SELECT id, name FROM photos INDEXED BY photos_by_name
                  WHERE name >= ?1 AND name < ?1 || char(1114111) AND name || '.' GLOB ?2
                  AND {self._inside(scope)}"""
        return dict(self._db.rows(sql, start, pattern))

    def without_camera(self, scope: Scope) -> list[Row]:
        """Return the id, folded name and caption of each still that names no camera."""
        sql = f"""SELECT id, name, caption FROM photos LEFT JOIN facts ON photo = id
                  WHERE {self._inside(scope)} AND facts.camera IS NULL AND +role != {VIDEO}"""
        return self._db.rows(sql)

    def count(self, scope: Scope) -> int:
        """Return the number of photos."""
        return int(self._db.value(f"SELECT count(*) FROM photos WHERE {self._inside(scope)}"))

    def offline(self, scope: Scope) -> Ints:
        """Return the photos whose drive is away."""
        sql = f"SELECT id FROM photos WHERE state = {OFFLINE} AND {self._scopes.anywhere_in(scope)}"
        return self._db.columns("id", sql)[0]

    def pictures(self, scope: Scope) -> list[Ints]:
        """Return the ids of the photos, and their picture keys or -1."""
        sql = f"""SELECT id, coalesce(picture, -1) AS picture FROM photos
                  WHERE {self._inside(scope)} ORDER BY path"""
        return self._db.columns("id picture", sql)

    def digests(self, scope: Scope) -> dict[int, int]:
        """Return the digests of the photos that have been read, by id. Empty files are left out."""
        sql = f"""SELECT id, digest FROM photos WHERE {self._inside(scope)}
                  AND digest NOT NULL AND +size"""
        return dict(self._db.stream(sql))

    def exclusive_pictures(self, scope: Scope) -> Ints:
        """Return the keys of the pictures that were seen in a scope, and are nowhere else."""
        within = self._scopes.anywhere_in(scope)
        sql = f"""SELECT picture FROM photos WHERE {within} AND picture IS NOT NULL EXCEPT
                  SELECT picture FROM photos WHERE state < 2 AND heir IS NULL AND NOT ({within})"""
        return self._db.columns("picture", sql)[0]

    def labelled_pictures(self) -> list[Ints]:
        """Return the ids and picture keys of the photos with labels, in every folder."""
        sql = """SELECT id, picture FROM photos
                 WHERE id IN (SELECT photo FROM labels) AND +state < 2 AND +heir IS NULL
                 AND +picture IS NOT NULL"""
        return self._db.columns("id picture", sql)

    def labelled(self, scope: Scope, table: str = "tags") -> Ints:
        """Return the photos that have tags or, with `table="labels"`, ever had any."""
        sql = f"""SELECT id FROM photos WHERE {self._inside(scope)}
                  AND EXISTS (SELECT 1 FROM {table} WHERE photo = id) ORDER BY path"""
        return self._db.columns("id", sql)[0]

    def rows(self, ids: Iterable[int] | Ints) -> dict[int, PhotoRow]:
        """Return the photos with these ids, present or not."""
        sql = f"""SELECT photos.id, path, picture, size, width, height, {_PROBLEM}, turn, duration,
                      state, dated, precision, latitude, longitude, places.name, people,
                      facts.camera, lens, {SHOWN_RATING}, title, caption, {_FILE_DATE}
                  FROM photos LEFT JOIN facts ON photo = photos.id
                  LEFT JOIN places ON places.id = place WHERE photos.id {AMONG}"""
        return {row[0]: _photo_row(row) for row in self._db.stream(sql, listed(ids))}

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

    def problems(self, scope: Scope) -> dict[bytes, str]:
        """Return why each troubled photo could not be fully read."""
        sql = f"""SELECT path, {_PROBLEM} FROM photos INDEXED BY troubled_photos
                  WHERE {self._inside(scope)}
                  AND coalesce(problem, facts_problem, sidecar_problem) IS NOT NULL ORDER BY path"""
        return dict(self._db.rows(sql))

    def subfolders(self, scope: Scope, but: Ints = NO_ROWS) -> dict[str, int]:
        """Return how many photos lie directly in each folder, by the library's name for it."""
        sql = f"""SELECT folders.path, held FROM folders JOIN
                  (SELECT folder, count(*) AS held FROM photos WHERE {self._inside(scope)}
                   AND +id NOT {AMONG} GROUP BY folder)
                  ON folder = folders.id ORDER BY folders.path"""
        rows = self._db.stream(sql, listed(but))
        return {scope.relative(home)[:-1]: count for home, count in rows}

    def tag_counts(self, scope: Scope, covers: Mapping[int, int]) -> dict[str, int]:
        """Return how many photos carry each tag or a tag below it, for every level.

        A file among the `covers` counts as the one that is shown in its place.
        """
        sql = f"""WITH RECURSIVE shown(file, cover) AS MATERIALIZED (
                      SELECT CAST(key AS INTEGER), value FROM json_each(?)
                  ), level(photo, name, rest) AS (
                      SELECT coalesce(cover, photo), '', tag || '|'
                      FROM photos CROSS JOIN tags ON photo = id LEFT JOIN shown ON file = photo
                      WHERE photos.{self._inside(scope)}
                      UNION ALL
                      SELECT photo, name || substr(rest, 1, instr(rest, '|')),
                             substr(rest, instr(rest, '|') + 1) FROM level WHERE rest != '')
                  SELECT name, count(DISTINCT photo) FROM level WHERE name != '' GROUP BY name"""
        return {name[:-1]: count for name, count in self._db.stream(sql, json.dumps(covers))}

    def stacks(self, scope: Scope) -> list[Ints]:
        """Return pairs of ids: a file, and the one of its shot that is shown in its place."""
        sql = f"""WITH file AS MATERIALIZED (
                      SELECT id, stack, role, duration,
                          strftime('%s', taken) AS own, strftime('%s', dated) AS best
                      FROM photos INDEXED BY photos_by_stack
                      WHERE state < 2 AND {self._inside(scope)} AND stack IN
                          (SELECT stack FROM photos INDEXED BY photos_by_stack WHERE state < 2
                           GROUP BY stack HAVING count(*) > 1))
                  SELECT file.id AS companion, cover.id AS cover, min((cover.role << 48) + cover.id)
                  FROM file JOIN file AS cover USING (stack)
                  WHERE (cover.role, cover.id) < (file.role, file.id) AND {_IS_ONE_SHOT}
                  GROUP BY file.id"""
        return self._db.columns("companion cover", sql)

    def burst_repeats(self, scope: Scope) -> Ints:
        """Return the photos that one camera took within moments of another in their folder."""
        sql = f"""SELECT id FROM (
                      SELECT id, second - lag(second) OVER
                          (PARTITION BY folder, camera ORDER BY second, role, id) AS gap
                      FROM (SELECT id, folder, camera, role, strftime('%s', taken) AS second
                            FROM photos WHERE {self._inside(scope)} AND taken NOT NULL))
                  WHERE gap <= {_BURST_SECONDS}"""
        return self._db.columns("id", sql)[0]

    def count_unreadable(self, scope: Scope) -> int:
        """Return the number of files that were tried, and gave no picture."""
        sql = f"""SELECT count(*) FROM photos INDEXED BY troubled_photos WHERE {self._inside(scope)}
                  AND coalesce(problem, facts_problem, sidecar_problem) IS NOT NULL
                  AND +problem NOT NULL AND +picture IS NULL"""
        return int(self._db.value(sql))

    def not_gone(self, ids: Iterable[int]) -> Ints:
        """Return those of the photos that are present or offline."""
        sql = f"SELECT id FROM photos WHERE id {AMONG} AND +state < {GONE}"
        return self._db.columns("id", sql, listed(ids))[0]

    def heirs(self, ids: Iterable[int]) -> dict[int, int]:
        """Return, for those photos that are gone and left a copy, the copy.

        A line of heirs comes before one through a stand-in, unless it ends in a gone photo.
        """
        sql = f"""WITH RECURSIVE line(first, id, depth, detours) AS (
                      SELECT value, value, 0, 0 FROM json_each(?)
                      UNION
                      SELECT first, heir, depth + 1, detours FROM line CROSS JOIN photos USING (id)
                      WHERE +state = {GONE} AND +heir AND depth < {_LONGEST_LINE}
                      UNION
                      SELECT first, stand_in, depth + 1, detours + (heir NOT NULL)
                      FROM line CROSS JOIN photos USING (id)
                      WHERE +state = {GONE} AND stand_in AND depth < {_LONGEST_LINE})
                  SELECT first, id FROM line CROSS JOIN photos USING (id) WHERE depth
                  ORDER BY state < {GONE}, detours DESC, depth"""
        last: dict[int, int] = dict(self._db.rows(sql, listed(ids)))
        return {photo: heir for photo, heir in last.items() if heir != photo}

    def count_distinct(self, ids: Iterable[int]) -> int:
        """Return the number of photos, less those that live on as another among them."""
        sql = f"SELECT count(DISTINCT coalesce(heir, id)) FROM photos WHERE id {AMONG}"
        return int(self._db.value(sql, listed(ids)))

    def newest_id(self) -> int:
        """Return the highest id so far. Photos that are added later get higher ones."""
        return int(self._db.value("SELECT max(id) FROM photos") or 0)

    def _listing(self, scope: Scope, where: Filter | None, sort: str) -> tuple[str, list[Any]]:
        condition, parameters = self._conditions.of(scope, where or Filter())
        columns = "id" if sort == "name" else f"id, {_DAY_ONCE_READ} AS day"
        # Few photos have a word, so those are looked up. Any other filter goes through the list.
        way = "NOT INDEXED" if where and where.text else "INDEXED BY photos_listed"
        sql = f"""SELECT {columns} FROM photos {way}
                  WHERE {self._inside(scope)} {condition} ORDER BY {_ORDERS[sort]} LIMIT ?"""
        return sql, parameters
